"""How good a trained network is: its scores as tables and formulas, and its plots."""
