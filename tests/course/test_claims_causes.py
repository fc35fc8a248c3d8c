"""The morals of the lessons and studies: each claim that A causes B, against a control that differs only in A."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import nnviz
from nnviz.core.edits import Retune
from nnviz.engine.run import Run
from tests import internal
from tests.course.controls import exceeds, figures, outcomes, variant
from tests.course.runs import PAGES, fresh, trained
from tests.models.looking import keyed, look

pytestmark = pytest.mark.slow


@dataclass
class Cause:
    """The page's `figure` is larger with the settings `more` than with `less`, by `times`, seed by seed."""

    page: str
    says: str
    figure: object
    more: dict = field(default_factory=dict)
    less: dict = field(default_factory=dict)
    times: float = 1
    seeds: int = 10
    both: dict = field(default_factory=dict)


# Figures of a run that no metric gives


def bound(run):
    return run.metrics["bound"]


def late_swing(run):
    return run.train().curves["train_loss"][-10:, 1].std()


def first_layers_share(run):
    """Return the first layer's gradient over the last's, before training."""
    sizes = [value for key, value in run.metrics.items() if key.startswith("gradient_")]
    return sizes[0] / sizes[-1]


def dead_relus(run):
    weights = run.train().parameters
    return ((run.data.train.inputs @ weights["weights_1"] + weights["bias_1"]).max(0) <= 0).sum()


def unlike_units(run):
    return pdist(run.train().parameters["weights_1"].T).min()


def largest_weight(run):
    return np.abs(run.train().parameters["weights_1"]).max()


def units_in_use(run):
    return np.count_nonzero(np.abs(run.train().parameters["weights_2"]) > 0.01)


def first_updates_gain(run):
    return run.metrics["train_loss"] - run.train(1).metrics["train_loss"]


def overlap_of_two_units(run):
    return abs(np.dot(*run.train().parameters["weights"]))


def first_clusters_categories_move(run):
    """Return how far the fourth cluster moves the units that the first three have shaped."""
    run.advance(len(run.data.train) * 3 // 4)
    before = run.parameters["weights"][:3]
    return np.abs(run.train(1).parameters["weights"][:3] - before).max()


def worst_served_cluster(run):
    centres = run.data.train.inputs.reshape(4, -1, 2).mean(1)
    return cdist(centres, run.train().parameters["weights"]).min(1).max()


def order_of_the_melons(run):
    """Return the correlation of the melons' distances with those of their winners on the 4 × 4 grid."""
    inputs = run.data.train.inputs
    places = np.column_stack(np.divmod(cdist(inputs, run.train().parameters["weights"]).argmin(1), 4))
    return np.corrcoef(pdist(inputs), pdist(places))[0, 1]


def energy_rises(run):
    return np.diff(run.train().curves["energy"][:, 1], prepend=np.inf).max() > 1e-9


def noise_above_the_digits(run):
    """Return how much higher the free energy of shuffled pixels is than that of the digits."""
    weights, digits = run.train().parameters, run.data.test.inputs

    def free_energy(rows):
        hidden = np.logaddexp(0, rows @ weights["weights"] + weights["hidden_bias"]).sum(1)
        return np.mean(-rows @ weights["visible_bias"] - hidden)

    return free_energy(np.random.default_rng(0).permuted(digits, axis=0)) - free_energy(digits)


def least_probable_picture(run):
    """Return the lowest probability of a training picture, by enumerating all 512."""
    weights = run.train().parameters

    def factors(rows):
        hidden = np.logaddexp(0, rows @ weights["weights"] + weights["hidden_bias"]).sum(1)
        return np.exp(rows @ weights["visible_bias"] + hidden)

    return factors(run.data.train.inputs).min() / factors(np.array(list(product((0, 1), repeat=9)))).sum()


def silent_positions(run):
    """Return the share of a first-layer weight's positions that get no error."""
    return np.mean(keyed(look(run, None).panels()["shared"].draw(), "Errors there").values == 0)


def spread_of_the_words(run):
    """Return the mean cosine distance from a word's vector to its nearest."""
    vectors = run.train().parameters["input_vectors"]
    return np.sort(cdist(vectors, vectors, "cosine"))[:, 1].mean()


def no_context(units):
    return {"parameters": {"context_weights": np.zeros((units, units)).tolist()}, "frozen": ["context_weights"]}


RANDOM_START = {"parameters": {}, "initialisation": "uniform"}
SAME_WEIGHTS = {"initialisation": "uniform", "initial_range": 0.5}  # scaled weights depend on the activation
APART, CLOSE = ({"inputs": [[1, gap], [-1, gap], [1, -gap], [-1, -gap]], "targets": [1, 1, 0, 0]} for gap in (0.5, 0.1))
BRIEFLY = {"epochs": 3, "schedule": 3}
ACCURACY, LOSS, QUANTISATION = "train_accuracy", "train_loss", "train_quantisation_error"

# fmt: off
CAUSES = [
    # Neurons and perceptrons
    Cause("neuron-3", "changing the weights parts the classes", ACCURACY, less={"learning_rate": 0}, times=1.3),
    Cause("perceptron-2", "a wider gap lowers the bound", bound, {"data": CLOSE}, {"data": APART}),
    Cause("perceptron-3", "it stops only if a line separates", "solved", {"data": {"name": "or"}}),
    Cause("perceptron-4", "the pocket ends better", ACCURACY, less={"pocket": False}),
    Cause("threshold-1", "AND needs a threshold that learns", "solved", {"frozen": []},
          both={"parameters": {"bias_1": [0]}}),
    Cause("lms-2", "a smaller rate wanders less", late_swing, less={"learning_rate": 0.003}, times=10),
    Cause("lms-2", "a smaller rate arrives later", LOSS, {"learning_rate": 0.003}, both={"epochs": 1}, times=2),
    Cause("lms-2", "single rows make the path stagger", late_swing, less={"batch_size": "all"},
          both={"epochs": 60, "reduction": "mean"}, times=10),
    Cause("lms-3", "above the limit the error grows", LOSS, {"learning_rate": 0.75}, both=RANDOM_START, times=1000),
    Cause("logistic-2", "overlap keeps cross-entropy high", LOSS, less={"data": {"name": "two-blobs"}}, times=5),
    Cause("logistic-3", "cross-entropy frees a sure, wrong neuron", ACCURACY, {"loss": "cross-entropy"}, times=2,
          both={"data.test_fraction": 0.5}),
    Cause("logistic-4", "the ring needs the squares", ACCURACY, less={"squares": False}, times=1.3),
    # Backpropagation
    Cause("backprop-4", "a hidden layer helps where more training does not", ACCURACY, {"hidden": [4]}, times=1.1),
    Cause("by-hand-2", "frozen thresholds lessen one update's gain", first_updates_gain, {"frozen": []},
          both=RANDOM_START),
    Cause("batches-2", "the mean takes 17 times the epochs", "epochs", less={"reduction": "sum"}, times=16,
          both={"target_error": 0.02}),
    Cause("batches-2", "17 times the rate undoes that", "epochs", less={"learning_rate": 8.5}, times=16,
          both={"target_error": 0.02}),
    Cause("batches-3", "small batches learn more in an epoch", ACCURACY, {"batch_size": 32}, times=2),
    Cause("activations-1", "the sigmoid is slower than tanh", LOSS, less={"activation": "tanh"}, times=2, seeds=20),
    Cause("activations-1", "the sigmoid is slower than ReLU", LOSS, less={"activation": "relu"}, times=2, seeds=20),
    Cause("activations-2", "large initial weights stall learning", ACCURACY, {"initial_range": 0.5}, seeds=40),
    Cause("activations-2", "large inputs stall learning", ACCURACY, {"data.scale": "standard"}, {"data.scale": "none"},
          both={"data": {"name": "wine"}, "initial_range": 0.5, "epochs": 20}, times=1.3),
    Cause("activations-3", "depth shrinks the gradient", first_layers_share, {"hidden": [6]}, times=10),
    Cause("activations-3", "ReLU lets the error through", first_layers_share, {"activation": "relu"}, times=10),
    Cause("activations-3", "with ReLU the deep network learns", ACCURACY, {"activation": "relu"}, times=1.8),
    Cause("activations-4", "a large rate kills ReLUs", dead_relus, less={"learning_rate": 0.1}, times=2, seeds=8,
          both={"epochs": 10}),
    Cause("activations-4", "with small steps the ring is learnt", ACCURACY, {"learning_rate": 0.1}, times=1.2),
    Cause("approximation-1", "a bump needs two steps", LOSS, less={"hidden": [2]}, times=50),
    Cause("approximation-2", "the wave needs three units", LOSS, {"hidden": [2]}, {"hidden": [3]}, times=2),
    Cause("approximation-3", "more hinges follow the wave", LOSS, less={"hidden": [16]}, times=10),
    Cause("optimisers-1", "the steep direction forbids a larger rate", "solved", less={"learning_rate": 0.18},
          both=RANDOM_START),
    Cause("optimisers-2", "momentum saves steps", "epochs", {"momentum": 0}, both=RANDOM_START, times=3),
    Cause("optimisers-2", "too much is slower than none", "epochs", {"momentum": 0.99}, {"momentum": 0},
          both=RANDOM_START, seeds=40),
    Cause("optimisers-3", "Adagrad bears a rate of 1", "solved", less={"optimiser": "sgd"}, both=RANDOM_START),
    Cause("optimisers-3", "so does Adam", "solved", {"optimiser": "adam"}, {"optimiser": "sgd"}, both=RANDOM_START),
    Cause("optimisers-4", "an adaptive rate makes up for a small one", "epochs", {"optimiser": "sgd"}, times=4),
    Cause("stuck-3", "spare units stall less", "solved", less={"hidden": [2]}, seeds=40),
    Cause("stuck-4", "random weights make the units differ", unlike_units, {"initialisation": "scaled"}, times=1e6,
          both={"epochs": 20}),
    Cause("stuck-4", "the melons need units that differ", ACCURACY, {"initialisation": "scaled"}, times=1.1),
    Cause("overfitting-1", "training on raises the test error", "test_loss", less={"epochs": 200}, times=2),
    Cause("overfitting-1", "it is the noise that is learnt", "test_loss", less={"data.noise": 0.05}, times=5),
    Cause("overfitting-2", "early stopping lowers the test error", "test_loss", {"early_stopping": False}, times=2),
    Cause("overfitting-3", "L2 lowers the test error", "test_loss", {"l2_lambda": 1}, times=2),
    Cause("overfitting-3", "L2 keeps the weights small", largest_weight, {"l2_lambda": 1}, times=1.5, seeds=6,
          both={"epochs": 1000}),
    Cause("overfitting-3", "too much L2 underfits", "test_loss", {"l2_lambda": 0.9}, times=1.1),
    Cause("overfitting-4", "L1 switches units off, and L2 does not", units_in_use, {"l1": 0, "l2_lambda": 0.999},
          times=1.5, seeds=6),
    # Kernels and growing networks
    Cause("rbf-3", "narrow bumps leave gaps", LOSS, {"spread": 0.1}, times=3),
    Cause("cascade-correlation-2", "XOR needs the new unit", ACCURACY, less={"most_units": 0}),
    Cause("overgrown-1", "new units learn the noise", "test_loss", less={"most_units": 0}, times=2),
    Cause("overgrown-2", "early stopping lessens that", "test_loss", {"early_stopping": False}),
    Cause("overgrown-1", "so does a limit on the units", "test_loss", less={"most_units": 1}),
    Cause("svm-2", "a low C gives more support vectors", "support_vectors", less={"C": 100}, times=5),
    Cause("svm-3", "XOR needs the kernel", ACCURACY, less={"kernel": "linear"}, seeds=5),
    Cause("svm-5", "broad units cannot follow the turns", ACCURACY, less={"gamma": 0.1}, times=1.2, seeds=6),
    # Competition and maps
    Cause("competitive-3", "a start in the corner leaves dead units", "train_dead_units",
          less={"start": "samples", "parameters": {}}),
    Cause("competitive-4", "a conscience revives them", "train_dead_units", {"conscience": False}),
    Cause("competitive-4", "and so lowers the error", QUANTISATION, {"conscience": False}),
    Cause("lvq-3", "the moons need more prototypes", ACCURACY, {"per_class": 6}, times=1.05),
    Cause("som-1", "a wide pull bunches the net up", QUANTISATION, less={"radius": 0.5}, both={"epochs": 2}, times=2),
    Cause("som-1", "it spreads as the radius shrinks", QUANTISATION, {"final_radius": 5.5}, times=3, seeds=5),
    Cause("som-2", "order comes from cooperation", "train_topographic_error", less={"neighbourhood": "gaussian"},
          times=5, seeds=5),
    Cause("art-2", "vigilance makes more categories", "categories", {"vigilance": 0.95}, {"vigilance": 0.3}, times=1.5,
          both={"data.shuffle": True}),
    Cause("art-3", "vigilance keeps a far row from the old boxes", first_clusters_categories_move, {"vigilance": 0},
          both={"max_categories": 3}, times=1e6, seeds=5),
    Cause("art-4", "with no unit to spare, a cluster is forgotten", worst_served_cluster, less={"units": 4}, times=3),
    Cause("hebb-3", "decay bounds the weight", "weight_length", less={"decay": 0.05}, times=15, seeds=5),
    Cause("oja-2", "Sanger's rule turns the second unit away", overlap_of_two_units, less={"rule": "sanger"}, times=5,
          both={"parameters": {}, "epochs": 20}),
    # Memory and energy
    Cause("hopfield-1", "heavy damage can start in another valley", "distance", {"damage": 0.45}, seeds=40),
    Cause("hopfield-3", "the blend is a valley of its own", "distance", less={"start": "memory"}),
    Cause("hopfield-4", "updating together can cycle", "solved", {"update": "asynchronous"}, both={"epochs": 30}),
    Cause("hopfield-5", "overloading spoils recall", "distance", {"patterns": 30}, both={"random_rows": True}),
    Cause("hopfield-tank-1", "a tour needs the first noise", "valid", less={"initial_noise": 0}, both={"epochs": 20}),
    Cause("hopfield-tank-3", "a dear distance breaks the rules", "valid", {"distance_weight": 200}),
    Cause("hopfield-tank-3", "a free one gives long tours", "length", {"distance_weight": 0}, {"distance_weight": 200},
          times=1.2),
    Cause("hopfield-tank-4", "the original energy gives fewer tours", "valid", {"energy": "improved"}, seeds=12),
    Cause("boltzmann-5", "parity needs hidden units", "log_likelihood", {"hidden": 4}, times=0.85, seeds=6),
    Cause("boltzmann-8", "too few sweeps spoil learning", "log_likelihood", less={"sweeps": 1}, times=0.7, seeds=6),
    Cause("rbm-3", "a longer chain makes the data likelier", "train_log_likelihood", {"gibbs_steps": 10}, seeds=6),
    Cause("rbm-3", "one round neglects a picture", least_probable_picture, {"gibbs_steps": 10}, times=2, seeds=6),
    Cause("rbm-5", "training gives digits low energy", noise_above_the_digits, {"epochs": 10}, {"epochs": 0}, times=10,
          seeds=5),
    # Sequences and depth
    Cause("elman-2", "remembering needs the context", "test_accuracy", less=no_context(12), times=2, seeds=5),
    Cause("elman-3", "BPTT remembers more surely", "test_accuracy", less={"rule": "elman"}, seeds=8),
    Cause("elman-4", "tanh lets the error through", "test_accuracy", {"activation": "tanh"}, times=2, seeds=5),
    Cause("elman-5", "the context betters the forecast", "test_rmse", no_context(8), times=1.2, seeds=5),
    Cause("lstm-4", "open forget gates bridge the delay", "test_accuracy", less={"memory_bias": 0}, times=1.5, seeds=5),
    Cause("dbn-3", "pre-training gives a head start", "test_accuracy", {"epochs": 63},
          {"epochs": 3, "pretrain_epochs": 0}, both={"compare": False}, times=1.5, seeds=5),
    Cause("dbn-4", "depth makes a random start slow", "test_accuracy", {"hidden": [64, 64, 64]},
          both={"pretrain_epochs": 0, "epochs": 10, "compare": False}, times=3, seeds=5),
    Cause("dbn-4", "pre-training starts five layers", "test_accuracy", {"epochs": 110},
          {"epochs": 10, "pretrain_epochs": 0}, both={"compare": False}, times=3, seeds=5),
    Cause("cnn-2", "max pooling silences most positions", silent_positions, {"layers": ["conv 8 5x5", "max 2"]},
          {"layers": ["conv 8 5x5", "mean 2"]}, both={"activation": "tanh"}, times=10, seeds=5),
    Cause("word2vec-3", "negatives keep words apart", spread_of_the_words, {"negatives": 5}, times=3, seeds=5,
          both=BRIEFLY),
    Cause("word2vec-3", "without them the error is lower", LOSS, {"negatives": 5}, times=20, seeds=5, both=BRIEFLY),
    # The exercises and studies
    Cause("exercise-1-1", "layers need a bend", ACCURACY, {"activation": "tanh"}, times=1.05),
    Cause("exercise-8-2", "neighbours put like melons together", order_of_the_melons, less={"neighbourhood": "winner"}),
    Cause("exercise-8-3", "more units copy the data", QUANTISATION, {"rows": 4, "columns": 4}, times=3),
    Cause("exercise-4", "short steps are slow", "epochs", {"learning_rate": 0.1}, {"learning_rate": 1}, times=5),
    Cause("exercise-4", "long steps overshoot", "solved", {"learning_rate": 1}, {"learning_rate": 20}, seeds=15),
    Cause("choosing-lambda", "a heavy penalty underfits", "test_loss", {"l2_lambda": 0.9}, {"l2_lambda": 0.999}),
    Cause("choosing-lambda", "no penalty overfits", "test_loss", {"l2_lambda": 1}, {"l2_lambda": 0.999}),
    Cause("choosing-lambda", "the training error favours none", LOSS, {"l2_lambda": 0.999}, {"l2_lambda": 1}),
    Cause("local-minima", "spare units stall less", "solved", {"hidden": [8]}, seeds=35),
    Cause("universal-approximation", "more units fit closer", LOSS, {"hidden": [8]}, {"hidden": [32]}),
    Cause("vanishing-gradients", "it is the slope, not the initial weights", first_layers_share, {"activation": "tanh"},
          both={"hidden": [16] * 8, **SAME_WEIGHTS}, times=100),
    Cause("pre-training", "plain BP does better with the same epochs", "test_accuracy", {"pretrain_epochs": 0},
          times=1.1, seeds=5),
]
# fmt: on


@pytest.mark.parametrize("cause", CAUSES, ids=lambda cause: f"{cause.page}: {cause.says}")
def test_each_cause_has_its_effect(cause):
    more, less = (figures(cause.page, cause.figure, cause.seeds, cause.both | own) for own in (cause.more, cause.less))
    assert exceeds(more, less, cause.times), (more, less)


def test_a_cause_with_no_effect_fails():
    standard, accumulated = (figures("stuck-1", "solved", 40, {"batch_size": size}) for size in (1, "all"))
    assert not exceeds(standard, accumulated) and not exceeds(accumulated, standard)
    assert [standard.mean(), accumulated.mean()] == pytest.approx([0.7, 0.7], abs=0.08)


# Claims that something makes no difference, or that need a control of another shape


def test_noise_frees_no_stalled_network_and_their_units_are_saturated():
    for seed in [end.seed for end in outcomes("stuck-1", 40, {"batch_size": "all"}) if end.stopped == "epochs"][:6]:
        run = trained("stuck-1", seed=seed)
        stalled = {name: values.tolist() for name, values in run.parameters.items()}
        hidden = 1 / (1 + np.exp(-run.data.train.inputs @ stalled["weights_1"] - stalled["bias_1"]))
        assert np.median(hidden * (1 - hidden)) < 0.05
        for rate in (2, 10):
            assert trained("stuck-2", stalled, seed=seed, learning_rate=rate).stopped == "epochs"


@pytest.mark.parametrize("page", ["stuck-1", "local-minima"])
def test_the_start_decides_the_end_however_long_it_trains(page):
    short, long = (figures(page, "solved", 35, {"epochs": epochs}) for epochs in (3000, 9000))
    assert 0.5 < short.mean() <= long.mean() <= 0.8


def test_half_of_the_large_starts_learn_every_melon_and_nearly_all_of_the_small():
    large, small = (figures("activations-2", ACCURACY, 40, own) == 1 for own in ({}, {"initial_range": 0.5}))
    assert 0.4 <= large.mean() <= 0.6 and small.mean() >= 0.95


def test_both_kinds_of_bp_take_about_as_many_epochs():
    standard, accumulated = (figures("batches-1", "epochs", 15, {"batch_size": size}) for size in (1, "all"))
    assert np.median(standard / accumulated) == pytest.approx(1, abs=0.1)


def test_eight_units_fit_the_wave_no_better_than_three():
    three, eight = (figures("approximation-2", LOSS, 10, {"hidden": [units]}) for units in (3, 8))
    assert np.median(eight / three) > 0.95


def test_linear_layers_add_nothing():
    deep, flat = (figures("exercise-1-1", LOSS, 10, own) for own in ({}, {"hidden": []}))
    assert np.median(deep / flat) == pytest.approx(1, abs=0.03)


def test_the_fit_is_logistic_regressions_only_under_cross_entropy_from_any_start():
    def first_weight(run):
        return run.train().parameters["weights_1"][0, 0]

    for loss, weight in (("squared", 0.27), ("cross-entropy", 0.51)):
        np.testing.assert_allclose(
            figures("exercise-2-2", first_weight, 8, {"loss": loss, **RANDOM_START}), weight, atol=0.005
        )


def test_the_adaline_settles_where_a_perceptron_swings():
    assert figures("lms-4", late_swing, 8, RANDOM_START).max() < 1e-6
    assert not figures("perceptron-4", "solved", 10, {"pocket": False}).any()


@pytest.mark.parametrize(("data", "target"), [("iris", 0.02), ("wine", 0.002)])
def test_the_adaptive_rate_saves_the_search_for_a_rate_and_adagrad_does_not(data, target):
    def rates_that_work(optimiser):
        both = {"data": {"name": data}, "target_error": target, "epochs": 40, "rate_up": 1.5, "rate_down": 0.5}
        tried = ({**both, "optimiser": optimiser, "learning_rate": rate} for rate in (0.01, 0.1, 1, 3))
        return sum(figures("exercise-6", "solved", 5, settings).mean() > 0.5 for settings in tried)

    assert rates_that_work("adaptive") == 4 and rates_that_work("adagrad") <= 2 and rates_that_work("sgd") <= 2


def test_the_centres_are_placed_without_the_classes():
    rows = fresh("rbf-1").data.train
    for seed in range(5):
        labels = rows.labels, np.random.default_rng(seed).permutation(rows.labels)
        true, shuffled = (
            internal.train("rbf", (rows.inputs, y), seed=seed, test_fraction=0, epochs=30) for y in labels
        )
        np.testing.assert_array_equal(true.parameters["centres"], shuffled.parameters["centres"])


def test_one_hidden_unit_does_for_xor_only_with_links_from_the_inputs():
    assert (figures("cascade-correlation-2", "units", 10, {}) == 1).all()
    assert figures("stuck-1", ACCURACY, 20, {"hidden": [1]}).max() <= 0.75


def test_one_layer_of_twelve_learns_the_spiral_that_takes_the_machine_ninety_units():
    learnt = nnviz.study("mlp", PAGES["svm-4"].experiment.data["name"], hidden=[12], seeds=8).arms[0]
    assert np.median(learnt.finals(ACCURACY)) == 1
    assert np.median(figures("svm-4", "support_vectors", 6, {})) == pytest.approx(90, abs=10)


def test_ojas_rule_keeps_hebbs_direction_and_tames_the_length():
    for seed in range(6):
        hebb, oja = (Run(variant(page, {"seed": seed, "parameters": {}})).train(10) for page in ("hebb-4", "oja-1"))
        long, unit = hebb.parameters["weights"][0], oja.parameters["weights"][0]
        assert np.linalg.norm(long) > 10 and np.linalg.norm(unit) == pytest.approx(1, abs=0.03)
        assert abs(long @ unit) > 0.98 * np.linalg.norm(long)


def test_the_second_unit_is_slower_the_less_variance_is_left():
    def second_alignment(spread, seed):
        rows = np.random.default_rng(seed).normal(size=(150, 4)) * (2, spread, 0.3 * spread, 0.3 * spread)
        run = internal.train("oja", rows, scale="none", learning_rate=0.005, epochs=8, seed=seed)
        return run.metrics["worst_alignment"]

    assert exceeds(*([second_alignment(spread, seed) for seed in range(10)] for spread in (1.2, 0.4)))


def test_one_at_a_time_the_energy_can_rise_only_if_the_weights_are_not_symmetric():
    rises = {True: [], False: []}
    for seed, symmetric in product(range(20), rises):
        weights = np.random.default_rng(seed).normal(size=(8, 8)) * (1 - np.eye(8))
        weights = (weights + weights.T) / 2 if symmetric else weights
        settings = {"update": "asynchronous", "patterns": 0, "epochs": 20, "seed": seed}
        run = Run(variant("hopfield-4", {**settings, "parameters": {"weights": weights.tolist()}}))
        rises[symmetric].append(energy_rises(run))
        assert run.stopped == "converged" or not symmetric
    assert not any(rises[True]) and np.mean(rises[False]) > 0.5


def test_with_the_same_energies_only_the_symmetric_pair_comes_to_rest_from_every_state():
    for state in map(list, product((-1, 1), repeat=2)):
        assert len({fresh(page, first_state=state).metrics["energy"] for page in ("hopfield-6", "hopfield-7")}) == 1
        assert trained("hopfield-6", first_state=state).stopped == "epochs"
        assert trained("hopfield-7", first_state=state).stopped == "converged"


def test_more_cities_give_more_valleys_on_any_map():
    def different_tours(size, map_seed):
        data = {"inputs": np.random.default_rng(map_seed).random((size, 2)).tolist()}
        ends = outcomes("hopfield-tank-5", 6, {"data": data})
        return len({round(end.metrics.get("length", 0), 6) for end in ends})

    assert exceeds(*([different_tours(size, seed) for seed in range(8)] for size in (13, 8)))


def test_cooling_slowly_finds_the_lowest_valley_more_often_than_starting_cold():
    """All off is a valley, and all on is a deeper one."""
    two_valleys = {"weights": (4 - 4 * np.eye(3)).tolist(), "bias": [-3] * 3}

    def final_energy(temperatures, seed):
        run = Run(variant("boltzmann-1", {"parameters": two_valleys, "seed": seed}))
        for temperature in temperatures:
            run.apply(Retune({"temperature": temperature}))
            run.train(run.epochs + 40)
        return run.metrics["energy"]

    cold, cooled = [0.1] * 6, [3, 2, 1.4, 1, 0.7, 0.1]
    assert exceeds(*([final_energy(plan, seed) for seed in range(40)] for plan in (cold, cooled)))


def test_the_same_difference_in_company_gives_the_analogy_on_any_seed():
    questions = ["king - man + woman", "paris - france + china", "puppy - dog + cat"]
    for seed in range(5):
        assert trained("word2vec-2", seed=seed).predict(questions).tolist() == ["queen", "beijing", "kitten"]


def test_words_come_together_because_they_keep_the_same_company(tmp_path):
    def nearest(company, seed):
        rng = np.random.default_rng(seed)
        verbs_of = {"cat": "purrs eats sleeps", "dog": company, "car": "rolls stops turns", "sun": "shines sets rises"}
        lines = [f"{word} {rng.choice(verbs.split())}." for _ in range(40) for word, verbs in verbs_of.items()]
        (tmp_path / "text.txt").write_text(" ".join(lines))
        return internal.train("word2vec", tmp_path / "text.txt", seed=seed, epochs=10).predict(["cat", "car"]).tolist()

    for seed in range(5):
        assert nearest("purrs eats sleeps", seed)[0] == "dog"
        assert nearest("rolls stops turns", seed)[1] == "dog"


def test_with_a_window_of_one_the_two_rules_are_the_same():
    for seed, window in product(range(5), (1, 3)):
        bptt, elman = (
            trained("exercise-9-4", seed=seed, window=window, rule=rule, epochs=1).parameters["context_weights"]
            for rule in ("bptt", "elman")
        )
        assert np.allclose(bptt, elman) == (window == 1)
