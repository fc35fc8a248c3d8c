"""A table of scores, with its note under it."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtWidgets import QWidget

from nnviz.evaluation.scores import Score, ScoreTable, cell_text
from nnviz.ui.dialogs.table_view import TableView
from nnviz.ui.kit.theme import theme
from nnviz.ui.kit.widgets import label, set_or_hide, vbox

Role = Qt.ItemDataRole


class _ScoreCells(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table, self.decimals = ScoreTable("", (), ()), 4

    def rowCount(self, parent: Any = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.table.header)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return (
            self.table.header[section]
            if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        cell = self.table.rows[index.row()][index.column()]
        if role == Role.DisplayRole:
            return cell_text(cell, self.decimals)
        if role == Role.TextAlignmentRole and not isinstance(cell, str):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.ForegroundRole and isinstance(cell, Score) and cell.value is None:
            return theme().ink("muted")
        return None


class ScoreSheet(QWidget):
    """Shows a `ScoreTable`, or hides itself. Its cells can be selected and copied."""

    moved = Signal()  # to another cell

    def __init__(self) -> None:
        super().__init__()
        self.view, self.note, self._cells = TableView(), label(variant="small", wrap=True), _ScoreCells(self)
        self.view.setModel(self._cells)
        self.view.setTabKeyNavigation(False)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(24)
        self.view.selectionModel().currentChanged.connect(lambda *_: self.moved.emit())
        self.setLayout(vbox(self.view, self.note, gap=3))
        self.hide()

    @property
    def table(self) -> ScoreTable:
        return self._cells.table

    @property
    def place(self) -> tuple[int, int] | None:
        """The row and column of the current cell."""
        index = self.view.currentIndex()
        return (index.row(), index.column()) if index.isValid() else None

    def display(self, table: ScoreTable | None, decimals: int = 4) -> None:
        """Show a table. The current cell stays where it was, if the table has the same columns."""
        self.setVisible(table is not None)
        if table is None:
            return
        place = self.place if (table.title, table.header) == (self.table.title, self.table.header) else None
        self._cells.beginResetModel()
        self._cells.table, self._cells.decimals = table, decimals
        self._cells.endResetModel()
        for column in range(len(table.header)):
            self.view.setColumnWidth(column, 64)
        self.view.widen_columns()
        self.view.setAccessibleName(table.title)
        set_or_hide(self.note, table.note)
        if place and not table.places:
            self.view.setCurrentIndex(self._cells.index(*place))
