"""Early stopping: the rows set aside for it, and the best weights so far."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr

_FEWEST_ROWS = 5


def set_aside(labels: Array, fraction: float, rng: np.random.Generator) -> Array:
    """True for the validation rows. Every class gives its share, and keeps a row."""
    order = np.lexsort((rng.random(len(labels)), labels))
    spare = order[1:][np.diff(labels[order]) == 0]
    count = min(max(round(len(labels) * fraction), 1), len(spare))
    if len(labels) < _FEWEST_ROWS or not count:
        message = Phrase(
            "There are too few rows to hold any out for early stopping: {count}. Add rows, or turn it off."
        )
        raise UserError(tr(message, count=len(labels)))
    aside = np.zeros(len(labels), bool)
    aside[spare[(2 * np.arange(count) + 1) * len(spare) // (2 * count)]] = True
    return aside


class Best:
    memory = ("weights", "error", "epoch", "waited")

    def __init__(self, weights: Array) -> None:
        self.weights = weights.copy()
        self.error = 0.0
        self.epoch = 0  # none yet
        self.waited = 0  # epochs since

    def consider(self, weights: Array, error: float, epoch: int) -> None:
        if self.epoch and not error < self.error:
            self.waited += 1
        else:
            self.weights[...] = weights
            self.error, self.epoch, self.waited = error, epoch, 0
