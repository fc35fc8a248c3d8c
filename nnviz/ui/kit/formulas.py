"""Lays formulas out in the room there is: on one line where that fits, else symbols above numbers."""

from collections.abc import Sequence

from nnviz.core.formula import Line
from nnviz.core.markup import operator, row, terms
from nnviz.ui.kit.typeset import Box, typeset

_HEADROOM = 5.0


def set_line(line: Line, size: int, width: float, indent: float = 0.0, stacked: bool = False) -> Box:
    """Typeset one formula. `indent` is the room for its name, so that the signs of several stand in a column."""
    name = typeset(line.name, size)
    indent = max(indent, name.width)
    box = Box().put(name, indent - name.width)
    if line.numbers_are_result and line.symbols_are_name:
        return box.put(typeset(row(operator("="), line.result), size), indent)
    box.put(typeset(row(operator(line.relation), line.symbols), size), indent)
    if line.symbols.tag == "mn" or line.numbers == line.result == row():
        return box
    tail = row(operator("="), line.result if line.numbers_are_result else line.in_numbers)
    whole = typeset(tail, size)
    if box.width + whole.width <= width and (not stacked or line.numbers_are_result):
        return box.put(whole, box.width)
    rows = [Box()]
    for piece in (typeset(term, size) for term in terms(tail)):
        if rows[-1].width and indent + rows[-1].width + piece.width > width:
            rows.append(Box(width=size))
        rows[-1].put(piece, rows[-1].width)
    for each in rows:
        box.put(each, indent, box.descent + 0.3 * size + each.ascent)
    return box


def _set_all(lines: Sequence[Line], size: int, width: float, stacked: bool) -> tuple[Box, list[float]]:
    indent = max(typeset(line.name, size).width for line in lines)
    page, bottoms = Box(descent=_HEADROOM), list[float]()
    for line in lines:
        box = set_line(line, size, width, indent, stacked)
        page.put(box, 0, page.descent + box.ascent + (0.35 * size if size > 14 else 3) * bool(bottoms))
        bottoms.append(page.descent)
    return page, bottoms


def fitted(lines: Sequence[Line], width: float, height: float) -> tuple[Box, list[float]]:
    """Return the largest setting that fits, measured from its top left, and where each formula ends."""
    largest = int(min(max(width / 32, 19), 30))
    for size in (largest, *(size for size in (26, 23, 20, 18, 16, 15, 14, 13, 12) if size < largest)):
        for stacked in (True, False) if size == largest else (False,):
            page, bottoms = _set_all(lines, size, width, stacked)
            if page.width <= width and page.height <= height * (0.9 if stacked else 1):
                return page, bottoms
    # It will be scaled down, which leaves room for longer lines.
    settings = [(page, bottoms), *(_set_all(lines, size, width * more, False) for more in (1.2, 1.5))]
    return max(settings, key=lambda each: min(width / each[0].width, height / each[0].height))
