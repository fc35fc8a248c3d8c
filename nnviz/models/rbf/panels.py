"""Receptive fields, the bumps that add up to the fit, and the rows as the hidden layer sees them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Assign
from nnviz.core.figures import Axis, Field, Figure, Mark, Path, Plot, Points, Scale, Tiles
from nnviz.core.markup import Symbol
from nnviz.core.picks import HIDDEN
from nnviz.core.presenter import Presenter
from nnviz.core.text import Instruction, tr
from nnviz.maths.contours import centres, contours
from nnviz.models.rbf.rule import CENTRES, LOG_BETA, RBF, Cluster, Place
from nnviz.parts.panels.plane import Plane, row_points
from nnviz.parts.panels.prototypes import as_images, moves, prototype_points
from nnviz.parts.panels.samples import output_names, padded_span
from nnviz.parts.panels.supervised import field, fitted_curve, inline

_MOST_DRAWN = 64
_CIRCLE = np.column_stack([f(np.linspace(0, 2 * np.pi, 41)) for f in (np.cos, np.sin)])


def _radii(beta: Array) -> Array:
    """Return σ, where exp(−β d²) is exp(−d² / 2σ²)."""
    return np.maximum(2 * beta, 1e-12) ** -0.5


def _resize(unit: int, radius: float) -> Assign:
    return Assign(LOG_BETA, (unit,), float(np.log(0.5 / max(radius, 1e-3) ** 2)))


def _segments(curves: Array) -> Array:
    """Return several curves as one list of pairs."""
    return np.stack([curves[:, :-1], curves[:, 1:]], 2).reshape(-1, 2)


def _width_handles(xy: Array, on_drag: Callable[[int, float, float], Assign]) -> Points:
    """Return the dots by which the units are resized."""
    return Points(
        xy,
        style="small",
        describe=lambda unit: tr("Width of unit {unit}", unit=unit + 1),
        part=HIDDEN,
        on_drag=on_drag,
    )


def pictures(presenter: Presenter[RBF], side: int) -> Array:
    """Return each unit's response over the plane, top row first."""
    return Plane.pictures(presenter.model.responses(Plane(presenter).grid(side)), side)


def receptive_fields(presenter: Presenter[RBF], unit: int) -> Figure:
    """Draw the centres among the rows, each in a ring of radius σ."""
    model, plane = presenter.model, Plane(presenter)
    centres, unit_length = plane.project(model.centres), plane.frame.unit
    rings = centres[:, None] + _radii(model.beta)[:, None, None] * _CIRCLE * unit_length
    marks: list[Mark] = []
    if cluster := presenter.passed(Cluster):
        few = slice(None, None, len(cluster.winners) // 300 + 1)
        ends = np.stack([plane.project(model.rows.inputs[few]), centres[cluster.winners[few]]], 1)
        marks.append(Path(ends.reshape(-1, 2), ink="muted", join="pairs", style="faint"))
    elif presenter.before["placed"] and not plane.projected:
        marks.append(field(presenter, plane, 48 if len(centres) <= 24 else 32))
    marks += plane.points(small=len(presenter.data.train) > 40)
    if len(centres) <= _MOST_DRAWN and not plane.projected:
        marks.append(Path(_segments(rings), ink="text", join="pairs", style="faint"))
    marks.append(Path(rings[unit], ink="text"))
    if presenter.passed(Place):
        marks += moves(plane, presenter.before[CENTRES], model.centres)
    marks.append(replace(prototype_points(plane, model.centres, HIDDEN, CENTRES), ink="text", style="star"))
    if plane.projected:
        return plane.plot(*marks, note=tr("Centres and rows are projected onto this plane."))

    def resized(unit: int, x: float, y: float) -> Assign:
        return _resize(unit, np.hypot(*((x, y) - centres[unit]) / unit_length))

    if len(centres) <= _MOST_DRAWN:
        marks.append(_width_handles(rings[:, 0], resized))
    return plane.plot(*marks, note=Instruction(tr("Drag a star to move a unit, or its ring’s dot to resize it.")))


def bump_curves(presenter: Presenter[RBF], unit: int) -> Figure:
    """Draw each bump over the one input. They stand on the bias, so their heights above it add up to the fit's."""
    model, data = presenter.model, presenter.sample
    scaling, plot = data.scaling, fitted_curve(presenter)
    assert isinstance(plot, Plot) and plot.x.span and plot.y.span
    x = np.linspace(*plot.x.span, 100)
    centre, spread = (part[0] for part in data.target_scaling)
    base, heights = model.bias[0] * spread + centre, model.w[:, 0] * spread
    y = base + heights[:, None] * model.responses(scaling.apply(x[:, None]))
    curves = np.stack(np.broadcast_arrays(x, y), -1)
    middles = scaling.undo(model.centres)[:, 0]

    def moved(unit: int, x: float, y: float) -> Assign:
        return Assign(CENTRES, (unit,), scaling.apply(np.array([x])).tolist())

    def resized(unit: int, x: float, y: float) -> Assign:
        return _resize(unit, abs(x - middles[unit]) / scaling.spread[0])

    tops = Points(
        np.column_stack([middles, base + heights]),
        style="star",
        describe=lambda unit: tr("Unit {unit}", unit=unit + 1),
        part=HIDDEN,
        on_drag=moved,
    )
    shoulders = np.column_stack([middles + _radii(model.beta) * scaling.spread[0], base + heights * np.exp(-0.5)])
    marks: list[Mark] = [Path(np.column_stack([plot.x.span, [base, base]]), ink="muted", style="dashed")]
    if (heights >= 0).any():
        marks.append(Path(_segments(curves[heights >= 0][:_MOST_DRAWN]), ink="positive", join="pairs", style="thin"))
    if (heights < 0).any():
        marks.append(Path(_segments(curves[heights < 0][:_MOST_DRAWN]), ink="negative", join="pairs", style="thin"))
    marks.append(Path(curves[unit], ink="positive" if heights[unit] >= 0 else "negative", style="dashed"))
    # Tall bumps stay in view, up to a point: the data must not shrink to a line.
    (low, high), reach = plot.y.span, np.ptp(plot.y.span)
    span = padded_span(np.clip([low, high, *(base + heights)], low - reach, high + reach), 0.04)
    *rows, total = plot.marks
    assert isinstance(total, Path)
    return replace(
        plot,
        y=plot.y._replace(span=span),
        marks=(*marks, *rows, replace(total, ink="text"), tops, _width_handles(shoulders, resized)),
        note=Instruction(tr("Drag a star to move a bump, or its dot to resize it.")),
    )


def bump_tiles(presenter: Presenter[RBF], unit: int) -> Figure:
    """Draw each weighted bump over a plane of inputs, and their sum."""
    model = presenter.model
    names = output_names(presenter.data, model.w.shape[1])[:100]
    chooser = presenter.chooser("output", tr("Output"), dict(enumerate(names)))
    weighted = pictures(presenter, 24) * model.w[:, chooser.current, None, None]
    shown = weighted[:_MOST_DRAWN]
    images = np.concatenate([shown, weighted.sum(0, keepdims=True)])
    return Tiles(
        images,
        Scale.signed(images),
        captions=[*(str(number + 1) for number in range(len(shown))), tr("sum")],
        part=HIDDEN,
        focus=unit if unit < len(shown) else None,
        choosers=Plane(presenter).choosers + ((chooser,) if len(names) > 1 else ()),
        note=tr("Each unit’s bump times its weight, then their sum."),
    )


def hidden_space(presenter: Presenter[RBF], symbol: Callable[[int], Symbol]) -> Figure:
    """Plot the rows by the outputs of two hidden units."""
    model, data = presenter.model, presenter.sample
    count, rows = len(model.centres), data.train.thinned(400)
    names = {unit: tr("Unit {unit}", unit=unit + 1) for unit in range(min(count, 100))}
    across = presenter.chooser("hidden_across", tr("Across"), names)
    others = {unit: name for unit, name in names.items() if unit != across.current}
    up = presenter.chooser("hidden_up", tr("Up"), others or names)
    pair, span = [across.current, up.current], (-0.1, 1.1)
    hidden = model.responses(rows.inputs)[pair].T
    marks: list[Mark] = []
    whole = count == 2 and len(data.classes) == 2 and model.w.shape[1] == 1
    if whole:
        ticks = centres(span, 48)
        outputs = np.stack(np.meshgrid(ticks, ticks), -1) @ model.w[pair, 0] + model.bias[0]
        marks.append(Field(outputs, Scale(2 * model.midpoint - 1, model.midpoint, 1), output_names(data, 1)[0]))
        line = contours(outputs, ticks, ticks, [model.midpoint])
        marks.append(Path(line, ink="text", join="pairs"))
    labels = _shared_labels(hidden, rows.raw) if len(rows) <= 8 and rows.raw.shape[1] <= 3 else ()
    marks.append(row_points(presenter, rows, hidden, style="solid" if len(rows) <= 150 else "small", labels=labels))
    x, y = (Axis(inline(symbol(unit)), span) for unit in pair)
    if count > 2:
        note = tr("Two of the {count} hidden units’ outputs.", count=count)
        return Plot(x, y, tuple(marks), choosers=(across, up), note=note)
    return Plot(x, y, tuple(marks), note=tr("Here the output unit draws one straight line.") if whole else "")


def _shared_labels(places: Array, raw: Array) -> list[str]:
    """Return a label for each row. Rows that land on one spot share one."""
    first = (np.abs(places[:, None] - places).max(-1) < 0.03).argmax(1)
    names = np.array(["(" + ", ".join(f"{value:.3g}" for value in row) + ")" for row in raw])
    return [" ".join(names[first == row]) for row in range(len(raw))]


def centre_images(presenter: Presenter[RBF], unit: int) -> Figure:
    images, scale = as_images(presenter.data, presenter.model.centres)
    return Tiles(images, scale, part=HIDDEN, focus=unit, note=tr("The image that each unit answers most."))
