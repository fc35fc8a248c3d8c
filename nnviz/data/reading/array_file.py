"""Files of named arrays, from NumPy and MATLAB. An array, or inputs with their targets, is offered as a sheet is."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from math import prod
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.notes import Note
from nnviz.data.reading import mat_file, transposing
from nnviz.data.reading.arrays import array_grid
from nnviz.data.reading.grid import CellGrid, cell_text
from nnviz.data.reading.layout import lay_out
from nnviz.data.reading.matching import layouts
from nnviz.data.reading.pairing import with_targets
from nnviz.data.reading.workbook import sheet_named
from nnviz.data.table import Table

_AND = " + "
_MOST_PAIRED = 40  # arrays; a saved workspace may have thousands
_NPZ = re.compile(rb"PK\x03\x04.{26}[^\0]{1,300}?\.npy", re.DOTALL)
_INPUTS = re.compile(r"x|p|in|inputs?|data|features?|fea|images?|samples?|meas|patterns?")
_TARGETS = re.compile(r"y|t|d|out|outputs?|targets?|labels?|class|classes|gnd|species")
_PART = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?")
_DAMAGED = Phrase("“{title}” is damaged, or is not a file of arrays. Save it again.")
_NO_ARRAYS = Phrase(
    "“{title}” has no array of real numbers or text. Objects are never loaded: "
    "save plain arrays, with table2array in MATLAB or astype(float) in NumPy."
)


def is_array_file(raw: bytes) -> bool:
    return raw.startswith(npy.MAGIC_PREFIX) or bool(_NPZ.match(raw)) or mat_file.is_mat(raw)


def read_arrays(raw: bytes, title: str) -> dict[str, Array | None]:
    """Return a file's variables. One that is no plain array is None."""
    with _damage_reported(title):
        return mat_file.read_mat(raw, title) if mat_file.is_mat(raw) else _read_numpy(raw, title)


class ArrayFile:
    """A file's arrays, and the sheets that they make: first inputs with targets, then each array alone."""

    def __init__(self, raw: bytes, title: str) -> None:
        self.from_matlab = mat_file.is_mat(raw)
        found = read_arrays(raw, title)
        usable = {name: array for name, array in found.items() if array is not None and _is_usable(array)}
        if not usable:
            raise UserError(tr(_NO_ARRAYS, title=title))
        self.unread = [name for name, array in found.items() if array is None]
        self.arrays = dict(sorted(usable.items(), key=lambda item: -item[1].size))
        choices: list[tuple[str, ...]] = [*_pairs(self.arrays), *((name,) for name in self.arrays)]
        self.sheets = {_AND.join(names): names for names in choices}

    def chosen(self, wanted: str | None, new_rows: bool) -> str:
        """Return the sheet that is `wanted`; or else the first, which for new rows is one named as a test set."""
        if not wanted:
            order = ("test", "", "val", "train") if new_rows else ("train", "", "val", "test")
            return min(self.sheets, key=lambda name: self._rank(name, order))
        if "+" in wanted and wanted not in self.sheets:
            pair = tuple(sheet_named(tuple(self.arrays), name.strip()) for name in wanted.split("+", 1))
            self.sheets[wanted := _AND.join(pair)] = pair
        return sheet_named(tuple(self.sheets), wanted)

    def _rank(self, sheet: str, order: tuple[str, ...]) -> tuple[bool, bool, int]:
        names = self.sheets[sheet]
        part = order.index(_part(names[0]))
        return part > 0 or (len(names) == 1 and role_in(sheet) == "targets"), len(names) == 1, part

    def test_sheet(self, sheet: str) -> str | None:
        """Return the sheet that holds the test set of this training sheet, if there is one."""
        wanted = re.sub("train(ing)?", "test", sheet.lower())
        found = (name for name in self.sheets if name.lower().replace("testing", "test") == wanted)
        return next((name for name in found if name != sheet), None)

    def grid(self, sheet: str, options: Settings, like: Table | None) -> CellGrid:
        """Return a sheet with a row for each sample."""
        inputs, *rest = (_squeezed(self.arrays[name]) for name in self.sheets[sheet])
        targets = rest[0] if rest else None
        samples = None if targets is None else _shared_length(inputs, targets)
        turned = options.get("transpose")
        if turned is None:
            turned = self._is_turned(inputs, samples, like)
        if turned:
            inputs = np.moveaxis(inputs, -1, 0)
        grid = _grid_of(inputs, options.get("header"), like)
        grid.transposed = turned
        if turned and "transpose" not in options:
            grid.notes.append(transposing.note())
        if targets is not None:
            across = (
                targets.ndim == 2 and len(targets) != len(grid.lines) and (len(targets) == 1 or samples is not None)
            )
            grid = with_targets(grid, array_grid(targets.T if across else targets), self.sheets[sheet][1], like)
        return grid

    def _is_turned(self, array: Array, samples: int | None, like: Table | None) -> bool:
        """Return whether the samples run along the array's last axis."""
        if array.ndim == 1 or (like is not None and array.shape == like.image):
            return False
        if samples in array.shape:
            return len(array) != samples
        if len(array) == 1 and array.ndim == 2 and like is None:
            return True
        if array.ndim > 2:
            return array.shape[:2] == like.image != array.shape[1:] if like else self.from_matlab
        return transposing.is_likely(
            [list(map(cell_text, row)) for row in transposing.corner(array)], array.shape, like
        )

    def notes(self, sheet: str) -> list[str]:
        """Return notes on which arrays were read, and which were not."""
        notes: list[str] = []
        if others := [name for name in self.arrays if name not in self.sheets[sheet]][:_MOST_PAIRED]:
            fact = tr("The arrays read are {sheet}. The others are: {others}.", sheet=sheet, others=", ".join(others))
            notes.append(Note(fact, tr("Set “sheet” to read others, as in “X + y”.")))
        if self.unread:
            message = Phrase("These are not plain arrays, and were not read: {names}.")
            notes.append(tr(message, names=", ".join(self.unread[:_MOST_PAIRED])))
        return notes


@contextmanager
def _damage_reported(title: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UserError:
        raise
    except Exception:  # the readers raise every kind
        raise UserError(tr(_DAMAGED, title=title)) from None


def _read_numpy(raw: bytes, title: str) -> dict[str, Array | None]:
    if raw.startswith(npy.MAGIC_PREFIX):
        return {title.removesuffix(".npy"): _read_npy(BytesIO(raw))}
    arrays = {}
    with ZipFile(BytesIO(raw)) as archive:
        limits.TABLE_BYTES.check(sum(part.file_size for part in archive.infolist()))
        for part in archive.infolist():
            with archive.open(part) as file:
                arrays[part.filename.removesuffix(".npy")] = _read_npy(file)
    return arrays


def _read_npy(file: IO[bytes]) -> Array | None:
    """Return the array, once its header is within the limits; or None if it would have to be unpickled."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        return None
    limits.ENCODED_VALUES.check(prod(shape))
    limits.TABLE_BYTES.check(prod(shape) * dtype.itemsize)
    file.seek(0)
    array = npy.read_array(file, allow_pickle=False)
    for values in [array[name] for name in dtype.names] if dtype.names else [array]:
        if values.dtype.kind == "U":
            values.astype(values.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")  # NumPy does not check its text
    return array


def _is_usable(array: Array) -> bool:
    return array.size > 1 and (array.dtype.kind in "biufUSOM" or bool(array.dtype.names))


def _squeezed(array: Array) -> Array:
    """Return a row or column vector as a plain one, and images without an axis for their one colour."""
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 4 and 1 in array.shape[1:]:
        return array.squeeze(array.shape.index(1, 1))
    return array


def _grid_of(array: Array, header: bool | None, like: Table | None) -> CellGrid:
    if array.ndim == 2 and array.dtype.kind in "USO":  # cells of text may start with a header
        rows = ((line, list(map(cell_text, row))) for line, row in enumerate(array, 1))
        return lay_out(rows, header, like)
    if like is not None and array.ndim == 1 and not array.dtype.names and 1 not in layouts(like):
        array = array[None]
    return array_grid(array, like)


def _shared_length(inputs: Array, targets: Array) -> int | None:
    """Return the number of samples that two arrays could both have."""
    if targets.ndim > 2:
        return None
    return max({inputs.shape[0], inputs.shape[-1]} & set(targets.shape) - {1}, default=None)


def _part(name: str) -> str:
    """Return "train", "test" or "val", if the name says one."""
    found = _PART.search(name.lower())
    return next((part for part in ("train", "test", "val") if found and found[0].startswith(part)), "")


def role_in(name: str) -> str | None:
    """Return "inputs" or "targets", if a word of the name says one."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    for word in reversed(re.findall("[a-z]+", _PART.sub(" ", spaced))):
        if _TARGETS.fullmatch(word):
            return "targets"
        if _INPUTS.fullmatch(word):
            return "inputs"
    return None


def _pairs(arrays: dict[str, Array]) -> list[tuple[str, ...]]:
    """Return the inputs and targets that go together. Those that are named as such come first."""
    names = list(arrays)[:_MOST_PAIRED]
    if len(names) == 2 and {role_in(name) for name in names} == {"inputs", "targets"}:  # even if their lengths differ
        pair = tuple(sorted(names, key=lambda name: role_in(name) == "targets"))
        return [pair] if _part(pair[0]) == _part(pair[1]) and not _is_caption(*arrays.values()) else []
    ranks: dict[tuple[str, ...], tuple[bool, bool]] = {}
    for x in names:
        for y in names:
            if x == y or _part(x) != _part(y) or role_in(y) == "inputs" or not _shared_length(arrays[x], arrays[y]):
                continue
            is_vector = arrays[y].size == _shared_length(arrays[x], arrays[y])
            if role_in(y) == "targets":
                fits = role_in(x) != "targets" or (x.lower(), y.lower()) == ("t", "y")  # time, and a signal
            else:
                is_long = arrays[y].size in (len(arrays[x]), max(arrays[x].shape))  # not one weight for each column
                fits = role_in(x) != "targets" and is_vector and is_long and arrays[x].size > arrays[y].size
            if fits and not _is_caption(arrays[x], arrays[y]):
                ranks[x, y] = role_in(y) != "targets", role_in(x) != "inputs"
    return sorted(ranks, key=ranks.__getitem__)


def _is_caption(inputs: Array, targets: Array) -> bool:
    """Return whether one of the two only names things, as feature_names does: its texts never repeat."""
    return any(array.dtype.kind in "USO" and len(set(array.flat)) == array.size for array in (inputs, targets))
