"""Error backpropagation through a multilayer perceptron."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnviz.core.arrays import Array
from nnviz.core.model import Phase
from nnviz.legacy.dense import Layer
from nnviz.legacy.layers.network import Batch, Perceptrons


@dataclass(slots=True)
class Sample(Phase):
    batch: Batch


@dataclass(slots=True)
class Forward(Phase):
    layer: Layer


class Error(Phase):
    __slots__ = ()


@dataclass(slots=True)
class OutputGradient(Phase):
    layer: Layer


@dataclass(slots=True)
class HiddenGradient(Phase):
    layer: Layer


@dataclass(slots=True)
class Update(Phase):
    change: Array


class MLP(Perceptrons):
    def step(self, number: int) -> Iterator[Phase]:
        batch = self.present(number)
        yield Sample(batch)

        for layer in batch.layers:
            layer.forward()
            yield Forward(layer)
        yield Error()  # E is for the reader: no gradient needs it

        self.loss.delta(batch.output, batch.targets)
        yield OutputGradient(batch.output)

        # Every gradient uses the weights as they were: none changes until all are known.
        for layer, above in batch.backwards:
            layer.backward(above)
            yield HiddenGradient(layer)

        for layer in batch.layers:
            layer.gather()
        self.descend(number, len(batch.rows))
        yield Update(self.descent.change)
        if self.reviews:
            yield from self.review(number)
