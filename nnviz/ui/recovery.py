"""Copies of unsaved work, kept while the window is open, for after a crash."""

import shutil
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile, QStandardPaths

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.engine import run_file
from nnviz.engine.record import Record


def _lock(folder: Path) -> QLockFile | None:
    """None while the window that owns the folder is still running."""
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)
    return lock if lock.tryLock(0) else None


class Recovery:
    def __init__(self) -> None:
        self.root = (
            Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)) / "recovery"
        )
        self.folder = self.root / uuid4().hex
        self._locks: dict[Path, QLockFile | None] = {}
        self.recovered: list[Path] = []  # folders whose work is on the desk again

    def abandoned(self) -> list[Path]:
        """The runs of windows that never closed, oldest first."""
        for folder in self.root.glob("*"):
            if folder not in self._locks and (lock := _lock(folder)):
                self._locks[folder] = lock
        found = [
            path for folder in self._locks if folder != self.folder for path in folder.glob(f"[0-9]*{run_file.SUFFIX}")
        ]
        # A window killed during its first copy leaves a folder with nothing to offer.
        self.discard(list(self._locks.keys() - {self.folder, *(path.parent for path in found)}))
        return sorted(found, key=lambda path: (path.stat().st_mtime, path.name))

    def keep(self, records: list[Record]) -> None:
        try:
            self._keep(records)
        except (OSError, UserError) as error:
            message = Phrase("The copy that is kept in case of a crash could not be made, so save your work. {reason}")
            raise UserError(tr(message, reason=str(error))) from None

    def _keep(self, records: list[Record]) -> None:
        if records and not self._locks.get(self.folder):  # a full disk may have left it unlocked
            self.folder.mkdir(parents=True, exist_ok=True)
            self._locks[self.folder] = _lock(self.folder)
        paths = [self.folder / f"{number}{run_file.SUFFIX}" for number in range(len(records))]
        for record, path in zip(records, paths, strict=True):
            run_file.write(record, path)
        for path in set(self.folder.glob(f"*{run_file.SUFFIX}")) - set(paths):
            path.unlink()
        if records:
            self.discard(self.recovered)

    def discard(self, folders: list[Path]) -> None:
        for folder in folders:
            if lock := self._locks.pop(folder, None):
                lock.unlock()
            shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        """Work that was offered and neither recovered nor discarded is offered again next time."""
        self.discard([self.folder, *self.recovered])
        for lock in filter(None, self._locks.values()):
            lock.unlock()
