"""Adaptive resonance: ART1 and Fuzzy ART."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import PASSES, Goal, HandProblem
from nnviz.core.kind import TRAINING, Chart, Kind
from nnviz.core.settings import EPOCHS, Choice, Number, Settings
from nnviz.core.text import Phrase
from nnviz.models.art.presenter import ARTPresenter
from nnviz.models.art.rule import ART
from nnviz.models.art.why import derive

_FUZZY = ("variant", ("fuzzy",))

SETTINGS = (
    Number(
        "vigilance",
        Phrase("Vigilance ρ"),
        0.7,
        Phrase("The share of a row that a category must match. The higher it is, the more and finer the categories."),
        low=0,
        high=1,
        usual=(0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95),
        basic=True,
    ),
    Choice(
        "variant",
        Phrase("Kind of ART"),
        "art1",
        Phrase("ART1 reads an input as 1 from 0.5 up, and else as 0. Fuzzy ART takes any number from 0 to 1."),
        options={"art1": Phrase("ART1 (binary)"), "fuzzy": Phrase("Fuzzy ART (real)")},
        basic=True,
    ),
    Number(
        "max_categories",
        Phrase("Most categories"),
        100,
        Phrase("Once this many exist, a row that matches none is turned away."),
        low=1,
        high=1000,
        whole=True,
        usual=(3, 5, 10, 30, 100, 300),
        basic=True,
    ),
    Number(
        "learning_rate",
        Phrase("Learning rate β"),
        1.0,
        Phrase("At 1, a category's box grows to hold the row at once. A new category always learns at 1."),
        low=0,
        high=1,
        usual=(0.1, 0.3, 0.5, 1),
        basic=True,
        only_if=_FUZZY,
    ),
    Number(
        "choice",
        Phrase("Choice constant α"),
        0.001,
        Phrase("Keeps the choice from dividing by 0, and favours the smaller of two boxes that hold a row."),
        low=1e-6,
        high=1000,
        usual=(0.001, 0.01, 0.1, 1),
        only_if=_FUZZY,
    ),
    Number(
        "gain",
        Phrase("Bottom-up gain L"),
        2.0,
        Phrase("Scales the bottom-up weights. The larger it is, the more the choice favours large templates."),
        low=1.001,
        high=1000,
        usual=(1.1, 2, 5, 10),
        only_if=("variant", ("art1",)),
    ),
    Number(
        "learnt",
        Phrase("Categories at the start"),
        0,
        Phrase("How many categories are already learnt. Their templates are all ones until you give them."),
        low=0,
        high=1000,
        whole=True,
        usual=(1, 2, 3, 4),
        named={0: Phrase("None")},
    ),
    replace(EPOCHS, default=20),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults that suit this data."""
    binary = np.isin(data.train.inputs, (0, 1)).all()
    fuzzy = given.get("variant", "art1" if binary else "fuzzy") == "fuzzy"
    if data.image and not binary:
        vigilance = 0.3
    elif fuzzy and len(data.features) > 8:
        vigilance = 0.5
    else:
        vigilance = 0.7
    return {"variant": "fuzzy" if fuzzy else "art1", "vigilance": vigilance}


def implied(parameters: Mapping[str, Array]) -> Settings:
    """Return a category for each given unit but a free last one. Without a free one, there is no room for more."""
    given = parameters.get("weights", parameters.get("bottom_up"))
    if given is None or given.ndim != 2 or not given.size:
        return {}
    last = given[-1].tolist()
    if last[0] and last.count(last[0]) == len(last):
        return {"learnt": len(given) - 1}
    return {"learnt": len(given), "max_categories": len(given)}


KIND = Kind(
    title=Phrase("Adaptive resonance (ART)"),
    summary=Phrase("Refines a category when a row matches it well enough, and founds a new one when none does."),
    model=ART,
    problem=HandProblem(
        inputs=4,
        rows=3,
        sizes=("learnt",),
        settings={"learning_rate": 1.0},
        givens=("vigilance", "gain"),
        choices=("variant",),
        binary=True,
        goal=Goal(PASSES),
        after_output=(),
    ),
    presenter=ARTPresenter,
    why=derive,
    settings=SETTINGS,
    datasets=(
        *("capitals", "arrivals", "watermelon-4.0", "iris"),
        *("blobs", "moons", "square", "wine", "digits"),
    ),
    charts=(
        Chart(Phrase("Categories made"), {"categories": TRAINING}, readout=Phrase("Categories made"), better="neither"),
        Chart.of("unplaced", Phrase("Rows with no category"), share=True, better="low"),
        Chart(Phrase("Rows still recalled"), {"recalled": TRAINING}, share=True, better="high"),
    ),
    needs=Needs(scale="unit", bounded=True, held_out=False),
    suggest=suggest,
    implied=implied,
    stage="step",
)
