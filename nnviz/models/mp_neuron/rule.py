"""McCulloch–Pitts units. Nothing is learnt: a step sends one row through."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.model import Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.dense import with_ones
from nnviz.maths.ties import exact_dot
from nnviz.models.mp_neuron.gates import GATES, gate_of, wiring
from nnviz.parts.threshold.network import Forward, Sample, ThresholdUnits

MOST_LAYERS, MOST_UNITS = 4, 16  # hidden layers, and units in one


@dataclass(slots=True)
class Compare(Phase):
    error: float


class MPNeuron(ThresholdUnits):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        if len(data.classes) > 2:
            raise UserError(
                tr("An M-P neuron fires or not, so it tells two classes apart. For more, use a perceptron.")
            )
        gate = gate_of(data.train.inputs, data.train.labels)
        if gate and (layers := wiring(gate, self.sizes)):
            self.layers = layers
        else:
            self._draw_weights()

    def step(self, number: int) -> Iterator[Phase]:
        row = number % self.steps_per_epoch
        x = self.data.train.inputs[row]
        y = self.data.train.labels[row]
        yield Sample(row)

        for k, w in enumerate(self.layers, 1):
            # x gets a last 1; w ends in −θ.
            net = exact_dot(with_ones(x), w)
            x = np.heaviside(net, 1.0)  # [net ≥ 0]
            yield Forward(k, net, x)

        y_hat = x[0]
        yield Compare(y - y_hat)

    def _draw_weights(self) -> None:
        """Draw round weights whose lines pass near the middle of the rows, where they can be seen and dragged."""
        middle = self.data.train.inputs.mean(0)
        for layer in self.layers:
            layer[:-1] = self.rng.choice([-1, -0.5, 0.5, 1], layer[:-1].shape)
            layer[-1] = -np.round(middle @ layer[:-1], 1)
            middle = np.full(layer.shape[1], 0.5)

    def act(self, name: str, detail: Any) -> None:
        if name != "wire":
            raise LookupError(name)
        layers = wiring(detail, self.sizes) if detail in GATES else None
        if layers is None:
            raise UserError(tr("This network has too few inputs or layers for that gate."))
        for layer, values in zip(self.layers, layers, strict=True):
            layer[...] = values
