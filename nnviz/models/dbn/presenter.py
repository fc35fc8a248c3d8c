"""A deep belief network in words and pictures: an RBM's while it is pre-trained, and then a perceptron's."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import ceil, sqrt

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.figures import Figure, Group, Links, Network, Quantity
from nnviz.core.formula import Formula
from nnviz.core.model import Phase
from nnviz.core.picks import HIDDEN, WEIGHTS, Part
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Presenter
from nnviz.core.text import tr
from nnviz.maths.activations import Sigmoid
from nnviz.models.dbn import panels
from nnviz.models.dbn.picture import StackPicture
from nnviz.models.dbn.rule import DBN, HandOver
from nnviz.models.dbn.settings import MOST_LAYERS, prefix
from nnviz.models.rbm.contrastive import VISIBLE, ContrastivePresenter
from nnviz.models.rbm.panels import ON_OFF
from nnviz.models.rbm.rule import HIDDEN_BIAS, Data, Machine
from nnviz.parts.layers.block_presenter import BlockPresenter
from nnviz.parts.layers.names import LayerNames
from nnviz.parts.panels.samples import output_names
from nnviz.parts.panels.supervised import supervised_panels

LAYER = Part("layer")  # one that takes no part in this step
_LONGEST_COLUMN = 9


class PretrainingPresenter(ContrastivePresenter[DBN]):
    """Draws the machine that learns in its place in the stack."""

    @property
    def layer(self) -> int:
        return self.step // self.model.stage_steps + 1

    @property
    def machine(self) -> Machine:
        return self.model.machines[self.layer]

    @property
    def names(self) -> LayerNames:
        return LayerNames(self.notation, self.model.net.depth)

    def key(self, part: Part) -> str:
        return prefix(self.layer) + part

    def describe(self, phase: Phase) -> PhaseInfo:
        if isinstance(phase, HandOver):
            return PhaseInfo(tr("Hand over"), self._explain_hand_over, uses=[WEIGHTS, HIDDEN_BIAS])
        return super().describe(phase)

    def _outputs(self, layer: int) -> Array:
        """Return what the chosen sample gives a frozen layer."""
        return self.model.up(self.data.train.inputs[self.batch()[self.member]], layer).copy()

    def explain_data(self, phase: Data) -> Explanation:
        if self.layer == 1:
            return super().explain_data(phase)
        names, k, unit = self.names, self.layer - 1, self.unit(VISIBLE)[0]
        below = self.model.machines[k]
        weights = Var(names.weight(k, "i", unit), below.weights[:, unit], "weight")
        weighted = Sum("i", weights * Var(names.output(k - 1, "i"), self._outputs(k - 1)))
        bias = Var(names.bias(k, unit), self.notation.sign * below.hidden_bias[unit])
        net = weighted - bias if self.notation.thresholds else weighted + bias
        sentence = tr(
            "Row {row} goes up through the frozen layers. The probabilities of layer {layer} are this machine's data.",
            row=self.data.train.numbers[self.batch()[self.member]],
            layer=k,
        )
        return Explanation((Formula(self.given(unit), Sigmoid().formula(net)),), sentence)

    def _explain_hand_over(self, phase: HandOver) -> Explanation:
        i, j, k = self.unit(VISIBLE)[0], self.unit(HIDDEN)[0], self.layer
        weight = Var(self.weight(i, j), self.machine.weights[i, j], "weight")
        bias: Expr = Var(self.bias(HIDDEN, j), self.machine.hidden_bias[j])
        if self.notation.thresholds:
            bias = -bias
        formulas = (
            Formula(Var(self.names.weight(k, i, j), phase.w[j, i], "weight"), weight, "←"),
            Formula(Var(self.names.bias(k, j), self.notation.sign * phase.w[j, -1]), bias, "←"),
        )
        sentence = tr(
            "Machine {layer} has finished. Its weights become layer {layer} of the network, and stay frozen until "
            "fine-tuning.",
            layer=k,
        )
        return Explanation(formulas, sentence)

    def _group(self, k: int) -> Group:
        size = self.model.net.sizes[k]
        group = Group(LAYER.of(k), tr("Waiting"), size, column=k, scale=ON_OFF)
        if k == self.model.net.depth:
            return replace(group, title=tr("Output"), names=output_names(self.data, size))
        if k and size > _LONGEST_COLUMN:
            rows = ceil(sqrt(4 * size))
            group = replace(group, layout="grid", shape=(rows, ceil(size / rows)))
        if k > self.layer:
            return group
        if k == self.layer:
            return self.filled(replace(group, title=tr("Learning")), HIDDEN)
        if k == self.layer - 1:
            return self.filled(replace(group, title=tr("Visible")) if k else self.visible_inputs(0), VISIBLE)
        group = replace(group, title=tr("Frozen"), value=Quantity(partial(self.names.output, k), self._outputs(k)))
        return group if k else replace(group, title=tr("Input"), shape=self.data.image, names=self._input_names())

    def _input_names(self) -> list[str]:
        return [feature.name for feature in self.data.features]

    def network(self) -> Figure:
        groups, frozen = tuple(map(self._group, range(self.model.net.depth + 1))), []
        for k in range(1, self.layer):
            weights = Quantity(partial(self.names.weight, k), self.model.machines[k].weights.copy())
            frozen.append(Links(groups[k - 1].part, groups[k].part, weights, frozen=np.ones_like(weights.values, bool)))
        return Network(groups, (*frozen, self.links()))

    def panels(self) -> dict[str, Panel]:
        names = self._input_names() if self.layer == 1 else [str(i + 1) for i in range(self.machine.visible)]
        return {"weights": Panel(tr("Weights"), partial(self.weight_matrix, names))}


class FineTuningPresenter(BlockPresenter):
    most_layers = MOST_LAYERS


class DBNPresenter(Presenter[DBN]):
    """Hands each step to the presenter of its stage, and adds the pictures of the whole stack."""

    @cached_property
    def inner(self) -> PretrainingPresenter | FineTuningPresenter:
        paused = self.step, self.phases, self.before, self.view, self.sample, self.scratch
        if self.model.learning(self.step):
            return PretrainingPresenter(self.model, *paused)
        return FineTuningPresenter(self.model.net, *paused, stop=self.stop)

    def describe(self, phase: Phase) -> PhaseInfo:
        return self.inner.describe(phase)

    @property
    def member(self) -> int:
        return self.inner.member

    def batch(self) -> Sequence[int]:
        return self.inner.batch()

    def stage(self) -> str:
        if layer := self.model.learning(self.step):
            return tr("Pre-training layer {layer} of {count}", layer=layer, count=len(self.model.machines))
        return tr("Fine-tuning") if self.model.net.frozen else tr("Fine-tuning every layer")

    def network(self) -> Figure:
        return self.inner.network()

    def panels(self) -> dict[str, Panel]:
        model, offered = self.model, {}
        if model.machines:
            offered["features"] = Panel(tr("Features"), partial(panels.features, self))
        offered["stack"] = Panel(tr("The stack"), lambda: StackPicture(self, self.inner).scene())
        offered["stages"] = Panel(tr("Stages"), partial(panels.stages, self))
        if model.machines and model.stage_steps:
            offered["samples"] = Panel(tr("Samples"), partial(panels.samples, self))
            offered["reconstructions"] = Panel(tr("Reconstructions"), partial(panels.reconstructions, self))
        offered["gradients"] = Panel(tr("Gradients"), partial(panels.gradients, self))
        if model.twin and model.machines and model.stage_steps and self.data.classes:
            offered["race"] = Panel(tr("Against the twin"), partial(panels.race, self))
        answers = supervised_panels(self, model.net.weights.size)
        offered = offered | answers if self.data.image else answers | offered
        return offered | {"weights": self.inner.panels()["weights"]}
