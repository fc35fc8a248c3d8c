"""Reading and writing users' files: whole or not at all, and with errors that they can act on."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from uuid import uuid4

from nnviz.core.errors import UserError
from nnviz.core.text import tr


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Write to the path that this yields. It takes the real one's place only once it is complete."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        try:
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(tr("Cannot write “{path}”: {reason}", path=str(path), reason=error.strerror or error)) from None


def check_writable(*paths: str | None) -> None:
    """Before long work, so that a mistyped folder does not cost its result."""
    for path in map(Path, filter(None, paths)):
        if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
            reason = tr("it is a folder, or its folder is missing or read-only")
            raise UserError(tr("Cannot write “{path}”: {reason}", path=str(path), reason=reason))


@contextmanager
def opening(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(tr("Cannot read “{path}”: {reason}", path=str(path), reason=error.strerror or error)) from None
