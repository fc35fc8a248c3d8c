"""A seeded user who tries everything in the window, in no sensible order: python -m tools.monkey MOVES [SEED]"""

import gc
import os
import sys
import tempfile
import threading
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QStandardPaths, Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit
from shiboken6 import isValid

from nnviz.core.settings import Number, Several
from nnviz.data.builtin import BUILTIN
from nnviz.engine.experiment import Experiment
from nnviz.ui.app.main import App
from nnviz.ui.dialogs.parameters import ParametersDialog
from nnviz.ui.dialogs.predictions import PredictionsDialog
from nnviz.ui.dialogs.rows import RowsDialog
from nnviz.ui.dialogs.versus import VersusDialog
from nnviz.ui.features.presenting import PANELS
from nnviz.ui.kit.application import application
from nnviz.ui.kit.form import SettingField
from nnviz.ui.kit.theme import THEMES
from nnviz.ui.kit.widgets import ToolButton
from nnviz.ui.views.canvas.view import NetworkView
from nnviz.ui.views.plot import PlotView
from tools.driver import LEFT, PLAIN, Answers, Driver

SITTING = 1000  # moves in one window
TYPED = ("0", "1", "-1", "0.5", "-3", "40", "1e9", "", "king")


def visible(parent, kind):
    return [child for child in parent.findChildren(kind) if child.isVisible() and child.isEnabled()]


class Monkey:
    """Makes random moves. With `extremes`, it also takes settings to their limits, where a step may take seconds."""

    def __init__(self, app, answers, folder, seed, extremes=False):
        self.app, self.window, self.session = app, app.window, app.session
        self.answers, self.folder, self.extremes = answers, folder, extremes
        self.random, self.trail, self.faults = Random(seed), [], []
        self.choice = self.random.choice
        self.window.banner.show_message = partial(self._note_fault, self.window.banner.show_message)
        # A frame that could not be made will never come.
        until = app.until
        app.until = lambda holds: until(lambda: self.faults or holds())

    def _note_fault(self, show_message, text, topic="", offers=None, lasting=False):
        if topic == "fault":
            next(iter(offers.values()))()  # copies the details
            self.faults.append(RuntimeError(QApplication.clipboard().text()))
        show_message(text, topic, offers, lasting)

    def make(self, move, wait=True):
        """Make a move. Unless it is to `wait`, the next comes before the window has caught up with it."""
        self.trail[:] = [*self.trail[-60:], move.__name__]
        move(self)
        self.app.settle() if wait else QApplication.processEvents()
        if self.faults:
            raise AssertionError(f"{self.app.frame.setup.experiment.model} after {self.trail}") from self.faults[0]
        assert self.window.banner.topic != "fault", (self.app.complaint, self.trail)
        frame = self.app.frame
        if frame.pair and len({side.setup.prepared.table.title for side in frame.sides}) == 1:
            assert all(title.count(" · ") <= 1 for title in frame.pair.titles), (frame.pair.difference, self.trail)

    def wander(self, moves):
        """Make moves in any order, mostly without waiting, and often with the run left playing."""
        for _ in range(moves):
            move = self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
            if move in CHECKED:
                self.session.pause()
                self.app.settle()
            self.make(move, wait=self.random.random() < 0.15)

    def _view(self):
        if self.window.network.shows_code and not self.window.open_states:
            self.window.network.turn(False)
            self.app.settle()
        cards = [self.window.network, *self.window.network.pair.cards, *self.window.open_states]
        stack = self.choice([card.view for card in cards if card.view.isVisible()])
        return self.choice(stack.views or [stack])

    def _spot(self, view):
        """Return a point of the view, mostly one that is on something."""
        if isinstance(view, NetworkView) and view.placed and self.random.random() < 0.5:
            centres = self.choice(list(view.placed.values())).centres
            if len(centres):
                return QPointF(*self.choice(centres))
        for _ in range(40 if isinstance(view, PlotView) else 10):
            point = QPointF(self.random.randrange(1, view.width()), self.random.randrange(1, view.height()))
            if (hit := view.hit(point)) and (hit.pick or hit.edit or hit.settable):
                break
        return point

    def _choose(self, combo):
        if combo.count():
            combo.setCurrentIndex(self.random.randrange(combo.count()))
            self.trail.append(f"{combo.accessibleName()}: {combo.currentText()}")
            combo.activated.emit(combo.currentIndex())

    def _type_into(self, dialog):
        cells, text = dialog.cells, self.choice(TYPED)
        if cells.rows and cells.editable:
            cells.setData(cells.index(self.random.randrange(cells.rows), self.random.randrange(cells.editable)), text)
            self.trail.append(text)
            self.app.settle()

    def step(self):
        direction, stride = self.choice((1, 1, -1)), self.choice(("phase", "phase", "phase", "step", "epoch"))
        for _ in range(self.random.randint(1, 3)):
            self.app.session.step(direction, stride)

    def play_or_pause(self):
        self.window.transport.speed.setValue(self.random.randint(0, 120))
        self.window.transport.buttons["play"].click()

    def play(self):
        self.window.transport.speed.setValue(self.choice((30, 70, self.window.transport.speed.maximum())))
        self.app.session.toggle_playing()
        self.app.settle()
        if self.app.frame.playing:
            self.app.session.toggle_playing()

    def rewind(self):
        self.app.session.seek(self.random.randint(0, self.app.frame.position.reached))

    def reset(self):
        self.app.session.reset()

    def turn_page(self):
        if page := self.session.state.page:
            self.session.open_lesson(page.lesson, self.random.randrange(len(page.lesson.pages)))

    def change_panel(self):
        self.trail.append(self.choice(list(self.app.frame.offered)))
        self.choice(self.window.open_states or self.window.states).choose(self.trail[-1])

    def click(self):
        view = self._view()
        QTest.mouseClick(view, LEFT, PLAIN, self._spot(view).toPoint())

    def drag(self):
        view = self._view()
        start = self._spot(view)
        moves = [QPointF(self.random.gauss(0, far), self.random.gauss(0, far)) for far in (0, 20, 80)]
        self.app.drag(view, *(start + move for move in moves))

    def set_value(self):
        view = self._view()
        point = self._spot(view)
        QTest.mouseDClick(view, LEFT, PLAIN, point.toPoint())
        for field in visible(view, QLineEdit):
            QTest.keyClicks(field, self.choice(TYPED))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def walk_the_canvas(self):
        if canvas := self.app.canvas:
            QTest.keyClick(canvas, self.choice((Qt.Key.Key_Up, Qt.Key.Key_Down)))
            canvas.zoom_by(self.choice((0, 0, 0, 3)))
        if (member := self.window.formula.member).isVisible():
            member.setValue(self.random.randint(member.minimum(), member.maximum()))

    def press_a_control(self):
        cards = [self.window.network, *self.window.open_states]
        controls = [
            each for card in cards for kind in (QAbstractButton, QComboBox) for each in visible(card.controls, kind)
        ]
        if controls and isinstance(control := self.choice(controls), QComboBox):
            self._choose(control)
        elif controls:
            self.trail.append(control.text())
            control.click()

    def change_a_setting(self):
        setup = self.window.sidebar.setup
        self.window.sidebar.turn_to("setup")
        if not setup.more.isChecked():
            setup.more.click()
        QApplication.processEvents()
        if not (fields := visible(setup, SettingField)):
            return
        field = self.choice(fields)
        setting = field.setting.item if isinstance(field.setting, Several) else field.setting
        if isinstance(setting, Number) and self.random.random() < 0.5:
            text = str(self.choice((setting.low, setting.high) if self.extremes else (setting.low, "many")))
            self.trail.append(f"{field.setting.key}: {text}")
            field.setEditText(text)
            QTest.keyClick(field.lineEdit(), Qt.Key.Key_Return)
        else:
            self._choose(field)

    def change_data(self):
        self.window.sidebar.turn_to("setup")
        self._choose(self.window.sidebar.setup.data)

    def change_model(self):
        self.window.sidebar.turn_to("setup")
        self._choose(self.window.sidebar.setup.model)

    def change_wording(self):
        if self.random.random() < 0.4:
            self.window.transport.language.click()
        else:
            self.choice(self.window.formula.notation.menu().actions()).trigger()

    def change_look(self):
        match self.random.randrange(4):
            case 0:
                self.app.appearance.set_theme(self.choice(list(THEMES)))
            case 1:
                self.choice(self.window.formula.decimals.menu().actions()).trigger()
            case 2 if not self.window.magnifier:
                self.window.resize(self.random.randint(900, 1400), self.random.randint(560, 800))
            case _:
                self.choice(list(self.window.docks.values())[:-1]).toggleViewAction().trigger()

    def open_a_lesson(self):
        lesson = self.choice([*self.app.course.lessons.values()])
        self.trail.append(lesson.name)
        self.app.session.open_lesson(lesson, self.random.randrange(len(lesson.pages)))

    def take_any_data(self):
        self.trail.append(self.choice(list(BUILTIN)))
        self.app.session.choose_data(self.trail[-1])

    def press_a_button(self):
        window = self.window
        cards = (window.curves, window.advice, window.quiz, window.sidebar.lesson)
        buttons = [each for card in cards for each in visible(card, ToolButton) if not each.menu()]
        button = self.choice(
            [*(each for each in buttons if each is not window.sidebar.lesson.study), *window.network.tabs]
        )
        self.trail.append(button.text())
        button.click()

    def quiz(self):
        if self.window.quiz.field.isVisible() and self.random.random() < 0.7:
            self.window.quiz.field.setText(self.choice(TYPED))
            QTest.keyClick(self.window.quiz.field, Qt.Key.Key_Return)
        else:
            self.app.quiz.toggle()

    def side_by_side(self):
        """Choose any item of the menu: one that starts a pair, or one that ends it."""
        menu = self.app.comparing.menu
        while menu:
            menu.aboutToShow.emit()
            action = self.choice([each for each in menu.actions() if not each.isSeparator()])
            menu = action.menu()
        self.trail.append(action.text())
        action.trigger()
        for dialog in visible(self.window, VersusDialog):
            if dialog.field.isEditable() and self.random.random() < 0.3:
                dialog.field.setEditText(self.choice(("0", "1", "2", "", "king")))
                QTest.keyClick(dialog.field.lineEdit(), Qt.Key.Key_Return)
            else:
                self._choose(dialog.field)
            if isValid(dialog):
                dialog.start.click()
            self.app.settle()
        for dialog in visible(self.window, VersusDialog):
            dialog.reject()

    def follow_the_other_run(self):
        self.app.comparing.follow_other()

    def present(self):
        presenting = self.app.presenting
        if not presenting.active or self.random.random() < 0.6:
            presenting.toggle()
        else:
            presenting.choose(self.choice(list(PANELS)))

    def use_the_clicker(self):
        self.app.presenting.click(self.choice((1, 1, -1)))

    def undo_or_redo(self):
        self.choice((self.app.editors.undo, self.app.editors.redo)).trigger()

    def export(self):
        exports = self.app.exports
        picture = partial(exports.save_picture, "view")
        exports.copy_picture(self.choice(("network", "formula", "curves", "state 1")))
        name, act = self.choice(
            [
                *((f"monkey.{suffix}", picture) for suffix in ("png", "svg", "pdf")),
                ("monkey.csv", exports.save_curves),
                ("monkey.xlsx", exports.save_data),
                ("monkey.toml", self.app.documents.save_experiment),
            ]
        )
        self.answers.append(self.folder / name)
        act()

    def save_or_open(self):
        path = self.folder / "mid-run.nnviz"
        if path.exists() and self.random.random() < 0.5:
            self.app.documents.open_path(path)
        else:
            self.answers.append(path)
            self.app.documents.save_as()

    def undo_and_redo(self):
        before = self.app.frame
        if self.app.session.state.snapshot.can_undo:
            self.app.editors.undo.trigger()
            self.app.settle()
            self.app.editors.redo.trigger()
            self.app.settle()
            self._assert_back_at(before)

    def save_and_reopen(self):
        before, path = self.app.frame, self.folder / "monkey.nnviz"
        self.answers.append(path)
        self.app.documents.save_as()
        self.app.settle()
        self.app.documents.open_path(path)
        self.app.settle()
        assert self.window.banner.topic != "mistake" or not self.app.complaint, (self.app.complaint, self.trail)
        self._assert_back_at(before)

    def _assert_back_at(self, before):
        if not (before.playing or self.faults):
            now = self.app.frame
            assert (now.position.step, now.position.phase) == (before.position.step, before.position.phase), self.trail
            assert now.setup.settings == before.setup.settings, self.trail
            weights = [[side.parameters for side in frame.sides] for frame in (now, before)]
            np.testing.assert_equal(*weights, str(self.trail))

    def edit_weights(self):
        self.app.editors.parameters()
        dialog = self.app.dialog(ParametersDialog)
        self._choose(dialog.names)
        self._type_into(dialog)
        if dialog.freeze.isVisible():
            dialog.freeze.click()
        dialog.accept()

    def edit_rows(self):
        self.app.editors.rows()
        dialog = self.app.dialog(RowsDialog)
        if dialog.painting.isVisible():
            self.app.drag(dialog.painting, self._spot(dialog.painting), self._spot(dialog.painting))
        dialog.tabs.buttons["type"].click()
        button = self.choice([each for each in visible(dialog, QAbstractButton) if each.text()][:-1])
        self.trail.append(button.text())
        button.click()
        self._type_into(dialog)
        dialog.accept()

    def predict(self):
        self.app.predictions.show()
        dialog = self.app.dialog(PredictionsDialog)
        assert dialog.prediction or dialog.error_label.text(), self.trail
        self._type_into(dialog)
        dialog.accept()


FIGURE_MOVES = (Monkey.step, Monkey.change_panel, Monkey.click, Monkey.drag, Monkey.press_a_control)
OTHER_MOVES = (
    *(Monkey.play, Monkey.rewind, Monkey.reset, Monkey.turn_page, Monkey.set_value, Monkey.walk_the_canvas),
    *(Monkey.change_a_setting, Monkey.change_data, Monkey.change_wording, Monkey.undo_and_redo),
    *(Monkey.save_and_reopen, Monkey.edit_weights, Monkey.edit_rows, Monkey.predict),
    *(Monkey.press_a_button, Monkey.quiz, Monkey.use_the_clicker),
)
CHECKED = (Monkey.undo_and_redo, Monkey.save_and_reopen)  # they compare two frames, so the run must stand still
WEIGHTS = {
    **dict.fromkeys((*FIGURE_MOVES, Monkey.change_a_setting, Monkey.play_or_pause, Monkey.rewind), 20),
    **dict.fromkeys((Monkey.press_a_button, Monkey.walk_the_canvas, Monkey.set_value, Monkey.use_the_clicker), 10),
    **dict.fromkeys(
        (Monkey.undo_or_redo, Monkey.reset, Monkey.quiz, Monkey.side_by_side, Monkey.follow_the_other_run), 6
    ),
    **dict.fromkeys((Monkey.change_model, Monkey.change_data, Monkey.take_any_data, Monkey.open_a_lesson), 3),
    **dict.fromkeys((Monkey.change_wording, Monkey.change_look, Monkey.present, Monkey.save_or_open), 2),
    **dict.fromkeys((*CHECKED, Monkey.edit_weights, Monkey.edit_rows, Monkey.predict, Monkey.export), 1),
}


def belongings(app):
    """Put the window back where it began, and count its objects by class."""
    app.settle()  # a file may still be opening
    app.presenting.leave()
    if app.quiz.quiz:
        app.quiz.toggle()
    app.window.reset_layout()
    app.window.network.turn(False)
    app.session.open_run(Experiment("mlp"))
    app.settle()
    app.window.sidebar.turn_to("setup")
    if not app.window.sidebar.setup.more.isChecked():
        app.window.sidebar.setup.more.click()
    app.window.states[0].choose("surface")
    app.comparing.menu.aboutToShow.emit()
    app.settle()
    for banner in (app.window.banner, app.window.advice):
        banner.show_message("")
        banner.hide()
    app.until(lambda: not any(thread.name.endswith("(_run)") for thread in threading.enumerate()))
    assert app.frame.setup.experiment.model == "mlp"
    gc.collect()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    held = {*QApplication.allWidgets(), *app.window.findChildren(QObject), *app.app.findChildren(QObject)}
    return Counter(each.metaObject().className() for each in held)


def sitting(app, answers, folder, seed, moves, extremes=False):
    """Wander through one window, and return the objects that this has left behind, by class."""
    before = belongings(app)
    Monkey(app, answers, folder, seed, extremes).wander(moves)
    # Qt makes a few things for itself when they are first wanted, such as the tooltip's label.
    return {name: count for name, count in (belongings(app) - before).items() if count > 4}


def main(moves, first_seed=0):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application()
    gc.disable()  # as in the application, only this thread may collect
    answers, troubles = Answers(), []

    def note_warning(kind, _, message):
        if kind != QtMsgType.QtDebugMsg and "plugin does not support" not in message:
            troubles.append(message)

    def note_exception(*raised):
        sys.__excepthook__(*raised)
        troubles.append(repr(raised[1]))

    qInstallMessageHandler(note_warning)
    sys.excepthook = note_exception
    for seed, done in enumerate(range(0, moves, SITTING), first_seed):
        with tempfile.TemporaryDirectory() as folder:
            QStandardPaths.writableLocation = lambda _, folder=folder: folder
            app = Driver(App(None, "en"))
            try:
                leaked = sitting(app, answers, Path(folder), seed, min(SITTING, moves - done), moves > SITTING)
            finally:
                app.app.shut_down(agreed=True)
            app.window.deleteLater()
            app.app.deleteLater()
        if leaked or troubles:
            sys.exit(f"seed {seed}: left behind {leaked}; warnings and exceptions {troubles}")
        print(f"seed {seed}: no fault", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
