"""The formulas give their room to the stage on a page that is about its picture."""

from nnviz.course.lessons import course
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
    app = start(lesson := course()["optimisers"])
    app.session.open_lesson(lesson, 1)
    app.settle()
    seen = [app.window.formula.view.isVisible()]
    for _ in range(2):
        press(app)
        seen.append(app.window.formula.view.isVisible())
    assert seen == [False, True, False]
