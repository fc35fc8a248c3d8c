"""Layers of threshold units: their weights, their outputs and their score."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Model, Phase, State
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.dense import with_ones
from nnviz.maths.ties import exact_dot

_ONE = np.ones(())  # a Python number would be converted anew on every call


@dataclass(slots=True)
class Sample(Phase):
    row: int


@dataclass(slots=True)
class Forward(Phase):
    layer: int
    net: Array  # with the bias added
    outputs: Array


class ThresholdUnits(Model):
    """A network of threshold units. Each of `layers` is weights[from][to], with the biases as a last row."""

    signed = False  # the outputs are ±1, not 0 and 1
    decision_name = Phrase("the output unit's net input")

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        if len(data.classes) < 2:
            raise UserError(tr("This network needs rows of at least two classes."))
        self.sizes = [len(data.features), *settings.get("hidden", ()), data.train.targets.shape[1]]
        shapes = [(sources + 1, units) for sources, units in pairwise(self.sizes)]
        limits.PARAMETERS.check(sum(rows * columns for rows, columns in shapes))
        self.layers = [np.zeros(shape) for shape in shapes]

    @property
    def silent(self) -> float:
        """The output of a unit that does not fire."""
        return -1.0 if self.signed else 0.0

    @property
    def parameters(self) -> State:
        named: State = {}
        for k, layer in enumerate(self.layers, 1):
            named[WEIGHTS.of(k)] = layer[:-1]
            named[BIAS.of(k)] = layer[-1]
        return named

    def net(self, inputs: Array, layer: Array) -> Array:
        """Return a layer's net inputs, for one row or many, each ending in the dummy input."""
        return exact_dot(inputs, layer)

    def fire(self, nets: Array) -> Array:
        """Return 1 where net ≥ 0, and 0 elsewhere."""
        return np.heaviside(nets, _ONE)

    def wanted(self, rows: Rows) -> Array:
        """Return the rows' targets, written as the units' outputs are."""
        return np.where(rows.targets > 0, 1.0, self.silent)

    def responses(self, inputs: Array) -> list[Array]:
        """Return the inputs and every layer's outputs, each rows × units."""
        signals = [inputs]
        for layer in self.layers:
            signals.append(self.fire(self.net(with_ones(signals[-1]), layer)))
        return signals

    def predict(self, inputs: Array) -> Array:
        return self.responses(inputs)[-1]

    def decision_function(self, inputs: Array) -> Array:
        return self.net(with_ones(self.responses(inputs)[-2]), self.layers[-1])

    def score(self, rows: Rows) -> dict[str, float]:
        right = np.count_nonzero(self.classify(rows.inputs) == rows.labels)
        return {"error_rate": (len(rows) - right) / len(rows), "accuracy": right / len(rows)}
