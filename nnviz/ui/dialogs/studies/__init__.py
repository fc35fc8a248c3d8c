"""The window that runs studies."""
