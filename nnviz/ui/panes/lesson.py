"""A lesson's page."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from nnviz.core.text import Phrase, tr
from nnviz.course.lessons import Lesson, Page
from nnviz.course.questions import ConceptQuestion
from nnviz.engine.opening import is_experiment
from nnviz.session.script import Cue
from nnviz.ui.kit.widgets import ToolButton, container, hbox, label, scroll_area, set_or_hide, vbox
from nnviz.ui.panes.question import QuestionCard
from nnviz.ui.panes.rich_text import Enlargement, RichTextView

_MOST_DOTS = 12


class LessonPane(QWidget):
    turned = Signal(int)
    restarted = Signal()
    revealed = Signal()
    study_asked = Signal(str)  # a bundled study, by its name
    file_asked = Signal(object)  # a study's file

    def __init__(self) -> None:
        super().__init__()
        self.lesson: Lesson | None = None
        self.page = 0
        self.where, self.title = label(variant="small", wrap=True), label(variant="heading", wrap=True)
        self.text, self.watch, self.attempt, self.then = (RichTextView() for _ in range(4))
        self.card = QuestionCard()
        self.asked: int | None = None  # the place of the question that is shown instead of the page's text
        self._answers: dict[int, int | None] = {}  # the choice that was taken, for each question that is answered
        self._content: Page | None = None
        self._cue: Cue | None = None
        self._scripted = False  # whether it was a beat that asked the question
        self._studied = False  # whether the page's study has been opened
        self.card.taken.connect(self.answer)
        self.restarted.connect(self._forget_answers)
        for view in (self.text, self.watch, self.attempt, self.then, self.card):
            view.picture_clicked.connect(self._enlarge)
        self.question = ToolButton(Phrase("A question"), "link", self.next_question, Phrase("Test yourself (C)"))
        self.to_text = ToolButton(Phrase("‹ The page"), "link", lambda: self.ask(None))
        self.to_next = ToolButton(Phrase("Next question ›"), "link", self.next_question)
        self.what_happened = ToolButton(Phrase("What happened?"), "link", self.reveal)
        self.study = ToolButton(Phrase("Compare many runs"), "link", self._ask_for_study)
        self.sections = {
            paragraph: container(vbox(label(heading, "section"), paragraph, margin=(8, 6, 6, 7), gap=2), "tip")
            for paragraph, heading in (
                (self.watch, Phrase("WATCH")),
                (self.attempt, Phrase("TRY")),
                (self.then, Phrase("WHAT HAPPENED")),
            )
        }
        heading = vbox(self.where, self.title, gap=1)
        links = hbox(self.what_happened, None, self.question, gap=0)
        self.reading = container(vbox(self.text, *self.sections.values(), links, hbox(self.study, None), gap=7))
        self.asking = container(vbox(self.card, hbox(self.to_text, None, self.to_next, gap=0), gap=4))
        self.area = scroll_area(container(vbox(self.reading, self.asking, None, gap=7)))
        # The range changes once the layout has made room for what was revealed.
        self.area.verticalScrollBar().rangeChanged.connect(self._scroll_to_latest, Qt.ConnectionType.QueuedConnection)
        self.previous = ToolButton(Phrase("‹ Back"), "boxed", lambda: self.turned.emit(-1))
        self.following = ToolButton(Phrase("Next ›"), "primary", lambda: self.turned.emit(1))
        self.again = ToolButton(
            Phrase("Start over"), "link", self.restarted.emit, Phrase("Set this page's experiment up again")
        )
        self.beat = label(wrap=True)  # how far the page's script has got
        self.beat.hide()
        turning = hbox(self.previous, None, self.again, None, self.following, gap=0)
        self.setLayout(vbox(heading, self.area, self.beat, turning))

    def display(self, lesson: Lesson, number: int) -> None:
        self.lesson, self.page, page = lesson, number, lesson.pages[number]
        self.where.setText(f"{lesson.title} · {number + 1} / {len(lesson.pages)}")
        self.text.display(page.text)
        for (paragraph, section), words in zip(
            self.sections.items(), (page.watch, page.attempt, page.then), strict=True
        ):
            paragraph.display(words)
            section.setVisible(bool(str(words)) and paragraph is not self.then)
        self.what_happened.setVisible(bool(str(page.then)))
        self.study.setVisible(bool(page.study))
        self.show_beat(0, 0, "")
        self.previous.setEnabled(number > 0)
        self.question.setVisible(bool(page.questions))
        if page is not self._content:
            self._content, self._studied = page, False
            self._forget_answers()
        self._show_question()

    def _ask_for_study(self) -> None:
        name = self.lesson.pages[self.page].study if self.lesson else ""
        self._studied = True
        if is_experiment(name):
            self.file_asked.emit(Path(name))
        elif name:
            self.study_asked.emit(name)

    def advance_study(self) -> bool:
        """Ask for the page's study, and return False if it has none or that was done on this visit."""
        if self._studied or not (self.lesson and self.lesson.pages[self.page].study):
            return False
        self._ask_for_study()
        return True

    def keeps_secret(self, fault: str) -> bool:
        """Return whether the page is about this fault, and has yet to say so or needs the room for two runs."""
        page = self.lesson.pages[self.page] if self.lesson else None
        return bool(page and fault in page.reveals and (page.versus or not self.what_happened.isHidden()))

    def show_beat(self, number: int, count: int, changes: str) -> None:
        """Show a dot for each beat once one has been played, and the settings that they have changed."""
        dots = "●" * number + "○" * (count - number) if count <= _MOST_DOTS else f"{number} / {count}"
        set_or_hide(self.beat, f"{dots}  {changes}" if number else "")

    def conceal(self) -> None:
        """Hide what happened again."""
        if not self.sections[self.then].isHidden():
            self.sections[self.then].hide()
            self.what_happened.show()
            self._scroll_to_latest()
            self.revealed.emit()

    def reveal(self) -> bool:
        """Show what happened, and return whether that was still hidden."""
        if self.what_happened.isHidden():
            return False
        self.what_happened.hide()
        self.sections[self.then].show()
        self._scroll_to_latest()
        self.revealed.emit()
        return True

    def _scroll_to_latest(self) -> None:
        """Bring what was revealed into sight. The page scrolls by whole sections, so that no line is cut in half."""
        latest = self.sections[self.then] if self.asked is None else self.card.explanation
        content, room = self.area.widget(), self.area.viewport().height()
        assert content
        top, least = latest.mapTo(content, QPoint()).y(), 0
        if self.asked is None and latest.isVisible():
            excess = self.reading.heightForWidth(content.width()) - room
            tops = [0, *(each.y() for each in self.sections.values() if each.isVisible())]
            top = next((each for each in tops if each >= excess), top)
            least = top + room if top else 0
        content.setMinimumHeight(least)
        if latest.isVisible():
            self.area.verticalScrollBar().setValue(top)

    def _enlarge(self, picture: QImage) -> None:
        Enlargement(self.window(), picture)

    # Questions

    @property
    def _questions(self) -> tuple[ConceptQuestion, ...]:
        return self._content.questions if self.lesson and self._content else ()

    def ask(self, place: int | None) -> None:
        """Show a question, or with None the page's text."""
        self.asked, self._scripted = place, False
        self._show_question()

    def next_question(self) -> None:
        """Show the next question, and after the last the page's text."""
        place = 0 if self.asked is None else self.asked + 1
        self.ask(place if place < len(self._questions) else None)

    def answer(self, choice: int | None = None) -> None:
        """Show the answer to the open question. Only the first choice counts."""
        if self.asked is not None and self.asked not in self._answers:
            self._answers[self.asked] = choice
            self._show_question()

    def advance_question(self) -> bool:
        """Answer the open question, or ask the first that has no answer yet. Return False if none is left."""
        waiting = [place for place in range(len(self._questions)) if place not in self._answers]
        if not (waiting and self.isVisible()):
            return False
        if self.asked in waiting:
            self.answer()
        else:
            self.ask(waiting[0])
        return True

    def click_question(self, direction: int) -> bool:
        """Give a clicker's key to an open question that no beat asked. Return whether it was used up."""
        if self.asked is None or self._scripted or not self.isVisible():
            return False
        if direction > 0 and self.asked not in self._answers:
            self.answer()
        elif direction > 0:
            self.ask(None)
            return False
        elif self.asked in self._answers:
            del self._answers[self.asked]
            self._show_question()
        else:
            self.ask(self.asked - 1 if self.asked else None)
        return True

    def follow(self, cue: Cue) -> None:
        """Show the question and the answers that go with a script's latest beat."""
        if cue is self._cue:
            return
        self._cue = cue
        for place in (beat.answer - 1 for beat in (cue.script.opening, *cue.script.beats) if beat.answer):
            if place + 1 in cue.answered:
                self._answers.setdefault(place, None)
            else:
                self._answers.pop(place, None)
        if cue.question or self._scripted:
            self.ask(cue.question - 1 if cue.question else None)
            self._scripted = bool(cue.question)

    def _forget_answers(self) -> None:
        self._answers.clear()
        self.ask(None)

    def _show_question(self) -> None:
        place, count = self.asked, len(self._questions)
        self.reading.setVisible(place is None)
        self.asking.setVisible(place is not None)
        if place is None:
            self.title.setText(str(self._content.title) if self._content else "")
        else:
            self.title.setText(tr("Question {number}", number=place + 1) if count > 1 else tr("A question"))
            self.card.display(self._questions[place], place in self._answers, self._answers.get(place))
            self.to_next.setVisible(place + 1 < count)
        self.area.verticalScrollBar().setValue(0)
        self._scroll_to_latest()
