"""Programs for developers: benchmarks, long checks and generators."""
