"""Networks of units that answer to distance."""
