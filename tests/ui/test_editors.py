from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QInputDialog

from nnviz.data import editing
from nnviz.session.player import FLAT_OUT
from nnviz.ui.dialogs.parameters import ParametersDialog
from nnviz.ui.dialogs.rows import RowsDialog
from tests.ui.test_window import ENDLESS


def test_the_weights_dialog_opens_full_while_training_races(start):
    app = start(ENDLESS)
    app.window.transport.speed.setValue(FLAT_OUT)
    app.session.toggle_playing()
    app.until(lambda: app.frame.hurried)
    app.editors.parameters()
    dialog = app.window.findChild(ParametersDialog)
    assert dialog.cells.values.shape == app.frame.parameters["weights_1"].shape
    app.click(dialog.freeze)
    assert app.frame.setup.settings["frozen"] == ["weights_1"]


def test_the_last_column_cannot_be_removed(app):
    app.editors.rows()
    dialog = app.dialog(RowsDialog)
    button = next(each for each in dialog.findChildren(QAbstractButton) if each.text() == "− Column")
    for _ in range(len(dialog.table.columns) + 1):
        button.click()
        app.settle()
    assert len(dialog.table.columns) == 1
    assert "at least one column" in dialog.error_label.text()


def test_a_double_click_renames_a_heading_and_nothing_beside_the_headings(app, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("new", True))
    app.editors.rows()
    dialog = app.dialog(RowsDialog)
    dialog._start(editing.blank_sheet, "type")
    app.settle()
    header, names = dialog.sheet.horizontalHeader(), [column.name for column in dialog.table.columns]
    for x in (header.length() + 30, 30):
        QTest.mouseDClick(header.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(x, 8))
        app.settle()
    assert [column.name for column in dialog.table.columns] == ["new", *names[1:]]


def test_closing_asks_before_rows_that_the_network_refused_are_lost(app, answers):
    app.editors.rows()
    dialog = app.dialog(RowsDialog)
    dialog._start(editing.empty_plane, "paint")
    app.click(dialog.painting)
    assert "two classes" in dialog.error_label.text()
    answers += ["Cancel", "Discard"]
    assert [dialog.close() for _ in range(2)] == [False, True]
