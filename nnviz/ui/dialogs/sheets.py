"""Tables of any size in a Qt view: cells are worded only as they come into sight."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QMimeData, QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemDelegate, QApplication

from nnviz.core.arrays import Array
from nnviz.core.text import shown
from nnviz.data.table import Table, number_text
from nnviz.ui.dialogs.copying import pasted
from nnviz.ui.dialogs.table_view import TableView, WholeNumbers
from nnviz.ui.kit.theme import font, theme
from nnviz.ui.kit.widgets import tooltip

Role = Qt.ItemDataRole
Hint = QAbstractItemDelegate.EndEditHint
_ROOT = QModelIndex()


class Cells(QAbstractTableModel):
    """A table model whose subclass words the cells. Edits are only announced: they come back as new contents."""

    entered = Signal(int, int, object)  # a corner, and rows of text
    grows = False  # ends in a blank row, which becomes a real one when it is typed into

    def __init__(self) -> None:
        super().__init__()
        self.rows, self.headings, self.editable = 0, list[str](), 0

    def text(self, row: int, column: int) -> str:
        raise NotImplementedError

    def ink(self, row: int, column: int) -> str:
        return "text"

    def row_name(self, row: int) -> str:
        return str(row + 1)

    def reshape(self, rows: int, headings: list[str], editable: int, grows: bool = False) -> None:
        """Take a new shape. Under the same headings, the selection and any cell being typed are kept."""
        if (headings, grows) != (self.headings, self.grows):
            self.beginResetModel()
            self.rows, self.headings, self.editable, self.grows = rows, headings, editable, grows
            self.endResetModel()
            return
        if rows > self.rows:
            self.beginInsertRows(_ROOT, self.rowCount(), rows + grows - 1)
            self.rows = rows
            self.endInsertRows()
        elif rows < self.rows:
            self.beginRemoveRows(_ROOT, rows + grows, self.rowCount() - 1)
            self.rows = rows
            self.endRemoveRows()
        self.editable = editable
        if self.rowCount() and headings:
            self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, self.rowCount() - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, len(headings) - 1))

    def rowCount(self, parent: Any = _ROOT) -> int:
        return self.rows + self.grows

    def columnCount(self, parent: Any = _ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return self.row_name(section) if section < self.rows else "+"
        return self.headings[section] if section < len(self.headings) else None

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if index.row() >= self.rows:
            return "" if role in (Role.DisplayRole, Role.EditRole) else None
        if role in (Role.DisplayRole, Role.EditRole):
            return self.text(index.row(), index.column())
        if role == Role.ToolTipRole:
            return tooltip(self.text(index.row(), index.column()))
        if role == Role.ForegroundRole:
            return theme().ink(self.ink(index.row(), index.column()))
        return font(13, True) if role == Role.FontRole and self.ink(index.row(), index.column()) == "accent" else None

    def flags(self, index: Any) -> Qt.ItemFlag:
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if index.column() < self.editable else Qt.ItemFlag(0))

    def setData(self, index: Any, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.data(index):
            self.entered.emit(index.row(), index.column(), [[value]])
        return True


class TableCells(Cells):
    """A table, and any answers to its right."""

    def display(self, table: Table, editable: bool = False, answers: Mapping[str, Array] | None = None) -> None:
        self.table, self.answers = table, list((answers or {}).values())
        headings = [*(shown(column.name) for column in table.columns), *(answers or {})]
        self.reshape(len(table), headings, len(table.columns) * editable, grows=editable)

    def text(self, row: int, column: int) -> str:
        if column >= len(self.table.columns):
            answers = self.answers[column - len(self.table.columns)]
            answer = answers[row] if row < len(answers) else None
            if answer is None or answer is np.ma.masked:
                return ""
            return f"{answer + 0.0:.6g}" if isinstance(answer, float | np.floating) else str(answer)
        if self.table.written:
            return str(self.table.written[column][row])
        value = self.table.values(column, slice(row, row + 1))[0]
        return number_text(value) if isinstance(value, float) else value or ""

    def ink(self, row: int, column: int) -> str:
        if column >= len(self.table.columns):
            return "accent" if column == len(self.table.columns) else "muted"
        return {"ignored": "muted", "target": "text" if self.answers else "accent"}.get(
            self.table.columns[column].role, "text"
        )


class _Typing(WholeNumbers):
    def setEditorData(self, editor: Any, index: Any) -> None:
        """Leave alone what is being typed, when the answer to the last edit arrives."""
        if not editor.isModified():
            super().setEditorData(editor, index)


class CellTable(TableView):
    """Takes typed and pasted cells as a spreadsheet does."""

    filled = Signal()  # Enter was pressed in the last cell

    def __init__(self, cells: Cells) -> None:
        super().__init__()
        self.cells = cells
        self._tabbed_from: int | None = None  # the column where a row of Tabs began
        cells.setParent(self)
        self.setModel(cells)
        self.setItemDelegate(_Typing(self))
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setDefaultSectionSize(96)
        cells.modelReset.connect(self.widen_columns)

    def filled_rows(self) -> int:
        return self.cells.rows

    def currentChanged(self, current: Any, previous: Any) -> None:
        super().currentChanged(current, previous)
        self._tabbed_from = None

    def closeEditor(self, editor: Any, hint: Hint) -> None:
        at, first = self.currentIndex(), self._tabbed_from
        super().closeEditor(editor, Hint.NoHint if hint in (Hint.SubmitModelCache, Hint.EditNextItem) else hint)
        if hint == Hint.SubmitModelCache:
            self._move_down()
        elif hint == Hint.EditNextItem and at.column() + 1 < self.cells.editable:
            self.setCurrentIndex(at.siblingAtColumn(at.column() + 1))
            self._tabbed_from = at.column() if first is None else first
        elif hint == Hint.EditNextItem:
            self.setCurrentIndex(self.cells.index(at.row() + 1, 0))

    def _move_down(self) -> None:
        """Go to the cell below, or else to the top of the next column. The last cell stays current."""
        at = self.currentIndex()
        column = at.column() if self._tabbed_from is None else self._tabbed_from
        if at.row() + 1 < self.cells.rowCount():
            self.setCurrentIndex(self.cells.index(at.row() + 1, column))
        elif not self.cells.grows and at.column() + 1 < self.cells.columnCount():
            self.setCurrentIndex(self.cells.index(0, at.column() + 1))
        elif not self.cells.grows:
            self.filled.emit()

    def keyboardSearch(self, search: str) -> None:
        """Do nothing: typing must not jump to a cell that begins alike, and then overwrite it."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        at = self.currentIndex()
        editable = at.isValid() and at.column() < self.cells.editable
        if editable and event.matches(QKeySequence.StandardKey.Paste):
            if block := pasted(QApplication.clipboard().mimeData() or QMimeData()):
                self.cells.entered.emit(at.row(), at.column(), block)
        elif editable and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self.state() != self.State.EditingState:  # an open cell closes by itself, and moves on then
                self._move_down()
        else:
            super().keyPressEvent(event)
