"""The cascade on the canvas: inputs, the installed units, any candidates, and the outputs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.figures import Button, Group, Links, Network, Quantity
from nnviz.core.markup import indexed
from nnviz.core.picks import HIDDEN, INPUT, OUTPUT, Part
from nnviz.core.text import tr
from nnviz.models.cascade import panels
from nnviz.models.cascade.panels import CANDIDATE
from nnviz.models.cascade.rule import (
    HIDDEN_BIAS,
    CascadeCorrelation,
    Climb,
    Correlate,
    Hidden,
    Install,
    Residual,
    Respond,
)
from nnviz.parts.descent.phases import Error, Review, Update
from nnviz.parts.readout.formulas import LayerFormulas, Sources
from nnviz.parts.readout.model import Gradient, Output
from nnviz.parts.readout.presenter import ReadoutPresenter

SCORE, RESIDUAL = Part("score"), Part("residual")
POOL_INPUTS, POOL_HIDDEN = Part("pool_inputs"), Part("pool_hidden")  # the two groups of the candidates' weights


class Focus(NamedTuple):
    """One of the three layers, and the unit and weight in question there."""

    layer: LayerFormulas
    unit: int
    sources: Sources | None  # None means the bias
    source: int


def diagram(presenter: ReadoutPresenter[CascadeCorrelation], hidden: Focus, pool: Focus, output: Focus) -> Network:
    """Return the network as it stands, with a button that ends the stage."""
    model, drawn = presenter.model, groups(presenter, hidden, pool, output)
    if model.inputs == 2:
        for part, pictures in zip((HIDDEN, CANDIDATE, OUTPUT), panels.pictures(presenter, 28), strict=True):
            drawn[part] = replace(drawn[part], pictures=pictures)
    if not model.units:
        del drawn[HIDDEN]
    if not model.racing:
        del drawn[CANDIDATE]
    between = [
        each for each in all_links(presenter, hidden, pool, output) if {each.source, each.target} <= drawn.keys()
    ]
    return Network(tuple(drawn.values()), tuple(between), buttons=stage_buttons(model))


def stage_buttons(model: CascadeCorrelation) -> tuple[Button, ...]:
    """Return the button that ends the stage, if it would do anything."""
    if model.progress.stalled or (not model.racing and model.units == len(model.installed)):
        return ()
    label = tr("Install now") if model.racing else tr("Recruit now")
    return (Button(label, Act("end_stage"), tr("End this stage at the next step")),)


def groups(
    presenter: ReadoutPresenter[CascadeCorrelation], hidden: Focus, pool: Focus, output: Focus
) -> dict[Part, Group]:
    """Return the inputs and the three layers, with as much as the step has computed of them."""
    found = {
        INPUT: presenter.input_group(),
        HIDDEN: _hidden_group(presenter, hidden),
        CANDIDATE: _pool_group(presenter, pool),
        OUTPUT: _output_group(presenter, output),
    }
    if isinstance(presenter.phase, Review) and presenter.model.out_of_patience:
        # The best weights are back, and this step's signals came from others.
        found[HIDDEN] = replace(found[HIDDEN], value=None)
        found[OUTPUT] = replace(found[OUTPUT], value=None, notes=found[OUTPUT].notes[:2])
    return found


def _hidden_group(presenter: ReadoutPresenter[CascadeCorrelation], hidden: Focus) -> Group:
    model, value = presenter.model, hidden.layer.shown_outputs(HIDDEN)
    install, respond = presenter.passed(Install), presenter.passed(Respond)
    if install and respond:
        value = replace(value, values=np.append(value.values, respond.outputs[install.winner, presenter.member]))
    return Group(
        HIDDEN,
        tr("Hidden"),
        model.units,
        column=1,
        detail=str(model.units),
        value=value if install or presenter.passed(Hidden) else None,
        scale=panels.unit_scale(model),
        notes=(hidden.layer.shown_biases(model.parameters[HIDDEN_BIAS]),),
        focus=hidden.unit if isinstance(presenter.phase, Hidden) else None,
        marked=(model.units - 1,) if install else (),
    )


def _pool_group(presenter: ReadoutPresenter[CascadeCorrelation], pool: Focus) -> Group:
    model, responded = presenter.model, presenter.passed(Respond)
    notes = [pool.layer.shown_biases(model.candidate_bias)]
    if correlate := presenter.passed(Correlate):
        notes.insert(0, Quantity(partial(indexed, "S"), correlate.scores, part=SCORE))
    return Group(
        CANDIDATE,
        tr("Candidates"),
        len(model.v),
        column=2,
        value=pool.layer.shown_outputs(CANDIDATE) if responded else None,
        scale=panels.unit_scale(model),
        notes=tuple(notes),
        focus=pool.unit if responded else None,
        marked=(model.leader,) if model.raced else (),
    )


def _output_group(presenter: ReadoutPresenter[CascadeCorrelation], output: Focus) -> Group:
    focused = isinstance(presenter.phase, Output | Error | Gradient | Residual)
    group = presenter.output_group(3, output.unit if focused else None)
    if residual := presenter.passed(Residual):
        note = Quantity(partial(indexed, "R"), residual.residuals[:, presenter.member], part=RESIDUAL, tint="error")
        return replace(group, notes=(*group.notes, note))
    return group


def all_links(
    presenter: ReadoutPresenter[CascadeCorrelation], hidden: Focus, pool: Focus, output: Focus
) -> Iterator[Links]:
    """Yield the links from the inputs to each of the three layers, and then those from the hidden units."""
    model = presenter.model
    now: dict[str, Array] = model.parameters | {
        POOL_INPUTS: model.candidate_weights[: model.inputs],
        POOL_HIDDEN: model.candidate_weights[model.inputs : model.inputs + model.units],
    }

    def into(target: Part, focus: Focus, side: int, forward: type, update: type | None) -> Links:
        sources = focus.layer.sources[side]
        weights, symbol = now[sources.part].copy(), partial(focus.layer.weight_symbol, sources)
        cells = Quantity(symbol, weights, part=sources.part, parameter=sources.part if target == OUTPUT else "")
        links = Links((INPUT, HIDDEN)[side], target, cells)
        if type(presenter.phase) is forward:
            return replace(links, flow="forward", signal=weights * sources.signals[:, [presenter.member]])
        if type(presenter.phase) is update:
            place = (focus.source, focus.unit) if focus.sources is sources else None
            return replace(links, flow="update", signal=weights - sources.weights, focus=place)
        return links

    for side in range(2):
        links = into(OUTPUT, output, side, Output, Update)
        mask = model.frozen.get(links.weights.part)
        yield replace(links, frozen=None if mask is None else mask[: len(links.weights.values)])

        links = into(HIDDEN, hidden, side, Hidden, None)
        present = np.ones(links.weights.values.shape, bool)
        if links.source == HIDDEN:
            present = np.triu(present, 1)
            if model.units > 5:  # all of them would be a thicket: keep the chain, and one unit's sources
                present &= np.eye(model.units, k=1, dtype=bool) | (np.arange(model.units) == hidden.unit)
        yield replace(links, present=present, frozen=present)

        links = into(CANDIDATE, pool, side, Respond, Climb)
        one = np.arange(len(model.v)) == pool.unit
        yield replace(links, present=np.broadcast_to(one, links.weights.values.shape))
