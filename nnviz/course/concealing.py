"""Plots without the numbers and marks that would answer a quiz's question."""

import re
from dataclasses import replace

from nnviz.core.figures import Annotation, Figure, Mark, Path, Plot, Points, Shade, Stack, Vector

_DECIMAL = re.compile(r"\d\.\d")


def _reveals(mark: Mark) -> bool:
    """Return whether the mark states a value, or singles out winners or mistakes."""
    return isinstance(mark, Annotation) or (isinstance(mark, Points) and mark.style in ("ring", "outlined"))


def _without_values(mark: Mark) -> Mark:
    if isinstance(mark, Points):
        labels = () if any(map(_DECIMAL.search, mark.labels)) else mark.labels
        return replace(mark, labels=labels, describe=None, origin=None)
    if isinstance(mark, Vector):
        return replace(mark, text="", pill=False, tip="", origin=None)
    return replace(mark, origin=None) if isinstance(mark, Path | Shade) else mark


def without_numbers(figure: Figure) -> Figure:
    """Return plots at rest and with no number but those of their axes. Any other figure becomes an empty one."""
    if isinstance(figure, Plot):
        return replace(
            figure, marks=tuple(_without_values(mark) for mark in figure.marks if not _reveals(mark)), note=""
        )
    if isinstance(figure, Stack):
        return replace(figure, figures=tuple((title, without_numbers(part)) for title, part in figure.figures), note="")
    return Stack(())
