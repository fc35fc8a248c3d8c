"""The window. Only this package imports Qt."""

from nnviz.core.windows import load_system_icu

load_system_icu()
