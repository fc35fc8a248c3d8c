"""Asking where to save, and whether to read."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs
from nnviz.core.text import Phrase, tr
from nnviz.course.sources import Source, files_outside
from nnviz.ui.kit.preferences import Preferences
from nnviz.ui.kit.questions import CANCEL, YES, ask


def last_folder() -> Path:
    return Path(str(Preferences().value("folder", str(Path.home()))))


def may_read(parent: QWidget | None, source: Source, path: Path) -> bool:
    """Ask before a document reads files from outside its own folder, and return whether to go on."""
    outside = files_outside(source, path)
    return not outside or ask_to_read(parent, path, outside)


def ask_to_read(parent: QWidget | None, document: Path, files: Iterable[Path]) -> bool:
    message = Phrase(
        "“{name}” asks to read these files from outside its own folder. If you save the run, it will hold their data."
    )
    return ask(parent, tr(message, name=document.name), map(str, files), {YES: tr("Read them")}, CANCEL) == YES


def ask_open(parent: QWidget, title: str, kinds: str = "", start: Path | None = None) -> Path | None:
    """Ask for a file to read, beginning at `start` or else in the last folder."""
    name = QFileDialog.getOpenFileName(parent, title, str(start or last_folder()), kinds)[0]
    return Path(name) if name else None


def ask_save(parent: QWidget, stem: str, *suffixes: str, inputs: Iterable[Path] = (), title: str = "") -> Path | None:
    """Ask for a name that ends in one of the suffixes, can be written, and is not one of the `inputs`."""
    inputs = list(inputs)
    while path := _ask_name(parent, title or tr("Save"), stem, suffixes):
        try:
            check_outputs([path], inputs)
            return path
        except UserError as error:
            if ask(parent, str(error), [], {YES: tr("Choose another name…")}) != YES:
                break
    return None


def _ask_name(parent: QWidget, title: str, stem: str, suffixes: tuple[str, ...]) -> Path | None:
    filters = {f"{suffix[1:].upper()} (*{suffix})": suffix for suffix in suffixes}
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(last_folder() / stem), ";;".join(filters))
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
