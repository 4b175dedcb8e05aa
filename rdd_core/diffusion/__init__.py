"""Diffusion on plain vectors. Nothing here knows what the vectors mean."""
