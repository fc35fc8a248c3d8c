"""A row's way through threshold units, in words and pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, holds
from nnviz.core.figures import Group, Links, Network, Scale
from nnviz.core.formula import Formula
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, ROW, TARGET, UNIT, WEIGHTS
from nnviz.core.presenter import Explanation, PhaseInfo, Presenter, Subjects, each
from nnviz.core.text import tr
from nnviz.maths.ties import exact_sum
from nnviz.parts.layers.diagram import layer_group, layer_links
from nnviz.parts.layers.names import LayerNames
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import explain_sample, input_scale
from nnviz.parts.threshold.network import Forward, Sample, ThresholdUnits

U = TypeVar("U", bound=ThresholdUnits)
_SIDE = 40  # of a unit's picture


class UnitsPresenter(Presenter[U]):
    """Explains the phases `Sample` and `Forward`, and draws the layers. A network adds its own phases."""

    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Sample():
                return PhaseInfo(
                    tr("Sample"),
                    lambda _: self.explain_sample(),
                    computes=[UNIT.of(0)],
                    uses=[ROW],
                    subjects=self.each_unit(0),
                )
            case Forward(k):
                title = tr("Hidden {layer}", layer=k) if self.names.depth > 2 else tr("Hidden layer")
                return PhaseInfo(
                    tr("Output") if k == self.names.depth else title,
                    lambda _: self.explain_firing(k),
                    computes=[UNIT.of(k)],
                    uses=[WEIGHTS.of(k), BIAS.of(k)],
                    subjects=self.each_unit(k),
                )
        return super().describe(phase)

    def each_unit(self, layer: int) -> Subjects:
        return each(UNIT.of(layer), self.model.sizes[layer])

    @cached_property
    def names(self) -> LayerNames:
        return LayerNames(self.notation, len(self.model.layers))

    @property
    def row(self) -> int:
        return int(self.earlier(Sample).row)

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

    def layer_before(self, layer: int) -> Array:
        """Return a layer as the step began: weights[from][to] over a row of biases."""
        return np.vstack([self.before[WEIGHTS.of(layer)], self.before[BIAS.of(layer)]])

    def batch(self) -> Sequence[int]:
        return (self.row,)

    def unit(self, layer: int) -> tuple[int, int | None]:
        """Return the layer's unit in question, and the source of a picked weight into it."""
        sizes, is_output = self.model.sizes, layer == self.names.depth
        parts = [UNIT.of(layer), BIAS.of(layer), WEIGHTS.of(layer)]
        pick = self.latest(*parts, TARGET) if is_output else self.latest(*parts)
        if pick and pick.part == WEIGHTS.of(layer):
            source, unit = self.picked(pick.part, sizes[layer - 1], sizes[layer])
            return unit, source
        if pick:
            return self.picked(pick.part, sizes[layer])[0], None
        if is_output:
            return int(self.targets.argmax()), None
        if layer == 0 and sizes[0] > 9:  # an image's first pixel is blank
            return int(self.signals[0].argmax()), None
        return 0, None

    # Formulas

    def output(self, layer: int, unit: int) -> Var:
        return Var(self.names.output(layer, unit), self.signals[layer][unit])

    def target(self, unit: int) -> Var:
        return Var(self.names.target(unit), self.targets[unit])

    def bias(self, layer: int, unit: int) -> Var:
        """Return the unit's threshold or bias as the step began."""
        return Var(self.names.bias(layer, unit), self.notation.sign * self.before[BIAS.of(layer)][unit] + 0.0)

    def received(self, layer: int, unit: int) -> Var:
        """Return the unit's weighted sum, which includes a bias but comes before a threshold."""
        values = self.forwards[layer - 1].net
        if self.notation.thresholds:
            values = exact_sum(values, -self.before[BIAS.of(layer)])
        return Var(self.names.net(layer, unit), values[unit])

    def net(self, layer: int, unit: int) -> Expr:
        """Return the quantity whose sign decides whether the unit fires."""
        received = self.received(layer, unit)
        return received - self.bias(layer, unit) if self.notation.thresholds else received

    def weighted_sum(self, layer: int) -> Formula:
        unit, source = self.unit(layer)
        i = self.names.letter(layer - 1)
        weights = Var(self.names.weight(layer, i, unit), self.before[WEIGHTS.of(layer)][:, unit], "weight")
        total = Sum(i, weights * Var(self.names.output(layer - 1, i), self.signals[layer - 1]), keep=source)
        return Formula(
            self.received(layer, unit), total if self.notation.thresholds else total + self.bias(layer, unit)
        )

    def explain_sample(self) -> Explanation:
        unit = self.unit(0)[0]
        return explain_sample(self.data, self.row, unit, self.output(0, unit))

    def explain_firing(self, layer: int) -> Explanation:
        unit = self.unit(layer)[0]
        output, thresholds = self.output(layer, unit), self.notation.thresholds
        level = self.bias(layer, unit) if thresholds else 0
        if thresholds and output.value:
            sentence = tr("The weighted sum reaches the threshold, so the unit fires: its output is 1.")
        elif thresholds:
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
        outputs = self.signals[layer] if layer < len(self.signals) else None
        group = layer_group(self.model, self.names, layer, outputs, self.targets)
        group = replace(group, pictures=pictures, focus=self.unit(layer)[0] if layer == len(self.forwards) else None)
        if layer == 0:
            scale = input_scale(self.data, self.signals[0] if pictures is None else pictures)
            return replace(group, names=self._input_names(), scale=scale)
        return replace(group, scale=Scale.between(self.model.silent, 1))

    def _input_names(self) -> list[str]:
        """Return the inputs' names. In a typed table, one that is always −1 is called a dummy."""
        names, inputs = [feature.name for feature in self.data.features], self.data.train.inputs
        if not self.data.typed or len(inputs) < 4:  # in fewer rows it may well be chance
            return names
        dummies = self.cached("dummy inputs", lambda: (inputs == -1).all(0))
        return [tr("dummy") if is_dummy else name for name, is_dummy in zip(names, dummies, strict=True)]

    def _links(self, layer: int) -> Links:
        links = layer_links(self.model, self.names, layer)
        if not (isinstance(self.phase, Forward) and self.phase.layer == layer):
            return links
        unit, source = self.unit(layer)
        focus = None if source is None else (source, unit)
        signal = links.weights.values * self.signals[layer - 1][:, None]
        return replace(links, flow="forward", signal=signal, focus=focus)
