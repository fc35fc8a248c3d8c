"""Runs quiz mode in the window."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from nnviz.course.marking import Mark
from nnviz.course.quiz import Quiz
from nnviz.session.frame import Frame

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller


class Quizzing(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.card = controller, controller.window.quiz
        self.quiz: Quiz | None = None
        self._marked: Mark | None = None
        self._at: object = None
        self.card.answered.connect(self._answer)
        self.card.gave_up.connect(self.give_up)
        self.card.went_on.connect(lambda: controller.step(1, "phase"))
        self.card.closed.connect(self.toggle)
        controller.window.transport.quiz.clicked.connect(self.toggle)
        self.card.help.chosen.connect(lambda: controller.redisplay())

    def toggle(self) -> None:
        self.quiz, self._marked = None if self.quiz else Quiz(), None
        asking = self.quiz is not None
        self.controller.window.set_quizzing(asking)
        self.controller.send(lambda desk: desk.set_quiz(asking))
        self.controller.ask_for_panels()

    def posed(self, frame: Frame) -> Frame:
        """The frame as it may be shown."""
        if self.quiz is None:
            return frame
        if (at := (frame.position.step, frame.position.phase, frame.view.picks)) != self._at:
            self._at, self._marked = at, None
        self.quiz.help = self.card.help.current
        frame = self.quiz.pose(frame)
        if not frame.hurried:
            self.card.display(self.quiz, self._marked)
        return frame

    def _answer(self, text: str) -> None:
        if self.quiz and self.quiz.question:
            self._marked = self.quiz.answer(text)
            self.controller.redisplay()

    def give_up(self) -> bool:
        """Whether there was a question to show the working of."""
        if not (self.quiz and self.quiz.question):
            return False
        self.quiz.give_up()
        self._marked = None
        self.controller.redisplay()
        return True
