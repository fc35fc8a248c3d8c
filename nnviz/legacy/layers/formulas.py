"""The formulas of one backpropagation step, for one sample of its batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, lift
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Index, Symbol, at
from nnviz.core.model import State
from nnviz.legacy.activations import Activation, Softmax
from nnviz.legacy.dense import Layer
from nnviz.legacy.descent import Descending, Weight
from nnviz.legacy.descent.outputs import shifted, sigmoid_cross_entropy, softmax_saturated, squared_error
from nnviz.legacy.layers import mistakes as slips
from nnviz.legacy.layers.names import Notation
from nnviz.legacy.losses import Loss, Squared

M = TypeVar("M", bound=Descending, covariant=True)


@dataclass(frozen=True)
class Working(Generic[M]):
    model: M
    layers: Mapping[int, Layer]  # by number: all of a perceptron's, or those at the top of another network
    loss: Loss
    targets: Array
    member: int
    names: Notation
    before: State

    @property
    def squared(self) -> bool:
        return isinstance(self.loss, Squared)

    @property
    def top(self) -> Layer:
        return self.layers[self.names.depth]

    @property
    def samples(self) -> int:
        return self.targets.shape[1]

    def outputs(self, layer: int) -> Array:
        return self.layers[layer].outputs if layer in self.layers else self.layers[layer + 1].inputs[:-1]

    def output(self, layer: int, unit: Index) -> Var:
        return Var(self.names.output(layer, unit), self.outputs(layer)[at(unit), self.member])

    def target(self, unit: Index) -> Var:
        return Var(self.names.target(unit), self.targets[at(unit), self.member])

    def delta(self, layer: int, unit: Index) -> Var:
        values = self.layers[layer].delta
        return Var(self.names.delta(layer, unit), values[at(unit), self.member], "error")

    def weight(self, layer: int, source: Index, unit: Index) -> Var:
        values = self.before[f"weights_{layer}"][at(source), at(unit)]
        return Var(self.names.weight(layer, source, unit), values, "weight")

    def bias(self, layer: int, unit: Index) -> Var:
        return Var(self.names.bias(layer, unit), self.names.sign * self.before[f"bias_{layer}"][at(unit)])

    def received(self, layer: int, unit: Index) -> Var:
        """Duda's net includes the bias; Zhou's α and β come before the threshold."""
        net = self.layers[layer].net[at(unit), self.member].astype(float)
        return Var(self.names.net(layer, unit), net + self.bias(layer, unit).value if self.names.zhou else net)

    def net(self, layer: int, unit: Index) -> Expr:
        received = self.received(layer, unit)
        return received - self.bias(layer, unit) if self.names.zhou else received

    def _shifted(self, layer: int, unit: Index) -> Expr:
        return shifted(self.net(layer, unit), self.layers[layer].net[:, self.member])

    def forward(self, layer: int, unit: int, source: int | None) -> tuple[Formula, ...]:
        i = self.names.letter(layer - 1)
        weighted: Expr = Sum(i, self.weight(layer, i, unit) * self.output(layer - 1, i), keep=source)
        if not self.names.zhou:
            weighted += self.bias(layer, unit)
        activation = self.layers[layer].activation.of(unit)
        if isinstance(activation, Softmax):
            everyone = Sum("m", activation.formula(self._shifted(layer, "m")), keep=unit)
            squashed = activation.formula(self._shifted(layer, unit)) / everyone
        else:
            squashed = activation.formula(self.net(layer, unit))
        bias, zhou = float(self.bias(layer, unit).value), self.names.zhou
        return (
            slips.received(Formula(self.received(layer, unit), weighted), bias, zhou),
            slips.squashed(Formula(self.output(layer, unit), squashed), *self._unit(layer, unit)[:2], bias * zhou),
        )

    def _unit(self, layer: int, unit: int) -> tuple[Activation, float, float]:
        """Its activation, net input and output."""
        held, place = self.layers[layer], (unit, self.member)
        return self.layers[layer].activation.of(unit), float(held.net[place]), float(held.outputs[place])

    def _sample_error(self) -> Expr:
        top = self.names.depth
        j = self.names.letter(top)
        y, t = self.output(top, j), self.target(j)
        if self.squared:
            return squared_error(j, y, t, self.names.zhou)
        if isinstance(self.top.activation, Softmax):
            if softmax_saturated(self.top.net[:, self.member]):
                return call("ln", Sum(j, call("exp", self._shifted(top, j)))) - Sum(j, t * self._shifted(top, j))
            if t.value.max() == 1:
                return -call("ln", self.output(top, int(t.value.argmax())))
            return -Sum(j, t * call("ln", y))
        return sigmoid_cross_entropy(j, y, t, self.net(top, j))

    def error(self) -> tuple[Formula, ...]:
        errors = self.loss.errors(self.top, self.targets)
        name = self.names.error(self.member + 1) if len(errors) > 1 else self.names.error()
        own = slips.error(Formula(Var(name, errors[self.member], "error"), self._sample_error()), self.squared)
        if len(errors) == 1:
            return (own,)
        k = self.names.sample_letter
        total = Sum(k, Var(self.names.error(k), errors, "error"), keep=self.member)
        mean = self.model.settings["reduction"] == "mean"
        whole = Var(self.names.error(), errors.mean() if mean else errors.sum(), "error")
        return own, Formula(whole, 1 / self._count * total if mean else total)

    @property
    def _count(self) -> Var:
        return Var(Symbol("m" if self.names.zhou else "n"), self.samples)

    def output_gradient(self, unit: int) -> tuple[Formula, ...]:
        top = self.names.depth
        signal = self.target(unit) - self.output(top, unit)
        if self.squared:
            activation = self.top.activation.of(unit)
            if isinstance(activation, Softmax):
                signal -= Sum("m", self.output(top, "m") * (self.target("m") - self.output(top, "m")))
            signal = activation.chained(self.output(top, unit), signal)
        formula, target = Formula(self.delta(top, unit), signal), float(self.target(unit).value)
        return (slips.output_gradient(formula, *self._unit(top, unit), target, self.squared),)

    def hidden_gradient(self, layer: int, unit: int, receiver: int | None) -> tuple[Formula, ...]:
        j = self.names.letter(self.names.depth)
        returned = Sum(j, self.weight(layer + 1, unit, j) * self.delta(layer + 1, j), keep=receiver)
        activation, out = self.layers[layer].activation.of(unit), self.output(layer, unit)
        if not isinstance(activation, Softmax):
            formula = Formula(self.delta(layer, unit), activation.chained(out, returned))
            signals = returned.evaluate(), self._returned_too_late(layer, unit)
            return (slips.hidden_gradient(formula, *self._unit(layer, unit), *signals),)
        shares = self.before[f"weights_{layer + 1}"] @ self.delta(layer + 1, j).value
        own = Var(Symbol("u", unit + 1), shares[unit], "error")
        mean = Sum("m", self.output(layer, "m") * Var(Symbol("u", "m"), shares, "error"))
        return Formula(own, returned), Formula(self.delta(layer, unit), activation.chained(out, own - mean))

    def _returned_too_late(self, layer: int, unit: int) -> float | None:
        """What would come back to a hidden unit if plain descent had already moved the weights above it."""
        if not self.model.plain:
            return None
        name, deltas = f"weights_{layer + 1}", self.layers[layer + 1].delta
        changes = self.rate().evaluate() * (deltas @ self.outputs(layer)[unit])
        if name in self.model.frozen:
            changes[self.model.frozen[name][unit]] = 0
        return float((self.before[name][unit] + changes) @ deltas[:, self.member])

    def rate(self) -> Expr:
        rate = Var(Symbol("η"), self.model.settings["learning_rate"])
        return rate / self._count if self.samples > 1 and self.model.averaged() else rate

    def update(self, layer: int, source: int | None, unit: int) -> tuple[Formula, ...]:
        """Of one weight, or of the unit's bias where there is no source."""
        name, index = (f"bias_{layer}", (unit,)) if source is None else (f"weights_{layer}", (source, unit))
        sign = self.names.sign if source is None else 1.0

        def symbol(prefix: str = "", sample: str = "") -> Symbol:
            if source is None:
                return self.names.bias(layer, unit, prefix, sample)
            return self.names.weight(layer, source, unit, prefix, sample)

        def part(member: int | slice, sample: str) -> Expr:
            rate, deltas = self.rate(), self.layers[layer].delta[unit, member]
            product = (-rate if sign < 0 else rate) * Var(self.names.delta(layer, unit, sample), deltas, "error")
            if source is None:
                return product
            return product * Var(self.names.output(layer - 1, source, sample), self.outputs(layer - 1)[source, member])

        def asked(result: Var, sample: str) -> Formula:
            signal = None if source is None else float(self.output(layer - 1, source).value)
            factors = self.rate().evaluate(), float(self.delta(layer, unit).value), signal
            return slips.change(Formula(result, part(self.member, sample)), *factors, threshold=sign < 0)

        change = Var(symbol("Δ"), sign * self.model.views(self.model.descent.change)[name][index])
        old = Var(symbol(), sign * self.before[name][index], "weight")
        new = Formula(Var(symbol(), sign * self.model.parameters[name][index], "weight"), old + change, "←")
        new = slips.moved(new, float(old.value), float(change.value))
        if is_frozen(self.model.frozen, name, index):
            return Formula(change, lift(0)), new
        if self.samples == 1:
            return asked(change, ""), new
        k, number = self.names.sample_letter, f"[{self.member + 1}]"
        parts = part(slice(None), k).evaluate()
        own = asked(Var(symbol("Δ", number), parts[self.member]), number)
        return own, Formula(change, Sum(k, Var(symbol("Δ", f"[{k}]"), parts), keep=self.member)), new

    def learner(self, layer: int, source: int | None, unit: int) -> Weight:
        """The same weight or bias with its gradient, for an optimiser to explain."""
        count, k = self.samples, self.names.sample_letter
        member, sample = (slice(None), f"[{k}]") if count > 1 else (0, "")
        term: Expr = Var(self.names.delta(layer, unit, sample), self.layers[layer].delta[unit, member], "error")
        if source is not None:
            term *= Var(self.names.output(layer - 1, source, sample), self.outputs(layer - 1)[source, member])
        total = Sum(k, term, keep=self.member) if count > 1 else term
        if source is not None:
            return Weight(f"weights_{layer}", (source, unit), self.names.weight(layer, source, unit), -total, count)
        gradient = total if self.names.zhou else -total
        return Weight(f"bias_{layer}", (unit,), self.names.bias(layer, unit), gradient, count, self.names.sign)
