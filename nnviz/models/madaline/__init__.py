"""Widrow's Madaline: a layer of Adalines under a fixed vote, trained by rule I."""

from collections.abc import Mapping
from dataclasses import replace

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import ACCURACY, Kind
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, LEARNING_RATE, Choice, Number, Settings
from nnviz.core.text import Phrase
from nnviz.maths.distances import squared_lengths
from nnviz.models.madaline.matrices import madaline_matrices
from nnviz.models.madaline.picture import PicturedMadaline
from nnviz.models.madaline.presenter import MOST_UNITS
from nnviz.models.madaline.rule import LINKS, Madaline
from nnviz.models.madaline.why import derive
from nnviz.parts.tables import epochs_for

SETTINGS = (
    Number(
        "units",
        Phrase("Hidden units"),
        2,
        Phrase("Each is an Adaline, and draws one straight line."),
        low=1,
        high=MOST_UNITS,
        whole=True,
        usual=(1, 2, 3, 4, 5, 7, 9),
        basic=True,
    ),
    Choice(
        "vote",
        Phrase("Output unit"),
        "or",
        Phrase("The output is +1 if any hidden unit gives +1, if more than half do, or if all do. It never learns."),
        options={"or": Phrase("Any (OR)"), "majority": Phrase("Majority"), "and": Phrase("All (AND)")},
        basic=True,
    ),
    replace(
        LEARNING_RATE, help=Phrase("The size of a chosen unit's step. After a small one, it may not have flipped.")
    ),
    replace(EPOCHS, basic=True),
)
_SHAPES: dict[str, Settings] = {
    "xor": {"units": 4, "vote": "or", "learning_rate": 0.05, "epochs": 200},
    "circles": {"units": 5, "vote": "and"},
}


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return a rate that takes a typical row's net input part of the way to its target, and is stable on any row."""
    sizes = squared_lengths(data.train.inputs) + 1
    rate = min((1 if len(sizes) <= 20 else 0.1) / sizes.mean(), 1 / sizes.max())
    shape = _SHAPES.get(data.name, {} if data.is_exercise else {"units": 5, "vote": "majority"})
    return {"learning_rate": one_figure(rate), "epochs": epochs_for(30_000, len(sizes), 1, 2, 100), **shape}


def implied(parameters: Mapping[str, Array]) -> Settings:
    weights = parameters.get(LINKS)
    return {"units": weights.shape[1]} if weights is not None and weights.ndim == 2 else {}


KIND = Kind(
    title=Phrase("Madaline"),
    summary=Phrase("Several Adalines under a fixed vote. A mistake changes the units that are cheapest to flip."),
    model=Madaline,
    problem=HandProblem(sizes=("units",), settings={"learning_rate": 0.5, "vote": "or"}, choices=("vote",)),
    presenter=PicturedMadaline,
    why=derive,
    matrices=madaline_matrices,
    settings=SETTINGS,
    datasets=("xor", "circles", "moons", "two-blobs", "and", "or", "watermelon-3.0a", "breast-cancer"),
    charts=(ACCURACY,),
    needs=Needs(tasks=("classification",)),
    suggest=suggest,
    implied=implied,
    stage="vote",
)
