"""The margin as a street between the classes, with a ring round each support vector."""

from dataclasses import replace

import numpy as np

from nnviz.core import numbers
from nnviz.core.figures import Field, Mark, Path, Plot, Points, Scale, Shade, Vector
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.models.svm.machine import BinarySVM
from nnviz.models.svm.panels import MOST_POINTS, POINT, contest, pair_in, shown_machine
from nnviz.models.svm.rule import SVM, Bias
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.supervised import field

OUTPUT_SCALE = Scale(-2, 0, 2)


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
    return plane.plot(*marks, note=" ".join(notes), choosers=choosers, widens=straight)


def _straight_street(presenter: Presenter[SVM], plane: Plane, machine: BinarySVM) -> list[Mark]:
    """Return the two sides, the three lines and the width, for a linear kernel on two inputs."""
    w = machine.weights @ presenter.data.train.inputs[machine.rows]
    length = float(np.linalg.norm(w))
    if length < 1e-12:
        return []
    low, high = plane.frame.lift(np.transpose(plane.spans))
    middle, size = (low + high) / 2, float(np.linalg.norm(high - low))
    across, along, far = w / length, np.array([-w[1], w[0]]) / length, 3 * size
    along *= np.sign(along[1]) or 1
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
        ends = plane.project(feet[[1, 3]] + 0.24 * size * along)
        text = f"2 / ‖w‖ = {numbers.show(2 / length, 2)}"
        tip = tr("The width of the margin: {width}", width=numbers.show(2 / length, presenter.view.decimals))
        marks.append(Vector(ends, text, ink="text", heads=2, pill=True, flipped=bool(w[0] < 0), tip=tip, key="width"))
    return marks


def _contours(presenter: Presenter[SVM], plane: Plane, machine: BinarySVM) -> list[Mark]:
    """Return the answers over the plane, and where f crosses 0 and ±1."""
    model = presenter.model
    side = int(np.clip(np.sqrt(2e5 / (len(model.support) + 1)), 16 if plane.projected else 32, 56))
    values = model.decision(machine, plane.grid(side)).reshape(side, side)
    return [
        Field(values, OUTPUT_SCALE, "f") if len(presenter.data.classes) == 2 else field(presenter, plane, side),
        Path(plane.contours(values, 0), ink="text", join="pairs"),
        Path(plane.contours(values, -1, 1), ink="text", join="pairs", style="thin"),
    ]


def _rows(presenter: Presenter[SVM], plane: Plane, machine: BinarySVM) -> list[Mark]:
    """Return the rows, and rings that grow with the multipliers."""
    train, decimals = presenter.data.train, presenter.view.decimals
    few = len(train) <= 40
    rows, *others = plane.points(small=len(train) > 100)
    assert isinstance(rows, Points) and rows.describe and rows.places is not None
    alphas, described, places = np.zeros(len(train)), rows.describe, rows.places
    alphas[machine.rows] = machine.alpha

    def describe(point: int) -> str:
        return f"{described(point)}\nα = {numbers.show(alphas[places[point]], decimals)}"

    support = np.flatnonzero(alphas)[:MOST_POINTS]
    least, growth = (13, 24) if len(support) <= 12 else (12, 7)
    if len(train) > 100:
        least, growth = 7, 9
    sizes = least + 3 * int(few) + growth * alphas[support] / (alphas.max() or 1)
    name = tr("support vector, sized by α")
    rings = Points(plane.project(train.inputs[support]), name=name, style="ring", sizes=sizes)
    return [replace(rows, part=POINT, describe=describe, sizes=13 if few else None), *others, rings]


def _in_question(presenter: Presenter[SVM], plane: Plane, machine: BinarySVM, asked: int | None) -> list[Mark]:
    """Mark the row that was clicked, or else the pair until it has been updated."""
    train, rows = presenter.data.train, machine.rows[pair_in(presenter, machine)]
    if asked is not None:
        rows = np.array([asked])
    elif isinstance(presenter.phase, Bias):
        return []
    ends, labels = plane.project(train.inputs[rows]), [tr("Row {row}", row=row) for row in train.numbers[rows]]
    return [Path(ends, ink="error", style="dashed"), Points(ends, ink="error", style="ring", sizes=24, labels=labels)]
