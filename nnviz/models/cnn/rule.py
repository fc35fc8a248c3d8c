"""Backpropagation through layers whose cells share their weights."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnviz.core.model import Phase
from nnviz.models.cnn.network import Batch, Convolutions


@dataclass(slots=True)
class Sample(Phase):
    batch: Batch


@dataclass(slots=True)
class Forward(Phase):
    layer: int


class Error(Phase):
    __slots__ = ()


@dataclass(slots=True)
class Backward(Phase):
    layer: int


class Gather(Phase):
    __slots__ = ()


class Update(Phase):
    __slots__ = ()


class CNN(Convolutions):
    def step(self, number: int) -> Iterator[Phase]:
        batch = self.present(number)
        yield Sample(batch)

        for layer in batch.layers:
            layer.forward()
            yield Forward(layer.number)

        batch.blame_output()
        yield Error()

        for layer, above in batch.backwards:
            layer.backward(above)
            yield Backward(layer.number)

        # A kernel's weight was used at every position, so its gradient is a sum over them all.
        for layer in batch.layers:
            layer.gather()
        yield Gather()

        self.schedule(number)
        self.descend(number, len(batch.rows))
        yield Update()
        yield from self.review(number)
