"""A student's paper on screen. It takes answers and saves them, and cannot say which are right."""

from contextlib import suppress

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QTabWidget, QWidget

from nnviz.core.files import save_bytes
from nnviz.core.text import Phrase, tr
from nnviz.course.homework.answer_book import OpenPaper, answer_book, blank_name
from nnviz.course.homework.paper import Statement
from nnviz.course.homework.typed import number_in
from nnviz.course.problems import DECIMALS
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.choosing import ask_save
from nnviz.ui.dialogs.practice_sheet import BlankName, Drawing, Givens, Question, name_width
from nnviz.ui.kit.questions import DISCARD, YES, ask
from nnviz.ui.kit.widgets import LayoutItem, container, hbox, label, scroll_area, vbox

_MARGIN = (14, 10, 14, 10)


class AnswerDialog(Dialog):
    def __init__(self, parent: QWidget, opened: OpenPaper) -> None:
        super().__init__(parent, Phrase("My homework"), 1040, 700)
        self.path, self.paper = opened.path, opened.paper
        self.fields: list[QLineEdit] = []
        tabs, student, self.state = QTabWidget(), label(variant="heading"), label(variant="muted", wrap=True)
        tabs.setTabBarAutoHide(True)
        tabs.setDocumentMode(True)
        student.setText(str(self.paper.student)[:60])
        for number, statement in enumerate(self.paper.statements, 1):
            page = container(hbox(self._statement(statement), self._blanks(statement), gap=10))
            tabs.addTab(page, tr("Problem {number}", number=number))
        for number, field in enumerate(self.fields, 1):
            field.setText(opened.answers.get(number, ""))
            field.textChanged.connect(self._show_state)
            field.returnPressed.connect(field.focusNextChild)
        self._saved = self.answers
        QShortcut(QKeySequence.StandardKey.Save, self).activated.connect(self.save)
        foot = hbox(self.state, push_button(Phrase("Close"), self.reject), push_button(Phrase("Save"), self.save))
        foot.setStretch(0, 1)
        layout = vbox(student, tabs, self.error_label, foot, margin=12, gap=8)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._show_state()
        self.fields[0].setFocus()

    @property
    def answers(self) -> dict[int, str]:
        return {number: text for number, field in enumerate(self.fields, 1) if (text := field.text().strip())}

    def _statement(self, statement: Statement) -> QWidget:
        title = label(variant="heading", wrap=True)
        title.setText(statement.title)
        drawing = [Drawing(statement.sketch)] if statement.sketch else []
        parts = (title, Question(statement.question), 4, label(Phrase("Given"), "title"), Givens(statement.givens))
        return scroll_area(container(vbox(*parts, *drawing, None, margin=_MARGIN), "card"))

    def _blanks(self, statement: Statement) -> QWidget:
        advice = label(variant="muted", wrap=True)
        message = Phrase("Round to {decimals} decimal places where needed, and carry more as you work.")
        advice.setText(tr(message, decimals=DECIMALS))
        parts: list[LayoutItem] = [label(Phrase("To find"), "title"), advice]
        indent, step = max(name_width(name) for _, name in statement.blanks), ""
        for heading, name in statement.blanks:
            if heading != step:
                parts.append(section := label(variant="section"))
                section.setText(step := heading)
            self.fields.append(field := QLineEdit())
            number = label(variant="muted")
            number.setText(f"Q{len(self.fields)}")
            number.setFixedWidth(40)
            field.setAccessibleName(f"{number.text()} {blank_name(heading, name)}")
            field.setFixedWidth(150)
            parts.append(hbox(number, BlankName(name, indent), field, None))
        return scroll_area(container(vbox(*parts, None, margin=_MARGIN, gap=4), "card"))

    def _show_state(self) -> None:
        answers = self.answers
        parts = [tr("Answered: {count} of {total}", count=len(answers), total=len(self.fields))]
        if unread := [f"Q{number}" for number, text in answers.items() if number_in(text) is None]:
            parts.append(tr("Not a number: {questions}", questions=", ".join(unread)))
        if answers != self._saved:
            parts.append(tr("Not saved yet"))
        elif answers:
            parts.append(tr("Hand in “{name}”.", name=self.path.name))
        self.state.setText(" · ".join(parts))

    def _is_ours(self) -> bool:
        """Return whether the file is as nnviz wrote it. Another program's may hold the student's own working."""
        with suppress(OSError):
            return self.path.read_bytes() == answer_book(self.paper, self._saved)
        return False

    def save(self) -> bool:
        path = self.path if self._is_ours() else ask_save(self, f"{self.path.stem}-nnviz", ".xlsx")
        if path is None or not self.try_to(lambda: save_bytes(answer_book(self.paper, self.answers), path)):
            return False
        self.path, self._saved = path, self.answers
        self._show_state()
        return True

    def may_close(self) -> bool:
        if self.answers == self._saved:
            return True
        answer = ask(self, tr("Save your answers first?"), [], {YES: tr("Save"), DISCARD: tr("Discard them")})
        return answer == DISCARD or (answer == YES and self.save())

    def reject(self) -> None:
        if self.may_close():
            super().reject()
