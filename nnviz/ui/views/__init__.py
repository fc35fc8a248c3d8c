"""One view for each kind of figure."""
