"""Puts the window, its session and its features together."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QByteArray, QObject, QTimer

from nnviz.core.text import set_language, shown, tr
from nnviz.course.lessons import Lesson
from nnviz.course.sources import Source
from nnviz.engine.experiment import Experiment
from nnviz.engine.record import Record
from nnviz.studies.study import Study
from nnviz.ui.app.closing import CloseGuard
from nnviz.ui.dialogs.choosing import may_read
from nnviz.ui.features import WindowFeature
from nnviz.ui.features.advice import Advice
from nnviz.ui.features.appearance import Appearance
from nnviz.ui.features.authoring import Authoring
from nnviz.ui.features.bookmarks import Bookmarks
from nnviz.ui.features.checking import Checking
from nnviz.ui.features.comparing import Comparing
from nnviz.ui.features.course import Course, bookmarked_page
from nnviz.ui.features.documents import Documents
from nnviz.ui.features.editors import Editors
from nnviz.ui.features.evaluating import Evaluating
from nnviz.ui.features.exports import Exports
from nnviz.ui.features.figures import Figures
from nnviz.ui.features.hand_problems import HandProblems
from nnviz.ui.features.help import Help
from nnviz.ui.features.homework import Homework
from nnviz.ui.features.playback import Playback
from nnviz.ui.features.practice import Practising
from nnviz.ui.features.predictions import Predictions
from nnviz.ui.features.presenting import Presenting
from nnviz.ui.features.quiz import QuizMode
from nnviz.ui.features.recovery import Recovery
from nnviz.ui.features.studies import Studies
from nnviz.ui.kit.application import apply_theme, translate_qt
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.menus import build_menus
from nnviz.ui.kit.preferences import Preferences
from nnviz.ui.panes.window import MainWindow
from nnviz.ui.session.session import Session
from nnviz.ui.session.state import OpenPage
from nnviz.ui.views.base import refresh_tip

# In the order of their menu items, and of their turns at filtering a frame.
FEATURES: tuple[type[WindowFeature], ...] = (
    Playback,
    Bookmarks,
    Figures,
    Comparing,
    Appearance,
    Documents,
    Recovery,
    Editors,
    Predictions,
    Evaluating,
    Presenting,
    Course,
    Authoring,
    QuizMode,
    HandProblems,
    Practising,
    Studies,
    Advice,
    Exports,
    Checking,
    Homework,
    Help,
)
F = TypeVar("F", bound=WindowFeature)


class App(QObject):
    """One window at work."""

    def __init__(
        self,
        source: Source | None = None,
        chosen_language: str | None = None,
        path: Path | None = None,
        features: Sequence[type[WindowFeature]] = FEATURES,
    ) -> None:
        """Open the window on `source`, which was read from `path`, or else on the page that was open last."""
        super().__init__()
        preferences = Preferences()
        set_language(chosen_language or preferences.language)
        translate_qt()
        self.window = MainWindow()
        apply_theme(preferences.theme)  # only now, or Qt would style each widget anew for every parent that it gains
        if path and isinstance(source, Experiment | Lesson | Study) and not may_read(None, source, path):
            source = None
        self.session = Session(_starting_point(source, preferences), self.window, self.window.banner)
        self.session.setParent(self)
        self._restore_layout()
        menus = build_menus(self.window)
        self.features = [feature(self.session, self.window, menus) for feature in features]
        self._guard = CloseGuard(self.session, self.window, self.features)
        self.window.may_close = self._may_close
        self.session.changed.connect(self._display)
        self.session.trainer.painted.connect(self._refresh_tip)
        self.session.refresh()
        next(iter(self.window.network.view.views), self.window.network).setFocus()
        self.session.trainer.start()
        if path and source:
            self.session.note_opened(path, source)
        if isinstance(source, Path):
            QTimer.singleShot(0, self, lambda: self.feature(Documents).open_path(source, preview=False))
        elif isinstance(source, Study):
            QTimer.singleShot(0, self, lambda: self.session.open_study(source))

    def feature(self, kind: type[F]) -> F:
        return next(feature for feature in self.features if isinstance(feature, kind))

    def shut_down(self, agreed: bool = False) -> None:
        """End every thread, without asking. Unless the user has `agreed`, unsaved runs are offered next time."""
        if not self.session.trainer.isRunning():
            return
        jobs = self.window.findChildren(Job)
        for job in jobs:
            job.abandon()
        for job in jobs:
            if job.writes:  # it may be painting with Qt, or hold a draft
                job.join()
        for feature in self.features:
            feature.shut_down(agreed)
        self.session.trainer.close()
        preferences = self.session.preferences
        preferences.setValue("geometry", self.window.saveGeometry())
        preferences.setValue("layout", self.window.chosen_layout())
        preferences.sync()

    def _may_close(self) -> bool:
        if self.session.trainer.isRunning() and not self._guard.may_close():
            return False
        self.shut_down(agreed=True)
        return True

    def _display(self) -> None:
        snapshot = self.session.state.snapshot
        frame = snapshot.frame
        for feature in self.features:
            frame = feature.filter_frame(frame)
        self.window.display(frame)
        if not frame.hurried:
            data, network = shown(frame.setup.prepared.table.title), tr(frame.setup.experiment.kind.title)
            self.window.setWindowTitle(f"{data} · {network}[*] – nnviz")
            self.window.setWindowModified(snapshot.place in snapshot.unsaved)

    def _refresh_tip(self) -> None:
        if not (self.window.magnifier and self.window.magnifier.blank):
            refresh_tip(self.window.parts["view"])

    def _restore_layout(self) -> None:
        geometry, layout = self.session.preferences.value("geometry"), self.session.preferences.value("layout")
        if not (isinstance(geometry, QByteArray) and self.window.restoreGeometry(geometry)):
            screen = self.window.screen().availableGeometry().adjusted(0, 0, -4, -36)  # less the window's frame
            self.window.resize(
                min(max(screen.width() * 4 // 5, 1366), screen.width()),
                min(max(screen.height() * 4 // 5, 768), screen.height()),
            )
        if isinstance(layout, QByteArray):
            self.window.restore_layout(layout)


def _starting_point(source: Source | None, preferences: Preferences) -> OpenPage | Experiment | Record:
    if isinstance(source, Experiment | Record):
        return source
    if isinstance(source, Lesson):
        return OpenPage(source, 0)
    return bookmarked_page(preferences)
