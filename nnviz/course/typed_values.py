"""Numbers as they are copied from a book, a spreadsheet or a message."""

import math
import re
from fractions import Fraction

from nnviz.core.numbers import half_width, typed_number

_SIGNS = str.maketrans({"⁄": "/", "ᵀ": None, "→": ","})
_FRACTIONS = {"½": Fraction(1, 2), "⅓": Fraction(1, 3), "⅔": Fraction(2, 3), "¼": Fraction(1, 4), "¾": Fraction(3, 4)}
_MIXED_NUMBER = re.compile(rf"(?<![\d.．。/])(\d{{0,15}})([{''.join(_FRACTIONS)}])(?!\d)")  # as in ¾ or 1½
_NAME = re.compile(r"[^\s,;=()\[\]]+\s*=")  # as in w₁₂ = 0.5
_ROW_END = re.compile(r"[;\n]|[)\]]\s*,?\s*[(\[]")


def _plain(text: str) -> str:
    """Return the text in the signs of a keyboard, so that 1½ is 3/2."""
    text = _MIXED_NUMBER.sub(lambda found: str(int(found[1] or 0) + _FRACTIONS[found[2]]), text)
    return half_width(text.translate(_SIGNS))


def number_in(text: str) -> float | None:
    """Return the finite number or fraction that was typed, or None."""
    above, stroke, below = _plain(text).partition("/")
    top, bottom = typed_number(above), typed_number(below) if stroke else 1.0
    if top is None or not bottom or "_" in text or not math.isfinite(top / bottom):
        return None
    return top / bottom


def negated(text: str) -> str:
    """Return a typed number with the other sign. Any other text is left as it is."""
    if not number_in(text):
        return text
    text = half_width(text).removeprefix("+")
    return text[1:] if text.startswith("-") else f"-{text}"


def text_of(value: object) -> str:
    """Return a value as it would be typed."""
    return repr(value + 0.0).removesuffix(".0") if isinstance(value, float) else str(value)


def rows_in(text: str) -> list[list[str]]:
    """Return the values in a text, row by row. Between a spreadsheet's tabs, a blank cell keeps its place."""
    if "\t" in text:
        return [[cell.strip() for cell in line.rstrip().split("\t")] for line in text.splitlines() if line.strip()]
    text = _NAME.sub(" ", _plain(text).replace("->", ","))
    text = re.sub(r" */ *", "/", text)
    rows = (re.findall(r"[^\s,()\[\]{}|]+", line) for line in _ROW_END.split(text))
    return [row for row in rows if row]


def bits_in(text: str) -> list[str] | None:
    """Return the values of a pattern such as 1100 or +--+, or None if the text is not one."""
    text = half_width(text)
    if re.fullmatch(r"[01]{2,}", text):
        return list(text)
    return [f"{sign}1".removeprefix("+") for sign in text] if re.fullmatch(r"[+-]{2,}", text) else None
