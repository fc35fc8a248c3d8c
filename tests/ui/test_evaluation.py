"""The Evaluation window, used with the mouse and the keys."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from nnviz.core.markup import plain
from nnviz.engine.experiment import Experiment
from nnviz.ui.dialogs.figure import FigureDialog
from nnviz.ui.dialogs.predictions import PredictionsDialog
from tests import internal


@pytest.fixture
def run():
    return internal.train("mlp", "breast-cancer", epochs=1)


@pytest.fixture
def user(start, run):
    driver = start(run.record())
    driver.press("L", Qt.KeyboardModifier.ControlModifier)
    wait(driver)
    return driver


def wait(user):
    user.settle()
    user.until(lambda: not (user.evaluating.timer.isActive() or user.evaluating.dialog.busy))
    return user.evaluating.dialog


def click(user, row, column):
    view = user.evaluating.dialog.sheet.view
    user.click(view.viewport(), view.visualRect(view.model().index(row, column)).center())
    return wait(user)


def test_a_score_opens_as_a_formula_and_the_table_copies(user, run):
    dialog = click(user, 4, 2)
    assert plain(dialog.formula.lines[-1].result) == f"{run.metrics['test_auc']:.4f}"
    dialog.sheet.view.selectAll()
    dialog.sheet.view.copy()
    assert f"Macro F1\t{run.metrics['train_f1']:.4f}" in QApplication.clipboard().text()


def test_the_threshold_is_dragged_typed_and_reset(user):
    dialog = user.evaluating.dialog
    matrix, roc = (card.view.views[0] for card in dialog.cards[:2])
    before = matrix.figure.cells.values
    star = QPointF(*roc.to_pixels(roc.figure.marks[-1].xy)[0])
    user.drag(roc, star, star + QPointF(20, 0), QPointF(roc.area.center().x(), roc.area.top()))
    wait(user)
    assert matrix.figure.cells.values[0, 1] == pytest.approx(before[0].sum() / 2, abs=3)
    dialog.threshold.setText("2")
    dialog.threshold.setModified(True)
    dialog.threshold.editingFinished.emit()
    assert "never predicted" in (wait(user).turn_to("classes") or dialog.sheet.note.text())
    user.click(dialog.own)
    wait(user)
    assert (matrix.figure.cells.values == before).all()


def test_a_worst_test_row_shows_its_forward_pass_and_the_run_stays(user, run):
    user.evaluating.dialog.turn_to("worst")
    dialog = click(user, 0, 0)
    output = run.model.predict(run.data.test.inputs)[dialog.sheet.table.places[0], 0]
    assert float(plain(dialog.formula.lines[-1].result)) == pytest.approx(output, abs=1e-4)
    assert user.frame.position.done == run.step


def test_it_follows_a_rewind_and_a_new_network(user, run):
    user.session.seek(3)
    run.seek(3)
    assert wait(user).evaluation.metrics["test_auc"] == pytest.approx(run.metrics["test_auc"])
    user.session.open_run(Experiment("hopfield"))
    dialog = wait(user)
    assert "no evaluation" in dialog.error_label.text()
    assert dialog.sheet.isHidden()


def test_cross_validation_and_importance(user):
    dialog = user.evaluating.dialog
    dialog.cross_validate()
    dialog.cancel.click()
    assert wait(user).sheet.isHidden()
    user.click(dialog.validate)
    assert wait(user).sheet.table.title == "5-fold cross-validation"
    dialog.turn_to("importance")
    assert len(wait(user).sheet.table.rows) == 30


def test_the_predictions_dialog_scores_labelled_rows(start, run):
    user = start(run.record())
    user.predictions.show()
    dialog = user.dialog(PredictionsDialog)
    assert dialog.scores.isHidden()
    dialog.answer(lambda: run.prepared.table)
    user.settle()
    assert dialog.scores.table.rows[3][2].value == pytest.approx(run.metrics["test_f1"])
    assert "set of rows" in dialog.prediction.results


def test_a_table_and_a_plot_can_be_saved(user, run, tmp_path):
    dialog = user.evaluating.dialog
    dialog._ask_save = lambda *_: tmp_path / "scores.csv"
    user.click(dialog.save)
    assert repr(run.metrics["test_auc"]) in (tmp_path / "scores.csv").read_text("utf-8-sig")
    user.click(dialog.cards[1].save)
    assert user.dialog(FigureDialog).page.title == "ROC curve (test set)"
