"""Reaching a presenter, and the handles on its figures."""

from nnviz.core.presenter import View
from nnviz.engine.cursor import Cursor


def look(run, phase=0, **view):
    """The presenter at this phase of the run's next step; None is its last."""
    return Cursor(run, 0).presenter(View(**view), phase)


def draggable(figure):
    return next(mark for mark in figure.marks if getattr(mark, "on_drag", None))
