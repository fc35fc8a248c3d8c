"""The order in which categories are numbered, where one input stands for them all."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from nnviz.core.errors import UserError
from nnviz.core.resources import RESOURCES
from nnviz.core.settings import Text
from nnviz.core.text import Phrase, shown, spellings, tr
from nnviz.data.notes import Note
from nnviz.data.reading.dates import part_number
from nnviz.data.reading.numerals import folded
from nnviz.data.table import Column, Table, number_text

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?|[一二三四五六七八九十]+(?=[级等类期档线]|年级)")
_MULTIPLE = re.compile(r"(?:[-~至到]\d{1,3}(?:\.\d+)?)?(k(?![a-z])|千(?![克米])|万|亿)")  # as in 5k, or 1-2万
_MULTIPLES = {"k": 1e3, "千": 1e3, "万": 1e4, "亿": 1e8}
_BELOW, _ABOVE = re.compile("<|≤|under|below|less|以下|小于|不足"), re.compile(r">|≥|\+|over|above|more|以上|大于")
_MOST_NOTES, _MOST_LISTED = 20, 12

Orders = Sequence[str] | Sequence[Sequence[str]] | Mapping[str, Sequence[str]]


class Order(Text):
    """A list of categories, several such lists, or a table of them by column."""

    def accept(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            lists = {str(name): self._list(each) for name, each in value.items()}
            return None if None in lists.values() else lists
        if isinstance(value, list | tuple) and value and all(isinstance(each, list | tuple) for each in value):
            several = list(map(self._list, value))
            return None if None in several else several
        return self._list(value)

    def _list(self, value: Any) -> list[str] | None:
        if isinstance(value, str):
            value = [part.strip() for part in re.split("[,，、<]", value) if part.strip()]
        if not isinstance(value, list | tuple) or not all(isinstance(each, str | int | float) for each in value):
            return None
        return [number_text(each) if isinstance(each, float) else str(each) for each in value]

    def expected(self) -> str:
        return tr("a list of categories from least to most, such as low, medium, high")


ORDER = Order(
    "order",
    Phrase("Order of categories"),
    "",
    Phrase("Ordinal categories from least to most, such as low, medium, high."),
    only_if=("categories", ("ordinal",)),
)


def ordered(table: Table, columns: tuple[Column, ...], given: Orders | None) -> tuple[Column, ...]:
    """Return the columns with their categories in the user's order, or else in the usual one."""
    chosen = _chosen(table, given) if given else {}
    result = []
    for column in columns:
        if column.categories:
            ranks = chosen.get(column.name) or _usual(table.columns[table.find(column.name)].categories or ())
            if ranks:
                column = replace(column, categories=tuple(sorted(column.categories, key=ranks.__getitem__)))
        result.append(column)
    return tuple(result)


def order_notes(columns: tuple[Column, ...]) -> list[str]:
    """Return a note for each column, which shows its order."""
    notes: list[str] = []
    for column in [column for column in columns if len(column.categories or ()) > 1][:_MOST_NOTES]:
        names = [shown(name) for name in column.categories or ()]
        order = " < ".join(names[:_MOST_LISTED] + ["…"] * (len(names) > _MOST_LISTED))
        fact = tr("“{column}” is numbered from 0 in this order: {order}.", column=column.name, order=order)
        notes.append(Note(fact, "" if notes else tr("Set “order” to change it."), informs=True))
    return notes


def _chosen(table: Table, given: Orders) -> dict[str, dict[str, Any]]:
    """Return the rank of each category, for each column that the user's lists apply to."""
    inputs = [table.columns[place] for place in table.having("input")]
    if isinstance(given, Mapping):
        lists = [([table.columns[table.find(name)]], order) for name, order in given.items()]
    else:
        lists = [(inputs, order) for order in ([list(map(str, given))] if isinstance(given[0], str) else given)]
    chosen: dict[str, dict[str, Any]] = {}
    for columns, order in lists:
        fitting = {column.name: ranks for column in columns if (ranks := _ranks(column.categories or (), order))}
        if order and not fitting:
            nearest = max(columns, key=lambda column: len(set(column.categories or ()) & set(order)))
            message = Phrase("“order” should list all the categories of a column. “{column}” has: {names}.")
            names = ", ".join(map(shown, (nearest.categories or ())[:_MOST_LISTED])) or tr("number")
            raise UserError(tr(message, column=nearest.name, names=names))
        chosen |= fitting
    return chosen


def _ranks(categories: tuple[str, ...], order: Sequence[str]) -> dict[str, Any]:
    """Return each category's place in the list, or nothing if the list lacks one."""
    places = {folded(name): place for place, name in enumerate(order)} | {name: k for k, name in enumerate(order)}
    ranks = {}
    for name in categories:
        found = [places[text] for text in (name, *map(folded, spellings(name))) if text in places]
        if not found:
            return {}
        ranks[name] = found[0]
    return ranks


@cache
def _scales() -> list[dict[str, int]]:
    """Return the rank of each word, for each of the usual scales."""
    _, *lines = (RESOURCES / "data" / "scales.txt").read_text("utf-8").splitlines()
    return [{word: rank for rank, words in enumerate(line.split(", ")) for word in words.split("/")} for line in lines]


def _number(text: str, found: re.Match[str]) -> float:
    """Return the value of the number that was found in a category."""
    if found[0].isalpha():
        return part_number(found[0]) or 0
    number = float(found[0])
    if text[: found.start()][-1:].isalnum():  # the sign is a hyphen
        number = abs(number)
    multiple = _MULTIPLE.match(text, found.end())
    if multiple and (number < 100 or multiple[0] == multiple[1]):  # in 5000-1万, it is the second number's alone
        number *= _MULTIPLES[multiple[1]]
    return number


def _usual(categories: tuple[str, ...]) -> dict[str, Any]:
    """Return each category's rank, if all are words of one scale, months, or hold a number as “18–25” does."""
    words = {name: " ".join(re.sub("[-_]", " ", folded(name)).split()) for name in categories}
    for scale in _scales():
        if all(word in scale for word in words.values()):
            return {name: scale[word] for name, word in words.items()}
    ranks = {}
    for name, text in zip(categories, map(folded, categories), strict=True):
        if found := _NUMBER.search(text):
            ranks[name] = _number(text, found), bool(_ABOVE.search(text)) - bool(_BELOW.search(text))
        elif month := part_number(text):
            ranks[name] = month, 0
        elif _ABOVE.fullmatch(text):
            ranks[name] = float("inf"), 0
        else:
            return {}
    return ranks
