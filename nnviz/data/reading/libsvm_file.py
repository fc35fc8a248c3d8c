"""libsvm's format: a label, then index:value for each input that is not 0."""

import re
from array import array
from io import BytesIO
from itertools import islice

import numpy as np

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.grid import CellGrid, excerpt
from nnviz.data.table import Table, subscripted

_LINE = re.compile(rb"\s*([^\s:,]+)?(?:\s+qid:\d+)?((?:(?:^|\s+)\d{1,9}:[-+.\w]+)*+)\s*")
_CLOCK = re.compile(rb"([01]?\d|2[0-4]):[0-5]\d")
_FAULT = Phrase("Line {line} (“{text}”) is not in libsvm's format, such as: 1 1:0.5 3:2")


def is_libsvm(text: bytes) -> bool:
    """Return whether most of the first lines are a label and pairs, and those are not times of day."""
    lines = [bare for line in islice(BytesIO(text), 50) if (bare := line.partition(b"#")[0].strip())]
    found = [match for line in lines if b":" in line and (match := _LINE.fullmatch(line))]
    pairs = [pair for match in found for pair in match[2].split()[:20]]
    times = all(map(_CLOCK.fullmatch, pairs)) and not all(
        match[2].split()[0][:2] == b"1:" for match in found if match[2]
    )
    labelled = all(match[1] is None or re.fullmatch(rb"[-+.\deE]+", match[1]) for match in found)
    several = len(pairs) > len(found) or any(match[1] and match[2] for match in found)
    return len(found) * 2 > len(lines) and several and labelled and not times


def read_libsvm(text: bytes, like: Table | None) -> CellGrid:
    lines, counts, indices, labels, values = array("q"), array("q"), array("i"), array("d"), array("d")
    for number, line in enumerate(BytesIO(text), 1):
        if not (line := line.partition(b"#")[0].strip()):
            continue
        try:
            if not (match := _LINE.fullmatch(line)):
                raise ValueError
            cells = match[2].replace(b":", b" ").split()
            if len(set(places := list(map(int, cells[::2])))) < len(places):
                raise ValueError
            values.extend(map(float, cells[1::2]))
            labels.append(float(match[1] or "nan"))
        except ValueError:
            raise UserError(tr(_FAULT, line=number, text=excerpt(line.decode()))) from None
        indices.extend(places)
        counts.append(len(places))
        lines.append(number)
        limits.TABLE_ROWS.check(len(lines))

    known = [column.name for column in like.columns if column.role != "target"] if like else []
    first = 0 if min(indices) == 0 or known[:1] == [subscripted("x", 0)] else 1
    width = max(max(indices) + 1 - first, len(known))
    limits.TABLE_COLUMNS.check(width)
    limits.ENCODED_VALUES.check(width * len(lines))
    columns = np.zeros((width, len(lines)))
    columns[np.asarray(indices) - first, np.repeat(np.arange(len(lines), dtype=np.int32), counts)] = values
    names = [subscripted("x", first + place) for place in range(width)]
    if like and like.place(names[0]) is None and like.place(subscripted("x", 1)) is None:
        names[: len(known)] = known
    targets = [like.columns[place].name for place in like.having("target")] if like else []
    return CellGrid([*names, [*targets, "y"][0]], [*columns, np.asarray(labels)], lines, targets=[width])
