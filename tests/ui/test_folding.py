"""The formulas give their room to the stage on a page that is about its picture."""

from dataclasses import replace
from itertools import pairwise

from nnviz.core.picks import Part, Pick
from nnviz.course.lessons import course
from nnviz.session.script import Beat
from nnviz.ui.panes.formula import PhaseStrip
from tests.ui.test_lecturing import press


def test_a_pair_has_the_room_of_the_formulas_until_a_step_asks_for_them(start):
    app = start(course()["threshold"])
    formula, plot = app.window.formula, app.window.network.pair.cards[0].view
    assert formula.phases.isVisible() and not formula.view.isVisible()
    large = plot.height()
    app.press("Right")
    assert formula.view.isVisible() and plot.height() < large - 100
    app.click(formula.folder)
    assert not formula.view.isVisible() and plot.height() == large
    app.session.open_lesson(course()["threshold"], 1)
    app.settle()
    assert formula.view.isVisible() and not formula.folder.isVisible()


def test_a_beat_that_picks_opens_the_formulas_and_one_that_trains_folds_them(start):
    beats = tuple(map(Beat.read, [{"pick": "weights_1 1 1"}, {"pick": "bias_1 1"}, {"until": "epoch 3", "seconds": 0}]))
    lesson = course()["optimisers"]
    page = replace(lesson.pages[2], script=replace(lesson.pages[2].script, beats=beats))
    app = start(lesson := replace(lesson, pages=(page,)))
    app.session.open_lesson(lesson, 0)
    app.settle()
    seen = [app.window.formula.view.isVisible()]
    for _ in range(3):
        press(app)
        seen.append(app.window.formula.view.isVisible())
    assert seen == [False, True, True, False]


def test_a_wide_page_gives_the_panels_back_and_leaves_no_layout_behind(start):
    app = start(course()["lvq"])
    window = app.window
    assert not (window.states[0].isVisible() or window.curves.isVisible()) and window.chosen_layout() is None
    app.click(window.formula.folder)
    assert window.states[0].isVisible() and window.states[0].showing and window.formula.view.isVisible()
    app.click(window.formula.folder)
    assert not window.states[0].isVisible()
    app.session.open_lesson(course()["backprop"], 0)
    app.settle()
    assert window.curves.isVisible() and window.formula.view.isVisible() and window.chosen_layout() is None


def test_a_click_on_a_unit_opens_the_formulas_but_not_before_a_second_click_could_land(start):
    app = start(lesson := course()["layers"])
    app.session.open_lesson(lesson, 2)
    app.settle()
    formula = app.window.formula
    app.window.network.view.picked.emit(Pick(Part("unit", 1), (1,)))
    assert formula.folded
    app.until(formula.view.isVisible)


def test_a_long_step_keeps_every_phase_within_the_strip_and_names_the_nearest(qtbot):
    strip = PhaseStrip()
    qtbot.addWidget(strip)
    strip.resize(600, 26)
    for count in (3, 15, 40, 300):
        strip.display(tuple(f"Phase {k}" for k in range(count)), count // 2, count // 2)
        boxes, texts = zip(*strip.boxes(), strict=True)
        assert len(boxes) == count and boxes[-1].right() <= 600
        assert all(left.right() <= right.left() + 1e-6 for left, right in pairwise(boxes))
        assert all(texts[k] == f"Phase {k}" for k in range(count // 2 - 1, count // 2 + 2))


def test_a_wide_page_lists_the_panels_that_it_has_put_aside(start):
    app = start(course()["lvq"])
    others = app.window.network.others
    assert others.isVisible()
    others.menu().aboutToShow.emit()
    others.menu().actions()[0].trigger()
    app.settle()
    assert app.frame.staged == "network"
    app.click(app.window.formula.folder)
    assert not others.isVisible()
