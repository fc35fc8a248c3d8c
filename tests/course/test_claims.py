"""What the lessons on supervised networks say of a run, where a `claims` entry cannot check it."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.optimize import linprog

from nnviz.core.edits import Act, Assign
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from tests.course.runs import fresh, played_on, resumed, trained
from tests.models.looking import look, press

pytestmark = pytest.mark.slow


def curve(run, metric):
    return run.curves[metric][:, 1]


def path(run, steps):
    """Every parameter, at the start and after each of these steps."""
    points = []
    for step in range(steps + 1):
        run.advance(step, rules=False)
        points.append(np.concatenate([values.ravel() for values in run.parameters.values()]))
    return np.array(points)


def separable(rows):
    signed = np.column_stack([rows.inputs, np.ones(len(rows))]) * (2 * rows.labels[:, None] - 1)
    return linprog(np.zeros(3), -signed, -np.ones(len(rows)), bounds=(None, None)).success


def bend(inputs, values):
    """The share of the values' spread that no flat function of the inputs explains."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    return (values - design @ np.linalg.lstsq(design, values, rcond=None)[0]).std() / values.std()


def nets(run):
    return [layer.net for layer in run.model.forward(run.model.columns(run.data.train)[0])]


def bottom(run):
    """The least-squares weight and bias."""
    rows = run.data.train
    return np.polyfit(rows.inputs[:, 0], rows.targets[:, 0], 1)


# Neurons and perceptrons


def test_the_first_neuron_fires_for_two_inputs_or_three():
    run = fresh("neuron-1")
    assert (run.model.predict(run.data.train.inputs)[:, 0] == (run.data.train.inputs.sum(1) >= 2)).all()


def test_the_not_button_wires_a_negative_weight():
    run = fresh("mp-neuron-2")
    run.apply(press(look(run).network(), "NOT"))
    assert run.parameters["weights_1"].min() < 0


@pytest.mark.parametrize(
    "page", ["mp-neuron-3", "perceptron-3", "perceptron-4", "lms-4", "logistic-2", "backprop-3", "lvq-3"]
)
def test_no_line_separates_the_rows(page):
    assert not separable(fresh(page).data.train)
    assert separable(fresh("perceptron-2").data.train)


def test_the_hidden_layer_of_xor_cuts_off_two_corners_and_joins_the_others():
    run = fresh("mp-neuron-4")
    fired = run.data.train.inputs @ run.parameters["weights_1"] + run.parameters["bias_1"] >= 0
    assert fired.astype(int).tolist() == [[0, 0], [0, 1], [1, 0], [0, 0]]


def test_each_new_start_of_the_perceptron_ends_on_another_line_within_its_bound():
    run, lines = resumed("perceptron-2"), set()
    for _ in range(4):
        assert played_on(run, Act("new_start")).stopped == "converged"
        assert run.metrics["mistakes"] <= run.metrics["bound"]
        lines.add(round(float(np.arctan2(*run.parameters["weights_1"][:, 0])), 3))
    assert len(lines) == 4


def test_on_xor_the_perceptron_keeps_coming_back_and_has_no_bound():
    late = path(fresh("perceptron-3"), 400)[200:]
    assert 1 < len(np.unique(late.round(9), axis=0)) < 30
    assert "bound" not in trained("perceptron-3").metrics
    shown = path(fresh("perceptron-3"), 400)[32:].round(9)
    assert len(np.unique(shown[:4], axis=0)) == 4 and np.allclose(shown[4:], shown[:-4])


def test_the_pockets_accuracy_never_falls_and_without_it_keeps_jumping():
    assert np.diff(curve(trained("perceptron-4"), "train_accuracy")).min() >= 0
    changes = np.diff(curve(trained("perceptron-4", pocket=False), "train_accuracy")[-20:])
    assert changes.min() < 0 < changes.max()


def test_the_frozen_threshold_stays_at_zero_and_the_dummys_weight_retraces_the_free_one():
    assert trained("threshold-1").parameters["bias_1"] == trained("threshold-2").parameters["bias_1"] == 0
    np.testing.assert_array_equal(path(fresh("threshold-2"), 16)[:, :3], path(fresh("threshold-3"), 16) * (1, 1, -1))


@pytest.mark.parametrize("start", list(product((-1, 2), repeat=2)))
def test_every_start_in_the_bowl_leads_to_the_star_in_shrinking_steps(start):
    run = fresh("lms-1", {"weights_1": [[start[0]]], "bias_1": [start[1]]})
    points = path(run, 60)
    assert np.diff(np.linalg.norm(np.diff(points, axis=0), axis=1)).max() < 0
    np.testing.assert_allclose(points[-1], bottom(run), atol=0.01)


def test_online_descent_never_rests_and_wanders_less_at_a_smaller_rate():
    large, small = (path(fresh("lms-2", learning_rate=rate), 1800)[-120:].std(0) for rate in (0.1, 0.003))
    assert len(fresh("lms-2").data.train) == 60
    assert large.min() > 0.02 and (small < large / 10).all()


@pytest.mark.parametrize(("rate", "growing"), [(0.65, False), (0.75, True)])
def test_overshoots_shrink_below_the_limit_and_grow_above_it(rate, growing):
    run = fresh("lms-3", learning_rate=rate)
    assert run.model.batch_limit() == pytest.approx(0.7033, abs=5e-5)
    misses = (path(run, 20) - bottom(run))[3:, 0]
    ratios = misses[1:] / misses[:-1]
    assert (ratios < 0).all() and ((ratios < -1) == growing).all()


def test_the_sigmoid_neuron_goes_from_a_half_everywhere_to_sure_far_from_its_line():
    run = trained("logistic-1")
    inputs = run.data.train.inputs
    assert (fresh("logistic-1").model.predict(inputs) == 0.5).all()
    sureness = np.abs(run.model.predict(inputs)[:, 0] - 0.5)[np.argsort(np.abs(inputs.sum(1)))]
    assert sureness[:10].mean() < 0.15 and sureness[-10:].min() > 0.45


def test_the_sure_and_wrong_neuron_works_where_its_slope_is_almost_zero():
    run = fresh("logistic-3")
    outputs = run.model.predict(run.data.train.inputs)
    assert np.mean(outputs * (1 - outputs) < 0.01) > 0.95


def test_the_squares_make_the_boundary_a_ring():
    run, angles = trained("logistic-4"), np.linspace(0, 7, 50)
    assert run.model.classify(np.zeros((1, 2))) == 1
    assert not run.model.classify(2 * np.column_stack([np.cos(angles), np.sin(angles)])).any()


def test_the_first_hidden_layer_is_flat_and_the_second_is_curved():
    run = trained("layers-3")
    first, second, _ = ([bend(run.data.train.inputs, unit) for unit in layer] for layer in nets(run))
    assert max(first) < 1e-9 and min(second) > 0.3


# Backpropagation


def test_one_update_barely_moves_the_weights():
    assert 0 < np.abs(np.diff(path(fresh("backprop-3"), 1), axis=0)).max() < 0.1


def test_averaging_gives_the_summed_curve_seventeen_times_slower():
    summed, averaged = trained("batches-1", batch_size="all"), trained("batches-2")
    assert averaged.epochs / summed.epochs == pytest.approx(17, abs=0.5)
    epochs, errors = summed.curves["train_loss"][10:].T
    np.testing.assert_allclose(np.interp(17 * epochs, *averaged.curves["train_loss"].T), errors, rtol=0.1)
    assert len(fresh("batches-3").data.train) == 1438


@pytest.mark.parametrize(("activation", "steepest"), [("sigmoid", 0.25), ("tanh", 1), ("relu", 1)])
def test_the_slopes_peak_where_the_page_says(activation, steepest):
    slope = look(fresh("activations-1", activation=activation)).panels()["activation"].draw().marks[1]
    assert slope.xy[:, 1].max() == pytest.approx(steepest)


def test_the_saturated_output_is_almost_zero_for_every_melon_before_and_after():
    for run in (fresh("activations-2"), trained("activations-2")):
        assert run.model.predict(run.data.train.inputs).max() < 0.001


def test_a_reckless_rate_kills_most_relus_and_a_small_one_does_not():
    runs = fresh("activations-4"), trained("activations-4"), trained("activations-4", learning_rate=0.1)
    before, reckless, careful = (np.count_nonzero(nets(run)[0].max(1) <= 0) for run in runs)
    assert before == 0 and careful < 4 < reckless
    drawn = (look(run).panels()["relus"].draw().items for run in runs)
    assert [sum(getattr(item, "text", "") == "Dead" for item in items) for items in drawn] == [0, reckless, careful]


def test_the_bump_is_a_step_up_and_a_step_down():
    weights = trained("approximation-1", hidden=[2]).parameters
    assert sorted(np.sign(weights["weights_1"][0] * weights["weights_2"][:, 0])) == [-1, 1]


def test_three_units_leave_only_the_noise_of_the_wave():
    run = trained("approximation-2", hidden=[3])
    x = run.data.train.raw
    assert (run.predict(x) - np.sin(1.5 * x[:, 0])).std() < 0.04  # the noise is 0.1


def test_plain_descent_zigzags_across_the_valley_and_then_crawls_along_it():
    run = fresh("optimisers-1")
    points = path(run, 100)
    steps, home = np.diff(points, axis=0), bottom(run) - points[0]
    assert (steps[:5, 0] * steps[1:6, 0] < 0).all()
    assert steps[0] @ home / np.linalg.norm(steps[0]) / np.linalg.norm(home) < 0.6
    assert np.linalg.norm(steps[50]) < np.linalg.norm(steps[0]) / 100


def test_too_much_momentum_rolls_past_the_bottom_again_and_again():
    run = fresh("optimisers-2", momentum=0.99)
    along = (path(run, 150) - bottom(run)) @ (-0.27, 0.96)
    assert np.count_nonzero(along[1:] * along[:-1] < 0) >= 5


def test_adagrads_first_step_is_as_long_on_both_axes():
    np.testing.assert_allclose(np.diff(path(fresh("optimisers-3"), 1), axis=0), 1, rtol=1e-6)


def test_the_adaptive_curve_starts_flat_steepens_and_has_kinks():
    run = trained("optimisers-4")
    changes = np.diff(curve(run, "train_loss")[:128])
    assert (run.settings["rate_up"], run.settings["rate_down"]) == (1.05, 0.7)
    assert changes[40:50].mean() < 2 * changes[:10].mean() < 0 < changes.max()


def test_two_hidden_units_solve_xor_on_half_of_ten_seeds_and_six_on_all():
    solved = [
        sum(trained(page, seed=s).stopped == "target_error" for s in range(10)) for page in ("stuck-1", "stuck-3")
    ]
    assert solved == [5, 10]


def test_where_xor_stalls_the_rows_gradients_nearly_cancel():
    for name, values in trained("stuck-1").parameters.items():
        np.testing.assert_allclose(fresh("stuck-2").parameters[name], values, atol=0.001)
    together, alone = (np.diff(path(fresh("stuck-2", batch_size=b), 4), axis=0) for b in ("all", 1))
    assert np.abs(together).max() < np.abs(alone).max() / 50


def test_units_that_start_at_zero_stay_identical():
    weights = trained("stuck-4").parameters
    units = np.vstack([weights["weights_1"], weights["bias_1"], weights["weights_2"].T])
    assert np.ptp(units, axis=1).max() < 1e-9 < np.abs(units).min()


def test_the_moons_are_split_as_the_page_says():
    data = fresh("overfitting-1").data
    assert (len(data.train), len(data.test)) == (99, 201)


def test_early_stopping_goes_back_to_its_best_of_200_epochs_before():
    run, best = trained("overfitting-2"), fresh("overfitting-2")
    best.train(run.epochs - 200)
    np.testing.assert_equal(run.parameters, best.parameters)
    assert run.metrics["validation_loss"] == curve(run, "validation_loss").min()


def test_l2_keeps_the_weights_small_and_too_much_leaves_the_boundary_almost_straight():
    free, priced, dear = trained("overfitting-1"), trained("overfitting-3"), trained("overfitting-3", l2_lambda=0.9)
    assert np.abs(priced.model.weights).max() < np.abs(free.model.weights).max() / 4
    assert bend(dear.data.train.inputs, nets(dear)[-1][0]) < 0.05 < bend(priced.data.train.inputs, nets(priced)[-1][0])


# Kernels and growing networks


def test_the_centres_are_placed_before_any_output_weight_moves():
    run = fresh("rbf-1")
    first = run.parameters
    run.advance(2)
    assert (run.parameters["centres"] != first["centres"]).any()
    np.testing.assert_array_equal(run.parameters["weights"], first["weights"])


def test_least_squares_solves_again_in_one_step_after_a_centre_is_dragged():
    run = resumed("rbf-2")
    step = run.step
    run.apply(Assign("centres", (0,), [float(run.parameters["centres"][0, 0]) + 0.3]))
    spoilt = run.metrics["train_loss"]
    assert played_on(run).metrics["train_loss"] < spoilt and run.step == step + 1


def test_xors_true_rows_land_on_one_spot():
    points = look(fresh("rbf-4")).panels()["hidden"].draw().marks
    xy = next(mark.xy for mark in points if getattr(mark, "classes", None) is not None)
    assert (xy[1] == xy[2]).all() and len(np.unique(xy, axis=0)) == 3


def test_the_cascades_error_is_flat_in_a_race_and_falls_after_it_while_installed_units_stay():
    run, races = fresh("cascade-correlation-3"), {}
    while not run.stopped:
        run.advance(run.step + 1)
        if run.model.racing:
            races.setdefault(run.model.units, []).append((run.metrics["train_loss"], run.parameters["input_weights"]))
    assert len(run.data.train) == 194
    assert all(np.ptp([error for error, _ in race]) < 1e-12 for race in races.values())
    assert all(later[0][0] < earlier[0][0] for earlier, later in pairwise(races.values()))
    for units, race in races.items():
        np.testing.assert_array_equal(race[0][1], run.parameters["input_weights"][:, :units])


@pytest.mark.parametrize("seed", range(10))
def test_on_forty_rows_growing_raises_the_held_out_error_whatever_the_seed(seed):
    grown, line = trained("overgrown-1", seed=seed), trained("overgrown-1", seed=seed, most_units=0)
    assert (len(grown.data.train), len(grown.data.test)) == (40, 360)
    assert grown.metrics["train_loss"] < line.metrics["train_loss"]
    assert grown.metrics["test_loss"] > line.metrics["test_loss"]


def test_early_stopping_sets_eight_of_the_forty_rows_aside():
    run = fresh("overgrown-2")
    assert len(run.model.fitting(run.data.train)) == 32


def test_the_support_vectors_alone_give_the_same_machine():
    run = trained("svm-1", tolerance=1e-9)
    rows, kept = run.data.train, run.parameters["alpha"][0] > 0
    data = {"inputs": rows.inputs[kept].tolist(), "targets": rows.labels[kept].tolist()}
    few = Run(Experiment("svm", data, run.settings)).train()
    np.testing.assert_allclose(few.model.predict(rows.inputs), run.model.predict(rows.inputs), atol=1e-6)


def test_multipliers_end_at_zero_beyond_the_margin_and_at_c_inside_it():
    run = trained("svm-2")
    rows, alpha = run.data.train, run.parameters["alpha"][0]
    margins = run.model.predict(rows.inputs)[:, 0] * (2 * rows.labels - 1)
    assert set(alpha[margins > 1.01]) == {0} and set(alpha[margins < 0.99].round(12)) == {0.1}


def test_the_quadratic_machine_computes_minus_the_product():
    anywhere = np.random.default_rng(0).uniform(-2, 2, (20, 2))
    np.testing.assert_allclose(trained("svm-3").model.predict(anywhere)[:, 0], -anywhere.prod(1), atol=1e-5)


# The exercises


def test_every_linear_unit_is_flat_however_deep():
    run = trained("exercise-1-1")
    assert max(bend(run.data.train.inputs, unit) for layer in nets(run) for unit in layer) < 1e-9


def test_the_linear_network_starts_with_slope_two_and_ends_level_at_the_mean():
    x = np.array([[-1.0], [0], [1]])
    assert fresh("exercise-1-2").predict(x).tolist() == [-2, 0, 2]
    np.testing.assert_allclose(trained("exercise-1-2").predict(x), 1, atol=0.01)


def test_six_plain_sigmoid_layers_squeeze_the_flowers_into_a_dot():
    runs = (trained("deep-aids-2", epochs=8, batch_norm=on) for on in (True, False))
    normalised, plain = (np.ptp(run.model.responses(run.model.data.train.inputs)[5], axis=1).max() for run in runs)
    assert plain < 0.02 * normalised


def test_the_solution_panels_columns_agree_only_under_cross_entropy():
    for page, agree in (("exercise-2-1", True), ("exercise-2-2", False)):
        rows = look(trained(page)).panels()["solution"].draw().rows
        assert [now == exact for _, now, exact in rows] == [agree] * 3
    assert np.ptp(curve(trained("exercise-2-2"), "train_loss")[-10:]) < 1e-9


def test_the_two_bumps_give_the_sums_on_the_page_and_equal_centres_give_a_true_corner_least():
    apart, equal = fresh("exercise-7-2"), fresh("exercise-7-2", {"centres": [[0, 1], [0, 1]]})
    inputs = apart.data.train.inputs
    np.testing.assert_allclose(apart.model.predict(inputs)[:, 0] + 0.5, [0.736, 1.135, 1.135, 0.736], atol=5e-4)
    assert inputs[equal.model.predict(inputs).argmin()].tolist() == [1, 0]
