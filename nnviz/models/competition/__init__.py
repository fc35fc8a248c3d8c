"""Networks whose units compete for a sample."""
