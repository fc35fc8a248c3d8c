"""Weka's ARFF, which declares each column's name and kind."""

import re

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.text import tr
from nnviz.data.reading.grid import Grid, joined

_DATE = re.compile(r"""^([ \t]*@attribute[ \t]+(?:'[^'\n]*'|"[^"\n]*"|\S+)[ \t]+)date\b.*""", re.I | re.M)
_KEYWORD = re.compile(r"^[ \t]*(@\w+)[ \t]+", re.M)


def is_arff(text: bytes) -> bool:
    return bool(re.match(rb"(?:\s|%.*)*+@relation", text, re.I))


def read_arff(text: str, title: str) -> Grid:
    import arff

    head, *body = re.split(r"(?im)^[ \t]*@data\b", text, maxsplit=1)
    width, height = head.lower().count("@attribute"), "".join(body).strip().count("\n") + 1
    limits.TABLE_COLUMNS.check(width)
    limits.TABLE_ROWS.check(height)
    limits.ENCODED_VALUES.check(width * height)  # sparse rows unpack to this
    # liac-arff knows no dates, and wants a space, not a tab, after a keyword.
    head = _KEYWORD.sub(r"\1 ", _DATE.sub(r"\1string", head))
    try:
        content = arff.loads("@data".join([head, *body]))
    except Exception as error:
        try:
            reason = str(error)[:200]
        except (TypeError, ValueError):  # the library formats its message with the user's own % signs
            reason = tr("Line {line}", line=getattr(error, "line", "?"))
        raise UserError(tr("“{title}” is not valid ARFF: {reason}", title=title, reason=reason)) from None
    attributes, rows = content["attributes"], content["data"]
    return Grid(
        [name for name, _ in attributes],
        [joined(values) for values in zip(*rows, strict=True)],
        range(1, len(rows) + 1),
        kinds={place: "category" for place, (_, kind) in enumerate(attributes) if isinstance(kind, list)},
        in_file=False,
    )
