"""Where each unit and link of a network goes. Zooming spreads the layout out, and large layers unfold."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF

from nnviz.core.arrays import Array
from nnviz.core.figures import Group, Links, Network, Scale
from nnviz.ui.kit.theme import metrics
from nnviz.ui.views.cells import MatrixCells

HEADING = 24
NOTE_ROW = 15
PICTURE_SHARE = 0.76  # of a block's cell; the rest shows the unit's value
_FOLD_BELOW, _ROOMY = 10.5, 50  # a column's pitch
_MOST_EDGES, _STRONGEST = 700, 12
_LEVEL = {(False, False): (0.5, 0.5), (True, False): (0.8, 0.3), (False, True): (0.3, 0.8), (True, True): (0.65, 0.65)}


@dataclass
class Placed:
    group: Group
    centres: Array
    side: float
    slot: QRectF  # its share of the canvas
    grid: MatrixCells | None = None  # where it is drawn as one block of cells
    outside: int = 0  # −1 or 1 where its labels go to the left or the right
    roomy: bool = False  # notes fit beside every unit
    pitch: float = 0.0
    label_room: float = 0.0

    def box(self, unit: int) -> QRectF:
        x, y = self.centres[unit].tolist()
        return QRectF(x - self.side / 2, y - self.side / 2, self.side, self.side)

    def visible(self, view: QRectF) -> Array:
        y = self.centres[:, 1]
        return np.flatnonzero((y > view.top() - self.side) & (y < view.bottom() + self.side))

    @property
    def bounds(self) -> QRectF:
        (left, top), (right, bottom) = self.centres.min(0) - self.side / 2, self.centres.max(0) + self.side / 2
        return QRectF(left, top, right - left, bottom - top)

    @property
    def in_column(self) -> bool:
        return self.grid is None and self.group.layout == "column"

    @property
    def annotated(self) -> bool:
        """Return whether notes are written under its units."""
        return self.roomy and not self.outside and self.slot.width() > 70 and bool(self.group.notes)

    @property
    def pictured(self) -> bool:
        """Return whether there is room for the units' pictures. A block's cell must show every pixel of one."""
        pictures = self.group.pictures
        if pictures is None or self.grid is None:
            return pictures is not None and self.side >= 14
        return not self.grid.hexagonal and self.side * PICTURE_SHARE >= max(16, *pictures.shape[1:])

    @property
    def scale(self) -> Scale | None:
        """Return the scale of the units' colours, if they have any."""
        group = self.group
        if self.pictured and not (self.grid and group.value):
            return group.picture_scale or group.scale
        return group.scale if group.value and group.colours is None and group.classes is None else None


@dataclass
class Edges:
    """The links that are drawn one by one, as cubic curves."""

    links: Links
    ends: Array  # n × 2: from, to
    curves: Array  # n × 4 × 2
    curved: bool
    banded: bool  # too many to draw them all
    matrix: QRectF | None = None  # where the weights are shown as a picture, when they are too many

    def at(self, share: float | Array) -> Array:
        t = np.atleast_1d(share)[:, None]
        weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3])
        return weights @ self.curves  # n × shares × 2


def _block_shape(group: Group) -> tuple[int, int]:
    columns = max(round(math.sqrt(group.size / 2)), 1)
    return group.shape or (-(-group.size // columns), columns)


def text_size(groups: Sequence[Group], area: QRectF) -> int:
    """Return the size of the lettering, which is larger for a network of a few units."""
    units = sum(group.size for group in groups)
    lines, letters = (17, 14 + (9 if units <= 5 else 12) * len(groups)) if len(groups) <= 3 and units <= 6 else (36, 62)
    return int(min(max(min(area.height() / lines, area.width() / letters), 12), 17))


def _label_room(group: Group, decimals: int, area: QRectF, size: int) -> float:
    names = max(map(metrics(size).horizontalAdvance, group.names[:60]), default=0)
    number = (4 + 0.55 * min(decimals, 6)) * size if group.value or group.notes else 0
    one_line = area.height() / max(group.size, 1) < 2.6 * size + 4
    return min((names + number if one_line and names < 4 * size else max(names, number)) + 10, area.width() * 0.25)


def _place(group: Group, slot: QRectF, outside: int, room: float) -> Placed:
    count, centre = group.size, np.array([slot.center().x(), slot.center().y()])
    if group.layout == "ring":
        reach = max(min(slot.width(), slot.height()) / 2 - 12 * bool(group.names), 2)
        side = min(reach * 2 * math.pi / count / 1.9, 44, reach / 2)
        angles = np.arange(count) * 2 * math.pi / count
        return Placed(
            group, centre + (reach - side * 0.6) * np.column_stack([np.sin(angles), -np.cos(angles)]), side, slot
        )
    pitch = min(slot.height() / max(count, 1), 130)
    if group.layout == "grid" or pitch < _FOLD_BELOW:
        grid = MatrixCells(slot.adjusted(6, 2, -6, -2), _block_shape(group), group.hexagonal, 44)
        return Placed(group, grid.centres[:count], grid.cell, slot, grid)
    roomy = pitch >= _ROOMY
    side = min(pitch - (NOTE_ROW + 6 if roomy else max(pitch * 0.15, 2)), 78, slot.width() * (0.9 if outside else 0.5))
    side = side if outside or slot.width() > 150 else min(side, max(slot.width() * 0.4, 30))
    below = min(pitch - side - 6, 2 * NOTE_ROW) * (roomy and not outside and bool(group.notes))
    spare = slot.height() - (count - 1) * pitch - side  # rise only as far as the last unit's notes need
    y = centre[1] + (np.arange(count) - (count - 1) / 2) * pitch - min(max(below + 6 - spare / 2, 0), below / 2)
    return Placed(
        group, np.column_stack([np.full(count, centre[0]), y]), max(side, 4), slot, None, outside, roomy, pitch, room
    )


def place_groups(network: Network, area: QRectF, decimals: int) -> dict[str, Placed]:
    columns = sorted({group.column for group in network.groups})
    sharing = Counter(group.column for group in network.groups)
    by_column = [[group for group in network.groups if group.column == column] for column in columns]

    def is_open(group: Group) -> bool:
        return (
            group.layout == "column"
            and (area.height() / sharing[group.column] - HEADING) / max(group.size, 1) >= _FOLD_BELOW
        )

    # The outer columns hug their labels. A grid or a ring takes what the others leave.
    size = text_size(network.groups, area)
    rooms = [
        max((_label_room(g, decimals, area, size) for g in groups if is_open(g)), default=0) if len(columns) > 1 else 0
        for groups in (by_column[0], by_column[-1])
    ]
    last = {group.part for group in by_column[-1] if is_open(group)}
    if any({links.source, links.target} <= last for links in network.links):
        rooms[1] = max(rooms[1], 50)  # links within a column bow out to its right
    inner = area.adjusted(rooms[0], 0, -rooms[1], 0)
    wide = [any(g.layout != "column" for g in groups) for groups in by_column]
    growth = min(max(area.height() / 330, 1) ** 0.5, max(area.width() / 720, 0.7))
    narrow = [(70.0 if all(map(is_open, groups)) else 150.0) * growth for groups in by_column]
    spare = inner.width() - sum(n for n, w in zip(narrow, wide, strict=True) if not w) - 50 * (len(columns) - 1)
    widths = np.array(
        [max(min(spare / sum(wide), area.height() * 1.3), 60.0) if w else n for n, w in zip(narrow, wide, strict=True)]
    )
    widths *= (
        min((inner.width() - 24 * (len(columns) - 1)) / widths.sum(), 1) if inner.width() > 30 * len(columns) else 0.1
    )
    gap = (inner.width() - widths.sum()) / max(len(columns) - 1, 1)
    left = inner.left() + (gap / 2 if len(columns) == 1 else 0)

    placed: dict[str, Placed] = {}
    for k, (groups, width) in enumerate(zip(by_column, widths.tolist(), strict=True)):
        outside = 0 if len(columns) == 1 else -1 if k == 0 else 1 if k == len(columns) - 1 else 0
        shares = np.array([min(group.size, 12) + 1.5 for group in groups])
        top, reach = area.top(), 0 if outside or wide[k] or not all(map(is_open, groups)) else gap * 0.9
        for group, height in zip(groups, (area.height() * shares / shares.sum()).tolist(), strict=True):
            slot = QRectF(left - reach / 2, top + HEADING, width + reach, max(height - HEADING, 4))
            placed[group.part] = _place(group, slot, outside, rooms[outside > 0])
            top += height
        left += width + gap
    return placed


def _chosen(links: Links, source: Placed, target: Placed, view: QRectF) -> tuple[Array, bool]:
    """Choose the links to draw: all those in view if they are few, or else those that matter most now."""
    weights = links.weights.values
    rows, columns = source.visible(view), target.visible(view)
    blocks = source.grid is not None or target.grid is not None
    if len(rows) * len(columns) <= (150 if blocks else _MOST_EDGES * (1 + links.symmetric)):
        ends = np.stack(np.meshgrid(rows, columns, indexing="ij"), -1).reshape(-1, 2)
        return ends, True
    strength = links.signal if links.flow and links.signal is not None else weights
    strength = np.broadcast_to(strength, weights.shape)
    ends = np.array([links.focus] if links.focus else [], dtype=int).reshape(-1, 2)
    if target.group.focus is not None:
        best = rows[np.argsort(-np.abs(strength[rows, target.group.focus]))[:_STRONGEST]]
        ends = np.vstack([ends, np.column_stack([best, np.full(len(best), target.group.focus)])])
    elif source.group.focus is not None:
        best = columns[np.argsort(-np.abs(strength[source.group.focus, columns]))[:_STRONGEST]]
        ends = np.vstack([ends, np.column_stack([np.full(len(best), source.group.focus), best])])
    return np.unique(ends, axis=0) if links.focus else ends, False


def place_links(links: Links, placed: dict[str, Placed], view: QRectF) -> Edges:
    source, target = placed[links.source], placed[links.target]
    ends, complete = _chosen(links, source, target, view)
    if links.present is not None:
        ends = ends[links.present[ends[:, 0], ends[:, 1]].astype(bool)]
    if source is target:
        ends = ends[ends[:, 0] < ends[:, 1] if links.symmetric and complete else ends[:, 0] != ends[:, 1]]
    start, end = source.centres[ends[:, 0]], target.centres[ends[:, 1]]
    across = target.slot.center().x() - source.slot.center().x()
    sideways = abs(across) < 1 and source.in_column and target.in_column
    # Within a column, links bow out to its right, unless its captions are there.
    out = -1 if any(end.outside > 0 and (end.group.names or end.group.notes) for end in (source, target)) else 1
    leave, arrive = (out, out) if sideways else (np.sign(across), -np.sign(across))
    start = start + np.array([leave * source.side / 2 * source.in_column, 0])
    end = end + np.array([arrive * target.side / 2 * target.in_column, 0])
    curved = bool(sideways or (len(ends) <= 40 and source.in_column and target.in_column))
    if sideways:
        bow = np.minimum(14 + np.abs(end - start)[:, 1:] * 0.35, 80) * (out, 0)
        first, second = start + bow, end + bow
    elif curved:  # level for longer at an end with notes, so as to pass between them
        level, other = _LEVEL[source.annotated, target.annotated]
        first, second = start + (end - start) * (level, 0), end - (end - start) * (other, 0)
    else:
        first, second = start + (end - start) / 3, end - (end - start) / 3
    edges = Edges(links, ends, np.stack([start, first, second, end], 1), curved, not complete and abs(across) > 1)
    if edges.banded and min(links.weights.values.shape) >= 8:
        left, right = sorted((source.bounds, target.bounds), key=QRectF.left)
        width = min((right.left() - left.right()) * 0.5, 120)
        if width > 20:
            area = source.slot.united(target.slot).intersected(view)
            edges.matrix = QRectF(0, 0, width, min(area.height() * 0.5, width * 1.3))
            edges.matrix.moveCenter(area.center())
            edges.matrix.moveLeft((left.right() + right.left() - width) / 2)
    return edges
