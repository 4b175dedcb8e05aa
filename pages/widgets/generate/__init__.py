"""The Generate page: sampling as the sliders move, and saved runs."""
