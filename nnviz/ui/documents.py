"""Opening and saving."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtWidgets import QApplication, QFileDialog

from nnviz.core import limits
from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, shown, tr
from nnviz.course.lessons import Lesson
from nnviz.course.sources import Source, files_read, source_named
from nnviz.data.reading import holds_images, read_table
from nnviz.data.table import Table
from nnviz.engine import experiment_file, run_file, trimming
from nnviz.engine.data_files import files_of, outside
from nnviz.engine.experiment import Experiment, FileNeeded, model_for_images, suited_model
from nnviz.engine.opening import is_experiment
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.session.desk import OWN
from nnviz.studies.study import Study
from nnviz.ui.dialogs.choosing import ask_save, ask_to_read, last_folder, may_read
from nnviz.ui.dialogs.preview import Preview
from nnviz.ui.kit.jobs import Job, Progress
from nnviz.ui.kit.questions import CANCEL, NO, YES, ask

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller


class _File(NamedTuple):
    """Where a run was saved."""

    path: Path
    experiment: Experiment
    row_names: bool | None = None  # whether to keep them, once the user has been asked


def _free_stem(model: str) -> str:
    """Return a name to suggest that no saved run has, so that several can be saved in a row."""
    stems = chain([model], (f"{model}-{number}" for number in count(2)))
    return next(stem for stem in stems if not (last_folder() / f"{stem}{run_file.SUFFIX}").exists())


class Documents(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.window = controller, controller.window
        # Save goes to the same file while the network and the rows are the same.
        self._saved_to: dict[Hashable, _File] = {}
        self._saving: Job | None = None
        self._inputs: set[Path] = set()  # that were opened in this window; no save or export may replace one
        self._unconfirmed: dict[Path, Path] = {}  # tables outside a saved run's folder, and the run that names each

    # Opening

    def ask_open(self) -> None:
        if name := QFileDialog.getOpenFileName(
            self.window, tr("Open a table, experiment, lesson or run"), str(last_folder())
        )[0]:
            self.controller.preferences.setValue("folder", str(Path(name).parent))
            self.open_path(Path(name))

    def ask_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self.window, tr("A folder with a subfolder of images for each class"), str(last_folder())
        ):
            self.open_path(Path(name))

    def ask_held_out(self) -> None:
        if name := QFileDialog.getOpenFileName(self.window, tr("Held-out file"), str(last_folder()))[0]:
            self._inputs.add(Path(name))
            self.controller.edit(Retune({"data.test_file": name, "data.test_fraction": None}))

    def paste(self) -> None:
        if data := QApplication.clipboard().mimeData():
            self.open_mime(data)

    def open_mime(self, data: QMimeData) -> None:
        if files := [url.toLocalFile() for url in data.urls() if url.isLocalFile()]:
            self.open_path(Path(files[0]))
        elif data.text().strip():
            self._preview(data.text().encode(), None)

    def open_path(self, path: Path, preview: bool = True) -> None:
        path, now = path.absolute(), self.controller.frame.setup.experiment

        def read(_: object) -> Source | bytes:
            source = source_named(str(path))
            if not isinstance(source, Path):
                return source
            if now.kind.needs.text:
                return Experiment(now.model, {"file": str(path)}).loaded()
            if holds_images(path):
                return Experiment(model_for_images(now), {"file": str(path)}).loaded()
            if not preview:
                table = read_table(path, {})
                return Experiment(suited_model(table, now.model), {"file": str(path)}, table=table)
            with opening(path):
                limits.TABLE_BYTES.check(path.stat().st_size)
                return path.read_bytes()

        self.controller.job(tr("Opening…"), read, partial(self._opened, path))

    def came_from(self, path: Path, source: Source) -> None:
        """Note the file that the work in hand was opened from, and name the other files that were read for it."""
        self.controller.preferences.remember(str(path))
        # A run or an experiment may be saved over itself, but nothing may replace a lesson, a study or a table.
        self._inputs.update(files_read(source), [path] if isinstance(source, Lesson | Study) else [])
        if isinstance(source, Record):
            self._saved_to[OWN] = _File(path, source.experiment)
            self._unconfirmed |= {file: path for file in files_read(source) if outside([file], path.parent)}
        elif files := [str(file) for file in files_read(source) if file != path]:
            banner, text = self.window.banner, tr("“{name}” reads: {files}", name=path.name, files=", ".join(files))
            if banner.topic == "recovery" and not banner.isHidden():  # its offer must stay
                banner.message.setText(f"{banner.message.text()}\n{text}")
            else:
                banner.show_message(text, "reading")

    def ask_save(self, stem: str, *suffixes: str, title: str = "") -> Path | None:
        """Ask for a file to write, which may not be one that this window has read."""
        inputs = [*self._inputs, *files_of(self.controller.frame.setup.experiment)]
        return ask_save(self.window, stem, *suffixes, inputs=inputs, title=title)

    def may_read_again(self, changes: Settings) -> bool:
        """Ask before a change of settings makes a saved run read a table from outside its own folder."""
        experiment = self.controller.frame.setup.experiment
        files = [file for file in files_of(experiment) if file in self._unconfirmed]
        if not files or experiment.lost_file:
            return True
        with suppress(UserError):  # the trainer reports it
            if experiment.with_settings(changes).table is None:
                if not ask_to_read(self.window, self._unconfirmed[files[0]], files):
                    return False
                self._unconfirmed = {file: run for file, run in self._unconfirmed.items() if file not in files}
        return True

    def offer_to_find(self, error: FileNeeded, found: Callable[[Path], object]) -> None:
        def find() -> None:
            lost = Path(error.path)
            title, table = tr("Where is “{name}” now?", name=lost.name), self.controller.frame.setup.experiment.table
            if table and table.image and not lost.suffix:
                name = QFileDialog.getExistingDirectory(self.window, title, str(last_folder()))
            else:
                name = QFileDialog.getOpenFileName(self.window, title, str(last_folder() / lost.name))[0]
            if name:
                self._inputs.add(Path(name))
                found(Path(name))

        self.window.banner.show_message(str(error), "mistake", {tr("Find the file…"): find})

    def forget_file(self, place: Hashable) -> None:
        self._saved_to.pop(place, None)

    def _opened(self, path: Path, source: Source | bytes) -> None:
        self.controller.preferences.remember(str(path))
        if isinstance(source, bytes):
            self._inputs.add(path)
            self._preview(source, path)
        elif isinstance(source, Lesson):
            self.controller.course.open(source)
        elif isinstance(source, Record):
            self._take_up(path, source)
        elif isinstance(source, Path) or (is_experiment(path) and not may_read(self.window, source, path)):
            return
        elif isinstance(source, Study):
            self.came_from(path, source)
            self.controller.course.open_study(source)
        else:
            self.controller.job(tr("Opening…"), lambda _: source.loaded(), partial(self._take_up, path))

    def _take_up(self, path: Path, source: Experiment | Record) -> None:
        self.controller.take_up(lambda desk: desk.open(source), then=partial(self.came_from, path, source))

    def _preview(self, raw: bytes, path: Path | None) -> None:
        now = self.controller.frame.setup.experiment
        dialog = Preview(self.window, raw, path.name if path else tr("Pasted table"), now.model, {})

        def use(model: str, options: dict[str, Any], table: Table) -> None:
            data = {"file": str(path)} | options if path else {key: options[key] for key in options.keys() & {"target"}}
            experiment = Experiment(model, data, seed=now.seed, table=table)
            # Tried first, so that a table which the network cannot take stays open to be put right.
            Job(dialog, tr("Opening…"), lambda _: Run(experiment).record(), opened, dialog.show_error)

        def opened(record: Record) -> None:
            dialog.accept()
            self.controller.take_up(lambda desk: desk.open(record, by_hand=path is None))

        dialog.chosen.connect(use)
        dialog.open()

    # Saving

    def save(self) -> None:
        place, now = self.controller.showing.place, self.controller.frame.setup.experiment
        file = self._saved_to.get(place)
        if file and (file.experiment.model, file.experiment.table) == (now.model, now.table):
            self._write(file.path, place, file.row_names)
        else:
            self.save_as()

    def save_as(self) -> None:
        place = self.controller.showing.place
        if path := self.ask_save(self.controller.frame.setup.experiment.model, run_file.SUFFIX):
            self._write(path, place)

    def save_now(self, place: Hashable, name: str) -> bool:
        """Ask where to save the run of this name, wait until it is written, and return whether it was."""
        model = self.controller.trainer.ask(lambda desk: desk.record_of(place).experiment.model)
        path = self.ask_save(_free_stem(model), run_file.SUFFIX, title=name)
        try:
            return path is not None and self._write(path, place, wait=True)
        except UserError as error:
            self.controller.report(error)
            return False

    def _write(self, path: Path, place: Hashable, row_names: bool | None = None, wait: bool = False) -> bool:
        """Save the run, unless the user cancels the question about its row names. Return whether it went ahead."""
        record, revision = self.controller.trainer.ask(lambda desk: (desk.record_of(place), desk.revision))
        if row_names is None and (column := trimming.row_names_column(record)):
            message = Phrase(
                "The run does not use these columns, so their contents are not saved. "
                "Keep “{column}” as the names of the rows? Anyone who gets the file can read them."
            )
            answers = {NO: tr("Leave the names out"), YES: tr("Keep the names")}
            answer = ask(self.window, tr(message, column=column), map(shown, trimming.left_out(record)), answers, NO)
            if answer == CANCEL:
                return False
            row_names = answer == YES

        def write(_: object) -> None:
            run_file.write(record, path, row_names=bool(row_names))

        def written(_: object) -> None:
            self._saved_to[place] = _File(path, record.experiment, row_names)
            self.controller.preferences.remember(str(path))
            self.controller.send(lambda desk: desk.saved(place, revision, record.seconds))

        if wait:
            write(None)
            written(None)
        else:
            self._start_saving(path, write, written)
        return True

    def save_experiment(self) -> None:
        experiment = self.controller.trainer.ask(lambda desk: desk.run.as_experiment())
        if lost := experiment.lost_file:
            self.offer_to_find(FileNeeded.at(lost), lambda file: self._save_experiment(experiment.with_file(file)))
        else:
            self._save_experiment(experiment)

    def _save_experiment(self, experiment: Experiment) -> None:
        if path := self.ask_save(experiment.model, ".toml"):
            remember = partial(self.controller.preferences.remember, str(path))
            self._start_saving(path, lambda _: experiment_file.write(experiment, path), lambda _: remember())

    def _start_saving(self, path: Path, write: Callable[[Progress], None], done: Callable[[None], object]) -> None:
        self.finish_saving()  # or an earlier save could end after this one, and replace it
        self._saving = self.controller.job(tr("Saving…"), write, done, writes=path)

    def finish_saving(self) -> None:
        if self._saving:
            self._saving.join()
