"""MNIST's file format, gzipped or not. Images and labels are in two files that are named alike."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import IO

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.pixels import check_shape, check_size, pixel_table
from nnviz.data.table import Table, number_text

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NAME = re.compile(r"(.*?)(images|labels)[-._]idx\d[-._]\w+(?:\.gz)?", re.IGNORECASE)
_LARGEST = 1e30  # pixels are kept in single precision
_HELD_OUT = ("t10k", "test")


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    with opening(path), path.open("rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file


def _is_header(start: bytes) -> bool:
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in _TYPES and start[3] in (1, 3)


def is_idx(path: Path) -> bool:
    if _NAME.fullmatch(path.name):
        return True
    with _unpacked(path) as file:
        try:
            return _is_header(file.read(4))
        except (EOFError, zlib.error):
            return False


def _array(path: Path, dimensions: int) -> Array:
    damaged = UserError(tr("“{title}” is not a whole IDX file of images, or of their labels.", title=path.name))
    with _unpacked(path) as file:
        try:
            if not _is_header(start := file.read(4)) or start[3] != dimensions:
                raise damaged
            dtype, shape = np.dtype(_TYPES[start[2]]), struct.unpack(f">{dimensions}I", file.read(4 * dimensions))
            check_size(shape[0], shape[1:] or (1, 1))
            limits.TABLE_BYTES.check(size := prod(shape) * dtype.itemsize)
            raw = file.read(size + 1)
        except (EOFError, zlib.error, struct.error):
            raise damaged from None
    if not size or len(raw) != size:
        raise damaged
    values = np.frombuffer(raw, dtype).reshape(shape)
    with np.errstate(invalid="ignore"):
        if not -_LARGEST < values.min() <= values.max() < _LARGEST:
            raise damaged
    return values


def _listed(folder: Path, what: str) -> dict[str, Path]:
    """Return the folder's files of images, or of labels, by what their names begin with."""
    with opening(folder):
        matches = [(_NAME.fullmatch(path.name), path) for path in sorted(folder.iterdir(), key=str, reverse=True)]
        return {m[1].lower(): path for m, path in matches if m and m[2].lower() == what and path.is_file()}


def _beside(path: Path, what: str) -> Path | None:
    match = _NAME.fullmatch(path.name)
    return _listed(path.parent, what).get(match[1].lower()) if match else None


def images_in(folder: Path, held_out: bool = False) -> Path | None:
    """Return the folder's training images, or its held-out ones; failing that, the only ones that it has."""
    found = _listed(folder, "images")
    wanted = [path for name, path in found.items() if any(word in name for word in _HELD_OUT) == held_out]
    if len(choices := wanted or list(found.values())) > 1:
        names = ", ".join(sorted(path.name for path in choices))
        raise UserError(
            tr("“{title}” holds several sets of images. Choose one: {names}.", title=folder.name, names=names)
        )
    return choices[0] if choices else None


def held_out_beside(path: Path) -> Path | None:
    """Return the t10k images that go with these training images, or with their folder."""
    training = images_in(path) if path.is_dir() else path
    if not training or not (match := _NAME.fullmatch(training.name)) or "train" not in (name := match[1].lower()):
        return None
    images, labels = _listed(training.parent, "images"), _listed(training.parent, "labels")
    names = (word.join(name.rsplit("train", 1)) for word in _HELD_OUT)
    return next((images[name] for name in names if name in images and name in labels), None)


def files_beside(path: Path) -> list[Path]:
    """Return the other IDX files that training on this one reads: its labels, and the t10k pair."""
    if path.is_dir() or not _NAME.fullmatch(path.name) or not path.is_file():
        return []
    sets = filter(None, (path, held_out_beside(path)))
    found = (_beside(each, what) for each in sets for what in ("images", "labels"))
    return [each for each in found if each and each != path]


def read_idx(path: Path, like: Table | None) -> Table:
    path = _beside(path, "images") or path if "labels" in path.name.lower() else path
    images, labels, notes = _array(path, 3), [], []
    if like:
        check_shape(images.shape[1:], like)
    if partner := _beside(path, "labels"):
        labels = list(map(number_text, _array(partner, 1).tolist()))
        if len(labels) != len(images):
            message = Phrase("“{title}” has {count} labels for {expected} images.")
            raise UserError(tr(message, title=partner.name, count=len(labels), expected=len(images)))
    elif not like:
        notes.append(tr("No file of labels lies beside “{title}”, so the images have no classes.", title=path.name))
    return pixel_table(path.name, images, labels, like, notes)
