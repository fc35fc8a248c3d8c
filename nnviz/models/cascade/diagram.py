"""The cascade on the canvas: inputs, the installed units, any candidates, and the outputs."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from nnviz.core.edits import Act
from nnviz.core.figures import Button, Group, Links, Network, Quantity
from nnviz.core.text import tr
from nnviz.legacy.descent import Review
from nnviz.legacy.descent.readout import Feed, Units
from nnviz.models.cascade import panels, rule
from nnviz.parts.panels.groups import input_group

if TYPE_CHECKING:
    from nnviz.models.cascade.presenter import CascadePresenter


def diagram(look: "CascadePresenter") -> Network:
    model = look.model
    groups = {"input": _inputs(look), "hidden": _hidden(look), "candidate": _pool(look), "output": _outputs(look)}
    if model.inputs == 2:
        for part, pictures in zip(("hidden", "candidate", "output"), panels.pictures(look, 28), strict=True):
            groups[part] = replace(groups[part], pictures=pictures)
    if isinstance(look.phase, Review) and model.best and model.best.waited >= model.tuning["patience"]:
        # The best weights are back, and this step's signals came from others.
        groups["hidden"] = replace(groups["hidden"], value=None)
        groups["output"] = replace(groups["output"], value=None, notes=groups["output"].notes[:2])
    if not model.units:
        del groups["hidden"]
    if not model.racing:
        del groups["candidate"]
    links = [each for each in _links(look) if each.source in groups and each.target in groups]
    label = tr("Install now") if model.racing else tr("Recruit now")
    button = Button(label, Act("end_stage"), tr("End this stage at the next step"))
    useful = not model.progress.stalled and (model.racing or model.units < len(model.installed))
    return Network(tuple(groups.values()), tuple(links), buttons=(button,) if useful else ())


def _inputs(look: "CascadePresenter") -> Group:
    row = look.model.work.inputs[:, look.member].copy()
    return input_group(look.data, row, look.place("input") if isinstance(look.phase, rule.Samples) else None)


def _values(units: Units, count: int, part: str) -> Quantity:
    return Quantity(units.output_symbol, units.outputs[:count, units.member].copy(), part=part)


def _hidden(look: "CascadePresenter") -> Group:
    model, units, fresh = look.model, look.working.hidden(0), look.passed(rule.Install)
    value = _values(units, model.units, "hidden")
    if fresh:
        value.values[-1] = model.pool.outputs[look.working.scores.argmax(), look.member]
    return Group(
        "hidden",
        tr("Hidden · {count}", count=model.units),
        model.units,
        column=1,
        value=value if look.passed(rule.Output) or look.passed(rule.Hidden) else None,
        scale=panels.unit_scale(model),
        notes=(
            Quantity(
                units.bias_symbol, units.sign * model.parameters["hidden_bias"], part="hidden_bias", sign=units.sign
            ),
        ),
        focus=look.place("hidden") if isinstance(look.phase, rule.Hidden) else None,
        marked=(model.units - 1,) if fresh else (),
    )


def _pool(look: "CascadePresenter") -> Group:
    model, working, count = look.model, look.working, len(look.model.candidate_bias)
    notes = [Quantity(working.pool.bias_symbol, working.pool.sign * model.candidate_bias, part="candidate_bias")]
    if look.passed(rule.Correlate):
        notes.insert(0, Quantity(working.score_symbol, working.scores, part="score"))
    return Group(
        "candidate",
        tr("Candidates"),
        count,
        column=2,
        value=_values(working.pool, count, "candidate") if look.passed(rule.Respond) else None,
        scale=panels.unit_scale(model),
        notes=tuple(notes),
        focus=look.place("candidate") if look.passed(rule.Respond) else None,
        marked=(int(working.scores.argmax()),) if model.raced else (),
    )


def _outputs(look: "CascadePresenter") -> Group:
    answered, blamed = bool(look.passed(rule.Output)), bool(look.passed(rule.Gradient))
    group = look.output_group(look.working.readout, "output_bias", 3, answered, blamed)
    if look.passed(rule.Residual):
        residuals = look.model.residuals[:, look.member].copy()
        note = Quantity(look.working.residual_symbol, residuals, part="residual", tint="error")
        group = replace(group, notes=(*group.notes, note))
    focused = isinstance(look.phase, rule.Output | rule.Error | rule.Gradient | rule.Residual)
    return replace(group, focus=look.place("output") if focused else None)


def _links(look: "CascadePresenter") -> list[Links]:
    model, working, phase = look.model, look.working, look.phase
    pool = model.candidate_weights
    now = model.parameters | {
        "pool_inputs": pool[: model.inputs],
        "pool_hidden": pool[model.inputs : model.inputs + model.units],
    }

    def bundle(units: Units, feed: Feed, source: str, target: str, forward: type, update: type | None) -> Links:
        weights = now[feed.part].copy()
        editable = feed.part if target == "output" else ""
        cells = Quantity(partial(units.weight_symbol, feed), weights, part=feed.part, parameter=editable)
        links = Links(source, target, cells)
        if isinstance(phase, forward):
            signals = model.work.inputs if source == "input" else model.work.hidden[: len(weights)]
            return replace(links, flow="forward", signal=weights * signals[:, [look.member]])
        if update and isinstance(phase, update):
            chosen, source_unit, unit = look.changed(units)
            focus = (source_unit, unit) if chosen is feed else None
            return replace(links, flow="update", signal=weights - feed.weights, focus=focus)
        return links

    found, hidden = [], working.hidden(working.units)
    for side, source in enumerate(("input", "hidden")):
        links = bundle(working.readout, working.readout.feeds[side], source, "output", rule.Output, rule.Update)
        mask = model.frozen.get(links.weights.part)
        found.append(replace(links, frozen=None if mask is None else mask[: len(links.weights.values)]))

        links = bundle(hidden, hidden.feeds[side], source, "hidden", rule.Hidden, None)
        exists = np.ones(links.weights.values.shape, bool)
        if source == "hidden":
            exists = np.triu(exists, 1)
            if model.units > 5:  # all of them would be a thicket: keep the chain, and one unit's sources
                exists &= np.eye(model.units, k=1, dtype=bool) | (np.arange(model.units) == look.place("hidden"))
        found.append(replace(links, present=exists, frozen=exists))

        links = bundle(working.pool, working.pool.feeds[side], source, "candidate", rule.Respond, rule.Climb)
        one = np.arange(pool.shape[1]) == look.place("candidate")
        found.append(replace(links, present=np.broadcast_to(one, links.weights.values.shape)))
    return found
