"""The multilayer perceptron's settings, and their defaults for given data."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.numbers import one_figure
from nnviz.core.settings import (
    EPOCHS,
    LEARNING_RATE,
    PRECISION,
    REDUCTION,
    TARGET_ERROR,
    Choice,
    Flag,
    Number,
    Settings,
    Several,
    Text,
)
from nnviz.core.text import Phrase
from nnviz.maths.activations import ACTIVATIONS, BIPOLAR, SLOPE
from nnviz.parts.descent.settings import DESCENT, INITIALISATION, OPTIMISER, for_optimiser
from nnviz.parts.layers.features import FEATURES
from nnviz.parts.tables import curvature, epochs_for, even_batch, is_own_table

MOST_LAYERS, MOST_UNITS = 32, 10_000
_UNITS = Number("units", Phrase("Units"), 4, Phrase("Units in a layer."), low=1, high=MOST_UNITS, whole=True)
_OUTPUT = Choice(
    "output_activation",
    Phrase("Output activation"),
    "sigmoid",
    Phrase("The output units' activation function."),
    options={name: activation.title for name, activation in ACTIVATIONS.items()},
    synonyms={"logistic": "sigmoid", "identity": "linear"},
)
_SINGLE = Phrase("Units that differ from their layer, as 1.2=relu for the second unit of the first hidden layer.")

BATCH_SIZE = Number(
    "batch_size",
    Phrase("Updates"),
    1,
    Phrase("Samples to an update: 1 is standard BP, “all” is accumulated BP, and between is mini-batch."),
    low=1,
    high=1_000_000,
    whole=True,
    usual=(4, 10, 16, 32, 64),
    named={1: Phrase("Standard BP"), "all": Phrase("Accumulated BP")},
    wording=Phrase("Batches of {number}"),
    basic=True,
)
RATE = replace(LEARNING_RATE, default=0.5, usual=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 1, 3, 10))
_ACTIVATION = Several(
    "activation",
    Phrase("Activation"),
    "sigmoid",
    Phrase("The hidden units' activation function: one for all layers, or a list with one for each."),
    item=_OUTPUT,
    most=MOST_LAYERS,
    or_one=True,
    basic=True,
)
LOSS = Choice(
    "loss",
    Phrase("Loss"),
    "squared",
    Phrase("The error that training lowers. Squared error is half the sum of squares."),
    options={"squared": Phrase("Squared error"), "cross-entropy": Phrase("Cross-entropy")},
    basic=True,
)
_HIDDEN = Several(
    "hidden",
    Phrase("Hidden layers"),
    [4],
    Phrase("The number of units in each hidden layer."),
    item=_UNITS,
    most=MOST_LAYERS,
)
_UNIT_ACTIVATIONS = Several(
    "unit_activations",
    Phrase("Single units"),
    [],
    _SINGLE,
    item=Text("unit_activations", Phrase("Single units"), "", _SINGLE),
    most=MOST_UNITS,
    empty=Phrase("As their layer"),
)
DROPOUT = Number(
    "dropout",
    Phrase("Dropout"),
    0.0,
    Phrase("The probability that a hidden unit is dropped, anew for each training sample. Prediction drops none."),
    low=0,
    high=0.95,
    usual=(0, 0.1, 0.2, 0.5),
)
_BLOCKS = (
    DROPOUT,
    Flag(
        "batch_norm",
        Phrase("Batch normalisation"),
        False,
        Phrase("Standardise each hidden unit's net input over the batch. Prediction uses running statistics."),
    ),
    Flag(
        "residual",
        Phrase("Residual links"),
        False,
        Phrase("Add each hidden layer's output to that of the next, where the two have the same number of units."),
    ),
)
SETTINGS = (
    *(BATCH_SIZE, RATE, _ACTIVATION, LOSS, _HIDDEN, OPTIMISER, replace(TARGET_ERROR, basic=True), EPOCHS),
    *(_OUTPUT, SLOPE, _UNIT_ACTIVATIONS, *INITIALISATION, *FEATURES, *_BLOCKS, REDUCTION, *DESCENT, PRECISION),
)


def _recipe(data: Dataset) -> dict[str, Any]:
    """Return the book's sigmoid network for a hand-sized set, and what learns faster for the rest."""
    rows, inputs = data.train.inputs.shape
    targets = data.train.targets
    if rows <= 40 and (data.classes or (data.exact and 0 <= targets.min() <= targets.max() <= 1)):
        return {"hidden": [6 if inputs == 2 and rows > 4 else 4 if inputs <= 2 else 5], "updates": 50_000}
    modern = {"activation": "tanh", "batch_size": 10, "learning_rate": 0.1, "updates": 10_000}
    if not data.classes:
        small = {"batch_size": 1, "learning_rate": 0.03} if rows <= 40 else {"learning_rate": 0.05}
        return modern | small | {"hidden": [8 if inputs <= 2 else 16], "updates": 20_000}
    modern["loss"] = "cross-entropy"
    if data.image or inputs > 100:
        wide = inputs > 100
        size = {
            "hidden": [128 if wide else 32],
            "batch_size": 64 if wide else 32,
            "updates": 2_000 if wide else 4_500,
        }
        return modern | size | {"activation": "relu", "learning_rate": 0.2}
    if "spiral" in data.name:
        return modern | {"hidden": [8, 8, 8] if data.name == "spiral" else [16, 16, 16], "updates": 40_000}
    return modern | {"hidden": [6] if inputs <= 2 else [8], "updates": 5_000}


def _table_recipe(data: Dataset, given: Settings) -> dict[str, Any]:
    """Return one layer of ReLUs, with a weight decay that matters less the more rows there are."""
    rows, inputs = data.train.inputs.shape
    batch = even_batch(rows, 32 if rows < 1000 else 64 if rows < 4000 else 128)
    size = rows if given.get("batch_size") == "all" else min(given.get("batch_size", batch), rows)
    # Cross-entropy curves a quarter as much as squared error.
    fastest, flatness = (0.3, 4) if data.classes else (0.15, 1)
    wide = inputs > rows / 4
    # Each input is another way to fit a number's noise. A wide table is held back by its small first weights instead.
    decay = 1 if data.classes or wide else min(max(inputs / 4, 0.5), 3)
    recipe: dict[str, Any] = {
        "hidden": [16 if rows <= 200 else 64],
        "activation": "relu",
        "loss": "cross-entropy" if data.classes else "squared",
        "batch_size": batch,
        "learning_rate": min(fastest, flatness * 0.6 / curvature(data.train.inputs, size)),
        "weight_decay": one_figure(decay / rows),
        "epochs": epochs_for(3000, rows, batch, 10, 1000 if wide else 500),
    }
    # Few rows never correct most of a wide layer's first weights, so those start small. A deep network would stall.
    shallow = len(given.get("hidden", [1])) == 1 and given.get("activation", "relu") in ("relu", "tanh")
    if wide and shallow and "initialisation" not in given:
        recipe |= {"initialisation": "normal", "initial_range": one_figure(0.1 / inputs**0.5)}
    return recipe


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for this data that suit the settings given."""
    rows, targets = len(data.train), data.train.targets
    recipe: dict[str, Any] = {"loss": "squared", "batch_size": 1, "learning_rate": 0.5}
    if own_table := is_own_table(data):
        recipe |= _table_recipe(data, given)
    else:
        recipe |= _recipe(data)
        if given.get("batch_norm") and recipe["batch_size"] == 1:
            recipe["batch_size"] = even_batch(rows, 20)
        recipe["epochs"] = max(round(recipe.pop("updates") * recipe["batch_size"] / rows), 10)
        recipe["epochs"] = int(one_figure(min(recipe["epochs"], 5000)))
    usual_batch, book = recipe["batch_size"], "activation" not in recipe
    recipe["precision"] = "single" if len(data.features) > 500 and not data.exact else "double"
    if given.get("residual") and len(recipe["hidden"]) == 1:
        recipe["hidden"] = recipe["hidden"] * 2
    if isinstance(given.get("activation"), list):
        recipe["hidden"] = recipe["hidden"][:1] * len(given["activation"])

    loss = given.get("loss", recipe["loss"])
    if data.classes and targets.min() < 0:
        recipe |= {"output_activation": "tanh", "loss": "squared", "learning_rate": min(recipe["learning_rate"], 0.1)}
    elif data.classes and loss == "cross-entropy" and targets.shape[1] > 1:
        recipe["output_activation"] = "softmax"
    elif not data.classes and not book and loss == "squared":
        recipe["output_activation"] = "linear"
    if given.get("output_activation") in (*BIPOLAR, "relu", "linear"):
        recipe |= {"loss": "squared", "learning_rate": min(recipe["learning_rate"], 0.05)}
    if given.get("slope", 1) != 1 and given.get("output_activation", recipe.get("output_activation")) != "softmax":
        recipe["loss"] = "squared"
    if book and given.get("activation", "sigmoid") != "sigmoid":
        recipe["learning_rate"] = min(recipe["learning_rate"], 0.1)

    batch = given.get("batch_size", usual_batch)
    recipe["reduction"] = "sum" if batch == "all" else "mean"
    if not book:
        size = rows if batch == "all" else min(batch, rows)
        rate = recipe["learning_rate"] * min(size / usual_batch, 1) ** 0.5
        rate /= size if given.get("reduction", recipe["reduction"]) == "sum" else 1
        if not own_table:  # unscaled inputs multiply the gradient, and the effect of a change, by their size
            rate /= max(float(np.square(data.train.inputs[:1000]).mean()) / 4, 1)
        recipe["learning_rate"] = one_figure(rate)
    return for_optimiser(recipe, given)
