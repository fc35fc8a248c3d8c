"""The RBF network's settings, and their defaults for given data."""

from dataclasses import replace
from typing import Any

from nnviz.core import limits
from nnviz.core.dataset import Dataset
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, LEARNING_RATE, TARGET_ERROR, Choice, Flag, Number, Settings
from nnviz.core.text import Phrase
from nnviz.parts.descent.settings import DESCENT, OPTIMISER, for_optimiser
from nnviz.parts.tables import is_own_table

MOST_UNITS = 2000
_BY_GRADIENT = ("training", ("gradient",))

SETTINGS = (
    Number(
        "units",
        Phrase("Hidden units"),
        10,
        Phrase("The number of centres, each with a bump of its own."),
        low=1,
        high=MOST_UNITS,
        whole=True,
        usual=(2, 4, 6, 10, 20, 40, 100),
        basic=True,
    ),
    Choice(
        "centres",
        Phrase("Centres"),
        "k-means",
        Phrase("How the first stage places the centres. By hand, they stay wherever they are put."),
        options={"k-means": Phrase("By k-means"), "sample": Phrase("By sampling"), "hand": Phrase("By hand")},
        synonyms={"kmeans": "k-means", "sampling": "sample", "random": "sample"},
        basic=True,
    ),
    Choice(
        "training",
        Phrase("Second stage"),
        "gradient",
        Phrase("Whether the weights and widths descend the gradient, or the weights are solved for in one step."),
        options={"gradient": Phrase("By gradient"), "least-squares": Phrase("Least squares")},
        basic=True,
    ),
    replace(LEARNING_RATE, default=0.2, usual=(0.003, 0.01, 0.03, 0.1, 0.3, 1), only_if=_BY_GRADIENT),
    Number(
        "spread",
        Phrase("Spread s"),
        0.7,
        Phrase("A unit's radius σ, as a multiple of the distance to its two nearest neighbours."),
        low=0.01,
        high=100,
        usual=(0.2, 0.4, 0.7, 1, 1.5, 3),
        basic=True,
        only_if=("beta", ("auto",)),
    ),
    Number(
        "beta",
        Phrase("Sharpness β"),
        "auto",
        Phrase("Every unit's first β in exp(−β d²), on the scaled inputs. “auto” sets each from its neighbours."),
        low=1e-12,
        high=1e12,
        usual=(0.1, 0.3, 1, 3, 10, 30),
        named={"auto": Phrase("From neighbours")},
    ),
    Flag(
        "learn_widths",
        Phrase("Learn widths"),
        True,
        Phrase("Whether the gradient changes each unit's β as well as the weights."),
        live=True,
        only_if=_BY_GRADIENT,
    ),
    replace(OPTIMISER, default="momentum", only_if=_BY_GRADIENT),
    replace(EPOCHS, default=1000),
    TARGET_ERROR,
    *(replace(each, only_if=_BY_GRADIENT) if each.key in ("l1", "early_stopping") else each for each in DESCENT),
)


def _table_recipe(data: Dataset) -> dict[str, Any]:
    """Return many broad units, with their weights solved for under a slight penalty."""
    rows, inputs = data.train.inputs.shape
    room = limits.BATCH_VALUES.most // (3 * rows) - data.train.targets.shape[1]
    units = max(min(max(20 * inputs, 2 * len(data.classes)), 150, rows * 2 // 3, room), 1)
    spread, decay = (4.0, 0.0001) if inputs > rows / 4 else (2.0, 0.003)
    return {"training": "least-squares", "units": units, "spread": spread, "weight_decay": one_figure(decay / rows)}


def _asks_for_gradient(given: Settings) -> bool:
    """Return whether the user chose the gradient, or a setting that only it reads."""
    if "training" in given:
        return bool(given["training"] == "gradient")
    return any(setting.key in given for setting in SETTINGS if setting.only_if == _BY_GRADIENT)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return a number of units and a way of training them that suit the data."""
    rows, inputs = data.train.inputs.shape
    units = 10 if inputs <= 2 else 20
    if inputs == 1:
        units = 7
    if "spiral" in data.name or data.image:
        units = 120 if data.name == "two-spirals" else 50
    units = min(max(units, 2 * len(data.classes)), rows if rows <= 4 else rows * 2 // 3, MOST_UNITS)
    # No unit answers more than 1, so the error's curvature in the weights is at most their number plus one.
    safe = 1 / (given.get("units", units) + 1)
    optimiser = given.get("optimiser", "momentum")
    recipe: dict[str, Any] = for_optimiser({"units": units, "learning_rate": one_figure(safe)}, given)
    if optimiser == "momentum":
        recipe["learning_rate"] = one_figure(min(2 * safe, 0.3))
    if is_own_table(data) and not _asks_for_gradient(given):
        return recipe | _table_recipe(data)
    return recipe
