"""An Elman network's step as matrices. Square brackets above a letter hold its time step."""

from functools import partial, reduce
from operator import add

from nnviz.core.arrays import Array
from nnviz.core.matrices import Block, MatrixEquation, backward, vector
from nnviz.core.picks import DELTA, HIDDEN, INPUT, Part
from nnviz.models.elman import rule
from nnviz.models.elman.diagram import CONTEXT
from nnviz.models.elman.formulas import ElmanFormulas
from nnviz.models.elman.presenter import ElmanPresenter
from nnviz.models.elman.rule import CONTEXT_WEIGHTS, INPUT_WEIGHTS
from nnviz.parts.descent.phases import Sample, Update
from nnviz.parts.matrices import dense
from nnviz.parts.matrices.dense import Descent, Parameter
from nnviz.parts.matrices.layers import layer_parameters, layer_title
from nnviz.parts.recurrent.diagram import OUTPUT_DELTA, at_time
from nnviz.parts.recurrent.formulas import when
from nnviz.parts.recurrent.matrices import OutputMatrices
from nnviz.parts.recurrent.model import OUTPUT_WEIGHTS, columns

_SENDERS = {INPUT_WEIGHTS: INPUT, CONTEXT_WEIGHTS: CONTEXT, OUTPUT_WEIGHTS: HIDDEN}


class _Recurrent:
    def __init__(self, formulas: ElmanFormulas) -> None:
        self.formulas, self.names, self.notation = formulas, formulas.names, formulas.names.notation
        self.weights = {
            name: Parameter.weights(self.notation, partial(formulas.symbol, name), name) for name in _SENDERS
        }
        self.bias = layer_parameters(self.names, 1)[1]

    def _at(self, values: Array, time: int) -> Array:
        return values[time, :, self.formulas.sequence]

    def signals(self, name: Part, time: int) -> Block:
        """Return what a matrix of weights multiplies at this time step."""
        entry = partial(self.formulas.signal_symbol, name, sample=when(time))
        return vector(entry, self._at(self.formulas.signals[name], time), at_time(_SENDERS[name], time))

    def deltas(self, layer: int, time: int) -> Block:
        values, part = (self.formulas.deltas, DELTA) if layer == 1 else (self.formulas.output_deltas, OUTPUT_DELTA)
        entry = partial(self.names.delta, layer, sample=when(time))
        return vector(entry, self.notation.delta_sign * self._at(values, time), at_time(part, time), "error")

    def copy(self, time: int) -> MatrixEquation:
        return MatrixEquation(
            self.signals(CONTEXT_WEIGHTS, time), self.signals(OUTPUT_WEIGHTS, time - 1) if time else None
        )

    def forward(self, time: int) -> list[MatrixEquation]:
        feeds = [(self.weights[name], self.signals(name, time)) for name in (INPUT_WEIGHTS, CONTEXT_WEIGHTS)]
        net = vector(partial(self.names.net, 1), self._at(self.formulas.nets, time), at_time(HIDDEN, time))
        total = dense.net_input(self.notation, self.formulas.before, feeds, self.bias, net)
        return dense.forward(total, self.formulas.model.f, self.signals(OUTPUT_WEIGHTS, time))

    def backward(self, time: int) -> MatrixEquation:
        formulas, senders = self.formulas, []
        if formulas.has_target(time):
            senders.append((OUTPUT_WEIGHTS, self.deltas(2, time)))
        if formulas.returns(time):
            senders.append((CONTEXT_WEIGHTS, self.deltas(1, time + 1)))
        returned = [backward(self.notation, self.weights[name].of(formulas.before), terms) for name, terms in senders]
        states = self.signals(OUTPUT_WEIGHTS, time)
        return dense.gradient_terms(self.deltas(1, time), formulas.model.f, states, reduce(add, returned))

    def update(self, phase: Update) -> list[MatrixEquation]:
        """Return the hidden layer's update, whose matrices have a column for each time step of each sequence."""
        formulas = self.formulas
        feeds = [
            (
                self.weights[name],
                vector(partial(formulas.signal_symbol, name, sample=""), columns(formulas.signals[name])),
            )
            for name in (INPUT_WEIGHTS, CONTEXT_WEIGHTS)
        ]
        deltas = vector(partial(self.names.delta, 1), self.notation.delta_sign * columns(formulas.deltas), tint="error")
        descent = Descent(self.notation, formulas.model, formulas.before, phase, formulas.top.samples)
        return descent.layer(feeds, self.bias, deltas, layer_title(1))


def elman_matrices(presenter: ElmanPresenter) -> list[MatrixEquation]:
    recurrent, top = _Recurrent(presenter.formulas), OutputMatrices(presenter.formulas.top)
    match phase := presenter.phase:
        case Sample():
            return [MatrixEquation(recurrent.signals(INPUT_WEIGHTS, time)) for time in range(min(len(phase.x), 6))]
        case rule.Copy(time):
            return [recurrent.copy(time)]
        case rule.Hidden(time):
            return recurrent.forward(time)
        case rule.HiddenGradient(time):
            return [recurrent.backward(time)]
        case Update():
            return recurrent.update(phase) + top.update(phase, 2)
    return top.of(phase)
