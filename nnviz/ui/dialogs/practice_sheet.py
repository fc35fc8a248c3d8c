"""A practice problem on screen: its statement, and a row for each answer."""

from collections.abc import Sequence
from math import ceil

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from nnviz.core.formula import Line
from nnviz.core.markup import Node, plain
from nnviz.core.text import Phrase, tr
from nnviz.course.marking import Mark
from nnviz.course.problems import Entry, Sketch, name_of
from nnviz.ui.export.pages import wrapped
from nnviz.ui.export.sketch import draw_sketch, sketch_height
from nnviz.ui.kit.formulas import set_line
from nnviz.ui.kit.theme import font, theme
from nnviz.ui.kit.typeset import Box, typeset
from nnviz.ui.kit.widgets import ToolButton, hbox, label, set_or_hide, vbox

_TEXT, _MATHS = 14, 15
_PITCH, _GAP = 23, 20  # between rows of givens, and between their columns


class _Flowing(QWidget):
    """Painted type that is as tall as its width makes it."""

    def __init__(self) -> None:
        super().__init__()
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def flow(self, width: int, painter: QPainter | None) -> float:
        """Return the height at this width, and paint if there is a painter."""
        raise NotImplementedError

    def heightForWidth(self, width: int) -> int:
        return ceil(self.flow(max(width, 100), None))

    def sizeHint(self) -> QSize:
        return QSize(200, 20)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.flow(self.width(), painter)


class Question(_Flowing):
    def __init__(self, text: Sequence[str | Node]) -> None:
        super().__init__()
        self._text = tuple(text)
        self.setAccessibleName("".join(part if isinstance(part, str) else plain(part) for part in text))

    def flow(self, width: int, painter: QPainter | None) -> float:
        top = 0.0
        for line in wrapped(self._text, _TEXT, width - 12):  # a closing mark may hang over the end
            for left, part in line.parts if painter else ():
                assert painter
                if isinstance(part, Box):
                    part.draw(painter, left, top + line.ascent)
                else:
                    painter.setFont(font(_TEXT))
                    painter.setPen(theme().ink("text"))
                    painter.drawText(round(left), round(top + line.ascent), part)
            top += line.height
        return top


class Givens(_Flowing):
    """Rows of givens in columns, so that a matrix looks like one."""

    def __init__(self, rows: list[list[Node]]) -> None:
        super().__init__()
        self._rows = rows
        self.setAccessibleName("; ".join(plain(node) for nodes in self._rows for node in nodes))

    def flow(self, width: int, painter: QPainter | None) -> float:
        rows = [[typeset(node, _MATHS) for node in nodes] for nodes in self._rows]
        cell = max(box.width for boxes in rows for box in boxes) + _GAP if any(rows) else _GAP
        columns, top = max(int((width + _GAP) // cell), 1), 0
        for boxes in rows:
            for place, box in enumerate(boxes if painter else ()):
                assert painter
                box.draw(painter, place % columns * cell, top + place // columns * _PITCH + 18)
            top += ceil(len(boxes) / columns) * _PITCH if boxes else _GAP // 2
        return top


class Drawing(_Flowing):
    def __init__(self, sketch: Sketch) -> None:
        super().__init__()
        self._sketch = sketch

    def flow(self, width: int, painter: QPainter | None) -> float:
        height = sketch_height(self._sketch) + 14
        if painter:
            draw_sketch(painter, self._sketch, QRectF(10, 0, width - 20, height))
        return height


class Working(_Flowing):
    def __init__(self) -> None:
        super().__init__()
        self.lines: Sequence[Line] = ()

    def display(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        self.setAccessibleName("; ".join(plain(line.whole) for line in lines))
        self.setVisible(bool(lines))
        self.updateGeometry()

    def flow(self, width: int, painter: QPainter | None) -> float:
        top = 2.0
        for box in (set_line(line, _MATHS, width - 16) for line in self.lines):
            scale = min((width - 16) / box.width, 1)
            if painter:
                painter.save()
                painter.translate(12, top)
                painter.scale(scale, scale)
                box.draw(painter, 0, box.ascent)
                painter.restore()
            top += box.height * scale + 8
        return top


class BlankName(QWidget):
    def __init__(self, node: Node, width: int) -> None:
        super().__init__()
        self._node = node
        self.setFixedSize(width, 30)

    def paintEvent(self, event: QPaintEvent) -> None:
        box = typeset(self._node, _MATHS + 1)
        with QPainter(self) as painter:
            box.draw(painter, self.width() - box.width, 20)


def name_width(name: Node) -> int:
    return ceil(typeset(name, _MATHS + 1).width) + 2


class AnswerRow(QWidget):
    """A blank, how it was marked, and its working once that is asked for."""

    answered = Signal()
    asked = Signal()

    def __init__(self, entry: Entry, indent: int, missed_before: bool) -> None:
        super().__init__()
        self.field = QLineEdit(maxLength=40)
        self.field.setAccessibleName(plain(name_of(entry)))
        self.field.setFixedWidth(120)
        self.field.returnPressed.connect(self.answered)
        self.verdict = label(Phrase("Wrong before") if missed_before else None, "muted")
        self.show_working = ToolButton(Phrase("Show the working"), "link", self.asked.emit)
        self.comment, self.working = label(variant="complaint", wrap=True), Working()
        head = hbox(BlankName(name_of(entry), indent), self.field, self.verdict, None, self.show_working)
        self.setLayout(vbox(head, self.comment, self.working, gap=3))
        self.comment.hide()
        self.working.hide()

    def show_mark(self, marked: Mark) -> None:
        right = marked.verdict == "right"
        set_or_hide(self.comment, "" if right else marked.comment)
        self.field.setReadOnly(right)
        if right:
            self.verdict.setText("✓ " + marked.comment)
            self.verdict.setProperty("variant", "praise")
            self.style().polish(self.verdict)
            self.field.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def show_lines(self, lines: Sequence[Line], answer: Node) -> None:
        if not self.field.isReadOnly():
            self.field.setText(plain(answer))
            self.field.setReadOnly(True)
        self.working.display(lines)
        if not lines:
            self.verdict.setText(tr("It does not change."))
        self.show_working.hide()
