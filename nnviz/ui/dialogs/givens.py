"""The sheet into which a problem's givens are typed: a labelled field for each cell."""

from collections.abc import Mapping, Sequence
from math import ceil

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QLineEdit, QWidget

from nnviz.core.markup import Node
from nnviz.course.problem_form import Cell, Grid, Place
from nnviz.ui.kit.typeset import typeset
from nnviz.ui.kit.widgets import hbox, label, tooltip, vbox

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _SymbolLabel(QWidget):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node
        box = typeset(node, 14)
        self.setFixedSize(QSize(ceil(box.width) + 6, max(ceil(box.height) + 2, 24)))

    def paintEvent(self, event: QPaintEvent) -> None:
        box = typeset(self._node, 14)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            box.draw(painter, 5, (self.height() - box.height) / 2 + box.ascent)


class Field(QLineEdit):
    """One cell. It leaves a paste, and the keys that move between cells, to its sheet."""

    entered = Signal(object, str)  # its place, and a text that was typed or pasted
    moved = Signal(object, int)  # its place, and the key

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place
        self.editingFinished.connect(self.commit)

    def commit(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.entered.emit(self.place, self.text())

    def mark(self, wrong: bool) -> None:
        if wrong != bool(self.property("wrong")):
            self.setProperty("wrong", wrong)
            self.style().polish(self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        replaces_all = self.selectedText() == self.text()
        if event.matches(QKeySequence.StandardKey.Paste) and replaces_all:
            self.entered.emit(self.place, QApplication.clipboard().text())
        elif event.key() in (*_ENTER, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Tab):
            self.moved.emit(self.place, event.key())
        else:
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Take Tab as a key, since the next cell may only come to be once this one is entered."""
        return False if forward else super().focusNextPrevChild(forward)


class GivensSheet(QWidget):
    """Grids of fields. A field outlives a change of layout, and so keeps the focus."""

    entered = Signal(object, str)
    moved = Signal(object, int)

    def __init__(self, field_width: int = 58) -> None:
        super().__init__()
        self.fields: dict[Place, Field] = {}
        self._field_width = field_width
        self._shape: object = None
        self._labels: list[QWidget] = []
        self._tables: list[QGridLayout] = []  # they are emptied and filled again, never deleted
        self._column = vbox(gap=7)
        self.setLayout(hbox(self._column, None))

    def display(self, grids: Sequence[Grid], texts: Mapping[Place, str]) -> None:
        shape = [(g.title, g.row_names, [[c and (c.place, c.label) for c in row] for row in g.rows]) for g in grids]
        if shape != self._shape:
            self._shape = shape
            self._build(grids)
        for cell in (cell for grid in grids for cell in grid.cells):
            field = self.fields[cell.place]
            field.setPlaceholderText(cell.blank)
            if not field.isModified() and field.text() != texts.get(cell.place, ""):
                field.setText(texts.get(cell.place, ""))
                field.setCursorPosition(0)

    def _build(self, grids: Sequence[Grid]) -> None:
        for table in self._tables:
            for widget in (*self.fields.values(), *self._labels):
                table.removeWidget(widget)
        wanted = {cell.place for grid in grids for cell in grid.cells}
        gone = [self.fields.pop(place) for place in list(self.fields) if place not in wanted]
        for widget in (*gone, *self._labels):
            widget.blockSignals(True)
            widget.hide()
            widget.deleteLater()
        self._labels = []
        while len(self._tables) < len(grids):
            self._tables.append(QGridLayout())
            self._tables[-1].setSpacing(3)
            self._column.addLayout(self._tables[-1])
        for table, grid in zip(self._tables, grids, strict=False):
            self._fill(table, grid)

    def _text(self, text: str, variant: str) -> QWidget:
        made = label(variant=variant)
        made.setText(text)
        self._labels.append(made)
        return made

    def _fill(self, table: QGridLayout, grid: Grid) -> None:
        end = 2 * len(grid.rows[0]) + 1
        if grid.title:
            table.addWidget(self._text(grid.title, "section"), 0, 0, 1, end + 1)
        for r, row in enumerate(grid.rows, 1):
            if grid.row_names:
                table.addWidget(self._text(grid.row_names[r - 1], "small"), r, 0)
            for c, cell in enumerate(row):
                if cell:
                    table.addWidget(self._name(cell, c), r, 2 * c + 1, _RIGHT)
                    table.addWidget(self._field(cell, bool(grid.title)), r, 2 * c + 2, Qt.AlignmentFlag.AlignLeft)
        for column in range(max(table.columnCount(), end + 1)):
            table.setColumnStretch(column, column == end)

    def _name(self, cell: Cell, column: int) -> QWidget:
        if isinstance(cell.label, str):
            name = self._text(cell.label, "muted")
            name.setContentsMargins(6 if column else 0, 0, 2, 0)
            return name
        self._labels.append(_SymbolLabel(cell.label))
        return self._labels[-1]

    def _field(self, cell: Cell, may_be_wide: bool) -> Field:
        if cell.place not in self.fields:
            field = self.fields[cell.place] = Field(cell.place)
            field.entered.connect(self.entered)
            field.moved.connect(self.moved)
        field = self.fields[cell.place]
        is_words = any(letter.isalpha() for letter in cell.blank)
        field.setFixedWidth(170 if cell.whole and (may_be_wide or is_words) else self._field_width)
        field.setAccessibleName(cell.name)
        field.setToolTip(tooltip(cell.help).replace("white-space:pre", ""))
        return field
