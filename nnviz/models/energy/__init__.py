"""Networks that settle by lowering an energy."""
