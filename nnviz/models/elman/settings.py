"""The Elman network's settings, and their defaults for given data."""

from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, REDUCTION, TARGET_ERROR, Choice, Number, Settings
from nnviz.core.text import Phrase
from nnviz.legacy.activations import ACTIVATIONS
from nnviz.legacy.descent import DESCENT, OPTIMISER, suited
from nnviz.legacy.losses import LOSSES

MOST_UNITS = 1000

SETTINGS = (
    Choice(
        "rule", Phrase("Rule"), "bptt",
        Phrase("Elman's rule treats the context as a plain input. BPTT sends the error back through it."),
        options={"bptt": Phrase("BPTT"), "elman": Phrase("One step")},
        synonyms={"one-step": "elman"}, basic=True,
    ),
    Number(
        "hidden", Phrase("Hidden units"), 8, Phrase("The number of hidden units. Each has a context unit."),
        low=1, high=MOST_UNITS, whole=True, usual=(2, 4, 8, 16, 32), basic=True,
    ),
    Number(
        "window", Phrase("Window"), 12,
        Phrase("For a series: the time steps to an update. The context carries on past them; the error does not."),
        low=1, high=1000, whole=True, usual=(1, 3, 6, 12, 20, 50), basic=True,
        only_for=lambda data: data.clock is not None,
    ),
    Number(
        "learning_rate", Phrase("Learning rate η"), 0.1, Phrase("How far each update moves the weights."),
        low=0, high=1000, usual=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1), live=True, basic=True,
    ),
    Choice(
        "activation", Phrase("Activation"), "tanh", Phrase("The hidden units' activation function."),
        options={name: ACTIVATIONS[name].title for name in ("tanh", "sigmoid", "relu", "linear")},
        synonyms={"logistic": "sigmoid", "identity": "linear"}, basic=True,
    ),
    OPTIMISER,
    Number(
        "batch_size", Phrase("Batch size"), 10, Phrase("Where each row is a sequence: the sequences to an update."),
        low=1, high=1_000_000, whole=True, usual=(1, 4, 10, 32), named={"all": Phrase("All")},
        only_for=lambda data: data.clock is None,
    ),
    Choice(
        "loss", Phrase("Loss"), "squared",
        Phrase("The error that training lowers. Squared error is half the sum of squares."),
        options={name: loss.title for name, loss in LOSSES.items()},
    ),
    EPOCHS,
    TARGET_ERROR,
    REDUCTION,
    *DESCENT,
)  # fmt: skip


def _recipe(data: Dataset, one_step: bool) -> dict[str, Any]:
    """The learning rate is for plain descent, and `seen` is how many rows training gets through."""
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
    recipe = _recipe(data, given.get("rule") == "elman")
    recipe["epochs"] = int(one_figure(np.clip(recipe.pop("seen") / len(data.train), 2, 300)))
    if len(data.classes) > 2 or (data.classes and not data.clock and data.train.targets.min() >= 0):
        recipe["loss"] = "cross-entropy"
    optimiser = given.get("optimiser", recipe["optimiser"])
    # At Adam's usual rate, a memory for symbols is often learnt and then lost again.
    gentle = {"learning_rate": 0.005} if optimiser == "adam" and data.classes else {}
    return suited(recipe, {"optimiser": optimiser}) | gentle
