"""A folder of pictures with one subfolder a class; or, to be classified, any folder of them or a single one."""

import os
import re
import sysconfig
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.limits import Limit
from nnviz.core.text import Phrase, tr
from nnviz.data.reading.decoding import file_bytes, to_utf8
from nnviz.data.reading.names import unique
from nnviz.data.reading.pixels import FILE, HEIF, UNREAD, check_size, is_picture, pixel_table, trained_shape
from nnviz.data.reading.text_pictures import as_trained, class_in, read_drawings
from nnviz.data.table import Table
from nnviz.maths.drawing import background, match_examples

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF")
_HEIF_LIBRARY = "pillow_heif" if sysconfig.get_platform() == "win-arm64" else "pi_heif"  # pi_heif has no wheel there
_BROKEN = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, Image.DecompressionBombError)
_LARGE = 4096  # pixels a side; a larger picture is shrunk before anything else is done to it
_DRAWING_BYTES = Limit(100_000, Phrase("bytes in a pattern"))
_MOST_NAMED = 200
_SIZED_BY = 200  # pictures whose sizes are looked at
_FINE = 4  # a picture that will be cropped to its ink is first read this much finer
_PURPOSES = {
    purpose: rf"(?<![a-z])({english})(set|data|dataset|images?|imgs?)?(?![a-z])|{chinese}"
    for purpose, english, chinese in (
        ("train", "train|training|trainval", "训练|訓練"),
        ("test", "tests?|testing|holdout|held.?out", "测试|測試"),
        ("validation", "val|valid|validate|validation|dev|eval|evaluation", "验证|驗證"),
    )
}
_TRAINING_PARTS = Phrase("These folders are read for training: {folders}. These are not trained on: {others}.")
_NEW_PARTS = Phrase("These folders are read: {folders}. These are not: {others}.")


def _hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _is_text(path: Path) -> bool:
    return path.suffix.lower() == ".txt"


def _in_order(paths: Iterable[Path]) -> list[Path]:
    """Sort paths alike on every system, so that a seed gives one split. Windows alone would ignore letter case."""
    return sorted(paths, key=lambda path: path.parts)


def _pictures_under(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _hidden(name)]
        found += [Path(parent, name) for name in names if not _hidden(name)]
    return _in_order(path for path in found if wanted(path) and path.is_file())


def _entries(folder: Path) -> list[Path]:
    with opening(folder):
        return _in_order(path for path in folder.iterdir() if not _hidden(path.name))


def _listing(folder: Path) -> dict[Path, str | None]:
    """Return each picture's class. With no pictures, text files count, whose names may give their classes."""
    if pictures := _by_subfolder(folder, is_picture):
        return pictures
    texts = _by_subfolder(folder, _is_text)
    return texts if len(set(texts.values()) - {None}) > 1 else {path: class_in(path.stem) for path in texts}


def _by_subfolder(folder: Path, wanted: Callable[[Path], bool]) -> dict[Path, str | None]:
    """Return the subfolder that each wanted file is in. A subfolder may be a link."""
    entries = _entries(folder)
    with opening(folder):
        loose: dict[Path, str | None] = dict.fromkeys(path for path in entries if wanted(path) and path.is_file())
        return loose | {
            path: entry.name for entry in entries if entry.is_dir() for path in _pictures_under(entry, wanted)
        }


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in _entries(folder) if path.is_dir()]


def _purpose(folder: Path) -> str | None:
    """Return "train", "validation" or "test", if the folder's name says one of them."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", folder.name).lower()
    return next((purpose for purpose, pattern in _PURPOSES.items() if re.search(pattern, name)), None)


def _parts(folder: Path) -> dict[Path, str | None]:
    """Return each subfolder's purpose, if they are the parts of a split and not classes."""
    subfolders = _subfolders(folder)
    if len(subfolders) == 1 and _purpose(subfolders[0]) is None:  # unpacking an archive often adds a level
        subfolders = _subfolders(subfolders[0])
    parts = {}
    for part in subfolders:
        inner = _subfolders(part)
        parts[inner[0] if [each.name for each in inner] == [part.name] else part] = _purpose(part)
    has_classes = any(purpose == "train" and _subfolders(part) for part, purpose in parts.items())
    only_parts = len(parts) > 1 and all(parts.values()) and set(parts.values()) != {"train"}
    # Among cars and ships, “train” is a class.
    alone_or_tested = len(parts) == 1 or bool({"test", "validation"} & set(parts.values()))
    return parts if (has_classes and alone_or_tested) or (only_parts and "train" in parts.values()) else {}


def _held_in_classes(folder: Path) -> list[Path]:
    """Return the folders of test pictures, where each class is split within itself: cat/train, cat/test."""
    classes = _subfolders(folder)
    classes = _subfolders(classes[0]) if len(classes) == 1 else classes
    purposes = [{part: _purpose(part) for part in _subfolders(each)} for each in classes]
    if not all("train" in parts.values() for parts in purposes):
        return []
    for wanted in ("test", "validation"):
        if held := [part for parts in purposes for part, purpose in parts.items() if purpose == wanted]:
            return held
    return []


def held_out_folder(folder: Path) -> Path | None:
    """Return the folder to read the test pictures from. Validation pictures serve if no test picture has a class."""
    if not (parts := _parts(folder)):
        return folder if _held_in_classes(folder) else None
    offered = (part for wanted in ("test", "validation") for part, purpose in parts.items() if purpose == wanted)
    return next((part for part in offered if any(_listing(part).values())), None)


def _chosen(folder: Path, new_rows: bool, notes: list[str]) -> dict[Path, str | None]:
    """Return the pictures to read, with their classes. Of a split, new rows are the test part."""
    if not (parts := _parts(folder)):
        inner = _subfolders(folder)
        labels = _listing(folder)
        wrapped = len(inner) == 1 and len(_subfolders(inner[0])) > 1 and None not in labels.values()
        labels = _listing(inner[0]) if wrapped else labels  # unpacking an archive often adds a level
        if not (tests := set(_held_in_classes(folder))):
            return labels
        notes.append(tr("Each class's folder “{name}” holds its test pictures.", name=min(tests).name))
        return {path: label for path, label in labels.items() if tests.isdisjoint(path.parents) != new_rows}
    held = held_out_folder(folder)
    if new_rows:
        read = [held] if held else [part for part in parts if parts[part] == "test"] or list(parts)
    else:
        read = [part for part in parts if parts[part] in ("train", "validation") and part != held]
    if others := [part.name for part in parts if part not in read]:
        message = _NEW_PARTS if new_rows else _TRAINING_PARTS
        notes.append(tr(message, folders=", ".join(part.name for part in read), others=", ".join(others)))
    return {path: label for part in read for path, label in _listing(part).items()}


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    formats = list(_FORMATS)
    if path.suffix.lower() in UNREAD:
        raise ValueError(path.suffix)
    if path.suffix.lower() in HEIF:
        import_module(_HEIF_LIBRARY).register_heif_opener()
        formats.append("HEIF")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about spoilt tags, which do no harm
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Pillow still refuses 179 megapixels
        with Image.open(path, formats=formats) as picture:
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
    """Return the picture grey and upright, with any clear part on white."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):  # 16 bits a pixel, which `convert` would clip
        return Image.fromarray((np.asarray(picture) / 257).round().clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("L")


def _pixels(path: Path, shape: tuple[int, int], fine: int) -> Array:
    """Return a picture's pixels. One of another shape keeps its proportions, on a margin of its own background."""
    with _opened(path) as picture:
        size = shape[::-1] if picture.size == shape[::-1] else (fine * shape[1], fine * shape[0])
        picture.draft("L", (2 * max(size), 2 * max(size)))  # a JPEG is then decoded at a fraction of its size
        if max(picture.size) > _LARGE and not picture.mode.startswith("I"):
            picture.thumbnail((_LARGE // 2, _LARGE // 2))
        grey = _grey(picture)
    if grey.size != size:
        grey = ImageOps.pad(grey, size, Image.Resampling.BILINEAR, color=round(background(np.asarray(grey))))
    return np.asarray(grey)


def _like_examples(pixels: Array, examples: Array) -> Array:
    ink = np.abs(pixels - background(pixels))
    ink /= ink.max() or 1
    if pixels.shape != examples.shape[1:]:
        ink[ink < 0.25] = 0  # the grain and shadows of the paper
    return match_examples(ink, examples)


def read_pictures(path: Path, longest: int, like: Table | None) -> Table:
    """Read a folder of pictures, or one picture to predict."""
    if not (path.is_dir() or like):
        raise UserError(tr("One picture is too few to train on. Give a folder with one subfolder a class."))
    notes: list[str] = []
    labels: dict[Path, str | None] = _chosen(path, like is not None, notes) if path.is_dir() else {path: None}
    if not labels:
        raise UserError(tr("“{title}” holds no pictures and no IDX files.", title=path.name))
    if _is_text(next(iter(labels))):
        return _read_patterns(path, labels, like, notes)
    shape = trained_shape(like) if like else _common_shape(list(labels), longest)
    check_size(len(labels), shape)
    # Trained on data such as MNIST, a network knows only its colours, size and position.
    examples = None
    if like and (like.place(FILE) is None or like.cells[:, : shape[0] * shape[1]].max() <= 1):
        examples = like.cells[:: len(like) // 200 + 1, : shape[0] * shape[1]].reshape(-1, *shape)
        notes.append(tr("Each picture was centred, sized and shaded as the training images are."))
    elif not like:
        notes.append(tr("Pictures are read in grey, at {height} × {width} pixels.", height=shape[0], width=shape[1]))

    images, broken = {}, list[Path]()
    for file in labels:
        try:
            pixels = _pixels(file, shape, 1 if examples is None else _FINE)
            images[file] = pixels if examples is None else _like_examples(pixels, examples)
        except _BROKEN:
            broken.append(file)
    notes += _left_out(broken, path, read=len(images))
    names = [file.relative_to(path if path.is_dir() else path.parent).as_posix() for file in images]
    return pixel_table(path.name, np.array(list(images.values())), [labels[f] for f in images], like, notes, names)


def _read_patterns(folder: Path, labels: dict[Path, str | None], like: Table | None, notes: list[str]) -> Table:
    """Read text files of patterns. Those of another size than the commonest, or than training's, are left out."""
    found = {}
    for file in labels:
        with suppress(UserError):
            text, _ = to_utf8(file_bytes(file, _DRAWING_BYTES), file.name, None)
            if drawings := read_drawings(text.decode(), expected=True):
                found[file] = drawings.images
    if not found:
        raise UserError(tr("“{title}” holds no pictures and no IDX files.", title=folder.name))
    shapes = Counter(images.shape[1:] for images in found.values())
    shape = trained_shape(like) if like and like.image in shapes else shapes.most_common(1)[0][0]
    kept = {file: images for file, images in found.items() if images.shape[1:] == shape}
    files = [file for file, images in kept.items() for _ in images]
    check_size(len(files), shape)
    notes += _left_out([file for file in labels if file not in kept], folder, read=len(kept))
    images, classes = np.concatenate(list(kept.values())), [labels[file] for file in files]
    if like:
        images = as_trained(images, like)
        known = {name for place in like.having("target") for name in like.columns[place].categories or ()}
        classes = [None] * len(files) if known.isdisjoint(classes) else classes  # such as new_1.txt
    names = unique([file.relative_to(folder).as_posix() for file in files])
    return pixel_table(folder.name, images, classes, like, notes, names)


def _left_out(files: list[Path], folder: Path, read: int) -> list[str]:
    """Return a note that names the files which could not be read. If no other was `read`, refuse."""
    if not read:
        raise UserError(tr("“{title}” cannot be read as a picture.", title=files[0].name))
    names = [file.relative_to(folder).as_posix() for file in files[:_MOST_NAMED]] + ["…"] * (len(files) > _MOST_NAMED)
    message = Phrase(
        "Files left out because they are damaged, too large, or of another format or size ({count}): {names}."
    )
    return [tr(message, count=len(files), names=", ".join(names))] if files else []
