"""The settings of competitive learning, and their defaults for given data."""

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, Choice, Flag, Number, Settings
from nnviz.core.text import Phrase
from nnviz.parts.one_layer.network import HALVED_AFTER, RATE, epochs_for

_WITH_CONSCIENCE = ("conscience", (True,))
UNITS = Number(
    "units",
    Phrase("Competing units"),
    3,
    Phrase("How many clusters to look for."),
    low=1,
    high=100,
    whole=True,
    usual=(2, 3, 4, 6, 10, 16),
    basic=True,
)

SETTINGS = (
    UNITS,
    RATE,
    Flag(
        "conscience",
        Phrase("Conscience"),
        False,
        Phrase("Handicaps the units that often win, so that the others get a turn."),
        live=True,
        basic=True,
    ),
    Choice(
        "start",
        Phrase("First weights"),
        "centre",
        Phrase("Huddled at the mean, on rows, anywhere in the data's range, or huddled in a corner of it."),
        options={
            "centre": Phrase("At the centre"),
            "samples": Phrase("On samples"),
            "random": Phrase("At random"),
            "corner": Phrase("In a corner"),
        },
        basic=True,
    ),
    Choice(
        "competition",
        Phrase("Winner found by"),
        "inhibition",
        Phrase(
            "Units can silence each other round by round. Taking the least distance, with any handicap, "
            "gives the same winner sooner."
        ),
        options={"inhibition": Phrase("Lateral inhibition"), "direct": Phrase("Least distance")},
        live=True,
    ),
    Number(
        "conscience_strength",
        Phrase("Handicap C"),
        40.0,
        Phrase("A unit's recent share of the wins, times this, is added to its squared distance."),
        low=0,
        high=1e25,
        usual=(1, 3, 10, 30, 100),
        live=True,
        only_if=_WITH_CONSCIENCE,
    ),
    Number(
        "conscience_rate",
        Phrase("Share rate B"),
        0.001,
        Phrase("How quickly a unit's share of the wins follows its latest results."),
        low=0,
        high=1,
        usual=(0.0001, 0.001, 0.005, 0.02, 0.1),
        live=True,
        only_if=_WITH_CONSCIENCE,
    ),
    HALVED_AFTER,
    EPOCHS,
)


def suggest(data: Dataset, given: Settings) -> Settings:
    usual = {"square": 9, "colours": 8, "moons": 6, "circles": 6, "arrivals": 4}
    units = usual.get(data.name, 10 if data.image else 3)
    variance = np.nan_to_num(data.train.thinned(1000).inputs.var(0).sum())
    return {
        "units": units,
        "start": "samples" if data.image else "centre",
        # The rounds of inhibition grow in number with the units.
        "competition": "inhibition" if given.get("units", units) <= 12 else "direct",
        "conscience_strength": one_figure(min(20 * variance, 1e24)),
        "halved_after": 1000,
        "epochs": epochs_for(10_000 if data.image else 3000, data),
    }
