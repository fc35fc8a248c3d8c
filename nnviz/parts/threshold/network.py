"""Layers of threshold units: what the M-P neuron and the perceptron have in common."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Model, Phase, State
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.ties import net_inputs

_ONE = np.ones(())  # a Python number would be converted anew on every call


@dataclass(slots=True)
class Sample(Phase):
    row: int


@dataclass(slots=True)
class Forward(Phase):
    layer: int
    net: Array
    outputs: Array


def extended(inputs: Array) -> Array:
    """With the constant 1 that the bias multiplies."""
    return np.concatenate([inputs, np.ones((*inputs.shape[:-1], 1))], axis=-1)


class ThresholdUnits(Model):
    """Each of `layers` is weights[from][to], with the biases as a last row."""

    signed = False  # the outputs are ±1, not 0 and 1

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        if len(data.classes) < 2:
            raise UserError(tr("This network needs rows of at least two classes."))
        self.sizes = [len(data.features), *settings.get("hidden", ()), data.train.targets.shape[1]]
        shapes = [(sources + 1, units) for sources, units in pairwise(self.sizes)]
        limits.PARAMETERS.check(sum(rows * columns for rows, columns in shapes))
        self.layers = [np.zeros(shape) for shape in shapes]

    @property
    def parameters(self) -> State:
        return {
            f"{name}_{number}": part
            for number, layer in enumerate(self.layers, 1)
            for name, part in (("weights", layer[:-1]), ("bias", layer[-1]))
        }

    def net(self, inputs: Array, layer: Array) -> Array:
        """For one extended row or many."""
        return net_inputs(inputs, layer)

    def fire(self, nets: Array) -> Array:
        return np.heaviside(nets, _ONE)

    def wanted(self, rows: Rows) -> Array:
        targets = (rows.targets > 0).astype(float)
        return 2 * targets - 1 if self.signed else targets

    def responses(self, inputs: Array) -> list[Array]:
        """The inputs and every layer's outputs, rows × units."""
        signals = [inputs]
        for layer in self.layers:
            signals.append(self.fire(self.net(extended(signals[-1]), layer)))
        return signals

    def predict(self, inputs: Array) -> Array:
        return self.responses(inputs)[-1]

    def score(self, rows: Rows) -> dict[str, float]:
        right = np.count_nonzero(self.classify(rows.inputs) == rows.labels)
        return {"error_rate": (len(rows) - right) / len(rows), "accuracy": right / len(rows)}
