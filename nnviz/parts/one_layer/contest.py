"""A contest of prototypes as a picture: the units among the rows, their scores as bars, and the winner's move."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Figure, Ink, Mark, Path, Points, Quantity, Vector
from nnviz.core.markup import indexed
from nnviz.core.picks import INPUT, UNIT, WEIGHTS, Pick
from nnviz.core.scene import Arrow, Disc, Gauge, Grid, Inset, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.parts.one_layer.presenter import OneLayerPresenter, numbered
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane

LEFT, WIDTH = 400, 278  # of the column beside the plane
_MOST_SCORED = 6
_MOST_NUMBERED = 20
_TOUCHING = 0.07  # of the plot's side
_ARROW = 0.6  # the most of the way to the sample that a magnified move covers


def magnification(eta: float) -> int:
    """Return how many times to lengthen a move by the share η, so that it can be seen."""
    return max(int(_ARROW / max(eta, 1e-4) + 1e-9), 1)


def _move_name(eta: float) -> str:
    times = magnification(eta)
    return f"Δw × {times}" if times > 1 else "Δw"


def _gaps(plane: Plane, xy: Array, point: Array) -> Array:
    """Return how far each of these is from a point, as a share of the plot's side."""
    return np.abs((xy - point) / np.ptp(plane.spans, axis=1)).max(1)


class Contest:
    """Draws units that each have a colour and shape, given by the class numbers in `classes`."""

    def __init__(self, presenter: OneLayerPresenter[Any], classes: Array) -> None:
        self.presenter, self.classes, self.winner = presenter, classes, presenter.winner
        self.weights = presenter.model.weights

    # On the plane

    def spokes(self, plane: Plane, scores: Array | None, moved: bool) -> Iterator[Mark]:
        """Draw a line from the sample to each unit that has a bar. Once the winner has moved, only its own is left."""
        x, units = plane.project(self.presenter.x), plane.project(self.weights)
        if not moved and (scores is not None or len(units) <= _MOST_SCORED):
            ends = [(x, units[j]) for j in self.leaders(scores)]
            yield Path(np.concatenate(ends), ink="text", join="pairs", style="dashed")
        if self.winner is not None:
            yield Path(np.array([x, units[self.winner]]), ink="text")

    def sample(self, plane: Plane, label: int | None = None) -> Iterator[Mark]:
        """Name the sample. Close to a unit, it is drawn again on top, in its class's colour if it has a `label`."""
        x = plane.project(self.presenter.x)
        gaps = (x - plane.project(self.weights)) / np.ptp(plane.spans, axis=1)
        if np.abs(gaps).max(1).min() > 0.14:
            yield Points(x[None], style="ring", labels=["x"])
            return
        classes, angles = None if label is None else np.array([label]), np.arange(12) * np.pi / 6
        places = _TOUCHING * np.column_stack([np.cos(angles), np.sin(angles)])
        away = angles[np.linalg.norm(gaps + places[:, None], axis=2).min(1).argmax()]  # furthest from any unit
        yield Points(x[None], classes=classes, sizes=8)
        yield Points(x[None], style="ring")
        yield Annotation(x, "x", size=14, offset=(21 * np.cos(away), -21 * np.sin(away)))

    def units(self, plane: Plane, moving: bool) -> Iterator[Mark]:
        """Draw the units large, numbered and outlined. In the phase that moves one, it glides."""
        points = prototypes.prototype_points(plane, self.weights, UNIT, WEIGHTS)
        origin = plane.project(self.presenter.before[WEIGHTS]) if moving else None
        few = len(self.weights) <= _MOST_NUMBERED
        size = 21 if few else 10
        covering = self._covering(plane, points.xy) if few else []
        if self.winner is not None:
            start = None if origin is None else origin[[self.winner]]
            gap = _gaps(plane, points.xy[[self.winner]], plane.project(self.presenter.x))[0]
            if covering or not few or gap > _TOUCHING:  # else the sample's own ring lies on the winner
                yield Points(points.xy[[self.winner]], ink="error", style="ring", sizes=size + 14, origin=start)
        labels = list(numbered(len(self.weights))) if few else []
        if covering:
            labels = ["" if j in (*covering, self.winner) else label for j, label in enumerate(labels)]
        yield replace(points, classes=self.classes, style="solid", sizes=size, labels=labels, origin=origin)
        yield Points(
            points.xy, classes=self.classes, colours=points.colours, style="outlined", sizes=size, origin=origin
        )
        if covering and self.winner is not None:
            j = [self.winner]
            top = Points(points.xy[j], classes=self.classes[j], sizes=size, origin=start)
            top = replace(top, colours=None if points.colours is None else points.colours[j])
            yield replace(top, labels=[str(self.winner + 1)])
            yield replace(top, style="outlined")

    def _covering(self, plane: Plane, xy: Array) -> list[int]:
        """Return the units that lie on the winner, which is then drawn again on top of them."""
        if self.winner is None:
            return []
        near = _gaps(plane, xy, xy[self.winner]) < _TOUCHING
        return [j for j in np.flatnonzero(near).tolist() if j != self.winner]

    def move(self, plane: Plane, eta: float) -> Iterator[Mark]:
        """Draw the winner's move as a magnified arrow, unless the unit itself would hide that."""
        before, after = (plane.project(w[self.winner]) for w in (self.presenter.before[WEIGHTS], self.weights))
        change = (after - before) * magnification(eta)
        if np.abs(change / np.ptp(plane.spans, axis=1)).max() > 0.09:
            ends = np.array([before, before + change])
            yield Vector(ends, width=4, tip=_move_name(eta), pick=self._weight(), origin=ends[[0, 0]])
            corner = np.array([plane.spans[0][1], plane.spans[1][0]])
            yield Annotation(corner, _move_name(eta), ink="error", pill=True, size=11)

    def _weight(self) -> Pick:
        return Pick(WEIGHTS, (self.presenter.feature(), self.winner or 0))

    # Beside the plane

    def scene(self, inset: Figure, items: Sequence[Item]) -> Scene:
        """Return a scene with this figure on the left of these items."""
        whole = Inset(Rect(0, 0, LEFT - 8, 284), replace(inset, note="", choosers=()))
        return Scene([whole, *items], legend={}, note=inset.note, choosers=inset.choosers)

    def leaders(self, scores: Array | None) -> list[int]:
        """Return the units that get a bar: those with the least scores, and the one that the formula is about."""
        if scores is None:
            return list(range(min(len(self.weights), _MOST_SCORED)))
        ranked = [self.presenter.unit(), *np.argsort(scores, kind="stable")[:_MOST_SCORED].tolist()]
        return sorted(list(dict.fromkeys(ranked))[:_MOST_SCORED])

    def places(self, count: int, foot: float) -> list[Rect]:
        """Return where this many units stand in a row, under bars that end at `foot`."""
        return [Rect.around((LEFT + WIDTH * (k + 0.5) / count, foot + 19), 28) for k in range(count)]

    def bars(
        self,
        title: str,
        units: list[int],
        values: Quantity | None,
        foot: float,
        *,
        starts: Array | None = None,
        high: float = 0,
    ) -> list[Item]:
        """Draw these units in a row, under bars that fill from `starts`. A full bar is `high`, or the largest."""
        if len(units) < len(self.weights):
            title = tr("{title} · {count} of {total} units", title=title, count=len(units), total=len(self.weights))
        items: list[Item] = [Label((LEFT + WIDTH / 2, 9), title, ink="text", bold=True, width=WIDTH)]
        high = high or (float(values.values[units].max()) if values else 1)
        low = min(float(values.values[units].min()), 0) if values else 0  # an inner product may be negative
        for j, place in zip(units, self.places(len(units), foot), strict=True):
            if j == self.winner:
                items.append(Plate(Rect(place.x - 7, 21, 42, foot + 16), ink="error"))
            bar = Gauge(Rect(place.x + 4, 41, 20, foot - 41), span=(low, max(high, 0)), ink=int(self.classes[j]))
            start = None if starts is None else float(starts[j])
            items += [replace(bar, quantity=values, index=(j,), start=start), self._unit(place, j)]
        return items

    def _unit(self, place: Rect, j: int) -> Item:
        tip = tr("Unit {unit}", unit=j + 1)
        if self.presenter.data.image:
            return self._image(place, self.weights[j], tip, Pick(UNIT, (j,)))
        return Disc(place, str(j + 1), ink=int(self.classes[j]), shaped=True, tip=tip, pick=Pick(UNIT, (j,)))

    def card(
        self, rect: Rect, title: str, inks: tuple[Ink, Ink], *, way: int, chosen: bool, eta: float | None
    ) -> Iterator[Item]:
        """Draw the line from the winner to the sample, magnified, with a move towards it (1) or away (−1).

        The card is faint unless it is `chosen`. With `eta`, the winner has moved.
        """
        y = rect.y + rect.height - 23
        old, sample = Rect.around((rect.x + (34 if way > 0 else 108), y), 32), Rect.around((rect.x + 250, y), 32)
        length = sample.x - old.x
        new = old._replace(x=old.x + way * length * min(eta or 0, 1 if way > 0 else _ARROW))
        pick = self._weight() if chosen else None
        yield Plate(rect, title, focus=eta is not None, ink="muted" if chosen else None, pick=pick)
        yield Arrow([old.right(), sample.left()], heads=0, width=1.5, dashed=True, faint=not chosen)
        if eta is None:
            tail = old.right(4) if way > 0 else old.left(4)
            yield Arrow([tail, (tail[0] + way * 60, y)], width=4, faint=not chosen)
        elif eta:
            reach = length * min(eta * magnification(eta), 1 if way > 0 else _ARROW)
            tip = old.centre[0] + way * reach, y
            yield Arrow([old.centre, tip], width=5, focus=True, origin=old.centre, pick=pick)
            name = _move_name(eta) if way > 0 or eta <= _ARROW else ""
            yield Label((rect.x + rect.width - 8, rect.y + 12), name, align=1, focus=True, pick=pick)
            if not self.presenter.data.image:
                yield Disc(old, ink=inks[0], shaped=True, faint=True)
        winner: Item = Disc(new, "w", ink=inks[0], shaped=True, faint=not chosen)
        row: Item = Disc(
            sample, "x", ink=inks[1], shaped=True, faint=not chosen, tip=tr("Sample"), pick=Pick(INPUT, (0,))
        )
        if chosen and self.winner is not None:
            winner = self._unit(new, self.winner)
        if self.presenter.data.image:
            row = self._image(sample, self.presenter.x, tr("Sample"), Pick(INPUT, (self.presenter.feature(),)))
        yield row
        yield replace(winner, origin=old if eta else None)

    def _image(self, place: Rect, values: Array, tip: str, pick: Pick) -> Grid:
        """Draw a row or a unit in the pixels' own units."""
        images, scale = prototypes.as_images(self.presenter.data, values)
        pixels = Quantity(partial(indexed, "pixel"), images.flatten())
        return Grid(
            place.grown(3).fitted(images.shape[1:]),
            numbers=False,
            scale=scale,
            shape=self.presenter.data.image,
            quantity=pixels,
            tip=tip,
            pick=pick,
        )
