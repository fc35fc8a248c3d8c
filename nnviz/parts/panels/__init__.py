"""Figures and formulas that several networks share."""
