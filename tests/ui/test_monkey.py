"""Every network in the live window. Qt's warnings and exceptions in its slots fail a test too."""

import pytest

from nnviz.course.lessons import course
from nnviz.models.catalogue import CATALOGUE
from tools.monkey import FIGURE_MOVES, OTHER_MOVES, Monkey, sitting


def enter_lesson(app, model):
    app.session.open_lesson(next(each for each in course().values() if each.pages[0].experiment.model == model))
    app.settle()
    assert app.frame.setup.experiment.model == model


def test_every_network_survives_a_few_random_moves(app, answers, tmp_path):
    monkey = Monkey(app, answers, tmp_path, seed=0)
    for model in CATALOGUE:
        enter_lesson(app, model)
        for move in (*monkey.random.sample(FIGURE_MOVES, 2), monkey.choice(OTHER_MOVES)):
            monkey.make(move)


@pytest.mark.slow
@pytest.mark.parametrize("model", CATALOGUE)
def test_a_network_survives_every_kind_of_move(model, app, answers, tmp_path):
    monkey, moves = Monkey(app, answers, tmp_path, seed=model), [*FIGURE_MOVES, *OTHER_MOVES]
    enter_lesson(app, model)
    monkey.random.shuffle(moves)
    for move in (*moves, Monkey.change_model):
        monkey.make(move)


def test_a_short_sitting_leaves_nothing_behind(app, answers, tmp_path):
    assert not sitting(app, answers, tmp_path, seed=0, moves=100)
