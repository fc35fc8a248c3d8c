"""The settings of the four methods, and the defaults that suit each."""

from collections.abc import Callable
from typing import Any

from nnviz.core.dataset import Dataset
from nnviz.core.settings import Flag, Number, Settings
from nnviz.core.text import Phrase
from nnviz.parts.descent.settings import OPTIMISER
from nnviz.parts.tables import is_own_table

NEWTON, MARQUARDT, ANNEALING, GENETIC = "newton", "levenberg-marquardt", "annealing", "genetic"
TITLES = {
    NEWTON: Phrase("Newton's method"),
    MARQUARDT: Phrase("Levenberg–Marquardt"),
    ANNEALING: Phrase("Simulated annealing"),
    GENETIC: Phrase("Genetic search"),
}
SYNONYMS = {"lm": MARQUARDT, "trainlm": MARQUARDT, "simulated-annealing": ANNEALING, "genetic-algorithm": GENETIC}
_SECOND_ORDER = OPTIMISER.key, (NEWTON, MARQUARDT)
_ANNEALING = OPTIMISER.key, (ANNEALING,)
_GENETIC = OPTIMISER.key, (GENETIC,)

SETTINGS = (
    Flag(
        "damped",
        Phrase("Damped"),
        False,
        Phrase("Adds μ to the Hessian's diagonal, and keeps a step only if it lowers the error."),
        only_if=(OPTIMISER.key, (NEWTON,)),
    ),
    Number(
        "damping",
        Phrase("Initial damping μ"),
        1.0,
        Phrase("A large μ gives a short step down the gradient. A small one goes to the bottom of the parabola."),
        low=1e-10,
        high=1e9,
        usual=(0.001, 0.01, 0.1, 1, 10, 100),
        only_if=_SECOND_ORDER,
    ),
    Number(
        "damping_factor",
        Phrase("Damping factor c"),
        10.0,
        Phrase("μ is divided by this after a trial that lowers the error, and multiplied by it after any other."),
        low=1.01,
        high=1000,
        usual=(2, 3, 10),
        live=True,
        only_if=_SECOND_ORDER,
    ),
    Number(
        "temperature",
        Phrase("Initial temperature T"),
        0.01,
        Phrase("A rise of T in the mean error is accepted 37% of the time. At 0, no rise is accepted."),
        low=0,
        high=1e6,
        usual=(0, 0.0001, 0.001, 0.01, 0.1, 1),
        only_if=_ANNEALING,
    ),
    Number(
        "cooling",
        Phrase("Cooling c"),
        0.999,
        Phrase("The temperature is multiplied by this after each trial."),
        low=0.01,
        high=1,
        usual=(0.99, 0.998, 0.999, 0.9999, 1),
        live=True,
        only_if=_ANNEALING,
    ),
    Number(
        "jump",
        Phrase("Jump size σ"),
        0.5,
        Phrase("The standard deviation of a random change to a weight."),
        low=1e-6,
        high=1000,
        usual=(0.03, 0.1, 0.3, 0.5, 1, 3),
        live=True,
        only_if=(OPTIMISER.key, (ANNEALING, GENETIC)),
    ),
    Number(
        "population",
        Phrase("Population"),
        30,
        Phrase("The number of sets of weights in each generation."),
        low=2,
        high=500,
        whole=True,
        usual=(6, 10, 30, 100),
        only_if=_GENETIC,
    ),
    Number(
        "mutation",
        Phrase("Mutation rate"),
        0.05,
        Phrase("The probability that each weight of a child is changed at random."),
        low=0,
        high=1,
        usual=(0, 0.05, 0.1, 0.2, 0.5),
        live=True,
        only_if=_GENETIC,
    ),
)
_EPOCHS = {NEWTON: 200, MARQUARDT: 200, ANNEALING: 10_000, GENETIC: 500}


def suggest(usual: Callable[[Dataset, Settings], Settings], data: Dataset, given: Settings) -> Settings:
    """Return a kind's `usual` defaults, changed to suit any of the four methods."""
    method = given.get(OPTIMISER.key)
    if method not in TITLES:
        return usual(data, given)
    loss = {"loss": "squared"} if method == MARQUARDT else {}
    recipe: dict[str, Any] = dict(usual(data, {**loss, **given, "batch_size": "all"}))
    recipe |= {"batch_size": "all", "epochs": _EPOCHS[method]}
    layered = "hidden" in recipe
    if layered:
        recipe["precision"] = "double"
    if layered and is_own_table(data):  # few units, and smooth ones
        recipe |= {"hidden": [10 if method == MARQUARDT else 5] * len(recipe["hidden"]), "activation": "tanh"}
        recipe["jump"] = 0.2
    if method == MARQUARDT and (layered or data.classes):
        recipe |= loss
    if method == NEWTON:  # only a linear unit, or a lone sigmoid under cross-entropy, is sure to curve upward
        recipe["damped"] = layered or given.get("loss", recipe.get("loss")) == "squared"
    return recipe
