"""The quiz's card: what is given, a field for the answer, and how it was marked."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from nnviz.core.markup import Node, operator, plain, row
from nnviz.core.text import Phrase, tr
from nnviz.course.marking import Mark
from nnviz.course.quiz import HELP, Quiz
from nnviz.ui.kit.typeset import Box, typeset
from nnviz.ui.kit.widgets import Segments, ToolButton, container, hbox, label, set_or_hide, translatable, vbox
from nnviz.ui.panes.cards import Card

_TRANSPORT_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Space, Qt.Key.Key_Home, Qt.Key.Key_End)


class MathsLabel(QWidget):
    """Lines of mathematics, made smaller where they would not fit."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size, self._page = size, Box()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def display(self, lines: tuple[Node, ...]) -> None:
        self._page = page = Box()
        for box in (typeset(line, self._size) for line in lines):
            page.put(box, 0, page.descent + box.ascent + 0.4 * self._size)
        self.setAccessibleName("; ".join(map(plain, lines)))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(int(self._page.width) + 2, int(self._page.descent + 0.4 * self._size))

    def paintEvent(self, event: QPaintEvent) -> None:
        wanted = self.sizeHint()
        scale = min(self.width() / wanted.width(), self.height() / max(wanted.height(), 1), 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(scale, scale)
            self._page.draw(painter, 0, 0)


class _Answer(QLineEdit):
    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)

    def inputMethodQuery(self, query: Qt.InputMethodQuery, *argument: object) -> object:
        """Keep the input method off: it would take the letters that are keys, and Space."""
        return False if query == Qt.InputMethodQuery.ImEnabled else super().inputMethodQuery(query)

    def event(self, event: QEvent) -> bool:
        """Leave the window the letters that no number has, and the transport's keys while the field is empty."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            letter = event.text().isalpha() and event.text() not in "eE"
            if letter or (event.key() in _TRANSPORT_KEYS and not self.text()):
                return False
        return super().event(event)


class QuizCard(Card):
    answered = Signal(str)
    gave_up = Signal()
    went_on = Signal()
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.score, self.comment = label(variant="muted"), label(variant="complaint", wrap=True)
        self.help = Segments(HELP)
        self.help.choose("symbols")
        self.givens, self.name, self.lead = MathsLabel(17), MathsLabel(19), label(variant="muted", wrap=True)
        self.name.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.field = translatable(_Answer(), accessibleName=Phrase("Your answer"))
        self.field.setMaxLength(40)
        self.field.returnPressed.connect(self._enter)
        self.check = ToolButton(Phrase("Check"), "primary", self._enter)
        self.show_working = ToolButton(Phrase("Show the working"), "link", self.gave_up.emit)
        self.next = ToolButton(Phrase("Next phase ›"), "primary", self.went_on.emit)
        self.asking = container(vbox(hbox(self.name, self.field), hbox(self.show_working, None, self.check)))
        close = ToolButton(None, "plain", self.closed.emit, Phrase("End the quiz")).set_text("×")
        head = hbox(label(Phrase("Quiz"), "title"), None, self.score, close)
        foot = vbox(label(Phrase("Hint"), "muted"), self.help, gap=2)
        parts = (head, self.lead, self.givens, 4, self.asking, self.comment, hbox(None, self.next))
        self.setLayout(vbox(*parts, None, foot, margin=(12, 6, 10, 10)))
        self.setMinimumWidth(220)
        self.comment.hide()
        self._key: object = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        else:
            super().keyPressEvent(event)

    def reveal(self) -> bool:
        """Give up the open question, and return whether there was one."""
        if not self.asking.isVisible():
            return False
        self.gave_up.emit()
        return True

    def _enter(self) -> None:
        self.answered.emit(self.field.text())

    def display(self, quiz: Quiz, marked: Mark | None) -> None:
        question = quiz.question
        self.score.setText(tr("{right} of {asked} right", right=quiz.right, asked=quiz.asked) if quiz.asked else "")
        right = marked is not None and marked.verdict == "right"
        set_or_hide(
            self.comment,
            tr("That was right. Now this one.") if right and question else marked.comment if marked else "",
        )
        self.comment.setProperty("variant", "praise" if right else "complaint")
        self.style().polish(self.comment)
        if question is None:
            self.lead.setText(tr("Nothing is left to work out in this phase."))
        elif question.givens is None:
            self.lead.setText(tr("The sum is long, so its numbers are put in for you."))
        else:
            self.lead.setText(tr("Work out the next number from these."))
        if question:
            self.givens.display(question.givens or ())
            self.name.display((row(question.name, operator("=")),))
        else:
            self.givens.display(())
        self.asking.setVisible(question is not None)
        self.next.setVisible(question is None)
        if (key := question.key if question else None) != self._key:
            self._key = key
            self.field.clear()
            (self.field if question else self.next).setFocus()
        elif marked:
            self.field.selectAll()
