"""The equations of one fully connected layer: forward, its error, the error back, and descent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Var, lift
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Applied, Block, MatrixEquation, Term, number, onward, outer, vector, weight_matrix
from nnviz.core.model import State
from nnviz.core.notation import Notation
from nnviz.core.picks import TARGET, Part, Pick
from nnviz.core.text import tr
from nnviz.maths.activations import Activation, Linear, Mixed, Softmax
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.descent.phases import Update

_FAINTEST = 1e-4  # a probability nearer than this to 0 or 1 is too fine to print under a logarithm


class Parameter(NamedTuple):
    """An array of weights or biases, and how to show any array that is stored like it."""

    key: str
    block: Callable[[Array], Block]
    sign: float = 1.0  # −1 for thresholds

    @classmethod
    def weights(cls, notation: Notation, entry: Callable[[Any, Any], Symbol], part: Part) -> "Parameter":
        return cls(part, partial(weight_matrix, notation, entry, part))

    @classmethod
    def biases(cls, notation: Notation, entry: Callable[[Any], Symbol], part: Part) -> "Parameter":
        return cls(part, lambda values: vector(entry, notation.sign * values, part), notation.sign)

    def of(self, state: State) -> Block:
        return self.block(state[self.key])


Feeds = Sequence[tuple[Parameter, Block]]  # each array of weights into a layer, with the signals that it multiplies


def applied(f: Activation, net: Term) -> Term:
    """Return f(net), which for a linear layer is just net."""
    if isinstance(f, Linear):
        return net
    return Applied("softmax" if isinstance(f, Softmax) else "f", f, net)


def _say_activation(f: Activation) -> str:
    if isinstance(f, Linear | Softmax):
        return ""
    if isinstance(f, Mixed):
        return tr("f applies each unit's own activation.")
    return tr("f is applied to each entry: {name}.", name=f.title)


def net_input(
    notation: Notation, state: State, feeds: Feeds, bias: Parameter, net: Block, apart: bool = True
) -> tuple[MatrixEquation, Term]:
    """Return the equation of a layer's net input, and what its activation is applied to.

    `net` holds the rule's own values, with the bias. Where it is written `apart`, a threshold comes off afterwards.
    """
    sums = reduce(add, [onward(notation, weights.of(state), x) for weights, x in feeds if x.values.size])
    biases = bias.of(state)
    if bias.sign > 0:
        return MatrixEquation(net, sums + biases), net
    if not apart:
        return MatrixEquation(net, sums - biases), net
    net = replace(net, values=net.values + biases.values)
    return MatrixEquation(net, sums), net - biases


def forward(net: tuple[MatrixEquation, Term], f: Activation, outputs: Block) -> list[MatrixEquation]:
    """Return a layer's equations, given what `net_input` returns."""
    return [net[0], MatrixEquation(outputs, applied(f, net[1]), note=_say_activation(f))]


def loss(notation: Notation, error: Var, a: Block, y: Block, squared: bool, f: Activation) -> list[MatrixEquation]:
    """Return the error of one sample, whose outputs are `a`."""
    name = error.symbol
    result = Block(name, error.value.reshape(1, 1), lambda *_: name, pick=lambda *_: Pick(TARGET, (0,)), tint="error")
    if squared:
        miss = a - y if notation.output_first else y - a
        return [MatrixEquation(result, number(lift(1) / 2) * miss.T @ miss)]
    one, ln = number(1), partial(Applied, "ln", np.log)
    if isinstance(f, Softmax) and a.values.min() > 0:
        return [MatrixEquation(result, -(y.T @ ln(a)))]
    if np.abs(a.values - 0.5).max() < 0.5 - _FAINTEST:
        return [MatrixEquation(result, -(y.T @ ln(a)) - (one - y).T @ ln(one - a))]
    return [MatrixEquation(a), MatrixEquation(y), MatrixEquation(result)]


def miss(notation: Notation, a: Block, y: Block) -> Term:
    """Return the difference of outputs a and targets y that the notation's gradient terms start from."""
    return a - y if notation.derivatives else y - a


def gradient_terms(deltas: Block, f: Activation | None, outputs: Block, signal: Term) -> MatrixEquation:
    """Return gradient terms as an error signal times the slope of `f`. With None, the slope cancels."""
    if f is None or isinstance(f, Linear):
        return MatrixEquation(deltas, signal)
    a = outputs.values
    if isinstance(f, Softmax):
        slopes = Block(Symbol("f′"), np.diagflat(a) - a @ a.T, partial(indexed, "f′"))
        note = tr("Softmax ties the units together, so its derivative f′ is a whole matrix.")
        return MatrixEquation(deltas, slopes @ signal, note=note)
    slopes = vector(partial(indexed, "f′"), f.slope(a) * np.ones_like(a))
    return MatrixEquation(
        deltas, slopes * signal, note=tr("f′ holds each unit's slope, and ⊙ multiplies entry by entry.")
    )


def through_dropout(signal: Term, r: Block, p: float) -> Term:
    return number(1 / (1 - Var(Symbol("p"), p))) * (r * signal)


def summed(terms: Term, count: int) -> Term:
    """Return the sum of a matrix's columns, which is its product with a column of ones."""
    return terms if count == 1 else terms @ vector(lambda _: Symbol("1"), np.ones(count))


def _titled(layer: str, parameters: str) -> str:
    return f"{layer} · {parameters}" if layer else parameters


class Descent(NamedTuple):
    """The update of a model that descends a gradient, over a batch of so many samples."""

    notation: Notation
    model: GradientModel
    before: State
    phase: Update
    samples: int

    def layer(self, feeds: Feeds, bias: Parameter, deltas: Block, group: str = "") -> list[MatrixEquation]:
        """Return the gradient and the update of each parameter of a layer. The blocks have a column for each sample."""
        columns, equations = deltas.values.shape[1], list[MatrixEquation]()
        for weights, x in feeds:
            if x.values.size:
                equations += self._parameter(weights, outer(self.notation, deltas, x), is_bias=False)
        biases, apart = list(self._parameter(bias, summed(deltas, columns), is_bias=True)), group
        if columns > 1:
            equations[0] = replace(equations[0], note=tr("The product adds up {count} columns' shares.", count=columns))
            biases[0] = replace(biases[0], note=tr("The product with a column of ones adds up each row."))
        if columns > 1 or len(biases) > 1:  # too much to read at once
            group, apart = (
                _titled(group, tr("Weights")),
                _titled(group, tr("Thresholds") if bias.sign < 0 else tr("Bias terms")),
            )
        return [*(replace(each, group=group) for each in equations), *(replace(each, group=apart) for each in biases)]

    def per_unit(self, parameter: Parameter, shares: Term) -> list[MatrixEquation]:
        """Return the update of a parameter of which each unit has one, given a column of shares for each sample."""
        return list(self._parameter(parameter, summed(shares, self.samples), is_bias=True))

    def _parameter(self, parameter: Parameter, terms: Term, is_bias: bool) -> Iterator[MatrixEquation]:
        notation, model = self.notation, self.model
        old, new = parameter.of(self.before), parameter.of(model.parameters)
        change = parameter.block(model.views(self.phase.change)[parameter.key]).prefixed("Δ")
        share = Var(Symbol(notation.count), self.samples) if model.averaged and self.samples > 1 else None
        eta: Expr = Var(Symbol("η"), model.all_settings["learning_rate"])
        stepped = number(eta / share if share else eta) * terms
        uphill = parameter.sign * notation.delta_sign < 0  # the terms are the gradient, and not its negative
        plain = model.plain and parameter.key not in model.frozen
        if plain and is_bias:
            yield MatrixEquation(new, old - stepped if uphill else old + stepped, "←")
            return
        if plain and not notation.derivatives:
            yield MatrixEquation(change, stepped)
            yield MatrixEquation(new, old + change, "←")
            return
        slopes = parameter.block(-model.views(self.phase.descent)[parameter.key] / (self.samples if share else 1))
        slopes = replace(slopes.prefixed(f"∂{notation.error}/∂"), tint="error", signed=False)
        mean = number(1 / share) * terms if share else terms
        yield MatrixEquation(slopes, mean if uphill else -mean)
        if plain:
            yield MatrixEquation(new, old - number(eta) * slopes, "←")
        else:
            note = tr("Δ is the step after the optimiser, any penalty and any freezing.")
            yield MatrixEquation(new, old + change, "←", note=note)
