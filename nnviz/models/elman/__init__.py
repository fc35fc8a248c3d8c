"""Elman's simple recurrent network, trained by his one-step rule or by backpropagation through time."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset, Needs, Rows
from nnviz.core.diagnosis import Case
from nnviz.core.errors import UserError
from nnviz.core.hand_problem import OUTPUT, Goal, HandProblem
from nnviz.core.kind import HELD_OUT, TRAINING, Chart, Kind
from nnviz.core.numbers import one_figure
from nnviz.core.picks import HIDDEN
from nnviz.core.settings import EPOCHS, LEARNING_RATE, REDUCTION, TARGET_ERROR, Choice, Number, Settings, Several
from nnviz.core.text import Phrase, tr
from nnviz.maths.activations import ACTIVATIONS, SLOPE
from nnviz.models.elman.matrices import elman_matrices
from nnviz.models.elman.presenter import ElmanPresenter
from nnviz.models.elman.program import ElmanProgram
from nnviz.models.elman.rule import MOST_UNITS, Elman, columns
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.checks.units import Responses, idle_units
from nnviz.parts.descent.settings import ACCURACY, DESCENT, ERROR, OPTIMISER, suited, validation_share
from nnviz.parts.forward_only import TASK, while_learning
from nnviz.parts.layers.settings import LOSS

_CHECKED_ROWS, _FITTED_ROWS = 100, 2000
_FIRST_CONTEXT = Phrase("The hidden state before the first time step: a number for each hidden unit.")

SETTINGS = (
    Choice(
        "rule", Phrase("Rule"), "bptt",
        Phrase("Elman's rule treats the context as a plain input. BPTT sends the error back through it."),
        options={"bptt": Phrase("BPTT"), "elman": Phrase("One step")},
        synonyms={"one-step": "elman"}, basic=True, only_if=(TASK.key, ("learn",)),
    ),
    Number(
        "hidden", Phrase("Hidden units"), 8, Phrase("The number of hidden units. Each has a context unit."),
        low=1, high=MOST_UNITS, whole=True, usual=(2, 4, 8, 16, 32), basic=True,
    ),
    Number(
        "window", Phrase("Window"), 12,
        Phrase("For a series: the time steps to an update. The context carries on past them; the error does not."),
        low=1, high=1000, whole=True, usual=(1, 3, 6, 12, 20, 50), basic=True,
        only_for=lambda data: data.clock is not None or data.in_time,
    ),
    *while_learning(replace(LEARNING_RATE, usual=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1))),
    Choice(
        "activation", Phrase("Activation"), "tanh", Phrase("The hidden units' activation function."),
        options={name: ACTIVATIONS[name].title for name in ("tanh", "sigmoid", "bipolar-sigmoid", "relu", "linear")},
        synonyms={"logistic": "sigmoid", "identity": "linear"}, basic=True,
    ),
    SLOPE,
    *while_learning(OPTIMISER),
    Number(
        "batch_size", Phrase("Batch size"), 10, Phrase("Where each row is a sequence: the sequences to an update."),
        low=1, high=1_000_000, whole=True, usual=(1, 4, 10, 32), named={"all": Phrase("All")},
        only_for=lambda data: data.clock is None and not data.in_time,
    ),
    *while_learning(replace(LOSS, basic=False)),
    Number(
        "outputs", Phrase("Output units"), 1, Phrase("The number of output units, where there are no targets to tell."),
        low=1, high=MOST_UNITS, whole=True, usual=(1, 2, 3), only_for=lambda data: not data.outputs,
    ),
    Choice(
        "output_activation", Phrase("Output activation"), "auto",
        Phrase("Automatic is linear for numbers, and suits the targets for classes."),
        options={"auto": Phrase("Automatic")}
        | {name: ACTIVATIONS[name].title for name in ("linear", "sigmoid", "tanh", "softmax")},
        only_for=lambda data: data.in_time,
    ),
    Several(
        "first_context", Phrase("First context"), [], _FIRST_CONTEXT, most=MOST_UNITS, empty=Phrase("Zeros"),
        item=Number("first_context", Phrase("First context"), 0, _FIRST_CONTEXT, low=-1e6, high=1e6),
    ),
    TASK,
    EPOCHS,
    *while_learning(TARGET_ERROR, REDUCTION, *DESCENT),
)  # fmt: skip


def _recipe(data: Dataset, one_step: bool) -> dict[str, Any]:
    """Return settings for plain descent, and as "seen" how many rows training should get through."""
    if not data.clock:
        size = {"hidden": 32, "batch_size": 32, "seen": 60_000} if data.image else {"hidden": 12, "seen": 20_000}
        return {"optimiser": "adam", "learning_rate": 0.05} | size
    hidden = 8 if len(data.classes) <= 8 else 32
    if one_step:
        rate = 0.1 if len(data.classes) == 2 else 0.01
        return {"optimiser": "sgd", "hidden": hidden, "window": 1, "learning_rate": rate, "seen": 60_000}
    rate, seen = (0.3, 200_000) if data.classes else (0.05, 25_000)
    return {"optimiser": "adam", "hidden": hidden, "learning_rate": rate, "seen": seen}


def _noise(rows: Rows) -> float:
    """Return the share of the targets' spread that the best linear forecast leaves, by Schwarz's criterion."""
    inputs, targets = rows.inputs[-_FITTED_ROWS:], rows.targets[-_FITTED_ROWS:, 0]
    most = min(len(inputs) // (4 * inputs.shape[1]), max(24 // inputs.shape[1], 1))
    y, past, best = targets[most:], np.ones((len(targets) - most, 1)), (np.inf, 1.0)
    for lag in range(most + 1):
        left = np.sum((y - past @ np.linalg.lstsq(past, y)[0]) ** 2) / max(len(y) - past.shape[1], 1)
        criterion = len(y) * np.log(left + 1e-12) + past.shape[1] * np.log(len(y))
        best = min(best, (criterion, float(np.sqrt(left) / (y.std() or 1))))
        past = np.hstack([past, inputs[most - lag : len(inputs) - lag]])
    return min(best[1], 1.0)


def _against_noise(data: Dataset) -> dict[str, Any]:
    """Return settings under which a series is not learnt by heart: the noisier and shorter, the more weight decay."""
    decay = 1.25 * _noise(data.train) ** 2 / np.sqrt(len(data.train))
    return {"weight_decay": one_figure(max(decay, 1e-5)), "learning_rate": 0.01}


def _for_time_steps(data: Dataset, given: Settings) -> Settings:
    """Return the textbook's plain settings: a step is the whole sequence, and its errors are summed."""
    recipe = {"hidden": 2, "window": min(len(data.train), 50), "optimiser": "sgd", "reduction": "sum"}
    if not data.outputs:
        return recipe | {"task": "forward", "epochs": 1}
    if "outputs" in given and given["outputs"] != len(data.outputs):
        raise UserError(tr("“outputs” should be {count}, the number of targets in a row.", count=len(data.outputs)))
    softmax = given.get("output_activation") == "softmax"
    loss = {"loss": "cross-entropy"} if softmax or len(data.classes) > 2 else {}
    return recipe | loss | suited({"learning_rate": 0.1}, given)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for these data."""
    if data.in_time:
        return _for_time_steps(data, given)
    recipe = _recipe(data, given.get("rule") == "elman")
    recipe["epochs"] = int(one_figure(np.clip(recipe.pop("seen") / len(data.train), 2, 300)))
    if len(data.classes) > 2 or (data.classes and not data.clock and data.train.targets.min() >= 0):
        recipe["loss"] = "cross-entropy"
    optimiser = given.get("optimiser", recipe["optimiser"])
    # At Adam's usual rate, a memory for symbols is often learnt and then lost again.
    gentle = {"learning_rate": 0.005} if optimiser == "adam" and data.classes else {}
    if data.clock and not (data.classes or data.name or data.exact or "optimiser" in given):
        gentle = _against_noise(data)
    return suited(recipe, {"optimiser": optimiser}) | gentle


def _responses(case: Case[Elman]) -> list[Responses]:
    """Return what the hidden units give for a few training rows."""
    model, rows = case.model, case.sample.train
    rows = rows.take(slice(_CHECKED_ROWS)) if model.series else rows.thinned(_CHECKED_ROWS)
    b = next(model.passes(rows.inputs))
    return [Responses(1, model.f, columns(b), len(b) if model.series else b.shape[2], HIDDEN)]


_MISS = Chart(
    Phrase("Forecast miss (RMS)"),
    {"train_rmse": TRAINING, "test_rmse": HELD_OUT, "test_naive_rmse": Phrase("same as last")},
    better="low",
)

KIND = Kind(
    title=Phrase("Elman network"),
    summary=Phrase("Keeps a copy of its last hidden state, so it can predict a series or classify a sequence."),
    model=Elman,
    problem=HandProblem(
        rows=3,
        outputs=1,
        outputs_setting="outputs",
        rows_name=Phrase("Sequence length"),
        rows_title=Phrase("Time steps"),
        sizes=("hidden",),
        data={"sequence": "steps"},
        settings={"hidden": 2},
        givens=("first_context", "learning_rate"),
        choices=("activation", "output_activation"),
        targets="to learn",
        goal=Goal(OUTPUT),
    ),
    presenter=ElmanPresenter,
    program=ElmanProgram,
    why=ElmanPresenter.why,
    settings=SETTINGS,
    matrices=elman_matrices,
    datasets=("temporal-xor", "sunspots", "recall", "contours", "waves", "syllables", "digits"),
    charts=(ERROR, ACCURACY, _MISS),
    needs=Needs(ordered=True, forward_only=True),
    suggest=suggest,
    stage="time",
    forward_companion="steps",
    step_name=Phrase("Sequence"),
    validation=validation_share,
    checks=(divergence, partial(idle_units, _responses), oscillation, overfitting),
)
