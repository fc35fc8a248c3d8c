"""Bundled data sets, by the kind of network they serve."""
