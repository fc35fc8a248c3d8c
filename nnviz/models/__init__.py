"""Each network: its rule, its presentation and its line in the catalogue."""
