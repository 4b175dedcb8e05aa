"""Users' files, as bytes and as tables."""
