"""What a saved run leaves out: the cells of columns that it does not use, and the folders of its files."""

import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.core.settings import Settings
from nnviz.core.text import spellings
from nnviz.data.notes import Note
from nnviz.data.source import DATA_SETTINGS
from nnviz.data.table import Column, Table
from nnviz.engine.experiment import PATHS, Experiment
from nnviz.engine.record import Record

_QUOTATION = re.compile(r"“([^”]*)”")


def _unused(record: Record) -> list[int]:
    """Return the places of the columns that the run does not use. Bundled data is public, and is kept whole."""
    experiment, table = record.experiment, record.experiment.table
    assert table is not None
    if "name" in experiment.data:
        return []
    ignored = table.having("ignored")
    if experiment.kind.needs.ordered and (prepared := experiment.prepared(record.split)).data.clock:
        ignored = prepared.table.having("ignored")  # a series uses one column, whatever the roles of the others
    return [place for place in ignored if place not in record.split.dating]


def left_out(record: Record) -> list[str]:
    """Return the names of the columns whose cells are lost when the run is saved."""
    table = record.experiment.table
    assert table is not None
    return [table.columns[place].name for place in _unused(record) if not np.isnan(table.cells[:, place]).all()]


def row_names_column(record: Record) -> str | None:
    """Return the column that the user may choose to keep as row names: the first unused one that holds text."""
    table = record.experiment.table
    assert table is not None
    return next((table.columns[place].name for place in _unused(record) if table.columns[place].categories), None)


def trimmed(record: Record, folder: Path, row_names: bool = False) -> Experiment:
    """Return the record's experiment as a run that is saved in `folder` holds it."""
    names = row_names_column(record) if row_names else None
    experiment = without_unused(record, [names] if names else [])
    paths = {key: _relative(experiment.data[key], folder) for key in PATHS if key in experiment.data}
    return replace(experiment, data={**experiment.data, **paths})


def used_columns(record: Record) -> set[str]:
    table, unused = record.experiment.table, _unused(record)
    assert table is not None
    return {column.name for place, column in enumerate(table.columns) if place not in unused}


def without_unused(record: Record, kept: Collection[str]) -> Experiment:
    """Return the record's experiment without the cells of the columns that it does not use, except those `kept`."""
    experiment, table, test = record.experiment, record.experiment.table, record.experiment.test_table
    assert table is not None
    unused = [place for place in _unused(record) if table.columns[place].name not in kept]
    if test is not None:
        used = {test.place(column.name) for place, column in enumerate(table.columns) if place not in unused}
        test = _blanked(test, [place for place in range(len(test.columns)) if place not in used])
    data = _without_cells(experiment.data, table, unused)
    return replace(experiment, data=data, table=_blanked(table, unused), test_table=test)


def _relative(path: str, folder: Path) -> str:
    """Return the path below the folder, or else the name alone: a way up and down again would name other folders."""
    file, folder = Path(os.path.normpath(Path(path).absolute())), Path(os.path.normpath(folder.absolute()))
    if file.is_relative_to(folder):
        return file.relative_to(folder).as_posix()
    return re.split(r"[/\\]", file.name)[-1]  # a run from another system has that system's separators


def _blanked(table: Table, places: list[int]) -> Table:
    """Return the table with these columns empty. They keep their names and places, so that new rows still match."""
    if not places:
        return table
    cells, columns = table.cells.copy(), list(table.columns)
    cells[:, places] = np.nan
    for place in places:
        columns[place] = Column(columns[place].name, "ignored")
    dropped = {name for place in places for name in spellings(columns[place].name)}
    kept = {name for column in columns for name in spellings(column.name)} - dropped
    notes = tuple(_without_cells_quoted(note, kept, dropped, table.title) for note in table.notes)
    return replace(table, columns=tuple(columns), cells=cells, notes=notes, written=())


def _without_cells_quoted(note: str, kept: set[str], dropped: set[str], title: str) -> str:
    """Return the note without what it quotes besides names, unless it is about kept columns alone."""
    quoted = set(_QUOTATION.findall(note))
    if quoted & kept and not quoted & dropped:
        return note
    names = {*kept, *dropped, title, *(setting.key for setting in DATA_SETTINGS)}

    def blanked(text: str) -> str:
        # A cell may hold quotation marks itself, so all from the first such quotation to the last is taken out.
        found = [each for each in _QUOTATION.finditer(text) if each[1] not in names]
        if not found:
            return text
        end = found[-1].end() if text.count("”") == len(_QUOTATION.findall(text)) else text.rindex("”") + 1
        return text[: found[0].start()] + "“…”" + text[end:]

    return Note(blanked(note.fact), blanked(note.remedy), note.informs) if isinstance(note, Note) else blanked(note)


def _without_cells(data: Settings, table: Table, unused: list[int]) -> dict[str, Any]:
    """Return the options of [data] without the cells of these columns, which typed rows and `order` hold again."""
    data, start = dict(data), 0
    for key in ("inputs", "targets"):
        if key in data:
            rows = [row if isinstance(row, list) else [row] for row in data[key]]
            if unused:
                data[key] = [["" if k in unused else cell for k, cell in enumerate(row, start)] for row in rows]
            start += len(rows[0])
    if unused and "order" in data:
        data["order"] = _order_of_kept(data["order"], table, unused)
    return data


def _order_of_kept(order: Any, table: Table, unused: list[int]) -> Any:
    """Return `order` without the lists that are about these columns."""
    if isinstance(order, dict):
        return {name: each for name, each in order.items() if table.place(name) not in unused}
    hidden = {name for place in unused for name in table.columns[place].categories or ()}
    kept = {name for k, column in enumerate(table.columns) if k not in unused for name in column.categories or ()}
    lists = order if order and isinstance(order[0], list) else [order]
    return [each for each in lists if hidden.isdisjoint(each) or not kept.isdisjoint(each)]
