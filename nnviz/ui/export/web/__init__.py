"""Recordings as web pages that need nothing else."""
