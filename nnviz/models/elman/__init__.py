"""Elman's simple recurrent network, trained by his one-step rule or by backpropagation through time."""

from dataclasses import replace
from functools import partial
from typing import Any

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.diagnosis import Case
from nnviz.core.hand_problem import OUTPUT, Goal, HandProblem
from nnviz.core.kind import Kind
from nnviz.core.picks import HIDDEN
from nnviz.core.settings import EPOCHS, LEARNING_RATE, REDUCTION, TARGET_ERROR, Choice, Number, Settings
from nnviz.core.text import Phrase
from nnviz.maths.activations import ACTIVATIONS, SLOPE
from nnviz.models.elman.matrices import elman_matrices
from nnviz.models.elman.presenter import ElmanPresenter
from nnviz.models.elman.program import ElmanProgram
from nnviz.models.elman.rule import Elman
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.checks.units import Responses, idle_units
from nnviz.parts.descent.settings import ACCURACY, DESCENT, ERROR, OPTIMISER, validation_share
from nnviz.parts.forward_only import TASK, while_learning
from nnviz.parts.layers.settings import LOSS
from nnviz.parts.recurrent.model import MOST_UNITS, columns
from nnviz.parts.recurrent.settings import (
    BATCH_SIZE,
    FIRST_CONTEXT,
    FORECAST_ERROR,
    OUTPUT_ACTIVATION,
    OUTPUTS,
    WINDOW,
    for_time_steps,
    from_recipe,
)

_CHECKED_ROWS = 100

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
    WINDOW,
    *while_learning(replace(LEARNING_RATE, usual=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1))),
    Choice(
        "activation", Phrase("Activation"), "tanh", Phrase("The hidden units' activation function."),
        options={name: ACTIVATIONS[name].title for name in ("tanh", "sigmoid", "bipolar-sigmoid", "relu", "linear")},
        synonyms={"logistic": "sigmoid", "identity": "linear"}, basic=True,
    ),
    SLOPE,
    *while_learning(OPTIMISER),
    BATCH_SIZE,
    *while_learning(replace(LOSS, basic=False)),
    OUTPUTS,
    OUTPUT_ACTIVATION,
    FIRST_CONTEXT,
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


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for these data."""
    if data.in_time:
        return for_time_steps(data, given)
    # At Adam's usual rate, a memory for symbols is often learnt and then lost again.
    return from_recipe(_recipe(data, given.get("rule") == "elman"), data, given, symbol_rate=0.005)


def _responses(case: Case[Elman]) -> list[Responses]:
    """Return what the hidden units give for a few training rows."""
    model, rows = case.model, case.sample.train
    rows = rows.take(slice(_CHECKED_ROWS)) if model.series else rows.thinned(_CHECKED_ROWS)
    b = next(model.passes(rows.inputs))
    return [Responses(1, model.f, columns(b), len(b) if model.series else b.shape[2], HIDDEN)]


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
    charts=(ERROR, ACCURACY, FORECAST_ERROR),
    needs=Needs(ordered=True, forward_only=True),
    suggest=suggest,
    stage="time",
    forward_companion="steps",
    step_name=Phrase("Sequence"),
    validation=validation_share,
    checks=(divergence, partial(idle_units, _responses), oscillation, overfitting),
)
