"""Ship hulls in the Ship-D form."""
