"""What every page needs: its frame, its address, boxes for numbers, safe text and a cache."""
