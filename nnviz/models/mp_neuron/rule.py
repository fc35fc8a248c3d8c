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
from nnviz.models.mp_neuron.gates import GATES, gate_of, wiring
from nnviz.parts.threshold.network import Forward, Sample, ThresholdUnits, extended


@dataclass(slots=True)
class Compare(Phase):
    error: float


class Neuron(ThresholdUnits):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        if len(data.classes) > 2:
            raise UserError(
                tr("An M-P neuron fires or not, so it tells two classes apart. For more, use a perceptron.")
            )
        gate = gate_of(data.train.inputs, data.train.labels)
        self.layers = (wiring(gate, self.sizes) if gate else None) or self.layers
        if not self.layers[0].any():
            below = data.train.inputs.mean(0)
            for layer in self.layers:
                # Round numbers, and a line near the middle of the rows, where it can be seen and dragged.
                layer[:-1] = rng.choice([-1, -0.5, 0.5, 1], layer[:-1].shape)
                layer[-1] = -np.round(below @ layer[:-1], 1)
                below = np.full(layer.shape[1], 0.5)

    def step(self, number: int) -> Iterator[Phase]:
        row = number % self.steps_per_epoch
        signal = self.data.train.inputs[row]
        yield Sample(row)

        for depth, layer in enumerate(self.layers, 1):
            net = self.net(extended(signal), layer)
            signal = self.fire(net)
            yield Forward(depth, net, signal)

        yield Compare(self.data.train.labels[row] - signal[0])

    def act(self, name: str, detail: Any) -> None:
        if name != "wire":
            raise LookupError(name)
        layers = wiring(detail, self.sizes) if detail in GATES else None
        if layers is None:
            raise UserError(tr("This network has too few inputs or layers for that gate."))
        for layer, values in zip(self.layers, layers, strict=True):
            layer[...] = values
