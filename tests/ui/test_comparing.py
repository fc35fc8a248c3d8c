"""Two runs side by side in the window."""

import csv

import pytest
from PySide6.QtWidgets import QMenu

from nnviz.core.edits import Act
from nnviz.core.errors import UserError
from nnviz.core.figures import Path
from nnviz.engine import run_file
from nnviz.engine.experiment import Experiment
from nnviz.session.films import frames_of
from nnviz.session.pages import page_of
from nnviz.session.workspace import playhead_of
from nnviz.ui.dialogs.versus import VersusDialog

MELONS = Experiment("mlp", {"name": "watermelon-3.0a"}, {"hidden": [4], "learning_rate": 0.5, "epochs": 20})


def choose(app, *path):
    menu = app.comparing.menu
    for words in path:
        menu.aboutToShow.emit()
        action = next(action for action in menu.actions() if action.text().startswith(words))
        # In PySide 6.9, `action.menu()` can leave the action deleted.
        menu = next((each for each in menu.findChildren(QMenu) if each.menuAction() is action), None)
    action.trigger()
    app.settle()


def two_rates(start):
    app = start(MELONS)
    app.comparing.start("learning_rate", 2, app.comparing._report)
    app.settle()
    return app


def test_a_pair_is_started_from_the_menu_followed_by_a_click_and_ended(start):
    app = start(MELONS)
    pane = app.window.network.pair
    assert not pane.isVisible()
    choose(app, "Learning rate")
    dialog = app.dialog(VersusDialog)
    for text, complaint in (("many", "should be a number"), ("0.5", "differs"), ("2", None)):
        dialog.field.setFocus()
        dialog.field.lineEdit().selectAll()
        app.until(dialog.field.hasFocus)
        app.type(text)
        assert not complaint or complaint in dialog.error_label.text()
    assert [card.title.text() for card in pane.cards] == ["A · Learning rate η: 0.5", "B · Learning rate η: 2"]
    assert app.frame.staged == "surface"
    app.session.step(1, "epoch")
    app.until(lambda: [side.position.done for side in app.frame.sides] == [17, 17])
    names = [mark.name for mark in app.window.curves.plot.figure.marks if isinstance(mark, Path) and mark.name]
    assert names == list(app.frame.pair.titles)
    app.click(pane.cards[1].title)
    assert app.frame.setup.settings["learning_rate"] == 2 and pane.cards[1].followed
    choose(app, "Keep only A")
    assert not pane.isVisible() and app.frame.setup.settings["learning_rate"] == 0.5
    app.session.undo()
    app.settle()
    assert pane.isVisible()


def test_another_network_keeps_the_stage_when_it_is_followed(start):
    app = start(MELONS)
    choose(app, "Another network", "Radial")
    app.press("F")
    assert app.frame.setup.experiment.model == "rbf"
    assert [side.staged for side in app.frame.sides] == ["surface", "surface"]
    assert "own measure" in app.window.curves.note.text()


def test_a_quiz_hides_the_run_that_would_give_the_answer_away(start):
    app = two_rates(start)
    app.press("Q")
    assert app.window.network.view.isVisible() and not app.window.network.pair.isVisible()
    app.quiz.toggle()
    app.settle()
    assert app.window.network.pair.isVisible()


def test_a_presentation_drives_both_runs_and_offers_no_edit(start):
    app = two_rates(start)
    app.presenting.toggle()
    app.press("PageDown")
    app.press("F")
    assert [side.position.phase for side in app.frame.sides] == [1, 1] and app.frame.pair.side == 1
    shown = app.presenting.filter_frame(app.frame)
    assert not any(group.more for side in shown.sides for group in side.network.groups)
    assert not app.window.network.pair.end.isVisible()


def test_saving_and_exports_hold_both_runs(start, answers, tmp_path):
    app = two_rates(start)
    app.session.set_speed(100)
    app.press("Space")
    app.until(lambda: all(side.ending for side in app.frame.sides))
    answers.extend([tmp_path / "pair.nnviz", tmp_path / "curves.csv"])
    app.documents.save_as()
    app.exports.save_curves()
    app.settle()
    record = run_file.read(tmp_path / "pair.nnviz")
    assert [(run.settings["learning_rate"], run.step) for run in record.runs] == [(0.5, 340), (2, 340)]
    heading = next(csv.reader((tmp_path / "curves.csv").read_text("utf-8-sig").splitlines()))
    assert any("B · Learning rate η: 2" in name for name in heading)
    assert [title for title, _ in page_of(app.frame, "surface").figure.figures] == list(app.frame.pair.titles)
    frames = frames_of(record, app.frame.view, "training")
    assert [[side.position.done for side in frame.sides] for frame in (frames[0], frames[-1])] == [[0, 0], [340, 340]]


def test_two_bar_charts_have_one_scale(start):
    app = start(Experiment("hopfield-tank"))
    app.comparing.start("distance_weight", 1000, app.comparing._report)
    app.settle()
    app.window.put_on_stage("terms")
    app.session.step(1, "epoch")
    app.until(lambda: app.frame.position.done == app.frame.position.per_epoch)
    app.settle()
    a, b = (card.view.views[0] for card in app.window.network.pair.cards)
    low, high = sorted(max(mark.heights.max() for mark in view.figure.marks) for view in (a, b))
    assert high > 1.5 * low
    assert a.spans == b.spans and a.spans[1][1] >= high


def test_the_starting_scores_of_both_runs_give_way_to_the_curves(start):
    app = two_rates(start)
    card = app.window.curves
    assert card.start.isVisible() and not card.plot.isVisible()
    error, accuracy = card.start.scores
    assert error.texts == (f"{app.frame.scores.measured['train_loss']:.4g}",) * 2
    assert accuracy.shares == (app.frame.scores.measured["train_accuracy"],) * 2
    app.session.step(1, "epoch")
    app.until(card.plot.isVisible)
    assert not card.start.isVisible()


def test_a_difference_brings_only_those_that_it_forces():
    a, b = (cursor.run.settings for cursor in playhead_of(Experiment("logistic"), {"slope": 0.5}).cursors)
    assert {key for key in a if a[key] != b[key]} == {"slope", "loss"}


def test_an_action_that_only_one_run_has_is_refused():
    pair = playhead_of(Experiment("perceptron"), {"form": "dual"})
    with pytest.raises(UserError, match="no such action"):
        pair.try_on_other([Act("new_start")])


def test_a_run_that_has_ended_waits_only_while_the_other_goes_on(start):
    app = start(MELONS.with_settings({"epochs": 2}))
    app.comparing.start("epochs", 4, app.comparing._report)
    app.settle()
    status = app.window.network.pair.cards[0].status
    for epochs, waits in ((3, True), (4, False)):
        app.send(lambda epochs=epochs: app.workspace.player.playhead.play(17 * epochs))
        app.settle()
        assert app.frame.ending and status.text.endswith("It waits.") == waits
