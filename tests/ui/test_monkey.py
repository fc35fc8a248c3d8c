"""Every network in the live window. Qt's warnings and exceptions in its slots fail a test too."""

import pytest

from nnviz.core.picks import ROW, Pick
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.models.catalogue import CATALOGUE
from tools.monkey.dialog_moves import drop, use_a_buttons_menu, use_a_context_menu
from tools.monkey.monkey import Monkey
from tools.monkey.sitting import ERRANDS, FIGURE_MOVES, OTHER_MOVES, belongings, come_to_rest, sitting
from tools.monkey.window_moves import change_model


@pytest.fixture
def seeded(app, tmp_path, monkeypatch):
    return lambda seed: Monkey(app, tmp_path, seed, monkeypatch.setattr)


def enter_lesson(app, model):
    app.session.open_lesson(next(each for each in course().values() if each.pages[0].experiment.model == model))
    app.settle()
    assert app.frame.setup.experiment.model == model


def test_every_network_survives_a_few_random_moves(app, seeded):
    monkey = seeded(0)
    for model in CATALOGUE:
        enter_lesson(app, model)
        for move in (*monkey.random.sample(FIGURE_MOVES, 2), monkey.choice(OTHER_MOVES)):
            monkey.make(move)


@pytest.mark.slow
@pytest.mark.parametrize("model", CATALOGUE)
def test_a_network_survives_every_kind_of_move(model, app, seeded):
    monkey, moves = seeded(model), [*FIGURE_MOVES, *OTHER_MOVES]
    enter_lesson(app, model)
    monkey.random.shuffle(moves)
    for move in (*moves, change_model):
        monkey.make(move)


@pytest.mark.slow
@pytest.mark.parametrize("errand", ERRANDS)
def test_an_errand_is_carried_through(errand, app, seeded):
    monkey = seeded(0)
    enter_lesson(app, "mlp")
    monkey.make(errand)
    monkey.make(come_to_rest)


@pytest.mark.slow
def test_the_menus_outside_the_menu_bar_and_dropping_are_survived(app, seeded):
    monkey, tried = seeded(0), set()
    enter_lesson(app, "mlp")
    for move in [use_a_context_menu, use_a_buttons_menu] * 20 + [drop, come_to_rest] * 5:
        monkey.make(move)
        tried.update(monkey.trail)
    assert {"Set value…", "Copy this line as LaTeX"} <= tried


def test_a_short_sitting_leaves_nothing_behind(seeded):
    assert not sitting(seeded(0), moves=200)


def test_a_pair_takes_a_late_click_on_the_other_runs_row_and_leaves_no_pictures_behind(app, seeded):
    monkey = seeded(0)
    before = belongings(monkey)
    app.session.open_run(Experiment("mlp", {"name": "xor"}))
    app.settle()
    app.session.compare({"data.name": "moons"}, lambda _: None)
    app.window.put_on_stage("surface")
    app.settle()
    app.session.follow(0)
    monkey.make(lambda _: app.session.pick(Pick(ROW, (50,))))
    assert app.frame.pair and app.frame.position.done == 0
    app.window.put_on_stage("")
    assert not [name for name in belongings(monkey) - before if "PlotView" in name]
