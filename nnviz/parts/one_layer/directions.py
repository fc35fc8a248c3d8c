"""Weight vectors drawn as arrows among the rows, beside the exact principal axes, and their change magnified."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Assign
from nnviz.core.figures import Annotation, Axis, Figure, Ink, Mark, Path, Plot, Points, Quantity, Scale, Vector
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import INPUT, UNIT, WEIGHTS, Pick
from nnviz.core.scene import Arrow, Gauge, Grid, Inset, Item, Label, Plate, Point, Rect, Scene
from nnviz.core.text import tr
from nnviz.maths.principal import Principal
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.panels.plane import describe_rows
from nnviz.parts.panels.supervised import inline

_MOST_ARROWS = 6
_TURN = np.linspace(0, 2 * np.pi, 73)
UNIT_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
_CLOSE_UP = Rect(440, 2, 238, 222)
_NAME_WIDTH = 84


def _basis(exact: Principal) -> Array:
    """Return the plane's two directions: the inputs themselves, or with more than two, the principal axes."""
    width = len(exact.mean)
    return np.vstack([exact.axes, np.zeros(width)])[:2] if width > 2 else np.eye(2, width)


def directions(
    presenter: OneLayerPresenter[Any],
    exact: Principal,
    *,
    stretch: float = 1.0,
    sample: str = "x",
    projects: bool = False,
    rebuilt: Array | None = None,
) -> Plot:
    """Draw the weight vectors about `exact.mean`, with a circle at the length `stretch`.

    The plot is in the network's own units, so that angles are true. If it `projects`, the sample is dropped onto the
    line of the picked unit. `sample` is its letter, and `rebuilt` is what that unit rebuilds of the sample.
    """
    data, width, basis = presenter.data, len(exact.mean), _basis(exact)
    names = [*(feature.name for feature in data.features[:2]), tr("(one input only)")]
    if width > 2:
        names = [tr("principal component {number}", number=number) for number in (1, 2)]
    rows = presenter.cached("cloud rows", lambda: presenter.sample.train.thinned(300))
    cloud = presenter.cached("cloud", lambda: (rows.inputs - exact.mean) @ basis.T)
    radius = 2 * float(np.sqrt(exact.variances[0])) or 1.0
    reach = np.maximum(np.abs(cloud).max(0), radius) * 1.08
    axes = exact.axes[:2] @ basis.T * 4 * reach.max()
    marks: list[Mark] = [
        Points(cloud, ink="muted", style="faint", describe=describe_rows(data, rows)),
        Path(radius * UNIT_CIRCLE, ink="muted", style="thin"),
        Path(
            np.stack([-axes, axes], 1).reshape(-1, 2), name=tr("exact PCA"), ink="muted", join="pairs", style="dashed"
        ),
    ]
    rim, grown = radius * np.array([-0.87, 0.5]), stretch > 1
    ink: Ink = "error" if grown else "muted"
    marks.append(
        Annotation(
            rim,
            tr("radius {length}", length=f"{stretch:g}"),
            ink=ink,
            size=14 if grown else 12,
            pill=grown,
            offset=(-32, -6),
        )
    )
    marks += _earlier_circles(radius, stretch)
    z, j = presenter.x - exact.mean, presenter.unit()
    w = presenter.before[WEIGHTS][j]
    if projects and w.any():
        way = w / np.abs(w).max()  # Hebb's weights can be too large to square
        drop = np.array([z, way * (way @ z) / (way @ way), 0 * z]) @ basis.T
        marks.append(Path(drop[1:], ink="text", style="thin"))
        marks.append(Path(drop[:2], name=tr("projection"), ink="positive"))
    if rebuilt is not None:
        marks.append(Points((rebuilt @ basis.T)[None], name=tr("rebuilt r"), labels=["r"], ink="negative", sizes=12))
    marks.append(Points((z @ basis.T)[None], name=tr("sample"), labels=[sample], ink="positive", sizes=14, part=INPUT))
    marks += _arrows(presenter, basis, radius / stretch)
    across, up = (Axis(name, (-end, end)) for name, end in zip(names[:2], reach.tolist(), strict=True))
    note = tr("Arrows have their own scale: the circle is {length}.", length=f"{stretch:g}")
    return Plot(across, up, tuple(marks), equal=True, widens=True, note=note)


def _earlier_circles(radius: float, stretch: float) -> Iterator[Mark]:
    """Draw the circles that the arrow has outgrown, so that the picture is seen to zoom out."""
    for share in (1 / 2, 1 / 4, 1 / 8, 1 / 16):
        if (length := share * stretch) >= 1:
            yield Path(share * radius * UNIT_CIRCLE, ink="error", style="thin")
            if share >= 1 / 4:
                yield Annotation(share * radius * np.array([0, -1]), f"{length:g}", ink="error", size=11)


def _arrows(presenter: OneLayerPresenter[Any], basis: Array, unit_length: float) -> Iterator[Mark]:
    """Draw each weight vector, with a handle at its tip."""
    weights = presenter.model.weights[:_MOST_ARROWS]
    tips, lengths = weights @ basis.T * unit_length, np.linalg.norm(weights, axis=1)
    names = [inline(Symbol("w", unit + 1)) for unit in range(len(tips))]

    def dragged(unit: int, x: float, y: float) -> Assign:
        return Assign(WEIGHTS, (unit,), (np.array([x, y]) @ basis / unit_length).tolist())

    def describe(unit: int) -> str:
        return f"|{names[unit]}| = {lengths[unit]:.4g}"

    on_drag = dragged if basis.shape[1] <= 2 else None
    for unit, tip in enumerate(tips):
        arrow = Vector(np.array([(0, 0), tip]), ink="text", width=4, tip=describe(unit), pick=Pick(UNIT, (unit,)))
        if unit:  # thinner and in a colour, since it may come to lie on the first
            arrow = replace(arrow, text=names[unit], ink=unit + 1, width=2.5, pill=True, flipped=unit % 2 == 1)
        yield replace(arrow, key=("w", unit))
    first = names[:1] + [""] * (len(names) - 1)
    yield Points(tips, style="hollow", sizes=7, key="tips", labels=first, describe=describe, part=UNIT, on_drag=on_drag)


class Term(NamedTuple):
    """A part of a weight vector's change."""

    name: str
    ink: Ink
    change: Array


def step_picture(
    presenter: OneLayerPresenter[Any], figure: Figure, exact: Principal, terms: Sequence[Term], change: Array | None
) -> Scene:
    """Draw a figure beside a close-up of the picked unit's `change`, as the sum of the terms known so far."""
    j, shape = presenter.unit(), presenter.data.image
    pick, w = Pick(WEIGHTS, (presenter.feature(), j)), inline(Symbol("w", j + 1))
    total = None if change is None else Term("Δw", "error", change)
    items: list[Item] = [Inset(Rect(0, 0, 432, 284), replace(figure, note="", choosers=()))]
    if shape:
        items.append(Plate(_CLOSE_UP, tr("The change of {vector}", vector=w)))
        items += _as_images([*terms, total] if total else terms, shape, pick)
    else:
        items.append(Plate(_CLOSE_UP, tr("The tip of {vector}, magnified", vector=w)))
        items += _head_to_tail(_basis(exact), presenter.before[WEIGHTS][j], terms, total, pick)
    items += _length(float(np.linalg.norm(presenter.model.weights[j])), Pick(UNIT, (j,)))
    return Scene(items, legend={}, note=figure.note, choosers=figure.choosers)


def _length(length: float, pick: Pick) -> Iterator[Item]:
    """Draw the weight vector's length as a number, and as a bar against 1."""
    value = Quantity(lambda: Symbol("|w|"), np.array(length))
    name = Label((446, 240), tr("length") + " ", size=15, ink="text", align=0, bold=True, decimals=None)
    bar = Gauge(Rect(446, 260, 226, 16), span=(0, max(length, 1.25)), ink="muted", number=False, key="length")
    yield replace(name, quantity=value, pick=pick)
    yield replace(bar, quantity=value, pick=pick, mark=1, mark_text="1" if length < 1.5 else "")


def _as_images(terms: Sequence[Term], shape: tuple[int, int], pick: Pick) -> Iterator[Item]:
    scale = Scale.signed(np.array([term.change for term in terms]))
    for k, term in enumerate(terms):
        rect = Rect(_CLOSE_UP.x + 12, 28 + 65 * k, 58, 58).fitted(shape)
        values = Quantity(partial(indexed, "Δw"), term.change.copy())
        yield Grid(rect, scale=scale, shape=shape, quantity=values, tip=term.name, pick=pick, focus=term.ink == "error")
        yield Label(rect.right(12), term.name, size=14, ink="text", align=0, bold=True, width=150)


def _head_to_tail(basis: Array, w: Array, terms: Sequence[Term], total: Term | None, pick: Pick) -> Iterator[Item]:
    """Draw the terms one after another from the tip of w, in the directions that they have on the plane."""
    to_screen = basis.T * (1, -1)
    corners = np.cumsum([np.zeros(2), *(term.change @ to_screen for term in terms)], axis=0)
    size = (np.ptp(corners, axis=0) / (130, 120)).max() or 1
    corners = (corners - (corners.min(0) + corners.max(0)) / 2) / size + (_CLOSE_UP.centre[0], 122)
    way = w @ to_screen
    if way.any():
        tail = corners[0] - (32 if terms else 70) * way / np.hypot(*way)
        yield Arrow(_pairs(tail, corners[0]), ink="text", width=5, faint=bool(terms), pick=Pick(UNIT, pick.at[1:]))
    sides = list(zip(terms, corners, corners[1:], strict=False))
    if total and len(terms) > 1:
        sides.append((total, corners[0], corners[-1]))
    for term, tail, tip in sides:
        if np.hypot(*(tip - tail)) < 1:
            continue
        tip_text = tr("{name}: length {length}", name=term.name, length=f"{np.linalg.norm(term.change):.4g}")
        yield Arrow(_pairs(tail, tip), ink=term.ink, width=4.5, tip=tip_text, pick=pick, key=term.name)
        point, align = _name_place(tail, tip, corners.mean(0))
        name = Label(point, term.name, size=14, ink=term.ink, align=align, bold=True, width=_NAME_WIDTH)
        yield replace(name, tip=tip_text, pick=pick)


def _name_place(tail: Array, tip: Array, centre: Array) -> tuple[Point, float]:
    """Return where an arrow's name goes, and its alignment: on the side away from the centre, or else past an end."""
    middle, normal = (tail + tip) / 2, (tip - tail)[::-1] * (1, -1) / np.hypot(*(tip - tail))
    if normal @ (middle - centre) < 0:
        normal = -normal
    (x, y), align = middle + 14 * normal, float(np.clip(0.5 - normal[0], 0, 1))
    left, room = x - align * _NAME_WIDTH, (_CLOSE_UP.x + 4, _CLOSE_UP.right()[0] - 4 - _NAME_WIDTH)
    if not room[0] <= left <= room[1]:
        y = max(tail[1], tip[1]) + 16 if middle[1] > centre[1] else min(tail[1], tip[1]) - 16
        x = np.clip(left, *room) + align * _NAME_WIDTH
    return (float(x), float(y)), align


def _pairs(*points: Array) -> list[Point]:
    return [(float(x), float(y)) for x, y in points]
