"""Patterns drawn in text with two marks, such as 1 and 0 or * and a dot."""

import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.reading.pixels import check_shape, check_size, pixel_table
from nnviz.data.table import Table

_MARKS = ".·_-□○0oO+1xX*@#●■█"  # of any two, the later is the ink
_PLAINLY_INK = set("*@#●■█")
_SEPARATORS = str.maketrans("", "", " ,\t\u3000")
_SHORTEST, _START = 3, 20_000  # marks in a side; characters that tell a drawing from a table
_UNEVEN = Phrase("The pattern at line {line} is not {height} × {width}, as the first one is.")


class Drawings(NamedTuple):
    images: Array  # of 0 for paper and 1 for ink
    labels: list[str | None]


class _Block(NamedTuple):
    line: int
    rows: list[str]


def _bare(line: str) -> str:
    return line.replace("-1", "0").translate(_SEPARATORS)


def drawn_table(text: bytes, title: str, like: Table | None) -> Table | None:
    """Return the patterns in UTF-8 text as a table of pixels, or None if it holds none."""
    if like is not None and not like.image:
        return None
    start = text[:_START].decode(errors="ignore")
    # To a network that knows images, a row of 0 and 1 as long as an image is wide is part of a pattern.
    expected = bool(like and like.image and len(_bare(start.strip().partition("\n")[0])) == like.image[1])
    if not _marks(start, expected) or not (found := read_drawings(text.decode(), expected)):
        return None
    count, height, width = found.images.shape
    fact = tr("The text is read as patterns of {height} × {width}: {count}.", height=height, width=width, count=count)
    note = Note(fact, tr("To read it as a table, set “header” to false."), informs=True)
    images = found.images if like is None else as_trained(found.images, like)
    return pixel_table(title, images, found.labels, like, [note])


def _marks(start: str, expected: bool) -> list[str]:
    """Return the paper and the ink that a text starts with, or nothing if it may be a table."""
    lines = [line for line in start.split("\n") if line.strip()]
    drawn = [bare for bare in map(_bare, lines) if not bare.strip(_MARKS)]
    marks = sorted({mark for bare in drawn if len(bare) >= _SHORTEST for mark in bare}, key=_MARKS.find)
    if len(drawn) * 3 < len(lines) * 2 or len(marks) not in (1, 2):
        return []
    return (
        marks if expected or marks[-1] in _PLAINLY_INK or _looks_drawn(list(_blocks(start, marks, [])), lines) else []
    )


def read_drawings(text: str, expected: bool = False) -> Drawings | None:
    """Return the patterns in a text, or None if it may be a table. Where patterns are `expected`, less is asked."""
    if not (marks := _marks(text[:_START], expected)):
        return None
    captions: list[str] = []
    blocks: list[_Block] = []
    for block in _blocks(text, marks, captions):
        blocks.append(block)
        check_size(len(blocks), (len(block.rows), max(map(len, block.rows))))
    if not blocks or len(blocks[0].rows) < _SHORTEST:
        return None
    height, width = len(blocks[0].rows), len(blocks[0].rows[0])
    if on_spaces := _on_spaces(marks):
        width = max(len(row) for block in blocks for row in block.rows)
    check_size(len(blocks), (height, width))
    for line, rows in blocks:
        if len(rows) != height or not (on_spaces or set(map(len, rows)) == {width}):
            raise UserError(tr(_UNEVEN, line=line, height=height, width=width))
    if len(captions) < len(blocks):
        captions = [word for caption in captions for word in caption.split()]
    if captions and len(captions) != len(blocks):
        message = Phrase("There are {count} patterns, but {names} lines that could name them, such as “{text}”.")
        raise UserError(tr(message, count=len(blocks), names=len(captions), text=captions[0][:40]))
    ink = marks[-1] if len(marks) > 1 or on_spaces else "1"
    written = "".join(row.ljust(width) for block in blocks for row in block.rows)
    images = np.frombuffer(written.encode("utf-16-le"), "<u2").reshape(-1, height, width) == ord(ink)
    return Drawings(images.astype(np.uint8), [*captions] or [None] * len(blocks))


def _on_spaces(marks: list[str]) -> bool:
    return len(marks) == 1 and marks[0] not in "01.·_-□○"


def _blocks(text: str, marks: list[str], captions: list[str]) -> Iterator[_Block]:
    """Yield each run of lines that are drawn with the marks, and add the other lines to `captions`."""
    rows: list[str] = []
    alphabet, on_spaces = "".join(marks), _on_spaces(marks)
    for number, line in enumerate(StringIO(text + "\n\n"), 1):
        bare = _bare(line := line.rstrip())
        if bare and not bare.strip(alphabet) and (on_spaces or len(bare) >= _SHORTEST):
            rows.append(line)
            continue
        if rows:
            yield from _side_by_side(_Block(number - len(rows), rows), marks)
            rows = []
        if bare:
            captions.append(line.strip(" \t:：") or line)


def _side_by_side(block: _Block, marks: list[str]) -> list[_Block]:
    """Return the patterns in these lines, without their separators. Gaps may part several that stand in a row."""
    if _on_spaces(marks):
        return [block]
    words = [row.split() for row in block.rows]
    wide = all(len(_bare(word)) >= _SHORTEST for row in words for word in row)
    if marks[-1] in _PLAINLY_INK and wide and len(set(map(len, words))) == 1:
        return [_Block(block.line, list(map(_bare, rows))) for rows in zip(*words, strict=True)]
    return [_Block(block.line, list(map(_bare, block.rows)))]


def _looks_drawn(blocks: list[_Block], lines: list[str]) -> bool:
    """Return whether blocks of digits or letters are patterns, and not the rows of a table."""
    if not blocks:
        return False
    height, width = len(blocks[0].rows), len(blocks[0].rows[0])
    shapes = Counter((len(block.rows), len(row)) for block in blocks for row in block.rows)
    alike = shapes[height, width] * 2 > shapes.total() and max(height, width) <= min(3 * min(height, width), 70)
    if not any(re.search(r"\S[ ,\t]+\S", line) for line in lines if not _bare(line).strip(_MARKS)):
        return alike and (len(blocks) > 1 or len(lines) == height)
    repeats = any(len(set(block.rows)) < height for block in blocks[:-1] or blocks)  # a truth table's rows do not
    return alike and repeats and shapes[height, width] > height


def as_trained(images: Array, like: Table) -> Array:
    """Return patterns in the shades of the training images, whose size they must have."""
    check_shape(shape := images.shape[1:], like)
    pixels = like.cells[:: len(like) // 200 + 1, : shape[0] * shape[1]]
    low, high = pixels.min(), pixels.max()
    on_white = high > 1 and np.median(pixels) > (low + high) / 2
    return np.where(images, low, high) if on_white else np.where(images, high, low)


def class_in(stem: str) -> str:
    """Return the class that a file's name gives: L of L_0, 7 of 7_12, and cat of cat3."""
    return re.sub(r"(?<=.)[-_ .]+\(?\d+\)?$|(?<=[^\W\d])\d+$", "", stem)
