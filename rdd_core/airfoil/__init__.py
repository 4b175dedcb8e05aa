"""Airfoils as Kulfan weights."""
