"""The panels of competitive learning."""

from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Axis, Bars, Figure, Mark, Path, Plot, Points
from nnviz.core.picks import UNIT, WEIGHTS, Part
from nnviz.core.text import Instruction, tr
from nnviz.maths.distances import nearest
from nnviz.models.competitive.rule import Adapt, Competitive, Inhibit
from nnviz.parts.one_layer.presenter import OneLayerPresenter, numbered
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import counted

ROUND = Part("round")  # of inhibition


def _rows_won(presenter: OneLayerPresenter[Competitive]) -> tuple[Array, str]:
    """Return how many rows each unit wins, and a note if only a sample was counted."""
    weights, sample, whole = presenter.model.weights, presenter.sample.train, presenter.data.train
    winners, note = counted(presenter, "winners", sample, whole, lambda rows: nearest(rows.inputs, weights).winners)
    return np.bincount(winners, minlength=len(weights)), note


def clusters(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Plot the units among the rows, with the cell that each wins."""
    weights, plane = presenter.model.weights, Plane(presenter)
    names = numbered(len(weights))
    marks: list[Mark] = []
    if not plane.projected:
        marks += prototypes.cells(plane, weights, np.arange(len(weights)), names)
    marks += prototypes.coloured_by(plane, presenter.model.winners, names)
    units = prototypes.prototype_points(plane, weights, UNIT, WEIGHTS)
    alive = _rows_won(presenter)[0] > 0
    marks.append(Points(units.xy[alive], classes=np.flatnonzero(alive), class_names=names, style="ring"))
    marks.append(replace(units, ink="text", style="star", colours=None, labels=names))
    if not alive.all():
        marks.append(Points(units.xy[~alive], name=tr("dead"), ink="muted", style="hollow"))
    if presenter.passed(Adapt):
        marks += prototypes.moves(plane, presenter.before[WEIGHTS], weights)
    return plane.plot(*marks, note=prototypes.cells_note(plane))


def inhibition(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Plot each unit's activity, round by round."""
    if not (phase := presenter.passed(Inhibit)):
        note = tr("Step on to the Inhibit phase.")
        return Plot(Axis(tr("round"), (0, 5)), Axis(tr("activity"), (0, 1)), (), note=note)
    rounds = np.arange(len(phase.rounds))
    curves = np.array([np.column_stack([rounds, activity]) for activity in np.transpose(phase.rounds)])
    marks: list[Mark] = [Path(xy, ink=unit) for unit, xy in enumerate(curves)]
    marks.append(Points(curves[:, 0], classes=np.arange(len(curves)), labels=numbered(len(curves))))
    marks.append(Points(curves[phase.c], name=tr("winner"), ink=phase.c, part=ROUND))
    across = Axis(tr("round"), ticks=list(map(str, rounds)) if len(rounds) <= 10 else ())
    note = Instruction(tr("The weakest fall silent first. Click the winner's line to see a round."))
    return Plot(across, Axis(tr("activity"), (-0.05, 1.05)), tuple(marks), note=note)


def wins(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Draw a bar for the rows that each unit wins."""
    counts, sampled = _rows_won(presenter)
    bars = Bars(np.arange(len(counts)), counts, part=UNIT)
    fair = np.column_stack([(-0.5, len(counts) - 0.5), np.full(2, counts.mean())])
    line = Path(fair, name=tr("fair share"), ink="text", style="dashed")
    if presenter.model.settings["conscience"]:
        note = tr("A dead unit is nearest to no row, but the conscience can let it win and learn.")
    else:
        note = tr("A dead unit is nearest to no row, and does not learn while that is so.")
    across = Axis(tr("Unit"), ticks=numbered(len(counts)))
    return Plot(across, Axis(tr("rows won")), (bars, line), note=f"{note} {sampled}".strip())


def images(presenter: OneLayerPresenter[Competitive]) -> Figure:
    """Draw each unit's weights as an image."""
    counts, sampled = _rows_won(presenter)
    captions = [f"{unit} · {count}" for unit, count in enumerate(counts, 1)]
    tiles = prototypes.tiles(presenter.data, presenter.model.weights, captions, presenter.winner)
    note = tr("Each unit's weights as an image, with its number and the rows that it wins.")
    return replace(tiles, note=f"{note} {sampled}".strip())
