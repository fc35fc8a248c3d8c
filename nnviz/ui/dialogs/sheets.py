"""Tables of any size in a Qt view: cells are worded only as they come into sight."""

import csv
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QTableView

from nnviz.core.arrays import Array
from nnviz.core.text import shown
from nnviz.data.table import Table, number_text
from nnviz.ui.theme import font, theme

Role = Qt.ItemDataRole
_ROOT = QModelIndex()


class Cells(QAbstractTableModel):
    """A subclass says what its cells hold. Edits are only announced: they come back as new contents."""

    entered = Signal(int, int, object)  # a corner, and rows of text

    def __init__(self) -> None:
        super().__init__()
        self.rows, self.headings, self.editable = 0, list[str](), 0

    def text(self, row: int, column: int) -> str:
        raise NotImplementedError

    def ink(self, row: int, column: int) -> str:
        return "text"

    def row_name(self, row: int) -> str:
        return str(row + 1)

    def reshape(self, rows: int, headings: list[str], editable: int) -> None:
        """The same shape keeps the selection."""
        if (rows, headings) != (self.rows, self.headings):
            self.beginResetModel()
            self.rows, self.headings, self.editable = rows, headings, editable
            self.endResetModel()
        elif rows and headings:
            self.dataChanged.emit(self.index(0, 0), self.index(rows - 1, len(headings) - 1))

    def rowCount(self, parent: Any = _ROOT) -> int:
        return self.rows

    def columnCount(self, parent: Any = _ROOT) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return self.row_name(section) if section < self.rows else None
        return self.headings[section] if section < len(self.headings) else None

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return self.text(index.row(), index.column())
        if role == Role.ForegroundRole:
            return theme().ink(self.ink(index.row(), index.column()))
        return font(13, True) if role == Role.FontRole and self.ink(index.row(), index.column()) == "accent" else None

    def flags(self, index: Any) -> Qt.ItemFlag:
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if index.column() < self.editable else Qt.ItemFlag(0))

    def setData(self, index: Any, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.text(index.row(), index.column()):
            self.entered.emit(index.row(), index.column(), [[value]])
        return True


class TableCells(Cells):
    """A table, and any answers to its right."""

    def display(self, table: Table, editable: bool = False, answers: Mapping[str, Array] | None = None) -> None:
        self.table, self.answers = table, list((answers or {}).values())
        headings = [*(shown(column.name) for column in table.columns), *(answers or {})]
        self.reshape(len(table), headings, len(table.columns) * editable)

    def text(self, row: int, column: int) -> str:
        if column >= len(self.table.columns):
            answer = self.answers[column - len(self.table.columns)][row]
            if answer is None or answer is np.ma.masked:
                return ""
            return f"{answer + 0.0:.6g}" if isinstance(answer, float | np.floating) else str(answer)
        value = self.table.values(column, slice(row, row + 1))[0]
        return number_text(value) if isinstance(value, float) else value or ""

    def ink(self, row: int, column: int) -> str:
        if column >= len(self.table.columns):
            return "accent" if column == len(self.table.columns) else "muted"
        return {"ignored": "muted", "target": "text" if self.answers else "accent"}.get(
            self.table.columns[column].role, "text"
        )


class Sheet(QTableView):
    """Pastes a block of cells, as a spreadsheet does."""

    def __init__(self, cells: Cells) -> None:
        super().__init__()
        self.cells = cells
        cells.setParent(self)
        self.setModel(cells)
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setDefaultSectionSize(96)
        self.setWordWrap(False)

    def chosen(self) -> list[tuple[slice, slice]]:
        """The selected blocks, as rows and columns."""
        spans: Any = self.selectionModel().selection()
        return [(slice(s.top(), s.bottom() + 1), slice(s.left(), s.right() + 1)) for s in spans]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        at = self.currentIndex()
        if event.matches(QKeySequence.StandardKey.Paste) and at.isValid() and at.column() < self.cells.editable:
            text = io.StringIO(QApplication.clipboard().text(), newline="")
            if block := [row for row in csv.reader(text, delimiter="\t") if row]:
                self.cells.entered.emit(at.row(), at.column(), block)
        else:
            super().keyPressEvent(event)
