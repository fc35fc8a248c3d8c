"""Batch normalisation, dropout and residual links as matrices."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.markup import Symbol, Tint
from nnviz.core.matrices import Block, MatrixEquation, Term, backward, vector
from nnviz.core.model import Phase
from nnviz.core.picks import UNIT, Part
from nnviz.core.text import tr
from nnviz.parts.descent.phases import Forward, Update
from nnviz.parts.layers.block_formulas import BlockFormulas
from nnviz.parts.layers.block_presenter import BlockPresenter
from nnviz.parts.layers.blocks import EPSILON, SCALE, SHIFT, Drop, Normalise, NormalisedGradient, SendBack, Skip, Weigh
from nnviz.parts.matrices import dense
from nnviz.parts.matrices.dense import Descent, Parameter
from nnviz.parts.matrices.layers import LayerMatrices, backprop_matrices, layer_parameters, layer_title


@dataclass(frozen=True)
class BlockMatrices(LayerMatrices):
    block: BlockFormulas

    def _column(self, symbol: str | Callable[[int, Any], Symbol], k: int, values: Array, tint: Tint = "") -> Block:
        """Return the sample's column of units × samples, or the one column that all samples share."""
        entry = partial(self.block.symbol, symbol, k) if isinstance(symbol, str) else partial(symbol, k)
        return vector(entry, values[:, min(self.formulas.member, values.shape[1] - 1)], UNIT.of(k), tint)

    def _parameter(self, part: Part) -> Parameter:
        return Parameter(part, lambda values: vector(partial(self.block.parameter_symbol, part), values, part))

    def _activated(self, k: int) -> Block:
        return self._column(self.block.activated_symbol, k, self.block.found(Forward, k).outputs)

    def _kept(self, k: int) -> Block:
        return self._column(self.block.kept_symbol, k, self.block.kept(k))

    def _q(self, k: int) -> Block:
        return self._column("q", k, self.block.found(Normalise, k).q)

    def _precision(self, k: int) -> Block:
        return self._column("ρ", k, 1 / np.sqrt(self.block.found(Normalise, k).variance + EPSILON))

    def _u(self, k: int) -> Block:
        return self._column("u", k, self.block.signed(self.block.found(SendBack, k).u), "error")

    def _masked(self, k: int, signal: Term) -> Term:
        r = self._column("r", k, self.block.found(Drop, k).r)
        return dense.through_dropout(signal, r, self.block.blocks.p)

    def _terms(self, k: int) -> Array:
        return self.block.signed(self.block.found(NormalisedGradient, k).delta)

    def _normalise(self, phase: Normalise) -> list[MatrixEquation]:
        k = phase.layer
        net = self.net_input(k)[1]
        standardised = self._precision(k) * (net - self._column("μ", k, phase.mean))
        note = tr("μ holds each unit's mean, and ρ is 1 over the square root of its variance plus 0.00001.")
        return [MatrixEquation(self._q(k), standardised, note=note)]

    def _activate(self, phase: Forward) -> list[MatrixEquation]:
        k = phase.layer
        if not self.block.blocks.normalises:
            return dense.forward(self.net_input(k), self.formulas.f[k], self._activated(k))
        net = self._column(self.block.net_symbol, k, phase.net)
        scale, shift = (self._parameter(part.of(k)).of(self.before) for part in (SCALE, SHIFT))
        scaled = MatrixEquation(net, scale * self._q(k) + shift)
        return dense.forward((scaled, net), self.formulas.f[k], self._activated(k))

    def _send_back(self, k: int) -> MatrixEquation:
        above = layer_parameters(self.formulas.names, k + 1)[0].of(self.before)
        returned = backward(self.formulas.notation, above, self.deltas(k + 1))
        return MatrixEquation(self._u(k), returned + self._u(k + 1) if k + 1 in self.block.blocks.skips else returned)

    def _through_activation(self, k: int, result: Block) -> MatrixEquation:
        signal = self._masked(k, self._u(k)) if self.block.drops else self._u(k)
        return dense.gradient_terms(result, self.formulas.f[k], self._activated(k), signal)

    def hidden_gradient(self, k: int) -> list[MatrixEquation]:
        if not self.block.blocks.normalises:
            return [self._through_activation(k, self.deltas(k))]
        terms, q = self._terms(k), self.block.found(Normalise, k).q
        by_mean = self._column("A", k, terms.mean(1, keepdims=True), "error")
        by_variance = self._column("B", k, (terms * q).mean(1, keepdims=True), "error")
        paths = self._column(self.block.delta_symbol, k, terms, "error") - by_mean - self._q(k) * by_variance
        gain = self._parameter(SCALE.of(k)).of(self.before) * self._precision(k)
        note = tr("A and B are means over the batch: of the gradient terms, and of their products with q.")
        return [MatrixEquation(self.deltas(k), gain * paths, note=note)]

    def update(self, phase: Update, k: int) -> list[MatrixEquation]:
        equations, formulas = super().update(phase, k), self.formulas
        if k not in self.block.blocks.units:
            return equations
        descent = Descent(formulas.notation, formulas.model, self.before, phase, formulas.samples)
        terms = vector(partial(self.block.delta_symbol, k), self._terms(k), tint="error")
        q = vector(partial(self.block.symbol, "q", k), self.block.found(Normalise, k).q)
        for part, shares, title in ((SCALE, terms * q, tr("Scales")), (SHIFT, terms, tr("Shifts"))):
            own = descent.per_unit(self._parameter(part.of(k)), shares)
            equations += [replace(each, group=f"{layer_title(k)} · {title}") for each in own]
        return equations

    def of(self, phase: Phase) -> list[MatrixEquation]:
        match phase:
            case Weigh(k):
                return [self.net_input(k)[0]]
            case Normalise():
                return self._normalise(phase)
            case Forward(k) if k in self.block.blocks.hidden:
                return self._activate(phase)
            case Drop(k):
                return [MatrixEquation(self._kept(k), self._masked(k, self._activated(k)))]
            case Skip(k):
                return [MatrixEquation(self.outputs(k), self.outputs(k - 1) + self._kept(k))]
            case SendBack(k):
                return [self._send_back(k)]
            case NormalisedGradient(k):
                return [self._through_activation(k, self._column(self.block.delta_symbol, k, self._terms(k), "error"))]
        return super().of(phase)


def block_matrices(presenter: BlockPresenter) -> list[MatrixEquation]:
    if not presenter.model.blocks:
        return backprop_matrices(presenter)
    return BlockMatrices(presenter.formulas, presenter.block).of(presenter.phase)
