import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox

from nnviz.course.lessons import course
from nnviz.ui.dialogs.predictions import PredictionsDialog
from tests import internal


def asking(start, run):
    app = start(run.record())
    app.predictions.show()
    return app, app.dialog(PredictionsDialog)


def test_a_word_is_typed_alone_and_an_unknown_one_is_left_blank(start):
    run = internal.train("word2vec", epochs=1)
    app, dialog = asking(start, run)
    QApplication.clipboard().setText("queen\nzebra")
    dialog._paste()
    app.settle()
    dialog.cells.setData(dialog.cells.index(0, 0), "king - man + woman")
    app.settle()
    assert dialog.cells.text(0, 1) == run.predict(["king - man + woman"])[0]
    assert {dialog.cells.text(1, column) for column in range(1, dialog.cells.columnCount())} == {""}
    assert "“zebra” has no vector" in dialog.notes.text()


def test_a_prompt_is_typed_into_the_dialog_or_into_its_panel(start):
    app, dialog = asking(start, internal.train("transformer", epochs=4))
    dialog.cells.setData(dialog.cells.index(0, 0), "faced")
    app.settle()
    assert dialog.cells.text(0, 1) == "decaf"
    dialog.accept()
    app = start(course()["transformer"])
    (menu,) = (
        menu for menu in app.window.findChildren(QComboBox) if menu.isEditable() and menu.accessibleName() == "Prompt"
    )
    menu.lineEdit().selectAll()
    QTest.keyClicks(menu.lineEdit(), "badge\r")
    app.settle()
    assert app.frame.panels["prompt"].choosers[0].current == "badge"


def test_a_series_opens_on_its_forecast_and_a_first_value_has_no_answer(start):
    app, dialog = asking(start, internal.train("elman", "sunspots", epochs=1))
    assert "carry on from the end" in dialog.notes.text()
    dialog.cells.setData(dialog.cells.index(0, 0), "50")
    app.settle()
    assert [bool(dialog.cells.text(row, 1)) for row in range(3)] == [False, True, True]


@pytest.mark.parametrize(
    ("model", "data", "answer"),
    [("logistic", "digits", "predicted digit"), ("hopfield", None, "answer"), ("rbm", "digits", "Hidden unit 1")],
)
def test_images_are_shown_as_pictures_and_not_as_columns(start, model, data, answer):
    _, dialog = asking(start, internal.train(model, data, epochs=1))
    cells, shown = dialog.cells, [dialog.sheet.columnAt(x) for x in (5, 140)]
    assert [cells.headerData(place, Qt.Orientation.Horizontal) for place in shown] == ["image", answer]
    assert cells.data(cells.index(0, 0), Qt.ItemDataRole.DecorationRole).height() == 40


def test_one_column_of_a_table_of_images_is_not_taken_for_an_image(start):
    _, dialog = asking(start, internal.train("elman", "bold-letters", sequence="column", epochs=1))
    assert dialog.cells.data(dialog.cells.index(0, 0), Qt.ItemDataRole.DecorationRole) is None
    assert dialog.prediction


def test_every_button_belongs_to_the_dialog_and_so_goes_with_it(app):
    app.predictions.show()
    dialog = app.dialog(PredictionsDialog)
    assert dialog.blanks.parent() is dialog and not dialog.blanks.isVisible()
