"""The arrays in a MATLAB file."""

import re
import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from math import prod
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr

_HEADER = 128  # bytes
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _CHAR, _SPARSE, _LAST_NUMERIC = 1, 4, 5, 15  # classes of matrix
_VERSION_4 = re.compile(rb"(..\0\0.{8}[\0\1]\0{3}.\0{3}|\0\0.{10}\0{3}[\0\1]\0{3}.)\w+\0", re.DOTALL)
_COMPLEX = 0x800
_OTHER_VERSION = Phrase(
    "“{title}” is not in a MATLAB format that nnviz reads. Load it in MATLAB, and save it with: save('data.mat', '-v7')"
)


def is_mat(raw: bytes) -> bool:
    has_version = raw[124:_HEADER] in (b"\0\1IM", b"\1\0MI", b"\0\2IM", b"\2\0MI")
    return has_version or bool(_VERSION_4.match(raw)) or raw.startswith((b"\x89HDF", b"# Created by Octave"))


def read_mat(raw: bytes, title: str) -> dict[str, Array | None]:
    """Return each variable, and each field of a struct. One that is no array of numbers or text is None."""
    if raw[124:_HEADER] not in (b"\0\1IM", b"\1\0MI"):
        raise UserError(tr(_OTHER_VERSION, title=title))
    from scipy.io import loadmat

    order = "<" if raw[126:_HEADER] == b"IM" else ">"
    kept, size, values = [raw[:_HEADER]], 0, 0
    objects = False
    for kind, content in _elements(memoryview(raw)[_HEADER:], order):
        if kind == _COMPRESSED:
            unpacked = zlib.decompressobj().decompress(content, limits.TABLE_BYTES.most - size + 1)
            limits.TABLE_BYTES.check(size + len(unpacked))
            kind, content = next(_elements(memoryview(unpacked), order))
        limits.TABLE_BYTES.check(size := size + len(content) + 8)
        try:
            limits.ENCODED_VALUES.check(values := values + _count(content, order))
            kept += [struct.pack(order + "II", kind, len(content)), bytes(content)]
        except NotImplementedError:
            objects = True
    variables = loadmat(BytesIO(b"".join(kept)))
    found = dict(_flattened({name: value for name, value in variables.items() if not name.startswith("__")}))
    return found | {"table, string, categorical": None} if objects else found


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Yield the type and the content of each element."""
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(order + "II", data, at)
        if kind >> 16:  # a small element shares its eight bytes with its tag
            yield kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)]
            at += 8
            continue
        if at + 8 + size > len(data):
            raise ValueError("the file is cut short")
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _count(matrix: memoryview, order: str) -> int:
    """Return how many values a matrix will hold. SciPy trusts its sizes and types, and crashes on wrong ones."""
    if not matrix:
        return 0
    parts = _elements(matrix, order)
    flags = struct.unpack(order + "II", next(parts)[1])[0]
    kind = flags & 0xFF
    if kind > _LAST_NUMERIC:
        raise NotImplementedError
    shape = np.frombuffer(next(parts)[1], order + "i4").tolist()
    count, plain, inner = prod(shape), 0, 0
    limits.ENCODED_VALUES.check(max(count, *shape))
    for part, content in parts:
        if part == _MATRIX and kind < _CHAR:
            inner += 1
            limits.TABLE_ROWS.check(inner)
            count += _count(content, order)
        elif part in _PLAIN_TYPES:
            plain += 1
        else:
            raise ValueError("an element of no known type")
    if kind < _CHAR:
        whole = inner >= prod(shape) or (kind != _CELL and not inner)
    else:
        whole = plain == (4 if kind == _SPARSE else 2) + bool(flags & _COMPLEX)
    if not whole or min(shape) < 0 or len(shape) < 2:
        raise ValueError("a matrix with parts missing")
    return count


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Array | None]]:
    for name, value in variables.items():
        if hasattr(value, "toarray"):
            value.check_format()
            yield prefix + name, value.toarray()
        elif value.dtype.names and value.size == 1:
            fields = {field: value.flat[0][field] for field in value.dtype.names}
            yield from _flattened(fields, f"{prefix}{name}.")
        elif value.dtype.kind == "O":
            yield prefix + name, _cell_array(value)
        else:
            yield prefix + name, None if value.dtype.names else np.asarray(value)


def _cell_array(cells: Array) -> Array | None:
    """Return a cell array whose cells each hold one number or text as a plain array."""
    if not all(isinstance(cell, np.ndarray) and cell.size <= 1 and cell.dtype.kind in "biufU" for cell in cells.flat):
        return None
    return np.array([cell.item() if cell.size else None for cell in cells.flat], object).reshape(cells.shape)
