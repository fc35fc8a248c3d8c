"""Gives each column of a grid its kind and role: the user's word first, then training's, then a guess."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, spellings, tr
from nnviz.data.one_hot import bits, is_one_hot
from nnviz.data.reading import names, roles
from nnviz.data.reading.columns import ColumnReader, Parsed
from nnviz.data.reading.grid import CellGrid, no_rows
from nnviz.data.reading.guessing import Guess
from nnviz.data.reading.matching import as_given, matched, without_padding
from nnviz.data.table import Column, Role, Table

_LISTS = ("ignore", "use", "as_category", "as_number")


class ColumnError(UserError):
    """A fault in one column's cells. Listing `column` in the option `ignore` always gets past it."""

    column = ""


def assemble(
    grid: CellGrid,
    title: str,
    options: Settings,
    like: Table | None,
    mark: str | None,
    targets: list[int] | None = None,
) -> Table:
    """Return the grid as a table. If `targets` is given, those are the target columns and no role is guessed."""
    limits.TABLE_ROWS.check(len(grid.lines))
    limits.TABLE_COLUMNS.check(len(grid.columns) - 1)
    if like is not None:
        return _like(grid, title, options, like, mark)
    grid = without_padding(grid) if targets is None else grid
    if not grid.columns:
        raise no_rows(title)
    titles = names.unique(grid.names or [""] * len(grid.columns))
    listed, chosen = _chosen(titles, options)
    kinds = grid.kinds | dict.fromkeys(listed["as_category"], "category") | dict.fromkeys(listed["as_number"], "number")
    readers = [
        ColumnReader(name, cells, grid.where, mark, "decimal" in options)
        for name, cells in zip(titles, grid.columns, strict=True)
    ]
    columns = [reader.read(kinds.get(k), k in listed["as_number"]) for k, reader in enumerate(readers)]

    given: dict[int, Role] = dict.fromkeys(targets or [], "target") if chosen is None else {}
    given |= dict.fromkeys(listed["ignore"], "ignored")
    given |= dict.fromkeys(listed["use"], "input")
    given |= dict.fromkeys(chosen or [], "target")
    notes = list(grid.notes)
    numbers = {k for k, kind in kinds.items() if kind == "number"}
    guess = Guess(grid.names, titles, columns, given, set(kinds), numbers)
    if targets is None:
        given = guess.roles(find_target=chosen is None)
        notes += guess.notes
    elif targets:
        notes += guess.doubts()
    wanted = [k for k, role in given.items() if role == "target"]
    one_hot = targets is None and is_one_hot([bits(columns[k].values, columns[k].categories) for k in wanted])
    classes = numbers.isdisjoint(wanted) and (len(wanted) == 1 or one_hot)
    for k, column in enumerate(columns):
        role = given.setdefault(k, "input")
        if column.dated and role != "ignored":
            columns[k] = readers[k].read("number")
        elif role == "target" and classes and roles.is_label(column, titles[k]):
            columns[k] = column.as_categories(classes=True)
    return _table(title, titles, columns, given, notes)


def _chosen(titles: list[str], options: Settings) -> tuple[dict[str, set[int]], list[int] | None]:
    """Return the columns in each of the user's lists, and the target if they chose one or none."""
    empty = Table("", tuple(map(Column, titles)), np.empty((0, len(titles))))
    places = {title: place for place, title in enumerate(titles)}
    listed = {key: {places[n] if n in places else empty.find(n) for n in options.get(key, ())} for key in _LISTS}
    for one, other in (_LISTS[:2], _LISTS[2:]):
        for place in listed[one] & listed[other]:
            message = Phrase("Column “{column}” is in both “{one}” and “{other}”.")
            raise UserError(tr(message, column=titles[place], one=one, other=other))
    return listed, empty.with_target(options["target"]).having("target") if "target" in options else None


def _like(grid: CellGrid, title: str, options: Settings, like: Table, mark: str | None) -> Table:
    """Return new rows as a table with the kinds and roles of training."""
    grid, models = matched(grid, like)
    titles, columns = list(grid.names or []), []
    given: dict[int, Role] = {}
    for k, (cells, model) in enumerate(zip(grid.columns, models, strict=True)):
        reader = ColumnReader(titles[k], cells, grid.where, mark, "decimal" in options)
        given[k] = model.role if model else "ignored"
        if model is None or model.role == "ignored":
            columns.append(reader.read(None))
            continue
        if titles[k].strip().casefold() not in {text.casefold() for text in spellings(model.name)}:
            titles[k] = model.name
        lenient = titles[k] in options.get("as_number", ())
        columns.append(replace(reader, known=model.categories or ()).read(model.kind, lenient))
    return as_given(_table(title, titles, columns, given, list(grid.notes)), grid, like)


def _table(title: str, titles: list[str], columns: list[Parsed], given: Mapping[int, Role], notes: list[str]) -> Table:
    """Return the columns as a table, unless one that is used has a fault."""
    remarks: list[str] = []
    for k, column in enumerate(columns):
        if given[k] != "ignored" and column.problem:
            error = ColumnError(column.problem)
            error.column = titles[k]
            raise error
        remarks += column.notes if given[k] != "ignored" else ()
    described = tuple(
        Column(titles[k], given[k], column.categories, unit=column.unit) for k, column in enumerate(columns)
    )
    return Table(title, described, np.array([column.values for column in columns]).T, notes=(*notes, *remarks))
