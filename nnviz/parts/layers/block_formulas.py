"""The formulas of batch normalisation, dropout and residual links, for one unit and one sample of the batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, Tint, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import Part
from nnviz.core.text import tr
from nnviz.parts.descent.formulas import Weight
from nnviz.parts.descent.phases import Forward
from nnviz.parts.layers.blocks import (
    EPSILON,
    SCALE,
    SHIFT,
    TRACKING,
    Blocks,
    Drop,
    Normalise,
    NormalisedGradient,
    SendBack,
    Skip,
)
from nnviz.parts.layers.formulas import BackpropFormulas

P = TypeVar("P", bound=Phase)
LETTERS = {SCALE.kind: "c", SHIFT.kind: "d"}  # the usual γ and β are Zhou's threshold and net input


def through_dropout(signal: Expr, r: Var, p: float) -> Expr:
    return r * signal / (1 - Var(Symbol("p"), p))


def say_dropout(r: Array) -> str:
    """Return the sentence on one sample's dropout, given which units it keeps."""
    return tr(
        "Each unit is dropped (r = 0) with probability p; for this sample, {count} of {total} are. Dividing by "
        "1 − p keeps the expected output, so prediction drops nothing and needs no correction.",
        count=np.count_nonzero(~r),
        total=len(r),
    )


@dataclass(frozen=True)
class BlockFormulas:
    """In `layers`, a layer's net inputs are its weighted sums, and its outputs are what it passes on."""

    layers: BackpropFormulas[Any]
    blocks: Blocks
    phases: Sequence[Phase]
    drops: bool  # in this step

    def found(self, kind: type[P], k: int) -> P:
        return next(phase for phase in self.phases if isinstance(phase, kind) and getattr(phase, "layer", 0) == k)

    # Symbols

    def symbol(self, letter: str, k: int, unit: Index, sample: str = "") -> Symbol:
        return indexed(letter, unit, sup=(f"({k})" if len(self.blocks.hidden) > 1 else "") + sample)

    def net_symbol(self, k: int, unit: Index) -> Symbol:
        return self.symbol(self.layers.notation.hidden.net + "′", k, unit)

    def delta_symbol(self, k: int, unit: Index, sample: str = "") -> Symbol:
        return self.symbol(self.layers.notation.hidden.delta + "′", k, unit, sample)

    def activated_symbol(self, k: int, unit: Index) -> Symbol:
        changed = self.drops or k in self.blocks.skips
        return self.symbol("o", k, unit) if changed else self.layers.names.output(k, unit)

    def kept_symbol(self, k: int, unit: Index) -> Symbol:
        if not self.drops:
            return self.activated_symbol(k, unit)
        return self.symbol("o′", k, unit) if k in self.blocks.skips else self.layers.names.output(k, unit)

    def parameter_symbol(self, part: Part, unit: Index) -> Symbol:
        return self.symbol(LETTERS[part.kind], part.layer, unit)

    # Numbers

    def _own(self, symbol: Symbol, values: Array, unit: int, tint: Tint = "") -> Var:
        return Var(symbol, values[unit, self.layers.member], tint)

    def signed(self, values: Array) -> Array:
        """Return what travels back, with the notation's sign."""
        return self.layers.notation.delta_sign * values + 0.0

    def kept(self, k: int) -> Array:
        """Return a layer's activations after any dropout."""
        return self.found(Drop, k).outputs if self.drops else self.found(Forward, k).outputs

    def _parameter(self, part: Part, unit: int) -> Var:
        return Var(self.parameter_symbol(part, unit), self.layers.before[part][unit], "weight")

    def _activated(self, k: int, unit: int) -> Var:
        return self._own(self.activated_symbol(k, unit), self.found(Forward, k).outputs, unit)

    def _mean(self, k: int, unit: int) -> Var:
        return Var(self.symbol("μ", k, unit), self.found(Normalise, k).mean[unit, 0])

    def _variance(self, k: int, unit: int) -> Var:
        return Var(self.symbol("Var", k, unit), self.found(Normalise, k).variance[unit, 0])

    def _sigma(self, k: int, unit: int) -> Expr:
        return call("sqrt", self._variance(k, unit) + EPSILON)

    def _q(self, k: int, unit: int) -> Var:
        return self._own(self.symbol("q", k, unit), self.found(Normalise, k).q, unit)

    def _u(self, k: int, unit: int) -> Var:
        return self._own(self.symbol("u", k, unit), self.signed(self.found(SendBack, k).u), unit, "error")

    def _masked(self, k: int, unit: int, signal: Expr) -> Expr:
        r = self._own(self.symbol("r", k, unit), self.found(Drop, k).r, unit)
        return through_dropout(signal, r, self.blocks.p)

    @property
    def _each(self) -> str:
        return f"[{self.layers.notation.sample}]"

    @property
    def _count(self) -> Var:
        return Var(Symbol(self.layers.notation.count), self.layers.samples)

    def _total(self, term: Expr) -> Expr:
        return Sum(self.layers.notation.sample, term, keep=self.layers.member)

    def _batch_terms(self, k: int, unit: int) -> tuple[Var, Var]:
        """Return the unit's gradient term after normalisation, and its standardised sum, for every sample."""
        deltas = self.signed(self.found(NormalisedGradient, k).delta[unit])
        q = Var(self.symbol("q", k, unit, self._each), self.found(Normalise, k).q[unit])
        return Var(self.delta_symbol(k, unit, self._each), deltas, "error"), q

    # Forward

    def _sums(self, k: int, unit: int, member: int | slice, sample: str = "") -> Var:
        """Return what is normalised. Zhou's net input has yet to lose its threshold, so the difference is named s."""
        notation = self.layers.notation
        name = self.symbol("s", k, unit) if notation.thresholds else self.layers.names.net(k, unit)
        return Var(Symbol(name.base, name.sub, sup=name.sup + sample), self.layers.nets[k][unit, member])

    def weigh(self, k: int, unit: int, source: int | None) -> tuple[Formula, ...]:
        received = self.layers.forward(k, unit, source)[0]
        if not self.layers.notation.thresholds:
            return (received,)
        return received, Formula(self._sums(k, unit, self.layers.member), self.layers.net(k, unit))

    def normalise(self, k: int, unit: int, training: bool) -> tuple[Formula, ...]:
        mean, each = self._mean(k, unit), self._sums(k, unit, slice(None), self._each)
        own = self._sums(k, unit, self.layers.member)
        standardised = Formula(self._q(k, unit), (own - mean) / self._sigma(k, unit))
        if not training:
            return (standardised,)
        return (
            Formula(mean, 1 / self._count * self._total(each)),
            Formula(self._variance(k, unit), 1 / self._count * self._total((each - mean) ** 2)),
            standardised,
        )

    def activate(self, k: int, unit: int, source: int | None) -> tuple[Formula, ...]:
        f, out = self.layers.f[k].of(unit), self._activated(k, unit)
        if not self.blocks.normalises:
            return self.layers.forward(k, unit, source)[0], Formula(out, f.formula(self.layers.net(k, unit)))
        net = self._own(self.net_symbol(k, unit), self.found(Forward, k).net, unit)
        scaled = self._parameter(SCALE.of(k), unit) * self._q(k, unit) + self._parameter(SHIFT.of(k), unit)
        return Formula(net, scaled), Formula(out, f.formula(net))

    def drop(self, k: int, unit: int) -> Formula:
        kept = self._own(self.kept_symbol(k, unit), self.kept(k), unit)
        return Formula(kept, self._masked(k, unit, self._activated(k, unit)))

    def skip(self, k: int, unit: int) -> Formula:
        total = self._own(self.layers.names.output(k, unit), self.found(Skip, k).outputs, unit)
        kept = self._own(self.kept_symbol(k, unit), self.kept(k), unit)
        return Formula(total, self.layers.output(k - 1, unit) + kept)

    # Backward

    def send_back(self, k: int, unit: int, receiver: int | None) -> Formula:
        layers = self.layers
        j = layers.names.letter(layers.names.depth)
        returned: Expr = Sum(j, layers.weight(k + 1, unit, j) * layers.delta(k + 1, j), keep=receiver)
        if k + 1 in self.blocks.skips:
            returned += self._u(k + 1, unit)
        return Formula(self._u(k, unit), returned)

    def through_activation(self, k: int, unit: int) -> Formula:
        signal = self._masked(k, unit, self._u(k, unit)) if self.drops else self._u(k, unit)
        result = self.layers.delta(k, unit)
        if self.blocks.normalises:
            deltas = self.signed(self.found(NormalisedGradient, k).delta)
            result = self._own(self.delta_symbol(k, unit), deltas, unit, "error")
        return Formula(result, self.layers.f[k].of(unit).chained(self._activated(k, unit), signal))

    def through_normalisation(self, k: int, unit: int) -> tuple[Formula, ...]:
        (deltas, q), own = self._batch_terms(k, unit), self.through_activation(k, unit).result
        by_mean = Var(self.symbol("A", k, unit), deltas.value.mean(), "error")
        by_variance = Var(self.symbol("B", k, unit), (deltas.value * q.value).mean(), "error")
        gain = self._parameter(SCALE.of(k), unit) / self._sigma(k, unit)
        return (
            Formula(by_mean, 1 / self._count * self._total(deltas)),
            Formula(by_variance, 1 / self._count * self._total(deltas * q)),
            Formula(self.layers.delta(k, unit), gain * (own - by_mean - self._q(k, unit) * by_variance)),
        )

    def track(self, k: int, unit: int) -> tuple[Formula, ...]:
        place, m = self.blocks.units[k].start + unit, self._count
        latest = self._mean(k, unit), m / (m - 1) * self._variance(k, unit)
        states = self.layers.before["running_statistics"], self.blocks.running
        formulas = []
        for row, letter in enumerate(("M", "S")):
            old, new = (Var(self.symbol(letter, k, unit), state[row, place]) for state in states)
            formulas.append(Formula(new, (1 - TRACKING) * old + TRACKING * latest[row], "←"))
        return tuple(formulas)

    def with_gradient(self, part: Part, unit: int) -> Weight:
        """Return a scale or a shift with its gradient, for `explain_update`."""
        deltas, q = self._batch_terms(part.layer, unit)
        gradient = self.layers.notation.gradient(self._total(deltas * q if part.kind == SCALE else deltas))
        return Weight(part, (unit,), self.parameter_symbol(part, unit), gradient, self.layers.samples)
