"""Weka's ARFF, which declares each column's name and kind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.grid import CellGrid, ColumnStore, Row, excerpt

# Spaces, tabs and commas all part the words. A quotation mark that is not closed is a word on its own.
_WORD = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}'"]|[^\s,{}%'"][^\s,{}%]*""")
_SPECIAL = re.compile(r"""[{}%'"]""")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_NUMERIC = ("numeric", "real", "integer")  # Weka makes no difference between them
_MISSING = ("?", "")
_BATCH_CELLS = 100_000


@dataclass(frozen=True)
class Attribute:
    name: str
    numeric: bool = False
    nominal: tuple[str, ...] | None = None

    @property
    def zero(self) -> str:
        """Return the value of a cell that a sparse row leaves out."""
        return "0" if self.numeric else self.nominal[0] if self.nominal else "?"


class _ArffError(Exception):
    """A line's number, and what is wrong with it."""


def is_arff(text: bytes) -> bool:
    return bool(re.match(rb"(?:\s|%.*)*+@relation", text, re.I))


def read_arff(text: str, title: str) -> CellGrid:
    lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    try:
        return _data(lines, _attributes(lines))
    except _ArffError as fault:
        line, reason = fault.args
        message = Phrase("“{title}” is not valid ARFF at line {line}: {reason}")
        raise UserError(tr(message, title=title, line=line, reason=reason)) from None


def _words(number: int, line: str) -> list[str]:
    """Return a line's words without its comment. Quoted words keep their quotation marks."""
    words = [word for word in _WORD.findall(line) if word[0] != "%"]
    if "'" in words or '"' in words:
        raise _ArffError(number, tr("a quotation mark is not closed."))
    return words


def _unquoted(word: str) -> str:
    if word[0] not in "'\"":
        return word
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), word[1:-1])


def _attributes(lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    """Read the header, up to and including @data."""
    attributes: list[Attribute] = []
    number = 1
    for number, line in lines:
        if re.match(r"\s*(%|@relation)", line, re.I) or not (words := _words(number, line)):
            continue
        if words[0].lower() == "@data" and attributes:
            return attributes
        if words[0].lower() != "@attribute" or len(words) < 3:
            raise _ArffError(number, tr("it should be @attribute, a name and a type."))
        name, kind = _unquoted(words[1]), words[2].lower()
        if kind == "{" and "}" in words:
            attributes.append(Attribute(name, nominal=tuple(map(_unquoted, words[3 : words.index("}")]))))
        elif kind.partition("[")[0] in (*_NUMERIC, "string", "date"):
            attributes.append(Attribute(name, numeric=kind.startswith(_NUMERIC)))
        else:
            raise _ArffError(number, tr("the type should be numeric, string, date or a list of values in braces."))
        limits.TABLE_COLUMNS.check(len(attributes))
    raise _ArffError(number, tr("the file ends before @data."))


def _instance(number: int, line: str, attributes: list[Attribute]) -> tuple[list[str], float]:
    """Return a line's values and its weight. A comment has no values."""
    if not _SPECIAL.search(line):
        if line.count(",") + 1 == len(attributes):
            return [value.strip() for value in line.split(",")], 1
        return line.replace(",", " ").split(), 1
    words, weight = _words(number, line), 1.0
    if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
        if not _is_number(words[-2]):
            raise _ArffError(number, tr("the weight in braces should be a number."))
        words, weight = words[:-3], float(words[-2])
    if words[:1] != ["{"]:
        return list(map(_unquoted, words)), weight
    values, places = [attribute.zero for attribute in attributes], words[1:-1:2]
    known = all(place.isdecimal() and len(place) < 10 and int(place) < len(values) for place in places)
    if words[-1] != "}" or len(words) % 2 or not known:
        raise _ArffError(number, tr("a sparse row should hold pairs of a column's number, from 0, and a value."))
    for place, word in zip(places, words[2:-1:2], strict=True):
        values[int(place)] = _unquoted(word)
    return values, weight


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def _checked(batch: list[Row], attributes: list[Attribute]) -> list[Row]:
    """Return the rows, if every value is of its declared type."""
    for place, attribute in enumerate(attributes):
        if not attribute.numeric and attribute.nominal is None:
            continue
        others = {values[place] for _, values in batch}.difference(_MISSING, attribute.nominal or ())
        if wrong := {value for value in others if not (attribute.numeric and _is_number(value))}:
            number, values = next(row for row in batch if row[1][place] in wrong)
            message = Phrase("“{value}” does not fit the type that is declared for “{column}”.")
            raise _ArffError(number, tr(message, value=excerpt(values[place]), column=attribute.name))
    return batch


def _data(lines: Iterator[tuple[int, str]], attributes: list[Attribute]) -> CellGrid:
    """Read the rows that follow @data."""
    store, weighted = ColumnStore(len(attributes)), 0
    batch: list[Row] = []
    for number, line in lines:
        values, weight = _instance(number, line, attributes)
        if not values:
            continue
        if len(values) != len(attributes):
            message = Phrase("it has {count} values, but {expected} attributes are declared.")
            raise _ArffError(number, tr(message, count=len(values), expected=len(attributes)))
        batch.append((number, values))
        if weight != 1:
            weighted += 1
        if len(batch) * len(attributes) >= _BATCH_CELLS:
            store.add(_checked(batch, attributes))
            batch = []
    store.add(_checked(batch, attributes))
    message = Phrase("Instance weights are not used, so every row counts once (rows with a weight: {count}).")
    return CellGrid(
        [attribute.name for attribute in attributes],
        store.columns(),
        store.lines,
        notes=[tr(message, count=weighted)] if weighted else [],
        kinds={place: "category" for place, attribute in enumerate(attributes) if attribute.nominal is not None},
    )
