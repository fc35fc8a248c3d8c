"""The view that every table in the window is built on."""

from typing import Any

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetricsF, QKeyEvent, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QToolTip

from nnviz.core.text import tr
from nnviz.ui.dialogs.copying import copied
from nnviz.ui.kit.eliding import elided
from nnviz.ui.kit.theme import metrics

_PADDING = 8  # pixels on the two sides of a cell's text, together
_MOST_COPIED = 250_000  # cells
_SAMPLED_ROWS, _SAMPLED_COLUMNS, _WIDEST_CELL = 30, 60, 260


class WholeNumbers(QStyledItemDelegate):
    """Draws a number whole or not at all, also in a column that the edge of the view cuts."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Any) -> None:
        style = QStyleOptionViewItem(option)
        self.initStyleOption(style, index)
        style.rect = option.rect & QRect(0, option.rect.top(), self._view.viewport().width(), option.rect.height())
        style.text = elided(style.text, QFontMetricsF(style.font), style.rect.width() - _PADDING)
        style.textElideMode = Qt.TextElideMode.ElideNone
        self._view.style().drawControl(self._view.style().ControlElement.CE_ItemViewItem, style, painter, self._view)


class TableView(QTableView):
    """Copies its selection, and never shows part of a number."""

    copies_headings = True  # along with the whole table

    def __init__(self) -> None:
        super().__init__()
        self.setItemDelegate(WholeNumbers(self))
        self.setWordWrap(False)
        self.horizontalHeader().setHighlightSections(False)  # a bold heading would outgrow its column

    def cell_text(self, row: int, column: int) -> str:
        return str(self.model().index(row, column).data() or "")

    def heading(self, column: int) -> str:
        return " ".join(str(self.model().headerData(column, Qt.Orientation.Horizontal) or "").split())

    def filled_rows(self) -> int:
        return self.model().rowCount()

    def chosen(self) -> list[tuple[slice, slice]]:
        """Return the selected blocks, as rows and columns."""
        spans: Any = self.selectionModel().selection()
        rows = self.filled_rows()
        return [(slice(s.top(), min(s.bottom() + 1, rows)), slice(s.left(), s.right() + 1)) for s in spans]

    def copy(self) -> None:
        """Put the selection on the clipboard. Cells that lie between the chosen ones are left blank."""
        blocks = [(range(r.start, r.stop), range(c.start, c.stop)) for r, c in self.chosen()]
        rows = sorted({row for block, _ in blocks for row in block})
        columns = sorted({column for _, block in blocks for column in block if not self.isColumnHidden(column)})
        if len(rows) * len(columns) > _MOST_COPIED:
            message = tr("Nothing was copied. Select at most {most} cells.", most=f"{_MOST_COPIED:,}")
            QToolTip.showText(self.mapToGlobal(self.rect().center()), message, self)
        elif rows and columns:
            chosen = {(row, column) for down, across in blocks for row in down for column in across}
            cells = [[self.cell_text(r, c) if (r, c) in chosen else "" for c in columns] for r in rows]
            whole = len(chosen) == self.filled_rows() * self.model().columnCount() > 1
            headings = list(map(self.heading, columns)) if whole and self.copies_headings else []
            QApplication.clipboard().setMimeData(copied(cells, headings))

    def widen_columns(self) -> None:
        """Widen each column that is too narrow for its heading or for its first cells."""
        rows = range(min(self.filled_rows(), _SAMPLED_ROWS))
        for column in range(self.model().columnCount()):
            texts = [self.cell_text(row, column) for row in rows] if column < _SAMPLED_COLUMNS else []
            cells = min(max(map(metrics(13, True).horizontalAdvance, texts), default=0), _WIDEST_CELL)
            width = int(max(cells, metrics().horizontalAdvance(self.heading(column)))) + 2 * _PADDING
            if width > self.columnWidth(column) and not self.isColumnHidden(column):
                self.setColumnWidth(column, width)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.viewport().update()  # other cells are now at the edge

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.viewport().update()
