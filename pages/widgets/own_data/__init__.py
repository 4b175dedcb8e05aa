"""The Own data page: loading a user's files, and testing candidates by hand."""
