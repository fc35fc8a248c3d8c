"""Every network in the live window. Qt's warnings and exceptions in its slots fail a test too."""

import gc
import os
import threading
from collections import Counter

import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment
from nnviz.models.catalogue import CATALOGUE
from tests.ui.monkey import FIGURE_MOVES, OTHER_MOVES, Monkey

# A long run: MONKEY_MOVES=100000 python -m pytest -m slow -n auto -k wanders
MOVES, FIRST_SEED = int(os.environ.get("MONKEY_MOVES", 300)), int(os.environ.get("MONKEY_SEED", 0))
SITTING = min(MOVES, 1000)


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


def belongings(app):
    """What the window holds once it is back where it began."""
    app.settle()  # a file may still be opening
    app.presenting.leave()
    if app.quiz.quiz:
        app.quiz.toggle()
    app.window.reset_layout()
    app.window.network.turn(False)
    app.session.open_run(Experiment("mlp"))
    app.settle()
    app.window.sidebar.turn_to("setup")
    if not app.window.sidebar.setup.more.isChecked():
        app.window.sidebar.setup.more.click()
    app.window.states[0].choose("surface")
    app.settle()
    for banner in (app.window.banner, app.window.advice):
        banner.show_message("")
        banner.hide()
    app.until(lambda: not any(thread.name.endswith("(_run)") for thread in threading.enumerate()))
    assert app.frame.setup.experiment.model == "mlp"
    gc.collect()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    held = {*QApplication.allWidgets(), *app.window.findChildren(QObject), *app.app.findChildren(QObject)}
    return Counter(each.metaObject().className() for each in held)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + MOVES // SITTING))
def test_the_monkey_wanders_and_leaves_nothing_behind(seed, app, answers, tmp_path):
    before = belongings(app)
    Monkey(app, answers, tmp_path, seed, extremes=MOVES >= 1000).wander(SITTING)
    # Qt makes a few things for itself when they are first wanted, such as the tooltip's label.
    assert not {name: count for name, count in (belongings(app) - before).items() if count > 4}
