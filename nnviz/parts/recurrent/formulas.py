"""The arrays and symbols of a recurrent network's step. Square brackets above a letter hold its time step."""

from abc import ABC, abstractmethod
from functools import cached_property, partial
from typing import Generic, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Quantity
from nnviz.core.markup import Index, Symbol, mark
from nnviz.core.picks import BIAS, Part
from nnviz.core.presenter import Presenter
from nnviz.parts.descent.phases import Sample
from nnviz.parts.layers.formulas import BackpropFormulas
from nnviz.parts.layers.names import LayerNames
from nnviz.parts.recurrent.model import Output, OutputGradient, RecurrentModel, columns

M = TypeVar("M", bound=RecurrentModel, covariant=True)


def when(time: Index) -> str:
    """Return a time step as it stands above a letter."""
    return f"[{mark(time)}]"


class RecurrentFormulas(ABC, Generic[M]):
    """Writes out one answer of a step: a time step of a series, or else a sequence of the batch.

    It holds the phases' arrays as time × units × sequences, with zeros for what the step has yet to compute.
    A subclass fills in `states`, `known` and `back_to`.
    """

    def __init__(self, presenter: Presenter[M], sample: Sample) -> None:
        self.model, self.before, self.member = presenter.model, presenter.before, presenter.member
        self.names, self.delta_sign = LayerNames(presenter.notation, 2), presenter.notation.delta_sign
        self.x, self.y = sample.x, sample.y
        self.length, self.sequences = len(self.x), self.x.shape[2]
        self.answers = len(self.model.times_with_targets(self.x))  # to a sequence
        self.sequence = 0 if self.model.series else self.member
        self.answered_at = self.member if self.model.series else self.length - 1
        self.known = 0  # time steps whose hidden states have been found
        self.back_to = self.length  # the earliest time step that the error has reached

        self.states, self.from_output = np.zeros((2, self.length, self.model.units, self.sequences))
        self.output_nets, outputs, output_deltas = np.zeros((3, *self.y.shape))
        if output := presenter.passed(Output):
            self.output_nets, outputs = output.net, output.outputs
        if gradient := presenter.passed(OutputGradient):
            output_deltas, self.from_output = gradient.delta, gradient.sent_back
        self.targets, self.outputs, self.output_deltas = map(self.model.by_time, (self.y, outputs, output_deltas))

    def has_target(self, time: int) -> bool:
        return time >= self.length - self.answers

    @abstractmethod
    def sent_back(self, from_output: Array) -> Array:
        """Return the error that would reach each time step, given these errors from the outputs."""

    def shares(self) -> Array:
        """Return the size of one answer's error at each time step that it has reached, as a share of its first size."""
        sizes, start, end = np.zeros(self.length), self.back_to, self.answered_at
        if start <= end:
            alone = np.zeros(self.from_output.shape)
            alone[end] = self.from_output[end]
            sizes[start:] = np.linalg.norm(self.sent_back(alone)[start:, :, self.sequence], axis=1)
        return sizes / (sizes[end] or 1)

    @cached_property
    def top(self) -> BackpropFormulas[M]:
        """Return the output layer's formulas, which are a perceptron's with a sample for each answer."""
        answered = slice(-self.answers, None)
        return BackpropFormulas(
            model=self.model,
            names=self.names,
            before=self.before,
            member=self.member,
            squared=self.model.squared,
            f={2: self.model.f_out},
            nets={2: self.output_nets},
            outputs={1: columns(self.states[answered]), 2: columns(self.outputs[answered])},
            deltas={2: columns(self.output_deltas[answered])},
            targets=self.y,
        )

    def symbol(self, name: Part, *index: Index) -> Symbol:
        """Return the symbol of one weight or bias."""
        if name.kind == BIAS:
            return self.names.bias(name.layer, index[0])
        return self.names.weight(name.layer, index[0], index[1])

    def matrix(self, name: Part) -> Quantity:
        """Return a matrix of weights as it now is, for a figure."""
        return Quantity(partial(self.symbol, name), self.model.parameters[name].copy(), part=name, parameter=name)
