"""What every page stands on: its frame, its address, the tab's state and the shared cache."""
