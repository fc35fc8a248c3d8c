"""Short English sentences about people, animals and places, made by filling in a few patterns."""

import numpy as np

from nnviz.data.table import Table
from nnviz.data.text import text_table

# For each topic: its patterns, what goes with the first and the second word of any pair, and each pair's own words.
_TOPICS = (
    (
        ("the {word} {0} {kind} {1}", "the {word} {0} {kind} {1}", "the {word} loves {kind} friends"),
        (("his",), ("her",)),
        {
            ("king", "queen"): ("rules", "land"),
            ("prince", "princess"): ("rides", "horse"),
            ("man", "woman"): ("drives", "car"),
            ("boy", "girl"): ("kicks", "ball"),
            ("father", "mother"): ("feeds", "baby"),
        },
    ),
    (
        ("a {kind} {word} {0} {1}", "a {kind} {word} {0} {1}", "a {kind} {word} has four legs"),
        (("big", "grown"), ("little", "young")),
        {
            ("dog", "puppy"): ("chews", "bones"),
            ("cat", "kitten"): ("chases", "mice"),
            ("cow", "calf"): ("eats", "hay"),
            ("sheep", "lamb"): ("gives", "wool"),
        },
    ),
    (
        ("people in {word} speak {0}", "visit {word} for {1}", "{word} is a {kind}"),
        (("country",), ("city",)),
        {
            ("france", "paris"): ("french", "cheese"),
            ("china", "beijing"): ("chinese", "tea"),
            ("italy", "rome"): ("italian", "pasta"),
            ("japan", "tokyo"): ("japanese", "sushi"),
        },
    ),
)


def simple_sentences(size: int, noise: float, rng: np.random.Generator) -> Table:
    """Make `size` sentences. `noise` is the share of words swapped for any other."""
    choices = [
        [pattern.format(*own, word=word, kind=kind).split() for pattern in patterns for kind in side]
        for patterns, kinds, pairs in _TOPICS
        for pair, own in pairs.items()
        for word, side in zip(pair, kinds, strict=True)
    ]
    lines = [choices[k][rng.integers(len(choices[k]))] for k in rng.integers(len(choices), size=size)]
    words = np.concatenate(lines)
    swapped = rng.random(len(words)) < noise
    words[swapped] = rng.choice(words, swapped.sum())
    return text_table(line.tolist() for line in np.split(words, np.cumsum([len(line) for line in lines])))
