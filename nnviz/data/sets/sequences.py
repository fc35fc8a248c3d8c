"""Series, symbol streams and texts."""

from nnviz.data.sets.entry import Builtin

SETS: dict[str, Builtin] = {}
