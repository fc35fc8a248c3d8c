"""Studies in a window of their own, and as pictures."""
