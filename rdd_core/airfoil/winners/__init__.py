"""The airfoils' model of winners: how it reads a brief, and the solved briefs that it learns."""
