"""The Own data page: loading a user's files, testing candidates, and putting the data right."""
