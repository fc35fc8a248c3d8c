"""The formulas of one backpropagation step, for one sample of its batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, lift
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Index, Symbol, at, derivative
from nnviz.core.model import State
from nnviz.core.notation import Notation
from nnviz.core.picks import BIAS, WEIGHTS, Part
from nnviz.maths.activations import Activation, Softmax
from nnviz.maths.losses import sample_errors
from nnviz.parts.descent.formulas import Weight
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.descent.outputs import shifted, sigmoid_cross_entropy, softmax_saturated, squared_error
from nnviz.parts.descent.phases import Update
from nnviz.parts.layers import mistakes
from nnviz.parts.layers.names import LayerNames

M = TypeVar("M", bound=GradientModel, covariant=True)


def parameter_at(layer: int, source: int | None, unit: int) -> tuple[Part, tuple[int, ...]]:
    """Return the parameter and index of a weight, or with no source of the unit's bias."""
    return (BIAS.of(layer), (unit,)) if source is None else (WEIGHTS.of(layer), (source, unit))


@dataclass(frozen=True, kw_only=True)
class BackpropFormulas(Generic[M]):
    """Writes out fully connected layers, all of a network's or those at its top, from the arrays of a step's phases.

    Each mapping is by layer, and each array is units × samples. `deltas` are the rule's own, −∂E/∂net.
    """

    model: M
    names: LayerNames
    before: State
    member: int
    squared: bool  # the loss; otherwise it is cross-entropy
    f: Mapping[int, Activation]
    nets: Mapping[int, Array]
    outputs: Mapping[int, Array]  # the layer below the first one, too
    deltas: Mapping[int, Array]
    targets: Array

    @property
    def notation(self) -> Notation:
        return self.names.notation

    @property
    def samples(self) -> int:
        return self.targets.shape[1]

    def output(self, layer: int, unit: Index) -> Var:
        return Var(self.names.output(layer, unit), self.outputs[layer][at(unit), self.member])

    def target(self, unit: Index) -> Var:
        return Var(self.names.target(unit), self.targets[at(unit), self.member])

    def shown_deltas(self, layer: int) -> Array:
        """Return a layer's gradient terms with the notation's sign."""
        return self.notation.delta_sign * self.deltas[layer] + 0.0

    def delta(self, layer: int, unit: Index) -> Var:
        return Var(self.names.delta(layer, unit), self.shown_deltas(layer)[at(unit), self.member], "error")

    def weight(self, layer: int, source: Index, unit: Index) -> Var:
        values = self.before[WEIGHTS.of(layer)][at(source), at(unit)]
        return Var(self.names.weight(layer, source, unit), values, "weight")

    def bias(self, layer: int, unit: Index) -> Var:
        return Var(self.names.bias(layer, unit), self.notation.sign * self.before[BIAS.of(layer)][at(unit)])

    def received(self, layer: int, unit: Index) -> Var:
        """Return what the notation calls the net input: with the bias, but before a threshold comes off."""
        net = self.nets[layer][at(unit), self.member].astype(float)
        if self.notation.thresholds:
            net = net + self.bias(layer, unit).value
        return Var(self.names.net(layer, unit), net)

    def net(self, layer: int, unit: Index) -> Expr:
        """Return what the activation is applied to."""
        received = self.received(layer, unit)
        return received - self.bias(layer, unit) if self.notation.thresholds else received

    def _shifted(self, layer: int, unit: Index) -> Expr:
        return shifted(self.net(layer, unit), self.nets[layer][:, self.member])

    def _unit(self, layer: int, unit: int) -> tuple[Activation, float, float]:
        """Return a unit's activation, net input and output."""
        place = unit, self.member
        return self.f[layer].of(unit), float(self.nets[layer][place]), float(self.outputs[layer][place])

    def forward(self, layer: int, unit: int, source: int | None) -> tuple[Formula, ...]:
        """Return a unit's net input and output. The weight from `source` is among the terms shown."""
        i, thresholds = self.names.letter(layer - 1), self.notation.thresholds
        weighted: Expr = Sum(i, self.weight(layer, i, unit) * self.output(layer - 1, i), keep=source)
        if not thresholds:
            weighted += self.bias(layer, unit)
        f, net, _ = self._unit(layer, unit)
        if isinstance(f, Softmax):
            everyone = Sum("m", f.formula(self._shifted(layer, "m")), keep=unit)
            squashed = f.formula(self._shifted(layer, unit)) / everyone
        else:
            squashed = f.formula(self.net(layer, unit))
        bias = float(self.bias(layer, unit).value)
        return (
            mistakes.received(Formula(self.received(layer, unit), weighted), bias, thresholds),
            mistakes.squashed(Formula(self.output(layer, unit), squashed), f, net, bias if thresholds else 0.0),
        )

    def _sample_error(self) -> Expr:
        top = self.names.depth
        j = self.names.letter(top)
        y_hat, y = self.output(top, j), self.target(j)
        if self.squared:
            return squared_error(j, y_hat, y, self.notation)
        if not isinstance(self.f[top], Softmax):
            return sigmoid_cross_entropy(j, y_hat, y, self.net(top, j))
        if softmax_saturated(self.nets[top][:, self.member]):
            return call("ln", Sum(j, call("exp", self._shifted(top, j)))) - Sum(j, y * self._shifted(top, j))
        if y.value.max() == 1:
            return -call("ln", self.output(top, int(y.value.argmax())))
        return -Sum(j, y * call("ln", y_hat))

    def error(self) -> tuple[Formula, ...]:
        """Return the sample's error, and in a batch the batch's."""
        top = self.names.depth
        errors = sample_errors(self.squared, self.f[top], self.nets[top], self.outputs[top], self.targets)
        name = self.names.error(self.member + 1) if len(errors) > 1 else self.names.error()
        own = mistakes.error(Formula(Var(name, errors[self.member], "error"), self._sample_error()), self.squared)
        if len(errors) == 1:
            return (own,)
        k = self.notation.sample
        total = Sum(k, Var(self.names.error(k), errors, "error"), keep=self.member)
        if self.model.averaged:
            return own, Formula(Var(self.names.error(), errors.mean(), "error"), 1 / self._count * total)
        return own, Formula(Var(self.names.error(), errors.sum(), "error"), total)

    @property
    def _count(self) -> Var:
        return Var(Symbol(self.notation.count), self.samples)

    def output_gradient(self, unit: int) -> tuple[Formula, ...]:
        top = self.names.depth
        signal = self.notation.miss(self.output(top, unit), self.target(unit))
        if self.squared:
            f = self.f[top].of(unit)
            if isinstance(f, Softmax):
                signal -= Sum("m", self.output(top, "m") * self.notation.miss(self.output(top, "m"), self.target("m")))
            signal = f.chained(self.output(top, unit), signal)
        formula, target = Formula(self.delta(top, unit), signal), float(self.target(unit).value)
        return (
            mistakes.output_gradient(formula, *self._unit(top, unit), target, self.squared, self.notation.delta_sign),
        )

    def hidden_gradient(self, layer: int, unit: int, receiver: int | None) -> tuple[Formula, ...]:
        """Return a hidden unit's gradient term. The weight to `receiver` is among the terms shown."""
        j = self.names.letter(self.names.depth)
        returned = Sum(j, self.weight(layer + 1, unit, j) * self.delta(layer + 1, j), keep=receiver)
        f, out = self.f[layer].of(unit), self.output(layer, unit)
        if not isinstance(f, Softmax):
            formula = Formula(self.delta(layer, unit), f.chained(out, returned))
            signals = returned.evaluate(), self._returned_too_late(layer, unit)
            return (mistakes.hidden_gradient(formula, *self._unit(layer, unit), *signals),)
        shares = self.before[WEIGHTS.of(layer + 1)] @ self.delta(layer + 1, j).value
        own = Var(Symbol("u", unit + 1), shares[unit], "error")
        mean = Sum("m", self.output(layer, "m") * Var(Symbol("u", "m"), shares, "error"))
        return Formula(own, returned), Formula(self.delta(layer, unit), f.chained(out, own - mean))

    def _returned_too_late(self, layer: int, unit: int) -> float | None:
        """Return what would come back to a hidden unit if plain descent had already moved the weights above it."""
        if not self.model.plain:
            return None
        above, deltas = WEIGHTS.of(layer + 1), self.deltas[layer + 1]
        changes = self.rate().evaluate() * (deltas @ self.outputs[layer][unit])
        if above in self.model.frozen:
            changes[self.model.frozen[above][unit]] = 0
        return self.notation.delta_sign * float((self.before[above][unit] + changes) @ deltas[:, self.member])

    def rate(self) -> Expr:
        """Return η, divided among the samples where they are averaged."""
        rate = Var(Symbol("η"), self.model.settings["learning_rate"])
        return rate / self._count if self.samples > 1 and self.model.averaged else rate

    def update(self, phase: Update, layer: int, source: int | None, unit: int) -> tuple[Formula, ...]:
        """Return the book's plain update of one weight, or with no source of the unit's bias."""
        if self.notation.derivatives:
            return self._descent(phase, layer, source, unit)
        name, index = parameter_at(layer, source, unit)
        sign = self.notation.sign if source is None else 1.0

        def symbol(prefix: str = "", sample: str = "") -> Symbol:
            if source is None:
                return self.names.bias(layer, unit, prefix, sample)
            return self.names.weight(layer, source, unit, prefix, sample)

        def share(member: int | slice, sample: str) -> Expr:
            rate, deltas = self.rate(), self.deltas[layer][unit, member]
            product = (-rate if sign < 0 else rate) * Var(self.names.delta(layer, unit, sample), deltas, "error")
            if source is None:
                return product
            return product * Var(self.names.output(layer - 1, source, sample), self.outputs[layer - 1][source, member])

        def of_member(result: Var, sample: str) -> Formula:
            signal = None if source is None else float(self.output(layer - 1, source).value)
            factors = self.rate().evaluate(), float(self.delta(layer, unit).value), signal
            return mistakes.change(Formula(result, share(self.member, sample)), *factors, threshold=sign < 0)

        change = Var(symbol("Δ"), sign * self.model.views(phase.change)[name][index])
        old = Var(symbol(), sign * self.before[name][index], "weight")
        new = Formula(Var(symbol(), sign * self.model.parameters[name][index], "weight"), old + change, "←")
        new = mistakes.moved(new, float(old.value), float(change.value))
        if is_frozen(self.model.frozen, name, index):
            return Formula(change, lift(0)), new
        if self.samples == 1:
            return of_member(change, ""), new
        k, number = self.notation.sample, f"[{self.member + 1}]"
        signals = 1 if source is None else self.outputs[layer - 1][source]
        rate = self.model.settings["learning_rate"] / (self.samples if self.model.averaged else 1)
        shares = sign * rate * self.deltas[layer][unit].astype(float) * signals
        own = of_member(Var(symbol("Δ", number), shares[self.member]), number)
        return own, Formula(change, Sum(k, Var(symbol("Δ", f"[{k}]"), shares), keep=self.member)), new

    def _descent(self, phase: Update, layer: int, source: int | None, unit: int) -> tuple[Formula, ...]:
        """Return a weight's ∂L/∂W, after its sample's share in a batch, and then the step against it."""
        name, index = parameter_at(layer, source, unit)
        symbol, k = self.names.parameter(name, index)[0], self.notation.sample
        old = Var(symbol, self.before[name][index], "weight")
        new = Var(symbol, self.model.parameters[name][index], "weight")
        if is_frozen(self.model.frozen, name, index):
            return (Formula(new, old, "←"),)

        def slope(value: Array | float, *sample: Index) -> Var:
            return Var(derivative(self.names.error(*sample), symbol), value, "error")

        delta = self.delta(layer, unit)
        term = delta if source is None else delta * self.output(layer - 1, source)
        share = self.samples if self.model.averaged else 1
        gradient = slope(-self.model.views(phase.descent)[name][index] / share)
        rate = Var(Symbol("η"), self.model.settings["learning_rate"])
        step = Formula(new, old - rate * gradient, "←")
        step = mistakes.descended(step, float(old.value), float(rate.value), float(gradient.value))
        if self.samples == 1:
            return mistakes.gradient(Formula(gradient, term), float(delta.value)), step
        signals = 1 if source is None else self.outputs[layer - 1][source]
        shares = self.shown_deltas(layer)[unit].astype(float) * signals
        own = mistakes.gradient(Formula(slope(shares[self.member], self.member + 1), term), float(delta.value))
        total = Sum(k, slope(shares, k), keep=self.member)
        return own, Formula(gradient, 1 / self._count * total if self.model.averaged else total), step

    def with_gradient(self, layer: int, source: int | None, unit: int) -> Weight:
        """Return the same weight or bias with its gradient, for `explain_update`."""
        count, k = self.samples, self.notation.sample
        member, sample = (slice(None), f"[{k}]") if count > 1 else (0, "")
        term: Expr = Var(self.names.delta(layer, unit, sample), self.shown_deltas(layer)[unit, member], "error")
        if source is not None:
            term *= Var(self.names.output(layer - 1, source, sample), self.outputs[layer - 1][source, member])
        total = Sum(k, term, keep=self.member) if count > 1 else term
        name, index = parameter_at(layer, source, unit)
        symbol, sign = self.names.parameter(name, index)
        return Weight(name, index, symbol, self.notation.gradient(total, sign), count, sign)
