"""The margin as a street between the classes, with a ring round each support vector."""

from dataclasses import replace

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Field, Mark, Path, Plot, Points, Scale, Shade, Vector
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.models.svm.machine import BinarySVM
from nnviz.models.svm.panels import MOST_POINTS, POINT, contest, pair_in, shown_machine
from nnviz.models.svm.rule import SVM, Bias
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.supervised import field

OUTPUT_SCALE = Scale(-2, 0, 2)
_FEW, _MANY, _CROWD = 20, 100, 200  # rows: few are drawn large, many get small rings, and a crowd is drawn as dots


def margins(presenter: Presenter[SVM], asked: int | None) -> Plot:
    """Draw the lines f = 0 and f = ±1, and the rows. `asked` is the training row that the formula is about."""
    plane, (machine, choosers) = Plane(presenter), shown_machine(presenter)
    two = len(presenter.data.classes) == 2
    straight = two and presenter.model.settings["kernel"] == "linear" and len(presenter.data.features) == 2
    ground = _straight_street(presenter, plane, machine) if straight else _contours(presenter, plane, machine)
    marks = [*ground, *_rows(presenter, plane, machine), *_in_question(presenter, plane, machine, asked)]
    notes = [] if two else [tr("The lines are those of {contest}.", contest=contest(presenter, machine))]
    if plane.projected:
        notes.append(tr("A slice through the mean of the data. Rows lie off it, so one may show on another colour."))
    if straight and (presenter.data.scaling.spread != 1).any():
        notes.append(tr("The width is measured on the scaled inputs."))
    note = " ".join(notes) or tr("A ring's size shows its α, relative to the largest in the same picture.")
    plot, (width, height) = plane.plot(*marks, note=note, choosers=choosers), np.ptp(plane.spans, axis=1)
    return replace(plot, equal=True, widens=True) if straight and 0.5 < width / height < 4 else plot


def _straight_street(presenter: Presenter[SVM], plane: Plane, machine: BinarySVM) -> list[Mark]:
    """Return the two sides, the three lines and the width, for a linear kernel on two inputs."""
    w = presenter.model.normal(machine)
    length = float(np.linalg.norm(w))
    if length < 1e-12:
        return []
    low, high = plane.frame.lift(np.transpose(plane.spans))
    middle, size = (low + high) / 2, float(np.linalg.norm(high - low))
    across, along, far = w / length, np.array([-w[1], w[0]]) / length, 3 * size
    along *= np.sign(along[0]) or 1
    # How far from the plot's middle f is −∞, −1, 0, 1 and ∞, up to a distance that is out of sight.
    levels = np.array([-np.inf, -1, 0, 1, np.inf]) - (w @ middle + presenter.model.bias[machine.number])
    feet = middle + np.clip(levels / length, -far, far)[:, None] * across
    lines = plane.project(np.stack([feet - far * along, feet + far * along], 1))
    marks: list[Mark] = [
        Shade(np.vstack([lines[0], lines[1, ::-1]]), ink=0, key="below"),
        Shade(np.vstack([lines[4], lines[3, ::-1]]), ink=1, key="above"),
        Path(lines[2], name="f = 0", ink="text", join="pairs", style="bold", key="line"),
        Path(lines[[1, 3]].reshape(-1, 2), name="f = ±1", ink="text", join="pairs", style="dashed", key="margins"),
    ]
    if np.abs(levels[1:4] / length).max() < far:
        aside = 0.27 / np.abs(along / (high - low)).max()  # toward the plot's edge, where rows are few
        places = feet[[1, 3]] + np.linspace(aside, -aside, 15)[:, None, None] * along
        fits = (np.abs(places - middle) < 0.49 * np.abs(high - low)).all((1, 2))
        marks += _width(plane.project(places[fits.argmax()]), 2 / length, presenter.view.decimals)
    return marks


def _width(ends: Array, width: float, decimals: int) -> list[Mark]:
    """Return an arrow across the street, with its length to the right of it."""
    tip = tr("The width of the margin: {width}", width=numbers.show(width, decimals))
    beside = np.array([ends[:, 0].max(), ends[:, 1].mean()])
    return [
        Vector(ends, ink="text", heads=2, tip=tip, key="width"),
        Annotation(beside, f"2 / ‖w‖ = {numbers.show(width, 2)}", pill=True, offset=(62, 0)),
    ]


def _contours(presenter: Presenter[SVM], plane: Plane, machine: BinarySVM) -> list[Mark]:
    """Return the answers over the plane, and where f crosses 0 and ±1."""
    model = presenter.model
    side = int(np.clip(np.sqrt(2e5 / (len(model.support) + 1)), 16 if plane.projected else 32, 56))
    values = model.decision(machine, plane.grid(side)).reshape(side, side)
    crowded = len(presenter.data.train) >= _MANY  # f = ±1 runs through the rings, and would pass for them
    return [
        Field(values, OUTPUT_SCALE, "f") if len(presenter.data.classes) == 2 else field(presenter, plane, side),
        Path(plane.contours(values, 0), ink="text", join="pairs", style="bold"),
        Path(plane.contours(values, -1, 1), ink="text", join="pairs", style="faint" if crowded else "thin"),
    ]


def _ring_sizes(presenter: Presenter[SVM], machine: BinarySVM) -> Array:
    """Return the diameter of each training row's ring, which grows with its multiplier. Crowded rings are small."""
    count = len(presenter.data.train)
    least, growth = (16, 24) if count <= _FEW else (9, 7) if count < _MANY else (8, 5)
    sizes = np.full(count, float(least))
    sizes[machine.rows] += growth * machine.alpha / (machine.alpha.max() or 1)
    return sizes


def _rows(presenter: Presenter[SVM], plane: Plane, machine: BinarySVM) -> list[Mark]:
    """Return the rows, and rings that grow with the multipliers."""
    train, decimals = presenter.data.train, presenter.view.decimals
    few = len(train) <= _FEW
    rows, *others = plane.points(small=not few)
    assert isinstance(rows, Points) and rows.describe and rows.places is not None
    alphas, described, places = np.zeros(len(train)), rows.describe, rows.places
    alphas[machine.rows] = machine.alpha

    def describe(point: int) -> str:
        return f"{described(point)}\nα = {numbers.show(alphas[places[point]], decimals)}"

    support = np.flatnonzero(alphas)[:MOST_POINTS]
    sizes = _ring_sizes(presenter, machine)[support]
    rings = Points(plane.project(train.inputs[support]), name=tr("support vectors"), style="ring", sizes=sizes)
    if len(train) >= _CROWD:
        others = [replace(mark, sizes=3.5) if isinstance(mark, Points) else mark for mark in others]
    size = 13 if few else 3.5 if len(train) >= _CROWD else None
    return [replace(rows, part=POINT, describe=describe, sizes=size), *others, rings]


def _in_question(presenter: Presenter[SVM], plane: Plane, machine: BinarySVM, asked: int | None) -> list[Mark]:
    """Mark the row that was clicked, or else the pair until it has been updated."""
    train, rows = presenter.data.train, machine.rows[pair_in(presenter, machine)]
    if asked is not None:
        rows = np.array([asked])
    elif isinstance(presenter.phase, Bias):
        return []
    ends, labels = plane.project(train.inputs[rows]), [tr("Row {row}", row=row) for row in train.numbers[rows]]
    sizes = _ring_sizes(presenter, machine)[rows] + 8
    rings = Points(ends, ink="error", style="ring", sizes=sizes, labels=labels)
    return [Path(ends, ink="error", style="dashed"), rings]
