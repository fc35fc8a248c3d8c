"""Joins inputs with targets that were stored apart from them."""

from dataclasses import replace

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.one_hot import bits, block_names, is_one_hot
from nnviz.data.reading import names
from nnviz.data.reading.grid import BREAK, CellGrid, Cells, joined
from nnviz.data.reading.matching import without_padding
from nnviz.data.reading.numerals import plain_numbers
from nnviz.data.table import Table, default_names, pixel_columns

_OTHER_COUNT = Phrase("“{title}” has {count} targets, but there are {expected} rows of inputs.")
_OTHER_KEYS = Phrase("The column “{column}” of “{title}” does not name the same rows as that of the inputs.")
_ONE_HOT = Phrase("“{title}” has one 1 for each sample, so it is read as {count} classes.")


def with_targets(grid: CellGrid, targets: CellGrid, title: str, like: Table | None) -> CellGrid:
    """Return the grid with these targets as its last columns. `title` says where they came from."""
    if len(targets.lines) != len(grid.lines):
        raise UserError(tr(_OTHER_COUNT, title=title, count=len(targets.lines), expected=len(grid.lines)))
    grid = without_padding(grid)
    targets = _as_classes(_by_key(grid, without_padding(targets), title), title)
    width, count = len(grid.columns), len(targets.columns)
    own = grid.names
    if own is None and like is None:
        own = [column.name for column in pixel_columns(*grid.image)] if grid.image else default_names("x", width)
    theirs = [like.columns[place].name for place in like.having("target")] if like else []
    if len(theirs) != count:
        theirs = targets.names or default_names("y", count)
    return replace(
        grid,
        names=None if own is None else own + theirs,
        columns=grid.columns + targets.columns,
        kinds=grid.kinds | {width + place: kind for place, kind in targets.kinds.items()},
        notes=grid.notes + targets.notes,
        targets=list(range(width, width + count)),
    )


def _texts(cells: Cells) -> list[str]:
    return [text.strip() for text in (cells if isinstance(cells, str) else joined(cells.tolist())).split(BREAK)]


def _by_key(grid: CellGrid, targets: CellGrid, title: str) -> CellGrid:
    """Return the targets without their column of ids, and in the inputs' order if those have the same column."""
    if targets.names is None or len(targets.names) < 2:
        return targets
    key, own = targets.names[0], [name.casefold() for name in grid.names or ()]
    rest = targets.take(range(1, len(targets.names)))
    if key.casefold() not in own:
        return rest if not key or names.says(names.ID, key) or names.says(names.NAME, key) else targets
    wanted, given = _texts(grid.columns[own.index(key.casefold())]), _texts(targets.columns[0])
    if wanted == given:
        return rest
    places = {text: place for place, text in enumerate(given)}
    if len(places) < len(given) or places.keys() != set(wanted):
        raise UserError(tr(_OTHER_KEYS, column=key or 1, title=title))
    order = [places[text] for text in wanted]
    columns = [BREAK.join(map(_texts(cells).__getitem__, order)) for cells in rest.columns]
    note = tr("The targets were matched to the rows by the column “{column}”.", column=key or 1)
    return replace(rest, columns=list(columns), notes=[*rest.notes, Note(note, informs=True)])


def _as_classes(targets: CellGrid, title: str) -> CellGrid:
    """Return one-hot targets as one column of classes, which are numbered from 1 if they have no names."""
    if len(targets.columns) < 2:
        return targets
    numbers = (plain_numbers(cells, ".") if isinstance(cells, str) else cells for cells in targets.columns)
    block = [None if values is None else bits(values, None) for values in numbers]
    if not is_one_hot(block):
        return targets
    hot = np.array(block)
    name, classes = block_names(names.unique(targets.names), ()) if targets.names else ("y", range(1, len(block) + 1))
    labels = np.where(np.isnan(hot).any(0), "", np.array(classes, str)[hot.argmax(0)])
    notes = [*targets.notes, Note(tr(_ONE_HOT, title=title, count=len(block)), informs=True)]
    return replace(targets, names=[name], columns=[BREAK.join(labels.tolist())], kinds={0: "category"}, notes=notes)
