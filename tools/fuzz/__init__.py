"""Spoils files at random, and checks that each gives a result or a clear message."""
