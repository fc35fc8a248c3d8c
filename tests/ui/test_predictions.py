from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

import nnviz
from nnviz.ui.dialogs.predictions import PredictionsDialog


def asking(start, run):
    app = start(run.record())
    app.controller.editors.predictions()
    return app, app.dialog(PredictionsDialog)


def test_a_word_is_typed_alone_and_an_unknown_one_is_left_blank(start):
    run = nnviz.train("word2vec", epochs=1)
    app, dialog = asking(start, run)
    QApplication.clipboard().setText("queen\nzebra")
    dialog._paste()
    app.settle()
    dialog.cells.setData(dialog.cells.index(0, 0), "king - man + woman")
    app.settle()
    assert dialog.cells.text(0, 1) == run.predict(["king - man + woman"])[0]
    assert {dialog.cells.text(1, column) for column in range(1, dialog.cells.columnCount())} == {""}
    assert "“zebra” has no vector" in dialog.notes.text()


def test_a_series_opens_on_its_forecast_and_a_first_value_has_no_answer(start):
    app, dialog = asking(start, nnviz.train("elman", "sunspots", epochs=1))
    assert "carry on from the end" in dialog.notes.text()
    dialog.cells.setData(dialog.cells.index(0, 0), "50")
    app.settle()
    assert [bool(dialog.cells.text(row, 1)) for row in range(3)] == [False, True, True]


def test_images_are_shown_as_pictures_and_not_as_columns(start):
    _, dialog = asking(start, nnviz.train("logistic", "digits", epochs=1))
    assert dialog.cells.headings[dialog.sheet.columnAt(0)] == "predicted digit"
    assert dialog.cells.headerData(0, Qt.Orientation.Vertical, Qt.ItemDataRole.DecorationRole).width() == 40
