"""The files that the window reads: asking before it does, and keeping them from being overwritten."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from nnviz.core.text import tr
from nnviz.course.lesson_archive import is_packed
from nnviz.course.lessons import Lesson
from nnviz.course.sources import Source, files_read
from nnviz.engine.data_files import files_of, outside
from nnviz.engine.experiment import Experiment, FileNeeded
from nnviz.engine.record import Record
from nnviz.studies.study import Study
from nnviz.ui.dialogs.choosing import ask_save, ask_to_read, last_folder
from nnviz.ui.session.reporter import Reporter


class InputFiles:
    """Knows which files this window has read. `experiment` returns the one on the screen."""

    def __init__(self, reporter: Reporter, experiment: Callable[[], Experiment]) -> None:
        self._reporter, self._window, self._experiment = reporter, reporter.window, experiment
        self._protected: set[Path] = set()
        self._unconfirmed: dict[Path, Path] = {}  # tables outside a saved run's folder, and the run that names each

    def protect(self, path: Path) -> None:
        """Keep every save and export from replacing this file."""
        self._protected.add(path)

    def note_opened(self, path: Path, source: Source) -> None:
        """Protect the files that a document reads, name them, and show what is amiss in a lesson."""
        self._protected.update(files_read(source))
        if isinstance(source, Lesson | Study):  # a run or an experiment may be saved over itself
            self.protect(path)
        lines = list(source.warnings) if isinstance(source, Lesson) else []
        if isinstance(source, Record):
            self._unconfirmed |= {file: path for file in files_read(source) if outside([file], path.parent)}
        elif not is_packed(path) and (files := [str(file) for file in files_read(source) if file != path]):
            lines.insert(0, tr("“{name}” reads: {files}", name=path.name, files=", ".join(files)))
        if lines:
            self._reporter.inform("\n".join(lines))

    def ask_save(self, stem: str, *suffixes: str, title: str = "") -> Path | None:
        """Ask for a file to write, which may not be one that this window has read."""
        inputs = [*self._protected, *files_of(self._experiment())]
        return ask_save(self._window, stem, *suffixes, inputs=inputs, title=title)

    def has_unconfirmed(self, experiment: Experiment) -> bool:
        return any(file in self._unconfirmed for file in files_of(experiment))

    def may_read_again(self, experiments: Iterable[Experiment]) -> bool:
        """Ask before a saved run's table is read from outside the run's folder, and return whether to go on."""
        named = dict.fromkeys(file for each in experiments if not each.lost_file for file in files_of(each))
        files = [file for file in named if file in self._unconfirmed]
        if files and not ask_to_read(self._window, self._unconfirmed[files[0]], files):
            return False
        for file in files:
            del self._unconfirmed[file]
        return True

    def offer_to_find(self, error: FileNeeded, found: Callable[[Path], object]) -> None:
        """Say that a table has moved, with a button that asks where to."""

        def find() -> None:
            lost = Path(error.path)
            title, table = tr("Where is “{name}” now?", name=lost.name), self._experiment().table
            if table and table.image and not lost.suffix:
                name = QFileDialog.getExistingDirectory(self._window, title, str(last_folder()))
            else:
                name = QFileDialog.getOpenFileName(self._window, title, str(last_folder() / lost.name))[0]
            if name:
                self.protect(Path(name))
                found(Path(name))

        self._reporter.banner.show_message(str(error), "mistake", {tr("Find the file…"): find})
