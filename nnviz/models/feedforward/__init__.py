"""Layered networks trained on an error."""
