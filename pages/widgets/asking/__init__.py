"""Saying what is wanted: the brief, its targets and start, and the user's own data."""
