"""Typing into tables, copying from them, and what their cells and headings show."""

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QInputMethodEvent, QInputMethodQueryEvent, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from nnviz.core.numbers import typed_number
from nnviz.core.settings import from_text
from nnviz.data import editing
from nnviz.data.table import Column, Table
from nnviz.engine.experiment import Experiment
from nnviz.ui.dialogs import table_view
from nnviz.ui.dialogs.parameters import ParametersDialog
from nnviz.ui.dialogs.rows import RowsDialog
from nnviz.ui.dialogs.sheets import CellTable, TableCells
from nnviz.ui.kit.theme import metrics
from nnviz.ui.kit.widgets import IntegerField

CONTROL = Qt.KeyboardModifier.ControlModifier
KEYS = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}


def type_on(text):
    """Without waiting for the network between keys, as a quick typist does."""
    for letter in text:
        if letter in KEYS:
            QTest.keyClick(QApplication.focusWidget(), KEYS[letter])
        else:
            press = QKeyEvent(QKeyEvent.Type.KeyPress, Qt.Key.Key_unknown, Qt.KeyboardModifier.NoModifier, letter)
            QCoreApplication.sendEvent(QApplication.focusWidget(), press)
        QApplication.processEvents()


def in_first_cell(app, kind):
    dialog = app.dialog(kind)
    dialog.activateWindow()
    app.until(dialog.isActiveWindow)
    dialog.sheet.setFocus()
    dialog.sheet.setCurrentIndex(dialog.cells.index(0, 0))
    return dialog


def sheet_of(qtbot, columns, cells):
    model = TableCells()
    sheet = CellTable(model)
    qtbot.addWidget(sheet)
    model.display(Table("t", columns, np.array(cells, float)), editable=True)
    sheet.show()
    return sheet


def copy_all(view):
    QTest.keyClick(view, Qt.Key.Key_A, CONTROL)
    QTest.keyClick(view, Qt.Key.Key_C, CONTROL)
    return QApplication.clipboard().mimeData()


@pytest.fixture(autouse=True)
def empty_clipboard():
    yield
    QApplication.clipboard().clear()


def test_enter_moves_on_through_the_weights_and_never_overwrites(start):
    app = start(Experiment("mlp", {"name": "xor"}, {"hidden": [2]}))
    app.editors.parameters()
    dialog = in_first_cell(app, ParametersDialog)
    type_on("−0.3\n-0.2\n0。5\n－１．５\n9\n")
    app.settle()
    assert app.frame.parameters["weights_1"].tolist() == [[-0.3, 0.5], [-0.2, -1.5]]
    current = dialog.sheet.currentIndex()
    assert (current.row(), current.column()) == (1, 1) and dialog.names.hasFocus()
    assert copy_all(dialog.sheet).text() == "-0.3\t0.5\n-0.2\t-1.5\n"


def test_patterns_typed_into_a_blank_table_are_all_stored(start):
    app = start(Experiment("hopfield"))
    app.editors.rows()
    dialog = app.dialog(RowsDialog)
    app.click(next(button for button in dialog.findChildren(QPushButton) if button.text() == "Blank table"))
    for _ in range(2):
        dialog._change(lambda table: editing.with_column(table, target=False))
    in_first_cell(app, RowsDialog)
    type_on("1\t1\t-1\t-1\n1\t-1\t1\t-1\n")
    app.settle()
    patterns = np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
    assert app.frame.setup.prepared.data.train.inputs.tolist() == patterns.tolist()
    app.session.step(1, "epoch")
    app.session.step(1, "epoch")
    app.settle()
    hebb = patterns.T @ patterns - 2 * np.eye(4)
    assert (np.sign(app.frame.parameters["weights"]) == np.sign(hebb)).all()


def test_a_pattern_added_to_a_bundled_list_is_stored_too(start):
    app = start(Experiment("hopfield", {"name": "two-patterns"}))
    app.editors.rows()
    app.dialog(RowsDialog)._change(editing.with_row)
    app.settle()
    assert app.frame.setup.settings["patterns"] == 3


def test_a_whole_table_is_copied_with_its_headings_and_its_text_stays_text(qtbot):
    columns = (Column("a<b"), Column("id", categories=("=1+1", "00417")))
    sheet = sheet_of(qtbot, columns, [[-1.5, 0], [2, 1]])
    data = copy_all(sheet)
    assert data.text() == "a<b\tid\n-1.5\t'=1+1\n2\t00417\n"
    assert "a&lt;b</th>" in data.html()
    assert "<td>-1.5</td>" in data.html()
    assert """\\@"'>00417</td>""" in data.html()

    entered = []
    sheet.cells.entered.connect(lambda *edit: entered.append(edit))
    sheet.setCurrentIndex(sheet.cells.index(0, 0))
    QTest.keyClick(sheet, Qt.Key.Key_V, CONTROL)
    assert entered == [(0, 0, [["-1.5", "=1+1"], ["2", "00417"]])]


def test_part_of_a_table_is_copied_without_headings(qtbot):
    sheet = sheet_of(qtbot, (Column("a"), Column("b")), [[1, 2], [3, 4]])
    sheet.selectRow(1)
    QTest.keyClick(sheet, Qt.Key.Key_C, CONTROL)
    assert QApplication.clipboard().text() == "3\t4\n"


def test_a_number_is_drawn_whole_or_not_at_all_at_any_width(qtbot, monkeypatch):
    sheet, drawn, elided = sheet_of(qtbot, (Column("a"), Column("b")), [[1, 9.3612e-05]]), set(), table_view.elided

    def noting(*arguments):
        drawn.add(text := elided(*arguments))
        return text

    monkeypatch.setattr(table_view, "elided", noting)
    for width in range(125, 260, 3):
        sheet.resize(width, 120)
        sheet.grab()
    assert drawn - {""} == {"1", "…", "9.3612e-05"}


def test_a_long_chinese_heading_fits_its_column(qtbot):
    name = "最近十二个月的平均消费金额"
    sheet = sheet_of(qtbot, (Column(name),), [[1]])
    assert sheet.columnWidth(0) >= sheet.horizontalHeader().sectionSizeHint(0) > metrics().horizontalAdvance(name)


@pytest.mark.parametrize(
    ("text", "value"), [("0。5", 0.5), ("－１２．５", -12.5), ("−。25", -0.25), ("１ｅ－３", 0.001)]
)
def test_a_number_from_a_chinese_keyboard_is_a_number_everywhere(text, value):
    assert typed_number(text) == from_text(text) == value
    assert editing.with_texts(editing.blank_sheet(), 0, 0, [[text]]).cells[0, 0] == value


@pytest.mark.parametrize("text", ["10²", "inf", "nan", "1,5", ""])
def test_what_only_looks_like_a_number_is_refused(text):
    assert typed_number(text) is None


def test_a_list_from_a_chinese_keyboard_is_a_list():
    assert from_text("８，４") == from_text("8、4") == from_text("【8，4】") == [8, 4]


def test_a_whole_number_may_be_typed_in_full_width(qtbot):
    box, event = IntegerField(0, 99), QInputMethodEvent()
    qtbot.addWidget(box)
    box.selectAll()
    event.setCommitString("２５")
    QCoreApplication.sendEvent(box.lineEdit(), event)
    assert box.value() == 25


def test_the_input_method_is_off_in_the_quiz(app):
    query = QInputMethodQueryEvent(Qt.InputMethodQuery.ImEnabled)
    QCoreApplication.sendEvent(app.window.quiz.field, query)
    assert query.value(Qt.InputMethodQuery.ImEnabled) is False


@pytest.mark.parametrize("tab", ["course", "setup"])
def test_tab_and_enter_reach_each_tab_of_the_sidebar(app, tab):
    for _ in range(60):
        if app.window.sidebar.tabs.buttons[tab].hasFocus():
            break
        QTest.keyClick(QApplication.focusWidget() or app.window, Qt.Key.Key_Tab)
    app.press("Return")
    assert app.window.sidebar.panes[tab].isVisible()
