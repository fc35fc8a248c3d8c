import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression, Ridge

from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.figures import Annotation, Path, Points
from nnviz.core.presenter import View
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.models.rbf.fitting import squared_distances
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

EXACT = {"training": "least-squares"}
CASES = {
    "gradient": {"data.name": "iris", "units": 4, "centres": "sample", "optimiser": "adam", "steps": (0, 2)},
    "curve": {"data.name": "sine", "early_stopping": True, "weight_decay": 0.01, "steps": (1, 55)},
    "solved": EXACT | {"data.name": "xor", "units": 2, "centres": "hand", "steps": (0, 1)},
    "ridge": EXACT | {"data.name": "bump", "centres": "hand", "beta": 2, "l2_lambda": 0.99, "steps": (0,)},
    "images": {"data.name": "digits", "units": 3, "centres": "sample", "frozen": ["bias"], "steps": (1,)},
}


def started(steps=0, parameters=None, **settings):
    run = Run(Experiment("rbf", parameters=parameters or {}).with_settings(settings))
    run.advance(steps, rules=False)
    return run


def design(run):
    found = run.parameters
    return np.exp(-np.exp(found["log_beta"]) * cdist(run.data.train.inputs, found["centres"], "sqeuclidean"))


def marks(run, panel):
    return frame_of(Cursor(run, 0), View(panels=(panel,))).panels[panel].marks


def handles(run, panel):
    return [mark for mark in marks(run, panel) if isinstance(mark, Points) and mark.on_drag]


BY_HAND = {"data.name": "xor", "units": 2, "centres": "hand", "beta": 1}


def test_two_bumps_on_the_true_corners_give_the_exercises_xor_outputs():
    run = started(parameters={"centres": [[0, 1], [1, 0]], "weights": [[1], [1]], "bias": [0]}, **BY_HAND)
    outputs = run.model.predict(run.data.train.inputs)[:, 0]
    np.testing.assert_allclose(outputs, [0.735759, 1.135335, 1.135335, 0.735759], atol=1e-6)


def test_least_squares_gives_haykins_xor_weights_and_an_exact_fit():
    run = started(parameters={"centres": [[1, 1], [0, 0]]}, **BY_HAND | EXACT).train()
    np.testing.assert_allclose(run.parameters["weights"], -2.502650, atol=1e-6)
    np.testing.assert_allclose(run.parameters["bias"], 2.841347, atol=1e-6)
    assert (run.stopped, run.step) == ("converged", 1)
    assert run.metrics["train_loss"] < 1e-25


def test_equal_centres_cannot_separate_xor():
    run = started(parameters={"centres": [[0, 1], [0, 1]]}, **BY_HAND | EXACT | {"beta": "auto"}).train()
    assert run.metrics["train_accuracy"] < 1
    assert design(run)[:, 0].argsort()[[0, -1]].tolist() == [2, 1]  # the true corners are at both extremes


@pytest.mark.parametrize("data", ["iris", "moons", "sine"])
def test_the_centres_end_where_scikit_learns_k_means_ends(data):
    run = started(**EXACT, **{"data.name": data})
    start = run.parameters["centres"]
    peer = KMeans(len(start), init=start, n_init=1, tol=0).fit(run.data.train.inputs)
    np.testing.assert_allclose(run.train().parameters["centres"], peer.cluster_centers_, atol=1e-10)


def test_sampled_centres_are_different_rows():
    run = internal.train("rbf", ([[0.0], [0], [0], [0], [1], [2]], [0, 0, 0, 0, 1, 0]), units=3, centres="sample",
                      scale="none", test_fraction=0, epochs=1)  # fmt: skip
    assert sorted(run.parameters["centres"][:, 0]) == [0, 1, 2]


def test_a_units_radius_is_the_spread_times_the_gap_to_two_neighbours():
    run = started(1, {"centres": [[0, 0], [3, 0], [0, 4], [9, 9]]}, units=4, centres="hand", spread=2)
    assert np.exp(run.parameters["log_beta"][0]) == pytest.approx(1 / (2 * 4 * 12.5))


@pytest.mark.parametrize("decay", [0, 0.01])
def test_least_squares_agrees_with_scikit_learn(decay):
    run = internal.train("rbf", "iris", units=8, weight_decay=decay, **EXACT)
    peer = Ridge(decay * len(run.data.train)) if decay else LinearRegression()
    peer.fit(design(run), run.data.train.targets)
    np.testing.assert_allclose(run.parameters["weights"], peer.coef_.T, atol=1e-8)
    np.testing.assert_allclose(run.parameters["bias"], peer.intercept_, atol=1e-8)


def test_a_frozen_bias_gives_the_books_network_without_one():
    run = internal.train("rbf", "sine", frozen=["bias"], **EXACT)
    peer = LinearRegression(fit_intercept=False).fit(design(run), run.data.train.targets)
    np.testing.assert_allclose(run.parameters["weights"], peer.coef_.T, atol=1e-8)


@pytest.mark.parametrize("penalty", [{"weight_decay": 0.05}, {"l2_lambda": 0.95}])
def test_descent_ends_at_the_least_squares_weights_under_the_same_penalty(penalty):
    descended = internal.train("rbf", "sine", learn_widths=False, epochs=600, **penalty).parameters
    for name, values in internal.train("rbf", "sine", **EXACT, **penalty).parameters.items():
        np.testing.assert_allclose(descended[name], values, atol=1e-7)


def test_an_update_follows_the_gradient_by_finite_differences():
    run = started(6, **{"data.name": "iris", "units": 4, "centres": "sample", "optimiser": "sgd"})
    slopes = {}
    for name in ("weights", "bias", "log_beta"):
        live = run.model.parameters[name]
        slopes[name] = np.zeros(live.shape)
        for index in np.ndindex(live.shape):
            old = live[index]
            for sign in (1, -1):
                live[index] = old + sign * 1e-6
                slopes[name][index] += sign * run.model.error() / 2e-6
            live[index] = old
    before = run.parameters
    run.advance(7)
    np.testing.assert_array_equal(run.parameters["centres"], before["centres"])
    for name, slope in slopes.items():
        np.testing.assert_allclose(
            before[name] - run.parameters[name], run.settings["learning_rate"] * slope, atol=1e-9
        )


def test_frozen_centres_and_widths_stay_through_both_stages():
    run = started(frozen=["centres[0]", "log_beta[1]"])
    before, after = run.parameters, run.train(60).parameters
    assert (before["centres"] == after["centres"]).all(1).tolist() == [True] + [False] * 9
    assert np.flatnonzero(before["log_beta"] == after["log_beta"]).tolist() == [1]


def test_distances_keep_their_digits_far_from_the_origin():
    rows = np.random.default_rng(0).normal(size=(30, 3)) + 1e7
    np.testing.assert_allclose(squared_distances(rows[:5], rows), cdist(rows[:5], rows, "sqeuclidean"), rtol=1e-9)


@pytest.mark.parametrize(("data", "panel"), [("moons", "fields"), ("sine", "bumps")])
def test_dragged_centres_and_rims_land_under_the_pointer_and_are_saved(data, panel, tmp_path):
    run = internal.train("rbf", data, **EXACT)
    for which, x in enumerate((0.25, 0.75)):
        run.apply(handles(run, panel)[which].on_drag(2, x, 0.5))
        assert handles(run, panel)[which].xy[2, 0] == pytest.approx(x)
    spoilt = run.metrics["train_loss"]
    assert run.train().metrics["train_loss"] < spoilt
    run.save(tmp_path / "run.nnviz")
    reopened = internal.load(tmp_path / "run.nnviz")
    reopened.seek(0)
    reopened.seek(run.step)
    np.testing.assert_equal(reopened.parameters, run.parameters)


def test_the_drawn_bumps_add_up_to_the_drawn_curve():
    run = internal.train("rbf", "sine", **EXACT)
    base, *paths = [mark for mark in marks(run, "bumps") if isinstance(mark, Path)]
    bumps = np.concatenate([path.xy for path in paths if path.join == "pairs"]).reshape(7, -1, 2)
    level = base.xy[0, 1]
    np.testing.assert_allclose(level + (bumps[..., 1] - level).sum(0), run.predict(bumps[0, :, :1]), atol=1e-9)


def test_xors_true_rows_land_on_one_spot_in_hidden_space():
    run = started(parameters={"centres": [[1, 1], [0, 0]]}, **BY_HAND)
    points = marks(run, "hidden")[-1]
    np.testing.assert_allclose(points.xy[[1, 2]], np.exp(-1))
    names = {mark.text: mark.xy for mark in marks(run, "hidden") if isinstance(mark, Annotation)}
    np.testing.assert_allclose(names["(0, 1) (1, 0)"], points.xy[1])


def test_more_centres_than_rows_are_refused():
    with pytest.raises(UserError, match="5 centres cannot be taken from 4"):
        internal.train("rbf", "xor", units=5)


@pytest.mark.parametrize("training", ["gradient", "least-squares"])
def test_rows_that_are_all_alike_give_their_mean_target(training):
    rows = [[0.3], [0.3], [0.30000000000000004], [0.3]], [0.5, 1.5, 2.5, 3.5]
    run = internal.train("rbf", rows, training=training, test_fraction=0, epochs=400)
    assert run.predict([[0.3]]) == pytest.approx([2], abs=1e-3)
    assert frame_of(Cursor(run), View(panels=("bumps", "hidden"))).walkthrough.lines


def test_too_large_a_rate_stops_at_a_finite_state():
    run = started(**{"data.name": "sine"})
    run.apply(Retune({"learning_rate": 1000}))
    assert run.train().stopped == "diverged"
    assert all(np.isfinite(values).all() for values in run.parameters.values())
    assert frame_of(Cursor(run), View(panels=("bumps", "hidden"))).walkthrough.lines


def test_a_width_set_by_hand_changes_the_answers_at_once():
    run = started(60)
    run.apply(Assign("log_beta", (0,), 3.0))
    expected = design(run) @ run.parameters["weights"] + run.parameters["bias"]
    assert run.metrics["train_loss"] == pytest.approx(np.mean((expected - run.data.train.targets) ** 2) / 2)


@pytest.mark.slow
@pytest.mark.parametrize("data", kinds()["rbf"].datasets)
def test_every_offered_set_is_learnt_with_the_defaults(data):
    metrics = internal.train("rbf", data).metrics
    assert metrics["train_accuracy"] >= 0.85 if "train_accuracy" in metrics else metrics["train_loss"] < 0.03
