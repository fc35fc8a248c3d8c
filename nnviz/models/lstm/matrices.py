"""A step of gated cells as matrices."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.markup import indexed
from nnviz.core.matrices import Applied, Block, MatrixEquation, Term, number, vector
from nnviz.core.picks import NO_PART, Part
from nnviz.core.text import tr
from nnviz.models.lstm import rule
from nnviz.models.lstm.formulas import NOTATION, PARTS, TITLES, Equations, Signal, symbol_of, tint_of
from nnviz.models.lstm.presenter import LstmPresenter
from nnviz.parts.descent.phases import Sample, Update
from nnviz.parts.matrices.dense import Descent, Parameter
from nnviz.parts.recurrent.diagram import OUTPUT_DELTA, at_time
from nnviz.parts.recurrent.matrices import OutputMatrices
from nnviz.parts.recurrent.model import columns


class _LayerEquations(Equations[MatrixEquation]):
    def value(self, name: str, time: int) -> Block:
        part = at_time(PARTS[name], max(time, 0)) if name in PARTS else NO_PART
        return vector(partial(symbol_of, name, time), self.formulas.values(name, time), part, tint_of(name))

    def line(self, name: str, time: int, expression: Term) -> MatrixEquation:
        return MatrixEquation(self.value(name, time), expression)

    def _parameter(self, part: Part) -> Parameter:
        kind = Parameter.weights if self.formulas.before[part].ndim == 2 else Parameter.biases
        return kind(NOTATION, partial(self.formulas.symbol, part), part)

    def onward(self, weights: Part, signal: Signal) -> Term:
        return self._parameter(weights).of(self.formulas.before) @ signal(self)

    def back(self, weights: Part, name: str, time: int) -> Term:
        formulas, matrix = self.formulas, self._parameter(weights).of(self.formulas.before)
        if name != "δ":
            return matrix.T @ self.value(name, time)
        terms = -formulas.output_deltas[time, :, formulas.sequence]
        return matrix.T @ vector(partial(symbol_of, name, time), terms, at_time(OUTPUT_DELTA, time), "error")

    def bias(self, part: Part) -> Term:
        return self._parameter(part).of(self.formulas.before)

    def sigmoid(self, net: Term) -> Term:
        return Applied("σ", rule.sigmoid, net)

    def tanh(self, net: Term) -> Term:
        return Applied("tanh", np.tanh, net)

    def rest(self, share: Term) -> Term:
        return number(1) - share

    def square(self, value: Term) -> Term:
        return value * value

    def update(self, phase: Update, gate: str) -> list[MatrixEquation]:
        """Return a gate's update, whose matrices have a column for each time step of each sequence."""
        formulas, (w, u, b) = self.formulas, map(self._parameter, rule.parameters_of(gate))

        def block(name: str, values: Array, sup: str = "") -> Block:
            return vector(partial(indexed, name, sup=sup), columns(values), tint=tint_of(name))

        recalled = block("h", formulas.earlier(), "[t−1]")
        if gate == "g" and not formulas.is_lstm:
            recalled = block("(r⊙h)", formulas.arrays["r"] * formulas.earlier())
        descent = Descent(NOTATION, formulas.model, formulas.before, phase, formulas.top.samples)
        deltas = block("δ", formulas.arrays["δ" + gate], gate)
        return descent.layer([(w, block("x", formulas.x)), (u, recalled)], b, deltas, tr(TITLES[gate]))


def _under(name: str, equations: list[MatrixEquation]) -> list[MatrixEquation]:
    return [replace(each, group=tr(TITLES[name])) for each in equations]


def lstm_matrices(presenter: LstmPresenter) -> list[MatrixEquation]:
    formulas = presenter.formulas
    layer, top = _LayerEquations(formulas), OutputMatrices(formulas.top)
    match phase := presenter.phase:
        case Sample():
            return [MatrixEquation(layer.value("x", time)) for time in range(min(formulas.length, 6))]
        case rule.Gates(t):
            return [each for gate in presenter.first_gates for each in _under(gate, layer.gate(gate, t))]
        case rule.Candidate(t):
            return layer.gate("g", t)
        case rule.Memory(t):
            return layer.memory(t)
        case rule.Hidden(t):
            return layer.hidden(t)
        case rule.StateGradient(t):
            lines = zip("hc", layer.state_gradient(t), strict=False)
            return [each for state, line in lines for each in _under(state, [line])]
        case rule.GateGradient(t):
            return [each for gate in formulas.gates for each in _under(gate, layer.gate_gradient(gate, t))]
        case Update():
            return [each for gate in formulas.gates for each in layer.update(phase, gate)] + top.update(phase, 2)
    return top.of(phase)
