"""The quiz, the way through the course, pinned curves and presenting, with keys and the mouse."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from nnviz.core.markup import plain
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.course.overview import TASKS, lesson_on, picture
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.session.player import FLAT_OUT
from nnviz.studies import study_file
from nnviz.ui.dialogs.overview import OverviewDialog
from nnviz.ui.kit.theme import THEMES


def unscripted(name):
    return replace(course()[name], pages=tuple(replace(page, script=None) for page in course()[name].pages))


def working(app):
    return "; ".join(plain(line.whole) for line in app.window.formula.view.lines)


def test_a_quiz_hides_a_number_until_it_is_given(start):
    app = start(course()["by-hand"])
    card = app.window.quiz
    app.press("Q")
    assert card.isVisible()
    assert not app.window.states[0].isVisible()
    assert "0.0275" not in working(app)
    app.type("-0.0275")
    assert "sign" in card.comment.text()
    app.type("0.028")
    assert "0.0275" in working(app)
    assert "0.5933" not in working(app) + app.canvas.hit(app.unit("unit_1", 0)).tip + app.window.formula.view.sentence
    app.click(card.show_working)
    assert "0.5933" in working(app)
    assert "0.5933" in app.canvas.hit(app.unit("unit_1", 0)).tip
    assert card.score.text() == "0 of 2 right"
    app.press("Return")
    assert app.frame.position.phase == 2
    app.press("Right")
    assert app.frame.position.phase == 3
    app.click(app.window.transport.quiz)
    assert app.window.states[0].isVisible()
    assert "?" not in working(app)


def test_progress_is_remembered(start):
    app = start()
    app.click(app.window.sidebar.lesson.following)
    app.click(app.window.sidebar.lesson.following)
    assert app.window.close()
    again = start()
    assert again.window.sidebar.lesson.page == 2
    assert again.session.preferences.read["backprop"] == {0, 1, 2}
    again.course.forget()
    assert "backprop" not in again.session.preferences.read


def test_the_overview_has_every_network_with_a_picture_and_a_lesson(app):
    assert {model for task in TASKS for model in task.models} == set(model_names())
    for model in model_names():
        assert all(picture(model, theme).is_file() for theme in THEMES)
        assert lesson_on(model).pages[0].experiment.model == model
    app.window.sidebar.turn_to("course")
    app.click(app.window.sidebar.course.overview)
    app.click(next(tile for row in app.dialog(OverviewDialog).tiles for tile in row if tile.model == "som"))
    assert app.session.state.page.lesson.name == app.frame.setup.experiment.model == "som"


def test_a_pinned_curve_outlasts_its_run_and_is_named_by_what_differs(start):
    app = start(Experiment("mlp", settings={"learning_rate": 0.25}))
    app.press("Right", Qt.KeyboardModifier.ControlModifier)
    app.click(app.window.curves.pin)
    pinned = app.frame.scores.curves["train_loss"]
    app.session.open_run(Experiment("mlp", settings={"learning_rate": 2}))
    app.settle()
    (mark,) = [mark for mark in app.window.curves.plot.figure.marks if mark.name.endswith(" 0.25")]
    assert (mark.xy == pinned).all()


def test_a_clicker_goes_through_the_phases_then_the_finding_then_the_pages(start):
    app = start(unscripted("backprop"))

    def click(key):
        QTest.keyClick(app.window, getattr(Qt.Key, f"Key_{key}"))
        app.settle()
        return pane.page, app.frame.position.phase, pane.then.isVisible()

    pane, size = app.window.sidebar.lesson, app.window.size()
    app.presenting.choose("curves")
    app.press("F5")
    assert app.window.isFullScreen()
    assert not app.window.curves.isVisible()
    forward = [click("PageDown") for _ in range(9)]
    assert forward == [*((0, phase, False) for phase in range(1, 7)), (0, 6, True), (1, 6, False), (1, 0, False)]
    assert click("PageUp")[0] == 0
    app.press("Escape")
    assert (app.window.magnifier, app.window.size()) == (None, size)
    assert app.window.curves.isVisible()


def test_a_click_on_the_magnified_canvas_picks_the_unit_under_it(app):
    app.press("F5")
    stage = app.window.magnifier
    spot = app.canvas.mapTo(stage.content, app.unit("unit_1", 2))
    app.click(stage.viewport(), QPointF(stage.mapFromScene(spot)))
    assert app.frame.view.picks[0] == ("unit_1", (2,))


def test_the_algorithm_tab_follows_the_phases(app):
    app.press("A")
    app.press("Right", times=5)
    assert app.window.network.algorithm.isVisible()
    assert app.frame.walkthrough.listing.phase == "hidden_gradient"
    app.click(app.window.network.tabs[0])
    assert app.canvas.isVisible()
    assert app.frame.walkthrough.listing is None


def test_the_ten_exercises_stand_in_order_and_each_is_one_click(app):
    pane = app.window.sidebar.course
    app.window.sidebar.turn_to("course")
    names = [entry.name for entry in pane.entries if entry.name.startswith("exercise-")]
    assert names == [f"exercise-{number}" for number in range(1, 11)]
    (item,) = pane.list.findItems(str(study_file.bundled()["exercise-4"].title), Qt.MatchFlag.MatchExactly)
    pane.list.scrollToItem(item)
    app.click(pane.list.viewport(), pane.list.visualItemRect(item).center())
    assert app.studies.dialog.isVisible()


def test_a_fault_is_named_shown_and_fixed_in_one_click(start):
    app = start(Experiment("mlp", {"name": "xor"}, {"hidden": [4], "initialisation": "zeros", "epochs": 300}))
    app.window.transport.speed.setValue(FLAT_OUT)
    app.press("Space")
    app.until(lambda: app.frame.ending)
    app.settle()
    assert app.advice.diagnosis.fault == "symmetry"
    assert app.advice_line == app.advice.diagnosis.line
    assert len(app.canvas.placed["unit_1"].group.faulty) == 4
    show, fix = (app.window.advice.offers.itemAt(place).widget() for place in range(2))
    app.click(show)
    assert app.window.states[0].key == app.advice.diagnosis.panel
    app.click(fix)
    app.until(lambda: app.frame.ending)
    assert not app.advice_line
    app.press("Z", Qt.KeyboardModifier.ControlModifier)
    assert app.advice.diagnosis.fault == "symmetry"


@pytest.mark.parametrize(("page", "alone"), [(0, True), (1, False)])
def test_a_page_about_a_failure_does_not_announce_it_early_nor_over_two_runs(app, page, alone):
    app.session.open_lesson(course()["exercise-2"], page)
    app.settle()
    app.window.transport.speed.setValue(FLAT_OUT)
    app.press("Space")
    app.until(lambda: app.frame.ending)
    assert app.session.state.snapshot.diagnosis.fault == "inseparable"
    assert not app.advice_line
    app.click(app.window.sidebar.lesson.what_happened)
    assert bool(app.advice_line) == alone


def test_two_quick_presses_turn_two_pages(start):
    app = start(unscripted("backprop"))
    app.press("PageDown", times=2)
    assert app.window.sidebar.lesson.page == 2


def test_a_lesson_opened_again_replaces_its_earlier_reading(app, tmp_path):
    for title in ("Draft", "Final"):
        (tmp_path / "mine.toml").write_text(f"title = '{title}'\n[[pages]]\nexperiment = {{model = 'lms'}}")
        app.documents.open_path(tmp_path / "mine.toml")
        app.settle()
    app.window.sidebar.turn_to("course")
    assert [str(entry.title) for entry in app.window.sidebar.course.entries if entry.name == "mine"] == ["Final"]


def test_the_quiz_can_be_answered_while_presenting(start):
    app = start(course()["by-hand"])
    for key in ("F5", "Q"):
        app.press(key)
    app.type("0.0275")
    assert (app.window.quiz.score.text(), app.frame.position.done) == ("1 of 1 right", 0)


def test_a_clicker_shows_the_quizs_working_and_trains_a_pages_run(start):
    app = start(lesson := unscripted("backprop"))
    app.session.open_lesson(lesson, 2)
    for key in ("F5", "Q", "PageDown"):
        app.press(key)
    assert (app.frame.position.phase, working(app).count("?"), len(app.window.formula.view.lines)) == (1, 1, 2)
    app.press("Escape")
    assert app.presenting.active
    assert app.quiz.quiz is None
    app.press("PageDown", times=6)
    assert app.frame.playing


def test_a_panel_that_was_put_away_keeps_nothing_of_an_earlier_run(start):
    app = start(Experiment("hopfield"))
    assert app.window.states[0].view.views
    app.press("Q")
    assert not app.window.states[0].view.views
    app.press("Q")
    assert app.window.states[0].tabs.current == next(iter(app.frame.panels))


def test_a_panel_keeps_no_button_of_another_network_while_it_waits_for_its_picture(start):
    app = start(Experiment("hopfield"))
    card = app.window.states[0]
    assert card.view.views
    other = frame_of(Cursor(Run(Experiment("mlp"))), View())
    card.display(other)
    assert not card.view.views
