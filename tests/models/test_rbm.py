from itertools import product

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import BernoulliRBM

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.markup import plain
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.maths.binary import all_states
from nnviz.models.rbm.likelihood import Distribution, free_energy
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

BARS = {"data.name": "bars-and-stripes"}
CASES = {
    "given-draws": BARS | {"hidden": 2, "batch_size": 1, "draws": [0.3, 0.7, 0.1] * 30, "steps": (0, 2)},
    "cd-3": BARS | {"gibbs_steps": 3, "reduction": "sum", "frozen": ["hidden_bias", "weights[0][0]"]},
    "persistent": BARS | {"method": "pcd", "batch_size": 4, "steps": (0, 7)},
    "persistent-2": {"data.name": "iris", "method": "pcd", "gibbs_steps": 2, "batch_size": 1, "steps": (3,)},
    "saturated": BARS | {"learning_rate": 1000, "steps": (9,)},
    "single": {"precision": "single", "hidden": 10, "binarise": True, "steps": (4,)},
}

SMALL = {
    "weights": [[0.5, -0.4], [-0.3, 0.8], [0.2, 0.1]],
    "visible_bias": [0.1, -0.2, 0],
    "hidden_bias": [-0.1, 0.3],
}
ROWS = np.array([[1.0, 0, 1], [0, 1, 0]])


def machine(rows=ROWS, parameters=SMALL, **settings):
    hidden = len(parameters["hidden_bias"])
    parameters = {name: np.asarray(values).tolist() for name, values in parameters.items()}
    return internal.train("rbm", rows, parameters=parameters, hidden=hidden, epochs=0, test_fraction=0, **settings)


def random_parameters(visible, hidden):
    rng = np.random.default_rng(visible)
    shapes = {"weights": (visible, hidden), "visible_bias": visible, "hidden_bias": hidden}
    return {name: rng.normal(0, 1.5, shape) for name, shape in shapes.items()}


def by_every_state(parameters, rows):
    """The mean log-likelihood, straight from the energy of each joint state."""
    w, a, b = (np.asarray(parameters[name]) for name in SMALL)
    hidden = np.array(list(product((0, 1), repeat=len(b))))

    def unnormalised(v):
        return logsumexp(v @ w @ hidden.T + v @ a + hidden @ b)

    log_partition = logsumexp([unnormalised(np.array(v)) for v in product((0, 1), repeat=len(a))])
    return np.mean([unnormalised(v) for v in rows]) - log_partition


def flat(parameters):
    return np.concatenate([np.ravel(parameters[name]) for name in SMALL])


def panel(cursor, key, **view):
    return frame_of(cursor, View(panels=(key,), **view)).panels[key]


def test_a_small_machine_has_the_published_probabilities():
    run = machine()
    exact, net = Distribution(**run.parameters), run.model.machine
    assert np.exp(exact.log_partition) == pytest.approx(45.713104, abs=1e-6)
    chances = [np.exp(-net.score(v[None])["free_energy"] - exact.log_partition) for v in all_states(3)]
    expected = [0.097917, 0.114753, 0.119788, 0.140723, 0.114753, 0.136456, 0.125581, 0.150029]
    assert chances == pytest.approx(expected, abs=1e-6)
    assert exact.probability(all_states(3)) == pytest.approx(expected, abs=1e-6)
    assert run.predict(ROWS)[0] == pytest.approx([0.645656, 0.5], abs=1e-6)
    assert net.down([[1, 0]])[0] == pytest.approx([0.645656, 0.377541, 0.549834], abs=1e-6)
    assert run.metrics["train_log_likelihood"] == pytest.approx(-2.056892, abs=1e-6)


def test_a_small_machine_has_the_published_gradient():
    weights = [0.013913, -0.060166, -0.062875, -0.010319, 0.024950, -0.098594]
    biases = [-0.026819, -0.036120, -0.041961, -0.003608, -0.008006]
    assert flat(Distribution(**machine().parameters).gradient(ROWS)) == pytest.approx(weights + biases, abs=1e-6)


@pytest.mark.parametrize(("visible", "hidden"), [(4, 2), (3, 5)])
def test_the_exact_likelihood_and_gradient_match_every_state_and_finite_differences(visible, hidden):
    parameters, rows = random_parameters(visible, hidden), all_states(visible)[[1, 2, 2, 7, -1]]
    assert machine(rows, parameters).metrics["train_log_likelihood"] == pytest.approx(by_every_state(parameters, rows))
    gradient = Distribution(**parameters).gradient(rows)
    for name, values in parameters.items():
        for index in np.ndindex(values.shape):
            nudge = np.zeros_like(values)
            nudge[index] = 1e-5
            above, below = (by_every_state(parameters | {name: values + way * nudge}, rows) for way in (1, -1))
            assert gradient[name][index] == pytest.approx((above - below) / 2e-5, abs=1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_summing_out_a_wide_layer_neither_overflows_nor_underflows(dtype):
    net = (np.random.default_rng(0).normal(size=(3, 2050)) * [[0], [1], [1e4]]).astype(dtype)
    expected = np.logaddexp(0, net.astype(float)).sum(1)
    found = -free_energy(net, np.zeros(2050, dtype), net, expit(net))
    assert found == pytest.approx(expected, rel=100 * float(np.finfo(dtype).eps))


def mean_update_error(updates, **settings):
    """How far the last of some updates, all from the same weights, lies from the exact gradient."""
    parameters, rows = random_parameters(4, 3), np.array([[1.0, 0, 1, 0], [0, 1, 1, 1]])
    run = machine(
        np.tile(rows, (10_000, 1)), parameters, batch_size="all", learning_rate=1e-6, scale="none", **settings
    )
    run.advance(updates - 1, rules=False)
    before = flat(run.parameters)
    run.advance(updates, rules=False)
    return np.abs((flat(run.parameters) - before) / 1e-6 - flat(Distribution(**parameters).gradient(rows))).max()


def test_the_mean_update_approaches_the_exact_gradient_as_k_grows():
    one, three, many = (mean_update_error(1, gibbs_steps=k) for k in (1, 3, 30))
    assert one > three > many
    assert one > 0.05 and many < 0.012


def test_persistent_chains_reach_the_exact_gradient_with_one_round_an_update():
    assert mean_update_error(30, method="pcd") < 0.012


@pytest.mark.parametrize(("reduction", "divisor"), [("sum", 1), ("mean", 2)])
def test_an_update_is_the_textbooks_for_the_states_that_were_drawn(reduction, divisor):
    run = machine(learning_rate=0.3, reduction=reduction)
    w, a, b = run.parameters.values()
    _, hidden, reconstruction, *_ = run.model.step(0)
    p = expit(ROWS @ w + b)
    h = p > hidden.r[:, :-1]
    v1 = expit(h @ w.T + a) > reconstruction.r[:, :-1]
    p1 = expit(v1 @ w + b)
    changes = ROWS.T @ p - v1.T @ p1, (ROWS - v1).sum(0), (p - p1).sum(0)
    for old, new, change in zip((w, a, b), run.parameters.values(), changes, strict=True):
        np.testing.assert_allclose(new, old + 0.3 * change / divisor)


def test_hidden_probabilities_and_free_energy_agree_with_scikit_learn():
    run = internal.train("rbm", epochs=2)
    peer, rows = BernoulliRBM(), run.data.test
    weights, peer.intercept_visible_, peer.intercept_hidden_ = run.parameters.values()
    peer.components_ = weights.T
    np.testing.assert_allclose(run.model.predict(rows.inputs), peer.transform(rows.inputs))
    assert run.metrics["test_free_energy"] == pytest.approx(peer._free_energy(rows.inputs).mean())


@pytest.mark.parametrize(
    ("side", "images", "once", "twice", "blank"),
    [(3, 14, -2.639057, -2.599302, -6.238325), (4, 30, -3.401197, -3.379093, -11.090355)],
)
def test_bars_and_stripes_have_the_published_bounds(side, images, once, twice, blank):
    run = internal.train("rbm", "bars-and-stripes", size=side, initial_spread=0, epochs=0)
    rows = run.data.train.inputs
    assert len(np.unique(rows, axis=0)) == len(rows) == images
    assert run.metrics["train_log_likelihood"] == pytest.approx(blank, abs=1e-6)
    # A hidden unit for each image but the blank can give the images any shares, which meets the bound.
    for extra, bound in ((0, once), (1, twice)):
        counts = 1 + extra * (np.ptp(rows, axis=1) == 0)
        parameters = {
            "weights": (400 * (2 * rows - 1) + 20)[1:].T,
            "visible_bias": np.full(side**2, -20),
            "hidden_bias": (np.log(counts / counts[0]) - 400 * rows.sum(1))[1:],
        }
        net = machine(rows, parameters).model.machine
        best = -net.score(rows.repeat(counts, 0))["free_energy"] - Distribution(**net.parameters).log_partition
        assert best == pytest.approx(bound, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("k", "low", "high"), [(1, -3.7, -3.0), (10, -3.2, -2.7)])
def test_the_median_likelihood_of_bars_and_stripes_is_in_the_published_band(k, low, high):
    recipe = {"hidden": 8, "batch_size": "all", "learning_rate": 0.5, "initial_spread": 0.1, "epochs": 3000}
    runs = [internal.train("rbm", "bars-and-stripes", gibbs_steps=k, seed=seed, **recipe) for seed in range(10)]
    assert low <= np.median([run.metrics["train_log_likelihood"] for run in runs]) <= high


@pytest.mark.slow
def test_reconstructed_digits_are_recognised_and_noise_is_cleaned_away():
    run = internal.train("rbm")
    train, test, reconstruct = run.data.train, run.data.test, run.model.machine.reconstruct
    reader = LogisticRegression(max_iter=500).fit(train.inputs, train.labels)
    assert reader.score(reconstruct(test.inputs), test.labels) > 0.88
    noisy = np.where(np.random.default_rng(0).random(test.inputs.shape) < 0.1, 1 - test.inputs, test.inputs)
    assert np.square(reconstruct(noisy) - test.inputs).mean() < 0.6 * np.square(noisy - test.inputs).mean()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["cd", "pcd"])
@pytest.mark.parametrize("data", kinds()["rbm"].datasets)
def test_each_offered_data_set_is_rebuilt_far_better_than_by_its_mean(data, method):
    run = internal.train("rbm", data, method=method)
    assert run.metrics["train_reconstruction_error"] < 0.5 * run.model.visible(run.data.train.inputs).var(0).mean()


def test_the_likelihood_is_given_only_for_a_small_machine_on_rows_of_0_and_1():
    def given(**settings):
        return "train_log_likelihood" in internal.train("rbm", "digits", epochs=0, **settings).metrics

    assert given(hidden=11, binarise=True)
    assert not given(hidden=12, binarise=True)
    assert not given(hidden=11)


def test_a_large_k_adds_one_phase():
    def phases(k):
        return [phase.name for phase in Cursor(machine(gibbs_steps=k)).outline()]

    assert phases(1) == ["data", "hidden", "reconstruction", "hidden_again", "update"]
    assert phases(500) == ["data", "hidden", "gibbs", "reconstruction", "hidden_again", "update"]


@pytest.mark.parametrize(
    ("notation", "symbols"),
    [("zhou", "p_1 = 1/(1 + exp(−(α_1 + θ_1^h)))"), ("duda", "p_1^(0) = 1/(1 + exp(−net_1))")],
)
def test_theta_is_added_and_a_state_comes_from_a_comparison(notation, symbols):
    view = View(notation, decimals=6, picks=(Pick("hidden", (0,)),))
    _, probability, state = frame_of(Cursor(machine(), 1), view).walkthrough.lines
    assert plain(probability.in_symbols) == symbols
    assert plain(probability.result) == "0.645656"
    assert plain(state.numbers).startswith("[0.645656 > 0.")


def test_frozen_parameters_stay_and_the_learning_rate_changes_mid_run():
    run = machine(frozen=["visible_bias", "weights[1][0]"]).train(20)
    moved = flat(run.parameters) != flat(SMALL)
    assert np.flatnonzero(~moved).tolist() == [2, 6, 7, 8]
    run.apply(Retune({"learning_rate": 0}))
    np.testing.assert_equal(run.parameters, run.train(30).parameters)


@pytest.mark.parametrize("precision", ["single", "double"])
def test_the_units_that_carry_the_biases_stay_on_against_huge_ones(precision):
    huge = SMALL | {"visible_bias": [-1e20] * 3, "hidden_bias": [-1e20, 1e20]}
    _, *half_steps, _ = Cursor(machine(parameters=huge, precision=precision)).outline()
    assert all(phase.state[:, -1].all() and (phase.probability[:, -1] == 1).all() for phase in half_steps)


@pytest.mark.parametrize("scale", ["auto", "none", "standard"])
def test_rows_outside_0_to_1_are_rescaled_and_the_summary_says_so(scale):
    run = internal.train("rbm", np.array([[5.1, -3], [7.0, 2]]), scale=scale, epochs=5)
    assert run.data.train.inputs.tolist() == [[0, 0], [1, 1]]
    assert run.prepared.scale == "unit"
    np.testing.assert_array_equal(run.predict(np.array([[1000.0, 1000]])), run.model.predict(np.ones((1, 2))))


def test_measurements_are_binarised_by_default_and_the_stage_says_so():
    cursor = Cursor(Run(Experiment("rbm", {"name": "iris"})))
    assert set(cursor.outline()[0].state.ravel()) == {0, 1}
    assert "rounded to 0 or 1" in frame_of(cursor, View()).position.stage


@pytest.mark.parametrize("data", [np.array([[0.3]]), (np.eye(3), ["a"] * 3), np.full((4, 2), 7.0)])
def test_one_cell_one_label_and_constant_columns_train_and_draw(data):
    run = internal.train("rbm", data, hidden=1, initial_spread=0, epochs=50)
    errors = run.curves["train_reconstruction_error"][:, 1]
    assert errors[-1] < errors[0]
    offered = tuple(frame_of(Cursor(run), View()).offered)
    assert frame_of(Cursor(run), View(panels=offered)).panels.keys() == set(offered)


def test_too_many_unit_outputs_are_refused_at_once():
    with pytest.raises(UserError, match="Too many"):
        internal.train("rbm", "mnist", hidden=10_000, batch_size="all")


def test_the_gibbs_chain_moves_with_the_tick_and_restarts():
    cursor = Cursor(internal.train("rbm", "bars-and-stripes", epochs=20))
    first, same, next_one = (panel(cursor, "chain", tick=tick) for tick in (0, 0, 1))
    np.testing.assert_array_equal(first.images, same.images)
    assert (first.images != next_one.images).any()
    restart = first.buttons[0].edit
    again = panel(cursor, "chain", tick=2, options={restart.key: restart.value})
    np.testing.assert_array_equal(first.images, again.images)


def test_the_repair_pad_damages_a_pattern_and_shows_its_reconstruction():
    run = internal.train("rbm", epochs=1)
    cursor = Cursor(run)
    whole = panel(cursor, "repair")
    noise = next(button.edit for button in whole.buttons if button.label == "Add noise")
    (_, pad), (_, rebuilt) = panel(cursor, "repair", options={noise.key: noise.value}).figures
    assert 0 < (pad.images != whole.figures[0][1].images).sum() <= 7
    w, a, b = run.parameters.values()
    np.testing.assert_allclose(rebuilt.images.ravel(), expit(expit(pad.images.ravel() @ w + b) @ w.T + a))


def test_a_long_chain_on_a_large_batch_puts_the_gradient_panels_dots_on_the_line():
    run = machine(np.tile(ROWS, (5000, 1)), batch_size="all", gibbs_steps=10, learning_rate=2).train(1)
    exact, sampled = panel(Cursor(run), "gradient").marks[1].xy.T
    assert exact[0] == pytest.approx(2 * 0.013913, abs=1e-5)
    assert sampled == pytest.approx(exact, abs=0.03)
