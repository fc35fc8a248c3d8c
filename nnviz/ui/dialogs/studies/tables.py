"""The table of arms and the list of runs."""

from typing import Any

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from nnviz.core.figures import Sheet
from nnviz.core.text import Phrase, tr
from nnviz.studies.charts import COSTS
from nnviz.studies.results import Outcome, Results
from nnviz.studies.table import chart_of, metric_title
from nnviz.ui.dialogs.sheets import Cells, Role
from nnviz.ui.dialogs.table_view import TableView
from nnviz.ui.kit.theme import metrics
from nnviz.ui.kit.widgets import tooltip

_ENDINGS = {
    "epochs": Phrase("at the last epoch"),
    "target_error": Phrase("at the target error"),
    "converged": Phrase("converged"),
    "early_stopping": Phrase("stopped early"),
    "diverged": Phrase("diverged"),
}


def runs_sheet(results: Results) -> Sheet:
    study = results.study
    shown = dict.fromkeys([results.metric, results.criterion, "train_accuracy", "test_accuracy", *study.columns])
    forms = {
        key: "{:.1%}" if (chart := chart_of(study, key)) and chart.share else "{:.4g}"
        for key in shown
        if key in results.metrics
    }

    def row(run: Outcome) -> list[str]:
        return [
            *(results.arms[run.arm].label, str(run.seed), *[str(run.fold)] * bool(study.folds)),
            *(f"{run.epochs:,}", f"{run.updates:,}", f"{run.seconds:.3f}"),
            *(form.format(run.metrics[key]) if key in run.metrics else "–" for key, form in forms.items()),
            tr(_ENDINGS.get(run.stopped, run.stopped)),
        ]

    shared = any(arm.together for arm in results.arms)
    header = [
        *(tr("Variant"), tr("Seed"), *[tr("Fold")] * bool(study.folds)),
        *(tr(COSTS["epochs"]), tr(COSTS["updates"]), tr("Seconds shared") if shared else tr(COSTS["seconds"])),
        *(metric_title(study, key) for key in forms),
        tr("Ended"),
    ]
    return Sheet(header, list(map(row, results.outcomes)))


def _aligned(column: int) -> Qt.AlignmentFlag:
    return (Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft) | Qt.AlignmentFlag.AlignVCenter


def _folded(heading: str) -> str:
    """Return the heading on two lines, broken as near the middle as may be."""
    breaks = [k for k, letter in enumerate(heading) if letter in "(（" and k] or [
        k for k, letter in enumerate(heading) if letter == " "
    ]
    at = min(breaks, key=lambda k: abs(2 * k - len(heading)), default=0)
    return f"{heading[:at].strip()}\n{heading[at:].strip()}".strip()


class _SheetCells(Cells):
    sheet = Sheet([], [])

    def text(self, row: int, column: int) -> str:
        return self.sheet.rows[row][column]

    def ink(self, row: int, column: int) -> str:
        return "accent" if row in self.sheet.marked else "text"

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return _aligned(section) if role == Role.TextAlignmentRole else super().headerData(section, orientation, role)

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if role == Role.ToolTipRole and not index.column():
            return tooltip(self.text(index.row(), 0))
        if role == Role.FontRole:  # the view's own, which grows with the window
            return None
        return _aligned(index.column()) if role == Role.TextAlignmentRole else super().data(index, role)


class StudyTable(TableView):
    """Rows to read and choose from. Its columns share the width, and headings fold where that is short."""

    row_chosen = Signal(int)  # by a click, or by Enter

    def __init__(self) -> None:
        super().__init__()
        self.cells, self.zoom = _SheetCells(), 1.0
        self.cells.setParent(self)
        self.setModel(self.cells)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.clicked.connect(self._choose)
        self._widths: list[float] = []  # that the cells need

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self.row_chosen.emit(index.row())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def display(self, sheet: Sheet) -> None:
        columns = ({row[k] for row in sheet.rows} for k in range(len(sheet.header)))
        self._widths = [
            min(max(map(metrics().horizontalAdvance, sorted(texts, key=len)[-8:]), default=0), 330) for texts in columns
        ]
        self.cells.beginResetModel()
        self.cells.sheet, self.cells.rows, self.cells.headings = sheet, len(sheet.rows), list(sheet.header)
        self.cells.endResetModel()  # this may resize the view, which needs the widths
        self.fit()

    @property
    def whole_height(self) -> int:
        rows = self.cells.rows * self.verticalHeader().defaultSectionSize()
        return rows + self.horizontalHeader().sizeHint().height() + 4

    def fit(self) -> None:
        self.verticalHeader().setDefaultSectionSize(round(23 * self.zoom))
        room, header = self.viewport().width(), self.cells.sheet.header
        for headings in (list(header), list(map(_folded, header))):
            widths = [
                (max(cells, *map(metrics(12).horizontalAdvance, heading.split("\n"))) + 16) * self.zoom
                for cells, heading in zip(self._widths, headings, strict=True)
            ]
            if sum(widths) <= room:
                break
        if headings != self.cells.headings:
            self.cells.headings = headings
            self.cells.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(headings) - 1)
            self.updateGeometries()
        spare = max(room - sum(widths), 0) / max(len(widths), 1)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, int(width + spare))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit()
