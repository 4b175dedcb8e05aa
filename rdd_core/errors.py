"""The one error that users are meant to read."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and, if there is one, the remedy."""
