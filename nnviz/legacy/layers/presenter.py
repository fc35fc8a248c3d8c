"""Backpropagation in words and pictures."""

from dataclasses import replace
from functools import cached_property, partial

from nnviz.core.figures import Figure
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.model import Phase
from nnviz.core.presenter import Explanation, Panel
from nnviz.core.text import tr
from nnviz.legacy import dense
from nnviz.legacy.activations import Softmax
from nnviz.legacy.descent import Review, explain_review, explain_update, review_title, say_cross_entropy
from nnviz.legacy.layers import panels
from nnviz.legacy.layers.chain_rule import ChainRule
from nnviz.legacy.layers.derivation import CHAIN, deriving, with_chooser
from nnviz.legacy.layers.diagram import diagram
from nnviz.legacy.layers.landscape import error_surface
from nnviz.legacy.layers.picking import Picking
from nnviz.legacy.losses import Squared
from nnviz.legacy.mlp_rule import Error, Forward, HiddenGradient, OutputGradient, Sample, Update
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import explain_sample
from nnviz.parts.panels.supervised import supervised_panels


class MLPPresenter(Picking):
    def stage(self) -> str:
        count = len(self._sample.batch.rows)
        if count == 1:
            return ""
        if self.model.settings["reduction"] == "sum":
            return tr("Gradients of {count} samples are summed", count=count)
        return tr("Gradients of {count} samples are averaged", count=count)

    def title(self, phase: Phase) -> str:
        match phase:
            case Forward(layer) if layer.number == self.depth:
                return tr("Output")
            case Forward(layer):
                return tr("Hidden {layer}", layer=layer.number) if self.depth > 2 else tr("Hidden layer")
            case HiddenGradient(layer):
                return tr("Gradient term {layer}", layer=layer.number) if self.depth > 2 else tr("Hidden gradient term")
            case OutputGradient():
                return tr("Output gradient term")
            case Error():
                return tr("Error")
            case Update():
                return tr("Update")
            case Review():
                return review_title(phase)
        return tr("Sample")

    @cached_property
    def _chain(self) -> ChainRule:
        return ChainRule(self.working, *self._followed(), len(self.phases) - 1, self.view.decimals)

    def explain(self) -> Explanation:
        if deriving(self) and (derived := self._chain.explain()):
            return derived
        working = self.working
        match self.phase:
            case Sample(batch):
                return self._explain_input(int(batch.rows[self.member]), self._unit(0)[0])
            case Forward(layer):
                unit, source, _ = self._unit(layer.number)
                return Explanation(working.forward(layer.number, unit, source), self._say_forward(layer.number, unit))
            case Error():
                return Explanation(working.error(), self._say_error())
            case OutputGradient(layer):
                unit = self._unit(layer.number)[0]
                return Explanation(working.output_gradient(unit), self._say_output_gradient(unit))
            case HiddenGradient(layer):
                unit, _, receiver = self._unit(layer.number)
                sentence = self._say_hidden_gradient(layer.number, unit)
                return Explanation(working.hidden_gradient(layer.number, unit, receiver), sentence)
            case Review():
                return explain_review(self, self.phase)
        if not self.model.plain:
            return explain_update(self, working.learner(*self._updated()))
        return Explanation(working.update(*self._updated()), self._say_update(*self._updated()))

    def _explain_input(self, row: int, unit: int) -> Explanation:
        features, scaled = self.model.features, partial(self.working.output, 0)
        if unit < features.given:
            return explain_sample(self.data, row, unit, scaled(unit))
        sentence = tr(
            "Row {row} is presented. The extra input {name} is not in the table, but is made from the scaled inputs.",
            row=self.data.train.numbers[row],
            name=features.name(unit),
        )
        return Explanation((Formula(scaled(unit), features.formula(unit, scaled)),), sentence)

    def _say_forward(self, layer: int, unit: int) -> str:
        who = (
            tr("Output unit {unit}", unit=unit + 1) if layer == self.depth else tr("Hidden unit {unit}", unit=unit + 1)
        )
        how = self.model.activations[layer - 1].of(unit).title
        if self.working.names.zhou:
            return tr(
                "{who} adds up its weighted inputs, subtracts its threshold, and passes what is left through "
                "its activation ({how}).",
                who=who,
                how=how,
            )
        return tr(
            "{who} adds up its weighted inputs and its bias, and passes the total through its activation ({how}).",
            who=who,
            how=how,
        )

    def _say_error(self) -> str:
        if isinstance(self.model.loss, Squared):
            return tr("The error is half the squared distance between the network's outputs and the targets.")
        return say_cross_entropy(self.working.targets[:, self.member])

    def _say_softmax(self, unit: int) -> str:
        return tr(
            "Softmax ties a layer's units together, so the gradient term of unit {unit} depends on them all.",
            unit=unit + 1,
        )

    def _say_hidden_gradient(self, layer: int, unit: int) -> str:
        if isinstance(self.model.activations[layer - 1], Softmax):
            return self._say_softmax(unit)
        return tr(
            "Hidden unit {unit} has no target of its own. Its gradient term adds up those of the next "
            "layer, each times the weight between them, and multiplies the sum by the slope of its "
            "activation.",
            unit=unit + 1,
        )

    def _say_output_gradient(self, unit: int) -> str:
        if isinstance(self.model.loss, Squared) and isinstance(self.model.activations[-1], Softmax):
            return self._say_softmax(unit)
        if isinstance(self.model.loss, Squared):
            return tr(
                "The gradient term of output unit {unit} is the target less the output, times the slope of its "
                "activation. Where that is flat, the unit learns little.",
                unit=unit + 1,
            )
        return tr(
            "Under cross-entropy the slope of the activation cancels, so the gradient term of output unit "
            "{unit} is simply the target less the output.",
            unit=unit + 1,
        )

    def _say_update(self, layer: int, source: int | None, unit: int) -> str:
        where = (f"bias_{layer}", (unit,)) if source is None else (f"weights_{layer}", (source, unit))
        if is_frozen(self.model.frozen, *where):
            return tr("This parameter is frozen, so it keeps its value.")
        if not self.model.tuning["learning_rate"]:
            return tr("The learning rate is 0, so nothing is learnt.")
        if len(self.batch()) > 1:
            return tr(
                "Sample {member} of the batch asks for its own change. {how}, and the weights are updated once.",
                member=self.member + 1,
                how=self.stage(),
            )
        if source is not None:
            return tr(
                "A weight changes by the learning rate, times the gradient term of the unit it feeds, times the "
                "signal it carried. The weights are updated together."
            )
        if self.working.names.zhou:
            return tr(
                "A threshold is a weight on a constant input of −1, so it changes by −η times its unit's gradient term."
            )
        return tr("A bias is a weight on a constant input of 1, so it changes by η times its unit's gradient term.")

    def network(self) -> Figure:
        figure = diagram(self.working, self._progress(), Plane(self) if len(self.data.features) == 2 else None)
        if not deriving(self):
            return figure
        layer, source, unit, _ = self._followed()
        focus = None if source is None else (source, unit)
        links = (replace(each, focus=focus if k == layer else None) for k, each in enumerate(figure.links, 1))
        return replace(figure, links=tuple(links))

    def panels(self) -> dict[str, Panel]:
        names = self.working.names
        offered = supervised_panels(self, dense.parameter_count(self.model.sizes))
        if self.depth > 1 and self.data.task == "regression" and len(self.data.features) == 1:
            offered["parts"] = Panel(tr("Parts"), self._parts)
        offered["weights"] = Panel(tr("Weights"), partial(panels.weights, self, names))
        if self.data.image:
            offered["filters"] = Panel(tr("Filters"), partial(panels.filters, self))
        offered["activation"] = Panel(tr("Activation"), self._activation)
        offered["landscape"] = Panel(tr("Error surface"), self._landscape)
        if self.depth > 1:
            offered["hidden"] = Panel(tr("Hidden space"), partial(panels.hidden_view, self, names))
        offered[CHAIN] = Panel(tr("Chain rule"), lambda: with_chooser(self, self._chain.sheet()))
        return offered

    def _parts(self) -> Figure:
        layer = self.depth - 1
        return panels.parts(self, self.working.names, self._unit(layer)[0] if self.latest(f"unit_{layer}") else None)

    def _activation(self) -> Figure:
        """Of the unit that the phase is about, else the one last clicked, else one in the first layer."""
        progress = self._progress()
        pick = self.latest(*(f"unit_{layer}" for layer in range(1, self.depth + 1)))
        layer = int(pick.part.rpartition("_")[2]) if pick else 1
        if not self.view.inspecting and isinstance(self.phase, Forward | OutputGradient | HiddenGradient):
            layer = self.phase.layer.number
        reached = layer <= progress.forward
        unit = self._unit(layer)[0] if reached else self.picked(f"unit_{layer}", self.model.sizes[layer])[0]
        plot = panels.activation_plot(self.working, layer, unit, self.batch()[self.member], reached)
        return replace(plot, buttons=panels.activation_buttons(self.working, layer, unit))

    def _landscape(self) -> Figure:
        first = self.model.weights.size - self.model.sizes[-2] - 1  # the weights into the last output
        return error_surface(self, self.working.names.parameter, (first, first + 1))
