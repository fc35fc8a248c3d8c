"""The restricted Boltzmann machine on the canvas."""

from dataclasses import replace
from functools import partial
from math import ceil, sqrt
from typing import NamedTuple

from nnviz.core.dataset import Dataset
from nnviz.core.figures import Group, Links, Network, Quantity, Scale
from nnviz.core.text import tr
from nnviz.models.rbm.notation import Side
from nnviz.models.rbm.rule import Gibbs, Reconstruction, Update
from nnviz.models.rbm.settings import MOST_HIDDEN
from nnviz.models.rbm.working import Draw, Working
from nnviz.parts.panels.groups import resizers

ON_OFF = Scale.upward(1)
_LONGEST_COLUMN = 16  # a longer image or hidden layer is drawn as a block


class Focus(NamedTuple):
    """The units that the formula is about. Both together mean the weight between them."""

    visible: int | None
    hidden: int | None


def _latest(working: Working, side: Side) -> Draw | None:
    """The layer's last draw in this step. Once the step is over, the last that gave it states."""
    over = isinstance(working.phases[-1], Update)
    for phase in reversed(working.phases):
        draw = working.draw_of(phase)
        if draw and draw.side == side and (draw.sampled or not over):
            return draw
        if draw and isinstance(phase, Gibbs):
            return draw._replace(side=side, units=working.batch.gibbs_visible)
    return None


def _layer(working: Working, side: Side, group: Group) -> Group:
    """The group with its states, probabilities and biases."""
    names, name = working.names, f"{side}_bias"
    bias = Quantity(
        partial(names.bias, side), working.trainer.machine.parameters[name].copy(), part=name, parameter=name
    )
    group = replace(group, notes=(bias,))
    if latest := _latest(working, side):
        units, time = latest.units, latest.time
        chance = Quantity(partial(names.probability, side, time), working.own(units.probability), part=side)
        state = Quantity(partial(names.state, side, time), working.own(units.state), part=side)
        group = replace(group, value=state, notes=(chance, bias)) if latest.sampled else replace(group, value=chance)
    return group


def _visible(working: Working, data: Dataset, focus: int | None) -> Group:
    given = Quantity(partial(working.names.state, "visible", 0), working.own(working.batch.data), part="data")
    group = Group(
        "visible",
        tr("Visible"),
        len(data.features),
        column=1,
        layout="grid" if data.image and len(data.features) > _LONGEST_COLUMN else "column",
        shape=data.image,
        value=given,
        scale=ON_OFF,
        names=() if data.image else [feature.name for feature in data.features],
        focus=focus,
    )
    return _layer(working, "visible", group)


def _hidden(working: Working, focus: int | None) -> Group:
    size = working.trainer.machine.hidden
    rows = ceil(sqrt(2 * size))
    group = Group(
        "hidden",
        tr("Hidden · {count}", count=size),
        size,
        column=2,
        layout="column" if size <= _LONGEST_COLUMN else "grid",
        shape=None if size <= _LONGEST_COLUMN else (rows, ceil(size / rows)),
        scale=ON_OFF,
        focus=focus,
        **resizers(size, (1, MOST_HIDDEN), "hidden"),
    )
    group = _layer(working, "hidden", group)
    phase = working.phases[-1]
    if isinstance(phase, Reconstruction) and phase.source is working.batch.chains:
        chain = Quantity(working.names.chain, working.own(phase.source), part="hidden")
        return replace(group, value=chain, notes=group.notes[-1:])
    return group


def _links(working: Working, focus: Focus) -> Links:
    trainer, phase = working.trainer, working.phases[-1]
    weights = trainer.machine.weights.copy()
    links = Links(
        "visible",
        "hidden",
        Quantity(working.names.weight, weights, part="weights", parameter="weights"),
        symmetric=True,
        focus=None if focus.visible is None or focus.hidden is None else (focus.visible, focus.hidden),
        frozen=trainer.frozen.get("weights"),
    )
    if isinstance(phase, Update):
        return replace(links, flow="update", signal=trainer.change["weights"].copy())
    if not (draw := working.draw_of(phase)):
        return links
    if draw.side == "hidden":
        return replace(links, flow="forward", signal=weights * working.own(draw.source)[:, None])
    return replace(links, flow="backward", signal=weights * working.own(draw.source))


def diagram(working: Working, data: Dataset, focus: Focus) -> Network:
    groups = _visible(working, data, focus.visible), _hidden(working, focus.hidden)
    return Network(groups, (_links(working, focus),))
