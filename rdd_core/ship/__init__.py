"""Ships: fair parent forms of six types, and smooth changes to any parent hull."""
