"""From a table to the arrays a network trains on."""
