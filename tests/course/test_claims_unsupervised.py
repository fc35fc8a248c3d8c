"""The same for the lessons on maps, memories, sequences and depth."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import LogisticRegression

from nnviz.core.edits import Act, Retune
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.scene import Gauge
from nnviz.data.sets.kingdom import TOPICS
from nnviz.session.cursor import Cursor
from nnviz.session.frame import Detail, frame_of
from tests.course.runs import fresh, played_on, resumed, trained
from tests.models.looking import draggable, frame, keyed, look, press

pytestmark = pytest.mark.slow


def panel(run, key, phase=0, **view):
    return look(run, phase, **view).panels()[key].draw()


def roughness(images):
    """How much neighbouring pixels differ, against any two: about 1 for speckle."""
    images = images - images.mean((1, 2), keepdims=True)
    return np.mean([np.square(np.diff(images, axis=axis)).mean() for axis in (1, 2)]) / (2 * images.var())


def off_the_digits(images, run):
    """The mean distance to the nearest training digit."""
    return cdist(images.reshape(-1, 64), run.data.train.inputs).min(1).mean()


def assert_a_chain_drifts_from_noise_to_the_digits(run, key):
    cursor = Cursor(run)
    views = [View(panels=(key,), options={"chain_start": "noise"}, tick=tick) for tick in range(41)]
    images = [frame_of(cursor, view, Detail.PANELS).panels[key].images for view in views]
    assert not np.allclose(images[20], images[40], atol=0.1)
    assert off_the_digits(images[40], run) < 0.6 * off_the_digits(np.random.default_rng(0).random((12, 64)), run)


# Competition and maps


def test_the_nearest_unit_starts_strongest_and_its_lead_grows_as_the_weakest_fall_silent_first():
    run = fresh("competitive-1")
    inhibit, row = Cursor(run).outline()[2], look(run).batch()[0]
    rounds = np.array(inhibit.rounds)
    order = np.argsort(cdist(run.data.train.inputs[[row]], run.model.weights)[0])
    assert inhibit.c == order[0] and (np.diff(rounds[0, order]) < 0).all()
    assert (np.diff((rounds[:, order] > 0).sum(0)) <= 0).all()
    assert (np.diff(rounds[:-1, order[0]] - rounds[:-1, order[1]]) > 0).all()
    assert np.count_nonzero(rounds[-1]) == 1


def test_each_unit_settles_near_the_mean_of_the_rows_that_it_wins():
    run = trained("competitive-2")
    inputs = run.data.train.inputs
    means = [inputs[run.model.winners(inputs) == unit].mean(0) for unit in range(3)]
    np.testing.assert_allclose(run.model.weights, means, atol=0.1)


def test_dead_units_never_leave_the_corner_and_a_conscience_shares_the_wins():
    assert (
        np.count_nonzero((trained("competitive-3").model.weights == fresh("competitive-3").model.weights).all(1)) >= 3
    )
    np.testing.assert_allclose(trained("competitive-4").model.shares, 1 / 6, atol=0.02)


def test_most_prototypes_join_their_own_moon_and_a_few_stay_in_the_middle():
    run = trained("lvq-2")
    rows, weights = run.data.train, run.model.weights
    left = np.linalg.norm(weights, axis=1) > 0.25
    assert 7 <= left.sum() < 12
    assert (rows.labels[cdist(weights, rows.inputs).argmin(1)] == run.model.labels)[left].all()


def test_thirty_prototypes_start_as_examples_and_grow_smoother():
    before, after = (panel(run, "prototypes").images for run in (fresh("lvq-4"), trained("lvq-4")))
    run = fresh("lvq-4")
    assert len(before) == 30 and off_the_digits(run.model.weights, run) < 1e-6
    assert roughness(after) < roughness(before)


def test_the_map_bunches_up_and_then_spreads_out():
    start, early, end = (trained("som-1", **k).model.weights.std() for k in ({"epochs": 0}, {"epochs": 2}, {}))
    assert early < 0.7 * min(start, end)


def test_the_confetti_becomes_smooth_patches():
    before, after = (
        run.model.weights.T.reshape(3, *run.model.grid.shape) for run in (fresh("som-3"), trained("som-3"))
    )
    assert roughness(after) < 0.2 and roughness(before) > 0.8


def test_es_template_shrinks_to_what_it_shares_with_f():
    run = fresh("art-1")
    run.advance(2)
    rows = run.data.train
    assert [run.data.classes[label] for label in rows.labels[:3]] == ["E", "F", "H"]
    np.testing.assert_array_equal(run.model.weights[0], rows.inputs[0] * rows.inputs[1])


def test_low_vigilance_lumps_letters_and_high_vigilance_parts_those_one_pixel_apart():
    low, high = (trained("art-2", vigilance=vigilance) for vigilance in (0.3, 0.95))
    rows = low.data.train
    assert (pdist(rows.labels[:, None]) > 0)[pdist(low.model.placed[:, None]) == 0].any()
    assert (pdist(high.model.placed[:, None]) > 0)[pdist(rows.inputs, "cityblock") == 1].any()


def test_without_decay_the_bell_gains_a_tenth_at_each_ring_that_brings_saliva():
    run = fresh("hebb-3")
    bell, _, saliva = run.train(1).model.trials[:40, :3].T
    assert run.model.weights[0, 0] == pytest.approx(0.1 * bell @ saliva)
    assert np.diff(trained("hebb-3").curves["weight_length"][:, 1]).min() >= 0


def test_a_linear_hebbian_unit_grows_exponentially_along_the_widest_direction():
    run = trained("hebb-4")
    epochs, lengths = run.curves["weight_length"].T
    widest = np.linalg.svd(run.data.train.inputs, full_matrices=False)[2][0]
    assert np.corrcoef(epochs, np.log(lengths))[0, 1] > 0.99
    assert abs(run.model.weights[0] @ widest) > 0.99 * lengths[-1]


def test_ojas_arrow_comes_back_after_it_is_dragged_away():
    run = resumed("oja-1")
    metrics = played_on(run, draggable(panel(run, "axes")).on_drag(0, -0.5, 1.5)).metrics
    assert metrics["first_alignment"] > 0.99 and metrics["weight_length"] == pytest.approx(1, abs=0.02)


def test_two_units_coincide_under_ojas_rule_and_stand_at_right_angles_under_sangers():
    cosines = [abs(np.dot(*trained("oja-2", **k).model.weights)) for k in ({}, {"rule": "sanger"})]
    assert cosines == pytest.approx([1, 0], abs=0.05)


def test_the_irises_variances_are_those_on_the_page():
    rows = panel(trained("oja-3"), "comparison").rows
    assert [float(row[3]) for row in rows] == pytest.approx([4.20, 0.24], abs=0.005)


# Memory and energy


def test_each_flip_lowers_the_energy_and_a_drawing_is_stored_and_mended():
    run, states = fresh("hopfield-1"), []
    for step in range(3, 104):
        run.advance(step)
        states.append((run.metrics["energy"], run.metrics["distance"]))
    energy, wrong = np.diff(states, axis=0).T
    assert ((energy < 0) == (wrong != 0)).all() and energy.max() == 0
    pad, drawing = panel(run.train(), "pad"), np.where(np.tri(10), 1.0, -1.0)
    played_on(run, press(pad, "Clear"), pad.figures[0][1].on_draw(drawing), press(pad, "Store"), press(pad, "Damage"))
    assert (run.model.units == drawing.ravel()).all()


def test_the_blend_is_spurious_and_heavy_damage_recalls_the_negative():
    run = resumed("hopfield-3")
    assert (run.model.units == np.sign(run.model.patterns[:3].sum(0))).all()
    played_on(run, Retune({"damage": 0.8}), press(panel(run, "memories"), "Cue"))
    assert "reverse of memory A" in frame(run).network.note


def test_the_state_swaps_with_its_negative_and_four_states_lie_lowest():
    run, stored, states = fresh("hopfield-4"), trained("hopfield-2"), []
    np.testing.assert_array_equal(run.parameters["weights"], stored.parameters["weights"])
    for step in range(2, 8):
        run.advance(step)
        states.append(run.model.units.copy())
    assert (np.array(states[1:]) == -np.array(states[:-1])).all()
    every = 2 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(int) - 1
    energies, memories = -(every @ run.parameters["weights"] * every).sum(1), stored.model.patterns
    assert set(map(tuple, every[energies == energies.min()])) == set(map(tuple, [*memories, *-memories]))


def test_recall_fades_beyond_a_load_of_014_and_overloading_spoils_the_first_memories():
    load, held = panel(trained("hopfield-5"), "capacity").marks[1].xy.T
    assert held[load <= 0.14].min() > 0.9 > held[load > 0.14].max() and held[-1] < 0.2
    for run, holds in ((trained("hopfield-5"), True), (trained("hopfield-5", patterns=30), False)):
        first = run.model.patterns[:8]
        assert ((first @ run.parameters["weights"] * first >= 0).all(1).mean() > 0.5) == holds


def tour_lengths(run, starts):
    """NaN where a start gives no tour."""
    lengths = []
    for _ in range(starts):
        run.apply(Act("restart"))
        lengths.append(run.train(run.epochs + 100).metrics.get("length", np.nan))
    return np.array(lengths)


def test_about_half_of_the_starts_find_the_shortest_tour_and_most_others_a_good_one():
    excess = tour_lengths(fresh("hopfield-tank-1"), 40) / 2.6907 - 1
    assert 0.35 <= np.mean(excess < 1e-4) <= 0.65
    assert np.mean(excess[~(excess < 1e-4)] < 0.1) > 0.5


def test_the_original_energy_gives_a_tour_on_fewer_than_one_start_in_three():
    assert 0 < np.isfinite(tour_lengths(fresh("hopfield-tank-4"), 60)).mean() < 1 / 3
    run = trained("hopfield-tank-4")
    assert run.stopped == "converged" and {0, 2} <= set((run.model.potentials > 0).sum(1))


def test_the_original_energys_early_spike_goes_when_the_time_step_is_shorter():
    def rise(run):
        energies = []
        for step in range(100):
            run.advance(step, rules=False)
            energies.append(sum(run.model.terms(run.model.outputs()).values()))
        return np.diff(energies).max()

    assert rise(fresh("hopfield-tank-4")) > 1000
    assert rise(fresh("hopfield-tank-4", time_step=1e-6)) < 0


def test_with_more_cities_tours_stay_valid_but_are_further_from_the_shortest():
    excess = []
    for size in (8, 13):
        run = fresh("hopfield-tank-5", **{"data.size": size})
        shortest = np.linalg.norm(np.diff(panel(run, "shortest").marks[0].xy, axis=0), axis=1).sum()
        lengths = tour_lengths(run, 15)
        assert np.isfinite(lengths).mean() > 0.7
        excess.append(np.nanmean(lengths) / shortest - 1)
    assert excess == [pytest.approx(0.03, abs=0.02), pytest.approx(0.1, abs=0.04)]


def test_hot_states_are_alike_and_cold_ones_give_way_to_the_lowest():
    run = resumed("boltzmann-1")
    likeliest = run.model.visits.argmax()
    hot = played_on(run, Retune({"temperature": 20})).model.visits.copy()
    cold = played_on(run, Retune({"temperature": 0.25})).model.visits
    np.testing.assert_allclose(hot / hot.sum(), 1 / 8, atol=0.025)
    assert cold[likeliest] > 0.7 * cold.sum()


def test_a_cold_machine_seldom_leaves_its_state():
    moves = []
    for temperature in (20, 0.25):
        run, states = fresh("boltzmann-1", temperature=temperature), []
        for step in range(600):
            run.advance(step)
            states.append(run.model.states.copy())
        moves.append(np.count_nonzero(np.diff(np.array(states), axis=0)))
    assert moves[1] < moves[0] / 3


def test_the_free_machine_mostly_makes_the_datas_pictures():
    data, law = panel(trained("boltzmann-4"), "distribution").marks[:2]
    assert law.xy[data.heights > 0, 1].sum() > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_one_gibbs_round_shares_the_probability_less_evenly_than_ten(seed):
    scenes = (panel(trained("rbm-3", seed=seed, gibbs_steps=k), "probabilities") for k in (1, 10))
    one, ten = (np.array([item.values for item in scene.items if isinstance(item, Gauge)]) for scene in scenes)
    assert len(one) == 14 and min(one.sum(), ten.sum()) > 0.9
    assert np.log(one).std() > 1.3 * np.log(ten).std()


def test_filters_grow_from_speckle_into_patches():
    before, after = (roughness(panel(run, "filters").images) for run in (fresh("rbm-4"), trained("rbm-4")))
    assert before > 0.9 and after < 0.75


def test_stray_pixels_fade_and_a_chain_from_noise_comes_near_the_digits():
    run = trained("rbm-5")
    noise = press(panel(run, "repair"), "Add noise")
    whole = panel(run, "repair").figures[0][1].images
    pad, rebuilt = (tiles.images for _, tiles in panel(run, "repair", options={noise.key: noise.value}).figures)
    stray = pad - whole > 0.5
    assert rebuilt[stray].mean() < pad[stray].mean() / 2
    assert_a_chain_drifts_from_noise_to_the_digits(run, "chain")


# Sequences and depth


def test_only_the_third_bar_drops_below_the_line():
    bars, line = panel(trained("elman-1"), "places").marks
    assert (bars.heights < line.xy[0, 1]).tolist() == [False, False, True]


def test_the_one_step_rule_remembers_on_some_seeds_and_not_on_others():
    accuracies = [trained("elman-2", rule="elman", seed=seed).metrics["test_accuracy"] for seed in range(5)]
    assert min(accuracies) < 0.7 and max(accuracies) > 0.95


def test_the_hidden_paths_end_sorted_by_their_first_letter():
    ends = panel(trained("elman-2"), "states").marks[-1]
    apart = cdist(ends.xy, ends.xy) + 9 * np.eye(len(ends.xy))
    assert np.mean(ends.classes[apart.argmin(1)] == ends.classes) > 0.9


def test_the_forecast_is_tested_from_1947_and_misses_more_when_it_runs_free():
    run = trained("elman-5")
    actual, free = panel(run, "free").marks
    assert free.xy[0, 0] == 1947
    assert np.sqrt(np.square(actual.xy[-len(free.xy) :, 1] - free.xy[:, 1]).mean()) > 1.5 * run.metrics["test_rmse"]
    real, made = (line.xy[-44:, 1].reshape(4, 11).max(1) for line in (actual, free))  # the last four peaks
    assert (made < real).all() and np.ptp(made) < np.ptp(real) / 5


def test_years_with_one_count_get_higher_forecasts_while_it_is_rising():
    actual, *parts = (mark.xy for mark in panel(trained("elman-5"), "forecast").marks)
    counts, forecasts = actual[:, 1], np.vstack(parts)[:, 1]
    last, rising = counts[1:-1], np.diff(counts)[:-1] > 0
    alike = (last > 40) & (last < 80)
    assert forecasts[2:][alike & rising].mean() > 1.5 * forecasts[2:][alike & ~rising].mean()


def test_the_stacks_samples_drift_and_come_near_the_digits_even_from_noise():
    assert_a_chain_drifts_from_noise_to_the_digits(trained("dbn-2"), "samples")


def test_each_pre_trained_layer_adds_a_row_of_features():
    rows = [len(panel(run, "features").row_names) for run in (fresh("dbn-1"), trained("dbn-1"))]
    assert rows == [1, 3]


def test_the_twins_gradient_shrinks_towards_the_first_layer():
    run = resumed("dbn-4")
    run.seek(101 * run.model.steps_per_epoch)
    sizes = next(mark for mark in panel(run, "gradients", None).marks if mark.name == "random start").xy[:, 1]
    assert sizes[0] < sizes[-1] / 100


@pytest.mark.parametrize(("part", "side"), [("cell_1", 5), ("cell_4", 16)])
def test_a_clicked_cell_outlines_the_pixels_that_it_sees(part, side):
    image = look(fresh("cnn-1"), 4, picks=(Pick(part, (0, 1, 1)),), inspecting=True).network().figures[0][1]
    assert [box[3:] for box in image.boxes] == [(side, side)]


def test_most_of_a_shared_weights_positions_are_silent_and_sharing_saves_weights():
    run = fresh("cnn-2")
    errors = keyed(panel(run, "shared", None), "Errors there").values
    assert errors.shape == (24, 24) and np.mean(errors == 0) >= 0.75
    assert panel(run, "counts").rows[0][2:] == ["208", "3,617,280"]
    assert panel(fresh("exercise-10-2"), "counts").rows[0][2] == "208"


@pytest.mark.parametrize(
    ("page", "counts"), [("rbm-1", (14, 0)), ("cnn-3", (4000, 1000)), ("exercise-10-1", (4000, 1000))]
)
def test_the_rows_are_as_many_as_the_page_says(page, counts):
    data = fresh(page).data
    assert (len(data.train), len(data.test)) == counts


def test_a_scribble_gets_an_answer():
    scribble = np.random.default_rng(0).integers(0, 2, (28, 28)).astype(float)
    assert panel(trained("cnn-3"), "draw", options={"drawing": scribble}).figures[1][0].startswith("Answer: ")


def test_lenet_has_60000_parameters_blank_kernels_and_redraws_a_digit_as_its_code():
    run = trained("cnn-4")
    assert panel(run, "counts").rows[-1][2] == "60,000"
    assert np.count_nonzero(~run.parameters["weights_3"].any((2, 3))) == 16 * 6 - 60
    presenter = look(run, None)
    *codes, now = presenter.panels()["codes"].draw().images
    assert now.shape == (12, 7)
    assert np.mean(np.sign(now) == codes[run.data.train.labels[presenter.batch()[0]]]) > 0.9


def word_map(run):
    """The places of the words of each topic."""
    points = panel(run, "map").marks[0]
    return [points.xy[[points.labels.index(word) for pair in pairs for word in pair]] for _, pairs in TOPICS]


def test_the_words_gather_into_three_groups_which_without_negatives_shrink_to_dots():
    groups, dots = word_map(trained("word2vec-1")), word_map(trained("word2vec-3"))
    xy, topics = np.vstack(groups), np.repeat(range(3), list(map(len, groups)))
    assert LogisticRegression(C=1e4).fit(xy, topics).score(xy, topics) > 0.9
    assert max(pdist(dot).mean() for dot in dots) < pdist(np.vstack(dots)).mean() / 5


def test_the_pages_analogies_and_neighbours_come_out():
    questions = ["king - man + woman", "paris - france + china", "puppy - dog + cat"]
    assert trained("word2vec-2").predict(questions).tolist() == ["queen", "beijing", "kitten"]
    assert trained("word2vec-4").predict(["mock", "march", "rabbit"]).tolist() == ["turtle", "hare", "white"]
    assert round(len(trained("word2vec-4").experiment.table), -3) == 27_000


# The exercises


def test_the_good_melons_gather_on_the_maps_sweeter_units():
    run = trained("exercise-8-2")
    classes, sugar = panel(run, "hits").classes, run.model.weights[:, 1]
    good = run.data.train.labels[0]  # the table begins with a good melon
    assert sugar[classes == good].mean() > 0 > sugar[classes == 1 - good].mean()
    same = [a == b for a, b in classes[run.model.grid.neighbours] if min(a, b) >= 0]
    assert np.mean(same) > 0.7


def test_on_the_large_map_every_melon_has_a_unit_to_itself():
    hits = panel(trained("exercise-8-3"), "hits").cells.values
    assert np.count_nonzero(hits == 1) == 17 and np.mean(hits == 0) > 0.5
