"""The monkey itself: how it makes a move and notices a fault, and how it uses a control."""

from functools import partial
from random import Random

from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nnviz.ui.views.canvas.view import NetworkView
from nnviz.ui.views.plot import PlotView
from tools.driver import LEFT, PLAIN
from tools.monkey.replies import Replies

TYPED = ("0", "1", "-1", "0.5", "-3", "40", "1e9", "", "king")
_FILES = {
    "roster.csv": "学号,姓名\n001,甲\n002,<b>Ann\n",
    "table.csv": "a,b,class\n" + "".join(f"{k % 5}.5,{k * k % 7},{'pq'[k % 2]}\n" for k in range(24)),
    "numbers.txt": "step,quantity,values\n1,w,0.1,0.2,0.3\n",
}


def visible(parent, kind):
    return [child for child in parent.findChildren(kind) if child.isVisible() and child.isEnabled()]


class Monkey:
    """Makes moves, which are functions of it. With `extremes`, a setting may go to its limit, and a step take seconds.

    It takes over the questions that the window asks, by `patch`, and keeps its files in `folder`.
    """

    def __init__(self, app, folder, seed, patch=setattr, extremes=False):
        self.app, self.window, self.session = app, app.window, app.session
        self.random, self.trail, self.faults = Random(seed), [], []
        self.choice, self.extremes = self.random.choice, extremes
        self.folder = folder / "files"
        self.folder.mkdir()
        for name, text in _FILES.items():
            (self.folder / name).write_text(text, "utf-8")
        self.replies = Replies(self.folder, self.random, patch)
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
        """Make a move. Unless it is to `wait`, the next comes before the window has heard of it."""
        self.trail[:] = [*self.trail[-60:], move.__name__]
        move(self)
        self.replies.clear()
        if wait:
            self.app.settle()
        if self.faults:
            raise AssertionError(f"{self.app.frame.setup.experiment.model} after {self.trail}") from self.faults[0]
        assert self.window.banner.topic != "fault", (self.app.complaint, self.trail)

    def view(self):
        if self.window.network.shows_code and not self.window.open_states:
            self.window.network.turn(False)
        cards = [self.window.network, *self.window.network.pair.cards, *self.window.open_states]
        views = [view for card in cards if card.view.isVisible() for view in card.view.views]
        return self.choice(views or [self.window.curves.plot])

    def spot(self, view):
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

    def drag(self, widget, start):
        points = [
            (start + QPointF(self.random.gauss(0, far), self.random.gauss(0, far))).toPoint() for far in (0, 20, 80)
        ]
        QTest.mousePress(widget, LEFT, PLAIN, points[0])
        for point in points[1:]:
            QTest.mouseMove(widget, point)
        QTest.mouseRelease(widget, LEFT, PLAIN, points[-1])

    def choose(self, combo):
        if combo.count():
            combo.setCurrentIndex(self.random.randrange(combo.count()))
            self.trail.append(f"{combo.accessibleName()}: {combo.currentText()}")
            combo.activated.emit(combo.currentIndex())

    def type_into(self, dialog):
        cells, text = dialog.cells, self.choice(TYPED)
        if cells.rows and cells.editable:
            cells.setData(cells.index(self.random.randrange(cells.rows), self.random.randrange(cells.editable)), text)
            self.trail.append(text)
            self.app.settle()
