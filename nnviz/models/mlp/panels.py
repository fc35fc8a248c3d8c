"""One step of backpropagation as the arrays of the exported program, by the names that they have there."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Quantity, Scale
from nnviz.core.markup import Name
from nnviz.core.picks import BIAS, DELTA, UNIT, Part, Pick
from nnviz.core.scene import Arrow, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.parts.descent.phases import Forward, HiddenGradient, OutputGradient
from nnviz.parts.layers.presenter import BackpropPresenter

_MOST_INPUTS, _MOST_UNITS, _MOST_ROWS = 24, 8, 32
_WIDTH, _GAP, _TOP, _HEIGHT = 78, 22, 66, 240


class _Named(NamedTuple):
    name: str
    part: Part  # that a click picks
    size: int
    values: Array | None  # units × samples, or None until the step has computed it
    now: bool  # this phase computed it


def shows_arrays(presenter: BackpropPresenter) -> bool:
    """Return whether the network has one plain hidden layer, and a step is small enough to draw."""
    model = presenter.model
    small = model.sizes[0] <= _MOST_INPUTS and max(model.sizes[1:]) <= _MOST_UNITS
    return small and model.depth == 2 and not model.blocks and model.batches.size <= _MOST_ROWS


def _arrays(presenter: BackpropPresenter) -> list[_Named]:
    sizes, phase = presenter.model.sizes, presenter.phase
    found = [_Named("x", UNIT.of(0), sizes[0], presenter.presented.x[:-1], phase is presenter.presented)]
    forwards = {each.layer: each for each in presenter.phases if isinstance(each, Forward)}
    for layer, net, outputs in (1, "alpha", "b"), (2, "beta", "y_hat"):
        done = forwards.get(layer)
        sums = done.net - presenter.before[BIAS.of(layer)][:, None] if done else None
        found.append(_Named(net, UNIT.of(layer), sizes[layer], sums, phase is done))
        found.append(_Named(outputs, UNIT.of(layer), sizes[layer], done.outputs if done else None, phase is done))
    terms = {each.layer: each for each in presenter.phases if isinstance(each, OutputGradient | HiddenGradient)}
    for layer, name in (2, "g"), (1, "e"):
        term = terms.get(layer)
        found.append(_Named(name, DELTA.of(layer), sizes[layer], term.delta if term else None, phase is term))
    return found


def _drawn(array: _Named, room: Rect, samples: int) -> list[Item]:
    """Draw one sample's values as a column, and a batch's with a row for each sample."""
    name, size = array.name, array.size
    if samples > 1:
        box = Rect.around(room.centre, min(room.width, 22 * size), room.height)
    else:
        box = Rect.around(room.centre, room.width, min(room.height, 44 * size))
    items: list[Item] = [
        Label(room.top(18), name, size=20, ink="error" if array.now else "text", bold=True),
        Label(room.bottom(16), f"{samples} × {size}" if samples > 1 else f"({size},)", size=15),
    ]
    if array.values is None:
        return [*items, Plate(box, filled=False, dashed=True), Label(box.centre, "?", size=22)]
    values = np.nan_to_num(array.values.T if samples > 1 else array.values[:, 0]).astype(float)
    cells = Quantity(lambda *at: Name(f"{name}{[int(k) for k in at]}"), values)

    def pick(cell: int) -> Pick:
        return Pick(array.part, (cell % size,))

    if samples > 1 or size > _MOST_UNITS:
        shape, scale = (samples, size) if samples > 1 else (size, 1), Scale.signed(values)
        return [*items, Grid(box, scale=scale, shape=shape, numbers=False, quantity=cells, focus=array.now, picks=pick)]
    items.append(Plate(box, focus=array.now))
    for unit in range(size):
        middle = box.cell((size, 1), unit, 0).centre
        number = Label(middle, size=16, ink="text", decimals=None, width=box.width, quantity=cells, index=(unit,))
        items.append(replace(number, pick=pick(unit)))
    return items


def program_arrays(presenter: BackpropPresenter) -> Figure:
    """Draw the step's arrays in the order of their computation. Those still to come are blank."""
    arrays, samples = _arrays(presenter), len(presenter.batch())
    rooms = [Rect(8 + place * (_WIDTH + _GAP), _TOP, _WIDTH, _HEIGHT) for place in range(len(arrays))]
    items = [item for array, room in zip(arrays, rooms, strict=True) for item in _drawn(array, room, samples)]
    items += [Arrow((room.right(3), room.right(_GAP - 3))) for room in rooms[:-1]]
    for title, first, last in (tr("Forward pass"), rooms[1], rooms[4]), (tr("Backward pass"), rooms[5], rooms[6]):
        left, right = first.x, last.x + _WIDTH
        items += [Label(((left + right) / 2, 10), title, size=15), Arrow(((left, 25), (right, 25)), heads=0, width=1.5)]
    note = tr("The arrays in the exported program's step, with their shapes. Each heat map has its own scale.")
    return Scene(items, (rooms[-1].x + _WIDTH + 8, _TOP + _HEIGHT + 30), legend={}, note=note)
