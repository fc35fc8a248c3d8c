"""Images as a table: a column for each pixel, then the class, then the file's name."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data.table import Column, Table, class_order, coded, pixel_columns

CLASS, FILE = Phrase("class"), Phrase("file")
HEIF = {".heic", ".heif", ".hif"}
UNREAD = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".psd", ".svg", ".jxl", ".jp2"}  # named as left out
_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm"}
_SUFFIXES |= {".avif", *HEIF, *UNREAD}


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def check_size(count: int, shape: tuple[int, ...]) -> None:
    limits.TABLE_ROWS.check(count)
    limits.TABLE_COLUMNS.check(shape[0] * shape[1])
    limits.ENCODED_VALUES.check(count * shape[0] * shape[1])


def trained_shape(like: Table) -> tuple[int, int]:
    if not like.image:
        raise UserError(tr("The network was trained on a table, not on images."))
    return like.image


def check_shape(shape: tuple[int, ...], like: Table) -> None:
    """Refuse images of another size than those of training."""
    if shape != (expected := trained_shape(like)):
        message = Phrase("These images are {size} pixels, but the network was trained on {expected}.")
        raise UserError(tr(message, size=" × ".join(map(str, shape)), expected=" × ".join(map(str, expected))))


def pixel_table(
    title: str,
    images: Array,
    labels: Sequence[str | None],
    like: Table | None,
    notes: Sequence[str] = (),
    files: Sequence[str] = (),
) -> Table:
    """Return the images as a table. With `like`, the columns take that table's names."""
    count, height, width = images.shape
    columns, extras = list(like.columns[: height * width] if like else pixel_columns(height, width)), []
    if classes := class_order(filter(None, labels)):
        targets = [like.columns[place].name for place in like.having("target")] if like else []
        columns.append(Column(targets[0] if targets else CLASS, "target", classes))
        extras.append(coded(labels, classes))
    if files:
        columns.append(Column(FILE, "ignored", tuple(files)))
        extras.append(np.arange(count))
    cells = np.column_stack([images.reshape(count, -1), *(extra.astype(np.float32) for extra in extras)])
    return Table(title, tuple(columns), cells.astype(np.float32, copy=False), (height, width), notes=tuple(notes))
