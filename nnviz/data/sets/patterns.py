"""Small pattern sets for competitive and Hebbian learning."""

from nnviz.data.sets.entry import Builtin

SETS: dict[str, Builtin] = {}
