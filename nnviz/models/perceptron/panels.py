"""The perceptron's line, its turning weight vector, and Novikoff's bound."""

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.edits import Assign
from nnviz.core.figures import Axis, Figure, Mark, Path, Plot, Points, Scale, Sheet, Tiles
from nnviz.core.picks import UNIT, WEIGHTS
from nnviz.core.text import tr
from nnviz.maths.margins import Margin
from nnviz.models.perceptron.rule import Perceptron
from nnviz.parts.panels.plane import Plane, class_points
from nnviz.parts.panels.samples import output_names, row_images
from nnviz.parts.threshold.lines import handles, lines, surface_with
from nnviz.parts.threshold.presenter import UnitsPresenter


def margin_of(presenter: UnitsPresenter[Perceptron]) -> Margin | None:
    """Return the widest margin, which is found once for the whole run."""
    return presenter.cached("margin", lambda: presenter.model.margin)


def separating_line(presenter: UnitsPresenter[Perceptron]) -> Figure:
    """Draw the decision surface, with the line as it is, was, is in the pocket and ended in earlier starts."""
    model, plane, marks = presenter.model, Plane(presenter), list[Mark]()
    if model.competing:
        return surface_with(presenter, plane)
    if len(model.earlier):
        marks.append(lines(plane, model.earlier[:, :, 0].T, name=tr("earlier results"), ink="muted", style="thin"))
    if model.pocket is not None:
        marks.append(lines(plane, model.best(), name=tr("pocket"), ink="accent"))
    before = presenter.layer_before(1)
    if not np.array_equal(before, model.weights):
        marks.append(lines(plane, before, ink="error", style="dashed"))
    return surface_with(
        presenter, plane, *marks, lines(plane, model.weights, ink="text"), *handles(plane, model.weights)
    )


def weight_vector(presenter: UnitsPresenter[Perceptron]) -> Figure:
    """Draw the old weight vector, the correction and their sum, among the scaled rows."""
    model, plane, rows = presenter.model, Plane(presenter), presenter.sample.train.thinned(200)
    axes, weights = plane.frame.axes, model.weights[:-1].copy()
    old, new = ((axes @ values).T for values in (presenter.before[WEIGHTS.of(1)], weights))
    xy, row = rows.inputs @ axes.T, axes @ presenter.signals[0]

    def arrows(tails: Array, tips: Array) -> Array:
        return np.stack(np.broadcast_arrays(tails, tips), axis=1).reshape(-1, 2)

    def turn(unit: int, x: float, y: float) -> Assign:
        changed = weights.copy()
        changed[:, unit] = [float(f"{value:.3g}") for value in (x, y)[: len(weights)]]
        return Assign(WEIGHTS.of(1), (), changed.tolist())

    # In powers of two, so that the axes stay still while the vector turns.
    longest, spread = max(np.abs(old).max(), np.abs(new).max()), np.abs(xy).max()
    if longest > spread:
        spread = 2.0 ** np.ceil(np.log2(longest))
    reach = 1.1 * spread or 1.0
    origin, moved = np.zeros(2), (old != new).any(1)
    marks: list[Mark] = [
        class_points(presenter.data, rows, xy, style="small"),
        Points(row[None], style="ring"),
        Path(np.array([origin, row]), ink="muted", style="faint"),
        Path(arrows(origin, old[moved]), name=tr("before"), ink="muted", join="arrows"),
        Path(arrows(old[moved], new[moved]), name="Δw", ink="error", join="arrows"),
        Path(arrows(origin, new), name="w", ink="text", join="arrows"),
        Points(
            new,
            ink="text",  # in a class's colour it would pass for a row
            style="small",
            labels=output_names(presenter.data, len(new)) if model.several else (),
            part=UNIT.of(1),
            on_drag=None if plane.projected or model.dual else turn,
        ),
    ]
    x, y = (Axis(name, (-reach, reach)) for name in plane.names)
    note = tr("Inputs as the unit gets them; no threshold.")
    return Plot(x, y, tuple(marks), equal=True, choosers=plane.choosers, note=note)


def mistake_bound(presenter: UnitsPresenter[Perceptron]) -> Figure:
    """Draw a table of the mistakes so far, and the numbers behind Novikoff's bound."""
    model, margin = presenter.model, margin_of(presenter)
    bound = model.bound(margin)
    rows = [(tr("mistakes so far"), model.counter.mistakes), (tr("rows wrong now"), model.count_wrong(model.weights))]
    figures = [(name, f"{count:,}") for name, count in rows]
    if not model.has_bound:
        note = tr("This bound does not cover a dead zone, independent outputs or corrections of two sizes.")
    elif margin is None:
        note = tr("Too many weights or rows to find the exact margin.")
    elif not margin.width:
        note = tr("No line separates these rows, so the mistakes never end.")
    else:
        measures = {
            tr("longest row R"): margin.radius,
            tr("widest margin γ"): margin.width,
            tr("bound from zero, (R/γ)²"): (margin.radius / margin.width) ** 2,
        }
        figures += [(name, numbers.show(value, presenter.view.decimals)) for name, value in measures.items()]
        note = tr("The bound needs a learning rate above 0, and no frozen weight.")
    if bound is not None:
        figures.append((tr("bound from this start"), f"{bound:,.0f}"))
        note = tr("R and γ count the bias as a weight on an input of 1.")
    return Sheet((tr("Novikoff's bound"), ""), figures, marked=() if bound is None else (len(figures) - 1,), note=note)


def filter_tiles(presenter: UnitsPresenter[Perceptron]) -> Figure:
    images = row_images(presenter.data, presenter.model.weights[:-1].T)
    return Tiles(images, Scale.signed(images), captions=output_names(presenter.data, len(images)), part=UNIT.of(1))
