"""Marking a class: the key and the answers go in, and the marks come out."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QGridLayout, QTableWidget, QTableWidgetItem, QTabWidget, QWidget

from nnviz.core.text import Phrase, tr
from nnviz.course.homework import results
from nnviz.course.homework.grading import ClassMarks
from nnviz.course.homework.key import SUFFIX
from nnviz.ui.dialogs.base import Dialog, push_button
from nnviz.ui.dialogs.choosing import ask_open, ask_save, last_folder
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.widgets import Combo, hbox, label, tooltip, vbox

_WIDEST = 380


def _table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> QTableWidget:
    table = QTableWidget(len(rows), len(heads))
    table.setHorizontalHeaderLabels(list(heads))
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.verticalHeader().hide()
    table.horizontalHeader().setStretchLastSection(True)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            item = QTableWidgetItem("" if cell is None else f"{cell:g}" if isinstance(cell, float) else str(cell))
            item.setToolTip(tooltip(item.text()))
            table.setItem(row, column, item)
    for column in range(len(heads) - 1):
        table.resizeColumnToContents(column)
        table.setColumnWidth(column, min(table.columnWidth(column) + 16, _WIDEST))
    return table


class MarkingDialog(Dialog):
    def __init__(self, parent: QWidget, key: Path | None = None) -> None:
        super().__init__(parent, Phrase("Mark homework"), 1040, 600)
        self.key, self.answers = key, list[Path]()
        self.out: Path | None = None
        self._key_name, self._answer_names = label(variant="muted", wrap=True), label(variant="muted", wrap=True)
        self.share, self.summary, self.tabs = Combo(16), label(wrap=True), QTabWidget()
        self.share.set_options({1: tr("Full credit"), 0.5: tr("Half credit"), 0: tr("No credit")}, 1)
        self.start = push_button(Phrase("Mark and save…"), self.mark)
        self.reveal = push_button(Phrase("Open the folder"), self._open_folder)
        choosers = push_button(Phrase("Files…"), self.choose_files), push_button(Phrase("Folder…"), self.choose_folder)
        rows = {
            Phrase("Answer key"): (hbox(push_button(Phrase("Choose…"), self.choose_key)), self._key_name),
            Phrase("Handed in"): (hbox(*choosers), self._answer_names),
            Phrase("Follow-through"): (
                hbox(self.share),
                label(Phrase("For an answer that is worked rightly from an earlier wrong one."), "muted", wrap=True),
            ),
        }
        grid = QGridLayout()
        grid.setColumnStretch(2, 1)
        for row, (title, (controls, about)) in enumerate(rows.items()):
            grid.addWidget(label(title), row, 0)
            grid.addLayout(controls, row, 1)
            grid.addWidget(about, row, 2)
        foot = hbox(self.reveal, None, push_button(Phrase("Close"), self.reject), self.start)
        layout = vbox(grid, self.error_label, self.summary, self.tabs, foot, margin=14, gap=10)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self._show_marks(ClassMarks([], [], 1))
        self._show_choices()

    def _show_choices(self) -> None:
        self._key_name.setText(self.key.name if self.key else tr("The .nnkey file that was saved with the papers."))
        names = ", ".join(path.name for path in self.answers[:3]) + f" … ({len(self.answers)})" * (
            len(self.answers) > 3
        )
        self._answer_names.setText(names or tr("Workbooks, a zip archive, or a sheet with a row for each student."))
        self.start.setEnabled(bool(self.key and self.answers))
        self.reveal.setEnabled(self.out is not None)

    def _folder(self) -> str:
        return str(self.key.parent if self.key else last_folder())

    def choose_key(self) -> None:
        self.key = ask_open(self, tr("Answer key"), f"nnviz (*{SUFFIX})", self.key and self.key.parent) or self.key
        self._show_choices()

    def choose_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, tr("Handed in"), self._folder())[0]:
            self.answers = list(map(Path, names))
        self._show_choices()

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, tr("Handed in"), self._folder()):
            self.answers = [Path(name)]
        self._show_choices()

    def mark(self) -> None:
        if self.key and (out := ask_save(self, f"{self.key.stem.removesuffix('-key')}-marks", ".xlsx")):
            self.show_error(None)
            work = partial(results.mark_files, self.key, self.answers, out, self.share.value)
            Job(self, tr("Marking…"), work, partial(self._marked, out), self.show_error, writes=out)

    def _marked(self, out: Path, marks: ClassMarks) -> None:
        self.out = out
        feedback = tr("The feedback is in “{folder}”.", folder=results.feedback_folder(out).name)
        self.summary.setText(f"{results.summary(marks)} {feedback}")
        self._show_marks(marks)
        self._show_choices()

    def _show_marks(self, marks: ClassMarks) -> None:
        while page := self.tabs.widget(0):
            self.tabs.removeTab(0)
            page.deleteLater()
        outcomes = [results.outcome(marks, result) for result in marks.results]
        issues = results.issue_rows(marks)
        mistakes = _table([tr("Mistake"), tr("Students"), tr("Questions")], results.mistake_rows(marks))
        self.tabs.addTab(_table(results.outcome_heads(), outcomes), tr("Marks"))
        self.tabs.addTab(_table([tr("Student"), tr("File"), tr("What to check")], issues), tr("To check"))
        self.tabs.addTab(mistakes, tr("Commonest mistakes"))
        self.tabs.setCurrentIndex(1 if issues else 0)

    def _open_folder(self) -> None:
        if self.out:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.out.parent)))
