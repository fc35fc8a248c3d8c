"""The support vector machine's settings, and their defaults for given data."""

from dataclasses import replace
from typing import Any

from nnviz.core.dataset import Dataset
from nnviz.core.settings import EPOCHS, Choice, Flag, Number, Settings
from nnviz.core.text import Phrase
from nnviz.parts.tables import is_own_table

SETTINGS = (
    Choice(
        "kernel",
        Phrase("Kernel"),
        "gaussian",
        Phrase("How alike two rows are taken to be."),
        options={"linear": Phrase("Linear"), "polynomial": Phrase("Polynomial"), "gaussian": Phrase("Gaussian")},
        synonyms={"rbf": "gaussian", "poly": "polynomial"},
        basic=True,
    ),
    Number(
        "C",
        Phrase("Penalty C"),
        10.0,
        Phrase(
            "A row that passes its margin costs C for each unit of depth, 1 − y f. C is also the most that "
            "a multiplier can be. A very large C is a hard margin."
        ),
        low=1e-6,
        high=1e9,
        usual=(0.01, 0.1, 1, 10, 100, 1000),
        basic=True,
        only_if=("hard_margin", (False,)),
    ),
    Number(
        "gamma",
        Phrase("Sharpness γ"),
        "scale",
        Phrase("γ in exp(−γ‖x − z‖²) and (γ x·z + c)ᵈ. Automatic is 1 / (number of inputs × their variance)."),
        low=1e-12,
        high=1e6,
        usual=(0.01, 0.1, 0.5, 1, 3, 10, 30, 100),
        named={"scale": Phrase("Automatic")},
        basic=True,
        only_if=("kernel", ("polynomial", "gaussian")),
    ),
    Number(
        "degree",
        Phrase("Degree d"),
        3,
        Phrase("The polynomial kernel's power."),
        low=1,
        high=10,
        whole=True,
        usual=(1, 2, 3, 4, 5),
        basic=True,
        only_if=("kernel", ("polynomial",)),
    ),
    Number(
        "coef0",
        Phrase("Constant c"),
        1.0,
        Phrase("Added before the polynomial kernel's power is taken. With 0, no lower powers are used."),
        low=0,
        high=1000,
        usual=(0, 1),
        only_if=("kernel", ("polynomial",)),
    ),
    Flag(
        "hard_margin",
        Phrase("Hard margin"),
        False,
        Phrase("No row may pass its margin, so there is no penalty C. The kernel must separate the classes."),
    ),
    Number(
        "tolerance",
        Phrase("Tolerance"),
        0.001,
        Phrase("A machine is finished when no pair of rows breaks the optimality conditions by this much."),
        low=1e-12,
        high=1,
        usual=(0.01, 0.001, 1e-6),
    ),
    replace(
        EPOCHS,
        default=1_000_000,
        help=Phrase("Training stops after this many pairs. Choosing a pair is one pass through the rows."),
    ),
)

_BY_NAME: dict[str, dict[str, Any]] = {
    "two-blobs": {"kernel": "linear"},
    "spiral": {"gamma": 5.0},
    "two-spirals": {"gamma": 10.0},
    "watermelon-3.0a": {"C": 100.0},
}


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for this data."""
    recipe = {"C": 1.0} if is_own_table(data) else _BY_NAME.get(data.name, {})
    if given.get("hard_margin") and data.is_exercise:
        recipe = recipe | {"kernel": "linear", "tolerance": 1e-9}
    if given.get("kernel") == "polynomial":
        # The textbooks' (1 + x·z)ᵈ, where the rows are few enough to check by hand.
        return recipe | {"gamma": 1.0 if len(data.train) <= 20 and data.exact else "scale"}
    return recipe
