"""Numerical parts that several rules use, with the tricks that make them fast."""
