"""A run on the screen and on disk: its plots, table, verification, stars and jobs."""
