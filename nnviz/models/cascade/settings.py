"""Cascade-correlation's settings, and their defaults for given data."""

from dataclasses import replace
from typing import Any

from nnviz.core.dataset import Dataset
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, LEARNING_RATE, TARGET_ERROR, Choice, Number, Settings
from nnviz.core.text import Phrase
from nnviz.maths.activations import ACTIVATIONS, SLOPE
from nnviz.parts.descent.settings import DESCENT, OPTIMISER, for_optimiser
from nnviz.parts.tables import is_own_table

SETTINGS = (
    Number(
        "most_units",
        Phrase("Most units"),
        40,
        Phrase("The network stops growing at this many hidden units, or sooner if it gets every training row right."),
        low=0,
        high=200,
        whole=True,
        usual=(1, 2, 5, 10, 20, 40, 100),
        basic=True,
    ),
    Number(
        "candidates",
        Phrase("Candidates"),
        8,
        Phrase("How many units, each from its own random start, race for the next place."),
        low=1,
        high=64,
        whole=True,
        usual=(1, 2, 4, 8, 16, 32),
        basic=True,
    ),
    replace(LEARNING_RATE, usual=(0.01, 0.03, 0.1, 0.3, 1, 3)),
    Choice(
        "activation",
        Phrase("Activation"),
        "tanh",
        Phrase("The activation function of the candidates, and so of the hidden units."),
        options={name: ACTIVATIONS[name].title for name in ("tanh", "sigmoid", "bipolar-sigmoid")},
        basic=True,
    ),
    SLOPE,
    replace(OPTIMISER, default="adam"),
    Number(
        "stall_epochs",
        Phrase("Stall after"),
        12,
        Phrase("A stage ends after this many epochs without a change."),
        low=1,
        high=2000,
        whole=True,
        usual=(4, 8, 12, 25, 50),
        live=True,
    ),
    Number(
        "least_change",
        Phrase("Least change"),
        0.01,
        Phrase("The share by which the error, or the best correlation, must move to count as a change."),
        low=0,
        high=1,
        usual=(0.001, 0.003, 0.01, 0.03, 0.1),
        live=True,
    ),
    Number(
        "stage_epochs",
        Phrase("Longest stage"),
        200,
        Phrase("A stage ends after this many epochs, even if it is still changing."),
        low=1,
        high=2000,
        whole=True,
        usual=(20, 50, 100, 200, 500),
    ),
    replace(EPOCHS, default=20_000),
    TARGET_ERROR,
    # Validation waits through several units before it gives up: one alone often brings nothing.
    *(replace(each, default=300) if each.key == "patience" else each for each in DESCENT),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return a learning rate, a limit on units and a weight decay that suit the data."""
    recipe: dict[str, Any] = for_optimiser({"learning_rate": 1.0 if data.classes else 0.1}, given)
    if given.get("optimiser", "adam") == "adam":
        recipe["learning_rate"] = 0.1 if data.classes and len(data.features) <= 100 and not is_own_table(data) else 0.03
    recipe["most_units"] = 40 if "spiral" in data.name else 10
    if is_own_table(data):
        recipe["most_units"] = min(max(2 * len(data.classes), 10), 40)
        # Without it, the later units fit the noise.
        recipe["weight_decay"] = one_figure((2 if data.classes else 4) / len(data.train))
    return recipe
