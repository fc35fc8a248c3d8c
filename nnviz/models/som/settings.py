"""The map's settings, and their defaults for given data."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.settings import EPOCHS, Choice, Number, Settings
from nnviz.core.text import Phrase
from nnviz.parts.one_layer.network import RATE
from nnviz.parts.tables import epochs_for

LONGEST_SIDE = 200
_ONLINE = ("training", ("online",))
_ROWS = Number(
    "rows",
    Phrase("Map rows"),
    10,
    Phrase("Rows of units. A map of one row is a chain."),
    low=1,
    high=LONGEST_SIDE,
    whole=True,
    usual=(1, 3, 5, 8, 10, 15, 20, 30, 50),
    basic=True,
)
_RADIUS = Number(
    "radius",
    Phrase("First radius σ₀"),
    5.0,
    Phrase("How far across the grid the winner's pull reaches at first. Neighbouring units are 1 apart."),
    low=0.01,
    high=1000,
    usual=(0.5, 1, 2, 3, 5, 10, 25),
    live=True,
    only_if=("neighbourhood", ("gaussian", "bubble")),
)

SETTINGS = (
    _ROWS,
    replace(_ROWS, key="columns", label=Phrase("Map columns"), help=Phrase("Units in each row.")),
    Choice(
        "lattice",
        Phrase("Lattice"),
        "rectangular",
        Phrase("On a hexagonal lattice a unit has six neighbours, all equally near."),
        options={"rectangular": Phrase("Rectangular"), "hexagonal": Phrase("Hexagonal")},
        basic=True,
    ),
    Choice(
        "training",
        Phrase("Training"),
        "online",
        Phrase("Online moves the units a little for each row. Batch moves each to a weighted mean, once an epoch."),
        options={"online": Phrase("Online"), "batch": Phrase("Batch")},
        basic=True,
    ),
    replace(RATE, default=0.5, only_if=_ONLINE),
    Choice(
        "neighbourhood",
        Phrase("Neighbourhood"),
        "gaussian",
        Phrase("Who moves with the winner: all, less with distance; those within the radius; or nobody."),
        options={"gaussian": Phrase("Gaussian bell"), "bubble": Phrase("Bubble"), "winner": Phrase("Winner only")},
        basic=True,
    ),
    Choice(
        "start",
        Phrase("Initial weights"),
        "random",
        Phrase("Anywhere in the data's range, on randomly chosen rows, or in order on the data's principal plane."),
        options={"random": Phrase("At random"), "samples": Phrase("On samples"), "pca": Phrase("Principal plane")},
    ),
    _RADIUS,
    replace(
        _RADIUS,
        key="final_radius",
        label=Phrase("Last radius σ₁"),
        default=0.5,
        help=Phrase("The radius when the schedule ends. Smaller fits the rows more closely; larger keeps more order."),
        usual=(0.1, 0.3, 0.5, 0.7, 1, 2),
    ),
    Number(
        "schedule",
        Phrase("Schedule"),
        40,
        Phrase(
            "The epochs over which the radius and the learning rate reach their last values. After that "
            "they stay, unless the rate is halved each epoch."
        ),
        low=1,
        high=1e9,
        whole=True,
        usual=(10, 20, 40, 100, 300, 1000),
    ),
    Choice(
        "rate_decay",
        Phrase("Rate decay"),
        "smooth",
        Phrase("How the learning rate falls: exponentially over the schedule, by half after each epoch, or never."),
        options={
            "smooth": Phrase("Exponential"),
            "halving": Phrase("Halved each epoch"),
            "constant": Phrase("No decay"),
        },
        only_if=_ONLINE,
    ),
    Number(
        "final_share",
        Phrase("Rate left ρ"),
        0.1,
        Phrase("The share of the learning rate that is left when the schedule ends."),
        low=1e-6,
        high=1,
        usual=(0.01, 0.03, 0.1, 0.3),
        only_if=("rate_decay", ("smooth",)),
    ),
    EPOCHS,
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults that suit this data."""
    count = len(data.train)
    # About 5 √n units, the usual rule of thumb.
    side = 20 if data.name == "colours" else int(np.clip(round((5 * count**0.5) ** 0.5), 2, 10 if data.image else 12))
    recipe: dict[str, Any] = {"rows": side, "columns": side}
    if given.get("rows") == 1 or given.get("columns") == 1:
        recipe = dict.fromkeys(recipe, 4 * side)
    longest = max(given.get(key, length) for key, length in recipe.items())
    recipe |= {"radius": max(longest / 2, 1.0), "final_radius": 0.5}
    if given.get("neighbourhood") == "bubble":
        recipe["final_radius"] = 1.0
    elif 3 < len(data.features) <= 8 and not data.image and given.get("training") != "batch":
        # A close fit. With fewer inputs the net is on view and should be smooth; with more, this would tear it.
        recipe |= {"radius": max(round(longest / 3, 1), 1.0), "final_radius": 0.15}
        recipe |= {"learning_rate": 0.8, "final_share": 0.4}
    recipe["final_radius"] = min(recipe["final_radius"], given.get("radius", 1.0))
    recipe["schedule"] = 40 if given.get("training") == "batch" else epochs_for(20_000, len(data.train))
    recipe["epochs"] = given.get("schedule", recipe["schedule"])
    return recipe
