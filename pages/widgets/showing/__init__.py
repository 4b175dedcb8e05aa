"""A run on the screen: plots, tables, drawings and downloads."""
