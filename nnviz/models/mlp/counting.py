"""A small network with every link drawn alike, and its weights and thresholds counted."""

from collections.abc import Iterator
from itertools import product

from nnviz.core.figures import Figure
from nnviz.core.picks import UNIT, Pick
from nnviz.core.scene import Arrow, Disc, Item, Label, Point, Rect, Scene
from nnviz.core.text import tr
from nnviz.parts.layers.presenter import BackpropPresenter

_MOST_UNITS, _MOST_LAYERS = 8, 3
_MARGIN, _PITCH, _MIDDLE, _HEIGHT = 80, 260, 175, 250


def is_countable(presenter: BackpropPresenter) -> bool:
    """Return whether the network has only weights and thresholds, and few enough to count by eye."""
    model = presenter.model
    return not model.blocks and model.depth <= _MOST_LAYERS and max(model.sizes) <= _MOST_UNITS


def _centre(sizes: list[int], layer: int, unit: int) -> Point:
    return _MARGIN + layer * _PITCH, _MIDDLE + (unit - (sizes[layer] - 1) / 2) * _HEIGHT / max(*sizes, 4)


def _links(sizes: list[int], layer: int, chosen: tuple[int, int] | None) -> Iterator[Arrow]:
    for source, unit in product(range(sizes[layer - 1]), range(sizes[layer])):
        ends = (layer - 1, source), (layer, unit)
        points = [_centre(sizes, *end) for end in ends]
        yield Arrow(points, heads=0, ink="error", width=4) if chosen in ends else Arrow(points, heads=0, width=1.5)


def parameter_count(presenter: BackpropPresenter) -> Figure:
    """Draw each layer's counts and their total. A hidden unit that is clicked shows what it adds."""
    model, sizes = presenter.model, list(presenter.model.sizes)
    chosen = None
    if pick := presenter.latest(*(UNIT.of(layer) for layer in model.hidden)):
        chosen = pick.part.layer, presenter.picked(pick.part, sizes[pick.part.layer])[0]
    links = [link for layer in model.layers for link in _links(sizes, layer, chosen)]
    items: list[Item] = [*sorted(links, key=lambda link: link.width)]
    for layer, size in enumerate(sizes):
        for unit in range(size):
            rect = Rect.around(_centre(sizes, layer, unit), 0.8 * _HEIGHT / max(*sizes, 6))
            part, is_chosen = UNIT.of(layer), chosen == (layer, unit)
            items.append(
                Disc(rect, ink="error" if is_chosen else "accent" if layer else "muted", pick=Pick(part, (unit,)))
            )

    terms, has_thresholds = [], presenter.notation.thresholds
    for layer in model.layers:
        x, sources, units = _MARGIN + layer * _PITCH, sizes[layer - 1], sizes[layer]
        weights = tr("Weights: {count}", count=f"{sources} × {units} = {sources * units}")
        biases = tr("Thresholds: {count}", count=units) if has_thresholds else tr("Biases: {count}", count=units)
        items += [
            Label((x - _PITCH / 2, 26), weights, size=20, ink="text", bold=True),
            Label((x, 318), biases, size=20, ink="accent", bold=True),
        ]
        terms += [sources * units, units]
    width = 2 * _MARGIN + model.depth * _PITCH
    total = " + ".join(map(str, terms[::2] + terms[1::2]))
    items.append(Label((width / 2, 358), f"{total} = {sum(terms)}", size=22, ink="text", pill=True))
    if chosen:
        into, out_of = sizes[chosen[0] - 1], sizes[chosen[0] + 1]
        text = tr("This unit: {count}", count=f"{into} + {out_of} + 1 = {into + out_of + 1}")
        items.append(Label((width / 2, 398), text, size=20, ink="error", bold=True))
    return Scene(items, (width, 416), legend={})
