"""Presentation mode: full screen and magnified, driven by a clicker."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QShortcut

from nnviz.core.text import Phrase
from nnviz.session.desk import Desk

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller

PANELS = {
    "sidebar": Phrase("Lesson"),
    "formula": Phrase("Formula"),
    "state 1": Phrase("State panel"),
    "curves": Phrase("Curves"),
}


def _position(desk: Desk) -> tuple[int, int]:
    return desk.player.cursor.step, desk.player.cursor.index


class Presenting(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.window = controller, controller.window
        self._entered: tuple[int, int] | None = None  # the step and phase at which the page was opened
        self.keys: list[QShortcut] = []  # that work only while presenting
        self._trained = False  # by the clicker, on this page
        for signal in (self.window.transport.leave.clicked, self.window.escaped):
            signal.connect(self.leave, Qt.ConnectionType.QueuedConnection)

    @property
    def active(self) -> bool:
        return self.window.magnifier is not None

    @property
    def chosen(self) -> list[str]:
        names = str(self.controller.preferences.value("presenting", ",".join(PANELS))).split(",")
        return [name for name in PANELS if name in names]

    def choose(self, name: str) -> None:
        self.controller.preferences.setValue("presenting", ",".join(set(self.chosen) ^ {name}))
        if self.active:
            self.window.present(self.chosen)

    def toggle(self) -> None:
        self.window.present(None if self.active else self.chosen)
        for key in self.keys:
            key.setEnabled(self.active)
        self.page_opened()

    def leave(self) -> None:
        if self.active:
            self.toggle()

    def page_opened(self) -> None:
        self._trained = False
        self.controller.trainer.send(lambda desk: setattr(self, "_entered", _position(desk)), quiet=True)

    def click(self, direction: int) -> None:
        """A clicker's key. Through a step's phases, then training, then what happened, then the next page."""
        course = self.controller.course
        if not self.active:
            course.turn_page(direction)
            return
        if direction > 0 and self.controller.quizzing.give_up():
            return
        paged, trains = course.lesson is not None, course.ends_its_run and not self._trained

        def step(desk: Desk) -> bool:
            player, cursor = desk.player, desk.player.cursor
            fresh = _position(desk) == self._entered
            if player.busy:
                player.pause()
            elif direction > 0 and (not paged or cursor.phase is not None or fresh) and len(cursor.outline()) > 1:
                player.forward("phase")
            elif direction < 0 and (not paged or (cursor.index > 0 and not fresh)):
                player.back("phase")
            elif direction > 0 and trains and not desk.run.stopped:
                self._trained = True
                player.play()
            else:
                return False
            return True

        def go_on(stepped: bool) -> None:
            if not stepped and not (direction > 0 and self.window.sidebar.lesson.reveal()):
                course.turn_page(direction)

        self.controller.send(step, go_on)
