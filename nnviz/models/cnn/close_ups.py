"""Scenes and parts of scenes about one kernel, one pooling window or one shared weight."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Quantity, RichText, Scale
from nnviz.core.markup import Name
from nnviz.core.picks import DELTA, WEIGHTS, Part
from nnviz.core.scene import Arrow, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.cnn.diagram import CELL
from nnviz.models.cnn.formulas import Cell, CNNFormulas, SharedWeight
from nnviz.models.cnn.layers import Region, receptive_field

KERNEL = Part("kernel")  # picked at (map × maps below + map below, row, column)
_KERNELS = 8  # in a row


def cells(rect: Rect, quantity: Quantity | None, index: Any = (), **options: Any) -> Grid:
    """Return a picture of these values, scaled to the largest of them."""
    grid = Grid(rect, quantity=quantity, index=index, **options)
    if grid.values is None:
        return grid
    values = np.nan_to_num(grid.values, posinf=0, neginf=0)
    return replace(grid, rect=rect.fitted(grid.grid), scale=Scale.signed(values if values.any() else np.ones(1)))


def maps_of(formulas: CNNFormulas, k: int, errors: bool = False) -> Quantity:
    """Return a layer's outputs or its errors."""
    if errors:
        return Quantity(lambda *at: formulas.delta(k, at).symbol, formulas.deltas(k).copy(), part=DELTA.of(k))
    return Quantity(lambda *at: formulas.output(k, at).symbol, formulas.outputs(k).copy(), part=CELL.of(k))


def _kernels(formulas: CNNFormulas, k: int, values: Array) -> Quantity:
    """Return a layer's kernels in one row, as a click picks them."""
    sources = values.shape[1]
    return Quantity(
        lambda tile, *at: formulas.name(SharedWeight(k, (*divmod(tile, sources), *at))),
        values.reshape(-1, *values.shape[2:]).copy(),
        part=KERNEL.of(k),
    )


def _named(name: str, values: Array) -> Quantity:
    return Quantity(lambda *_: Name(name), np.array(values))


def outline(rect: Rect, grid: tuple[int, int], region: Region) -> Rect:
    """Return where a region lies on a map."""
    return rect.cell(grid, region.top, region.left, region.bottom - region.top, region.right - region.left)


def funnel(start: Rect, end: Rect, key: Any, **options: Any) -> Iterator[Item]:
    """Yield the lines from the right corners of one box to the left corners of another."""
    for side in (0, 1):
        points = (start.x + start.width, start.y + side * start.height), (end.x, end.y + side * end.height)
        yield Arrow(points, width=1.2, heads=0, key=("funnel", key, side), **options)


def _source(formulas: CNNFormulas, k: int, unit: int) -> int:
    """Return the map below on which a map's kernel is strongest."""
    return int((np.abs(formulas.kernels(k)[unit]).sum((1, 2)) + formulas.layer(k).reads[unit]).argmax())


def _equation(room: Rect, terms: Sequence[tuple[RichText, Grid]], signs: Sequence[RichText]) -> list[Item]:
    """Return pictures in a row, with their captions under them and signs between them."""
    items: list[Item] = []
    for place, (caption, grid) in enumerate(terms):
        slot = room.cell((1, len(terms)), 0, place)
        side = min(slot.height - 22, slot.width - 34)
        middle = slot.centre[0], slot.centre[1] - 10
        rect = Rect.around(middle, side if np.size(grid.values) > 1 else min(side, 54))  # type: ignore[arg-type]
        items.append(replace(grid, rect=rect.fitted(grid.grid)))
        items.append(Label((middle[0], middle[1] + side / 2 + 12), caption, size=14, width=slot.width - 4))
        if place:
            items.append(Label((slot.x, middle[1]), signs[place - 1], size=22, ink="text"))
    return items


def one_cell(formulas: CNNFormulas, k: int, cell: Cell, room: Rect, below: int | None = None) -> list[Item]:
    """Return how a convolution's or a pooling layer's cell comes from its patch, in map `below` if it reads that."""
    layer, patch = formulas.layer(k), formulas.patch(k, cell)
    result = cells(room, maps_of(formulas, k), cell, focus=True)
    scale = cells(room, result.quantity, cell[:1]).scale
    result = replace(result, scale=scale)
    if layer.pools:
        window = cells(room, _named(tr("patch"), patch[0]))
        if layer.kind == "max":
            window = replace(window, scale=scale, marked=(int(patch.argmax()),))
        caption = {"max": tr("the largest"), "mean": tr("mean")}.get(layer.kind, tr("one cell"))
        return _equation(room.cell((1, 4), 0, 1, columns=2), [(tr("patch"), window), (caption, result)], ["→"])
    source = below if below is not None and layer.reads[cell[0], below] else _source(formulas, k, cell[0])
    kernels = formulas.kernels(k)
    alone = layer.reads[cell[0]].sum() == 1
    terms: list[tuple[RichText, Grid]] = [
        (
            tr("patch") if alone else tr("patch of map {number}", number=source + 1),
            cells(room, _named(tr("patch"), patch[source])),
        ),
        (
            tr("Kernel {number}", number=cell[0] + 1),
            cells(room, _kernels(formulas, k, kernels), (cell[0] * len(patch) + source,)),
        ),
        (tr("Products"), cells(room, _named(tr("Products"), kernels[cell[0], source] * patch[source]))),
        (tr("one cell") if alone else tr("with the other maps"), result),
    ]
    return _equation(room, terms, ["×", "=", "→"])


def kernel_row(formulas: CNNFormulas, shared: SharedWeight | None, room: Rect) -> list[Item]:
    """Return a few kernels as they now are: those of the weight in question, or else of the first convolution."""
    sliding = [layer for layer in formulas.model.layers if layer.slides]
    if not sliding:
        return []
    layer, tile, marked = sliding[0], 0, tuple[int, ...]()
    if shared and not shared.is_bias and formulas.layer(shared.layer).slides:
        layer = formulas.layer(shared.layer)
        tile = shared.place[0] * layer.source[0] + shared.place[1]
        marked = (shared.place[2] * layer.window.size[1] + shared.place[3],)
    weights = formulas.model.parameters[WEIGHTS.of(layer.number)] * layer.reads[..., None, None]
    kernels, first = _kernels(formulas, layer.number, weights), tile // _KERNELS * _KERNELS
    tiles, scale = range(first, min(first + _KERNELS, len(kernels.values))), Scale.signed(weights)
    fields = {"count": len(tiles), "total": len(kernels.values), "number": layer.number}
    items: list[Item] = [Label(room.bottom(-12), tr("kernels of Conv {number}: {count} of {total}", **fields), size=14)]
    for place, each in enumerate(tiles):
        rect = Rect.around((room.centre[0] + 66 * (place - (len(tiles) - 1) / 2), room.y + 40), 58)
        items.append(
            Grid(
                rect, quantity=kernels, index=(each,), scale=scale, numbers=False, marked=marked if each == tile else ()
            )
        )
    return items


def sliding(formulas: CNNFormulas, k: int, cell: Cell, reached: int, tick: int | None) -> Scene:
    """Draw a kernel on a cell's patch. With a `tick` it has moved on that far, filling the map as it goes."""
    layer, blank, asked = formulas.layer(k), None, cell
    (rows, columns), source = layer.shape[1:], _source(formulas, k, cell[0])
    if tick is not None and k <= reached:
        place = (cell[1] * columns + cell[2] + tick) % (rows * columns)
        cell, blank = (cell[0], *divmod(place, columns)), np.arange(rows * columns) > place
    below = cells(Rect(4, 24, 176, 176), maps_of(formulas, k - 1) if k - 1 <= reached else None, (source,), key="below")
    made = cells(Rect(492, 30, 164, 164), maps_of(formulas, k) if k <= reached else None, (cell[0],), blank=blank)
    tile = cell[0] * layer.source[0] + source
    kernel = cells(Rect.around((336, 113), 184), _kernels(formulas, k, formulas.kernels(k)), (tile,))
    titles = (
        (below, tr("Map {number} below", number=source + 1) if k > 1 else tr("Image")),
        (kernel, tr("Kernel {number}", number=cell[0] + 1)),
        (made, tr("Feature map")),
    )
    items: list[Item] = [Label((grid.rect.centre[0], 10), text, size=15, ink="text") for grid, text in titles]
    marked = (asked[1] * columns + asked[2],) if blank is not None else ()  # the cell of the formula
    items += [below, kernel, replace(made, marked=marked)]
    if k > reached:
        return Scene(items, (660, 304), note=tr("Step on to the convolution to see its kernel slide."))
    under, own = receptive_field(formulas.model.layers, k, cell)[-2:]
    ink: dict[str, Any] = {"ink": "text", "focus": tick is None}  # only a kernel at rest is on the formula's cell
    box = outline(made.rect, (rows, columns), own)
    items += [*funnel(kernel.rect, box, "out", **ink), Plate(box.grown(1), filled=False, key="cell", **ink)]
    if under.boxes:
        box = outline(below.rect, layer.source[1:], under)
        items += [*funnel(box, kernel.rect, "in", **ink), Plate(box, filled=False, key="patch", **ink)]
    sums = one_cell(formulas, k, cell, Rect(62, 212, 536, 92))
    items += [replace(item, focus=item.focus and tick is None) for item in sums]
    return Scene(items, (660, 304), moving=tick is not None)


def shared_products(formulas: CNNFormulas, shared: SharedWeight, room: Rect) -> list[Item]:
    """Return the factors of a weight's gradient at every position, and their products."""
    deltas, inputs = (factor[..., formulas.member] for factor in formulas.factors(shared))
    named = (
        (tr("What it multiplied"), inputs),
        (tr("Errors there"), deltas),
        (tr("Products"), deltas * inputs),
    )
    terms: list[tuple[RichText, Grid]] = [(name, cells(room, _named(name, values), key=name)) for name, values in named]
    errors = cells(room, maps_of(formulas, shared.layer, errors=True), shared.place[:1], key=terms[1][0])
    return _equation(room, [terms[0], (terms[1][0], errors), terms[2]], ["×", "="])


def shared_weight(formulas: CNNFormulas, shared: SharedWeight) -> Scene:
    """Draw one weight in its kernel, and how its gradient for one image adds up."""
    k, kernels = shared.layer, formulas.kernels(shared.layer)
    tile, marked = shared.place[0] * kernels.shape[1], tuple[int, ...]()
    if not shared.is_bias:
        tile, marked = tile + shared.place[1], (shared.place[2] * kernels.shape[3] + shared.place[3],)
    products = np.multiply(*formulas.factors(shared))[..., formulas.member]
    total, name = _named(tr("Sum"), products.sum()), formulas.name(shared)
    text = tr("The {count} products add up to ", count=products.size)
    items = [
        cells(Rect(60, 4, 84, 84), _kernels(formulas, k, kernels), (tile,), marked=marked, numbers=False),
        Label((158, 30), name, size=18, focus=True, align=0),
        Label(
            (158, 60), tr("Positions at which it was used: {count}", count=products.size), size=15, ink="text", align=0
        ),
        *shared_products(formulas, shared, Rect(0, 96, 660, 180)),
        Label((656, 292), text, quantity=total, size=15, focus=True, align=1, decimals=None),
    ]
    return Scene(items, (660, 304))


def sparse_table(formulas: CNNFormulas, k: int, shared: SharedWeight) -> Scene:
    """Draw a layer's kernels as they now are, with a column for each map and a row for each map below."""
    layer = formulas.layer(k)
    weights = formulas.model.parameters[WEIGHTS.of(k)] * layer.reads[..., None, None]
    kernels, scale, (maps, sources) = _kernels(formulas, k, weights), Scale.signed(weights), layer.reads.shape
    table, shape = Rect(54, 50, 622, 236).fitted((sources, maps)), (sources, maps)
    items: list[Item] = [
        Label(table.top(36), tr("Map of Conv {number}", number=k), size=15, ink="text"),
        Label((table.x - 8, table.y - 12), tr("reads"), size=15, ink="text", align=1),
    ]
    for unit in range(maps):
        items.append(Label(table.cell(shape, 0, unit).top(12), str(unit + 1), size=14, ink="text", bold=True))
    for source in range(sources):
        name = tr("map {number}", number=source + 1)
        items.append(Label(table.cell(shape, source, 0).left(4), name, size=14, ink="text", align=1, width=50))
    for (unit, source), read in np.ndenumerate(layer.reads):
        here = shared.layer == k and shared.place[:2] == (unit, source)
        marked = (shared.place[2] * layer.window.size[1] + shared.place[3],) if here else ()
        rect, tile = table.cell(shape, source, unit).grown(-3), unit * sources + source
        kernel = Grid(rect, quantity=kernels, index=(tile,), scale=scale, numbers=False, marked=marked)
        items.append(kernel if read else Grid(rect))
    return Scene(items, (680, 290))


def pooling(formulas: CNNFormulas, k: int, cell: Cell) -> Scene:
    """Draw a map on its way up through pooling and its errors on their way back, with one window enlarged."""
    under, own = receptive_field(formulas.model.layers, k, cell)[-2:]
    steps = (
        (tr("Before pooling"), k - 1, False, under),
        (tr("Pooled"), k, False, own),
        (tr("Errors arriving"), k, True, own),
        (tr("Errors sent back"), k - 1, True, under),
    )
    items: list[Item] = []
    for place, (name, layer, errors, region) in enumerate(steps):
        x, maps = 78 + 168 * place + 16 * errors, maps_of(formulas, layer, errors)
        both = [maps_of(formulas, each, errors).values[cell[0]].ravel() for each in (k - 1, k)]
        scale = Scale.signed(np.nan_to_num(np.concatenate(both), posinf=0, neginf=0))
        whole = replace(cells(Rect.around((x, 100), 148), maps, cell[:1], numbers=False), scale=scale)
        items += [Label((x, 12), name, size=15, ink="text", width=160), whole]
        if region.boxes:
            index = np.s_[cell[0], region.top : region.bottom, region.left : region.right]
            window = cells(Rect.around((x, 246), 56 if layer == k else 104), maps, index, focus=True)
            box = outline(whole.rect, whole.grid, region)
            items += [
                Plate(box.grown(1), filled=False, focus=True),
                Arrow((box.bottom(1), window.rect.top(3)), width=1.2, heads=0, focus=True),
                replace(window, scale=scale),
            ]
    items += [Arrow(((140, 246), (208, 246))), Arrow(((468, 246), (536, 246)))]
    if formulas.layer(k).kind == "max":
        note = tr("Only the largest cell of a window gets its error, times the slope of its activation function.")
    else:
        note = tr("Every cell of a window gets a share of its error.")
    return Scene(items, (676, 304), note=note)
