"""Closing the window while files are being written or a study is running."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from nnviz.core.text import tr
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.questions import DISCARD, YES, ask
from nnviz.ui.panes.window import MainWindow
from nnviz.ui.session.session import Session


class CloseGuard(QObject):
    """Asks about all that closing would lose, and can wait for files to be written."""

    def __init__(self, session: Session, window: MainWindow, features: Sequence[WindowFeature]) -> None:
        super().__init__(session)
        self._session, self._window, self._features = session, window, features
        self._asking = False
        self._errors_before = 0
        self._waiting = QTimer(self, interval=100)
        self._waiting.timeout.connect(self._close_if_finished)

    def may_close(self) -> bool:
        if self._asking:  # Ctrl+C in the terminal reaches the window even while a question is open
            return False
        self._asking = True
        try:
            return self._ask()
        finally:
            self._asking = False

    @property
    def _failed(self) -> bool:
        """Return whether an error has come since the user asked to close. They should be able to read it."""
        return self._session.reporter.count > self._errors_before

    def _files_in_progress(self) -> list[Path]:
        files = [job.writes for job in self._window.findChildren(Job) if job.pending and job.writes]
        return files + [path for feature in self._features for path in feature.files_in_progress()]

    def _ask(self) -> bool:
        self._stay_open()
        if not all(feature.may_close() for feature in self._features):
            return False
        self._errors_before = self._session.reporter.count
        self._session.saver.finish_writing()
        QApplication.sendPostedEvents()  # so that the jobs that have ended count as ended
        return not self._failed and self._may_interrupt() and self._session.saver.may_discard()

    def _may_interrupt(self) -> bool:
        files = self._files_in_progress()
        going = [tr("Writing “{name}”", name=path.name) for path in files]
        going += [line for feature in self._features for line in feature.activities()]
        if not going:
            return True
        answers = {YES: tr("Close when the files are written")} if files else {}
        answer = ask(self._window, tr("nnviz is still working."), going, answers | {DISCARD: tr("Stop and close")})
        if answer == YES and not self._failed:
            self._waiting.start()
            message = tr("The window will close when the files are written.")
            self._window.banner.show_message(message, "closing", {tr("Stay open"): self._stay_open})
        return answer == DISCARD

    def _stay_open(self) -> None:
        self._waiting.stop()
        self._window.banner.hide_topic("closing")

    def _close_if_finished(self) -> None:
        if self._failed:
            self._stay_open()
        elif not self._files_in_progress():
            self._window.close()
