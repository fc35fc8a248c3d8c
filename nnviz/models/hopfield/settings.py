"""The Hopfield network's settings, and their defaults for given data."""

from dataclasses import replace
from typing import Any

from nnviz.core.dataset import Dataset
from nnviz.core.limits import Limit
from nnviz.core.settings import EPOCHS, Choice, Flag, Number, Settings, Several
from nnviz.core.text import Phrase
from nnviz.parts.patterns import CUE, DAMAGE, MOST_PATTERNS

UNITS = Limit(1024, Phrase("units in a Hopfield network"))
PATTERNS = Limit(MOST_PATTERNS, Phrase("patterns to store"))
_FIRST_STATE = Phrase("A state for each unit, to start from in place of the cue.")
_THRESHOLDS = Phrase("A threshold θ for each unit, which is taken off its local field.")
_UNIT_ORDER = Phrase("The units' numbers, from 1, in the order in which each sweep visits them.")

SETTINGS = (
    Number(
        "patterns",
        Phrase("Patterns"),
        3,
        Phrase("How many rows to store, from the top of the table. With 0, draw your own."),
        low=0,
        high=PATTERNS.most,
        whole=True,
        usual=(0, 1, 2, 3, 4, 6, 8, 14, 20, 30),
        basic=True,
    ),
    Choice(
        "update",
        Phrase("Recall"),
        "asynchronous",
        Phrase(
            "With symmetric weights and no self-links, as Hebb's rule gives, one unit at a time always "
            "settles. All at once may swing between two states for ever."
        ),
        options={"asynchronous": Phrase("Asynchronous"), "synchronous": Phrase("Synchronous")},
        basic=True,
    ),
    Choice(
        "start",
        Phrase("Cue"),
        "memory",
        Phrase("The state that recall starts from, before it is damaged."),
        options={"memory": Phrase("A memory"), "mixture": Phrase("Three mixed"), "random": Phrase("Random state")},
        basic=True,
    ),
    replace(CUE, only_if=("start", ("memory",)), basic=False),
    DAMAGE,
    Choice(
        "order",
        Phrase("Order of units"),
        "random",
        Phrase("The order in which a sweep visits the units."),
        options={"random": Phrase("Shuffled"), "index": Phrase("By number"), "given": Phrase("As given")},
        only_if=("update", ("asynchronous",)),
    ),
    Several(
        "unit_order",
        Phrase("Given order"),
        [],
        _UNIT_ORDER,
        item=Number("unit_order", Phrase("Given order"), 1, _UNIT_ORDER, low=1, high=UNITS.most, whole=True),
        most=UNITS.most,
        empty=Phrase("By number"),
        only_if=("update", ("asynchronous",)),
    ),
    Choice(
        "states",
        Phrase("States"),
        "bipolar",
        Phrase("The two values of a unit. With either, a pattern is stored as +1 and −1."),
        options={"bipolar": Phrase("−1 and 1"), "binary": Phrase("0 and 1")},
        synonyms={"0/1": "binary", "±1": "bipolar"},
    ),
    Several(
        "thresholds",
        Phrase("Thresholds"),
        [],
        _THRESHOLDS,
        item=Number("thresholds", Phrase("Thresholds"), 0, _THRESHOLDS, low=-1e6, high=1e6),
        most=UNITS.most,
    ),
    Flag(
        "external_input",
        Phrase("External input"),
        False,
        Phrase("The state that recall starts from stays on as an input x, which is added to each local field."),
    ),
    Choice(
        "at_zero",
        Phrase("At a field of 0"),
        "keep",
        Phrase("What a unit does when its local field is exactly 0. Books differ."),
        options={"keep": Phrase("Keeps its state"), "on": Phrase("Turns on"), "off": Phrase("Turns off")},
    ),
    Flag(
        "random_rows",
        Phrase("Random rows"),
        False,
        Phrase("Stores rows chosen by the seed, in place of those at the top of the table."),
    ),
    Several(
        "first_state",
        Phrase("First state"),
        [],
        _FIRST_STATE,
        item=Number("first_state", Phrase("First state"), 1, _FIRST_STATE, low=-1, high=1, whole=True),
        most=UNITS.most,
        empty=Phrase("Automatic"),
    ),
    replace(
        EPOCHS,
        default=1000,
        help=Phrase("An epoch is as many steps as there are units, or one step if recall is synchronous."),
    ),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    rows, units = data.train.inputs.shape
    # A short table is a list of patterns; of a long one, only as many rows as could be recalled.
    usual = {"bold-letters": 3, "random-patterns": 8}.get(data.name, rows if rows <= 40 else max(units // 10, 2))
    recipe: dict[str, Any] = {"patterns": min(usual, rows), "damage": 0.2 if units > 16 else 0.125}
    if given.get("unit_order"):
        recipe["order"] = "given"
    if 0 in given.get("first_state", ()) and -1 not in given["first_state"]:
        recipe["states"] = "binary"
    if given.get("update") == "synchronous":
        recipe["epochs"] = given.get("patterns", recipe["patterns"]) + 30
    return recipe
