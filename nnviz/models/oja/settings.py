"""The settings of Oja's and Sanger's rules, and their defaults for given data."""

from dataclasses import replace

from nnviz.core.dataset import Dataset
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, Choice, Number, Settings
from nnviz.core.text import Phrase
from nnviz.maths.distances import squared_lengths
from nnviz.parts.one_layer.network import HALVED_AFTER, RATE, epochs_for

COMPONENTS = Number(
    "components",
    Phrase("Output units"),
    2,
    Phrase("One for each principal component wanted; no more than there are inputs or rows."),
    low=1,
    high=64,
    whole=True,
    usual=(1, 2, 3, 4, 6, 8, 16),
    basic=True,
)

SETTINGS = (
    COMPONENTS,
    Choice(
        "rule",
        Phrase("Hebbian rule"),
        "sanger",
        Phrase("Under Oja's rule every unit finds the first component. Under Sanger's, each finds the next."),
        options={"sanger": Phrase("Sanger"), "oja": Phrase("Oja")},
        basic=True,
    ),
    replace(
        RATE,
        default=0.005,
        help=Phrase("The size of each change, before any decay."),
        high=100,
        usual=(0.0003, 0.001, 0.003, 0.01, 0.03, 0.1),
    ),
    HALVED_AFTER,
    EPOCHS,
)


def suggest(data: Dataset, given: Settings) -> Settings:
    inputs = data.train.inputs
    sizes = squared_lengths(inputs - inputs.mean(0))
    # A rate that suits the typical row, yet is not thrown by the furthest.
    size = max(sizes.mean() * (10 if data.image else 40), 2 * sizes.max())
    return {
        "components": min(6 if data.image else 2, *inputs.shape),
        "learning_rate": one_figure(min(1 / size, 100)) if size > 0 else 0.005,
        "halved_after": 3000 if data.image else 0,
        "epochs": epochs_for(50_000 if data.image else 10_000, data),
    }
