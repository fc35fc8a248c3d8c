"""Receptive fields, the bumps that add up to the fit, and the rows as the hidden layer sees them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Assign
from nnviz.core.figures import Annotation, Axis, Field, Figure, Mark, Path, Plot, Points, Scale, Shade, Tiles
from nnviz.core.markup import Symbol
from nnviz.core.picks import HIDDEN
from nnviz.core.presenter import Presenter
from nnviz.core.text import Instruction, tr
from nnviz.maths.contours import centres, contours
from nnviz.models.rbf.rule import CENTRES, LOG_BETA, RBF, Cluster, Hidden, Place, Widths
from nnviz.parts.panels.plane import Plane, row_points
from nnviz.parts.panels.prototypes import as_images, moves, prototype_points
from nnviz.parts.panels.samples import output_names, padded_span, shared_labels
from nnviz.parts.panels.supervised import field, fitted_curve, inline

_MOST_DRAWN, _FEW = 64, 10
_INKS = np.array([2, 3, 9, 6, 8, 5])  # not the classes' blue and orange, nor violet or grey; brown is lost on orange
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


def total_name(presenter: Presenter[RBF]) -> str:
    """Return what the output is called, in the book's terms."""
    return tr("sum − threshold") if presenter.notation.thresholds else tr("sum + bias")


def unit_inks(units: Array) -> Array:
    """Return the units' colours."""
    return _INKS[units % len(_INKS)]


def _clustered_rows(presenter: Presenter[RBF], plane: Plane, centres: Array) -> list[Mark]:
    """Return the rows without their classes, which the first stage never sees, in their centres' colours."""
    few = slice(None, None, len(presenter.model.rows) // 300 + 1)
    rows = presenter.model.rows.take(np.arange(len(presenter.model.rows))[few])
    xy, style = plane.project(rows.inputs), "small" if len(rows) > 100 else "solid"
    points = replace(row_points(presenter, rows, xy, ink="muted", style=style), classes=None, class_names=())
    ring = plane.points()[-1]
    if not (cluster := presenter.passed(Cluster)):
        return [points, ring]
    winners = cluster.winners[few]
    spokes = Path(np.stack([xy, centres[winners]], 1).reshape(-1, 2), ink="muted", join="pairs", style="faint")
    coloured = replace(points, classes=unit_inks(winners))
    return [spokes, coloured, ring] if presenter.phase is cluster else [coloured, ring]


def receptive_fields(presenter: Presenter[RBF], unit: int) -> Plot:
    """Draw the centres among the rows, each in a ring of radius σ."""
    model, plane = presenter.model, Plane(presenter)
    centres, unit_length = plane.project(model.centres), plane.frame.unit
    rings = centres[:, None] + _radii(model.beta)[:, None, None] * _CIRCLE * unit_length
    few, inks = len(centres) <= len(_INKS), unit_inks(np.arange(len(centres)))
    marks: list[Mark] = []
    if not presenter.before["placed"]:
        marks += _clustered_rows(presenter, plane, centres)
    else:
        if not plane.projected:
            marks.append(field(presenter, plane, 48 if len(centres) <= 24 else 32))
        marks += plane.points(small=len(presenter.data.train) > 40)
    if few and not plane.projected:
        marks += [Path(ring, ink=int(inks[k]), key=("ring", k)) for k, ring in enumerate(rings)]
    else:
        if len(centres) <= _MOST_DRAWN and not plane.projected:
            marks.append(Path(_segments(rings), ink="text", join="pairs", style="faint"))
        marks.append(Path(rings[unit], ink="text"))
    stars = replace(prototype_points(plane, model.centres, HIDDEN, CENTRES), ink="text", style="star", key="centres")
    if few:
        stars = replace(stars, sizes=22, labels=[str(number + 1) for number in range(len(centres))])
    if presenter.passed(Place):
        marks += moves(plane, presenter.before[CENTRES], model.centres)
    marks.append(stars)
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
        marks.append(Path(_segments(curves[heights >= 0][:_MOST_DRAWN]), ink="positive", join="pairs"))
    if (heights < 0).any():
        marks.append(Path(_segments(curves[heights < 0][:_MOST_DRAWN]), ink="negative", join="pairs"))
    if len(curves) <= _FEW:
        for k, curve in enumerate(curves):
            outline = np.vstack([(x[0], base), curve, (x[-1], base)])
            marks.insert(0, Shade(outline, ink="positive" if heights[k] >= 0 else "negative"))
    if isinstance(presenter.phase, Place | Widths | Hidden):
        marks.append(Path(curves[unit], ink="error"))
    # Tall bumps stay in view, up to a point: the data must not shrink to a line.
    (low, high), reach = plot.y.span, np.ptp(plot.y.span)
    span = padded_span(np.clip([low, high, *(base + heights)], low - reach, high + reach), 0.04)
    *rows, total = plot.marks
    assert isinstance(total, Path)
    return replace(
        plot,
        y=plot.y._replace(span=span),
        marks=(
            *marks,
            *rows,
            replace(total, ink="text", style="bold", name=total_name(presenter)),
            tops,
            _width_handles(shoulders, resized),
        ),
        note=Instruction(tr("Drag a star to move a bump, or its dot to resize it.")),
    )


def _names_away(places: Array, names: list[str], ways: Array) -> list[Mark]:
    """Return each name beside its place, in the direction that leads away from the line."""
    angles = np.arctan2(ways[:, 1], ways[:, 0])
    return [
        Annotation(place, name, size=11, offset=((3 * len(name) + 16) * np.cos(angle), -26 * np.sin(angle)))
        for place, name, angle in zip(places, names, angles, strict=True)
        if name
    ]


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
    labels = shared_labels(hidden, rows.raw)
    if whole and labels and model.w.any():
        sides = np.where(hidden @ model.w[pair, 0] + model.bias[0] < model.midpoint, -1, 1)
        marks += _names_away(hidden, labels, sides[:, None] * model.w[pair, 0])
        labels = []
    style, sizes = "solid" if len(rows) <= 150 else "small", 18 if len(rows) <= 8 else None
    marks.append(row_points(presenter, rows, hidden, style=style, sizes=sizes, labels=labels))
    x, y = (Axis(inline(symbol(unit)), span) for unit in pair)
    if count > 2:
        note = tr("Two of the {count} hidden units’ outputs.", count=count)
        return Plot(x, y, tuple(marks), choosers=(across, up), note=note)
    return Plot(
        x, y, tuple(marks), equal=True, note=tr("Here the output unit draws one straight line.") if whole else ""
    )


def centre_images(presenter: Presenter[RBF], unit: int) -> Figure:
    images, scale = as_images(presenter.data, presenter.model.centres)
    return Tiles(images, scale, part=HIDDEN, focus=unit, note=tr("The image that each unit answers most."))
