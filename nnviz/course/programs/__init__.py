"""Stand-alone NumPy programs that reproduce a run."""
