"""Elman's one-step rule, and backpropagation through time."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnviz.core.arrays import Array
from nnviz.core.model import Phase
from nnviz.models.elman.network import Recurrent
from nnviz.models.elman.recurrent import Unrolled


@dataclass(slots=True)
class Sample(Phase):
    rows: Array
    net: Unrolled


@dataclass(slots=True)
class Copy(Phase):
    time: int


@dataclass(slots=True)
class Hidden(Phase):
    time: int


class Output(Phase):
    __slots__ = ()


class Error(Phase):
    __slots__ = ()


class OutputGradient(Phase):
    __slots__ = ()


@dataclass(slots=True)
class HiddenGradient(Phase):
    time: int


class Update(Phase):
    __slots__ = ()


class Elman(Recurrent):
    def step(self, number: int) -> Iterator[Phase]:
        rows, net = self.present(number)
        yield Sample(rows, net)

        for time in range(net.length):
            net.copy(time)
            yield Copy(time)
            net.forward(time)
            yield Hidden(time)
        self.context[...] = net.hidden[-1, 0]

        net.output.forward()
        yield Output()
        yield Error()

        self.loss.delta(net.output, net.targets)
        net.begin_backward()
        yield OutputGradient()

        # To Elman's rule the context is just more inputs, so no error passes from one time step to another.
        last = net.length - 1
        for time in range(last, -1 if self.through_time else last - net.answered, -1):
            net.backward(time, from_later=self.through_time and time < last)
            yield HiddenGradient(time)

        net.gather()
        self.descend(number, len(rows))
        yield Update()
        yield from self.review(number)
