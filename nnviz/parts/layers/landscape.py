"""The error over any two weights, with the path that training took across it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.figures import Annotation, Axis, Chooser, Field, Mark, Path, Plot, Points, Scale, Vector
from nnviz.core.markup import Symbol
from nnviz.core.picks import Part
from nnviz.core.presenter import Presenter
from nnviz.core.text import Instruction, tr
from nnviz.maths.contours import centres, contours
from nnviz.maths.optimisers import Adam, PerWeightRate
from nnviz.parts.descent.phases import Update
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.panels.supervised import inline

# A parameter's name and index → its symbol, and what it is multiplied by to be shown.
Naming = Callable[[Part, tuple[int, ...]], tuple[Symbol, float]]
Address = tuple[Part, tuple[int, ...]]

_CLICKED = -1
_MOST_LISTED = 40
_NEAR, _FAR = 2.5, 20  # from the goal, in multiples of the start's distance
_LEVELS = (np.arange(1, 9) / 9) ** 2.5  # close together near the bottom, where a bowl is flat


class _Weights:
    """Places in the flat vector, and their names."""

    def __init__(self, presenter: Presenter[Any], naming: Naming) -> None:
        self.presenter, self.naming = presenter, naming
        size = presenter.model.weights.size
        self.places = presenter.cached(("places", size), lambda: presenter.model.views(np.arange(size)))

    def address(self, place: int) -> Address:
        def find() -> Address:
            found = ((name, np.argwhere(places == place)) for name, places in self.places.items())
            return next((name, tuple(index[0].tolist())) for name, index in found if len(index))

        return self.presenter.cached(("place", self.presenter.model.weights.size, place), find)

    def named(self, place: int) -> tuple[str, float]:
        symbol, sign = self.naming(*self.address(place))
        return inline(symbol), sign

    def clicked(self) -> list[int]:
        picks = [(self.places[pick.part], pick.at) for pick in self.presenter.view.picks if pick.part in self.places]
        return [int(places[at]) for places, at in picks if len(at) == places.ndim and all(np.less(at, places.shape))]

    def chosen(self, usual: tuple[int, int]) -> tuple[list[int], tuple[Chooser, ...]]:
        size = self.presenter.model.weights.size
        if size == 2:
            return list(usual), ()
        listed = {place: self.named(place)[0] for place in range(max(size - _MOST_LISTED, 0), size)}
        options = {_CLICKED: tr("Last clicked")} | listed
        choosers = (
            self.presenter.chooser("first_weight", tr("Across"), options),
            self.presenter.chooser("second_weight", tr("Up"), options),
        )
        first, second = (chooser.current for chooser in choosers)
        spare = (place for place in dict.fromkeys([*self.clicked(), *usual]) if place not in (first, second))
        return [
            next(spare) if first == _CLICKED else first,
            next(spare) if second in (_CLICKED, first) else second,
        ], choosers


def _span(values: Array) -> tuple[float, float]:
    """Return a range in round steps, so that the picture holds still while the weights move."""
    room = max(np.ptp(values) * 0.35, np.abs(values).max() * 1e-3, 0.5)
    step = 2.0 ** np.floor(np.log2(room))
    return float(np.floor((values.min() - room) / step) * step), float(np.ceil((values.max() + room) / step) * step)


def _runaway(path: Array, goal: Array) -> tuple[Array, Array] | None:
    """If a path has diverged, return its start to draw, and less of that to frame. All of it would look like a line."""
    distances = np.abs(path - goal).max(1)
    distances /= max(distances[0], 1)
    if distances[-1] <= _FAR:
        return None
    return path[: np.argmax(distances > _FAR) + 1], path[: max(int(np.argmax(distances > _NEAR)), 2)]


def _legs(end: Array, change: Array, rates: Array, sizes: Array) -> list[Mark]:
    """Return a step's part along each axis, as rate × gradient, if there is room to write that."""
    if not (rates.all() and change.all()) or (np.abs(change) / sizes).max() < 0.04:
        return []
    start = end - change
    corner = np.array([end[0], start[1]])
    texts = [f"{rate:.4g} × {abs(moved) / rate:.4g}" for rate, moved in zip(rates, change, strict=True)]
    right, up = np.sign(change)
    return [
        Path(np.array([start, corner, end]), ink="error", style="dashed"),
        Annotation((start + corner)[None] / 2, texts[0], ink="error", pill=True, offset=(0, 18 * up)),
        Annotation((corner + end)[None] / 2, texts[1], ink="error", pill=True, offset=(58 * right, -8 * up)),
    ]


def _placing(addresses: list[Address], signs: list[float], *point: float) -> Act:
    """Return the edit for a click, by names and indices, which mean the same weights after a change of shape."""
    placed = zip(addresses, signs, point, strict=True)
    return Act("place", [[name, list(index), sign * value] for (name, index), sign, value in placed])


def error_surface(
    presenter: Presenter[Any],
    naming: Naming,
    usual: tuple[int, int],
    goal: tuple[str, Array] | None = None,
    also: Array | None = None,
) -> Plot:
    """Return the error over two weights, at first those at the `usual` places. `goal` is a vector to mark.

    Each row of `also` is a further set of weights that the picture has room for.
    """
    model: LayeredNetwork = presenter.model
    weights = _Weights(presenter, naming)
    places, choosers = weights.chosen(usual)
    (across, x_sign), (up, y_sign) = map(weights.named, places)
    signs = [x_sign, y_sign]
    path = np.vstack([model.trail.of(places), model.weights[places]]) * signs
    runaway = _runaway(path, goal[1][places] * signs) if goal else None
    drawn, shown = runaway or (path, path)
    marks: list[Mark] = [Path(drawn, name=tr("path"), ink="text")]
    update = None if runaway else presenter.passed(Update)
    if not runaway:
        marks.append(Points(path[-1:], sizes=14, key="weights"))
    if update:
        start = path[-1] - update.change[places] * signs
        marks.append(Vector(np.array([start, path[-1]]), width=3.5, tip=tr("Update"), origin=np.array([start, start])))
    if goal:
        marks.insert(0, Points(goal[1][None, places] * signs, name=goal[0], ink="negative", style="star", sizes=24))
        shown = np.vstack([shown, goal[1][places] * signs])
    if also is not None:
        shown = np.vstack([shown, also[:, places] * signs])
    spans = [_span(values) for values in shown.T]
    if runaway:
        corner = np.array([[spans[0][1], spans[1][1]]])
        marks.append(Annotation(corner, tr("The path has left the picture"), ink="alarm", size=11, pill=True))
    legs = []
    if update and isinstance(model.optimiser, PerWeightRate):
        legs = _legs(path[-1], update.change[places] * signs, model.optimiser.rates[places], np.ptp(spans, axis=1))

    whole = model.fitting(presenter.sample.train)
    most = max(min(200_000 // model.weights.size, 1000 if model.weights.size <= 40 else 100), 8)
    rows = presenter.cached(("surface rows", most), lambda: whole.thinned(most))
    side = int(np.clip(np.sqrt(4e5 / (model.weights.size * len(rows))), 9 if model.weights.size > 2000 else 12, 40))
    x, y = (centres(span, side) for span in spans)
    errors = model.errors_at(places, np.stack(np.meshgrid(x, y), -1).reshape(-1, 2) * signs, rows)
    errors = np.nan_to_num(errors, nan=1e30, posinf=1e30).reshape(side, side)
    low, high = errors.min(), errors.max()
    marked = np.array([model.weights, goal[1]] if goal else [model.weights])
    least = model.errors_at(places, marked[:, places], rows).min()  # these may be lower than any point of the grid
    lines = Path(contours(errors, x, y, low + (high - low) * _LEVELS), ink="muted", join="pairs", style="faint")

    note = (
        tr("The other weights are held as they are now.") if choosers else Instruction(tr("Click to go on from there."))
    )
    if legs and not choosers:
        note = tr("Each dashed leg is that parameter’s own rate η′ × the size of its gradient.")
        if isinstance(model.optimiser, Adam):
            note = tr("Each dashed leg is that parameter’s own rate η′ × the size of its averaged gradient.")
    if len(rows) < len(model.fitted):
        note = tr("On {count} of {total} rows.", count=len(rows), total=len(model.fitted))
    if min(places) < model.trail.first:
        note = tr("The path is kept only for the last {count} weights.", count=model.trail.points.shape[1])
    return Plot(
        Axis(across, spans[0]),
        Axis(up, spans[1]),
        (Field(errors, Scale.upward(high, min(low, least)), tr("Error")), lines, *marks, *legs),
        on_press=partial(_placing, [*map(weights.address, places)], signs),
        choosers=choosers,
        note=note,
    )
