"""A user's own data as a `Domain`: any table of designs, or their airfoils or hulls."""
