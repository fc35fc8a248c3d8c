"""Closing the window while files are being written or a study is running."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from nnviz.core.text import tr
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.questions import DISCARD, YES, ask

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller


class Closing(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.window = controller, controller.window
        self._asking = self._failed = False
        self._waiting = QTimer(self, interval=100)
        self._waiting.timeout.connect(self._close_if_finished)

    def _files_in_progress(self) -> list[Path]:
        jobs = [job for job in self.window.findChildren(Job) if job.pending]
        return [job.writes for job in jobs if job.writes] + self.controller.exports.filming

    def _in_progress(self) -> list[str]:
        study = self.controller.studies.dialog
        files = [tr("Writing “{name}”", name=path.name) for path in self._files_in_progress()]
        return [*files, tr("Running a study")] if study and study.job else files

    def agreed(self) -> bool:
        """Ask about all that closing would lose, and return whether to close now."""
        if self._asking:  # Ctrl+C in the terminal reaches the window even while a question is open
            return False
        self._asking = True
        try:
            return self._agreed()
        finally:
            self._asking = False

    def _agreed(self) -> bool:
        self.stay_open()
        if not all(dialog.close() for dialog in list(self.controller.editors.open.values())):
            return False
        self._failed = False
        self.controller.documents.finish_saving()
        QApplication.sendPostedEvents()  # so that the jobs that have ended count as ended
        if self._failed:
            return False
        if going := self._in_progress():
            answers = {YES: tr("Close when the files are written")} if self._files_in_progress() else {}
            answers[DISCARD] = tr("Stop and close")
            answer = ask(self.window, tr("nnviz is still working."), going, answers)
            if answer == YES and not self._failed:
                self._waiting.start()
                self.window.banner.show_message(
                    tr("The window will close when the files are written."),
                    "closing",
                    {tr("Stay open"): self.stay_open},
                )
            if answer != DISCARD:
                return False
        return self.controller.unsaved.may_discard()

    def stay_open(self) -> None:
        self._waiting.stop()
        self.window.banner.hide_topic("closing")

    def note_failure(self) -> None:
        """Stay open, so that the user can read why a file was not written."""
        self._failed = True
        self.stay_open()

    def _close_if_finished(self) -> None:
        if not self._files_in_progress():
            self.window.close()

    def stop_jobs(self) -> None:
        """Cancel every job, and wait for those that write: they may be painting with Qt, or hold a draft."""
        self.controller.exports.stop_filming()
        jobs = self.window.findChildren(Job)
        for job in jobs:
            job.abandon()
        for job in jobs:
            if job.writes:
                job.join()
