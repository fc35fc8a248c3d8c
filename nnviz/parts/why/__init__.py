"""The lines that the derivations of several rules share."""
