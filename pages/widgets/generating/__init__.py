"""Sampling as the sliders move."""
