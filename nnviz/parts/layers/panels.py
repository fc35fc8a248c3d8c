"""Pictures of the inside of a multilayer perceptron."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from nnviz.core import numbers
from nnviz.core.edits import Retune
from nnviz.core.figures import (
    Annotation,
    Axis,
    Button,
    Figure,
    Mark,
    Matrix,
    Path,
    Plot,
    Points,
    Quantity,
    Scale,
    Stack,
    Tiles,
)
from nnviz.core.markup import Name
from nnviz.core.picks import UNIT, WEIGHTS, Pick
from nnviz.core.presenter import Presenter
from nnviz.core.scene import Gauge, Grid, Item, Label, Plate, Rect, Scene
from nnviz.core.text import tr
from nnviz.maths.activations import ACTIVATIONS, Linear, ReLU, Softmax
from nnviz.parts.layers import units
from nnviz.parts.layers.diagram import layer_links
from nnviz.parts.layers.formulas import BackpropFormulas
from nnviz.parts.layers.names import LayerNames
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import padded_span, row_images
from nnviz.parts.panels.supervised import curve_inputs, fitted_curve, hidden_space, inline

_MOST_PARTS, _MOST_RELUS = 16, 12
_SIDE = 40  # cells across a unit's map


def weights(presenter: Presenter[Any], names: LayerNames) -> Figure:
    figures = []
    for layer in range(1, names.depth + 1):
        cells = layer_links(presenter.model, names, layer).weights
        sources = presenter.model.features.names() if layer == 1 else ()
        matrix = Matrix(cells, Scale.signed(cells.values), tr("from"), tr("to"), row_names=sources)
        figures.append((tr("Layer {layer}", layer=layer), matrix))
    if len(figures) <= 2:
        return Stack(tuple(figures))
    chooser = presenter.chooser("layer", tr("Layer"), dict(enumerate(title for title, _ in figures)))
    return Stack((figures[chooser.current],), choosers=(chooser,))


def filters(presenter: Presenter[Any]) -> Figure:
    images = row_images(presenter.data, presenter.model.parameters[WEIGHTS.of(1)].T[:256])
    note = tr("The weights into each unit of the first layer, laid out as the image is.")
    return Tiles(images, Scale.signed(images), part=UNIT.of(1), note=note)


def activation_plot(formulas: BackpropFormulas[LayeredNetwork], layer: int, unit: int, row: int, reached: bool) -> Plot:
    """Return a unit's activation and slope. `reached` says whether the step has computed this layer yet."""
    model, names, member = formulas.model, formulas.names, formulas.member
    if reached:
        nets = formulas.nets[layer][:, member].astype(float)
    else:
        nets = model.forward(model.extended(model.data.train.inputs[[row]]).T)[layer - 1].net[:, 0].astype(float)
    reach = max(4.0, 2 * np.ceil(abs(nets[unit]) * 0.55))
    activation = model.f[layer].of(unit)
    x = np.linspace(-reach, reach, 161)
    if activation.bounds:  # it goes on past its axis, which a second run may lengthen
        beyond = np.geomspace(reach, 8 * reach, 60)[1:]
        x = np.concatenate([-beyond[::-1], x, beyond])
    x = np.append(x, nets[unit])

    # Softmax reads the other units too, which stay as they are.
    others = np.delete(nets, unit) if isinstance(activation, Softmax) else nets[:0]
    outputs = activation(np.vstack([x, np.repeat(others[:, None], len(x), 1)]))
    own = np.zeros_like(outputs)
    own[0] = 1
    slopes = activation.slope(outputs) * own
    curve, slope = np.column_stack([x, outputs[0]]), np.column_stack([x, slopes[0]])

    net = inline(names.net(layer, unit))
    if names.notation.thresholds:
        net += f" − {inline(names.bias(layer, unit))}"
    at, value, steepness = (numbers.show(number, 3) for number in (*curve[-1], slope[-1, 1]))
    marks = (
        Path(curve[:-1], name=tr(activation.title), style="bold"),
        Path(slope[:-1], name=tr("slope"), ink="error", style="dashed"),
        Points(curve[-1:], ink="accent", sizes=14),
        Points(slope[-1:], ink="error"),
        Annotation(curve[-1], value, ink="accent", size=15, pill=True, offset=(0, -26)),
    )
    note = tr("At {net}: output {value}, slope {slope}.", net=at, value=value, slope=steepness)
    return Plot(Axis(net, (-reach, reach)), Axis(inline(names.output(layer, unit))), marks, note=note)


def activation_buttons(formulas: BackpropFormulas[LayeredNetwork], layer: int, unit: int) -> tuple[Button, ...]:
    model = formulas.model
    if "unit_activations" not in model.settings or not units.can_differ(model.all_settings, layer):
        return ()
    found, now = units.overrides(model.all_settings), model.f[layer].of(unit)
    tip = tr("Start again with this activation for this unit alone")
    return tuple(
        Button(
            tr(ACTIVATIONS[name].title),
            Retune({"unit_activations": units.as_setting(found | {(layer, unit): name})}),
            tip,
        )
        for name in units.SINGLE
        if now.title != ACTIVATIONS[name].title
    )


def shows_relus(presenter: Presenter[Any]) -> bool:
    """Return whether the first layer is a few hidden ReLUs over two inputs, and every row can be tried on it."""
    model: LayeredNetwork = presenter.model
    few = model.depth > 1 and model.sizes[1] <= _MOST_RELUS and len(presenter.sample.train) == len(model.data.train)
    return few and isinstance(model.f[1], ReLU) and len(model.data.features) == 2 and not model.blocks


def relus(presenter: Presenter[Any], names: LayerNames) -> Figure:
    """Draw where each ReLU of the first layer is on, over the share of training rows that turn it on."""
    model, plane = presenter.model, Plane(presenter)
    maps = Plane.pictures(np.nan_to_num(model.responses(plane.grid(_SIDE))[0]), _SIDE)
    on = model.responses(presenter.sample.train.inputs)[0] > 0
    outputs = Quantity(lambda unit, *_: names.output(1, unit), maps)
    shares = Quantity(lambda _: Name(tr("share of rows")), on.mean(1))
    columns = min(len(maps), 4)
    whole = Rect(0, 0, 120 * columns, 150 * -(-len(maps) // columns))
    items: list[Item] = []
    for unit, picture in enumerate(maps):
        square = Rect(120 * (unit % columns) + 8, 150 * (unit // columns) + 8, 104, 104)
        scale, pick = Scale.upward(picture.max() / 2 or 1), Pick(UNIT.of(1), (unit,))
        items.append(Grid(square, scale=scale, smooth=True, numbers=False, quantity=outputs, index=(unit,), pick=pick))
        if on[unit].any():
            items.append(Gauge(Rect(square.x, square.y + 112, 68, 14), quantity=shares, index=(unit,)))
        else:
            items.append(Plate(square, ink="alarm", filled=False))
            items.append(Label(square.bottom(16), tr("Dead"), size=15, ink="alarm", bold=True, pill=True))
    note = tr("Blue is where a unit is on. Its bar is the share of rows that turn it on; a dead unit has none.")
    return Scene(items, (whole.width, whole.height), legend={}, note=note)


def hidden_view(presenter: Presenter[Any], names: LayerNames) -> Figure:
    layers = {layer: tr("Hidden {layer}", layer=layer) for layer in range(1, names.depth)}
    chooser = presenter.chooser("hidden_layer", tr("Layer"), layers, default=names.depth - 1)
    rows = presenter.cached("hidden rows", lambda: presenter.sample.train.thinned(300))
    outputs = presenter.model.responses(rows.inputs)[chooser.current - 1].T.astype(float)
    plot = hidden_space(presenter, rows, outputs, partial(names.output, chooser.current))
    return replace(plot, choosers=(chooser,) if len(layers) > 1 else ())


def parts(presenter: Presenter[Any], names: LayerNames, focus: int | None) -> Figure:
    """Return what each unit of the last hidden layer adds to the first output, for one input."""
    model, top = presenter.model, names.depth
    x = curve_inputs(presenter)
    *_, hidden, output = model.forward(model.extended(presenter.data.scaling.apply(x)).T)
    added = np.nan_to_num(hidden.outputs * model.parameters[WEIGHTS.of(top)][:, :1].astype(float))
    linear = isinstance(model.f[model.depth].of(0), Linear)
    if linear:
        added *= presenter.data.target_scaling.spread[0]
    largest = np.argsort(-np.ptp(added, axis=1), kind="stable")[:_MOST_PARTS].tolist()
    style: Literal["solid", "thin"] = "solid" if len(added) <= 4 else "thin"
    marks: list[Mark] = [
        Path(np.column_stack([x, added[unit]]), ink=unit, style=style) for unit in largest if unit != focus
    ]
    if focus is not None:
        name = inline(names.weight(top, focus, 0)) + inline(names.output(top - 1, focus))
        marks.append(Path(np.column_stack([x, added[focus]]), name=name, ink=focus, style="dashed"))
    if linear:
        plot = fitted_curve(presenter, *marks)
        assert isinstance(plot, Plot) and plot.y.span
        span = padded_span(np.append(added[largest], plot.y.span), 0.02)
        *under, curve = plot.marks
        assert isinstance(curve, Path)
        note = tr("The parts and a constant add up to the curve.")
        drawn = (*under, replace(curve, ink="text", style="bold"))
        plot = replace(plot, y=plot.y._replace(span=span), marks=drawn, note=note)
    else:
        total = Path(np.column_stack([x, np.nan_to_num(output.net[0])]), name=tr("network"), ink="text", style="bold")
        note = tr("The parts and a constant add up to the output's net input.")
        plot = Plot(Axis(presenter.data.features[0].name), Axis(tr("net input")), (*marks, total), note=note)
    if len(added) > _MOST_PARTS:
        return replace(plot, note=tr("The {count} largest of {total} parts.", count=_MOST_PARTS, total=len(added)))
    return plot
