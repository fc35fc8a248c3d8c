"""One machine's step, worded by the RBM's own presenter and drawn in its place in the stack."""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil, sqrt

import numpy as np

from nnviz.core.expression import Sum, Var
from nnviz.core.figures import Group, Links, Matrix, Network, Quantity
from nnviz.core.formula import Formula
from nnviz.core.presenter import Explanation
from nnviz.core.text import tr
from nnviz.legacy.activations import Sigmoid
from nnviz.legacy.layers.names import Notation
from nnviz.models.dbn.rule import DBN
from nnviz.models.dbn.settings import prefix
from nnviz.models.dbn.storey import Storey
from nnviz.models.rbm.diagram import ON_OFF
from nnviz.models.rbm.presenter import RBMPresenter
from nnviz.parts.panels.samples import output_names

_LONGEST_COLUMN = 9


@dataclass
class StoreyPresenter(RBMPresenter):
    model: Storey
    stack: DBN

    @property
    def names(self) -> Notation:
        return Notation(self.view.notation == "zhou", len(self.stack.storeys) + 1)

    @property
    def _inputs(self) -> np.ndarray:
        return self.data.train.inputs[[self.batch()[self.member]]]

    def _explain_data(self, unit: int) -> Explanation:
        if not (below := self.model.below):
            return super()._explain_data(unit)
        names, layer, machine = self.names, below.number, below.machine
        weights = Var(names.weight(layer, "i", unit), machine.weights[:, unit], "weight")
        weighted = Sum("i", weights * Var(names.output(layer - 1, "i"), below.visible(self._inputs)[0]))
        bias = Var(names.bias(layer, unit), names.sign * machine.hidden_bias[unit])
        state = Var(self.working.names.state("visible", 0, unit), self.working.batch.data[self.member, unit])
        sentence = tr(
            "Row {row} goes up through the frozen layers. The probabilities of layer {layer} are this machine's data.",
            row=self.data.train.numbers[self.batch()[self.member]],
            layer=layer,
        )
        return Explanation(
            (Formula(state, Sigmoid().formula(weighted - bias if names.zhou else weighted + bias)),), sentence
        )

    def explain_hand_over(self) -> Explanation:
        (source, _), (unit, _) = self._unit("visible"), self._unit("hidden")
        names, own, layer = self.names, self.working.names, self.model.number
        machine, given = self.model.machine, self.stack.parameters
        weight = Var(names.weight(layer, source, unit), given[f"weights_{layer}"][source, unit], "weight")
        bias = Var(names.bias(layer, unit), names.sign * given[f"bias_{layer}"][unit])
        learnt = Var(own.bias("hidden", unit), machine.hidden_bias[unit])
        formulas = (
            Formula(weight, Var(own.weight(source, unit), machine.weights[source, unit], "weight"), "←"),
            Formula(bias, -learnt if names.zhou else learnt, "←"),
        )
        sentence = tr(
            "Machine {layer} has finished. Its weights become layer {layer} of the network, and stay frozen until "
            "fine-tuning.",
            layer=layer,
        )
        return Explanation(formulas, sentence)

    def stored(self, quantity: Quantity) -> Quantity:
        """Edits go to this machine's parameters, under the names that they have in the stack."""
        return replace(quantity, parameter=quantity.parameter and prefix(self.model.number) + quantity.parameter)

    def weights(self) -> Matrix:
        figure = self.panels()["weights"].draw()
        assert isinstance(figure, Matrix)
        return replace(figure, cells=self.stored(figure.cells))

    def _bystander(self, layer: int) -> Group:
        size, top = self.stack.net.sizes[layer], len(self.stack.storeys) + 1
        group = Group(f"layer_{layer}", tr("Waiting"), size, column=layer, scale=ON_OFF)
        if layer == top:
            return replace(group, title=tr("Output"), names=output_names(self.stack.data, size))
        if layer < self.model.number:
            values = self.stack.storeys[layer].visible(self._inputs)[0].copy()
            group = replace(group, title=tr("Frozen"), value=Quantity(partial(self.names.output, layer), values))
        if not layer:
            data = self.stack.data
            return replace(group, title=tr("Input"), shape=data.image, names=[f.name for f in data.features])
        return group

    def _frozen_links(self, storey: Storey, source: Group, target: Group) -> Links:
        weights = Quantity(partial(self.names.weight, storey.number), storey.machine.weights.copy())
        return Links(source.part, target.part, weights, frozen=np.ones(weights.values.shape, bool))

    def network(self) -> Network:
        alone, number = super().network(), self.model.number
        assert isinstance(alone, Network)
        own = {group.part: group for group in alone.groups}
        groups = [self._bystander(layer) for layer in range(len(self.stack.net.sizes))]
        for layer, side, title in ((number - 1, "visible", tr("Visible")), (number, "hidden", tr("Learning"))):
            notes = tuple(map(self.stored, own[side].notes))
            names = own[side].names if layer == 0 else ()
            groups[layer] = replace(
                own[side], title=title, column=layer, notes=notes, names=names, fewer=None, more=None
            )
        for layer, group in enumerate(groups[:-1]):
            if layer and group.size > _LONGEST_COLUMN:
                rows = ceil(sqrt(4 * group.size))
                groups[layer] = replace(group, layout="grid", shape=(rows, ceil(group.size / rows)))
        learning = replace(alone.links[0], weights=self.stored(alone.links[0].weights))
        frozen = map(self._frozen_links, self.stack.storeys[: number - 1], groups, groups[1:])
        return Network(tuple(groups), (*frozen, learning))
