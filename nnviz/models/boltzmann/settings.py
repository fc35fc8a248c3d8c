"""The Boltzmann machine's settings, and their defaults for given data."""

from dataclasses import replace

from nnviz.core.dataset import Dataset
from nnviz.core.draws import DRAWS
from nnviz.core.frozen import FROZEN
from nnviz.core.limits import Limit
from nnviz.core.settings import EPOCHS, LEARNING_RATE, Choice, Number, Settings, Several
from nnviz.core.text import Phrase

UNITS = Limit(100, Phrase("units in a Boltzmann machine"))
EXACT_UNITS = Limit(14, Phrase("units for exact statistics"))
MOST_HIDDEN = 8
_LEARNING, _SAMPLED = ("task", ("learn",)), ("statistics", ("sampled",))
_FIRST_STATE = Phrase("A 0 or a 1 for each unit, from which the machine runs freely. Otherwise all start at 0.")

SETTINGS = (
    Choice(
        "task",
        Phrase("Task"),
        "learn",
        Phrase("A step is an update of the weights; or, with the weights left alone, one unit's random choice."),
        options={"learn": Phrase("Learn"), "sample": Phrase("Run freely")},
        live=True,
        basic=True,
    ),
    Number(
        "hidden",
        Phrase("Hidden units"),
        4,
        Phrase("Units that the data does not set. Without them, only pairs of inputs can be related."),
        low=0,
        high=MOST_HIDDEN,
        whole=True,
        usual=(0, 1, 2, 3, 4, 8),
        basic=True,
    ),
    Number(
        "temperature",
        Phrase("Temperature T"),
        1.0,
        Phrase("A hot unit flips almost at random. A cold one almost always takes the state of lower energy."),
        low=0.01,
        high=1000,
        usual=(0.1, 0.25, 0.5, 1, 2, 5, 20),
        live=True,
        basic=True,
    ),
    replace(LEARNING_RATE, default=0.3, high=100, usual=(0.03, 0.1, 0.2, 0.3, 1), only_if=_LEARNING),
    Choice(
        "update",
        Phrase("Update by"),
        "gap",
        Phrase("A weight moves in proportion to its gap, or by a fixed amount in the gap's direction."),
        options={"gap": Phrase("The gap"), "sign": Phrase("The gap's sign")},
        live=True,
        basic=True,
        only_if=_LEARNING,
    ),
    Choice(
        "statistics",
        Phrase("Statistics"),
        "sampled",
        Phrase("Correlations are counted over annealed copies of the machine, or summed over all its states."),
        options={"sampled": Phrase("Sampled"), "exact": Phrase("Exact")},
        basic=True,
        only_if=_LEARNING,
    ),
    replace(EPOCHS, default=1000, help=Phrase("An epoch is one step.")),
    Number(
        "copies",
        Phrase("Copies"),
        100,
        Phrase("How many copies of the machine are annealed in each phase. More give steadier correlations."),
        low=1,
        high=10_000,
        whole=True,
        usual=(10, 40, 100, 400),
        only_if=_SAMPLED,
    ),
    Number(
        "heat",
        Phrase("First heat"),
        3.0,
        Phrase("Annealing starts at this many times T. With 1, there is no annealing."),
        low=1,
        high=1000,
        usual=(1, 2, 3, 5, 10),
        live=True,
        only_if=_SAMPLED,
    ),
    Number(
        "sweeps",
        Phrase("Sweeps"),
        8,
        Phrase("Turns that each unit has in a phase. The first half cool the machine, and the rest are at T."),
        low=1,
        high=200,
        whole=True,
        usual=(2, 4, 8, 16, 40),
        live=True,
        only_if=_SAMPLED,
    ),
    Choice(
        "links",
        Phrase("Links"),
        "all",
        Phrase("Every pair of units is joined; or every pair but those across the two halves of the visible units."),
        options={"all": Phrase("Every pair"), "halves": Phrase("Halves apart")},
    ),
    Number(
        "on_noise",
        Phrase("On-bit noise"),
        0.0,
        Phrase("The chance that an on bit is clamped off. A little noise keeps the weights from growing for ever."),
        low=0,
        high=1,
        usual=(0, 0.05, 0.15),
    ),
    Number(
        "off_noise",
        Phrase("Off-bit noise"),
        0.0,
        Phrase("The chance that an off bit is clamped on."),
        low=0,
        high=1,
        usual=(0, 0.05, 0.15),
    ),
    Number(
        "gap_noise",
        Phrase("Gap noise"),
        0.0,
        Phrase("The standard deviation of noise added to each gap. It stands in for the error of sampling."),
        low=0,
        high=10,
        usual=(0, 0.02, 0.05),
        live=True,
    ),
    Number(
        "initial_spread",
        Phrase("Initial weights"),
        0.1,
        Phrase("The standard deviation of the initial weights and biases."),
        low=0,
        high=100,
        usual=(0, 0.1, 0.5, 1),
    ),
    Several(
        "first_state",
        Phrase("First state"),
        [],
        _FIRST_STATE,
        item=Number("first_state", Phrase("First state"), 0, _FIRST_STATE, low=0, high=1, whole=True),
        most=UNITS.most,
        empty=Phrase("Automatic"),
        only_if=("task", ("sample",)),
    ),
    DRAWS,
    FROZEN,
)


def suggest(data: Dataset, given: Settings) -> Settings:
    recipe: Settings = {"initial_spread": 0.5, "learning_rate": min(round(3 / len(data.features), 2), 0.5)}
    if data.name == "encoder-4-2-4":
        recipe = {"hidden": 2, "links": "halves", "on_noise": 0.15, "off_noise": 0.05, "update": "sign"}
        recipe = {**recipe, "learning_rate": 0.2, "epochs": 2000}
    elif given.get("update") == "sign":
        recipe = {**recipe, "learning_rate": 0.03}
    return {**recipe, "epochs": 20_000} if given.get("task") == "sample" else recipe
