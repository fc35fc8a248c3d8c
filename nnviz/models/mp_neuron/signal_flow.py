"""One neuron as a signal-flow graph: a node adds what reaches it, and a link multiplies or applies φ."""

from functools import partial

import numpy as np

from nnviz.core.figures import Quantity
from nnviz.core.markup import Symbol
from nnviz.core.picks import BIAS, UNIT
from nnviz.core.scene import SIZE, Arrow, Disc, Item, Label, Point, Rect, Scene
from nnviz.core.text import tr
from nnviz.models.mp_neuron.rule import MPNeuron
from nnviz.parts.layers.diagram import layer_links
from nnviz.parts.threshold.network import Forward
from nnviz.parts.threshold.presenter import UnitsPresenter

MOST_INPUTS = 5
_LEFT, _SUM, _OUTPUT = 110.0, (410.0, 154.0), (590.0, 154.0)
_TOP, _HEIGHT = 30, 248


def _node(point: Point) -> Item:
    return Disc(Rect.around(point, 13), ink="text")


def _towards(start: Point, end: Point, share: float) -> Point:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def signal_flow(presenter: UnitsPresenter[MPNeuron]) -> Scene:
    """Return the graph, with the values that the step has reached. The threshold is the link from a fixed source."""
    names, sign, count = presenter.names, presenter.notation.sign, presenter.model.sizes[0]
    weights, part = layer_links(presenter.model, names, 1).weights, BIAS.of(1)
    biases = sign * presenter.model.parameters[part] + 0.0
    bias = Quantity(partial(names.bias, 1), biases, part=part, parameter=part, sign=sign)
    fixed = Quantity(lambda _: Symbol("x", 0), np.array([sign]))
    inputs = Quantity(partial(names.output, 0), presenter.signals[0].copy(), part=UNIT.of(0))
    sources = [(fixed, 0, bias, (0,)), *((inputs, i, weights, (i, 0)) for i in range(count))]
    flowing = isinstance(presenter.phase, Forward)
    value = partial(Label, size=15, ink="text")
    headings = {
        _LEFT - 20: tr("source nodes"),
        255: tr("synaptic links"),
        410: tr("summing node"),
        560: tr("activation link"),
    }
    items: list[Item] = [Label((x, 12), text, size=14, width=145) for x, text in headings.items()]
    for place, (signals, i, factors, index) in enumerate(sources):
        start = _LEFT, _TOP + _HEIGHT * (place + 0.5) / len(sources)
        x, y = _towards(start, _SUM, 0.3)
        items += [
            Arrow((start, _towards(start, _SUM, 0.96)), width=2, flow=flowing, quantity=factors, index=index),
            _node(start),
            value((_LEFT - 14, start[1]), [signals.symbol(i), " = "], align=1, quantity=signals, index=(i,)),
            value((x, y - 15 - abs(y - start[1]) / 3), [factors.symbol(*index), " = "], quantity=factors, index=index),
        ]
    link = Arrow((_SUM, _towards(_SUM, _OUTPUT, 0.94)), width=2, flow=flowing, dashed=True)
    items += [link, value((500, 136), Symbol("φ(·)")), _node(_SUM), _node(_OUTPUT)]
    for forward in presenter.forwards:
        field = Quantity(lambda _: Symbol("v"), forward.net.copy(), part=UNIT.of(1))
        output = Quantity(partial(names.output, 1), forward.outputs.copy(), part=UNIT.of(1))
        for (x, y), quantity in ((_SUM, field), (_OUTPUT, output)):
            items.append(value((x + 14, y + 28), [quantity.symbol(0), " = "], quantity=quantity, index=(0,)))
    note = tr("A node adds what reaches it. A solid link multiplies, and the dotted one applies the step function φ.")
    return Scene(items, SIZE, legend={}, note=note)
