"""The RBF network on the canvas."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from nnviz.core.figures import Group, Links, Network, Quantity, Scale
from nnviz.core.text import tr
from nnviz.models.rbf import panels
from nnviz.models.rbf.rule import (
    Cluster,
    Error,
    Gradient,
    Hidden,
    Output,
    Place,
    Samples,
    Solve,
    Update,
    Widths,
)
from nnviz.models.rbf.settings import MOST_UNITS
from nnviz.parts.panels.groups import input_group, resizers
from nnviz.parts.panels.prototypes import as_images

if TYPE_CHECKING:
    from nnviz.models.rbf.presenter import RBFPresenter


def diagram(look: "RBFPresenter") -> Network:
    return Network(_groups(look), _links(look))


def _groups(look: "RBFPresenter") -> tuple[Group, ...]:
    model, data, working, readout = look.model, look.data, look.working, look.working.readout
    row, count = model.work.inputs[look.member].copy(), len(model.centres)
    inputs = input_group(data, row, look.feature if isinstance(look.phase, Samples) else None)
    responses = Quantity(working.hidden_symbol, model.work.hidden[:, look.member].copy(), part="hidden")
    most = MOST_UNITS if model.settings["centres"] == "hand" else min(len(look.batch()), MOST_UNITS)
    hidden = Group(
        "hidden",
        tr("Hidden · {count}", count=count),
        count,
        column=1,
        value=responses if look.passed(Hidden) else None,
        scale=Scale.upward(1),
        notes=(Quantity(working.beta_symbol, model.beta, part="log_beta"),),
        focus=look.unit if isinstance(look.phase, Cluster | Place | Widths | Hidden) else None,
        **resizers(count, (1, most), "units"),
    )
    output = look.output_group(readout, "bias", 2, bool(look.passed(Output)), bool(look.passed(Gradient)))
    output = replace(output, focus=look.output if isinstance(look.phase, Output | Error | Gradient) else None)
    if data.image and count <= 256:
        images, scale = as_images(data, model.centres)
        hidden = replace(hidden, pictures=images, picture_scale=scale)
    elif len(row) == 2 and count <= 256:
        maps = panels.pictures(look, 28 if count <= 30 else 16)
        sums = np.tensordot(model.output_weights.T, maps, 1) + model.bias[:, None, None]
        hidden, output = replace(hidden, pictures=maps), replace(output, pictures=sums)
    return inputs, hidden, output


def _links(look: "RBFPresenter") -> tuple[Links, ...]:
    model, readout, work = look.model, look.working.readout, look.model.work
    places = Quantity(
        look.working.centre_symbol, model.centres.T.copy(), part="centres", parameter="centres", transposed=True
    )
    fixed = model.frozen.get("centres")
    first = Links("input", "hidden", places, frozen=None if fixed is None else fixed.T)
    weights, symbol = model.output_weights.copy(), partial(readout.weight_symbol, readout.feeds[0])
    second = Links(
        "hidden",
        "output",
        Quantity(symbol, weights, part="weights", parameter="weights"),
        frozen=model.frozen.get("weights"),
    )
    match look.phase:
        case Place():
            moved = (model.centres - look.before["centres"]).T
            first = replace(first, flow="update", signal=moved, focus=(look.feature, look.unit))
        case Hidden():
            first = replace(first, flow="forward", signal=(work.inputs[look.member] - model.centres).T)
        case Output():
            second = replace(second, flow="forward", signal=weights * work.hidden[:, [look.member]])
        case Gradient():
            second = replace(second, flow="error", signal=weights * work.output.delta[:, look.member])
        case Solve() | Update():
            focus = (look.unit, look.output) if look.parameter == "weights" else None
            second = replace(second, flow="update", signal=weights - look.before["weights"], focus=focus)
    return first, second
