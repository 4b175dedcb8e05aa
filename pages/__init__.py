"""The pages of the app, one file each. What they share is in `widgets`."""
