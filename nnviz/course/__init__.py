"""Lessons and worked solutions."""
