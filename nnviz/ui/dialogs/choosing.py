"""Asking where to save."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from nnviz.core.text import tr
from nnviz.ui.preferences import Preferences


def last_folder() -> Path:
    return Path(str(Preferences().value("folder", str(Path.home()))))


def ask_save(parent: QWidget, stem: str, *suffixes: str) -> Path | None:
    filters = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in suffixes}
    name, chosen = QFileDialog.getSaveFileName(parent, tr("Save"), str(last_folder() / stem), ";;".join(filters))
    if not name:
        return None
    path = Path(name)
    Preferences().setValue("folder", str(path.parent))
    if path.suffix.lower() not in suffixes:
        # The dialog asked about the name as typed, not about this one.
        path = path.with_name(path.name + filters.get(chosen, suffixes[0]))
        replace = tr("A file of that name exists already. Replace it?")
        if path.exists() and QMessageBox.question(parent, tr("Save"), replace) != QMessageBox.StandardButton.Yes:
            return None
    return path
