"""Opening and saving."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from nnviz.core import limits
from nnviz.core.edits import Retune
from nnviz.core.files import opening
from nnviz.core.text import Phrase, tr
from nnviz.course.lessons import Lesson
from nnviz.course.sources import Source, source_named
from nnviz.data.reading import holds_images, read_held_out, read_table
from nnviz.data.reading.array_file import role_in
from nnviz.data.table import Table
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment, FileNeeded, model_for_images, suited_model
from nnviz.engine.opening import is_experiment
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.studies.study import Study
from nnviz.ui.dialogs.choosing import ask_open, last_folder, may_read
from nnviz.ui.features import WindowFeature, menu_text
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.menus import Key, Menus

if TYPE_CHECKING:
    from nnviz.course.homework.answer_book import OpenPaper


def _with_test_set(experiment: Experiment) -> Experiment:
    """Return an experiment whose table is in hand, with the test arrays that its file may also hold."""
    if "file" not in experiment.data or experiment.table is None:
        return experiment
    return replace(
        experiment, test_table=read_held_out(Path(experiment.data["file"]), experiment.data, experiment.table)
    )


class Documents(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.window.dropped.connect(self.open_mime)
        self.window.sidebar.setup.open.clicked.connect(self.ask_open)
        self.window.sidebar.lesson.file_asked.connect(self.open_path)
        menus["open"].add(Phrase("&Open…"), self.ask_open, Key.Open)
        menus["open"].add(Phrase("Open a folder of images…"), self.ask_folder)
        menus["open"].add(Phrase("Open a test set…"), self.ask_held_out)
        menus["open"].add_list(Phrase("Open recent"), self._list_recent)
        menus["save"].add(Phrase("&Save run"), self.save, Key.Save)
        menus["save"].add(Phrase("Save run as…"), self.save_as, "Ctrl+Shift+S")
        menus["save"].add(Phrase("Save experiment…"), self.save_experiment)
        menus["quit"].add(Phrase("&Quit"), self.window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)
        menus["clipboard"].add(Phrase("Paste a table"), self.paste, Key.Paste)

    # Opening

    def _list_recent(self, menu: QMenu) -> None:
        for path in self.session.preferences.recent:
            menu.addAction(menu_text(path), partial(self.open_path, Path(path)))

    def ask_open(self) -> None:
        if path := ask_open(self.window, tr("Open a table, experiment, lesson or run")):
            self.session.preferences.setValue("folder", str(path.parent))
            self.open_path(path)

    def ask_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self.window, tr("A folder with a subfolder of images for each class"), str(last_folder())
        ):
            self.open_path(Path(name))

    def ask_held_out(self) -> None:
        if name := QFileDialog.getOpenFileName(self.window, tr("Test file"), str(last_folder()))[0]:
            self.session.inputs.protect(Path(name))
            self.session.edit(Retune({"data.test_file": name, "data.test_fraction": None}))

    def paste(self) -> None:
        if data := QApplication.clipboard().mimeData():
            self.open_mime(data)

    def open_mime(self, data: QMimeData) -> None:
        files = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
        files.sort(key=lambda file: role_in(file.stem) == "targets")
        if len(files) == 2 and [role_in(file.stem) == "targets" for file in files] == [False, True]:
            self.open_path(files[0], target_file=files[1])
        elif files:
            self.open_path(files[0])
        elif data.text().strip():
            self._preview(data.text().encode(), None)

    def open_path(self, path: Path, preview: bool = True, target_file: Path | None = None) -> None:
        from nnviz.course.homework.answer_book import OpenPaper, open_paper
        from nnviz.course.homework.key import SUFFIX as KEY_SUFFIX

        path, now = path.absolute(), self.session.frame.setup.experiment

        def read(_: object) -> Source | bytes | OpenPaper:
            if path.suffix.lower() == KEY_SUFFIX:
                return path
            if paper := open_paper(path):
                return paper
            source = source_named(str(path))
            if not isinstance(source, Path):
                return source
            if now.kind.needs.text:
                return Experiment(now.model, {"file": str(path)}).loaded()
            if holds_images(path):
                return Experiment(model_for_images(now), {"file": str(path)}).loaded()
            if not preview:
                table = read_table(path, {})
                return _with_test_set(Experiment(suited_model(table, now.model), {"file": str(path)}, table=table))
            with opening(path):
                limits.TABLE_BYTES.check(path.stat().st_size)
                return path.read_bytes()

        self.session.reporter.job(tr("Opening…"), read, partial(self._opened, path, target_file))

    def _opened(self, path: Path, target_file: Path | None, source: "Source | bytes | OpenPaper") -> None:
        from nnviz.course.homework.answer_book import OpenPaper
        from nnviz.course.homework.key import SUFFIX as KEY_SUFFIX

        self.session.preferences.remember(str(path))
        if isinstance(source, OpenPaper) or path.suffix.lower() == KEY_SUFFIX:
            self.session.homework_opened.emit(source)
        elif isinstance(source, bytes):
            self.session.inputs.protect(path)
            self._preview(source, path, target_file)
        elif isinstance(source, Lesson):
            self.session.open_lesson(source)
        elif isinstance(source, Record):
            self.session.open_run(source, path)
        elif isinstance(source, Path) or (is_experiment(path) and not may_read(self.window, source, path)):
            return
        elif isinstance(source, Study):
            self.session.note_opened(path, source)
            self.session.open_study(source)
        else:
            self.session.reporter.job(
                tr("Opening…"), lambda _: source.loaded(), partial(self.session.open_run, path=path)
            )

    def _preview(self, raw: bytes, path: Path | None, target_file: Path | None = None) -> None:
        from nnviz.ui.dialogs.preview import Preview

        now = self.session.frame.setup.experiment
        given = {"target_file": str(target_file)} if target_file else {}
        dialog = Preview(self.window, raw, path.name if path else tr("Pasted table"), now.model, given)

        def use(model: str, options: dict[str, Any], table: Table) -> None:
            if "target_file" in options:
                self.session.inputs.protect(Path(options["target_file"]))
            data = {"file": str(path)} | options if path else {key: options[key] for key in options.keys() & {"target"}}
            experiment = Experiment(model, data, seed=now.seed, table=table)
            # Tried first, so that a table which the network cannot take stays open to be put right.
            Job(dialog, tr("Opening…"), lambda _: Run(_with_test_set(experiment)).record(), opened, dialog.show_error)

        def opened(record: Record) -> None:
            dialog.accept()
            self.session.open_run(record, by_hand=path is None)

        dialog.chosen.connect(use)
        dialog.open()

    # Saving

    def save(self) -> None:
        self.session.saver.save(self.session.state.snapshot.place, self.session.frame.setup.experiment)

    def save_as(self) -> None:
        self.session.saver.save_as(self.session.state.snapshot.place, self.session.frame.setup.experiment)

    def save_experiment(self) -> None:
        experiment = self.session.copy_run().experiment
        if lost := experiment.lost_file:
            self.session.inputs.offer_to_find(
                FileNeeded.at(lost), lambda file: self._save_experiment(experiment.with_file(file))
            )
        else:
            self._save_experiment(experiment)

    def _save_experiment(self, experiment: Experiment) -> None:
        if path := self.session.inputs.ask_save(experiment.model, ".toml"):
            self.session.saver.start_writing(
                path,
                lambda _: experiment_file.write(experiment, path),
                lambda _: self.session.preferences.remember(str(path)),
            )
