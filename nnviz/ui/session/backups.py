"""Copies of unsaved work, kept while the window is open, for after a crash."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile, QStandardPaths

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.engine import run_file
from nnviz.engine.record import Record


def _lock(folder: Path) -> QLockFile | None:
    """Lock the folder, or return None while the window that owns it is still running."""
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


def _copies(folder: Path) -> list[Path]:
    return list(folder.glob(f"[0-9]*{run_file.SUFFIX}"))


class Backups:
    """This window's folder of copies, and the folders of windows that never closed."""

    def __init__(self) -> None:
        self.root = (
            Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)) / "recovery"
        )
        self.folder = self.root / uuid4().hex
        self._own_lock: QLockFile | None = None
        self._locks: dict[Path, QLockFile] = {}  # on the folders of windows that never closed
        self._written: dict[int, Record] = {}

    def abandoned(self) -> list[Path]:
        """Return the copies left by windows that never closed, oldest first."""
        for folder in self.root.glob("*"):
            if folder != self.folder and folder not in self._locks and (lock := _lock(folder)):
                self._locks[folder] = lock
        found = [path for folder in self._locks for path in _copies(folder)]
        # A window killed during its first copy leaves a folder with nothing to offer.
        for folder in self._locks.keys() - {path.parent for path in found}:
            self._locks.pop(folder).unlock()
            shutil.rmtree(folder, ignore_errors=True)
        return sorted(found, key=lambda path: (path.stat().st_mtime, path.name))

    def keep(self, records: Mapping[int, Record]) -> None:
        """Keep these runs and no others. A run keeps its number, so its copy never replaces another run's."""
        try:
            self._keep(records)
        except (OSError, UserError) as error:
            message = Phrase("The copy that is kept in case of a crash could not be made, so save your work. {reason}")
            raise UserError(tr(message, reason=str(error))) from None

    def _keep(self, records: Mapping[int, Record]) -> None:
        if records and not self._own_lock:  # a full disk may have left it unlocked
            self.folder.mkdir(parents=True, exist_ok=True)
            self._own_lock = _lock(self.folder)
        paths = {number: self.folder / f"{number}{run_file.SUFFIX}" for number in records}
        for number, record in records.items():
            if self._written.get(number) is not record:
                run_file.write(record, paths[number], complete=True)
        self._written = dict(records)
        for path in set(_copies(self.folder)) - set(paths.values()):
            path.unlink()

    def discard(self, copies: Iterable[Path]) -> None:
        for path in copies:
            with suppress(OSError):
                path.unlink()

    def close(self) -> None:
        """Remove this window's copies. Those of other windows that were not discarded are offered again next time."""
        for folder, lock in {**self._locks, self.folder: self._own_lock}.items():
            if lock:
                lock.unlock()
            if folder == self.folder or not _copies(folder):
                shutil.rmtree(folder, ignore_errors=True)
