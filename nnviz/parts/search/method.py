"""What the four methods share: the error that they lower, and the networks that they refuse."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Phase
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.search.settings import TITLES

MOST_VALUES = 10_000_000  # held at once in a step


class Method(ABC):
    """A way to lower the error of all the training rows. It moves the network's `weights`."""

    memory: Memory = {}
    averaged: ClassVar[bool] = True  # the error is the mean over the rows, and not their sum
    most_weights: ClassVar[int] = 1000
    # The only value that each of these settings may have.
    needs: ClassVar[Settings] = {"dropout": 0, "batch_norm": False, "residual": False, "precision": "double"}

    def __init__(self, model: LayeredNetwork) -> None:
        self.title = TITLES[model.all_settings["optimiser"]]
        self.check(model.all_settings)
        self._check_size(model)

    def check(self, settings: Settings) -> None:
        """Refuse the settings that the method cannot follow."""
        for key, value in self.needs.items():
            if settings.get(key, value) != value:
                message = Phrase("{method} needs “{key}” to be {value}. Change that, or choose another optimiser.")
                raise UserError(tr(message, method=self.title, key=key, value=str(value).lower()))

    def _check_size(self, model: LayeredNetwork) -> None:
        if model.weights.size > self.most_weights:
            message = Phrase(
                "{method} takes at most {most} weights and thresholds, and this network has {count}. Use fewer "
                "units or inputs, or another optimiser."
            )
            count, most = model.weights.size, self.most_weights
        elif self.values_per_row(model) * len(model.fitted) > MOST_VALUES:
            message = Phrase(
                "{method} takes at most {most} training rows with a network of this size, and there are {count}. "
                "Use fewer units or rows, or another optimiser."
            )
            count, most = len(model.fitted), MOST_VALUES // self.values_per_row(model)
        else:
            return
        raise UserError(tr(message, method=self.title, most=f"{most:,}", count=f"{count:,}"))

    def values_per_row(self, model: LayeredNetwork) -> int:
        """Return how many numbers a step holds for each training row."""
        return sum(model.sizes)

    @abstractmethod
    def step(self, model: LayeredNetwork, x: Array, y: Array) -> Iterator[Phase]:
        """Take one step on all the rows, a column for each."""

    def converged(self, model: LayeredNetwork, x: Array, y: Array) -> bool:
        return False

    def error(self, model: LayeredNetwork, weights: Array, x: Array, y: Array) -> Any:
        """Return the error with any penalty, at these weights or at each row of them."""
        mean = model.penalised(model.errors(model.forward(x, weights)[-1], y).mean(-1), weights)
        return mean if self.averaged else mean * x.shape[1]


def free_places(model: LayeredNetwork) -> Array:
    """Return the places of the weights that are not frozen."""
    return np.arange(model.weights.size) if model.free is None else np.flatnonzero(model.free)
