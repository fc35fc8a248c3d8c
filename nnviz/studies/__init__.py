"""Studies: many runs, over seeds, a swept setting and folds, and their summary."""
