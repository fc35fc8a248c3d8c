"""The dense layers of a convolutional network as matrices. The maps below the first of them are read as one column."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.markup import Index, Symbol, indexed
from nnviz.core.matrices import Block, MatrixEquation, Term, backward, vector, weight_matrix
from nnviz.core.picks import BIAS, DELTA, NO_PART, WEIGHTS, Part, Pick
from nnviz.maths.activations import Softmax
from nnviz.models.cnn import rule
from nnviz.models.cnn.close_ups import KERNEL
from nnviz.models.cnn.diagram import CELL
from nnviz.models.cnn.presenter import CNNPresenter
from nnviz.parts.descent.phases import Update
from nnviz.parts.layers.blocks import Drop
from nnviz.parts.matrices import dense
from nnviz.parts.matrices.dense import Descent, Parameter
from nnviz.parts.matrices.layers import layer_title


class _DenseLayers:
    def __init__(self, presenter: CNNPresenter) -> None:
        self.presenter, self.formulas, self.notation = presenter, presenter.formulas, presenter.notation
        self.model = presenter.model
        self.numbers = [layer.number for layer in self.model.layers if layer.kind in ("dense", "softmax")]
        self.found = {phase.layer: phase for phase in presenter.phases if isinstance(phase, rule.Forward)}

    def _entry(self, letter: str, k: int) -> Callable[[Index], Symbol]:
        return partial(indexed, letter, sup=f"({k})" if k else "")

    def _cells(self, letter: str, k: int, maps: Array, part: Part) -> Block:
        """Return a layer's maps as a column, whose entries pick their cells."""
        column = vector(self._entry(letter, k), maps.ravel(), tint="error" if part == DELTA else "")
        return replace(column, pick=lambda r, _: Pick(part.of(k), tuple(map(int, np.unravel_index(r, maps.shape)))))

    def _letter(self, k: int) -> str:
        return self.formulas.output(k, (0, 0, 0)).symbol.base

    def outputs(self, k: int) -> Block:
        return self._cells(self._letter(k), k, self.formulas.outputs(k), CELL)

    def activations(self, k: int) -> Block:
        return self._cells("o", k, self.formulas.activations(k), CELL) if k in self.model.dropping else self.outputs(k)

    def through_dropout(self, k: int, signal: Term) -> Term:
        if k not in self.formulas.drops:
            return signal
        r = vector(self._entry("r", k), self.formulas.drops[k].r[:, self.formulas.member])
        return dense.through_dropout(signal, r, self.model.p)

    def deltas(self, k: int) -> Block:
        return self._cells(self.notation.output.delta, k, self.formulas.deltas(k), DELTA)

    def weights(self, k: int) -> Parameter:
        notation, source = self.notation, self.formulas.layer(k).source

        def entry(i: Index, unit: Index) -> Symbol:
            return indexed(notation.output.weight, *notation.ends(i, unit), sup=f"({k})")

        def pick(r: int, c: int) -> Pick:
            i, unit = (r, c) if notation.source_first else (c, r)
            below, row, column = map(int, np.unravel_index(i, source))
            return Pick(KERNEL.of(k), (unit * source[0] + below, row, column))

        return Parameter(
            WEIGHTS.of(k), lambda values: replace(weight_matrix(notation, entry, NO_PART, values), pick=pick)
        )

    def bias(self, k: int) -> Parameter:
        return Parameter.biases(self.notation, self._entry("θ" if self.notation.thresholds else "b", k), BIAS.of(k))

    def forward(self, k: int) -> list[MatrixEquation]:
        nets = self.found[k].net.reshape(*self.formulas.layer(k).shape, -1)[..., self.formulas.member]
        feeds, net = [(self.weights(k), self.outputs(k - 1))], self._cells(self.notation.net, k, nets, CELL)
        total = dense.net_input(self.notation, self.formulas.before, feeds, self.bias(k), net, apart=False)
        f = Softmax() if self.formulas.layer(k).kind == "softmax" else self.model.activation
        return dense.forward(total, f, self.activations(k))

    def error(self) -> MatrixEquation:
        k = self.model.depth
        y = vector(partial(indexed, self.notation.target), self.formulas.batch.y[:, self.formulas.member])
        return MatrixEquation(self.deltas(k), dense.miss(self.notation, self.outputs(k), y))

    def backward(self, k: int) -> MatrixEquation:
        returned = backward(self.notation, self.weights(k + 1).of(self.formulas.before), self.deltas(k + 1))
        return dense.gradient_terms(
            self.deltas(k), self.model.f[k], self.activations(k), self.through_dropout(k, returned)
        )

    def update(self, phase: Update, k: int) -> list[MatrixEquation]:
        count = len(self.formulas.batch.rows)
        x = vector(self._entry(self._letter(k - 1), k - 1), self.formulas.batch_outputs(k - 1).reshape(-1, count))
        terms = self.formulas.batch_deltas(k).reshape(-1, count)
        deltas = vector(self._entry(self.notation.output.delta, k), terms, tint="error")
        descent = Descent(self.notation, self.model, self.formulas.before, phase, count)
        return descent.layer([(self.weights(k), x)], self.bias(k), deltas, layer_title(k))


def cnn_matrices(presenter: CNNPresenter) -> list[MatrixEquation]:
    layers = _DenseLayers(presenter)
    match phase := presenter.phase:
        case rule.Forward(k) if k in layers.numbers:
            return layers.forward(k)
        case Drop(k):
            return [MatrixEquation(layers.outputs(k), layers.through_dropout(k, layers.activations(k)))]
        case rule.Error() if presenter.model.depth in layers.numbers:
            return [layers.error()]
        case rule.Backward(k) if k + 1 in layers.numbers:
            return [layers.backward(k)]
        case Update():
            return [equation for k in reversed(layers.numbers) for equation in layers.update(phase, k)]
    return []
