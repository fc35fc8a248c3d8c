"""Long short-term memory, and the gated recurrent unit as its setting `cell`."""

from dataclasses import replace
from math import ceil, log
from typing import Any

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import OUTPUT, Goal, HandProblem
from nnviz.core.kind import Kind
from nnviz.core.settings import EPOCHS, LEARNING_RATE, REDUCTION, TARGET_ERROR, Choice, Number, Settings
from nnviz.core.text import Phrase
from nnviz.models.lstm.matrices import lstm_matrices
from nnviz.models.lstm.presenter import LstmPresenter
from nnviz.models.lstm.rule import Lstm
from nnviz.models.lstm.why import derive
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.descent.settings import ACCURACY, DESCENT, ERROR, OPTIMISER, validation_share
from nnviz.parts.forward_only import TASK, while_learning
from nnviz.parts.layers.settings import LOSS
from nnviz.parts.recurrent import settings as recurrent
from nnviz.parts.recurrent.model import MOST_UNITS, Timetable

SETTINGS = (
    Choice(
        "cell", Phrase("Cell"), "lstm",
        Phrase("An LSTM has three gates round a cell state. A GRU has two gates, and only the hidden state."),
        options={"lstm": Phrase("LSTM"), "gru": Phrase("GRU")}, basic=True,
    ),
    Number(
        "hidden", Phrase("Hidden units"), 8, Phrase("The number of hidden units. Each has its own gates."),
        low=1, high=MOST_UNITS, whole=True, usual=(1, 2, 4, 8, 16, 32), basic=True,
    ),
    recurrent.WINDOW,
    Number(
        "memory_bias", Phrase("Memory bias"), 0.0,
        Phrase(
            "The initial bias of the forget gate, or of a GRU's update gate. An LSTM's input gate starts with its "
            "negative. The higher it is, the longer a new cell keeps what it holds."
        ),
        low=-20, high=20, usual=(-3, 0, 1, 2, 3, 5), basic=True,
    ),
    *while_learning(replace(LEARNING_RATE, usual=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)), OPTIMISER),
    recurrent.BATCH_SIZE,
    *while_learning(replace(LOSS, basic=False)),
    recurrent.OUTPUTS,
    recurrent.OUTPUT_ACTIVATION,
    replace(recurrent.FIRST_CONTEXT, label=Phrase("First hidden state")),
    replace(
        recurrent.FIRST_CONTEXT, key="first_cell", label=Phrase("First cell state"), only_if=("cell", ("lstm",)),
        help=Phrase("The cell state before the first time step: a number for each hidden unit."),
        item=replace(recurrent.FIRST_CONTEXT.item, key="first_cell", label=Phrase("First cell state")),
    ),
    TASK,
    EPOCHS,
    *while_learning(TARGET_ERROR, REDUCTION, *DESCENT),
)  # fmt: skip


def _recipe(data: Dataset) -> dict[str, Any]:
    """Return settings for plain descent, and as "seen" how many rows training should get through."""
    if data.clock:
        # A bundled series gets no weight decay, so longer training would learn its noise.
        rate, seen = (0.5, 100_000) if data.classes else (0.2, 10_000 if data.name else 25_000)
        return {"hidden": 8 if len(data.classes) <= 8 else 32, "learning_rate": rate, "seen": seen}
    size = {"hidden": 32, "batch_size": 32, "seen": 40_000} if data.image else {"hidden": 8, "seen": 12_000}
    # A bias b keeps a memory for about eᵇ time steps, which should span the sequence.
    bias = 1 if data.image else ceil(log(Timetable(data).length))
    return {"learning_rate": 0.3, "memory_bias": float(bias)} | size


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for these data."""
    if data.in_time:
        return {**recurrent.for_time_steps(data, given), "hidden": 1}
    return recurrent.from_recipe({"optimiser": "adam"} | _recipe(data), data, given, symbol_rate=0.01)


KIND = Kind(
    title=Phrase("LSTM and GRU"),
    summary=Phrase("Gates decide what a memory keeps, takes in and shows, so it can learn across long delays."),
    model=Lstm,
    problem=HandProblem(
        inputs=1,
        rows=2,
        outputs=1,
        outputs_setting="outputs",
        rows_name=Phrase("Sequence length"),
        rows_title=Phrase("Time steps"),
        sizes=("hidden",),
        data={"sequence": "steps"},
        settings={"hidden": 1},
        givens=("first_context", "first_cell", "learning_rate"),
        choices=("cell", "output_activation"),
        targets="to learn",
        goal=Goal(OUTPUT),
    ),
    presenter=LstmPresenter,
    why=derive,
    own_letters=True,
    settings=SETTINGS,
    matrices=lstm_matrices,
    datasets=("recall", "temporal-xor", "sunspots", "contours", "waves", "syllables", "digits"),
    charts=(ERROR, ACCURACY, recurrent.FORECAST_ERROR),
    needs=Needs(ordered=True, forward_only=True),
    suggest=suggest,
    stage="cell",
    forward_companion="steps",
    step_name=Phrase("Sequence"),
    validation=validation_share,
    checks=(divergence, oscillation, overfitting),
)
