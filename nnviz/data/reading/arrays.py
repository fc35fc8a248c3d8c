"""Arrays, lists, Series and data frames, read by the same rules as a file."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.assembly import assemble
from nnviz.data.reading.grid import BREAK, CellGrid, Cells, cell_text, joined
from nnviz.data.reading.matching import layouts
from nnviz.data.reading.names import tidy, unique
from nnviz.data.reading.numerals import decimal_mark
from nnviz.data.reading.options import reading_options
from nnviz.data.reading.pixels import check_shape
from nnviz.data.table import ARRAYS, Table, default_names, pixel_columns


def from_python(inputs: Any, targets: Any = None, options: Settings | None = None, like: Table | None = None) -> Table:
    """Read arrays or a frame. A frame alone is read as a file is; otherwise every column of `inputs` is an input."""
    options = reading_options(options or {})
    for key in options.keys() & {"target_file", "transpose"}:
        raise UserError(tr("“{key}” applies only to a file.", key=key))
    frame = _is_frame(inputs)
    grid, image = (_frame(inputs, "X"), None) if frame else _inputs(inputs, like)
    width = len(grid.columns)
    if grid.names is None and like is None and not (frame and targets is None):
        grid.names = [column.name for column in pixel_columns(*image)] if image else default_names("x", width)
    if targets is not None:
        _add_targets(grid, targets)
    mark = options.get("decimal") or decimal_mark(grid.sample())
    fixed = None if frame and targets is None else list(range(width, len(grid.columns)))
    if like is None and grid.names is not None and (name := _add_dated_index(grid, inputs)):
        options["ignore"] = [*options.get("ignore", ()), name]
    title = Phrase("Data frame") if fixed is None else ARRAYS
    return replace(assemble(grid, title, options, like, mark, fixed), image=image)


def array_grid(array: Array, like: Table | None = None) -> CellGrid:
    """Return the columns of an array from a file. Those of a structured array have names."""
    if array.dtype.names:
        return _frame({name: array[name] for name in array.dtype.names}, "X")
    with np.errstate(all="ignore"):  # a damaged file may hold any bits
        grid, image = _inputs(array, like)
    if like is not None and like.image and image:
        check_shape(image, like)
    return replace(grid, image=image)


def _add_dated_index(grid: CellGrid, given: Any) -> str:
    """Add a frame's index as a last column if it holds dates, and return that column's name."""
    index = getattr(given, "index", None)
    if grid.names is None or not str(getattr(index, "dtype", "")).startswith(("datetime", "period")):
        return ""
    grid.names = unique([*grid.names, tidy(cell_text(given.index.name or "date"))])
    grid.columns.append(joined(given.index.astype(str)))
    return grid.names[-1]


def _ragged(what: str) -> UserError:
    return UserError(tr("{what} should be a table whose rows are all of one length.", what=what))


def _too_deep(what: str, array: Array) -> UserError:
    return UserError(tr("{what} has too many dimensions: its shape is {shape}.", what=what, shape=array.shape))


def _is_frame(given: Any) -> bool:
    return isinstance(given, dict) or (hasattr(given, "columns") and hasattr(given, "__getitem__"))


def _array(given: Any, what: str) -> Array:
    if hasattr(given, "toarray"):  # a sparse matrix
        limits.ENCODED_VALUES.check(np.prod(given.shape, dtype=float))
        given = given.toarray()
    try:
        array = np.asarray(given)
        if array.dtype.kind in "US" and not isinstance(given, np.ndarray):
            array = np.asarray(given, dtype=object)  # keeps the numbers that stand among words
    except (ValueError, TypeError):
        raise _ragged(what) from None
    if not array.ndim or not array.size or array.dtype.kind in "cV":
        raise UserError(tr("{what} should be an array, a list or a data frame of real numbers or text.", what=what))
    limits.TABLE_ROWS.check(len(array))
    limits.ENCODED_VALUES.check(array.size)
    if np.ma.isMaskedArray(given):
        return np.where(np.ma.getmaskarray(given), np.nan if array.dtype.kind in "biuf" else None, array)  # type: ignore[arg-type]
    return array


def _cells(values: Array, what: str) -> Cells:
    if values.ndim != 1:
        raise _too_deep(what, values)
    if values.dtype.kind in "iuf":
        return values.astype(float, copy=False)
    items = (values.astype("datetime64[s]") if values.dtype.kind == "M" else values).tolist()
    if set(map(type, items)) == {str} and (text := BREAK.join(items)).count(BREAK) == len(items) - 1:
        return text
    if any(isinstance(item, list | tuple | dict | np.ndarray) for item in items):
        raise _ragged(what)
    return joined(items)


def _grid(names: list[str] | None, columns: list[Cells], rows: int) -> CellGrid:
    return CellGrid(names, columns, range(1, rows + 1), in_file=False)


def _frame(frame: Any, what: str) -> CellGrid:
    labels = list(frame if isinstance(frame, dict) else frame.columns)
    limits.TABLE_COLUMNS.check(len(labels))
    series = [pair[1] for pair in frame.items()] if hasattr(frame, "items") else [frame[label] for label in labels]
    arrays = [_array([each] if np.isscalar(each) else each, what) for each in series or [[]]]
    if len({len(array) for array in arrays}) > 1:
        raise _ragged(what)
    names = None if labels == list(range(len(labels))) else [tidy(cell_text(label)) for label in labels]
    grid = _grid(names, [_cells(array, what) for array in arrays], len(arrays[0]))
    grid.kinds = {k: "category" for k, each in enumerate(series) if _is_categorical(each)}
    return grid


def _is_categorical(series: Any) -> bool:
    return str(getattr(series, "dtype", "")).lower().startswith("categor")


def _inputs(given: Any, like: Table | None) -> tuple[CellGrid, tuple[int, int] | None]:
    """Return an array's columns, and its images' shape if it has three dimensions."""
    array, image = _array(given, "X"), None
    name, labels = getattr(given, "name", None), getattr(given, "index", None)
    names = [tidy(name)] if isinstance(name, str) and array.ndim == 1 else None
    if like is not None and array.shape == like.image:
        array = array[None]
    if array.ndim == 3:
        image = array.shape[1], array.shape[2]
        array = array.reshape(len(array), -1)
    elif array.ndim == 1 and like is not None and 1 not in layouts(like):
        array = array[None]  # one row; a frame's row brings its names
        by_name = hasattr(labels, "tolist") and all(isinstance(label, str) for label in given.index)
        names = [tidy(label) for label in given.index] if by_name else None
    elif array.ndim == 1:
        array, names = array[:, None], None if like else names
    elif array.ndim > 3:
        raise _too_deep("X", array)
    limits.TABLE_COLUMNS.check(array.shape[1])
    by_column = array.T.astype(float, order="C") if array.dtype.kind in "biuf" else array.T
    return _grid(names, [_cells(values, "X") for values in by_column], len(array)), image


def _add_targets(grid: CellGrid, given: Any) -> None:
    if _is_frame(given):
        targets = _frame(given, "y")
    else:
        array, name = _array(given, "y"), getattr(given, "name", None)
        if array.ndim > 2:
            raise _too_deep("y", array)
        array = array.reshape(len(array), -1)
        array = array.astype(float) if array.dtype.kind == "b" and array.shape[1] > 1 else array
        targets = _grid([tidy(name)] if isinstance(name, str) else None, [_cells(v, "y") for v in array.T], len(array))
        targets.kinds = {0: "category"} if _is_categorical(given) else {}
    if len(targets.lines) != len(grid.lines):
        message = Phrase("y has {count} rows, but X has {expected}.")
        raise UserError(tr(message, count=len(targets.lines), expected=len(grid.lines)))
    grid.kinds |= {len(grid.columns) + k: kind for k, kind in targets.kinds.items()}
    grid.columns += targets.columns
    if grid.names is not None:
        grid.names += targets.names or default_names("y", len(targets.columns))
