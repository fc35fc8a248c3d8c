"""The restricted Boltzmann machine's settings, and their defaults for given data."""

from dataclasses import replace
from typing import Any

from nnviz.core.dataset import Dataset
from nnviz.core.draws import DRAWS
from nnviz.core.frozen import FROZEN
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
)
from nnviz.core.text import Phrase
from nnviz.maths.binary import is_binary

MOST_HIDDEN = 10_000

SETTINGS = (
    Number(
        "hidden",
        Phrase("Hidden units"),
        36,
        Phrase("The number of hidden units. Each learns one feature of the data."),
        low=1,
        high=MOST_HIDDEN,
        whole=True,
        usual=(2, 4, 8, 16, 36, 64, 100, 256),
        basic=True,
    ),
    replace(LEARNING_RATE, usual=(0.003, 0.01, 0.03, 0.05, 0.1, 0.3, 0.5, 1)),
    Choice(
        "method",
        Phrase("Chain"),
        "cd",
        Phrase("CD starts the Gibbs chain at the data. Persistent CD goes on from where the last update left it."),
        options={"cd": Phrase("From the data (CD)"), "pcd": Phrase("Persistent (PCD)")},
        synonyms={"persistent": "pcd"},
        basic=True,
    ),
    Number(
        "gibbs_steps",
        Phrase("Gibbs rounds k"),
        1,
        Phrase("The k of CD-k: trips down and up before each update. More give a truer gradient, and take longer."),
        low=1,
        high=1000,
        whole=True,
        usual=(1, 2, 5, 10, 25),
        live=True,
        basic=True,
    ),
    Number(
        "batch_size",
        Phrase("Batch size"),
        10,
        Phrase("Samples to an update. Persistent CD keeps as many chains."),
        low=1,
        high=1_000_000,
        whole=True,
        usual=(1, 10, 32, 64),
        named={"all": Phrase("All rows")},
        basic=True,
    ),
    EPOCHS,
    TARGET_ERROR,
    Flag(
        "binarise",
        Phrase("Binarise inputs"),
        False,
        Phrase("Inputs above 0.5 become 1, and the rest 0. The exact log-likelihood needs inputs of 0 and 1."),
    ),
    REDUCTION,
    Number(
        "initial_spread",
        Phrase("Initial weights"),
        0.1,
        Phrase("The standard deviation of the initial weights. Biases start at 0."),
        low=0,
        high=100,
        usual=(0, 0.01, 0.1, 1),
    ),
    DRAWS,
    FROZEN,
    PRECISION,
)


def suggest(data: Dataset, given: Settings) -> Settings:
    rows, inputs = data.train.inputs.shape
    recipe: dict[str, Any]
    if inputs > 500:
        recipe = {"hidden": 100, "batch_size": 32, "learning_rate": 0.1, "initial_spread": 0.01, "precision": "single"}
        updates = 3_000
    elif rows <= 40:
        recipe, updates = {"hidden": 12 if 9 < inputs <= 16 else 8, "batch_size": "all", "learning_rate": 0.5}, 3_000
    else:
        recipe, updates = {"hidden": 64 if data.image else 8, "batch_size": 10, "learning_rate": 0.05}, 30_000

    # Measurements crowd about the middle of their range, where on-or-off units see only noise.
    recipe["binarise"] = not data.image and not is_binary(data.train.inputs)

    usual, size = (
        rows if batch == "all" else min(batch, rows)
        for batch in (recipe["batch_size"], given.get("batch_size", recipe["batch_size"]))
    )
    rate = recipe["learning_rate"] * min(size / usual, 1) ** 0.5
    rate /= size if given.get("reduction") == "sum" else 1
    # Persistent chains keep up with the weights only while those change slowly.
    rate /= 5 if given.get("method") == "pcd" else 1
    epochs = min(max(updates * size / rows, 10), updates)
    return recipe | {"learning_rate": one_figure(rate), "epochs": int(one_figure(epochs))}
