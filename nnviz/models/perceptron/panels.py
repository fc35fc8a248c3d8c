"""The perceptron's line, its turning weight vector, and Novikoff's bound."""

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.edits import Assign
from nnviz.core.figures import Axis, Figure, Mark, Path, Plot, Points, Scale, Sheet, Tiles
from nnviz.core.model import State
from nnviz.core.text import tr
from nnviz.maths.margins import Margin
from nnviz.models.perceptron.rule import Perceptron
from nnviz.parts.panels.plane import Plane, describe_rows
from nnviz.parts.panels.samples import class_names, output_names
from nnviz.parts.threshold.lines import handles, lines, surface_with
from nnviz.parts.threshold.presenter import UnitsPresenter

Look = UnitsPresenter[Perceptron]


def stacked(state: State) -> Array:
    return np.vstack([state["weights_1"], state["bias_1"]])


def margin_of(look: Look) -> Margin | None:
    return look.cached("margin", lambda: look.model.margin)


def separating_line(look: Look) -> Figure:
    model, plane, marks = look.model, Plane(look), list[Mark]()
    if model.several:
        return surface_with(look, plane)
    if len(model.earlier):
        marks.append(lines(plane, model.earlier[:, :, 0].T, name=tr("earlier starts"), ink="muted", style="thin"))
    if model.pocket is not None:
        marks.append(lines(plane, model.best(), name=tr("pocket"), ink="accent"))
    if not np.array_equal(before := stacked(look.before), model.weights):
        marks.append(lines(plane, before, ink="error", style="dashed"))
    return surface_with(look, plane, *marks, lines(plane, model.weights, ink="text"), *handles(plane, model.weights))


def weight_vector(look: Look) -> Figure:
    """Among the scaled rows, seen from their origin: the old vector, the correction, and their sum."""
    model, plane, rows = look.model, Plane(look), look.sample.train.thinned(200)
    axes, weights = plane.frame.axes, model.weights[:-1].copy()
    old, new = ((axes @ values).T for values in (look.before["weights_1"], weights))
    xy, row = rows.inputs @ axes.T, axes @ look.signals[0]

    def arrows(tails: Array, tips: Array) -> Array:
        return np.stack(np.broadcast_arrays(tails, tips), axis=1).reshape(-1, 2)

    def turned(unit: int, x: float, y: float) -> Assign:
        changed = weights.copy()
        changed[:, unit] = [float(f"{value:.3g}") for value in (x, y)[: len(weights)]]
        return Assign("weights_1", (), changed.tolist())

    # In powers of two, so that the axes stay still while the vector turns.
    longest, spread = max(np.abs(old).max(), np.abs(new).max()), np.abs(xy).max()
    reach = 1.1 * max(spread, 2.0 ** np.ceil(np.log2(longest)) if longest > spread else 0) or 1.0
    origin, moved = np.zeros(2), (old != new).any(1)
    marks: list[Mark] = [
        Points(
            xy,
            classes=rows.labels,
            class_names=class_names(look.data),
            style="small",
            describe=describe_rows(look.data, rows),
        ),
        Points(row[None], style="ring"),
        Path(np.array([origin, row]), ink="muted", style="faint"),
        Path(arrows(origin, old[moved]), name=tr("before"), ink="muted", join="arrows"),
        Path(arrows(old[moved], new[moved]), name="Δw", ink="error", join="arrows"),
        Path(arrows(origin, new), name="w", ink="text", join="arrows"),
        Points(
            new,
            ink="text",  # in a class's colour it would pass for a row
            style="small",
            labels=output_names(look.data, len(new)) if model.several else (),
            part="unit_1",
            on_drag=None if plane.projected else turned,
        ),
    ]
    x, y = (Axis(name, (-reach, reach)) for name in plane.names)
    note = tr("Inputs as the unit gets them; no threshold.")
    return Plot(x, y, tuple(marks), equal=True, choosers=plane.choosers, note=note)


def mistake_bound(look: Look) -> Figure:
    model, margin = look.model, margin_of(look)
    bound = model.bound(margin)
    rows = [(tr("mistakes so far"), model.mistakes), (tr("rows wrong now"), model.wrong(model.weights))]
    figures = [(name, f"{count:,}") for name, count in rows]
    if margin is None:
        note = tr("Too many weights or rows to find the exact margin.")
    elif not margin.width:
        note = tr("No line separates these rows, so the mistakes never end.")
    else:
        measures = {
            tr("longest row R"): margin.radius,
            tr("widest margin γ"): margin.width,
            tr("bound from zero, (R/γ)²"): (margin.radius / margin.width) ** 2,
        }
        figures += [(name, numbers.show(value, look.view.decimals)) for name, value in measures.items()]
        note = tr("The bound needs a learning rate above 0, and no frozen weight.")
    if bound is not None:
        figures.append((tr("bound from this start"), f"{bound:,.0f}"))
        note = tr("R and γ count the bias as a weight on an input of 1.")
    return Sheet((tr("Novikoff's bound"), ""), figures, marked=() if bound is None else (len(figures) - 1,), note=note)


def filters(look: Look) -> Array:
    assert look.data.image
    return look.model.weights[:-1].T.reshape(-1, *look.data.image).copy()


def filter_tiles(look: Look) -> Figure:
    images = filters(look)
    return Tiles(images, Scale.signed(images), captions=output_names(look.data, len(images)), part="unit_1")
