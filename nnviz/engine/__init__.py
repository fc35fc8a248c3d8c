"""Experiments, runs and their timelines."""
