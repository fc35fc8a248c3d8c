"""The perceptron's settings, and their defaults for given data."""

from dataclasses import replace

from nnviz.core.dataset import Dataset
from nnviz.core.frozen import FROZEN
from nnviz.core.settings import EPOCHS, Choice, Flag, Number, Settings
from nnviz.core.text import Phrase

SETTINGS = (
    Number(
        "learning_rate",
        Phrase("Learning rate η"),
        0.1,
        Phrase("How far each mistake moves the weights. From a zero start it changes only their size."),
        low=0,
        high=1000,
        usual=(0.01, 0.03, 0.1, 0.3, 0.5, 1),
        live=True,
        basic=True,
    ),
    Choice(
        "outputs",
        Phrase("Outputs"),
        "zero-one",
        Phrase("With 0 and 1, a row on the line fires the unit. With −1 and +1, it counts as a mistake."),
        options={"zero-one": Phrase("0 and 1"), "plus-minus": Phrase("−1 and +1")},
        synonyms={"0/1": "zero-one", "binary": "zero-one", "±1": "plus-minus", "bipolar": "plus-minus"},
        basic=True,
    ),
    Choice(
        "start",
        Phrase("First weights"),
        "random",
        Phrase("All zero, as in the textbooks' examples, or a random direction of length 1."),
        options={"random": Phrase("Random"), "zero": Phrase("All zero")},
        synonyms={"zeros": "zero"},
        basic=True,
    ),
    Flag(
        "pocket",
        Phrase("Pocket"),
        False,
        Phrase("Keep the weights that got the fewest training rows wrong, and answer with those."),
        basic=True,
    ),
    replace(EPOCHS, basic=True),
    FROZEN,
)

# A line separates these barely or not at all, so the last weights are a matter of luck.
_OVERLAPPING = ("watermelon-3.0a", "moons", "iris", "breast-cancer", "digits")


def suggest(data: Dataset, given: Settings) -> Settings:
    rows = len(data.train)
    typed = {"start": "zero", "outputs": "plus-minus" if data.train.targets.min() < 0 else "zero-one"}
    epochs = 1000 if rows <= 20 and data.name != "xor" else 100 if rows <= 1000 else 20
    return {"epochs": epochs, "pocket": data.name in _OVERLAPPING} | (typed if data.exact else {})
