"""A concept question: its choices, and once one is taken, the answer and why."""

from functools import partial

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QPen, QShortcut
from PySide6.QtWidgets import QWidget

from nnviz.core.text import tr
from nnviz.course.questions import MOST_CHOICES, ConceptQuestion
from nnviz.ui.kit.theme import theme
from nnviz.ui.kit.widgets import container, hbox, label, vbox
from nnviz.ui.panes.rich_text import RichTextView


class _ChoiceButton(QWidget):
    """A choice, which a click or Enter takes."""

    taken = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mark, self.text, self.ink = label(variant="title"), RichTextView(), "border"
        self.mark.setFixedWidth(13)
        self.mark.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(hbox(self.mark, self.text, margin=(7, 4, 5, 4), gap=4))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def paintEvent(self, event: QPaintEvent) -> None:
        is_marked = self.ink != "border"
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme().ink("text" if self.hasFocus() else self.ink), 2 if is_marked else 1))
            if is_marked or self.underMouse():
                painter.setBrush(theme().ink(self.ink if is_marked else "accent", 0.1))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 6, 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.taken.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.taken.emit()
        else:
            event.ignore()


class QuestionCard(QWidget):
    taken = Signal(int)  # the place of a choice
    picture_clicked = Signal(QImage)

    def __init__(self) -> None:
        super().__init__()
        self.text, self.why, self.verdict = RichTextView(), RichTextView(), label(variant="section", wrap=True)
        self.choices = [_ChoiceButton() for _ in range(MOST_CHOICES)]
        for place, choice in enumerate(self.choices):
            choice.taken.connect(partial(self.taken.emit, place))
            QShortcut(QKeySequence(str(place + 1)), choice, choice.taken.emit)  # it works only while it is shown
        for view in (self.text, self.why):
            view.picture_clicked.connect(self.picture_clicked)
        self.explanation = container(vbox(self.verdict, self.why, margin=(8, 6, 6, 7), gap=2), "tip")
        self.setLayout(vbox(self.text, vbox(*self.choices, gap=2), self.explanation, gap=6))

    def display(self, question: ConceptQuestion, answered: bool, chosen: int | None) -> None:
        """Show a question. It may be `answered` with nothing `chosen`, as a lecturer does."""
        self.text.display(question.text)
        self.why.display(question.why)
        for place, button in enumerate(self.choices):
            button.setVisible(place < len(question.choices))
            if place < len(question.choices):
                button.text.display(question.choices[place])
                button.mark.setText(str(place + 1))
                button.setAccessibleName(f"{place + 1}. {question.choices[place].spoken}")
                button.ink = "border"
                if answered and place in (chosen, question.answer):
                    button.ink = "accent" if place == question.answer else "alarm"
                button.update()
        if chosen is None:
            self.verdict.setText(tr("THE ANSWER IS {number}", number=question.answer + 1))
        elif chosen == question.answer:
            self.verdict.setText(tr("YES, THE ANSWER IS {number}", number=question.answer + 1))
        else:
            self.verdict.setText(tr("NO, THE ANSWER IS {number}", number=question.answer + 1))
        self.explanation.setVisible(answered)
