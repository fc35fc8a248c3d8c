"""Sets a markup tree as boxes of text and rules, in a fraction of a millisecond."""

import unicodedata
from dataclasses import dataclass, field
from functools import cache, lru_cache

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen

from nnviz.core.markup import Node, is_fenced, operator
from nnviz.ui.kit.theme import font, metrics, theme

_SPACED = {
    "=": 0.3,
    "≈": 0.3,
    "←": 0.3,
    ">": 0.28,
    "≥": 0.28,
    "<": 0.28,
    "≤": 0.28,
    "≠": 0.3,
    "+": 0.22,
    "−": 0.22,
    "×": 0.12,
    "⊙": 0.22,
}
_AXIS = 0.26  # the height of a fraction's bar, in ems


@dataclass
class Box:
    """Typeset text and rules, measured from the left end of the baseline."""

    width: float = 0.0
    ascent: float = 0.0
    descent: float = 0.0
    texts: list[tuple[float, float, str, int, str]] = field(default_factory=list)  # x, y, text, size, tint
    rules: list[tuple[list[tuple[float, float]], float, str]] = field(default_factory=list)  # points, width, tint

    @property
    def height(self) -> float:
        return self.ascent + self.descent

    def put(self, other: "Box", x: float, y: float = 0.0) -> "Box":
        self.texts += [(x + dx, y + dy, *rest) for dx, dy, *rest in other.texts]  # type: ignore[misc]
        self.rules += [([(x + dx, y + dy) for dx, dy in points], *rest) for points, *rest in other.rules]  # type: ignore[misc]
        self.width = max(self.width, x + other.width)
        self.ascent, self.descent = max(self.ascent, other.ascent - y), max(self.descent, other.descent + y)
        return self

    def draw(self, painter: QPainter, x: float, y: float, colour: QColor | None = None) -> None:
        """Draw the box, in `colour` wherever it has no tint of its own."""
        colours, last = theme(), None
        for dx, dy, text, size, tint in self.texts:
            if tint != last:
                painter.setPen(colour if colour is not None and not tint else colours.ink(tint))
                last = tint
            painter.setFont(font(size, maths=True))
            painter.drawText(QPointF(x + dx, y + dy), text)
        for points, width, tint in self.rules:
            painter.setPen(QPen(colours.ink(tint), width))
            painter.drawPolyline([QPointF(x + dx, y + dy) for dx, dy in points])


@cache
def italic(letter: str) -> str:
    name = unicodedata.name(letter, "").replace("LATIN ", "").replace("GREEK ", "").replace("LETTER ", "")
    if letter == "h" or letter in "ΔΘΛΣΦΩ":
        return letter.replace("h", "ℎ")
    try:
        return unicodedata.lookup(f"MATHEMATICAL ITALIC {name}")
    except KeyError:
        return letter


def glyphs(text: str, size: int, tint: str = "", pad: float = 0.0) -> Box:
    width = metrics(size, maths=True).horizontalAdvance(text)
    return Box(width + 2 * pad, 0.74 * size, 0.24 * size, [(pad, 0.0, text, size, tint)])


def _smaller(size: int) -> int:
    return max(round(size * 0.7), min(size, 9))


def _starts_with_word(node: Node) -> bool:
    return _starts_with_word(node.children[0]) if node.children else node.tag == "mi" and len(node.text) > 1


def _table(lines: list[list[Box]], size: int) -> Box:
    """Return cells in columns, flush right, about the height of a fraction's bar."""
    box, right, pitch = Box(), 0.0, 1.3 * size
    for column in zip(*lines, strict=True):
        right += max(cell.width for cell in column) + (0.8 * size if right else 0)
        for place, cell in enumerate(column):
            box.put(cell, right - cell.width, (place - (len(lines) - 1) / 2) * pitch)
    return box


def _bracketed(inner: Box, size: int, tint: str) -> Box:
    top, bottom, width = -inner.ascent - 0.1 * size, inner.descent + 0.1 * size, inner.width + size
    ends = (0.15 * size, 0.4 * size), (width - 0.15 * size, width - 0.4 * size)
    rules = [([(tip, top), (x, top), (x, bottom), (tip, bottom)], max(size / 22, 0.8), tint) for x, tip in ends]
    return Box(width, -top, bottom, rules=rules).put(inner, size / 2)


@lru_cache(maxsize=4096)
def typeset(node: Node, size: int, tint: str = "", tight: bool = False) -> Box:
    """Return the node as a box. It is shared: place it in another box with `put`, and do not change it."""
    tint, children = node.tint or tint, node.children
    match node.tag:
        case "mi" if node.text == "ŷ":
            return Box().put(glyphs(italic("y"), size, tint), 0).put(glyphs("ˆ", size, tint), 0.12 * size)
        case "mi" if len(node.text) == 1:
            return glyphs(italic(node.text), size, tint, 0.025 * size)
        case "mo" if node.text == "∑":
            return Box().put(glyphs("∑", round(size * 1.15), tint), 0, 0.03 * size)
        case "mo":
            spaced = ", " if node.text == "," and not tight else node.text
            return glyphs(spaced, size, tint, 0 if tight else _SPACED.get(node.text, 0) * size)
        case "mtext" if any(unicodedata.east_asian_width(c) == "W" for c in node.text):
            return glyphs(node.text, max(round(size * 0.86), min(size, 10)), tint)  # Chinese fills the whole em
        case "mi" | "mn" | "mtext":
            return glyphs(node.text, size, tint)
        case "msub" | "msup" | "msubsup":
            base = typeset(children[0], size, tint, tight)
            box, left = Box().put(base, 0), base.width
            if node.tag == "msub" and children[0].children[-1:] == (operator("′"),):
                left -= glyphs("′", size).width  # the index goes under the prime
            for kind, child in zip(("sub", "sup") if "sub" in node.tag else ("sup",), children[1:], strict=False):
                drop = 0.22 * size if kind == "sub" else 0.32 * size - base.ascent
                if node.tag == "msubsup" and size > 13:  # or a bracket above would touch the index below
                    drop += 0.07 * size if kind == "sub" else -0.03 * size
                box.put(typeset(child, _smaller(size), tint, True), left, drop)
            box.width += 0.06 * size
            return box
        case "munder":
            base, label = typeset(children[0], size, tint), typeset(children[1], _smaller(size), "muted", True)
            width, pad = max(base.width, label.width), 0.1 * size
            box = Box().put(base, pad + (width - base.width) / 2)
            box.put(label, pad + (width - label.width) / 2, base.descent + label.ascent + 0.02 * size)
            box.width += pad
            return box
        case "mfrac":
            above, below = (typeset(child, max(round(size * 0.92), 8), tint, tight) for child in children)
            width, bar, gap = max(above.width, below.width) + 0.4 * size, -_AXIS * size, 0.1 * size
            box = Box(width, rules=[([(0.1 * size, bar), (width - 0.1 * size, bar)], max(size / 22, 0.8), tint)])
            box.put(above, (width - above.width) / 2, bar - gap - above.descent)
            return box.put(below, (width - below.width) / 2, bar + gap + below.ascent)
        case "mtable":
            return _table([[typeset(cell, size, tint) for cell in line.children] for line in children], size)
        case "mrow" if is_fenced(node) and children[1].tag == "mtable":
            return _bracketed(typeset(children[1], size, tint), size, tint)
        case "msqrt":
            inner, hook = typeset(children[0], size, tint, tight), 0.6 * size
            top, end = -inner.ascent - 0.1 * size, hook + inner.width + 0.1 * size
            sign = [(0.05 * size, -0.2 * size), (0.15 * size, -0.3 * size), (0.3 * size, inner.descent)]
            box = Box(
                end, 0.05 * size - top, rules=[([*sign, (0.55 * size, top), (end, top)], max(size / 22, 0.8), tint)]
            )
            return box.put(inner, hook)
    boxes = [typeset(child, size, tint, tight) for child in children]
    if is_fenced(node) and boxes[1].ascent > 1.2 * size:
        tall = round(min(boxes[1].height, 1.8 * size))
        boxes[::2] = [Box().put(glyphs(c.text, tall, tint), 0, _AXIS * (tall - size)) for c in children[::2]]
    box = Box()
    for k, part in enumerate(boxes):
        apart = k > 0 and children[k - 1].tag != "mo" and _starts_with_word(children[k])  # η sgn, not ηsgn
        box.put(part, box.width + 0.17 * size * apart)
    return box
