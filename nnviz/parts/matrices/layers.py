"""A step of backpropagation as matrices."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from nnviz.core.matrices import Block, MatrixEquation, Term, backward, vector
from nnviz.core.model import Phase, State
from nnviz.core.picks import BIAS, DELTA, TARGET, UNIT, WEIGHTS, Part
from nnviz.core.text import tr
from nnviz.parts.descent.phases import Error, Forward, HiddenGradient, OutputGradient, Sample, Update
from nnviz.parts.layers.formulas import BackpropFormulas
from nnviz.parts.layers.names import LayerNames
from nnviz.parts.layers.presenter import BackpropPresenter
from nnviz.parts.matrices import dense
from nnviz.parts.matrices.dense import Descent, Parameter


def layer_parameters(names: LayerNames, layer: int) -> tuple[Parameter, Parameter]:
    """Return the weights into a layer, and its biases."""
    return (
        Parameter.weights(names.notation, partial(names.weight, layer), WEIGHTS.of(layer)),
        Parameter.biases(names.notation, partial(names.bias, layer), BIAS.of(layer)),
    )


def layer_title(layer: int) -> str:
    return tr("Layer {number}", number=layer)


@dataclass(frozen=True)
class LayerMatrices:
    """Writes as matrices the layers that `formulas` writes unit by unit."""

    formulas: BackpropFormulas[Any]

    @property
    def before(self) -> State:
        return self.formulas.before

    def unit_part(self, k: int) -> Part:
        return UNIT.of(k)

    def delta_part(self, k: int) -> Part:
        return DELTA.of(k)

    def outputs(self, k: int, batch: bool = False) -> Block:
        values = self.formulas.outputs[k]
        own = values if batch else values[:, self.formulas.member]
        return vector(partial(self.formulas.names.output, k), own, self.unit_part(k))

    def deltas(self, k: int, batch: bool = False) -> Block:
        values = self.formulas.shown_deltas(k)
        own = values if batch else values[:, self.formulas.member]
        return vector(partial(self.formulas.names.delta, k), own, self.delta_part(k), "error")

    def targets(self) -> Block:
        return vector(self.formulas.names.target, self.formulas.targets[:, self.formulas.member], TARGET)

    def net_input(self, k: int) -> tuple[MatrixEquation, Term]:
        formulas, (weights, bias) = self.formulas, layer_parameters(self.formulas.names, k)
        net = vector(partial(formulas.names.net, k), formulas.nets[k][:, formulas.member], self.unit_part(k))
        return dense.net_input(formulas.notation, self.before, [(weights, self.outputs(k - 1))], bias, net)

    def forward(self, k: int) -> list[MatrixEquation]:
        return dense.forward(self.net_input(k), self.formulas.f[k], self.outputs(k))

    def error(self) -> list[MatrixEquation]:
        formulas, k = self.formulas, self.formulas.names.depth
        own = formulas.error()[0].result, self.outputs(k), self.targets()
        return dense.loss(formulas.notation, *own, formulas.squared, formulas.f[k])

    def output_gradient(self) -> list[MatrixEquation]:
        formulas, k = self.formulas, self.formulas.names.depth
        miss = dense.miss(formulas.notation, self.outputs(k), self.targets())
        return [
            dense.gradient_terms(self.deltas(k), formulas.f[k] if formulas.squared else None, self.outputs(k), miss)
        ]

    def hidden_gradient(self, k: int) -> list[MatrixEquation]:
        above = layer_parameters(self.formulas.names, k + 1)[0].of(self.before)
        returned = backward(self.formulas.notation, above, self.deltas(k + 1))
        return [dense.gradient_terms(self.deltas(k), self.formulas.f[k], self.outputs(k), returned)]

    def update(self, phase: Update, k: int) -> list[MatrixEquation]:
        formulas, (weights, bias) = self.formulas, layer_parameters(self.formulas.names, k)
        descent = Descent(formulas.notation, formulas.model, self.before, phase, formulas.samples)
        feeds = [(weights, self.outputs(k - 1, batch=True))]
        return descent.layer(feeds, bias, self.deltas(k, batch=True), layer_title(k))

    def of(self, phase: Phase) -> list[MatrixEquation]:
        match phase:
            case Sample():
                return [MatrixEquation(self.outputs(0)), MatrixEquation(self.targets())]
            case Forward(k):
                return self.forward(k)
            case Error():
                return self.error()
            case OutputGradient():
                return self.output_gradient()
            case HiddenGradient(k):
                return self.hidden_gradient(k)
            case Update():
                return [each for k in range(self.formulas.names.depth, 0, -1) for each in self.update(phase, k)]
        return []


def backprop_matrices(presenter: BackpropPresenter) -> list[MatrixEquation]:
    return LayerMatrices(presenter.formulas).of(presenter.phase)
