"""What the pages on matrices, signal flow, the perceptron criterion, linear units and depth say."""

from dataclasses import replace

import numpy as np
import pytest

from nnviz.core.presenter import View
from nnviz.core.scene import Label
from nnviz.engine.run import Run
from nnviz.models.perceptron.criterion import shortfalls
from nnviz.parts.layers.pieces import corners
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests.course.runs import PAGES, fresh, trained


def page(title):
    return next(name for name, each in PAGES.items() if each.title.versions["en"] == title)


def staged(run, phase, key, notation="zhou", **view):
    cursor = Cursor(run, 0)
    cursor.go_to_phase(phase)
    return frame_of(cursor, View(notation, stage=key, **view)).panels[key]


def test_the_modern_matrices_are_zhous_transposed_and_their_gradient_terms_negated():
    name = page("The same step, as matrices")

    def both(phase, place, **view):
        return [
            staged(fresh(name), phase, "matrices", key, **view).equations[place].result.values
            for key in ("zhou", "modern")
        ]

    v, w = both(6, 1, options={"matrices": "Layer 1"})
    assert v.shape == (2, 3)
    np.testing.assert_array_equal(v.T, w)
    for phase in (4, 5):
        terms, deltas = both(phase, 0)
        assert terms.all()
        np.testing.assert_array_equal(terms, -deltas)


@pytest.mark.parametrize("notation", ["zhou", "duda", "modern"])
def test_the_signal_flow_graphs_node_is_the_sum_of_its_links(notation):
    run, fields = fresh(page("The signal-flow graph")), []
    for step in range(4):
        run.advance(step, rules=False)
        labels = [item for item in staged(run, 1, "flow", notation).items if isinstance(item, Label) and item.quantity]
        *links, v, output = (item.values.item() for item in labels)
        assert np.dot(links[::2], links[1::2]) == v
        assert output == (v >= 0)
        fields.append(v)
    assert fields == [-1.5, -0.5, -0.5, 0.5]


def test_a_correction_lowers_its_own_term_of_the_criterion_but_may_raise_the_whole():
    run = fresh(page("The perceptron criterion"))
    x, y, terms = run.data.train.inputs, np.array([1, -1, 1, -1]), []
    for step in range(5):
        run.advance(step, rules=False)
        terms.append(-y * (x @ run.parameters["weights_1"][:, 0] + run.parameters["bias_1"]))
        np.testing.assert_array_equal(shortfalls(run.model, run.model.weights), terms[-1])
    for step, fall in enumerate(-np.diff(terms, axis=0)):
        assert fall[step] == x[step] @ x[step] + 1
    assert [each.clip(0).sum() for each in terms] == [26, 12, 13.5, 1, 0]


def test_a_far_row_pushes_a_linear_output_past_one_and_spoils_two_others():
    name = page("An output without bounds")
    run = trained(name)
    x, y = run.data.train.inputs, run.data.train.targets
    outputs = run.model.predict(x)
    np.testing.assert_allclose(outputs[:, 0], np.polyval(np.polyfit(x[:, 0], y[:, 0], 1), x[:, 0]), atol=1e-3)
    assert outputs[-1] > 1
    assert x[(outputs > 0.5) != y].tolist() == [4, 5]
    bounded = trained(name, output_activation="sigmoid").model.predict(x)
    assert bounded.min() >= 0 and bounded.max() <= 1
    without = np.polyval(np.polyfit(x[:-1, 0], y[:-1, 0], 1), x[:, 0])
    assert ((without > 0.5) == y[:, 0]).all()


def test_inhibition_silences_a_sigmoid_but_not_a_linear_unit():
    name, x = page("No inhibited state"), np.arange(4.0)[:, None]
    assert fresh(name).model.predict(x)[:, 0].tolist() == [5, -5, -15, -25]
    assert fresh(name, output_activation="sigmoid").model.predict(x)[1:].max() < 0.01


def network(hidden, parameters=None, seed=0):
    experiment = replace(PAGES["deep-learning-3"].experiment, parameters=parameters or {})
    return Run(experiment.with_settings({"hidden": hidden, "seed": seed}))


def pieces(run):
    return len(corners(run.model, 0, 1)) - 1


def test_each_folding_layer_doubles_the_pieces():
    first = PAGES["deep-learning-1"]
    runs = [
        fresh("deep-learning-1"),
        *(network(beat.set["hidden"], beat.parameters) for beat in first.script.beats[:3]),
    ]
    assert [pieces(run) for run in runs] == [2, 4, 8, 16]
    assert staged(runs[-1], 0, "pieces").note == "Straight pieces: 16 · hidden units: 2 + 2 + 2 + 2 · parameters: 25"


@pytest.mark.parametrize("layers", [6, 10])
def test_further_folds_go_on_doubling(layers):
    x = np.linspace(0, 1, 2**14 + 1)
    for _ in range(layers):
        x = 2 * x.clip(0) - 4 * (x - 0.5).clip(0)
    assert np.count_nonzero(np.diff(x, 2)) == 2**layers - 1


@pytest.mark.parametrize("hidden", [[8], [4, 4], [3, 3, 3]])
def test_the_counted_corners_give_the_whole_curve_and_one_layer_has_one_for_each_unit(hidden):
    x, counts = np.linspace(-3, 3, 2001), []
    for seed in range(8):
        model = network(hidden, seed=seed).model
        model.weights[...] = np.random.default_rng(seed).normal(size=model.weights.shape)
        found = corners(model, -3, 3)
        np.testing.assert_allclose(np.interp(x, *found.T), model.predict(x[:, None])[:, 0], atol=1e-5)
        assert np.abs(np.diff(np.diff(found[:, 1]) / np.diff(found[:, 0]))).min(initial=1) > 1e-9
        counts.append(len(found) - 1)
    assert max(counts) > 2
    assert len(hidden) > 1 or max(counts) <= 9


def test_eight_units_in_one_layer_follow_half_of_the_saw():
    run = fresh("deep-learning-2")
    right = np.isclose(run.model.predict(run.data.train.inputs), run.data.train.targets)[:, 0]
    assert right[:8].all() and not right[8::2].any()
    assert pieces(trained("deep-learning-2")) <= 9


@pytest.mark.slow
def test_backpropagation_finds_the_folds_from_none_of_twenty_random_starts():
    assert min(network([2, 2, 2, 2], seed=seed).train().metrics["train_loss"] for seed in range(20)) > 0.01
