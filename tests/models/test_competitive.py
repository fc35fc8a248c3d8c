import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from nnviz.core.edits import Retune
from nnviz.core.figures import Points
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.models.competitive.rule import inhibit
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.session.pages import frame_with
from tests import internal

CASES = {
    "unit-vectors": {
        "normalise": True,
        "normalise_inputs": True,
        "parameters": {"weights": [[2, 0], [-1, 0], [3, 4]]},
        "steps": (0, 1),
    },
    "inner-product": {"similarity": "inner-product", "conscience": True, "steps": (2,)},
    "conscience": {"conscience": True, "start": "corner", "units": 7},
    "direct": {"competition": "direct", "conscience": True, "data.name": "colours", "halved_after": 0},
    "images": {"data.name": "digits", "units": 3, "steps": (2,)},
    "one-unit": {"units": 1, "steps": (1,)},
}


def typed(inputs, weights, **settings):
    settings |= {"units": len(weights)}
    return Run(Experiment("competitive", {"inputs": inputs}, settings, parameters={"weights": weights}))


def test_fausetts_two_units_come_out_as_published():
    inputs = [[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1]]
    run = typed(inputs, [[0.2, 0.6, 0.5, 0.9], [0.8, 0.4, 0.7, 0.3]], learning_rate=0.6, halved_after=0).train(1)
    np.testing.assert_allclose(run.model.weights, [[0.032, 0.096, 0.68, 0.984], [0.968, 0.304, 0.112, 0.048]])
    assert run.predict(inputs).tolist() == [2, 1, 2, 1]


def test_inhibition_equals_the_matrix_recurrence():
    rounds = np.array(inhibit([0.2, 0.4, 0.6, 0.8], 0.2))
    lateral = 1.2 * np.eye(4) - 0.2
    np.testing.assert_allclose(rounds[1:], np.maximum(rounds[:-1] @ lateral, 0), atol=1e-15)
    np.testing.assert_allclose(rounds[-1], [0, 0, 0, 0.421], atol=5e-4)


@pytest.mark.parametrize("count", [2, 3, 10, 100])
def test_inhibition_leaves_the_strongest_alone_however_close_the_race(count):
    activity = np.random.default_rng(count).uniform(0.1, 0.9, count)
    activity[:2] = 0.95, 0.95 + 1e-12
    assert np.flatnonzero(inhibit(activity.tolist(), 1 / count)[-1]).tolist() == [1]


@pytest.mark.parametrize("conscience", [False, True])
def test_inhibition_and_least_distance_train_alike(conscience):
    one, other = (
        internal.train("competitive", "iris", units=5, epochs=4, conscience=conscience, competition=way).model.weights
        for way in ("inhibition", "direct")
    )
    np.testing.assert_array_equal(one, other)


def test_a_tie_goes_to_the_lower_number_and_is_called_a_tie():
    run = typed([[0, 0]], [[5, 5], [1, 0], [0, 1]])
    assert "the first, 2, wins" in frame_of(Cursor(run, 2), View()).walkthrough.sentence


def test_the_error_is_the_distance_and_a_unit_that_wins_nothing_is_dead():
    assert typed([[3, 4]], [[0, 0], [9, 9]]).metrics == {"train_quantisation_error": 5, "train_dead_units": 1}


@pytest.mark.parametrize("seed", range(3))
def test_units_settle_on_the_k_means_centres(seed):
    run = internal.train("competitive", "blobs", seed=seed)
    centres = KMeans(3, n_init=3, random_state=0).fit(run.data.train.inputs).cluster_centers_
    assert cdist(centres, run.model.weights).min(1).max() < 0.12


@pytest.mark.parametrize("seed", range(3))
def test_a_conscience_switched_on_later_revives_dead_units(seed):
    run = Run(course()["competitive"].pages[2].experiment.with_settings({"seed": seed})).train(5)
    assert run.metrics["train_dead_units"] >= 3
    run.apply(Retune({"conscience": True}))
    assert run.train(20).metrics["train_dead_units"] == 0
    assert run.model.shares.sum() == pytest.approx(1)


def test_clicking_a_round_shows_its_activities_on_the_canvas():
    cursor = Cursor(Run(course()["competitive"].pages[0].experiment), 2)
    rounds = cursor.outline()[2].rounds
    network = frame_of(cursor, View(picks=(Pick("round", (1,)),), inspecting=True)).network
    assert network.groups[1].value.values.tolist() == rounds[1] != rounds[-1]
    assert (network.links[1].source, network.links[1].target) == ("unit", "unit")


@pytest.mark.parametrize("inputs", [[[1, 2]], [[0.3], [0.3]], [[1e-12], [2e-12], [3e-12]]])
def test_degenerate_tables_train_and_draw(inputs):
    run = Run(Experiment("competitive", {"inputs": inputs}, {"conscience": True, "epochs": 3})).train()
    assert run.stopped == "epochs"
    assert len(frame_of(Cursor(run), View(panels=("cells", "inhibition", "wins"))).panels) == 3


@pytest.mark.slow
@pytest.mark.parametrize("data", kinds()["competitive"].datasets)
def test_each_offered_set_is_clustered_with_no_dead_unit(data):
    run = internal.train("competitive", data)
    errors = run.curves["train_quantisation_error"][:, 1]
    assert errors[-1] < 0.9 * errors[0]
    assert run.metrics["train_dead_units"] == 0


def test_the_training_rows_take_their_winners_colours_where_test_rows_outnumber_them():
    run = Run(Experiment("competitive", {"name": "iris", "test_fraction": 0.8}))
    rows = frame_with(run, "cells").panels["cells"].marks
    solid = next(mark for mark in rows if isinstance(mark, Points) and len(mark.xy) == len(run.data.train))
    distances = np.square(run.data.train.inputs[:, None] - run.model.weights).sum(-1)
    np.testing.assert_array_equal(solid.classes, distances.argmin(1))
