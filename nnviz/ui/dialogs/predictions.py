"""The network's answers for new rows: typed, pasted or from a file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import prod
from operator import contains
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.figures import Scale
from nnviz.core.text import Phrase, tr
from nnviz.data import editing
from nnviz.data.encoding import aligned
from nnviz.data.preparation import Prepared
from nnviz.data.reading import read_bytes
from nnviz.data.table import Table
from nnviz.engine import export
from nnviz.engine.experiment import spelling
from nnviz.engine.prediction import Prediction
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.ui.dialogs.base import Dialog, push
from nnviz.ui.dialogs.choosing import ask_save
from nnviz.ui.dialogs.sheets import Role, Sheet, TableCells
from nnviz.ui.jobs import Job, reporting
from nnviz.ui.panes.cards import say
from nnviz.ui.theme import picture, theme
from nnviz.ui.widgets import across, down, label

_EXAMPLES, _THUMBNAIL = 6, 40  # rows, and pixels


def _opening(prepared: Prepared) -> tuple[Table, Phrase]:
    """Rows to begin with, and how to go on from them."""
    table, data, inputs = prepared.table, prepared.data, prepared.table.having("input")
    cells = table.cells[:1, inputs]
    advice = Phrase(
        "The network as it stands after {steps} updates. Type into the table, or bring rows with the same column names."
    )
    if data.words:
        inputs, cells = inputs[:1], cells[:, :1]
        advice = Phrase("The vectors after {steps} updates. Type a word, or an analogy such as king − man + woman.")
    elif data.clock:
        cells = np.full((_EXAMPLES, 1), np.nan)
        advice = Phrase(
            "After {steps} updates, each value is predicted from those before it. Leave one blank to forecast it."
        )
    elif table.image:
        shown_rows = (data.test if len(prepared.held) else data.train).thinned(_EXAMPLES)
        cells = table.cells[shown_rows.numbers - 1][:, inputs]
        advice = Phrase("The network as it stands after {steps} updates. Open an image, or a table of pixels.")
    image = table.image if table.image and prod(table.image) == len(inputs) else None  # a pixel may be the target
    columns = tuple(table.columns[place] for place in inputs)
    return replace(table, columns=columns, cells=cells, image=image, notes=()), advice


class _Images(TableCells):
    """One picture stands for a row's pixels, and another for answers that are named after them."""

    def __init__(self, like: Table) -> None:
        super().__init__()
        self.like = like
        self.folded: set[int] = set()
        self._pictures: dict[int, Callable[[int], Array]] = {}

    def display(self, table: Table, editable: bool = False, answers: Mapping[str, Array] | None = None) -> None:
        names, first = {column.name for column in self.like.columns}, len(table.columns)
        pixels = [place for place, column in enumerate(table.columns) if column.name in names]
        self._pictures = dict.fromkeys(pixels[:1], self._asked)
        if len(answers or ()) == len(names) and all(map(contains, answers or (), (c.name for c in self.like.columns))):
            self._pictures[first] = lambda row: np.array([values[row] for values in self.answers])
            pixels += range(first, first + len(names))
        self.folded = {*pixels} - {*self._pictures}
        super().display(table, False, answers)

    def _asked(self, row: int) -> Array:
        return aligned(replace(self.table, cells=self.table.cells[row : row + 1]), self.like.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal and section in self._pictures:
            return tr("image") if section < len(self.table.columns) else tr("answer")
        return super().headerData(section, orientation, role)

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        if index.column() not in self._pictures:
            return super().data(index, role)
        if role != Role.DecorationRole or not self.like.image:
            return None
        pixels = np.nan_to_num(self._pictures[index.column()](index.row())).reshape(self.like.image)
        image = picture(theme().coloured(pixels, Scale.upward(pixels.max(), pixels.min())))
        return image.scaled(_THUMBNAIL, _THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio)


class PredictionsDialog(Dialog):
    def __init__(self, parent: QWidget, record: Record, prepared: Prepared) -> None:
        super().__init__(parent, Phrase("Predict new rows"), 760, 440)
        self.record, self.like, self.of_words = record, prepared.table, bool(prepared.data.words)
        first, advice = _opening(prepared)
        self.prediction: Prediction | None = None
        self._run: Run | None = None
        self._job: Job | None = None
        self.cells = _Images(first) if first.image else TableCells()
        self.notes = label(look="muted", wrap=True)
        self.cells.entered.connect(self._enter)
        self.sheet = Sheet(self.cells)
        self.sheet.horizontalHeader().setDefaultSectionSize(130)
        about = label(look="muted", wrap=True)
        about.setText(tr(advice, steps=f"{record.step:,}"))
        self.save = push(Phrase("Save as CSV…"), self._save)
        self.save.setEnabled(False)
        sources = [push(Phrase("Open…"), self._open), push(Phrase("Paste a table"), self._paste)]
        if first.image:
            self.sheet.verticalHeader().setDefaultSectionSize(_THUMBNAIL + 6)
        else:
            sources.append(push(Phrase("+ Row"), self._add_row))
        foot = across(*sources, None, self.save, push(Phrase("Close"), self.accept))
        self.setLayout(down(about, self.sheet, self.notes, self.complaint, foot, margin=12, gap=8))
        self.cells.display(first, editable=True)
        self._answer_table(first)

    def _answer_table(self, table: Table) -> None:
        self.answer(lambda: [word for word in table.values(0) if word] if self.of_words else table)

    def answer(self, rows: Callable[[], Any]) -> None:
        def work(_: object) -> Prediction:
            if former:
                former.join()  # they would share one model
            self._run = self._run or Run(self.record)
            return self._run.prediction(rows())

        if former := self._job:
            former.cancel()
        self._job = Job(self, tr("Predicting…"), work, self._display, self.complain)

    def _display(self, prediction: Prediction) -> None:
        self.prediction = prediction
        self.cells.display(prediction.table, True, prediction.answers | prediction.details)
        if isinstance(self.cells, _Images):
            for place in range(self.cells.columnCount()):
                self.sheet.setColumnHidden(place, place in self.cells.folded)
        if not self.sheet.currentIndex().isValid():
            self.sheet.scrollTo(self.cells.index(0, len(prediction.table.columns)))
        say(self.notes, "\n".join(prediction.notes[:5]))
        self.save.setEnabled(True)
        self.complain(None)

    def _enter(self, row: int, place: int, block: list[list[str]]) -> None:
        try:
            table = self.cells.table = editing.with_texts(self.cells.table, row, place, block)
        except UserError as error:
            self.complain(error)
        else:
            self._answer_table(table)

    def _add_row(self) -> None:
        self._answer_table(editing.with_row(self.cells.table))

    def _open(self) -> None:
        if name := QFileDialog.getOpenFileName(self, tr("Predict new rows"))[0]:
            self.answer(lambda: Path(name))

    def _paste(self) -> None:
        text, options = QApplication.clipboard().text(), spelling(self.record.experiment.data)
        if self.of_words:
            self.answer(text.splitlines)
        else:
            self.answer(lambda: read_bytes(text.encode(), tr("Pasted table"), options, self.like).table)

    def _save(self) -> None:
        if (prediction := self.prediction) and (path := ask_save(self, "predictions", ".csv")):
            rows, count = export.prediction_rows(prediction), len(prediction.table)
            Job(
                self,
                tr("Saving…"),
                lambda progress: export.write_csv(reporting(rows, count, progress), path),
                lambda _: None,
                self.complain,
            )
