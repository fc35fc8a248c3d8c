"""One threshold unit's line among the rows, in the unit's own inputs, so that angles are true."""

from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.figures import Annotation, Axis, Mark, Path, Plot, Points, Shade
from nnviz.core.picks import ROW
from nnviz.core.text import tr
from nnviz.parts.panels.plane import Plane, class_points, describe_rows, row_points
from nnviz.parts.panels.samples import padded_span, row_places
from nnviz.parts.threshold.presenter import UnitsPresenter

_MOST_POINTS = 300
_FAR = 6  # plot widths, which is past the edges of any window


class Boundary:
    """Draws lines, given as a unit's weights followed by its bias, and the rows about them."""

    def __init__(self, presenter: UnitsPresenter[Any], around_origin: bool = False) -> None:
        """Lay out the rows. `around_origin` leaves room for arrows from the origin, if that is near them."""
        self.presenter, self.plane = presenter, Plane(presenter)
        self.axes, data = self.plane.frame.axes, presenter.sample
        self.rows, self.test = data.train.thinned(_MOST_POINTS), data.test.thinned(_MOST_POINTS // 3)
        self.xy = self.rows.inputs @ self.axes.T
        mean = self.plane.frame.origin
        self.base = mean - mean @ self.axes.T @ self.axes  # the inputs at the plot's origin
        self.is_slice = not np.allclose(self.base + self.xy @ self.axes, self.rows.inputs)
        self.spans = np.array([padded_span(values, 0.12 + 0.5 / len(values)) for values in self.xy.T])
        self.size = float(np.ptp(self.spans, axis=1).max())
        self.anchor = self.spans.mean(1)  # where arrows start
        if around_origin and np.abs(self.anchor).max() < self.size:
            self.anchor, room = np.zeros(2), 0.4 * self.size
            self.spans = np.column_stack([self.spans[:, 0].clip(max=-room), self.spans[:, 1].clip(min=room)])

    def frame(self, weights: Array) -> tuple[Array, Array] | None:
        """Return the line's point nearest the middle and the direction of its firing side, if it has a line."""
        middle, normal = self.spans.mean(1), self.axes @ weights[:-1]
        net, length = self._net(weights, middle), np.hypot(*normal)
        if length * self.size * _FAR <= abs(net):
            return None
        return middle - net / length * normal / length, normal / length

    def _net(self, weights: Array, point: Array) -> float:
        return float((self.base + point @ self.axes) @ weights[:-1] + weights[-1])

    def ends(self, weights: Array) -> Array:
        """Return two points of the line, far apart, or none if it has no line."""
        if (frame := self.frame(weights)) is None:
            return np.empty((0, 2))
        foot, (x, y) = frame
        return foot + np.array([[y, -x], [-y, x]]) * _FAR * self.size

    def line(self, weights: Array, **style: Any) -> Path:
        return Path(self.ends(weights), join="pairs", **style)

    def sides(self, weights: Array) -> list[Mark]:
        """Return the two sides of the line, each in the colour of the class that is answered there."""
        if (frame := self.frame(weights)) is None:
            middle = self.spans.mean(1)
            output = self.presenter.model.fire(np.array([self._net(weights, middle)]))[0]
            whole = middle + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * _FAR * self.size
            return [Shade(whole, ink=int(output > 0))] if output in (1, self.presenter.model.silent) else []
        ends, depth = self.ends(weights), frame[1] * 2 * _FAR * self.size
        return [
            Shade(np.vstack([ends, ends[::-1] + side * depth]), ink=label, key=("side", label))
            for label, side in enumerate((-1, 1))
        ]

    def points(self) -> list[Mark]:
        """Return the rows, with a ring on each that is answered wrongly, and on the step's own."""
        presenter, size = self.presenter, float(np.interp(len(self.rows), (4, 16, _MOST_POINTS), (18, 10, 6)))
        marks: list[Mark] = []
        if len(self.test):
            xy = self.test.inputs @ self.axes.T
            marks.append(class_points(presenter.data, self.test, xy, name=tr("test set"), ink="muted", style="hollow"))
        return [
            *marks,
            row_points(presenter, self.rows, self.xy, sizes=size),
            wrong_points(presenter, self.rows, self.xy, 1.7 * size),
            Points(self.current[None], name=tr("this row"), ink="error", style="ring", sizes=1.7 * size + 9),
        ]

    @property
    def current(self) -> Array:
        """The place of the step's row."""
        return self.axes @ self.presenter.signals[0]

    def corner(self, across: int, up: int) -> Array:
        """Return a point past a corner of the plot, which puts an annotation into that corner."""
        return self.anchor + np.array([[across, up]]) * _FAR * self.size

    def tally(self) -> list[Mark]:
        """Return how many training rows are wrong, for the top left corner, unless only some are drawn."""
        if len(self.rows) < len(self.presenter.data.train):
            return []
        wrong, total = int(is_wrong(self.presenter, self.rows).sum()), len(self.rows)
        text = (
            tr("{wrong} of {total} wrong", wrong=wrong, total=total) if wrong else tr("All {total} right", total=total)
        )
        return [Annotation(self.corner(-1, 1), text, ink="alarm" if wrong else "text", size=14, pill=True)]

    def plot(self, marks: list[Mark], note: str = "", **options: Any) -> Plot:
        """Return a plot of these marks that fills its room."""
        data, plane = self.presenter.data, self.plane
        names = list(plane.names)
        if len(data.features) == 2 or len(plane.choosers) == 2:
            centre, spread = data.scaling
            if centre.any() or (spread != 1).any():
                names = [tr("{name}, scaled", name=name) for name in names]
        if self.is_slice:
            note = tr("A slice through the mean of the data. Rows lie off it, so one may show on another colour.")
        x, y = (Axis(name, (low, high)) for name, (low, high) in zip(names, self.spans.tolist(), strict=True))
        return Plot(x, y, tuple(marks), equal=True, widens=True, choosers=plane.choosers, note=note, **options)


def is_wrong(presenter: UnitsPresenter[Any], rows: Rows) -> Array:
    """Return whether the network's answer to each row differs from its target."""
    return (presenter.model.predict(rows.inputs) != presenter.model.wanted(rows)).any(1)


def wrong_points(presenter: UnitsPresenter[Any], rows: Rows, xy: Array, size: float) -> Points:
    """Return a red ring on each of these training rows that is answered wrongly."""
    places = np.flatnonzero(is_wrong(presenter, rows))
    wrong = rows.take(places)
    return Points(
        xy[places],
        name=tr("wrong"),
        ink="alarm",
        style="ring",
        sizes=size,
        describe=describe_rows(presenter.data, wrong),
        part=ROW,
        places=row_places(presenter, wrong),
    )
