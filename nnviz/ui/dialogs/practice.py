"""The Practice window: a problem on the left, and the learner's answers on the right."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from nnviz.core.text import Phrase, tr
from nnviz.course.practice import MIXED, Attempt, Practice, kinds
from nnviz.course.problems import DECIMALS, given_rows, name_of
from nnviz.course.wording import wording
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.practice_sheet import AnswerRow, Drawing, Givens, Question, name_width
from nnviz.ui.kit.widgets import (
    Combo,
    LayoutItem,
    ToolButton,
    container,
    hbox,
    label,
    scroll_area,
    translatable,
    vbox,
)

_MARGIN = (14, 10, 14, 10)
_NO_CANVAS = Phrase("This problem is not a whole network, so it cannot be opened on the canvas.")


class PracticeDialog(Dialog):
    recorded = Signal(object)  # the misses, whenever they may have changed
    opened = Signal(object)  # an experiment, for the canvas

    def __init__(self, parent: QWidget, practice: Practice, notation: Callable[[], str]) -> None:
        super().__init__(parent, Phrase("Practice"), 1120, 760)
        self.practice, self._current_notation, self._notation = practice, notation, notation()
        self.rows: list[AnswerRow] = []
        self.kind = translatable(Combo(34), accessibleName=Phrase("Kind of problem"))
        self.kind.activated.connect(lambda: self.another())
        self.review = ToolButton(None, "boxed", self._review)
        self.next = ToolButton(Phrase("Another one"), "primary", self.another)
        self.forget = ToolButton(Phrase("Forget my mistakes"), "link", self._forget)
        self.check = push_button(Phrase("Check all"), self.check_all)
        self.canvas = push_button(Phrase("Open on the canvas"), self._open)
        self.score = label(variant="muted")
        self.statement, self.answers = scroll_area(QWidget()), scroll_area(QWidget())
        head = hbox(self.kind, self.next, None, self.forget, self.review)
        foot = hbox(self.canvas, None, self.score, self.check, gap=12)
        self.setLayout(vbox(head, hbox(self.statement, self.answers, gap=10), foot, margin=12, gap=10))

    @property
    def attempt(self) -> Attempt:
        assert self.practice.attempt
        return self.practice.attempt

    def choose(self, kind: str) -> None:
        self._list_kinds(kind)
        self.another()

    def another(self) -> None:
        self._set(self.practice.next_kind(self.kind.value))

    def refresh(self) -> None:
        """Word the problem again, after a change of language."""
        self._list_kinds(self.kind.value)
        self._show_statement()
        self._show_record()

    def check_all(self) -> None:
        for number, row in enumerate(self.rows):
            if row.field.text().strip():
                self._mark(number)
        self._move_on(0)

    def _list_kinds(self, current: str) -> None:
        titles = {name: str(template.title) for name, template in kinds().items()}
        self.kind.set_options({MIXED: tr("All kinds, and my mistakes"), **titles}, current)

    def _set(self, kind: str) -> None:
        self._notation = self._current_notation()
        self.practice.start(self.practice.new_problem(kind, self._notation))
        self._show_statement()
        self._show_blanks()
        self._show_record()
        whole = self.attempt.problem.experiment is not None
        self.canvas.setEnabled(whole)
        self.canvas.setToolTip("" if whole else tr(_NO_CANVAS))
        self.rows[0].field.setFocus()

    def _show_statement(self) -> None:
        problem, title = self.attempt.problem, label(variant="heading", wrap=True)
        title.setText(str(problem.template.title))
        question = Question(wording(str(problem.template.question), self._notation))
        drawing = [Drawing(problem.sketch)] if problem.sketch else []
        parts = (title, question, 4, label(Phrase("Given"), "title"), Givens(given_rows(problem)), *drawing, None)
        self.statement.setWidget(container(vbox(*parts, margin=_MARGIN), "card"))

    def _show_blanks(self) -> None:
        problem, blanks = self.attempt.problem, self.attempt.key.blanks
        missed = self.practice.due().get(problem.template.name, [])
        advice = label(variant="muted", wrap=True)
        message = Phrase("Type an answer and press Enter. Keep {decimals} decimal places, or type a fraction.")
        advice.setText(tr(message, decimals=DECIMALS))
        parts: list[LayoutItem] = [label(Phrase("To find"), "title"), advice]
        indent, self.rows = max(name_width(name_of(blank.entry)) for blank in blanks), []
        for number, blank in enumerate(blanks):
            if len(problem.parts) > 1 and (not number or blanks[number - 1].step != blank.step):
                parts.append(heading := label(variant="section"))
                heading.setText(problem.parts[blank.step].heading)
            row = AnswerRow(blank.entry, indent, self.attempt.letter(number) in missed)
            row.answered.connect(partial(self._answer, number))
            row.asked.connect(partial(self._reveal, number))
            self.rows.append(row)
            parts.append(row)
        self.answers.setWidget(container(vbox(*parts, None, margin=_MARGIN, gap=4), "card"))
        # Tab goes down the answers, as on a form, and only then to their links.
        order = [self.next, *(row.field for row in self.rows), self.check, *(row.show_working for row in self.rows)]
        for before, after in pairwise(order):
            self.setTabOrder(before, after)

    def _show_record(self) -> None:
        tries, due = self.attempt.first_tries, sum(map(len, self.practice.due().values()))
        message = Phrase("{right} of {count} right at the first try")
        self.score.setText(tr(message, right=sum(tries.values()), count=len(self.rows)) if tries else "")
        self.review.set_text(tr("Review my mistakes ({count})", count=due)).setVisible(due > 0)
        self.forget.setVisible(len(self.practice.misses) > 0)

    def _record(self) -> None:
        self._show_record()
        self.recorded.emit(self.practice.misses)

    def _mark(self, number: int) -> None:
        if number not in self.attempt.settled:
            self.rows[number].show_mark(self.practice.answer(number, self.rows[number].field.text()))
            self._record()

    def _answer(self, number: int) -> None:
        self._mark(number)
        self._move_on(number)

    def _reveal(self, number: int) -> None:
        self.rows[number].show_lines(self.practice.reveal(number), self.attempt.key.blanks[number].entry.shown)
        self._record()
        self._move_on(number, seen=self.rows[number])

    def _move_on(self, start: int, seen: AnswerRow | None = None) -> None:
        """Go to the first open blank from here, or else to the next problem's button."""
        order = [*range(start, len(self.rows)), *range(start)]
        row = next((self.rows[number] for number in order if number not in self.attempt.settled), None)
        if row:
            row.field.setFocus()
            row.field.selectAll()
        else:
            self.next.setFocus()
        if shown := seen or row:  # once the layout has made room for its comment or working
            QTimer.singleShot(30, shown, lambda: self.answers.ensureWidgetVisible(shown, 0, 40))

    def _review(self) -> None:
        """Set a fresh problem of the kind whose miss has waited longest."""
        if kind := next(iter(self.practice.due()), None):
            self._list_kinds(MIXED if self.kind.value == MIXED else kind)
            self._set(kind)

    def _forget(self) -> None:
        self.practice.misses.clear()
        self._record()

    def _open(self) -> None:
        self.opened.emit(self.attempt.problem.experiment)
