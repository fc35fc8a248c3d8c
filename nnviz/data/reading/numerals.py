"""Numbers and gaps, as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.data.reading.grid import BREAK

MISSING = {
    *("", "?", "??", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "<na>", "null", "\\n", "缺失", "缺失值", "空值"),
    *("待预测", "待判"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "-", "--", "---", "—", "——", "–", "."),
}
# Gaps among numbers, though they may be categories among words.
NO_NUMBER = MISSING | {
    *("none", "nil", "missing", "unknown", "nd", "n.d.", "/", "*", "..."),
    *("无", "空", "缺", "未知", "暂无"),
}
UNITS = (
    "%|‰|kg|mg|g|lbs?|km|[cm]?m[23]?|ml|ms|min|s|h|km/h|m/s|mph|[km]?pa|kwh?|°c|°f|°|usd|eur|gbp|cny|rmb|[$€£¥]"
    "|[万亿]?元|万|岁|克|千克|公?斤|吨|[毫厘千]?米|公里|平方?米|毫?升|小时|分钟|秒"
)
_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[+-]?) ?(?P<before>[$€£¥]?) ?(?P<inner>-?)(?P<digits>[.,]?[0-9][0-9.,' ]*?)"
    rf"(?P<power>e[+-]?[0-9]{{1,4}})? ?(?P<after>{UNITS})?(?P<minus>-?)(?(open)\))"
)
_WRITTEN = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}' ]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)")
_TYPED = str.maketrans({"−": "-", "‐": "-", "。": ".", "’": "'", "\u200b": None, "\ufeff": None})


class Numeral(NamedTuple):
    values: dict[str, float]  # under each decimal mark that makes sense of it
    unit: str = ""

    @property
    def mark(self) -> str | None:
        """Return the decimal mark that this spelling proves."""
        return next(iter(self.values)) if len(self.values) == 1 else None

    def value(self, mark: str | None) -> float | None:
        """Return the number, or None if it depends on a mark that is not known."""
        found = set(self.values.values())
        return found.pop() if len(found) == 1 else self.values.get(mark or "")


def folded(text: str) -> str:
    """Return the text without letter case, full-width forms or stray spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPED)
    return " ".join(text.casefold().split())


def numeral(text: str) -> Numeral | None:
    """Return the number that a folded text spells, if it spells one."""
    if _INFINITE.fullmatch(text):
        return Numeral(dict.fromkeys(".,", np.inf))
    found = _NUMBER.fullmatch(text.replace("–", "-").removeprefix("'")) if len(text) < 400 else None
    if not found:
        return None
    signs = [sign for sign in found.group("open", "sign", "inner", "minus") if sign]
    unit, values = found["after"] or found["before"], {}
    for mark, pattern in _WRITTEN.items():
        if len(signs) < 2 and pattern.fullmatch(found["digits"]):
            whole, _, fraction = found["digits"].partition(mark)
            digits = re.sub(r"\D", "", whole) + "." + re.sub(r"\D", "", fraction)
            power = int((found["power"] or "e0")[1:]) - {"%": 2, "‰": 3}.get(unit, 0)
            values[mark] = float(f"{'-' if signs and signs != ['+'] else ''}{digits}e{power}")
    return Numeral(values, unit) if values else None


def marks_proved(numerals: Iterable[Numeral | None]) -> set[str]:
    return {mark for each in numerals if each and (mark := each.mark)}


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the mark that these cells prove, if they agree."""
    texts = [text for text in texts if not text.isdigit()]
    commas = marks_proved(numeral(folded(text)) for text in texts if "," in text or "，" in text or text.count(".") > 1)
    point = "." in commas or any(marks_proved([numeral(folded(text))]) == {"."} for text in texts if "." in text)
    if point == ("," in commas):
        return None
    return "." if point else ","


_START = 1000  # characters that show whether a column is of numbers, and how it writes a gap
_GAPS = {spell(word): "nan" for word in NO_NUMBER for spell in (str, str.upper, str.title, lambda w: " " + w)}


def plain_numbers(cells: str, mark: str | None) -> Array | None:
    """Return the whole column at once, if it holds nothing but bare numbers and gaps."""
    if "_" in cells or (mark == "," and "." in cells):
        return None
    cells = cells.replace(",", ".") if mark == "," else cells
    start = cells[:_START].split(BREAK)[:-1]
    if _each_number(start) is None:
        return None
    values = _bare_numbers(cells, _GAPS.keys() & start)
    return _each_number(cells.split(BREAK)) if values is None else values


def _each_number(texts: list[str]) -> Array | None:
    with suppress(ValueError):
        return np.fromiter(map(float, map(_GAPS.get, texts, texts)), float, len(texts))
    return None


def _bare_numbers(cells: str, gaps: set[str]) -> Array | None:
    """Return the cells through NumPy's own parser, which is twice as quick, if they have no gaps but these."""
    if "\n" in cells or "\r" in cells or not cells:  # it reads them as one line
        return None
    if gaps:
        cells = BREAK + cells + BREAK
        for gap in 2 * list(gaps):  # twice, since neighbours share a break
            cells = cells.replace(BREAK + gap + BREAK, f"{BREAK}nan{BREAK}")
        cells = cells[1:-1]
    with suppress(ValueError):
        return np.loadtxt([cells], delimiter=BREAK, comments=None, ndmin=1)
    return None
