"""Checks for what goes wrong in many networks. A kind lists those that apply to it, beside its own."""
