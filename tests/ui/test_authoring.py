"""Bookmarks, adding a view as a page, reloading and packing, in the real window."""

import numpy as np
from PySide6.QtCore import Qt

from nnviz.core.edits import Retune
from nnviz.course import lessons
from nnviz.engine import run_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.record import Bookmark
from nnviz.ui.dialogs.page import PageDialog

KEY = Qt.KeyboardModifier
LESSON = "format = 2\n[[pages]]\nexperiment = { model = 'mlp', data.file = '../t.csv' }\n[[pages]]\ntext = 'old'\n"


def moment(app):
    return app.frame.position.step, app.frame.position.phase


def names(app):
    return [bookmark.name for bookmark in app.window.curves.plot.flags.boxes()]


def test_bookmarks_are_reached_by_key_and_click_and_saved_with_the_run(start, answers, tmp_path):
    app, moments = start(Experiment("mlp")), []
    for name, phases in (("<b>first", 3), ("second", 0)):
        app.press("Right", KEY.ControlModifier, times=2)
        app.press("Right", times=phases)
        answers.append(name)
        app.press("M")
        moments.append(moment(app))
    assert app.window.isWindowModified()
    answers.append(path := tmp_path / "a.nnviz")
    app.documents.save_as()
    app.settle()
    assert run_file.read(path).bookmarks == (Bookmark(34, 2, "<b>first"), Bookmark(68, None, "second"))
    app.documents.open_path(path)
    app.settle()
    app.press("Home")
    for key, expected in (("Right", 0), ("Right", 1), ("Right", 1), ("Left", 0)):
        app.press(key, KEY.AltModifier)
        assert moment(app) == moments[expected]
    app.press("Home")
    app.press("Right", KEY.AltModifier, times=2)  # the second comes before the first is on the screen
    assert moment(app) == moments[1]
    app.press("Left", KEY.AltModifier)
    plot = app.window.curves.plot
    first, second = (box.center() for _, box in plot.flags.boxes().values())
    assert plot.hit(first).tip == "&lt;b&gt;first"
    app.click(plot, second)
    assert moment(app) == moments[1]
    app.press("M", KEY.ShiftModifier)
    assert names(app) == ["<b>first"]
    app.press("Z", KEY.ControlModifier)
    assert names(app) == ["<b>first", "second"]


def test_a_bookmark_outlasts_a_beat_but_not_an_edit_that_drops_its_moment(app, answers):
    app.session.open_lesson(app.session.state.page.lesson, 2, at_end=True)
    app.send(app.session._performer.finish)
    for step in (5, 900):
        app.session.seek(step)
        app.settle()
        answers.append(f"at {step}")
        app.press("M")
    app.press("PageUp")
    app.send(app.session._performer.finish)
    app.settle()
    assert names(app) == ["at 5", "at 900"]
    app.session.seek(10)
    app.session.edit(Retune({"learning_rate": 0.2}))
    app.settle()
    assert names(app) == ["at 5"]


def add_page(app, title):
    app.press("A", KEY.ControlModifier | KEY.ShiftModifier)
    dialog = app.dialog(PageDialog)
    dialog.title.setText(title)
    dialog.fields["then"].setPlainText("So $x^2$.")
    app.click(dialog.add)
    app.window.activateWindow()
    app.until(app.window.isActiveWindow)
    app.send(app.session._performer.finish)
    app.settle()


def test_two_views_become_a_lesson_that_opens_on_each(start, answers, tmp_path):
    app = start(Experiment("mlp"))
    answers.append(path := tmp_path / "mine.toml")
    for title, panel, chart in (("One", "weights", "train_accuracy"), ("Two", "confusion", "train_loss")):
        app.press("Right", KEY.ControlModifier)
        app.press("Right", times=2)
        app.window.states[0].choose(panel)
        app.window.curves.show_metric(chart)
        app.settle()
        before = moment(app), app.frame.parameters
        add_page(app, title)
        assert app.window.sidebar.lesson.title.text() == title and not app.complaint
        np.testing.assert_equal((moment(app), app.frame.parameters), before)
    pages = [(str(page.title), page.panel, page.chart) for page in lessons.read(path).pages]
    assert pages == [("One", "weights", "train_accuracy"), ("Two", "confusion", "train_loss")]


def opened(app, answers, tmp_path):
    (tmp_path / "t.csv").write_text("id,a,y\n" + "".join(f"p{k},{k % 7},{'mn'[k % 2]}\n" for k in range(30)))
    (tmp_path / "own").mkdir()
    (path := tmp_path / "own" / "a.toml").write_text(LESSON)
    answers.append("Read them")
    app.session.open_lesson(lessons.read(path), 1)
    app.settle()
    return path


def test_an_edited_lesson_reloads_on_its_page_and_a_mistake_leaves_the_last_reading(app, answers, tmp_path):
    path, pane = opened(app, answers, tmp_path), app.window.sidebar.lesson
    app.press("Right", KEY.ControlModifier)
    before = moment(app)
    path.write_text(LESSON + "wacth = 'x'")
    app.until(lambda: "not reloaded" in app.complaint)
    assert "Page 2" in app.complaint and "watch" in app.complaint and pane.text.accessibleName() == "old"
    path.write_text(LESSON.replace("old", "newer"))
    app.until(lambda: pane.text.accessibleName() == "newer")
    assert (pane.page, moment(app), answers.asked) == (1, before, 1) and "not reloaded" not in app.complaint
    answers.append("Cancel")
    path.write_text(LESSON.replace("t.csv", "other.csv"))
    app.until(lambda: answers.asked == 2)
    assert pane.text.accessibleName() == "newer"


def test_a_lesson_that_is_saved_as_one_file_opens_without_a_question(app, answers, tmp_path):
    opened(app, answers, tmp_path)
    answers.append(packed := tmp_path / "a.nnlesson")
    app.authoring.pack()
    app.settle()
    assert "“id”" in app.complaint
    (tmp_path / "t.csv").unlink()
    app.documents.open_path(packed)
    app.settle()
    assert (app.session.state.page.lesson.key, answers.asked) == (str(packed), 1)
    assert str(packed) in app.session.preferences.own_lessons
