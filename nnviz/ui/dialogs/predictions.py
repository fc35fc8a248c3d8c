"""The network's answers for new rows: typed, pasted or from a file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import prod
from operator import contains
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QApplication, QWidget

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.figures import Scale
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data import editing
from nnviz.data.characters import line_table
from nnviz.data.encoding import aligned
from nnviz.data.notes import fact_of
from nnviz.data.preparation import Prepared
from nnviz.data.reading import holds_images, read_bytes
from nnviz.data.table import Table
from nnviz.engine import export
from nnviz.engine.data_files import files_of, paths_among
from nnviz.engine.experiment import spelling
from nnviz.engine.prediction import Prediction
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.evaluation.scores import ScoreTable
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.choosing import ask_open, ask_save
from nnviz.ui.dialogs.encodings import encoding_names
from nnviz.ui.dialogs.score_sheet import ScoreSheet
from nnviz.ui.dialogs.sheets import CellTable, Role, TableCells
from nnviz.ui.kit.jobs import Job, reporting
from nnviz.ui.kit.theme import picture, theme
from nnviz.ui.kit.widgets import Combo, container, hbox, label, set_or_hide, translatable, vbox

_EXAMPLES, _THUMBNAIL = 6, 40  # rows, and pixels


def _opening(prepared: Prepared) -> tuple[Table, Phrase]:
    """Return the rows to begin with, and a line on how to go on from them."""
    table, data, inputs = prepared.table, prepared.data, prepared.table.having("input")
    cells = table.cells[:1, inputs]
    advice = Phrase(
        "The network as it stands after {steps} updates. Type into the table, or bring rows with the same column names."
    )
    if table.is_lines:
        advice = Phrase("The network after {steps} updates. Type a prompt, and it writes what follows.")
        return line_table(data.prompts(1)), advice
    if data.words:
        inputs, cells = inputs[:1], cells[:, :1]
        advice = Phrase("The vectors after {steps} updates. Type a word, or an analogy such as king − man + woman.")
    elif data.clock:
        cells = np.full((_EXAMPLES, len(inputs)), np.nan)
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


def _unanswered(prepared: Prepared) -> Table:
    """Return the training table's rows whose target is blank, without that column."""
    table = prepared.table
    places = [place for place, column in enumerate(table.columns) if column.role != "target"]
    columns = tuple(table.columns[place] for place in places)
    return replace(table, columns=columns, cells=table.cells[prepared.unanswered][:, places], notes=())


class _Answers(TableCells):
    """New rows and their answers. An answer far outside the training range is red, and its row is marked."""

    def __init__(self) -> None:
        super().__init__()
        self.outside: Array = np.empty(0, object)
        self.folded: set[int] = set()  # columns that a picture stands for

    def retype(self, table: Table) -> None:
        """Show edited rows at once, while their answers are on the way."""
        self.table = table
        self.reshape(len(table), self.headings, self.editable, self.grows)

    def _is_outside(self, row: int) -> bool:
        return row < len(self.outside) and bool(self.outside[row])

    def row_name(self, row: int) -> str:
        return super().row_name(row) + " !" * self._is_outside(row)

    def ink(self, row: int, column: int) -> str:
        marked = column >= len(self.table.columns) and self._is_outside(row)
        return "alarm" if marked else super().ink(row, column)


class _Images(_Answers):
    """One picture stands for a row's pixels, and another for answers that are named after them."""

    def __init__(self, like: Table) -> None:
        super().__init__()
        self.like = like
        self._pictures: dict[int, Callable[[int], Array]] = {}

    def display(self, table: Table, editable: bool = False, answers: Mapping[str, Array] | None = None) -> None:
        names, first = {column.name for column in self.like.columns}, len(table.columns)
        pixels = [place for place, column in enumerate(table.columns) if column.name in names]
        self._pictures = dict.fromkeys(pixels[:1], self._asked)
        if len(answers or ()) == len(names) + 1 and all(
            map(contains, answers or (), (c.name for c in self.like.columns))
        ):
            self._pictures[first] = lambda row: np.array([values[row] for values in self.answers[: len(names)]])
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
        if (
            role != Role.DecorationRole
            or not self.like.image
            or (index.column() >= len(self.table.columns) and not len(self.answers[0]))
        ):
            return None
        pixels = np.nan_to_num(self._pictures[index.column()](index.row())).reshape(self.like.image)
        image = picture(theme().coloured(pixels, Scale.upward(pixels.max(), pixels.min())))
        return image.scaled(_THUMBNAIL, _THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio)


class PredictionsDialog(Dialog):
    def __init__(self, parent: QWidget, record: Record, prepared: Prepared, in_background: Callable[..., Job]) -> None:
        super().__init__(parent, Phrase("Predict new rows"), 860, 460)
        self._in_background = in_background  # the window's own jobs, which go on when this dialog closes
        self.record, self.like, self.of_words = record, prepared.table, bool(prepared.data.words)
        first, advice = _opening(prepared)
        self.prediction: Prediction | None = None
        self._run: Run | None = None
        self._job: Job | None = None
        self.cells = _Images(first) if first.image else _Answers()
        self.notes = label(variant="muted", wrap=True)
        self.scores = ScoreSheet()
        self.scores.setMaximumHeight(200)
        self.cells.entered.connect(self._enter)
        self.sheet = CellTable(self.cells)
        self.sheet.horizontalHeader().setDefaultSectionSize(96)
        about = label(variant="muted", wrap=True)
        about.setText(tr(advice, steps=f"{record.step:,}"))
        self._file: Path | None = None  # that the rows came from
        self.encoding = translatable(Combo(16), accessibleName=Phrase("Encoding"))
        self.encoding.set_options({"": tr("Automatic")} | encoding_names(), "")
        self.encoding.activated.connect(self._answer_file)
        self.reading = container(hbox(label(Phrase("Encoding"), "muted"), self.encoding, None))
        self.reading.hide()
        self.save = push_button(Phrase("Save as CSV or xlsx…"), self._save)
        self.save.setEnabled(False)
        sources = [push_button(Phrase("Open…"), self._open), push_button(Phrase("Paste a table"), self._paste)]
        if first.image:
            self.sheet.verticalHeader().setDefaultSectionSize(_THUMBNAIL + 6)
        else:
            sources.append(push_button(Phrase("+ Row"), self._add_row))
        self.blanks = push_button(Phrase("Rows with a blank target"), lambda: self._answer_blanks(prepared))
        has_blanks = bool(len(prepared.unanswered)) and not prepared.data.clock
        foot = hbox(*sources, self.blanks, None, self.save, push_button(Phrase("Close"), self.accept))
        self.setLayout(
            vbox(about, self.reading, self.sheet, self.scores, self.notes, self.error_label, foot, margin=12, gap=8)
        )
        self.blanks.setVisible(has_blanks)
        self.cells.display(first, editable=True)
        if has_blanks:
            self._answer_blanks(prepared)
        else:
            self._answer_table(first)

    def _answer_blanks(self, prepared: Prepared) -> None:
        self._come_from(None)
        self._answer_table(_unanswered(prepared), tr("These are the rows of your table whose target is blank."))

    def _come_from(self, file: Path | None) -> None:
        self._file = file
        self.reading.setVisible(file is not None and not holds_images(file))
        self.sheet.setCurrentIndex(QModelIndex())

    def _answer_table(self, table: Table, about: str = "") -> None:
        self.answer(lambda: [word for word in table.values(0) if word] if self.of_words else table, about=about)

    def _answer_file(self) -> None:
        file, encoding = self._file, self.encoding.value
        self.answer(lambda: file, {"encoding": encoding} if encoding else {})

    def answer(self, rows: Callable[[], Any], reading: Settings | None = None, about: str = "") -> None:
        def work(_: object) -> tuple[Prediction, ScoreTable | None]:
            if former:
                former.join()  # they would share one model
            self._run = self._run or Run(self.record)
            found = self._run.prediction(rows(), reading)
            return found, found.evaluation.tables()["scores"] if found.evaluation else None

        if former := self._job:
            former.cancel()
        self._job = Job(self, tr("Predicting…"), work, lambda found: self._display(about, *found), self._failed)

    def _failed(self, error: Exception) -> None:
        """Take away the earlier answers, which could be read, or saved, as those of the new rows."""
        self.prediction, self.cells.outside = None, np.empty(0, object)
        self.cells.answers = [answers[:0] for answers in self.cells.answers]
        self.sheet.viewport().update()
        self.save.setEnabled(False)
        set_or_hide(self.notes, "")
        self.scores.display(None)
        self.show_error(error)

    def _display(self, about: str, prediction: Prediction, scores: ScoreTable | None) -> None:
        self.prediction, self.cells.outside = prediction, prediction.outside
        # The column of reasons is always there, so that it does not come and go under a cell that is being typed.
        reasons = {} if self.of_words else {tr("far outside the training range"): prediction.outside}
        self.cells.display(
            prediction.table, True, prediction.answers | prediction.details | prediction.part_column | reasons
        )
        count = self.cells.columnCount()
        hidden = self.cells.folded | ({count - 1} if reasons and not any(prediction.outside) else set())
        for place in range(count):
            self.sheet.setColumnHidden(place, place in hidden)
        self.sheet.widen_columns()
        if not self.sheet.currentIndex().isValid():
            self.sheet.scrollTo(self.cells.index(0, len(prediction.table.columns)))
        set_or_hide(self.notes, "\n".join([about, *map(fact_of, prediction.notes[:5])]).strip())
        self.scores.display(scores)
        self.save.setEnabled(True)
        self.show_error(None)

    def _enter(self, row: int, place: int, block: list[list[str]]) -> None:
        try:
            table = editing.with_texts(self.cells.table, row, place, block)
        except UserError as error:
            self.show_error(error)
        else:
            self.cells.retype(table)
            self._answer_table(table)

    def _add_row(self) -> None:
        self._answer_table(editing.with_row(self.cells.table))

    def _open(self) -> None:
        if path := ask_open(self, tr("Predict new rows")):
            self._come_from(path)
            self.encoding.setCurrentIndex(0)
            self._answer_file()

    def _paste(self) -> None:
        text, options = QApplication.clipboard().text(), spelling(self.record.experiment.data)
        self._come_from(None)
        if self.of_words:
            self.answer(text.splitlines)
        else:
            self.answer(lambda: read_bytes(text.encode(), tr("Pasted table"), options, self.like).table)

    def _save(self) -> None:
        inputs = [*paths_among([self._file]), *files_of(self.record.experiment)]
        if (prediction := self.prediction) and (path := ask_save(self, "predictions", *export.TABLES, inputs=inputs)):
            rows, count = export.prediction_rows(prediction, path), len(prediction.table)
            self._in_background(
                tr("Saving…"), lambda progress: export.write_table(reporting(rows, count, progress), path), writes=path
            )
