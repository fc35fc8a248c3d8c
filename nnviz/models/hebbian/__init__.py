"""Networks that learn from what fires together."""
