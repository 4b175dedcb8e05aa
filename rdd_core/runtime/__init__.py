"""The machine: devices, processes, progress and the disk."""
