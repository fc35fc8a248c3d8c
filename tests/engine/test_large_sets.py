"""What is drawn of a set that is too large to draw whole."""

import numpy as np
import pytest

from nnviz.core.edits import Retune
from nnviz.core.figures import Pick, Points
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.session.player import Player


def run_of(model, data="moons", size=2000, **settings):
    return Run(Experiment(model, {"name": data, "size": size}, settings))


def panel(cursor, key, **options):
    return frame_of(cursor, View(panels=(key,), options=options)).panels[key]


@pytest.mark.parametrize("part", ["train", "test"])
def test_the_confusion_matrix_of_a_stopped_run_has_every_row(part):
    run = Run(Experiment("mlp", {"name": "moons", "size": 2400, "test_fraction": 0.5}, {"epochs": 1}))
    run.advance(20)
    assert panel(Cursor(run), "confusion", rows=part).note == "On 1000 of 1200 rows."
    cursor = Cursor(run.train())
    for epochs in (1, 3):
        run.train(epochs)
        figure, rows = panel(cursor, "confusion", rows=part), getattr(run.data, part)
        right = np.zeros((2, 2), int)
        np.add.at(right, (rows.labels, run.model.classify(rows.inputs)), 1)
        assert (figure.cells.values.tolist(), figure.note) == (right.tolist(), "")


def test_a_convolutional_network_is_judged_on_every_image_once_stopped():
    run = Run(Experiment("cnn", {"name": "digits", "test_fraction": 0.8}, {"epochs": 1})).train()
    counts = panel(Cursor(run), "confusion").cells.values
    assert counts.sum() == len(run.data.test) > 1000
    assert counts.trace() / counts.sum() == pytest.approx(run.metrics["test_accuracy"])
    assert f"of {len(run.data.test)} rows" in panel(Cursor(run), "mistakes").note


@pytest.mark.parametrize(("model", "key"), [("competitive", "wins"), ("som", "hits")])
def test_rows_won_are_all_counted_or_said_to_be_a_sample(model, key):
    run = run_of(model, epochs=1)
    assert f"of {len(run.data.train)} rows" in panel(Cursor(run), key).note
    figure = panel(Cursor(run.train()), key)
    counts = figure.cells.values if model == "som" else figure.marks[0].heights
    assert counts.sum() == len(run.data.train) and " rows." not in figure.note


@pytest.mark.parametrize(
    ("model", "data", "size", "key"),
    [
        ("perceptron", "moons", 700, "surface"),
        ("perceptron", "moons", 2000, "surface"),
        ("mlp", "moons", 2000, "hidden"),
        ("mlp", "sine", 2000, "fit"),
        ("rbf", "moons", 700, "hidden"),
        ("lvq", "moons", 2000, "cells"),
    ],
)
def test_a_click_on_a_point_goes_to_the_step_of_its_row(model, data, size, key):
    run = run_of(model, data, size)
    player = Player(Cursor(run), View(panels=(key,)))
    (figure,) = player.frame().panels.values()
    points = next(mark for mark in figure.marks if isinstance(mark, Points) and mark.part == "row")
    for point in (len(points.xy) - 1, 7, 200):
        player.pick(points.pick(point))
        look = player.cursor.presenter(player.view, 0)
        assert points.describe(point).startswith(f"Row {run.data.train.numbers[look.batch()[look.member]]}\n")


def test_looking_ahead_for_a_row_follows_later_changes_and_leaves_the_training_as_it_was():
    run, straight = run_of("mlp", size=700, batch_size=1), run_of("mlp", size=700, batch_size=1)
    for each in (run, straight):
        each.advance(5)
        each.apply(Retune({"learning_rate": 0.2}))
    run.seek(0)
    player = Player(Cursor(run), View())
    for row in (300, 2, 301):
        player.pick(Pick("row", (row,)))
        assert player.cursor.presenter(View(), 0).batch() == [row]
    straight.advance(run.step, rules=False)
    np.testing.assert_equal(run.parameters, straight.parameters)
