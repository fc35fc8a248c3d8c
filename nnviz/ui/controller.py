"""Joins the window's controls to the trainer, and the trainer's frames to the window."""

import traceback
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QCoreApplication, QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from nnviz.core.edits import Edit, Retune
from nnviz.core.errors import UserError
from nnviz.core.frozen import FROZEN, toggled
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.text import language, set_language, shown, tr
from nnviz.course.lessons import Lesson
from nnviz.course.sources import Source
from nnviz.engine.experiment import Experiment, FileNeeded
from nnviz.engine.record import Record
from nnviz.session.cursor import Stride
from nnviz.session.desk import OWN, Desk, Showing
from nnviz.session.frame import Frame
from nnviz.studies.study import Study
from nnviz.ui.advice import Advice
from nnviz.ui.closing import Closing
from nnviz.ui.course import Course, place_of, where_left
from nnviz.ui.dialogs.choosing import may_read
from nnviz.ui.documents import Documents
from nnviz.ui.editors import Editors
from nnviz.ui.exports import Exports
from nnviz.ui.kit.application import apply_theme, translate_qt
from nnviz.ui.kit.jobs import Job, Progress
from nnviz.ui.kit.preferences import Preferences
from nnviz.ui.menus import Menus
from nnviz.ui.panes.window import MainWindow
from nnviz.ui.presenting import Presenting
from nnviz.ui.quizzing import Quizzing
from nnviz.ui.studies_feature import Studies
from nnviz.ui.trainer import Command, Trainer
from nnviz.ui.unsaved import Unsaved
from nnviz.ui.views.base import refresh_tip


class Controller(QObject):
    painted = Signal()

    def __init__(
        self, source: Source | None = None, chosen_language: str | None = None, path: Path | None = None
    ) -> None:
        """`path` is the file that `source` was read from."""
        super().__init__()
        self.preferences, self._reported = Preferences(), ""
        set_language(chosen_language or self.preferences.language)
        translate_qt()
        apply_theme(self.preferences.theme)
        if path and isinstance(source, Experiment | Lesson | Study) and not may_read(None, source, path):
            source = None
        view = View(self.preferences.notation, self.preferences.decimals)
        lesson, page = (source, 0) if isinstance(source, Lesson) else where_left(self.preferences)
        if isinstance(source, Experiment | Record):
            desk = Desk(OWN, source, view)
        else:
            desk = Desk(place_of(lesson, page), lesson.pages[page].experiment, view)
        self.showing: Showing = desk.showing()
        self.window = MainWindow()
        self.trainer = Trainer(desk, self)
        self._flushing = QTimer(self, singleShot=True, interval=0)
        self._flushing.timeout.connect(self._flush)
        self.documents, self.exports, self.editors = Documents(self), Exports(self), Editors(self)
        self.unsaved, self.closing = Unsaved(self), Closing(self)
        self.course, self.presenting = Course(self), Presenting(self)
        self.quizzing, self.advice, self.studies = Quizzing(self), Advice(self), Studies(self)
        self.menus = Menus(self)
        self._connect()
        self._restore_layout()
        self.window.refresh_appearance()
        self.course.enter(None if desk.place == OWN else lesson, page)
        self.window.display(self.frame)
        self.window.network.view.views[0].setFocus()
        self.trainer.start()
        if path and source:
            self.documents.came_from(path, source)
        if isinstance(source, Path):
            QTimer.singleShot(0, self, lambda: self.documents.open_path(source, preview=False))
        elif isinstance(source, Study):
            QTimer.singleShot(0, self, lambda: self.course.open_study(source))

    def _connect(self) -> None:
        window, side = self.window, self.window.sidebar
        self.trainer.frame.connect(self._show)
        self.trainer.failed.connect(self.report)
        window.may_close = self._may_close
        window.dropped.connect(self.documents.open_mime)
        window.transport.toggled.connect(self.toggle)
        window.transport.stepped.connect(self.step)
        window.transport.reset.connect(self.reset)
        window.transport.speed.valueChanged.connect(self._set_speed)
        window.transport.language.clicked.connect(lambda: self.set_language("en" if language() == "zh" else "zh"))
        for chosen in (window.formula.phases.chosen, window.network.algorithm.phase_chosen):
            chosen.connect(lambda index: self.send(lambda desk: desk.player.go_to_phase(index)))
        window.network.turned.connect(lambda code: self.send(lambda desk: desk.look(code=code)))
        window.formula.picked.connect(self.pick)
        window.curves.sought.connect(self.seek)
        for card in (window.network, window.companion, *window.states):
            card.view.picked.connect(self.pick)
            card.view.edited.connect(self.edit)
            card.view.freeze_toggled.connect(self.toggle_frozen)
        for number, card in enumerate(window.states, 1):
            card.changed.connect(self.ask_for_panels)
            window.docks[f"state {number}"].visibilityChanged.connect(self.ask_for_panels)
        side.setup.changed.connect(lambda key, value: self.edit(Retune({key: value})))
        side.setup.refused.connect(self.report)
        side.setup.model_chosen.connect(self.choose_model)
        side.setup.data_chosen.connect(self.choose_data)
        side.setup.open.clicked.connect(self.documents.ask_open)
        side.setup.edit.clicked.connect(self.editors.rows)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._dress)

    @property
    def frame(self) -> Frame:
        return self.showing.frame

    def send(self, command: Command, reply: Callable[[Any], object] | None = None, replaces: str = "") -> None:
        self.window.banner.hide_topic("mistake")
        self._reported = ""
        self.trainer.send(command, reply, replaces)

    def on_this_run(self, command: Command) -> Command:
        """For what is aimed at the run on the screen: by the time it is heard, another may be in hand."""
        runs = self.showing.runs
        return lambda desk: command(desk) if desk.runs == runs else None

    def job(
        self,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object] = lambda _: None,
        writes: Path | None = None,
    ) -> Job:
        return Job(self.window, title, work, done, self.report, writes)

    def guarded(self, act: Callable[[], object]) -> None:
        try:
            act()
        except UserError as error:
            self.report(error)

    # Frames

    def _show(self, showing: Showing) -> None:
        former, self.showing, frame = self.showing, showing, showing.frame
        self._flushing.start()
        self._display()
        self.editors.follow(frame)
        if not frame.hurried:
            self.menus.display(showing)
            title = f"{shown(frame.setup.prepared.table.title)} · {tr(frame.setup.experiment.kind.title)}[*] – nnviz"
            self.window.setWindowTitle(title)
            self.window.setWindowModified(showing.place in showing.unsaved)
        if showing.has_own != former.has_own:
            self.course.list_lessons()

    def _display(self) -> None:
        self.window.display(self.advice.tell(self.showing, self.quizzing.posed(self.frame)))

    def redisplay(self) -> None:
        """After a change that the trainer has no part in. A hurried frame is soon followed by another."""
        if not self.frame.hurried:
            self._display()

    def _flush(self) -> None:
        try:
            QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
            refresh_tip(self.window.parts["view"])
        finally:  # a fault in painting comes out here, and the trainer would wait for ever
            self.trainer.painted()
        self.painted.emit()

    def report(self, error: BaseException) -> None:
        self.closing.note_failure()
        if isinstance(error, UserError):
            self.window.banner.show_message(str(error), "mistake")
            return
        details = "".join(traceback.format_exception(error))
        message = tr("Something went wrong inside nnviz ({reason}). Your work is still here.", reason=repr(error)[:150])
        # Showing it repaints the window, where a fault in painting would come straight back.
        if (fault := f"{type(error)} {traceback.format_tb(error.__traceback__)[-1:]}") != self._reported:
            self._reported = fault
            copy = {tr("Copy the details"): lambda: QGuiApplication.clipboard().setText(details)}
            self.window.banner.show_message(message, "fault", copy, lasting=True)

    # The transport

    def toggle(self) -> None:
        self.send(lambda desk: desk.player.toggle())

    def step(self, direction: int, stride: Stride | None = None) -> None:
        size: Stride = stride or self.window.transport.strides.current
        self.send(lambda desk: desk.player.forward(size) if direction > 0 else desk.player.back(size))

    def seek(self, step: int) -> None:
        self.send(lambda desk: desk.player.seek(step), replaces="seek")

    def reset(self) -> None:
        self.send(Desk.reset)

    def _set_speed(self, speed: int) -> None:
        self.trainer.send(lambda desk: setattr(desk.player, "speed", speed), replaces="speed")

    # Looking and editing

    def pick(self, pick: Pick) -> None:
        self.send(self.on_this_run(lambda desk: desk.player.pick(pick)))

    def edit(self, edit: Edit, gesture: Hashable = None) -> None:
        model = self.frame.setup.experiment.model

        def command(desk: Desk) -> FileNeeded | None:
            try:
                if desk.run.experiment.model == model:
                    desk.edit(edit, gesture)
            except FileNeeded as error:
                return error
            return None

        if not isinstance(edit, Retune):
            self.send(self.on_this_run(command), replaces=f"drag {gesture}" if gesture else "")
        elif self.documents.may_read_again(edit.settings):
            # A change of settings may itself start a new run, and must not cancel the one made just after it.
            self.send(command, partial(self._retuned, edit), replaces=f"drag {gesture}" if gesture else "")
        else:
            self.window.sidebar.refresh_setup()

    def _retuned(self, edit: Retune, error: FileNeeded | None) -> None:
        runs = self.showing.runs

        def found(file: Path) -> None:
            self.send(lambda desk: desk.retune_from(file, edit.settings) if desk.runs == runs else None)

        if error:
            self.documents.offer_to_find(error, found)

    def toggle_frozen(self, name: str, index: tuple[int, ...]) -> None:
        if FROZEN.key in self.frame.setup.settings:
            self.edit(
                Retune({FROZEN.key: toggled(self.frame.parameters, self.frame.setup.settings[FROZEN.key], name, index)})
            )
        else:
            self.report(UserError(tr("This network's parameters cannot be frozen.")))

    def ask_for_panels(self) -> None:
        panels = tuple(card.key for card in self.window.open_states)
        self.trainer.send(lambda desk: desk.look(panels=panels))

    def set_view(self, key: str, value: Any) -> None:
        self.preferences.setValue(key, value)
        self.send(lambda desk: desk.look(**{key: value}))

    def set_language(self, code: str) -> None:
        self.preferences.setValue("language", code)
        set_language(code)
        translate_qt()
        self._dress()

    def set_theme(self, name: str) -> None:
        self.preferences.setValue("theme", name)
        self._dress()

    def _dress(self) -> None:
        apply_theme(self.preferences.theme)
        self.window.refresh_appearance()
        self.course.list_lessons()
        self.studies.refresh_appearance()
        self.send(Desk.reword)

    # Networks and data

    def take_up(self, command: Command, discards: bool = True, then: Callable[[], object] = lambda: None) -> None:
        """Start work of the user's own, in place of any there is."""

        def entered(_: object) -> None:
            if self.course.lesson:
                self.course.enter(None, 0)
            self.documents.forget_file(OWN)
            then()

        if not discards or self.unsaved.may_discard(OWN):
            self.send(command, entered)
        else:
            self.window.sidebar.refresh_setup()

    def choose_model(self, model: str) -> None:
        if model != self.frame.setup.experiment.model:
            keeps_rows = (
                self.showing.place == OWN
                and not self.frame.setup.edited
                and "name" not in self.frame.setup.experiment.data
            )
            trained = self.trainer.ask(lambda desk: desk.trained_long(desk.place))
            self.take_up(lambda desk: desk.change_model(model), discards=trained or not keeps_rows)

    def choose_data(self, name: str) -> None:
        self.take_up(lambda desk: desk.change_data({"name": name}))

    # Starting and closing

    def _restore_layout(self) -> None:
        geometry, layout = self.preferences.value("geometry"), self.preferences.value("layout")
        if not (isinstance(geometry, QByteArray) and self.window.restoreGeometry(geometry)):
            screen = self.window.screen().availableGeometry().adjusted(0, 0, -4, -36)  # less the window's frame
            self.window.resize(
                min(max(screen.width() * 4 // 5, 1366), screen.width()),
                min(max(screen.height() * 4 // 5, 768), screen.height()),
            )
        if isinstance(layout, QByteArray):
            self.window.restore_layout(layout)

    def _may_close(self) -> bool:
        if self.trainer.isRunning():
            if not self.closing.agreed():
                return False
            self.shut_down()
            self.unsaved.remove_copies()
        return True

    def shut_down(self) -> None:
        """End every thread, without asking. The copies of unsaved work stay, to be offered next time."""
        if self.trainer.isRunning():
            self.closing.stop_jobs()
            self.presenting.leave()
            self.preferences.setValue("geometry", self.window.saveGeometry())
            self.preferences.setValue("layout", self.window.chosen_layout())
            self.preferences.sync()
            self.studies.close()
            self.trainer.close()
            self.unsaved.stop_keeping()
