"""Backpropagation in words and pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Plot
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, DELTA, MEMBER, ROW, TARGET, UNIT, WEIGHTS, Part, Pick
from nnviz.core.presenter import Concern, Explanation, Panel, PhaseInfo, Presenter, Subjects, each, listed
from nnviz.core.text import tr
from nnviz.core.why import Why
from nnviz.maths import dense
from nnviz.maths.activations import Softmax
from nnviz.parts.descent.formulas import (
    describe_review,
    explain_update,
    say_cross_entropy,
    say_delta,
    say_descent,
    say_reduction,
)
from nnviz.parts.descent.phases import Error, Forward, HiddenGradient, OutputGradient, Review, Sample, Update
from nnviz.parts.layers import panels
from nnviz.parts.layers.derivation import CHAIN, deriving, with_chooser
from nnviz.parts.layers.diagram import Progress, diagram
from nnviz.parts.layers.formulas import BackpropFormulas, parameter_at
from nnviz.parts.layers.landscape import error_surface
from nnviz.parts.layers.names import LayerNames
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.layers.pieces import is_piecewise_linear, pieces_plot
from nnviz.parts.layers.settings import MOST_LAYERS
from nnviz.parts.layers.why import ChainRule
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import explain_sample
from nnviz.parts.panels.supervised import supervised_panels


class BackpropPresenter(Presenter[LayeredNetwork]):
    most_layers = MOST_LAYERS  # that the canvas offers to add

    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Sample():
                return PhaseInfo(
                    tr("Sample"), self._explain_sample, computes=[UNIT.of(0)], uses=[ROW], subjects=self._units(0)
                )
            case Forward(k):
                title = tr("Hidden {layer}", layer=k) if self.depth > 2 else tr("Hidden layer")
                return PhaseInfo(
                    tr("Output") if k == self.depth else title,
                    self._explain_forward,
                    computes=[UNIT.of(k)],
                    uses=[WEIGHTS.of(k), BIAS.of(k)],
                    subjects=self._units(k),
                )
            case Error():
                return PhaseInfo(tr("Error"), self._explain_error, computes=[TARGET], subjects=self._samples([()]))
            case OutputGradient(k):
                return PhaseInfo(
                    tr("Output gradient term"),
                    self._explain_output_gradient,
                    computes=[DELTA.of(k)],
                    uses=[UNIT.of(k)],
                    subjects=self._units(k),
                )
            case HiddenGradient(k):
                return PhaseInfo(
                    tr("Gradient term {layer}", layer=k) if self.depth > 2 else tr("Hidden gradient term"),
                    self._explain_hidden_gradient,
                    computes=[DELTA.of(k)],
                    uses=[UNIT.of(k), WEIGHTS.of(k + 1)],
                    subjects=self._units(k),
                )
            case Review():
                return describe_review(self, phase)
        return PhaseInfo(tr("Update"), self._explain_update, computes=self.model.layer_parts, subjects=self._weights())

    def explain(self) -> Explanation:
        """Return the derivation's lines in place of the usual ones, where it is chosen and has any."""
        derived = self._chain.explain() if self._deriving else None
        return derived or super().explain()

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if self._deriving and pick.part in (*self.model.layer_parts, UNIT.of(self._followed()[0] + 1)):
            return Concern.USES  # a derivation runs through every phase
        return super().concern(phase, pick)

    # The step so far

    @property
    def depth(self) -> int:
        return self.model.depth

    @property
    def presented(self) -> Sample:
        return self.earlier(Sample)

    def batch(self) -> Sequence[int]:
        return self.presented.rows.tolist()

    def stage(self) -> str:
        return say_reduction(len(self.presented.rows), self.model.averaged)

    @cached_property
    def names(self) -> LayerNames:
        return LayerNames(self.notation, self.depth)

    @cached_property
    def formulas(self) -> BackpropFormulas[LayeredNetwork]:
        model, x = self.model, self.presented.x
        # Zeros stand in for what the step has yet to compute.
        blank: dict[int, Array] = {k: np.zeros((model.sizes[k], x.shape[1])) for k in model.layers}
        forwards = [phase for phase in self.phases if isinstance(phase, Forward)]
        backwards = [phase for phase in self.phases if isinstance(phase, OutputGradient | HiddenGradient)]
        return BackpropFormulas(
            model=model,
            names=self.names,
            before=self.before,
            member=self.member,
            squared=model.squared,
            f=model.f,
            nets=blank | {phase.layer: phase.net for phase in forwards},
            outputs=blank | {0: x[:-1]} | {phase.layer: phase.outputs for phase in forwards},
            deltas=blank | {phase.layer: phase.delta for phase in backwards},
            targets=self.presented.y,
        )

    @property
    def _deriving(self) -> bool:
        return deriving(self) and not self.model.blocks

    @cached_property
    def _chain(self) -> ChainRule:
        return ChainRule(self, self.formulas, *self._followed())

    def why(self) -> Why:
        return self._chain.why()

    # What a phase is about, given what has been clicked

    def _weight(self, layer: int) -> tuple[int, ...]:
        return self.picked(WEIGHTS.of(layer), *self.model.sizes[layer - 1 : layer + 1])

    def _unit(self, layer: int) -> tuple[int, int | None, int | None]:
        """Return the layer's unit in question, and the far end of a picked weight into it or out of it."""
        into, out_of = WEIGHTS.of(layer), WEIGHTS.of(layer + 1)
        pick = self.latest(UNIT.of(layer), DELTA.of(layer), BIAS.of(layer), into, out_of)
        if pick and pick.part == into and layer > 0:
            source, unit = self._weight(layer)
            return unit, source, None
        if pick and pick.part == out_of and layer < self.depth:
            unit, receiver = self._weight(layer + 1)
            return unit, None, receiver
        if pick:
            return self.picked(pick.part, self.model.sizes[layer])[0], None, None
        # On a large layer the first unit is often idle: an image's corner, a ReLU that is off.
        values = self.formulas.outputs[layer][:, self.member]
        return int(values.argmax()) if len(values) > 9 else 0, None, None

    def _updated(self) -> tuple[int, int | None, int]:
        """Return the layer, source and unit of the weight in question. No source means the bias."""
        pick = self.latest(*self.model.layer_parts)
        if pick is None:
            return self.depth, self._unit(self.depth - 1)[0], self._unit(self.depth)[0]
        layer = pick.part.layer
        if pick.part.kind == BIAS:
            return layer, None, self.picked(pick.part, self.model.sizes[layer])[0]
        source, unit = self._weight(layer)
        return layer, source, unit

    def _followed(self) -> tuple[int, int | None, int, int]:
        """Return the weight that the chain rule follows, and the unit above whose path is written out."""
        layer, source, unit = self._updated() if self.latest(*self.model.layer_parts) else (1, self._unit(0)[0], 0)
        above = self.picked(UNIT.of(layer + 1), self.model.sizes[layer + 1])[0] if layer < self.depth else 0
        return layer, source, unit, above

    def _members(self) -> list[Pick]:
        return [Pick(MEMBER, (member,)) for member in listed(len(self.presented.rows), most=20)]

    def _samples(self, subjects: Subjects) -> Subjects:
        """Yield these subjects for one sample of the batch after another."""
        for member, picks in product(self._members(), subjects):
            yield *picks, member

    def _units(self, layer: int) -> Subjects:
        return self._samples(each(UNIT.of(layer), self.model.sizes[layer]))

    def _weights(self) -> Subjects:
        """Yield each weight for every sample, so that its shares stand together."""
        for part in self.model.layer_parts:
            for picks, member in product(each(part, *self.model.parameters[part].shape, most=256), self._members()):
                yield *picks, member

    # Formulas and sentences

    def _explain_sample(self, phase: Sample) -> Explanation:
        row, unit = int(phase.rows[self.member]), self._unit(0)[0]
        features, scaled = self.model.features, partial(self.formulas.output, 0)
        if unit < features.given:
            return explain_sample(self.data, row, unit, scaled(unit))
        sentence = tr(
            "Row {row} is presented. The extra input {name} is not in the table, but is made from the scaled inputs.",
            row=self.data.train.numbers[row],
            name=features.name(unit),
        )
        return Explanation((Formula(scaled(unit), features.formula(unit, scaled)),), sentence)

    def _explain_forward(self, phase: Forward) -> Explanation:
        unit, source, _ = self._unit(phase.layer)
        return Explanation(self.formulas.forward(phase.layer, unit, source), self.say_forward(phase.layer, unit))

    def _explain_error(self, phase: Error) -> Explanation:
        return Explanation(self.formulas.error(), self._say_error())

    def _explain_output_gradient(self, phase: OutputGradient) -> Explanation:
        unit = self._unit(phase.layer)[0]
        return Explanation(self.formulas.output_gradient(unit), self.say_output_gradient(unit))

    def _explain_hidden_gradient(self, phase: HiddenGradient) -> Explanation:
        unit, _, receiver = self._unit(phase.layer)
        formulas = self.formulas.hidden_gradient(phase.layer, unit, receiver)
        return Explanation(formulas, self._say_hidden_gradient(phase.layer, unit))

    def _explain_update(self, phase: Update) -> Explanation:
        weight = self._updated()
        if self.model.plain:
            return Explanation(self.formulas.update(phase, *weight), self._say_update(*weight))
        return explain_update(self, phase, self.formulas.with_gradient(*weight))

    def say_forward(self, layer: int, unit: int) -> str:
        who = (
            tr("Output unit {unit}", unit=unit + 1) if layer == self.depth else tr("Hidden unit {unit}", unit=unit + 1)
        )
        how = self.model.f[layer].of(unit).title
        if self.notation.thresholds:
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
        if self.model.squared:
            return tr("The error is half the squared distance between the network's outputs and the targets.")
        return say_cross_entropy(self.formulas.targets[:, self.member])

    def _say_softmax(self, unit: int) -> str:
        return tr(
            "Softmax ties a layer's units together, so the gradient term of unit {unit} depends on them all.",
            unit=unit + 1,
        )

    def _say_hidden_gradient(self, layer: int, unit: int) -> str:
        if isinstance(self.model.f[layer], Softmax):
            return self._say_softmax(unit)
        return tr(
            "Hidden unit {unit} has no target of its own. Its gradient term adds up those of the next "
            "layer, each times the weight between them, and multiplies the sum by the slope of its "
            "activation.",
            unit=unit + 1,
        )

    def say_output_gradient(self, unit: int) -> str:
        if self.model.squared and isinstance(self.model.f[self.depth], Softmax):
            return self._say_softmax(unit)
        if self.notation.derivatives:
            return say_delta(self.model.squared)
        if self.model.squared:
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
        if is_frozen(self.model.frozen, *parameter_at(layer, source, unit)):
            return tr("This parameter is frozen, so it keeps its value.")
        if not self.model.all_settings["learning_rate"]:
            return tr("The learning rate is 0, so nothing is learnt.")
        if self.notation.derivatives and len(self.batch()) == 1:
            return say_descent(source is None)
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
        if self.notation.thresholds:
            return tr(
                "A threshold is a weight on a constant input of −1, so it changes by −η times its unit's gradient term."
            )
        return tr("A bias is a weight on a constant input of 1, so it changes by η times its unit's gradient term.")

    # Pictures

    def _progress(self) -> Progress:
        forward, backward = self.passed(Forward), self.passed(HiddenGradient) or self.passed(OutputGradient)
        reached = partial(Progress, forward.layer if forward else 0, backward.layer if backward else self.depth + 1)
        match self.phase:
            case Sample():
                return reached(unit=(0, self._unit(0)[0]))
            case Forward(k):
                unit, source, _ = self._unit(k)
                return reached(unit=(k, unit), weight=(k, source, unit), flow="forward")
            case HiddenGradient(k):
                unit, _, receiver = self._unit(k)
                return reached(unit=(k, unit), weight=(k + 1, unit, receiver), flow="error")
            case Update(change=change):
                k, source, unit = self._updated()
                return reached(unit=(k, unit) if source is None else None, weight=(k, source, unit), change=change)
        return reached(unit=(self.depth, self._unit(self.depth)[0]))

    def network(self) -> Figure:
        plane = Plane(self) if len(self.data.features) == 2 else None
        figure = diagram(self.formulas, self._progress(), plane, self.most_layers)
        if not self._deriving:
            return figure
        layer, source, unit, _ = self._followed()
        focus = None if source is None else (source, unit)
        links = (replace(links, focus=focus if k == layer else None) for k, links in enumerate(figure.links, 1))
        return replace(figure, links=tuple(links))

    def panels(self) -> dict[str, Panel]:
        names = self.names
        offered = supervised_panels(self, self.model.weights.size)
        if self.depth > 1 and self.data.task == "regression" and len(self.data.features) == 1:
            offered["parts"] = Panel(tr("Parts"), self._parts)
        if self.data.task == "regression" and is_piecewise_linear(self.model):
            offered["pieces"] = Panel(tr("Straight pieces"), partial(pieces_plot, self))
        offered["weights"] = Panel(tr("Weights"), partial(panels.weights, self, names))
        if self.data.image:
            offered["filters"] = Panel(tr("Filters"), partial(panels.filters, self))
        offered["activation"] = Panel(tr("Activation"), self._activation)
        offered["landscape"] = Panel(tr("Error surface"), self._landscape)
        if self.depth > 1:
            offered["hidden"] = Panel(tr("Hidden space"), partial(panels.hidden_view, self, names))
        if panels.shows_relus(self):
            offered["relus"] = Panel(tr("Live and dead units"), partial(panels.relus, self, names))
        offered[CHAIN] = Panel(tr("Chain rule"), lambda: with_chooser(self, self._chain.sheet()))
        return offered

    def _parts(self) -> Figure:
        layer = self.depth - 1
        return panels.parts(self, self.names, self._unit(layer)[0] if self.latest(UNIT.of(layer)) else None)

    def _activation(self) -> Figure:
        """Return the activation of the unit that the phase is about, else the one last clicked, else the first."""
        pick = self.latest(*(UNIT.of(layer) for layer in self.model.layers))
        layer = pick.part.layer if pick else 1
        if not self.view.inspecting and isinstance(self.phase, Forward | OutputGradient | HiddenGradient):
            layer = self.phase.layer
        reached = layer <= self._progress().forward
        unit = self._unit(layer)[0] if reached else self.picked(UNIT.of(layer), self.model.sizes[layer])[0]
        plot = self._activation_plot(layer, unit, reached)
        return replace(plot, buttons=panels.activation_buttons(self.formulas, layer, unit))

    def _activation_plot(self, layer: int, unit: int, reached: bool) -> Plot:
        return panels.activation_plot(self.formulas, layer, unit, self.batch()[self.member], reached)

    def _name(self, part: Part, index: tuple[int, ...]) -> tuple[Symbol, float]:
        return self.names.parameter(part, index)

    def candidates(self) -> Array | None:
        """Return any other sets of weights that the step weighs up, a row for each."""
        return None

    def _landscape(self) -> Figure:
        first = dense.parameter_count(self.model.sizes) - self.model.sizes[-2] - 1  # the weights into the last output
        return error_surface(self, self._name, (first, first + 1), also=self.candidates())
