"""A row's way through threshold units, in words and pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, holds
from nnviz.core.figures import Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Presenter, listed
from nnviz.core.text import tr
from nnviz.legacy.layers.names import Notation
from nnviz.maths.ties import settled
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import explain_sample, input_scale, output_names
from nnviz.parts.threshold.network import Forward, Sample, ThresholdUnits

U = TypeVar("U", bound=ThresholdUnits)
_SIDE = 40  # of a unit's picture


class UnitsPresenter(Presenter[U]):
    """Parts that can be picked: unit_k, bias_k and weights_k for layer k, and target."""

    @cached_property
    def names(self) -> Notation:
        return Notation(self.view.notation == "zhou", len(self.model.layers))

    @property
    def row(self) -> int:
        assert isinstance(self.phases[0], Sample)
        return int(self.phases[0].row)

    @cached_property
    def forwards(self) -> list[Forward]:
        return [phase for phase in self.phases if isinstance(phase, Forward)]

    @cached_property
    def signals(self) -> list[Array]:
        """The inputs, and the outputs of the layers reached so far."""
        return [self.data.train.inputs[self.row], *(phase.outputs for phase in self.forwards)]

    @cached_property
    def targets(self) -> Array:
        return self.model.wanted(self.data.train.take(np.array([self.row])))[0]

    def batch(self) -> Sequence[int]:
        return (self.row,)

    def title(self, phase: Phase) -> str:
        if isinstance(phase, Forward) and phase.layer == self.names.depth:
            return tr("Output")
        if isinstance(phase, Forward):
            return tr("Hidden {layer}", layer=phase.layer) if self.names.depth > 2 else tr("Hidden layer")
        return tr("Sample") if isinstance(phase, Sample) else tr("Error")

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        match phase:
            case Sample():
                own, used = {"unit_0"}, {"row"}
            case Forward(layer):
                own, used = {f"unit_{layer}"}, {f"weights_{layer}", f"bias_{layer}"}
            case _:
                own, used = {"target"}, set()
        return Concern.of(pick, own, used)

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        layer = self.phase.layer if isinstance(self.phase, Forward) else self.names.depth * bool(self.forwards)
        return [(Pick(f"unit_{layer}", (unit,)),) for unit in listed(self.model.sizes[layer])]

    def unit(self, layer: int) -> tuple[int, int | None]:
        """The layer's unit in question, and the source of a picked weight into it."""
        sizes, into = self.model.sizes, f"weights_{layer}"
        pick = self.latest(f"unit_{layer}", f"bias_{layer}", into, *["target"] * (layer == self.names.depth))
        if pick and pick.part == into:
            source, unit = self.picked(into, *sizes[layer - 1 : layer + 1])
            return unit, source
        if pick:
            return self.picked(pick.part, sizes[layer])[0], None
        if layer == self.names.depth:
            return int(self.targets.argmax()), None
        return int(self.signals[0].argmax()) if layer == 0 and sizes[0] > 9 else 0, None

    # Formulas

    def output(self, layer: int, unit: int) -> Var:
        return Var(self.names.output(layer, unit), self.signals[layer][unit])

    def target(self, unit: int) -> Var:
        return Var(self.names.target(unit), self.targets[unit])

    def bias(self, layer: int, unit: int) -> Var:
        values = self.names.sign * self.before[f"bias_{layer}"] + 0.0
        return Var(self.names.bias(layer, unit), values[unit])

    def received(self, layer: int, unit: int) -> Var:
        """Duda's net includes the bias; Zhou's α and β come before the threshold."""
        values, bias = self.forwards[layer - 1].net, self.before[f"bias_{layer}"]
        values = settled(values - bias, np.abs(bias)) if self.names.zhou else values
        return Var(self.names.net(layer, unit), values[unit])

    def net(self, layer: int, unit: int) -> Expr:
        return self.received(layer, unit) - self.bias(layer, unit) if self.names.zhou else self.received(layer, unit)

    def weighted_sum(self, layer: int) -> Formula:
        (unit, source), i = self.unit(layer), self.names.letter(layer - 1)
        weights = Var(self.names.weight(layer, i, unit), self.before[f"weights_{layer}"][:, unit], "weight")
        total = Sum(i, weights * Var(self.names.output(layer - 1, i), self.signals[layer - 1]), keep=source)
        return Formula(self.received(layer, unit), total if self.names.zhou else total + self.bias(layer, unit))

    def explain_sample(self) -> Explanation:
        unit = self.unit(0)[0]
        return explain_sample(self.data, self.row, unit, self.output(0, unit))

    def explain_firing(self, layer: int) -> Explanation:
        unit = self.unit(layer)[0]
        output, level = self.output(layer, unit), self.bias(layer, unit) if self.names.zhou else 0
        if self.names.zhou and output.value:
            sentence = tr("The weighted sum reaches the threshold, so the unit fires: its output is 1.")
        elif self.names.zhou:
            sentence = tr("The weighted sum falls short of the threshold, so the unit stays silent: its output is 0.")
        elif output.value:
            sentence = tr("The weighted sum with the bias is not negative, so the unit fires: its output is 1.")
        else:
            sentence = tr("The weighted sum with the bias is negative, so the unit stays silent: its output is 0.")
        firing = Formula(output, holds(self.received(layer, unit), "≥", level))
        return Explanation((self.weighted_sum(layer), firing), sentence)

    # The canvas

    def network(self) -> Network:
        sizes = self.model.sizes
        pictures: list[Array | None] = [None] * len(sizes)
        if sizes[0] == 2 and max(sizes) <= 64:
            responses = self.model.responses(Plane(self).grid(_SIDE))
            pictures = [Plane.pictures(layer.T, _SIDE) for layer in responses]
        groups = tuple(self._group(layer, picture) for layer, picture in enumerate(pictures))
        return Network(groups, tuple(self._links(layer) for layer in range(1, len(sizes))))

    def _group(self, layer: int, pictures: Array | None) -> Group:
        names, data, part = self.names, self.data, f"unit_{layer}"
        reached = layer < len(self.signals)
        group = Group(
            part,
            tr("Input"),
            self.model.sizes[layer],
            column=layer,
            value=Quantity(partial(names.output, layer), self.signals[layer].copy(), part=part) if reached else None,
            pictures=pictures,
            focus=self.unit(layer)[0] if layer == len(self.forwards) else None,
        )
        if layer == 0:
            scale = input_scale(data, self.signals[0] if pictures is None else pictures)
            return replace(group, names=[feature.name for feature in data.features], scale=scale, shape=data.image)
        name = f"bias_{layer}"
        values = names.sign * self.model.parameters[name] + 0.0
        bias = Quantity(partial(names.bias, layer), values, part=name, parameter=name, sign=names.sign)
        group = replace(group, notes=(bias,), scale=Scale.between(-self.model.signed, 1))
        if layer < names.depth:
            return replace(group, title=tr("Hidden"), detail=str(group.size))
        target = Quantity(names.target, self.targets, part="target")
        return replace(group, title=tr("Output"), names=output_names(data, group.size), notes=(bias, target))

    def _links(self, layer: int) -> Links:
        name = f"weights_{layer}"
        weights = self.model.parameters[name].copy()
        quantity = Quantity(partial(self.names.weight, layer), weights, part=name, parameter=name)
        links = Links(f"unit_{layer - 1}", f"unit_{layer}", quantity)
        if not (isinstance(self.phase, Forward) and self.phase.layer == layer):
            return links
        unit, source = self.unit(layer)
        focus = None if source is None else (source, unit)
        return replace(links, flow="forward", signal=weights * self.signals[layer - 1][:, None], focus=focus)
