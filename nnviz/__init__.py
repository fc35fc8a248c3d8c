"""nnviz: the classic neural networks, stepped, rewound and read as formulas."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnviz.core.errors import UserError

if TYPE_CHECKING:
    from nnviz.api import PublicRun as Run
    from nnviz.api import load, report, show, study, train

__all__ = ["Run", "UserError", "load", "report", "show", "study", "train"]


def __getattr__(name: str) -> Any:
    """Import `api` when it is first used, since the command line needs little of what it imports."""
    if name not in __all__:
        raise AttributeError(f"module 'nnviz' has no attribute {name!r}")
    return getattr(import_module("nnviz.api"), "PublicRun" if name == "Run" else name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
