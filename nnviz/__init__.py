"""nnviz: the classic neural networks, stepped, rewound and read as formulas."""

from nnviz.api import PublicRun as Run
from nnviz.api import load, report, show, study, train
from nnviz.core.errors import UserError

__all__ = ["Run", "UserError", "load", "report", "show", "study", "train"]
