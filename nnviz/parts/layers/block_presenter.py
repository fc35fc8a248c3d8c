"""Backpropagation in words and pictures, where hidden layers may normalise, drop units or have residual links."""

from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, repeat

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Var
from nnviz.core.figures import Figure, Group, Links, Network, Plot, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, UNIT, WEIGHTS, Part, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Subjects, each
from nnviz.core.text import tr
from nnviz.core.why import Reason, Why, link
from nnviz.parts.descent.formulas import Weight, explain_update
from nnviz.parts.descent.phases import Forward, HiddenGradient, Update
from nnviz.parts.layers.block_formulas import BlockFormulas, say_dropout
from nnviz.parts.layers.blocks import (
    SCALE,
    SHIFT,
    BlockPass,
    Drop,
    Normalise,
    NormalisedGradient,
    SendBack,
    Skip,
    Track,
    Weigh,
)
from nnviz.parts.layers.derivation import CHAIN, active_relus
from nnviz.parts.layers.diagram import Progress
from nnviz.parts.layers.formulas import BackpropFormulas
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.layers.presenter import BackpropPresenter
from nnviz.parts.panels.supervised import inline
from nnviz.parts.why.descent import DESCENT, copied, is_single_precision, update_reason, usual_reason
from nnviz.parts.why.difference import Difference

_NUDGE = 1e-6  # a weight reaches every sample of the batch, so a larger one would often turn a corner


def _greyed(group: Group, dropped: Array) -> Group:
    """Return a layer whose dropped units are named so, and have blank pictures."""
    names = [tr("dropped") if out else name for out, name in zip(dropped, group.names or repeat(""), strict=False)]
    if group.pictures is None:
        return replace(group, names=names)
    blank = (group.picture_scale or group.scale).middle
    return replace(group, names=names, pictures=np.where(dropped[:, None, None], blank, group.pictures))


class BlockPresenter(BackpropPresenter):
    """Without any of the three, it is its base class."""

    def describe(self, phase: Phase) -> PhaseInfo:
        if not self.model.blocks:
            return super().describe(phase)
        k = getattr(phase, "layer", 0)
        own, weights = [UNIT.of(k)], [WEIGHTS.of(k), BIAS.of(k)]
        info = partial(PhaseInfo, subjects=self._units(k))

        def numbered(title: str) -> str:
            return f"{title} {k}" if self.depth > 2 else title

        match phase:
            case Weigh():
                return info(numbered(tr("Weighted sum")), self._explain_weigh, uses=[*own, *weights])
            case Normalise():
                return info(numbered(tr("Normalise")), self._explain_normalise, uses=own)
            case Forward() if k < self.depth:
                uses = [*weights, *(part for part in self.model.blocks.parts if part.layer == k)]
                return replace(super().describe(phase), explain=self._explain_activation, uses=uses)
            case Drop():
                return info(numbered(tr("Dropout")), self._explain_drop, uses=own)
            case Skip():
                return info(numbered(tr("Residual link")), self._explain_skip, uses=own)
            case SendBack():
                return info(numbered(tr("Send back")), self._explain_send_back, uses=[*own, WEIGHTS.of(k + 1)])
            case NormalisedGradient():
                return info(numbered(tr("Through the activation")), self._explain_slope, uses=own)
            case HiddenGradient():
                explain = self._explain_unnormalise if self.model.blocks.normalises else self._explain_slope
                return replace(super().describe(phase), explain=explain)
            case Track():
                units = [UNIT.of(layer) for layer in self.model.hidden]
                subjects = chain.from_iterable(each(part, self.model.sizes[part.layer]) for part in units)
                return PhaseInfo(tr("Running statistics"), self._explain_track, uses=units, subjects=subjects)
            case Update():
                return replace(super().describe(phase), computes=self._learnt)
        return super().describe(phase)

    # The step so far

    @cached_property
    def formulas(self) -> BackpropFormulas[LayeredNetwork]:
        plain = super().formulas
        sums = {phase.layer: phase.sums for phase in self.phases if isinstance(phase, Weigh)}
        passed = {phase.layer: phase.outputs for phase in self.phases if isinstance(phase, Drop | Skip)}
        return replace(plain, nets={**plain.nets, **sums}, outputs={**plain.outputs, **passed})

    @cached_property
    def block(self) -> BlockFormulas:
        assert self.model.blocks
        drops = bool(self.model.blocks.p) and self.model.training
        return BlockFormulas(self.formulas, self.model.blocks, self.phases, drops)

    @property
    def _learnt(self) -> list[Part]:
        return [*self.model.layer_parts, *(self.model.blocks.parts if self.model.blocks else ())]

    def _weights(self) -> Subjects:
        yield from super()._weights()
        for part in self._learnt[len(self.model.layer_parts) :]:
            yield from each(part, self.model.sizes[part.layer])

    def _scaling(self) -> tuple[Part, int] | None:
        """Return the scale or shift that was clicked, unless a weight has been clicked since."""
        pick = self.latest(*self._learnt)
        if pick is None or pick.part.kind not in (SCALE, SHIFT):
            return None
        return pick.part, self.picked(pick.part, self.model.sizes[pick.part.layer])[0]

    def _unit(self, layer: int) -> tuple[int, int | None, int | None]:
        scaling = self._scaling()
        if scaling and scaling[0].layer == layer and self.view.picks[0].part == scaling[0]:
            return scaling[1], None, None
        return super()._unit(layer)

    def _tracked(self) -> tuple[int, int]:
        pick = self.latest(*(UNIT.of(k) for k in self.model.hidden))
        k = pick.part.layer if pick else 1
        return k, self._unit(k)[0]

    # Formulas and sentences

    def _explain_weigh(self, phase: Weigh) -> Explanation:
        unit, source, _ = self._unit(phase.layer)
        sentence = tr(
            "Hidden unit {unit} finds its net input, which is normalised before the activation.", unit=unit + 1
        )
        return Explanation(self.block.weigh(phase.layer, unit, source), sentence)

    def _explain_normalise(self, phase: Normalise) -> Explanation:
        unit = self._unit(phase.layer)[0]
        if self.model.training:
            sentence = tr(
                "Hidden unit {unit} standardises its net input by the mean μ and the variance of the batch. "
                "Whatever is the same for every sample, such as its threshold or bias, cancels.",
                unit=unit + 1,
            )
        else:
            sentence = tr("In prediction, the mean and the variance are the running ones that training has kept.")
        return Explanation(self.block.normalise(phase.layer, unit, self.model.training), sentence)

    def _explain_activation(self, phase: Forward) -> Explanation:
        unit, source, _ = self._unit(phase.layer)
        sentence = self.say_forward(phase.layer, unit)
        if self.block.blocks.normalises:
            sentence = tr(
                "Hidden unit {unit} multiplies its standardised input by a learnt scale c, adds a learnt shift d, "
                "and applies its activation.",
                unit=unit + 1,
            )
        return Explanation(self.block.activate(phase.layer, unit, source), sentence)

    def _explain_drop(self, phase: Drop) -> Explanation:
        sentence = say_dropout(phase.r[:, self.member])
        return Explanation((self.block.drop(phase.layer, self._unit(phase.layer)[0]),), sentence)

    def _explain_skip(self, phase: Skip) -> Explanation:
        sentence = tr("The residual link adds the output of the layer before, so this layer only learns what to add.")
        return Explanation((self.block.skip(phase.layer, self._unit(phase.layer)[0]),), sentence)

    def _explain_send_back(self, phase: SendBack) -> Explanation:
        unit, _, receiver = self._unit(phase.layer)
        sentence = tr("The gradient terms of the next layer come back, each times the weight between the two units.")
        if phase.layer + 1 in self.block.blocks.skips:
            sentence = tr(
                "The error comes back by two paths, which add up: through the next layer's weights, and unchanged "
                "along its residual link."
            )
        return Explanation((self.block.send_back(phase.layer, unit, receiver),), sentence)

    def _explain_slope(self, phase: NormalisedGradient | HiddenGradient) -> Explanation:
        sentence = tr("What came back is multiplied by the slope of the unit's activation.")
        if self.block.drops:
            sentence = tr(
                "What came back passes the same factor r/(1 − p) as the output did, and then the slope of the "
                "activation. So nothing passes a dropped unit's activation."
            )
        return Explanation((self.block.through_activation(phase.layer, self._unit(phase.layer)[0]),), sentence)

    def _explain_unnormalise(self, phase: HiddenGradient) -> Explanation:
        sentence = tr(
            "A sample's net input reaches the batch's error by three paths: directly, through the mean (A), and "
            "through the variance (B)."
        )
        return Explanation(self.block.through_normalisation(phase.layer, self._unit(phase.layer)[0]), sentence)

    def _explain_track(self, phase: Track) -> Explanation:
        sentence = tr(
            "Prediction has no batch to measure. It will use this running mean M and running variance S, which "
            "move a tenth of the way towards each batch's estimates."
        )
        return Explanation(self.block.track(*self._tracked()), sentence)

    def _explain_update(self, phase: Update) -> Explanation:
        if scaling := self._scaling():
            return explain_update(self, phase, self.block.with_gradient(*scaling))
        return super()._explain_update(phase)

    # Why

    def why(self) -> Why:
        """Return the chain rule for the whole batch, whose samples normalisation ties together."""
        if not self.model.blocks:
            return super().why()
        layers, update, scaling = self.formulas, self.earlier(Update), self._scaling()
        layer, source, unit, _ = self._followed()
        weight = self.block.with_gradient(*scaling) if scaling else layers.with_gradient(layer, source, unit)
        if scaling:
            layer = scaling[0].layer
        reasons = [Reason(self._say_error(), *layers.error())]
        for k in range(self.depth, layer - 1, -1):
            own = (Pick(UNIT.of(k), weight.index[-1:]),) if k == layer else ()
            view = replace(self.view, picks=(*own, *self.view.picks))
            reasons += replace(self, view=view)._way_back(k, whole=k > layer or not scaling)
        error, share = self.names.error(), layers.samples if self.model.averaged else 1
        slope = -weight.sign * self.model.views(update.descent)[weight.name][weight.index] / share
        total = 1 / Var(Symbol(self.notation.count), share) * weight.gradient if share > 1 else weight.gradient
        gradient = Formula(link(error, weight.symbol, slope), total)
        text = tr("The last link is what the parameter multiplies. Any dropped units stay the same in the check below.")
        reasons += [Reason(text, gradient), update_reason(self, update, weight)]
        difference = self._difference(weight, share)
        return difference.checking(
            tr(DESCENT), reasons, error, weight.symbol, gradient.result, is_single_precision(self.model)
        )

    def _way_back(self, k: int, whole: bool) -> list[Reason]:
        """Return the lines that lead to a gradient term of layer k, or if not `whole` only as far as its scale."""
        phases = [each for each in self.phases if getattr(each, "layer", 0) == k]
        back = [each for each in phases if not isinstance(each, Weigh | Normalise | Forward | Drop | Skip)]
        return [usual_reason(self, phase) for phase in (back if whole else back[:-1])]

    def _difference(self, weight: Weight, share: int) -> Difference:
        model, sample = self.model, self.presented
        weights, x = copied(model, self.before), sample.x.astype(float)
        masks = {phase.layer: phase.r for phase in self.phases if isinstance(phase, Drop)}

        def error() -> tuple[float, list[bool]]:
            found = model.forward(x, weights, BlockPass(self.block.blocks, weights, True, masks))
            on = [switch for layer in found for switch in active_relus(model.f[layer.layer], layer.net)]
            return float(model.errors(found[-1], sample.y).sum()) / share, on

        return Difference.measure(model.views(weights)[weight.name], weight.index, weight.sign, error, _NUDGE)

    # Pictures

    def _progress(self) -> Progress:
        progress = super()._progress()
        match self.phase:
            case Weigh(k):
                unit, source, _ = self._unit(k)
                return replace(progress, unit=(k, unit), weight=(k, source, unit), flow="forward")
            case SendBack(k):
                unit, _, receiver = self._unit(k)
                return replace(progress, unit=(k, unit), weight=(k + 1, unit, receiver), flow="error")
            case Normalise(k) | Drop(k) | Skip(k) | NormalisedGradient(k):
                return replace(progress, unit=(k, self._unit(k)[0]))
            case Forward(k) if self.passed(Normalise) and k < self.depth:
                return replace(progress, flow="")
            case HiddenGradient() if self.model.blocks:
                return replace(progress, flow="")
            case Track():
                return replace(progress, unit=self._tracked())
            case Update() if scaling := self._scaling():
                return replace(progress, unit=(scaling[0].layer, scaling[1]), weight=(0, None, None))
        return progress

    def network(self) -> Figure:
        figure = super().network()
        if not self.model.blocks:
            return figure
        assert isinstance(figure, Network)
        groups = [self._group(k, group) if k in self.model.hidden else group for k, group in enumerate(figure.groups)]
        links = list(figure.links)
        for phase in self.phases:
            # With a residual link, a dropped unit still passes on what it was given.
            if isinstance(phase, Drop) and phase.layer not in self.model.blocks.skips and not self.passed(Update):
                kept = np.broadcast_to(phase.r[:, [self.member]], links[phase.layer].weights.values.shape)
                links[phase.layer] = replace(links[phase.layer], present=kept.copy())
                groups[phase.layer] = _greyed(groups[phase.layer], phase.r[:, self.member] == 0)
        if isinstance(self.phase, Skip):
            k = self.phase.layer
            same = np.eye(self.model.sizes[k])
            ones, signal = Quantity(lambda *_: Symbol("1"), same), same * self.formulas.outputs[k - 1][:, self.member]
            links[k - 1] = Links(UNIT.of(k - 1), UNIT.of(k), ones, present=same > 0, flow="forward", signal=signal)
            return replace(figure, groups=tuple(groups), links=tuple(links), parameters=(figure.links[k - 1].weights,))
        return replace(figure, groups=tuple(groups), links=tuple(links))

    def _group(self, k: int, group: Group) -> Group:
        block, notes = self.block, list(group.notes)
        for part in (part for part in block.blocks.parts if part.layer == k):
            values = self.model.parameters[part].copy()
            notes.append(Quantity(partial(block.parameter_symbol, part), values, part=part, parameter=part))
        if group.value and isinstance(self.phase, Forward | Drop) and self.phase.layer == k:
            symbol = block.kept_symbol if isinstance(self.phase, Drop) else block.activated_symbol
            group = replace(group, value=replace(group.value, symbol=partial(symbol, k)))
        if k in block.blocks.skips:
            values = self.formulas.outputs[k] if group.pictures is None else group.pictures
            detail = tr("{count}, residual", count=group.size)
            group = replace(group, detail=detail, scale=Scale.signed(np.append(values, [1])))
        return replace(group, notes=tuple(notes))

    def panels(self) -> dict[str, Panel]:
        offered = super().panels()
        if self.model.blocks:
            del offered[CHAIN]  # its table follows one sample along plain layers
        return offered

    def _activation_plot(self, layer: int, unit: int, reached: bool) -> Plot:
        if not self.model.blocks or layer == self.depth:
            return super()._activation_plot(layer, unit, reached)
        unnormalised = replace(self, phases=[phase for phase in self.phases if not isinstance(phase, Weigh)])
        plot = BackpropPresenter._activation_plot(unnormalised, layer, unit, reached)
        x = plot.x._replace(name=inline(self.block.net_symbol(layer, unit))) if self.model.blocks.normalises else plot.x
        return replace(plot, x=x, y=plot.y._replace(name=inline(self.block.activated_symbol(layer, unit))))

    def _name(self, part: Part, index: tuple[int, ...]) -> tuple[Symbol, float]:
        if part.kind in (SCALE, SHIFT):
            return self.block.parameter_symbol(part, index[0]), 1.0
        return super()._name(part, index)
