"""The loop that proposes designs, has the user's simulator judge them, and learns."""
