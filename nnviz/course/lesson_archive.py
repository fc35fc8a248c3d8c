"""A packed lesson: a zip archive of a lesson's folder. It is unpacked among the user's data, and read from there."""

import os
import re
import shutil
import zipfile
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.core.files import opening, replacing, stamp_of
from nnviz.core.text import Phrase, tr
from nnviz.course.rich_text import PICTURE_SUFFIXES
from nnviz.data import stored
from nnviz.engine import own_networks

SUFFIX = ".nnlesson"
DOCUMENT = "lesson.toml"
_CONTENTS = (".toml", stored.SUFFIX, *PICTURE_SUFFIXES)


def is_packed(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def _check(sizes: dict[str, int]) -> None:
    """Refuse too many files or bytes, a name that would leave the folder, and a kind of file that no lesson reads."""
    limits.LESSON_FILES.check(len(sizes))
    limits.LESSON_BYTES.check(sum(sizes.values()))
    for name, size in sizes.items():
        leaves = re.search(r"[:\\]", name) or any(not part.strip(". ") for part in name.split("/"))
        if leaves or not name.lower().endswith(_CONTENTS):
            raise UserError(tr("A packed lesson may not hold “{name}”.", name=name[:80]))
        if name.lower().endswith(".toml"):
            limits.TABLE_BYTES.check(size)


def pack(folder: Path, path: Path) -> None:
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*")) if file.is_file()}
    _check({name: file.stat().st_size for name, file in files.items()})
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in files.items():
            archive.write(file, name)


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:16]


def unpacked(path: Path) -> Path:
    """Return the lesson's TOML file, unpacking it if this version of the archive has not been unpacked before."""
    try:
        with opening(path), zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            limits.LESSON_FILES.check(len(entries))
            _check({entry.filename: entry.file_size for entry in entries})
            archive.getinfo(DOCUMENT)
            home = own_networks.folder().with_name("lessons") / _digest(os.path.realpath(path))
            folder = home / _digest((stamp_of(path), [entry.CRC for entry in entries]))
            if not folder.exists():
                home.mkdir(parents=True, exist_ok=True)
                with TemporaryDirectory(dir=home.parent) as draft:
                    archive.extractall(Path(draft, "lesson"), dict.fromkeys(archive.namelist()))
                    for older in home.iterdir():
                        shutil.rmtree(older, ignore_errors=True)
                    Path(draft, "lesson").rename(folder)
    except UserError:
        raise
    except Exception as error:  # damage can surface from any of the decoders, as almost anything
        message = Phrase("“{path}” is damaged, or is not a packed lesson ({reason}).")
        raise UserError(tr(message, path=str(path), reason=str(error)[:120])) from None
    return folder / DOCUMENT
