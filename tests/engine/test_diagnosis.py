import re
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from scipy.optimize import linprog

from nnviz.core.diagnosis import FAULTS
from nnviz.core.edits import Assign, Retune
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.text import set_language, tr
from nnviz.engine.diagnosis import diagnose, fixed
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.parts.checks.separation import inseparable_pair
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of


def experiment(model, data, seed=0, **settings):
    return Experiment(model, {"name": data} if isinstance(data, str) else data, settings, seed)


def trained(*args, **settings):
    return Run(experiment(*args, **settings)).train()


def fault_of(run):
    found = diagnose(run)
    return found and found.fault


def faults_along(run, shares=(0, 0.01, 0.05, 0.2, 0.35, 0.5, 0.75, 1)):
    end, faults = run.final_step, []
    for share in shares:
        run.advance(int(share * end))
        faults.append(fault_of(run))
    return faults


def cured(run, fix):
    if fix.restart:
        return Run(fixed(run, fix)).train()
    for change in fix.changes:
        run.apply(change)
    return run.train()


def noisy(name, size, noise, held):
    return {"name": name, "size": size, "noise": noise, "test_fraction": held}


HUGE_START = {"initialisation": "uniform", "initial_range": 100}
ADAM = {"optimiser": "adam", "activation": "tanh", "loss": "cross-entropy", "batch_size": "all", "reduction": "mean"}
HEAVY = {"optimiser": "momentum", "batch_size": "all", "reduction": "mean"}
LOSS, HELD, RIGHT = "train_loss", "test_loss", "train_accuracy"

# The fault, the metric that its fix must improve, and the experiment.
QUICK = [
    ("divergence", LOSS, experiment("mlp", "sine", learning_rate=10, epochs=30)),
    ("divergence", LOSS, experiment("lms", "line", learning_rate=3)),
    ("divergence", LOSS, experiment("lms", "line", weight_decay=500)),
    ("divergence", LOSS, experiment("lms", {"name": "wine", "scale": "none"}, learning_rate=0.01)),
    ("divergence", LOSS, experiment("rbf", "sine", learning_rate=30, epochs=100)),
    ("divergence", LOSS, experiment("oja", "cloud", learning_rate=3, epochs=3)),
    ("oscillation", LOSS, experiment("lms", "line", learning_rate=0.7)),
    ("saturation", LOSS, experiment("mlp", "circles", epochs=60, **HUGE_START)),
    ("saturation", RIGHT, experiment("mlp", {"name": "wine", "scale": "none"}, epochs=30)),
    ("dead", RIGHT, experiment("mlp", "circles", activation="relu", learning_rate=30, epochs=40)),
    ("dead", "train_quantisation_error", experiment("competitive", "blobs", start="corner")),
    ("symmetry", RIGHT, experiment("mlp", "circles", initialisation="zeros", epochs=60)),
    ("vanishing", RIGHT, experiment("mlp", "circles", hidden=[6] * 6, activation="sigmoid", epochs=30)),
    ("overfitting", HELD, experiment("mlp", noisy("moons", 120, 0.45, 0.5), hidden=[24], epochs=1500, **ADAM)),
    ("overfitting", HELD, experiment("rbf", noisy("sine", 40, 0.2, 0.5), units=20, training="least-squares")),
    ("overfitting", "test_accuracy", experiment("svm", "moons", gamma=3000)),
    ("inseparable", RIGHT, experiment("mlp", "circles", activation="linear", epochs=60)),
    ("inseparable", RIGHT, experiment("mp-neuron", "xor", hidden=[])),
    ("range", LOSS, experiment("mlp", "sine", output_activation="sigmoid", epochs=30)),
    ("twist", "train_topographic_error", experiment("som", "square", neighbourhood="winner", schedule=4)),
]
SLOW = [
    ("divergence", LOSS, experiment("cascade-correlation", "sine", optimiser="sgd", learning_rate=30)),
    ("divergence", LOSS, experiment("elman", "sunspots", optimiser="sgd", learning_rate=30, epochs=10)),
    ("divergence", LOSS, experiment("dbn", "sine", optimiser="sgd", learning_rate=30, pretrain_epochs=2, epochs=30)),
    ("divergence", LOSS, experiment("word2vec", "kingdom", learning_rate=10, epochs=2)),
    ("oscillation", LOSS, experiment("dbn", "iris", learning_rate=1, pretrain_epochs=10, epochs=150)),
    ("oscillation", LOSS, experiment("lms", "line", learning_rate=0.5, momentum=0.999, epochs=90, **HEAVY)),
    ("saturation", LOSS, experiment("elman", "sunspots", learning_rate=3, epochs=20)),
    ("saturation", RIGHT, experiment("mlp", "watermelon-3.0a", learning_rate=100, epochs=500)),
    ("dead", RIGHT, experiment("cnn", "digits", learning_rate=0.5, epochs=4)),
    ("vanishing", RIGHT, experiment("dbn", "digits", pretrain_epochs=0, hidden=[20] * 5, epochs=5, compare=False)),
    ("overfitting", HELD, experiment("cascade-correlation", noisy("moons", 300, 0.3, 0.67))),
    ("overfitting", HELD, experiment("mlp", noisy("moons", 60, 0.4, 0.5), hidden=[30], epochs=1500, **ADAM)),
    ("inseparable", RIGHT, experiment("perceptron", "xor")),
    ("inseparable", RIGHT, experiment("logistic", "circles")),
    ("twist", "train_topographic_error", experiment("som", "square", rows=1, radius=0.5, schedule=10)),
    ("twist", "train_topographic_error", experiment("som", "iris", neighbourhood="winner", schedule=30)),
]
CURES = [
    pytest.param(
        fault,
        metric,
        replace(case, seed=seed),
        id=f"{fault}-{case.model}-{number}-seed-{seed}",
        marks=[pytest.mark.slow] if seed or number >= len(QUICK) else [],
    )
    for number, (fault, metric, case) in enumerate([*QUICK, *SLOW])
    for seed in range(3 if number < len(QUICK) else 1)
]


def test_every_fault_has_a_case():
    assert {fault for fault, _, _ in QUICK} == set(FAULTS)


@pytest.mark.parametrize(("fault", "metric", "case"), CURES)
def test_a_fault_is_named_and_its_fix_cures_it(fault, metric, case):
    run = Run(case).train()
    found, before = diagnose(run), run.metrics[metric]
    assert found.fault == fault
    assert len(found.line) <= 160 if run.stopped == "diverged" else len(found.line) <= 130
    assert found.panel in frame_of(Cursor(Run(case)), View()).offered if found.panel else found.metric in run.curves
    after = cured(run, found.fix)
    assert diagnose(after) is None
    assert after.metrics[metric] > before if metric.endswith("accuracy") else after.metrics[metric] < before


def test_hebbs_overflow_is_cured_by_ojas_rule_on_the_same_rows():
    run = trained("hebb", "cloud", learning_rate=1)
    after = cured(run, diagnose(run).fix)
    assert np.array_equal(after.data.train.raw, run.data.train.raw)
    assert after.metrics["weight_length"] == pytest.approx(1, abs=0.05)


def test_a_runaway_error_is_named_before_it_overflows():
    run = Run(experiment("lms", "line", learning_rate=3))
    run.advance(15)
    assert (run.stopped, fault_of(run)) == (None, "divergence")


def test_an_output_that_is_sure_and_wrong_is_saturated():
    run = trained("logistic", "two-blobs", loss="squared")
    for name, values in run.parameters.items():
        run.apply(Assign(name, (), (-50 * values).tolist()))
    found = diagnose(run.train(run.epochs + 2))
    assert (found.fault, found.units) == ("saturation", (Pick("unit_1", (0,)),))
    assert cured(run, found.fix).metrics["train_accuracy"] == 1


def test_the_dead_units_are_those_that_cannot_fire():
    run = Run(experiment("mlp", "circles", activation="relu", hidden=[4], epochs=2))
    for unit in (0, 2, 3):
        run.apply(Assign("bias_1", (unit,), -50.0))
    found = diagnose(run.train())
    assert (found.fault, found.units) == ("dead", tuple(Pick("unit_1", (unit,)) for unit in (0, 2, 3)))
    assert "3 of 4" in found.line
    assert fixed(run, found.fix).parameters == {}


def test_the_saturated_units_are_those_with_huge_net_inputs():
    run = Run(experiment("mlp", "circles", hidden=[4], epochs=2))
    run.apply(Assign("bias_1", (), [0, 40.0, -40.0, 0]))
    found = diagnose(run.train())
    assert (found.fault, found.units) == ("saturation", (Pick("unit_1", (1,)), Pick("unit_1", (2,))))


@pytest.mark.parametrize(("onward", "twins"), [([0.3, 0.1, 0.3], (0, 2)), ([0.3, 0.1, -0.3], ())])
def test_units_are_twins_only_if_their_onward_weights_agree_too(onward, twins):
    by_hand = {"weights_1": [[1, 2, 1], [-1, 0, -1]], "bias_1": [0, 0, 0], "weights_2": [[w] for w in onward]}
    run = Run(replace(experiment("mlp", "xor", hidden=[3], epochs=10), parameters=by_hand)).train()
    found = diagnose(run)
    assert (found.units if found else ()) == tuple(Pick("unit_1", (unit,)) for unit in twins)


def test_the_dead_competitors_are_nearest_to_no_row():
    run = trained("competitive", "square", start="corner")
    distances = np.linalg.norm(run.data.train.inputs[:, None] - run.parameters["weights"], axis=2)
    assert {pick.at[0] for pick in diagnose(run).units} == set(range(9)) - set(distances.argmin(1))


def test_a_bow_tie_is_twisted_in_its_smaller_half_and_a_mirrored_map_is_not():
    run = trained("som", "square", rows=6, columns=6, schedule=1, learning_rate=0)
    down, across = np.divmod(np.arange(36), 6) - np.array([[2.5], [2.5]])
    run.apply(Assign("weights", (), np.column_stack([-across, down]).tolist()))
    assert diagnose(run.train(2)) is None
    run.apply(Assign("weights", (), np.column_stack([np.where(down > 0, -across, 2 * across), down]).tolist()))
    found = diagnose(run.train(3))
    assert [pick.at[0] for pick in found.units] == list(range(18, 36))
    assert "10 of its 25" in found.line


def test_the_overfitting_line_quotes_the_held_out_curve():
    run = trained("mlp", noisy("moons", 120, 0.45, 0.5), hidden=[24], epochs=1500, **ADAM)
    curve = run.curves["test_loss"]
    quoted = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", diagnose(run).line)]
    assert quoted == pytest.approx([*curve[curve[:, 1].argmin()], curve[-1, 1]], rel=0.05)

    run.seek(int(quoted[0]))
    assert diagnose(run) is None


def test_the_vanishing_line_quotes_the_slopes_of_the_error():
    run = trained("mlp", "xor", hidden=[1] * 6, epochs=5)
    rows = [run.data.train.take(slice(row, row + 1)) for row in range(4)]

    def slope(name):
        errors = []
        for nudge in (1e-4, -2e-4, 1e-4):
            run.model.parameters[name][0] += nudge
            errors.append(np.array([run.model.score(row)["loss"] for row in rows]))
        return np.sqrt(np.mean(((errors[0] - errors[1]) / 2e-4) ** 2))

    quoted = [float(number) for number in re.findall(r"\d+\.\d+", diagnose(run).line)]
    assert quoted == pytest.approx([slope("bias_7"), slope("bias_1")], rel=0.05)


def test_separability_agrees_with_linear_programming():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(60):
        width = rng.integers(1, 12)
        inputs = rng.normal(size=(2 * width + 4, width)) * 10.0 ** rng.integers(-3, 4, width)
        labels = rng.permutation(len(inputs)) % 2
        signed = np.column_stack([inputs, np.ones(len(inputs))]) * (2 * labels[:, None] - 1)
        verdicts.append(linprog(np.zeros(width + 1), -signed, -np.ones(len(inputs)), bounds=(None, None)).success)
        assert (inseparable_pair(inputs, labels) is None) == verdicts[-1]
    assert 10 < sum(verdicts) < 50


def test_rows_that_are_not_yet_separated_are_not_called_inseparable():
    sliver = {"inputs": [[0, 0], [1, 1], [0.5, 0.50001], [0, 1]], "targets": [[0], [0], [1], [1]]}
    run = trained("perceptron", sliver, epochs=20)
    assert run.metrics["train_accuracy"] < 1
    assert diagnose(run) is None


def test_extra_inputs_count_towards_separability():
    assert fault_of(trained("logistic", "circles", learning_rate=0, epochs=2)) == "inseparable"
    assert fault_of(trained("logistic", "circles", learning_rate=0, epochs=2, squares=True)) is None


def test_a_pocket_is_offered_where_a_line_gets_nearly_every_row():
    run = trained("perceptron", "iris", 1, pocket=False, epochs=30)
    found = diagnose(run)
    assert found.fix.changes == (Retune({"pocket": True}),)
    assert diagnose(cured(run, found.fix)) is None


@pytest.mark.parametrize("case", [QUICK[6][2], QUICK[12][2], QUICK[13][2], QUICK[-1][2]], ids=lambda case: case.model)
def test_a_diagnosis_comes_once_and_stays(case):
    faults = faults_along(Run(case), np.linspace(0, 1, 60))
    assert [fault is not None for fault, _ in groupby(faults)] == [False, True]


@pytest.mark.parametrize(
    "case",
    [
        experiment("mlp", "circles", hidden=[6] * 4, activation="sigmoid", optimiser="momentum", epochs=3),
        experiment("cnn", {"name": "digits", "test_fraction": 0.8}, learning_rate=0.5, epochs=4),
        experiment("elman", "sunspots", learning_rate=3, epochs=4),
        experiment("competitive", "blobs", start="corner", epochs=6),
        experiment("som", "square", neighbourhood="winner", schedule=2),
        experiment("perceptron", "moons", epochs=3),
    ],
    ids=lambda case: case.model,
)
def test_diagnosing_does_not_change_the_training(case):
    watched, alone = Run(case), Run(case).train()
    assert any(faults_along(watched))
    for name, values in alone.model.state().items():
        assert np.array_equal(watched.model.state()[name], values)


def test_the_gradient_chart_names_its_layers_in_the_present_language():
    chart = kinds()["mlp"].charts[-1]
    assert tr(chart.series["gradient_2"]) == "layer 2"
    set_language("zh")
    assert tr(chart.series["gradient_2"]) == "第 2 层"


# No line separates these, nor gets nine rows in ten.
INSEPARABLE = {
    "perceptron": ("xor", "watermelon-3.0a", "moons"),
    "lms": ("watermelon-3.0a",),
    "logistic": ("watermelon-3.0a", "moons"),
}
CHECKED = {name: kind for name, kind in kinds().items() if kind.checks}
# All of the larger sets together would take over a minute.
DEFAULTS = [
    (name, data, 0)
    for name, kind in CHECKED.items()
    for data in kind.datasets[: 1 if name in ("dbn", "elman", "word2vec", "som") else 4 if name == "mlp" else None]
    if data not in ("mnist", "digits", "two-spirals", "spiral") or data == kind.datasets[0] != "mnist"
]
DEFAULTS += [("cnn", "digits", 0), *((name, "moons", seed) for name in ("mlp", "rbf", "svm") for seed in (1, 2, 3))]


@pytest.mark.slow
@pytest.mark.parametrize(("model", "data", "seed"), DEFAULTS)
def test_the_defaults_have_no_fault_but_that_of_their_data(model, data, seed):
    faults = set(faults_along(Run(experiment(model, data, seed))))
    assert faults - {None} == ({"inseparable"} if data in INSEPARABLE.get(model, ()) else set())


def test_a_network_with_no_checks_of_its_own_is_still_told_that_it_diverged():
    run = Run(Experiment("mlp", {"name": "line"}, {"learning_rate": 1000})).train()
    run.kind = replace(run.kind, checks=())
    found = diagnose(run)
    assert (found.fault, found.line, found.fix) == ("divergence", run.why_stopped, None)
