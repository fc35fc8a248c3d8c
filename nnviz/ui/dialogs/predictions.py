"""The network's answers for new rows: typed, pasted or from a file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.data import editing
from nnviz.data.reading import read_bytes
from nnviz.data.table import Table
from nnviz.engine import export
from nnviz.engine.experiment import spelling
from nnviz.engine.prediction import Prediction
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.ui.dialogs.base import Dialog, push
from nnviz.ui.dialogs.choosing import ask_save
from nnviz.ui.dialogs.sheets import Sheet, TableCells
from nnviz.ui.jobs import Job, reporting
from nnviz.ui.panes.cards import say
from nnviz.ui.widgets import across, down, label


class PredictionsDialog(Dialog):
    def __init__(self, parent: QWidget, record: Record, like: Table) -> None:
        super().__init__(parent, Phrase("Predict new rows"), 760, 440)
        self.record, self.like = record, like
        self.prediction: Prediction | None = None
        self._run: Run | None = None
        self._job: Job | None = None
        self.cells, self.notes = TableCells(), label(look="muted", wrap=True)
        self.cells.entered.connect(self._enter)
        self.sheet = Sheet(self.cells)
        self.sheet.horizontalHeader().setDefaultSectionSize(130)
        about = label(look="muted", wrap=True)
        about.setText(
            tr(
                "The network as it stands after {steps} updates. Type into the table, or bring rows with the same column names.",
                steps=f"{record.step:,}",
            )
        )
        self.save = push(Phrase("Save as CSV…"), self._save)
        self.save.setEnabled(False)
        sources = (
            push(Phrase("Open…"), self._open),
            push(Phrase("Paste a table"), self._paste),
            push(Phrase("+ Row"), self._add_row),
        )
        foot = across(*sources, None, self.save, push(Phrase("Close"), self.accept))
        self.setLayout(down(about, self.sheet, self.notes, self.complaint, foot, margin=12, gap=8))
        inputs = like.having("input")
        first = replace(
            like, columns=tuple(like.columns[place] for place in inputs), cells=like.cells[:1, inputs], notes=()
        )
        self.cells.display(first, editable=True)
        self.answer(lambda: first)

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
            self.answer(lambda: table)

    def _add_row(self) -> None:
        table = editing.with_row(self.cells.table)
        self.answer(lambda: table)

    def _open(self) -> None:
        if name := QFileDialog.getOpenFileName(self, tr("Predict new rows"))[0]:
            self.answer(lambda: Path(name))

    def _paste(self) -> None:
        raw, options = QApplication.clipboard().text().encode(), spelling(self.record.experiment.data)
        self.answer(lambda: read_bytes(raw, tr("Pasted table"), options, self.like).table)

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
