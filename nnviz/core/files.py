"""Reading and writing users' files: whole or not at all, and with errors that they can act on."""

import os
import shutil
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import count
from os import PathLike
from pathlib import Path
from time import sleep, time
from uuid import uuid4

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr

_DRAFT, _DRAFT_DIGITS = ".nnviz-", 8  # short, since Windows limits the length of a path
_WAITS = (0.02, 0.05, 0.1, 0.2, 0.5, 1)  # seconds, for a virus scanner or OneDrive to let go of a file
_ABANDONED_AFTER = 3600  # seconds without a write; a younger draft may be another window's save


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Write to the path that this yields. It takes the real one's place only once it is complete."""
    with writing(path):
        target = Path(os.path.realpath(path))
        _check_replaceable(target)
        _remove_old_drafts(target.parent)
        draft = target.with_name(f"{_DRAFT}{uuid4().hex[:_DRAFT_DIGITS]}{target.suffix}")
        draft.touch(exist_ok=False)
        try:
            yield draft
            _retry(lambda: _flush(draft))
            if target.exists():
                shutil.copymode(target, draft)
            _move_into_place(draft, target)
        finally:
            with suppress(PermissionError):  # a later save sweeps it away
                _retry(lambda: draft.unlink(missing_ok=True))


def save_bytes(contents: bytes, path: str | PathLike[str]) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents)


def save_text(text: str, path: str | PathLike[str], newline: str | None = None) -> None:
    with replacing(path) as draft:
        draft.write_text(text, "utf-8", newline=newline)


def _retry(action: Callable[[], object]) -> None:
    """Do something to a file, which Windows refuses for as long as another program has it open."""
    for seconds in _WAITS:
        with suppress(PermissionError):
            action()
            return
        sleep(seconds)
    action()


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _move_into_place(draft: Path, target: Path) -> None:
    """Put a complete draft in the target's place or, if a program has opened that meanwhile, beside it."""
    try:
        _retry(lambda: draft.replace(target))
    except PermissionError:
        spare = next(name for n in count(2) if not (name := target.with_stem(f"{target.stem} ({n})")).exists())
        shutil.copyfile(draft, spare)
        raise OSError(tr("another program is using it, so the result is in “{name}”", name=spare.name)) from None


def _check_replaceable(target: Path) -> None:
    """Refuse a file that is protected or in use, a pipe or a device. Moving a draft into place would destroy it."""
    if not target.exists():
        return
    if not (target.is_file() and os.access(target, os.W_OK)):
        raise OSError(tr("it is read-only, or is not an ordinary file"))
    try:
        _retry(lambda: target.open("r+b").close())
    except PermissionError:
        raise OSError(tr("it is open in another program, such as Excel or Word; close it there")) from None


def _remove_old_drafts(folder: Path) -> None:
    """Remove the drafts of saves that were killed."""
    for draft in folder.glob(f"{_DRAFT}{'[0-9a-f]' * _DRAFT_DIGITS}*"):
        with suppress(OSError):
            if time() - draft.stat().st_mtime > _ABANDONED_AFTER:
                draft.unlink()


def check_suffix(path: str | PathLike[str] | None, *suffixes: str) -> None:
    """Refuse a name, or a link to one, that promises another kind of file than the one that is written."""
    if path is None:
        return
    with writing(path):
        names = (str(path), os.path.realpath(path))
    for name in names:
        if Path(name).suffix.lower() not in suffixes:
            raise UserError(tr("“{path}” should end in {suffixes}.", path=name, suffixes=" / ".join(suffixes)))


def same_file(one: str | PathLike[str], other: str | PathLike[str]) -> bool:
    """Return whether two paths lead to one file. Letter case is ignored, as Windows and macOS ignore it."""
    with suppress(OSError, ValueError):
        if Path(one).samefile(other):
            return True
    return _folded(one) == _folded(other)


def stamp_of(path: Path) -> tuple[int, int] | None:
    """Return when a file was last written and its size, or None if it is not there."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None


def _folded(path: str | PathLike[str]) -> Path:
    with opening(path):
        return Path(unicodedata.normalize("NFC", os.path.realpath(path)).casefold())


def _is_among_pictures(path: Path, folder: Path) -> bool:
    """Return whether the path is one of the pictures that are read from the folder, or through a link in it."""
    if not (path.suffix.lower() in (".png", ".gif") and path.exists() and folder.is_dir()):  # no other kind is written
        return False
    files = (file for entry in folder.iterdir() for file in (entry, *entry.rglob("*")))
    return any(file.exists() and path.samefile(file) for file in files)


def check_outputs(
    outputs: Iterable[str | PathLike[str] | None], inputs: Iterable[str | PathLike[str] | None] = ()
) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace an input or each other."""
    written, read = ([Path(path) for path in paths if path is not None] for paths in (outputs, inputs))
    for place, path in enumerate(written):
        check_writable(path)
        for source in read:
            if same_file(path, source) or _is_among_pictures(path, source):
                message = Phrase("Writing “{path}” would destroy the input “{source}”. Choose another name.")
                raise UserError(tr(message, path=str(path), source=source.name))
        if any(same_file(path, earlier) for earlier in written[:place]):
            raise UserError(
                tr("Two outputs would both be written to “{path}”. Give each its own name.", path=str(path))
            )


def check_writable(*paths: str | PathLike[str] | None) -> None:
    """Refuse a path that cannot be written, so that a mistyped folder does not cost the result of long work."""
    for path in map(Path, filter(None, paths)):
        with writing(path):
            if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
                raise OSError(tr("it is a folder, or its folder is missing or read-only"))
            _check_replaceable(path)


@contextmanager
def _reported(message: Phrase, path: str | PathLike[str]) -> Iterator[None]:
    try:
        if "\0" in str(path):
            raise OSError(tr("no file can have this name"))
        yield
    except OSError as error:
        raise UserError(tr(message, path=str(path), reason=error.strerror or error)) from None
    except UnicodeEncodeError:  # as from an archive that was made under another encoding
        raise UserError(tr(message, path=str(path), reason=tr("a file's name is not valid text; rename it"))) from None


def writing(path: str | PathLike[str]) -> AbstractContextManager[None]:
    return _reported(Phrase("Cannot write “{path}”: {reason}"), path)


def opening(path: str | PathLike[str]) -> AbstractContextManager[None]:
    return _reported(Phrase("Cannot read “{path}”: {reason}"), path)
