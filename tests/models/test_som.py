import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.markup import plain
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.course.worked import worked_steps
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.maths.distances import NearestCache, commonest_labels, nearest
from nnviz.models.som.lattice import MapGrid, Neighbourhood
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

SMALL = {"data.name": "watermelon-3.0a", "rows": 3, "columns": 4, "schedule": 3}
CASES = {
    "hexagonal-bubble": SMALL | {"lattice": "hexagonal", "neighbourhood": "bubble", "steps": (0, 60)},
    "batch": SMALL | {"data.name": "iris", "training": "batch", "lattice": "hexagonal", "start": "pca"},
    "batch-winner": SMALL | {"training": "batch", "neighbourhood": "winner", "rows": 7, "start": "samples"},
    "chain": SMALL | {"data.name": "colours", "data.size": 9, "rows": 1, "rate_decay": "halving", "steps": (0, 20)},
    "images": SMALL | {"data.name": "digits", "rate_decay": "constant", "steps": (2,)},
    "one-unit": SMALL | {"rows": 1, "columns": 1, "steps": (2,)},
}

FAUSETT = Experiment(
    "som",
    {"inputs": [[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1]]},
    {"rows": 1, "columns": 2, "neighbourhood": "winner", "learning_rate": 0.6, "rate_decay": "halving"},
    parameters={"weights": [[0.2, 0.6, 0.5, 0.9], [0.8, 0.4, 0.7, 0.3]]},
)


def typed(inputs, weights=None, targets=None, **settings):
    data = {"inputs": np.asarray(inputs).tolist()} | ({"targets": targets} if targets else {})
    return Run(Experiment("som", data, settings, parameters={} if weights is None else {"weights": weights}))


def frame(run, phase=None):
    cursor = Cursor(run, phase)
    return frame_of(cursor, View(panels=tuple(frame_of(cursor, View()).offered)))


def places(rows, columns, hexagonal):
    pitch = np.sqrt(3) / 2 if hexagonal else 1
    return np.array([(c + hexagonal * (r % 2) / 2, r * pitch) for r in range(rows) for c in range(columns)])


@pytest.fixture
def minisom():
    return pytest.importorskip("minisom").MiniSom


def test_fausetts_example_is_shown_number_for_number():
    steps = worked_steps(Run(FAUSETT), View(), 4)
    shown = [{plain(line.name): value for phase in step.phases for line, value in phase.lines} for step in steps]
    expected = [(1.86, 0.98, 2), (0.66, 2.2768, 1), (1.8656, 0.6768, 2), (0.7056, 2.724288, 1)]
    np.testing.assert_allclose([(step["d_1^2"], step["d_2^2"], step["c"]) for step in shown], expected, atol=1e-9)


def test_fausetts_weights_follow_after_one_epoch_and_two():
    run = Run(FAUSETT)
    first = [(0.032, 0.096, 0.68, 0.984), (0.968, 0.304, 0.112, 0.048)]
    second = [(0.01568, 0.04704, 0.6332, 0.99216), (0.98432, 0.35896, 0.05488, 0.02352)]
    np.testing.assert_allclose(run.train(1).parameters["weights"], first, atol=1e-9)
    np.testing.assert_allclose(run.train(2).parameters["weights"], second, atol=1e-9)


@pytest.mark.parametrize("training", ["online", "batch"])
def test_training_and_scores_agree_with_minisom_at_a_fixed_rate_and_radius(minisom, training):
    fixed = {"radius": 1.3, "final_radius": 1.3, "learning_rate": 0.4, "rate_decay": "constant"}
    run = internal.train("som", "iris", shuffle=False, rows=4, columns=6, training=training, epochs=0, **fixed)
    rows, rate = run.data.train.inputs, 0.4 if training == "online" else 1
    peer = minisom(4, 6, 4, sigma=1.3, learning_rate=rate, decay_function=lambda rate, *_: rate)
    peer.get_weights()[...] = run.parameters["weights"].reshape(4, 6, 4)
    for _ in range(2):
        if training == "batch":
            peer.train_batch_offline(rows, 1)
        else:
            for row in rows:
                peer.update(row, peer.winner(row), 0, 1)
    np.testing.assert_allclose(run.train(2).parameters["weights"], peer.get_weights().reshape(24, 4), atol=1e-10)
    assert list(run.metrics.values()) == pytest.approx([peer.quantization_error(rows), peer.topographic_error(rows)])
    panels = frame(run).panels
    heights = panels["u-matrix"].cells.values
    np.testing.assert_allclose(heights / heights.max(), peer.distance_map("mean").ravel())
    np.testing.assert_array_equal(panels["hits"].cells.values, peer.activation_response(rows).ravel())


@pytest.mark.parametrize("hexagonal", [False, True])
@pytest.mark.parametrize("shape", [(5, 4), (4, 5), (1, 6), (6, 1), (1, 1)])
@pytest.mark.parametrize(("gaussian", "radius"), [(True, 1.4), (False, 0), (False, 1), (False, 2.1)])
def test_pulls_equal_those_from_every_pair_of_places(hexagonal, shape, gaussian, radius):
    apart = cdist(*[places(*shape, hexagonal)] * 2)
    pulls = np.exp(-(apart**2) / (2 * radius**2)) if gaussian else 1.0 * (apart <= radius + 1e-9)
    neighbourhood = Neighbourhood(MapGrid(*shape, hexagonal), radius, gaussian)
    totals = np.random.default_rng(0).normal(size=(len(apart), 3))
    np.testing.assert_allclose([neighbourhood.around(unit) for unit in range(len(apart))], pulls)
    np.testing.assert_allclose(neighbourhood.spread(totals), pulls @ totals, atol=1e-12)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_search_finds_the_true_two_nearest_and_gives_ties_to_the_first(offset):
    rng = np.random.default_rng(0)
    rows, prototypes = (rng.integers(0, 9, (count, 3)) + float(offset) for count in (700, 300))
    distances, found = cdist(rows, prototypes, "sqeuclidean"), nearest(rows, prototypes)
    np.testing.assert_array_equal(found.winners, distances.argmin(1))
    np.testing.assert_array_equal(found.squared, distances.min(1))
    np.testing.assert_array_equal(distances[np.arange(700), found.runners_up], np.sort(distances)[:, 1])


def test_a_search_is_reused_only_while_the_prototypes_stand_still():
    search, rows, prototypes = NearestCache(), np.array([[0.0]]), np.array([[1.0], [2.0]])
    assert search(rows, prototypes) is search(rows, prototypes)
    prototypes[1] = 0
    assert search(rows, prototypes).winners == [1]


def test_a_unit_takes_the_commonest_known_label():
    labels = commonest_labels(np.array([0, 0, 0, 2, 2, 2, 3]), np.array([0, 2, 2, -1, -1, 1, -1]), 4)
    assert labels.tolist() == [2, -1, 1, -1]


def test_the_centre_of_a_hexagonal_map_has_six_neighbours_at_distance_one():
    weights = places(3, 3, True)
    run = typed([weights[4] + 0.01], weights.tolist(), rows=3, columns=3, lattice="hexagonal", radius=1)
    shown, six = frame(run, 2), [1, 2, 3, 5, 7, 8]
    group = shown.network.groups[1]
    assert group.hexagonal and shown.panels["u-matrix"].hexagonal and group.marked == (4,)
    assert np.flatnonzero(np.isclose(group.value.values, np.exp(-0.5))).tolist() == six
    np.testing.assert_allclose(shown.panels["u-matrix"].cells.values, 1)
    (threads,) = (mark.xy for mark in shown.panels["lattice"].marks if getattr(mark, "join", "") == "pairs")
    np.testing.assert_allclose(np.linalg.norm(threads[::2] - threads[1::2], axis=1), np.ones(16))
    moved = (run.train(1).parameters["weights"] - weights) / (weights[4] + 0.01 - weights)
    np.testing.assert_allclose(moved[six], 0.5 * np.exp(-0.5))


@pytest.mark.parametrize("shape", [(2, 3), (3, 2), (1, 5), (5, 1)])
def test_winners_errors_and_pictures_agree_on_the_last_unit(shape):
    weights, last = places(*shape, False), shape[0] * shape[1] - 1
    sample = weights[-1] + (0.3, 0.4)
    run = typed([sample], weights.tolist(), rows=shape[0], columns=shape[1])
    assert run.predict([sample]).tolist() == [[last + 1, *shape]]
    assert run.metrics == pytest.approx({"train_quantisation_error": 0.5, "train_topographic_error": 0})
    shown = frame(run, 1)
    group, hits = shown.network.groups[1], shown.panels["hits"]
    assert (group.shape, group.marked, hits.shape, hits.focus) == (shape, (last,), shape, last)
    assert hits.cells.values.tolist() == [0] * last + [1]
    np.testing.assert_allclose(shown.panels["lattice"].marks[-1].xy, weights[-1:], atol=1e-12)


@pytest.mark.parametrize("offset", [0, 10])
@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (4, 4)])
def test_a_pca_start_lies_in_the_datas_plane_and_spreads_most_along_its_first_axis(offset, shape):
    first, second = np.array([2, 4, 6]), np.array([1, 1, -1])
    run = typed(np.array([first, -first, second, -second]) + offset, start="pca", rows=shape[0], columns=shape[1])
    weights = run.parameters["weights"] - offset
    np.testing.assert_allclose(weights @ np.cross(first, second), 0, atol=1e-9)
    assert np.ptp(weights @ first / np.linalg.norm(first)) == pytest.approx(2 * np.sqrt(28))
    assert np.ptp(weights @ second / np.linalg.norm(second)) == pytest.approx(2 * np.sqrt(1.5))


@pytest.mark.parametrize("training", ["online", "batch"])
def test_a_pca_start_trains_on_one_column(training):
    run = typed([[0], [1], [5], [6], [20]], start="pca", training=training)
    before = run.metrics["train_quantisation_error"]
    assert run.train().metrics["train_quantisation_error"] < before / 2
    assert frame(run).panels


def test_a_pca_start_on_one_row_gets_a_message():
    with pytest.raises(UserError, match="at least two rows"):
        typed([[1, 2]], start="pca")


def test_quantisation_error_is_a_distance_not_its_square():
    assert typed([[3, 4]], [[0, 0], [30, 40]], rows=1, columns=2).metrics["train_quantisation_error"] == 5


@pytest.mark.parametrize("targets", [None, ["A"] * 4])
def test_unlabelled_and_one_class_tables_train(targets):
    run = typed([[0, 0], [0, 1], [1, 0], [1, 1]], targets=targets, final_radius=0.1).train(250)
    assert run.metrics["train_quantisation_error"] < 0.01
    classes = frame(run).panels["hits"].classes
    assert classes is None if targets is None else (classes == 0).sum() == 4


@pytest.mark.parametrize("training", ["online", "batch"])
def test_a_constant_column_is_one_flat_colour_with_its_value(training):
    run = typed([[0.3, 0], [0.3, 1], [0.3, 3]], training=training).train(5)
    _, plane = frame(run).panels["components"].figures[0]
    assert plane.scale.low == plane.scale.high == pytest.approx(0.3)


def test_all_zero_weights_and_an_error_of_zero_can_be_shown():
    shown = frame(typed([[0, 0]], [[0, 0]] * 4, rows=2, columns=2).train(2))
    assert shown.scores.curves["train_quantisation_error"][:, 1].tolist() == [0, 0, 0]
    assert set(shown.panels["u-matrix"].scale) == {0}


def test_a_row_too_far_away_gets_a_message():
    with pytest.raises(UserError, match="Row 2 is too far"):
        typed([[0, 1], [1, 0]]).predict([[0, 0], [1e200, 0]])


def test_the_learning_rate_changes_in_the_middle_of_a_run():
    run = Run(Experiment("som"))
    run.advance(3)
    run.apply(Retune({"learning_rate": 0}))
    weights = run.parameters["weights"]
    run.advance(6)
    np.testing.assert_array_equal(run.parameters["weights"], weights)


def test_a_dragged_unit_lands_where_it_is_dropped():
    run = Run(Experiment("som", {"name": "watermelon-4.0"}))
    (units,) = (mark for mark in frame(run).panels["lattice"].marks if getattr(mark, "on_drag", None))
    run.apply(units.on_drag(3, 0.5, 0.25))
    np.testing.assert_allclose(run.data.scaling.undo(run.parameters["weights"])[3], (0.5, 0.25))


@pytest.mark.parametrize("training", ["online", "batch"])
@pytest.mark.parametrize("neighbourhood", ["gaussian", "bubble"])
def test_the_largest_map_needs_little_memory(training, neighbourhood):
    settings = {"rows": 200, "columns": 200, "training": training, "neighbourhood": neighbourhood}
    tracemalloc.start()
    try:
        run = Run(Experiment("som", {"name": "colours", "size": 100}, settings | {"lattice": "hexagonal"}))
        run.advance(1)
        frame(run)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 80e6  # a units × units matrix would take 12.8 GB


def test_a_map_past_the_limit_is_refused():
    with pytest.raises(UserError, match="1 to 200"):
        internal.train("som", rows=201)


def test_the_lessons_ridge_fences_off_setosa():
    run = Run(course()["som"].pages[-1].experiment).train()
    panels, (one, other) = frame(run).panels, run.model.grid.neighbours.T
    classes, hits, heights = panels["hits"].classes, panels["hits"].cells.values, panels["u-matrix"].cells.values
    borders = [{*pair} for pair in zip(classes[one], classes[other], strict=True)]
    assert borders.count({1, 2}) > 5 * (borders.count({0, 1}) + borders.count({0, 2}))
    ridge, spots = np.argsort(heights)[-10:], places(*run.model.grid.shape, True)
    for side in (classes == 0, classes > 0):
        assert cdist(spots[ridge], spots[side]).min(1).max() < 3
    assert hits[ridge].mean() < hits.mean() / 3


@pytest.mark.slow
@pytest.mark.parametrize("training", ["online", "batch"])
@pytest.mark.parametrize("data", kinds()["som"].datasets)
def test_every_offered_data_set_ends_in_order_and_closely_fitted(data, training):
    run = internal.train("som", data, training=training)
    rows = run.data.train.inputs
    one_prototype = np.linalg.norm(rows - rows.mean(0), axis=1).mean()
    assert run.metrics["train_quantisation_error"] < one_prototype * (0.8 if run.data.image else 0.5)
    assert run.metrics["train_topographic_error"] < 0.25


@pytest.mark.slow
@pytest.mark.parametrize(("sigma", "settings"), [(1, {}), (2, {"final_radius": 0.5})])
def test_iris_is_fitted_as_closely_as_by_minisom_and_as_much_in_order(minisom, sigma, settings):
    matched = 0
    for seed in range(10):
        run = internal.train("som", "iris", seed=seed, **settings)
        rows, peer = run.data.train.inputs, minisom(*run.model.grid.shape, 4, sigma=sigma, random_seed=seed)
        peer.train_random(rows, run.step)
        quantisation, topographic = run.metrics.values()
        matched += quantisation <= peer.quantization_error(rows) and topographic <= peer.topographic_error(rows) + 0.05
    assert matched >= 7


def test_a_few_wide_rows_far_from_the_origin_find_their_true_winners():
    rng = np.random.default_rng(0)
    rows, prototypes = 1e8 + rng.random((5, 40)), 1e8 + rng.random((30, 40))
    np.testing.assert_array_equal(nearest(rows, prototypes).winners, cdist(rows, prototypes).argmin(1))


def test_a_map_of_colours_wears_them_on_the_canvas():
    run = internal.train("som", "colours", rows=3, columns=3, epochs=1)
    np.testing.assert_allclose(frame(run).network.groups[1].colours, run.data.scaling.undo(run.model.weights))
