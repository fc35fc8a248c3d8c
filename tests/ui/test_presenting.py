"""Presenting: pointing, blanking, the editing controls, dividers and studies."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.studies import study_file


def on_screen(app, widget, point):
    magnifier = app.window.magnifier
    return QPointF(magnifier.mapFromScene(widget.mapTo(magnifier.content, QPointF(point))))


def colour(app, point):
    return app.window.magnifier.viewport().grab().toImage().pixelColor(point)


def present(app, size=(1366, 768)):
    app.press("F5")
    app.window.showNormal()
    app.window.resize(*size)
    app.settle()


def test_a_drag_across_a_link_points_until_the_editing_controls_are_asked_for(app):
    def drag():
        start = on_screen(app, app.canvas, app.weight("weights_2", (0, 0)))
        app.drag(app.window.magnifier.viewport(), start, start + QPointF(0, 20), start + QPointF(0, 40))
        return app.frame.parameters["weights_2"][0, 0]

    before = app.frame.parameters["weights_2"][0, 0]
    present(app)
    assert drag() == before
    assert not app.session.state.snapshot.can_undo
    app.press("E")
    assert drag() < before


def test_the_editing_controls_are_hidden_and_come_back(app):
    def shown():
        figure, window = app.canvas.figure, app.window
        widgets = window.sidebar.tabs, window.sidebar.lesson.again, window.formula.copy
        return {bool(figure.buttons), bool(figure.groups[1].more), *(widget.isVisible() for widget in widgets)}

    present(app)
    assert shown() == {False}
    for key, expected in (("E", True), ("E", False), ("Escape", True), ("E", True), ("F5", False)):
        app.press(key)
        assert shown() == {expected}


def test_a_run_without_a_lesson_is_presented_without_its_settings(start):
    app = start(Experiment("mlp"))
    present(app)
    assert not app.window.sidebar.isVisible()
    app.press("E")
    assert app.window.sidebar.setup.isVisible()


def test_the_laser_and_the_spotlight_follow_the_mouse_and_escape_puts_them_down(app):
    present(app)
    here, far = QPoint(100, 620), QPoint(1000, 20)
    plain = colour(app, here), colour(app, far)
    for key in "LO":
        app.press(key)
        QTest.mouseMove(app.window.magnifier.viewport(), here + QPoint(key == "L", 0))
        if key == "L":
            assert colour(app, here).red() > 200 > 4 * colour(app, here).green()
        else:
            assert colour(app, here) == plain[0] and colour(app, far).lightness() < 100
    app.press("Escape")
    assert app.presenting.active
    assert (colour(app, here), colour(app, far)) == plain


@pytest.mark.parametrize("key", ["K", "PageDown", "Escape", "Space"])
def test_any_key_ends_a_blank_screen_and_does_nothing_else(app, key):
    present(app)
    app.press("K")
    assert colour(app, QPoint(600, 300)) == Qt.GlobalColor.black
    app.press(key)
    assert colour(app, QPoint(600, 300)) != Qt.GlobalColor.black
    assert (app.presenting.active, app.frame.playing, app.session.state.snapshot.cue.number) == (True, False, 0)


def test_a_dragged_divider_is_remembered_for_presenting_alone(start):
    app = start()
    own = app.window.sidebar.width()
    present(app)
    dock = app.window.docks["sidebar"]
    usual = dock.width()
    divider = on_screen(app, dock, QPointF(usual + 2, 200))
    screen, end = app.window.magnifier.viewport(), divider.toPoint() + QPoint(90, 0)
    QTest.mousePress(screen, Qt.MouseButton.LeftButton, pos=divider.toPoint())
    QTest.mouseMove(screen, end)
    app.settle()
    QTest.mouseRelease(screen, Qt.MouseButton.LeftButton, pos=end)
    app.settle()
    dragged = dock.width()
    assert dragged > usual + 50
    app.press("Q", times=2)
    assert dock.width() == dragged
    app.press("Escape")
    assert app.window.sidebar.width() == own
    assert app.window.close()
    present(again := start())
    assert again.window.docks["sidebar"].width() == dragged


def test_a_study_waits_for_the_room_and_obeys_the_clicker(app, monkeypatch):
    small = replace(study_file.bundled()["local-minima"], seeds=2)
    monkeypatch.setitem(study_file.bundled(), "local-minima", small)
    app.session.open_lesson(course()["stuck"], 0, at_end=True)
    present(app)
    while app.studies.dialog is None:
        assert app.session.state.page.number == 0
        app.press("PageDown")
    dialog = app.studies.dialog
    app.until(dialog.isActiveWindow)
    assert dialog.job is None and dialog.question.isVisible() and not dialog.answer.isVisible()
    app.press("PageDown")
    app.until(dialog.answer.isVisible)
    app.press("PageDown")
    assert not dialog.isVisible() and app.presenting.active
    app.until(app.window.isActiveWindow)
    app.press("PageDown")
    assert app.session.state.page.number == 1


@pytest.mark.parametrize("size", [(1024, 768), (1366, 768), (1920, 1080)])
def test_what_happened_is_wholly_in_sight(start, size):
    app = start(lesson := course()["stuck"])
    present(app, size)
    app.session.open_lesson(lesson, 1)
    app.settle()
    pane = app.window.sidebar.lesson
    pane.reveal()
    app.settle()
    top = pane.then.mapTo(pane.area.viewport(), QPoint()).y()
    assert 0 <= top <= pane.area.viewport().height() - pane.then.height()


def test_a_narrow_formula_card_gives_its_options_row_to_the_formulas(app):
    assert app.window.formula.copy.isVisible()
    app.window.resize(911, 460)
    app.press("Right")
    assert not app.window.formula.copy.isVisible()


@pytest.mark.parametrize("size", [(1024, 768), (1366, 768), (1920, 1080)])
def test_the_units_tiles_do_not_shrink(app, size):
    app.window.resize(*size)
    app.press("Right")
    before = app.canvas.placed["unit_1"].side
    present(app, size)
    assert app.canvas.placed["unit_1"].side * app.window.magnifier.transform().m11() >= before
