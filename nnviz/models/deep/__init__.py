"""Networks of many layers."""
