"""Homework for a class: a paper for each student, their answers as they hand them in, and the marks."""
