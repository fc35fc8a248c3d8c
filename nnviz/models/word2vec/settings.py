"""The settings of word2vec, and their defaults for a given text."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.draws import DRAWS
from nnviz.core.settings import EPOCHS, PRECISION, Choice, Number, Settings
from nnviz.core.text import Phrase

_HAND_SIZED = 20  # words; an exercise keeps its learning rate level
_SAMPLING = "output", ("negative-sampling",)

SETTINGS = (
    Choice(
        "method", Phrase("Method"), "skip-gram",
        Phrase("Skip-gram guesses each neighbour from a word. CBOW guesses the word from its neighbours' mean."),
        options={"skip-gram": Phrase("Skip-gram"), "cbow": Phrase("CBOW")}, synonyms={"skipgram": "skip-gram"},
        basic=True,
    ),
    Number(
        "dimensions", Phrase("Dimensions"), 32, Phrase("How many numbers make a word's vector."),
        low=1, high=1000, whole=True, usual=(2, 8, 16, 32, 64, 100), basic=True,
    ),
    Number(
        "window", Phrase("Window"), 4, Phrase("How many words on each side count as neighbours, within a sentence."),
        low=1, high=20, whole=True, usual=(1, 2, 3, 4, 5, 10), basic=True,
    ),
    Number(
        "negatives", Phrase("Negatives a pair"), 5, Phrase("How many random words are pushed away for each true pair."),
        low=0, high=50, whole=True, usual=(0, 1, 2, 5, 10, 15), basic=True, only_if=_SAMPLING,
    ),
    Number(
        "learning_rate", Phrase("Learning rate η"), 0.05,
        Phrase("How far each pair moves its vectors at first. A schedule lowers it steadily to a twentieth."),
        low=0, high=1000, usual=(0.01, 0.025, 0.05, 0.1, 0.2), live=True, basic=True,
    ),
    Number(
        "batch_size", Phrase("Words a step"), 16,
        Phrase("How far the window moves in one step. The changes that its pairs ask for are summed."),
        low=1, high=10_000, whole=True, usual=(1, 4, 16, 64, 256), basic=True,
    ),
    Number(
        "schedule", Phrase("Schedule"), 20, Phrase("The epochs over which the learning rate falls. 0 keeps it level."),
        low=0, high=1e9, whole=True, usual=(5, 10, 20, 50), named={0: Phrase("Level")},
    ),
    Number(
        "min_count", Phrase("Fewest uses"), 5, Phrase("A word that is used less often than this gets no vector."),
        low=1, high=1e6, whole=True, usual=(1, 2, 5, 10),
    ),
    Number(
        "vocabulary", Phrase("Most words"), 10_000, Phrase("Only this many words, the commonest, get a vector."),
        low=2, high=1e6, whole=True, usual=(100, 1000, 10_000, 30_000),
    ),
    Number(
        "subsample", Phrase("Thin out above"), 0.001,
        Phrase("A word whose share f of the text is above this t is kept with chance √(t/f). 0 keeps every word."),
        low=0, high=1, usual=(0.0001, 0.001, 0.01), named={0.0: Phrase("Never")},
    ),
    Number(
        "sharing", Phrase("Pairs a draw"), 8,
        Phrase("How many pairs of a step share one draw of negatives. Sharing is faster; 1 gives each its own."),
        low=1, high=64, whole=True, usual=(1, 4, 8, 16), only_if=_SAMPLING,
    ),
    Choice(
        "output", Phrase("Output layer"), "negative-sampling",
        Phrase("The full softmax scores every word of the vocabulary, so it suits only a small one."),
        options={"negative-sampling": Phrase("Negative sampling"), "softmax": Phrase("Full softmax")},
    ),
    Number(
        "first_centre", Phrase("First centre word"), 1,
        Phrase("The place in the text, from 1, of the word that the window is on in the first step."),
        low=1, high=1e6, whole=True, usual=(1, 2, 3), only_if=("batch_size", (1,)),
    ),
    replace(DRAWS, only_if=_SAMPLING),
    replace(EPOCHS, default=20),
    PRECISION,
)  # fmt: skip


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for this text."""
    length, counts = len(data.train), np.bincount(data.train.inputs[:, 0])
    least = given.get("min_count", 5 if np.count_nonzero(counts >= 5) >= 20 else 1)
    words = min(np.count_nonzero(counts >= least), given.get("vocabulary", 10_000))
    recipe: dict[str, Any] = {"min_count": least}
    if given.get("first_centre", 1) > 1:
        return {**suggest(data, {**given, "first_centre": 1}), "batch_size": 1}
    # Changes are summed, so a step must be short enough that no word comes up in it very often.
    if words < 200:
        epochs = int(np.clip(80_000 // length, 2, 200))
        small = {"dimensions": 16, "window": 3, "subsample": 0.0, "sharing": 1, "batch_size": 16 if words > 30 else 1}
        schedule = epochs if length > _HAND_SIZED else 0
        return recipe | small | {"epochs": epochs, "schedule": schedule, "learning_rate": 0.04}
    epochs = int(np.clip(round(1_000_000 / length, -1), 5, 40))
    large = {"dimensions": 32 if length < 200_000 else 64, "batch_size": 256 if words > 500 else 64}
    if given.get("method") == "cbow":  # it has one example a word where skip-gram has several
        recipe["learning_rate"] = 0.15
    return recipe | large | {"epochs": epochs, "schedule": epochs, "precision": "single"}
