"""Quiz mode, in which the learner works out each number before it is shown."""

from functools import partial

from nnviz.core.formula import Formula
from nnviz.core.text import Phrase
from nnviz.course.marking import Mark
from nnviz.course.misses import PREFERENCE, Misses
from nnviz.course.quiz import Quiz
from nnviz.session.frame import Frame
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.menus import Menus


class QuizMode(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.quiz: Quiz | None = None
        self._mark: Mark | None = None  # of the last answer, until the cursor moves
        self._position: object = None
        card = self.window.quiz
        card.answered.connect(self._answer)
        card.gave_up.connect(self._give_up)
        card.went_on.connect(partial(self.session.step, 1))
        card.closed.connect(self.toggle)
        card.help.chosen.connect(self.session.refresh)
        self.window.transport.quiz.clicked.connect(self.toggle)
        menus["exercises"].add_toggle(Phrase("Quiz"), self.toggle, lambda: self.quiz is not None, "Q")

    def toggle(self) -> None:
        self.quiz, self._mark = None if self.quiz else Quiz(), None
        self.session.set_quiz(self.quiz is not None)
        self.window.set_quizzing(self.quiz is not None)

    def filter_frame(self, frame: Frame) -> Frame:
        """Return the frame without the answer to its open question."""
        if self.quiz is None:
            return frame
        if (position := (frame.position.step, frame.position.phase, frame.view.picks)) != self._position:
            self._position, self._mark = position, None
        self.quiz.help = self.window.quiz.help.current
        frame = self.quiz.pose(frame)
        if not frame.hurried:
            self.window.quiz.display(self.quiz, self._mark)
        return frame

    def _answer(self, text: str) -> None:
        if self.quiz and self.quiz.question:
            self._mark = self.quiz.answer(text)
            if self._mark.verdict == "wrong":
                self._note_miss(self.quiz.question.formula)
            self.session.refresh()

    def _note_miss(self, formula: Formula) -> None:
        """Have Practice bring a miss back, if one of the network's problems asks for the same quantity."""
        from nnviz.course.practice import kind_asking, today

        letter = formula.result.symbol.base
        if kind := kind_asking(self.session.frame.setup.experiment.model, letter):
            misses = Misses(str(self.session.preferences.value(PREFERENCE, "")))
            misses.note_miss(kind, letter, today())
            self.session.preferences.setValue(PREFERENCE, str(misses))

    def _give_up(self) -> None:
        if self.quiz and self.quiz.question:
            self._note_miss(self.quiz.question.formula)
            self.quiz.give_up()
            self._mark = None
            self.session.refresh()
