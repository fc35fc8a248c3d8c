"""A folder of pictures with one subfolder a class; or, to be classified, any folder of them or a single one."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.pixels import FILE, check_size, pixel_table, trained_shape
from nnviz.data.table import Table
from nnviz.maths.drawing import as_trained, paper

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm"}
_BROKEN = (OSError, ValueError, SyntaxError, Image.DecompressionBombError, Image.DecompressionBombWarning)
_SIZED_BY = 200  # pictures whose sizes are looked at
_FINE = 4  # a picture that will be cropped to its ink is first read this much finer


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def _hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _pictures_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _hidden(name)]
        found += [Path(parent, name) for name in names if not _hidden(name)]
    return sorted(path for path in found if is_picture(path) and path.is_file())


def _listing(folder: Path) -> dict[Path, str | None]:
    """Each picture's class. A class's folder may be a link."""
    with opening(folder):
        entries = sorted(path for path in folder.iterdir() if not _hidden(path.name))
        loose: dict[Path, str | None] = dict.fromkeys(path for path in entries if is_picture(path) and path.is_file())
        return loose | {path: entry.name for entry in entries if entry.is_dir() for path in _pictures_under(entry)}


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about spoilt tags, which do no harm
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        with Image.open(path, formats=_FORMATS) as picture:
            yield picture


def _common_shape(paths: list[Path], longest: int) -> tuple[int, int]:
    shapes: Counter[tuple[int, int]] = Counter()
    for path in paths[:: len(paths) // _SIZED_BY + 1]:
        try:
            with _opened(path) as picture:
                on_its_side = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
                height, width = picture.size if on_its_side else picture.size[::-1]
        except _BROKEN:
            continue
        shrink = min(longest / max(height, width), 1)
        shapes[max(round(height * shrink), 1), max(round(width * shrink), 1)] += 1
    return max(shapes, key=shapes.__getitem__, default=(longest, longest))


def _grey(picture: Image.Image) -> Image.Image:
    """Upright, with any clear part on white."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):  # 16 bits a pixel, which `convert` would clip
        return Image.fromarray((np.asarray(picture) / 257).round().clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("L")


def _pixels(path: Path, shape: tuple[int, int], fine: int) -> Array:
    """A picture of another shape keeps its proportions, on a margin of its own background."""
    with _opened(path) as picture:
        size = shape[::-1] if picture.size == shape[::-1] else (fine * shape[1], fine * shape[0])
        picture.draft("L", (2 * max(size), 2 * max(size)))  # a JPEG is then decoded at a fraction of its size
        grey = _grey(picture)
    if grey.size != size:
        grey = ImageOps.pad(grey, size, Image.Resampling.BILINEAR, color=round(paper(np.asarray(grey))))
    return np.asarray(grey)


def _like_examples(pixels: Array, examples: Array) -> Array:
    ink = np.abs(pixels - paper(pixels))
    ink /= ink.max() or 1
    if pixels.shape != examples.shape[1:]:
        ink[ink < 0.25] = 0  # the grain and shadows of the paper
    return as_trained(ink, examples)


def read_pictures(path: Path, longest: int, like: Table | None) -> Table:
    if not (path.is_dir() or like):
        raise UserError(tr("One picture is too few to train on. Give a folder with one subfolder a class."))
    labels = _listing(path) if path.is_dir() else {path: None}
    if not labels:
        raise UserError(tr("“{title}” holds no pictures and no IDX files.", title=path.name))
    shape, notes = trained_shape(like) if like else _common_shape(list(labels), longest), []
    check_size(len(labels), shape)
    # Trained on data such as MNIST, a network knows only its colours, size and position.
    examples = None
    if like and like.place(FILE) is None:
        examples = like.cells[:: len(like) // 200 + 1, : shape[0] * shape[1]].reshape(-1, *shape)
        notes.append(tr("Each picture was centred, sized and shaded as the training images are."))
    elif not like:
        notes.append(tr("Pictures are read in grey, at {height} × {width} pixels.", height=shape[0], width=shape[1]))

    images, broken = {}, []
    for file in labels:
        try:
            pixels = _pixels(file, shape, 1 if examples is None else _FINE)
            images[file] = pixels if examples is None else _like_examples(pixels, examples)
        except _BROKEN:
            broken.append(file)
    if not images:
        raise UserError(tr("“{title}” cannot be read as a picture.", title=broken[0].name))
    if broken:
        message = Phrase("Files left out because they cannot be read as pictures: {count}, such as “{title}”.")
        notes.append(tr(message, count=len(broken), title=broken[0].name))
    names = [file.relative_to(path if path.is_dir() else path.parent).as_posix() for file in images]
    return pixel_table(path.name, np.array(list(images.values())), [labels[f] for f in images], like, notes, names)
