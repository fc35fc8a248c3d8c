"""Uses the window as a person does: with keys and the mouse."""

import sys
import traceback
from time import monotonic, sleep

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox

from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.questions import DISCARD
from nnviz.ui.session.trainer import Command

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def _stacks():
    return "\n".join("".join(traceback.format_stack(frame)) for frame in sys._current_frames().values())


class Answers(list):
    """What the user will answer: a file's path, a name, or a button's text. Once these run out, Discard."""

    def __init__(self, patch=setattr):
        super().__init__()
        self.asked, self.question = 0, ""
        patch(QMessageBox, "exec", lambda box: self._press(box))
        patch(QInputDialog, "getText", lambda *_, **__: (self.pop(0), True))
        for name in ("getSaveFileName", "getOpenFileName"):
            patch(QFileDialog, name, lambda *_: (str(self.pop(0)), ""))

    def _press(self, box):
        self.asked, self.question = self.asked + 1, box.text()
        if self:
            text = self.pop(0)
            next(button for button in box.buttons() if button.text() == text).click()
        else:
            next(button for button in box.buttons() if box.buttonRole(button) == DISCARD).click()


class Driver:
    """Each feature is an attribute, named after its file."""

    def __init__(self, app):
        self.app, self.session, self.window = app, app.session, app.window
        self.workspace = app.session.trainer.workspace
        for feature in app.features:
            setattr(self, type(feature).__module__.rpartition(".")[2], feature)
        self.window.resize(1280, 650)
        self.window.show()
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        self.settle()

    @property
    def frame(self):
        return self.session.frame

    @property
    def canvas(self):
        return self.window.canvas

    @property
    def complaint(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""

    @property
    def advice_line(self):
        return self.window.advice.message.text() if self.window.advice.isVisible() else ""

    def until(self, holds):
        deadline = monotonic() + 60
        QApplication.processEvents()
        while not holds():
            assert monotonic() < deadline, f"the window hangs\n{_stacks()}"
            sleep(0.0005)
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def settle(self):
        """Wait until jobs have ended, and a frame made after all that was asked has been painted."""
        for _ in range(2):
            self.until(lambda: not any(job.running for job in self.window.findChildren(Job)))
            QApplication.processEvents()
            self.catch_up()
        deadline = monotonic() + 0.5  # a page is shown before the training that it starts with has ended
        self.until(lambda: not self._page_is_opening() or monotonic() > deadline)
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as the event loop would

    def _page_is_opening(self):
        cue = self.session.state.snapshot.cue
        return cue and not (cue.number or cue.finished) and self.session.frame.playing

    def catch_up(self):
        """Wait for a frame that was made after all that has been asked of the trainer."""
        heard = []
        self.send(lambda: None, lambda _: heard.append(self.session.state.snapshot))
        self.until(lambda: heard and self.session.state.snapshot is not heard[0])

    def send(self, action, done=None):
        """Run a function on the trainer's thread."""
        self.session.trainer.send(Command(action, done))

    def press(self, key, modifier=PLAIN, times=1):
        if not QApplication.activeWindow():  # offscreen, no window manager hands the keys back when a dialog goes
            front = QApplication.activeModalWidget() or self.window
            front.activateWindow()
            self.until(front.isActiveWindow)
        for _ in range(times):
            QTest.keyClick(QApplication.focusWidget() or self.window, getattr(Qt.Key, f"Key_{key}"), modifier)
        self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)
        self.press("Return")

    def click(self, widget, point=None, button=LEFT):
        QTest.mouseClick(widget, button, PLAIN, widget.rect().center() if point is None else QPointF(point).toPoint())
        self.settle()

    def drag(self, widget, *points):
        QTest.mousePress(widget, LEFT, PLAIN, points[0].toPoint())
        for point in points[1:]:
            QTest.mouseMove(widget, point.toPoint())
        QTest.mouseRelease(widget, LEFT, PLAIN, points[-1].toPoint())
        self.settle()

    def choose(self, combo, value):
        combo.setCurrentIndex(combo.values.index(value))
        combo.activated.emit(combo.currentIndex())
        self.settle()

    def unit(self, part, number):
        return self.canvas.placed[part].box(number).center()

    def weight(self, name, at):
        edges = next(edges for edges in self.canvas.edges if edges.links.weights.part == name)
        return QPointF(*edges.at(0.5)[edges.ends.tolist().index(list(at)), 0])

    def dialog(self, kind):
        self.settle()
        return [dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()][-1]
