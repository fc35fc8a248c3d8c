"""Joins the window of studies to the main one: arms come from it, and runs are opened in it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from nnviz.core.edits import Act
from nnviz.core.errors import UserError, unknown
from nnviz.core.text import tr
from nnviz.engine.experiment import Experiment
from nnviz.session.desk import Desk
from nnviz.session.player import FLAT_OUT
from nnviz.studies import study_file
from nnviz.studies.study import Study
from nnviz.ui.dialogs.studies.dialog import OWN, StudyDialog
from nnviz.ui.kit.jobs import Job

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller


def _bring_forward(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()


class Studies(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller = controller
        self.dialog: StudyDialog | None = None

    def open(self, study: Study | str | None = None) -> None:
        """A study, a bundled one's name or a path; or None, to compose one from the experiment in hand.
        A bundled study starts by itself, unless its results are there already."""
        if self.dialog is None:
            self.dialog = StudyDialog(self.controller.window)
            self.dialog.opened.connect(self._open_run)
            self.dialog.failed.connect(self._report)
            self.dialog.composer.wanted.connect(self._add_arm)
        dialog = self.dialog
        _bring_forward(dialog)
        dialog.attempt(lambda: self._turn(dialog, study))

    def show(self) -> None:
        """As it was left; the first time, composing a study."""
        _bring_forward(self.dialog) if self.dialog else self.open()

    def _turn(self, dialog: StudyDialog, study: Study | str | None) -> None:
        bundled = study_file.bundled()
        if isinstance(study, Study) and bundled.get(study.name) is study:
            study = study.name
        if study is None:
            dialog.turn_to(OWN)
            if not dialog.composer.holds(experiment := self._in_hand()):
                dialog.composer.take(experiment)
        elif isinstance(study, Study):
            dialog.take(study)
        elif study in bundled:
            dialog.turn_to(study)
            if not (study in dialog.results and dialog.results[study].complete):
                dialog.run()
        elif Path(study).suffix or Path(study).exists():
            dialog.take(study_file.read(study))
        else:
            raise unknown(tr("study"), study, bundled)

    def refresh_appearance(self) -> None:
        if self.dialog:
            self.dialog.refresh_appearance()

    def close(self) -> None:
        """For good, with the main window."""
        if dialog := self.dialog:
            self.dialog = None
            dialog.reject()
            for job in dialog.findChildren(Job):
                job.join()
            dialog.deleteLater()

    def _in_hand(self) -> Experiment:
        experiment, events = self.controller.trainer.ask(
            lambda desk: (desk.run.as_experiment(), [*desk.run.timeline.events])
        )
        if any(isinstance(event.change, Act) and not event.step for event in events):
            raise UserError(
                tr("A study cannot repeat what was drawn or placed on a figure. Put it in the data instead.")
            )
        # A run opened from a study is one of its folds, and the new study will have folds of its own or none.
        return replace(experiment, data={k: v for k, v in experiment.data.items() if k not in ("folds", "fold")})

    def _add_arm(self) -> None:
        if dialog := self.dialog:
            dialog.attempt(lambda: dialog.composer.take(self._in_hand()))

    def _report(self, error: Exception) -> None:
        self.controller.report(error)
        _bring_forward(self.controller.window)

    def _open_run(self, experiment: Experiment) -> None:
        opened = []

        def take_up(desk: Desk) -> None:
            desk.open(experiment)
            opened.append(desk.run)

        def play(desk: Desk) -> None:
            if opened == [desk.run] and not desk.run.stopped:
                desk.player.play()

        def race(_: object) -> None:
            if opened:  # the user may have chosen to keep their own work
                self.controller.window.transport.speed.setValue(FLAT_OUT)
                self.controller.send(play)

        _bring_forward(self.controller.window)
        self.controller.take_up(take_up)
        # Leaving a lesson resets the speed, so ours is set in a later reply.
        self.controller.trainer.send(lambda _: None, race, quiet=True)
