"""Opening and saving, and seeing that nothing entered by hand is lost."""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QMimeData, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from nnviz.core import limits
from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.text import tr
from nnviz.course.lessons import Lesson
from nnviz.course.sources import Source, source_named
from nnviz.data.reading import holds_images, read_table
from nnviz.data.table import Table
from nnviz.engine import experiment_file, run_file
from nnviz.engine.desk import Desk
from nnviz.engine.experiment import Experiment, model_for_images, suited_model
from nnviz.engine.opening import open_run
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.engine.studies.study import Study
from nnviz.ui.dialogs.choosing import ask_save, last_folder
from nnviz.ui.dialogs.preview import Preview
from nnviz.ui.jobs import Job
from nnviz.ui.recovery import Recovery

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller

Answer = QMessageBox.ButtonRole
_KEEP_EVERY, _KEEP_TRAINING_EVERY = 2000, 15  # milliseconds, and how many of those


class Documents(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.window = controller, controller.window
        self.recovery = Recovery()
        self._saved_to: tuple[Path, Experiment] | None = None  # Save goes there while the network and rows are the same
        self._saving: list[Job] = []
        self._keeping: Job | None = None
        self._kept: tuple[Any, int] = (None, 0)
        self._ticks = 0
        self.timer = QTimer(self, interval=_KEEP_EVERY)
        self.timer.timeout.connect(self.keep)
        self.timer.start()
        if found := self.recovery.abandoned():
            discard = partial(self.recovery.discard, [path.parent for path in found])
            offers = {tr("Recover"): partial(self._recover, found), tr("Discard"): discard}
            self.window.banner.say(tr("nnviz did not close properly, and some work was not saved."), "recovery", offers)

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
        path, now = path.absolute(), self.controller.frame.experiment

        def read(_: object) -> Source | bytes:
            source = source_named(str(path))
            if not isinstance(source, Path):
                return source.loaded() if isinstance(source, Experiment) else source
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

    def came_from(self, path: Path, source: object) -> None:
        self.controller.preferences.remember(str(path))
        if isinstance(source, Record):
            self._saved_to = path, source.experiment

    def _opened(self, path: Path, source: Source | bytes) -> None:
        self.came_from(path, source)
        if isinstance(source, bytes):
            self._preview(source, path)
        elif isinstance(source, Lesson):
            self.controller.course.open(source)
        elif isinstance(source, Study):
            self.controller.course.open_study(source)
        elif isinstance(source, Experiment | Record):
            self.controller.take_up(lambda desk: desk.open(source))

    def _preview(self, raw: bytes, path: Path | None) -> None:
        now = self.controller.frame.experiment
        dialog = Preview(self.window, raw, path.name if path else tr("Pasted table"), now.model, {})

        def use(model: str, options: dict[str, Any], table: Table) -> None:
            data = {"file": str(path)} | options if path else {key: options[key] for key in options.keys() & {"target"}}
            experiment = Experiment(model, data, seed=now.seed, table=table)
            # Tried first, so that a table which the network cannot take stays open to be put right.
            Job(dialog, tr("Opening…"), lambda _: Run(experiment).record(), opened, dialog.complain)

        def opened(record: Record) -> None:
            dialog.accept()
            self.controller.take_up(lambda desk: desk.open(record, by_hand=path is None))

        dialog.chosen.connect(use)
        dialog.open()

    # Saving

    def save(self) -> None:
        now, place = self.controller.frame.experiment, self.controller.showing.place
        if self._saved_to and (self._saved_to[1].model, self._saved_to[1].table) == (now.model, now.table):
            self._write(self._saved_to[0], place)
        else:
            self.save_as()

    def save_as(self) -> None:
        if path := ask_save(self.window, self.controller.frame.experiment.model, run_file.SUFFIX):
            self._write(path, self.controller.showing.place)

    def _write(self, path: Path, place: Hashable, wait: bool = False) -> None:
        record, revision = self.controller.trainer.ask(lambda desk: (desk.record_of(place), desk.revision))

        def written(_: object) -> None:
            self._saved_to = path, record.experiment
            self.controller.preferences.remember(str(path))
            self.controller.send(lambda desk: desk.saved(place, revision))

        if wait:
            run_file.write(record, path)
            written(None)
        else:
            job = self.controller.job(tr("Saving…"), lambda _: run_file.write(record, path), written)
            self._saving = [*(other for other in self._saving if other.running), job]

    def save_experiment(self) -> None:
        if path := ask_save(self.window, self.controller.frame.experiment.model, ".toml"):
            experiment = self.controller.trainer.ask(lambda desk: desk.run.as_experiment())
            remember = partial(self.controller.preferences.remember, str(path))
            self._saving.append(
                self.controller.job(
                    tr("Saving…"), lambda _: experiment_file.write(experiment, path), lambda _: remember()
                )
            )

    # Not losing work

    def may_discard(self, place: Hashable) -> bool:
        if not self.controller.trainer.ask(lambda desk: place in desk.works and desk.works[place].unsaved):
            return True
        record = self.controller.trainer.ask(lambda desk: desk.record_of(place))
        about = tr(
            "The run of “{model}” holds data or weights that you entered, and it is not saved.",
            model=record.experiment.kind.title,
        )
        box = QMessageBox(QMessageBox.Icon.Question, "nnviz", about, parent=self.window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        for text, role in (
            (tr("Save…"), Answer.AcceptRole),
            (tr("Discard"), Answer.DestructiveRole),
            (tr("Cancel"), Answer.RejectRole),
        ):
            box.addButton(text, role)
        box.exec()
        answer = box.buttonRole(box.clickedButton())
        box.deleteLater()
        if answer == Answer.AcceptRole and (path := ask_save(self.window, record.experiment.model, run_file.SUFFIX)):
            try:
                self._write(path, place, wait=True)
            except UserError as error:
                self.controller.report(error)
                return False
            return True
        return answer == Answer.DestructiveRole

    def may_close(self) -> bool:
        if not all(dialog.close() for dialog in list(self.controller.editors.open.values())):
            return False
        for job in self._saving:
            job.join()
        QApplication.sendPostedEvents()  # so that those saves count
        return all(map(self.may_discard, self.controller.trainer.ask(lambda desk: list(desk.works))))

    def keep(self) -> None:
        """Soon after an edit, and now and then while training."""
        showing, self._ticks = self.controller.showing, self._ticks + 1
        edits, step = (showing.revision, showing.unsaved), showing.frame.done
        due = edits != self._kept[0] or (step != self._kept[1] and self._ticks % _KEEP_TRAINING_EVERY == 0)
        if due and not (self._keeping and self._keeping.running):
            self._kept = edits, step
            self.controller.trainer.send(Desk.worth_keeping, self._keep, quiet=True)

    def _keep(self, records: list[Record]) -> None:
        def work(_: object) -> None:
            with opening(self.recovery.folder):
                self.recovery.keep(records)

        if self.timer.isActive() and (records or self.recovery.folder.exists()):
            self._keeping = self.controller.job("", work)

    def _recover(self, found: list[Path]) -> None:
        def read(_: object) -> dict[Path, Record]:
            records = {}
            for path in found:
                with suppress(UserError):
                    records[path] = open_run(path)[1]
            return records or {found[0]: open_run(found[0])[1]}

        def reopen(records: dict[Path, Record]) -> None:
            def take_up(desk: Desk) -> None:
                """The newest ends up in hand, and undo leads back through the rest."""
                for record in records.values():
                    desk.open(record, by_hand=True)

            self.controller.take_up(take_up)
            self.recovery.recovered = [path.parent for path in records]

        self.controller.job(tr("Opening…"), read, reopen)

    def close(self) -> None:
        self.timer.stop()
        if self._keeping:
            self._keeping.join()
        self.recovery.close()
