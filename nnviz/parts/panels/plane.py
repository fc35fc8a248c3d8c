"""A plane through input space to draw on: the two inputs, a slice along two of many, or the principal plane."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.figures import Axis, Chooser, Mark, Plot, Points
from nnviz.core.picks import ROW
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.maths.contours import centres, contours
from nnviz.maths.principal import principal
from nnviz.parts.panels.samples import class_names, padded_span, row_places

_PRINCIPAL = -1
_MOST_POINTS = 600
_ASPECT = 1.2  # of a plane whose axes cannot be equal


@dataclass(frozen=True)
class Projection:
    """Maps scaled inputs to plot coordinates, which are `(inputs − origin) @ axes.T * unit + zero`."""

    origin: Array
    axes: Array
    unit: Array
    zero: Array

    def project(self, inputs: Array) -> Array:
        return (inputs - self.origin) @ self.axes.T * self.unit + self.zero

    def lift(self, xy: Array) -> Array:
        """Return the scaled inputs at these points of the plane."""
        return self.origin + (xy - self.zero) / self.unit @ self.axes


def _projection(data: Dataset, across: int, up: int) -> Projection:
    """Return the projection onto two inputs, or onto the principal plane."""
    inputs = data.train.inputs
    if across == _PRINCIPAL:
        found = principal(inputs[:: -(-len(inputs) // 300)], 2)
        axes = np.zeros((2, inputs.shape[1]))
        axes[: len(found.axes)] = found.axes
        return Projection(found.mean, axes, np.ones(2), np.zeros(2))
    # In the table's own units. With one input, the second axis has no direction.
    axes = (np.arange(inputs.shape[1]) == np.array([[across], [up]])).astype(float)
    mean = inputs.mean(0)
    unit = np.where(axes.any(1), axes @ data.scaling.spread, 1)
    return Projection(mean, axes, unit, axes @ data.scaling.undo(mean))


class Plane:
    """The plane that the user has chosen, with the choosers that change it."""

    def __init__(self, presenter: Presenter[Any]) -> None:
        self.presenter, self.data = presenter, presenter.sample
        names = [feature.name for feature in self.data.features[:100]]
        self.choosers: tuple[Chooser, ...] = ()
        across, up = 0, 1
        if len(names) > 2:
            options = {} if self.data.image else dict(enumerate(names))
            first = presenter.chooser("across", tr("Across"), {_PRINCIPAL: tr("Principal components")} | options)
            across, self.choosers = first.current, (first,) if options else ()
            if across != _PRINCIPAL:
                second = presenter.chooser("up", tr("Up"), {k: name for k, name in options.items() if k != across})
                up, self.choosers = second.current, (first, second)
        self.key = ("plane", across, up)
        self.frame = presenter.cached(self.key, lambda: _projection(self.data, across, up))
        self.spans = presenter.cached((*self.key, "spans"), self._spans)
        if across == _PRINCIPAL:
            self.names = (
                tr("principal component {number}", number=1),
                tr("principal component {number}", number=2),
            )
        else:
            self.names = names[across], names[up] if len(names) > 1 else tr("(one input only)")
        self.projected = len(names) > 2
        scaled = self.data.scaling.centre.any() or (self.data.scaling.spread != 1).any()
        self._in_other_units = bool(scaled) and across != _PRINCIPAL
        width, height = np.ptp(self.spans, axis=1)
        most = 3 if across == _PRINCIPAL else 2
        self.equal = bool(1 / most < width / height < most)  # right angles can stay so only between similar ranges

    def _spans(self) -> list[tuple[float, float]]:
        xy = self.project(np.concatenate([self.data.train.inputs, self.data.test.inputs]))
        return [padded_span(values) for values in xy.T]

    def project(self, inputs: Array) -> Array:
        """Return the plot coordinates of scaled inputs, or of weights that live among them."""
        return self.frame.project(inputs)

    def grid(self, side: int) -> Array:
        """Return the scaled inputs at the centres of side × side cells, row by row from the bottom left."""

        def make() -> Array:
            x, y = (centres(span, side) for span in self.spans)
            return self.frame.lift(np.stack(np.meshgrid(x, y), -1).reshape(-1, 2))

        return self.presenter.cached((*self.key, side), make)

    @staticmethod
    def pictures(values: Array, side: int) -> Array:
        """Return each unit's values on the `grid` as a picture, top row first."""
        return values.reshape(-1, side, side)[:, ::-1]

    def contours(self, values: Array, *levels: float) -> Array:
        """Return where side × side values on the `grid` cross these levels."""
        x, y = (centres(span, len(values)) for span in self.spans)
        return contours(values, x, y, levels)

    def points(self, small: bool = False) -> tuple[Mark, ...]:
        """Return the rows: training solid, validation outlined, held out hollow, and a ring on the step's own."""
        presenter, validation = self.presenter, getattr(self.presenter.model, "validation", None)
        train, xy = self._thinned("train")
        style = "small" if small or len(train) > 150 else "solid"
        marks = [row_points(presenter, train, xy, ink="muted", style=style)]
        if validation is not None:
            aside = np.isin(train.numbers, validation.numbers)
            classes = train.labels[aside] if self.data.classes else None
            marks.append(Points(xy[aside], name=tr("validation"), ink="muted", classes=classes, style="outlined"))
        test, xy = self._thinned("test")
        if len(test):
            held = class_points(self.data, test, xy, name=tr("test set"), ink="muted", style="hollow")
            crowded = len(test) > 2 * len(train)  # they would bury the training rows
            marks.append(replace(held, sizes=3) if crowded else held)
        if batch := presenter.batch():
            marks.append(Points(self.project(presenter.data.train.inputs[[batch[presenter.member]]]), style="ring"))
        return tuple(marks)

    def _thinned(self, split: Literal["train", "test"]) -> tuple[Rows, Array]:
        """Return as many of these rows as are drawn, and their plot coordinates."""

        def make() -> tuple[Rows, Array]:
            rows = getattr(self.data, split).thinned(_MOST_POINTS)
            return rows, self.project(rows.inputs)

        return self.presenter.cached((*self.key, "points", split), make)

    def plot(self, *marks: Mark, note: str = "", **options: Any) -> Plot:
        """Return a plot of these marks, with the plane's axes, proportions and choosers."""
        x, y = (Axis(name, span) for name, span in zip(self.names, self.spans, strict=True))
        choosers = self.choosers + options.pop("choosers", ())
        if len(self.data.features) > 1:
            options = {"equal": self.equal, "aspect": _ASPECT} | options
        if self._in_other_units:
            options["footnote"] = tr("The axes are in the data's units. The network computes with scaled inputs.")
        return Plot(x, y, marks, note=note, choosers=choosers, **options)


def class_points(data: Dataset, rows: Rows, xy: Array, **options: Any) -> Points:
    """Return rows as points in their classes' colours, each with a tooltip."""
    classes = rows.labels if data.classes else None
    return Points(xy, classes=classes, class_names=class_names(data), describe=describe_rows(data, rows), **options)


def row_points(presenter: Presenter[Any], rows: Rows, xy: Array, **options: Any) -> Points:
    """Return `class_points` for training rows, which a click picks."""
    return class_points(presenter.data, rows, xy, part=ROW, places=row_places(presenter, rows), **options)


def describe_rows(data: Dataset, rows: Rows) -> Callable[[int], str]:
    """Return a function that gives the tooltip of one of these rows."""

    def describe(row: int) -> str:
        lines = [tr("Row {row}", row=rows.numbers[row])]
        if not data.image:
            given = zip(data.features, rows.raw[row].tolist(), strict=True)
            lines += [
                feature.name if feature.category is not None else f"{feature.name} = {value:.6g}"
                for feature, value in given
                if value or feature.category is None
            ][:10]
        if rows.labels[row] >= 0:
            lines.append(class_names(data)[rows.labels[row]])
        elif data.task == "regression":
            wanted = zip(data.outputs, data.target_scaling.undo(rows.targets[row]), strict=True)
            lines += [f"{output.name} = {numbers.show(value, 4)}" for output, value in wanted][:4]
        return "\n".join(lines)

    return describe
