"""A made-up text in which each word's company depends on just two traits, so that analogies hold."""

import numpy as np

from nnviz.data.table import Table
from nnviz.data.text import text_table

# For each topic: what is said of a column's words, and of a row's.
TOPICS = (
    (
        ("he his himself", "she her herself"),
        {
            ("king", "queen"): "rules throne",
            ("prince", "princess"): "inherits palace",
            ("man", "woman"): "works market",
            ("boy", "girl"): "plays school",
            ("father", "mother"): "raises family",
        },
    ),
    (
        ("big old strong", "little young weak"),
        {
            ("dog", "puppy"): "barks bone",
            ("cat", "kitten"): "purrs mouse",
            ("cow", "calf"): "moos barn",
            ("sheep", "lamb"): "bleats wool",
        },
    ),
    (
        ("country borders wide", "capital streets busy"),
        {
            ("france", "paris"): "french seine",
            ("china", "beijing"): "chinese yuan",
            ("italy", "rome"): "italian pasta",
            ("japan", "tokyo"): "japanese sushi",
        },
    ),
)
_SHARED = ("says thinks smiles", "eats fur tail", "visit map travel")


def kingdom(size: int, noise: float, rng: np.random.Generator) -> Table:
    """Make `size` sentences of four words. `noise` is the share of words swapped for any other."""
    subjects = [
        (word, [kind.split(), own.split(), shared.split()])
        for (kinds, pairs), shared in zip(TOPICS, _SHARED, strict=True)
        for pair, own in pairs.items()
        for word, kind in zip(pair, kinds, strict=True)
    ]
    lines = []
    for subject, draws in zip(rng.integers(len(subjects), size=size), rng.random((size, 3)), strict=True):
        word, traits = subjects[subject]
        kind, own, shared = (said[int(draw * len(said))] for said, draw in zip(traits, draws, strict=True))
        lines.append([kind, word, own, shared])
    words = np.array(lines)
    swapped = rng.random(words.shape) < noise
    words[swapped] = rng.choice(words.ravel(), swapped.sum())
    return text_table(words.tolist())
