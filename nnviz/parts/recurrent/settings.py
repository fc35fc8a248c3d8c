"""The settings, defaults and chart that recurrent networks share."""

from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.kind import HELD_OUT, TRAINING, Chart
from nnviz.core.numbers import one_figure
from nnviz.core.settings import Choice, Number, Settings, Several
from nnviz.core.text import Phrase, tr
from nnviz.maths.activations import ACTIVATIONS
from nnviz.parts.descent.settings import for_optimiser
from nnviz.parts.recurrent.model import MOST_UNITS
from nnviz.parts.tables import epochs_for

_FITTED_ROWS = 2000
_FIRST_CONTEXT = Phrase("The hidden state before the first time step: a number for each hidden unit.")

WINDOW = Number(
    "window", Phrase("Window"), 12,
    Phrase("For a series: the time steps to an update. The context carries on past them; the error does not."),
    low=1, high=1000, whole=True, usual=(1, 3, 6, 12, 20, 50), basic=True,
    only_for=lambda data: data.clock is not None or data.in_time,
)  # fmt: skip
BATCH_SIZE = Number(
    "batch_size", Phrase("Batch size"), 10, Phrase("Where each row is a sequence: the sequences to an update."),
    low=1, high=1_000_000, whole=True, usual=(1, 4, 10, 32), named={"all": Phrase("All")},
    only_for=lambda data: data.clock is None and not data.in_time,
)  # fmt: skip
OUTPUTS = Number(
    "outputs", Phrase("Output units"), 1, Phrase("The number of output units, where there are no targets to tell."),
    low=1, high=MOST_UNITS, whole=True, usual=(1, 2, 3), only_for=lambda data: not data.outputs,
)  # fmt: skip
OUTPUT_ACTIVATION = Choice(
    "output_activation", Phrase("Output activation"), "auto",
    Phrase("Automatic is linear for numbers, and suits the targets for classes."),
    options={"auto": Phrase("Automatic")}
    | {name: ACTIVATIONS[name].title for name in ("linear", "sigmoid", "tanh", "softmax")},
    only_for=lambda data: data.in_time,
)  # fmt: skip
FIRST_CONTEXT = Several(
    "first_context", Phrase("First context"), [], _FIRST_CONTEXT, most=MOST_UNITS, empty=Phrase("Zeros"),
    item=Number("first_context", Phrase("First context"), 0, _FIRST_CONTEXT, low=-1e6, high=1e6),
)  # fmt: skip
FORECAST_ERROR = Chart(
    Phrase("Forecast error (RMS)"),
    {"train_rmse": TRAINING, "test_rmse": HELD_OUT, "test_naive_rmse": Phrase("same as last")},
    better="low",
)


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


def for_time_steps(data: Dataset, given: Settings) -> Settings:
    """Return the textbook's plain settings: a step is the whole sequence, and its errors are summed."""
    recipe = {"hidden": 2, "window": min(len(data.train), 50), "optimiser": "sgd", "reduction": "sum"}
    if not data.outputs:
        return recipe | {"task": "forward", "epochs": 1}
    if "outputs" in given and given["outputs"] != len(data.outputs):
        raise UserError(tr("“outputs” should be {count}, the number of targets in a row.", count=len(data.outputs)))
    softmax = given.get("output_activation") == "softmax"
    loss = {"loss": "cross-entropy"} if softmax or len(data.classes) > 2 else {}
    return recipe | loss | for_optimiser({"learning_rate": 0.1}, given)


def from_recipe(recipe: dict[str, Any], data: Dataset, given: Settings, symbol_rate: float) -> Settings:
    """Return the defaults for a series, or for rows that are sequences.

    The recipe's rate is for plain descent, and its "seen" is how many rows training should get through.
    `symbol_rate` is Adam's rate for classes.
    """
    recipe["epochs"] = epochs_for(recipe.pop("seen"), len(data.train), most=300)
    if len(data.classes) > 2 or (data.classes and not data.clock and data.train.targets.min() >= 0):
        recipe["loss"] = "cross-entropy"
    optimiser = given.get("optimiser", recipe["optimiser"])
    gentle = {"learning_rate": symbol_rate} if optimiser == "adam" and data.classes else {}
    if data.clock and not (data.classes or data.name or data.exact or "optimiser" in given):
        gentle = _against_noise(data)
    return for_optimiser(recipe, {"optimiser": optimiser}) | gentle
