"""Patterns to remember, and cities to visit."""

from nnviz.data.sets.entry import Builtin

SETS: dict[str, Builtin] = {}
