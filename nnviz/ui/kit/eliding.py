"""Shortening a text to the room that it has."""

import re
from functools import lru_cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF

from nnviz.ui.kit.theme import metrics

_NUMBER = re.compile(r"[−-]?\d+(?:[.,]\d+)*(?:[eE][−+-]?\d+)?%?")


@lru_cache(maxsize=4096)
def shortened(text: str, size: int, bold: bool, room: int) -> tuple[str, float, float]:
    """Return the text shortened to fit, its width, and how far its baseline lies below its middle."""
    measure = metrics(size, bold)
    fitting = elided(text, measure, room)
    return fitting, measure.horizontalAdvance(fitting), measure.capHeight() / 2


def elided(text: str, measure: QFontMetricsF, room: float) -> str:
    """Return the text shortened to fit. It never ends in part of a number, which would be read as another."""
    text = " ".join(text.splitlines())
    fitting = measure.elidedText(text, Qt.TextElideMode.ElideRight, room)
    if fitting == text:
        return text
    cut = (found for found in _NUMBER.finditer(text) if found.start() < len(fitting) - 1 < found.end())
    return next((text[: found.start()] + "…" for found in cut), fitting)
