"""Backpropagation in words and pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from nnviz.core.figures import Figure, Pick
from nnviz.core.formula import Formula
from nnviz.core.model import Phase
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter, listed
from nnviz.core.text import tr
from nnviz.maths import dense
from nnviz.maths.losses import Squared
from nnviz.models.descent import Review, explain_review, explain_update, review_title
from nnviz.models.descent.landscape import error_surface
from nnviz.models.feedforward.mlp import panels
from nnviz.models.feedforward.mlp.diagram import Progress, diagram
from nnviz.models.feedforward.mlp.notation import Notation
from nnviz.models.feedforward.mlp.rule import (
    MLP,
    Error,
    Forward,
    HiddenGradient,
    OutputGradient,
    Sample,
    Update,
)
from nnviz.models.feedforward.mlp.working import Working
from nnviz.models.pictures.plane import Plane
from nnviz.models.pictures.samples import explain_sample
from nnviz.models.pictures.supervised import supervised_panels


class MLPPresenter(Presenter[MLP]):
    """Parts that can be picked: unit_k, delta_k, bias_k and weights_k, for layer k."""

    @cached_property
    def working(self) -> Working:
        names = Notation(self.view.notation == "zhou", len(self.model.sizes) - 1)
        return Working(self.model, self._sample.batch, self.member, names, self.before)

    @property
    def _sample(self) -> Sample:
        assert isinstance(self.phases[0], Sample)
        return self.phases[0]

    @property
    def depth(self) -> int:
        return len(self.model.sizes) - 1

    def batch(self) -> Sequence[int]:
        return self._sample.batch.rows.tolist()

    def stage(self) -> str:
        count = len(self._sample.batch.rows)
        if self.model.batches.size == 1:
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
                return tr("Gradient {layer}", layer=layer.number) if self.depth > 2 else tr("Hidden gradient")
            case OutputGradient():
                return tr("Output gradient")
            case Error():
                return tr("Error")
            case Update():
                return tr("Update")
            case Review():
                return review_title(phase)
        return tr("Sample")

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        match phase:
            case Sample():
                own, used = {"unit_0"}, {"row"}
            case Forward(layer):
                own, used = {f"unit_{layer.number}"}, {f"weights_{layer.number}", f"bias_{layer.number}"}
            case OutputGradient(layer) | HiddenGradient(layer):
                own, used = {f"delta_{layer.number}"}, {f"unit_{layer.number}", f"weights_{layer.number + 1}"}
            case Error():
                own, used = {"target"}, set()
            case Review():
                return Concern.NONE
            case _:
                own, used = set(self.model.parameters), set()
        return Concern.COMPUTES if pick.part in own else Concern.USES if pick.part in used else Concern.NONE

    def _weight(self, layer: int) -> tuple[int, ...]:
        return self.picked(f"weights_{layer}", *self.model.sizes[layer - 1 : layer + 1])

    def _unit(self, layer: int) -> tuple[int, int | None, int | None]:
        """The layer's unit in question, and the far end of a picked weight into it or out of it."""
        into, out_of = f"weights_{layer}", f"weights_{layer + 1}"
        pick = self.latest(f"unit_{layer}", f"delta_{layer}", f"bias_{layer}", into, out_of)
        if pick and pick.part == into and layer > 0:
            source, unit = self._weight(layer)
            return unit, source, None
        if pick and pick.part == out_of and layer < self.depth:
            unit, receiver = self._weight(layer + 1)
            return unit, None, receiver
        if pick:
            return self.picked(pick.part, self.model.sizes[layer])[0], None, None
        # On a large layer the first unit is often idle: an image's corner, a ReLU that is off.
        values = self.working.outputs(layer)[:, self.member]
        return int(values.argmax()) if len(values) > 9 else 0, None, None

    def _updated(self) -> tuple[int, int | None, int]:
        """The layer, source and unit of the weight in question; no source means the bias."""
        pick = self.latest(*self.model.parameters)
        layer = int(pick.part.rpartition("_")[2]) if pick else self.depth
        if pick and pick.part.startswith("bias"):
            return layer, None, self.picked(pick.part, self.model.sizes[layer])[0]
        source, unit = self._weight(layer) if pick else (self._unit(layer - 1)[0], self._unit(layer)[0])
        return layer, source, unit

    def explain(self) -> Explanation:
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
                sentence = tr(
                    "Hidden unit {unit} has no target of its own. It takes a share of each error above it, in "
                    "proportion to the weight between them and to how steep its activation is just now.",
                    unit=unit + 1,
                )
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
        return tr("Cross-entropy grows as the probability that the network gave to the right answer shrinks.")

    def _say_output_gradient(self, unit: int) -> str:
        if isinstance(self.model.loss, Squared):
            return tr(
                "Output unit {unit} missed its target by this much; the miss is scaled by how steep its "
                "activation is, since a flat unit can do little about it.",
                unit=unit + 1,
            )
        return tr(
            "Under cross-entropy the slope of the activation cancels, so the gradient of output unit {unit} is "
            "simply how far it missed.",
            unit=unit + 1,
        )

    def _say_update(self, layer: int, source: int | None, unit: int) -> str:
        where = (f"bias_{layer}", (unit,)) if source is None else (f"weights_{layer}", (source, unit))
        if self.working.is_frozen(*where):
            return tr("This parameter is frozen, so it keeps its value.")
        if len(self.batch()) > 1:
            return tr(
                "Sample {member} of the batch asks for its own small change. {how}, and every weight moves once.",
                member=self.member + 1,
                how=self.stage(),
            )
        if source is not None:
            return tr(
                "A weight moves by the learning rate, times the gradient of the unit it feeds, times the signal "
                "it carried. Every weight moves at once."
            )
        if self.working.names.zhou:
            return tr("A threshold is a weight on a constant input of −1, so it moves against its unit's gradient.")
        return tr("A bias is a weight on a constant input of 1, so it moves with its unit's gradient.")

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        sizes = self.model.sizes
        picks: list[tuple[Pick, ...]] = [()]
        match self.phase:
            case Sample():
                picks = [(Pick("unit_0", (unit,)),) for unit in listed(sizes[0])]
            case Forward(layer) | OutputGradient(layer) | HiddenGradient(layer):
                picks = [(Pick(f"unit_{layer.number}", (unit,)),) for unit in listed(sizes[layer.number])]
            case Update():
                picks = [
                    (Pick(name, tuple(map(int, np.unravel_index(place, values.shape)))),)
                    for name, values in self.model.parameters.items()
                    for place in listed(values.size, most=256)
                ]
            case Review():
                return picks
        members = listed(len(self.batch()), most=20)
        if isinstance(self.phase, Update):
            return [(*pick, Pick("member", (member,))) for pick, member in product(picks, members)]
        return [(*pick, Pick("member", (member,))) for member, pick in product(members, picks)]

    def _progress(self) -> Progress:
        forward, hidden = self.passed(Forward), self.passed(HiddenGradient)
        backward = hidden.layer.number if hidden else self.depth + (not self.passed(OutputGradient))
        at = partial(Progress, forward.layer.number if forward else 0, backward)
        match self.phase:
            case Sample():
                return at("", 0, None, None, (0, self._unit(0)[0]))
            case Forward(layer):
                unit, source, _ = self._unit(layer.number)
                return at("forward", layer.number, source, unit, (layer.number, unit))
            case HiddenGradient(layer):
                unit, _, receiver = self._unit(layer.number)
                return at("error", layer.number + 1, unit, receiver, (layer.number, unit))
            case Update():
                number, source, unit = self._updated()
                return at("update", number, source, unit, (number, unit) if source is None else None)
        return at("", 0, None, None, (self.depth, self._unit(self.depth)[0]))

    def network(self) -> Figure:
        return diagram(self.working, self._progress(), Plane(self) if len(self.data.features) == 2 else None)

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
        plot = panels.activation_plot(self.working, layer, unit, reached)
        return replace(plot, buttons=panels.activation_buttons(self.working, layer, unit))

    def _landscape(self) -> Figure:
        first = self.model.weights.size - self.model.sizes[-2] - 1  # the weights into the last output
        return error_surface(self, self.working.names.parameter, (first, first + 1))
