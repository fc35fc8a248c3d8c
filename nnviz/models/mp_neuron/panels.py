"""The M-P neuron's lines, truth table, hidden space and step function."""

from dataclasses import replace

import numpy as np

from nnviz.core.edits import Assign
from nnviz.core.figures import Axis, Field, Figure, Mark, Path, Plot, Points, Scale, Sheet, Vector
from nnviz.core.markup import Symbol
from nnviz.core.picks import BIAS, ROW, UNIT, Pick
from nnviz.core.text import tr
from nnviz.maths.contours import centres
from nnviz.models.mp_neuron.gates import GATES, gate_of
from nnviz.models.mp_neuron.rule import MPNeuron
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import class_names, padded_span, shared_labels
from nnviz.parts.panels.supervised import inline
from nnviz.parts.threshold.boundary import Boundary
from nnviz.parts.threshold.lines import handles, lines, surface_with
from nnviz.parts.threshold.presenter import UnitsPresenter

_PAGE_ROWS, _MOST_COLUMNS = 128, 4


def _gate_note(presenter: UnitsPresenter[MPNeuron]) -> str:
    """Return a note that names the gate which the weights compute, if there is one."""
    inputs = presenter.sample.train.inputs
    gate = gate_of(inputs, presenter.model.classify(inputs))
    return tr("These weights compute {gate}.", gate=GATES[gate].title) if gate else ""


def _output_names(presenter: UnitsPresenter[MPNeuron], layer: int) -> list[str]:
    """Return the symbols of a layer's outputs as plain text. A lone unit needs no number."""
    symbols = [presenter.names.output(layer, unit) for unit in range(presenter.model.sizes[layer])]
    if len(symbols) == 1:
        return [inline(Symbol(symbols[0].base, sup=symbols[0].sup))]
    return [inline(symbol) for symbol in symbols]


def surface(presenter: UnitsPresenter[MPNeuron]) -> Figure:
    """Draw the decision surface, with a line for each unit of the first layer."""
    plane, layer = Plane(presenter), presenter.model.layers[0]
    plot = surface_with(presenter, plane, lines(plane, layer, ink="text"), *handles(plane, layer))
    return replace(plot, note=plot.note or _gate_note(presenter))


def line(presenter: UnitsPresenter[MPNeuron]) -> Figure:
    """Draw a lone unit's line, with the wrong rows ringed and a star by which it can be slid."""
    boundary, weights = Boundary(presenter), presenter.model.layers[0][:, 0].copy()
    axes, base = boundary.axes, boundary.base

    def slide(_: int, x: float, y: float) -> Assign:
        return Assign(BIAS.of(1), (0,), float(f"{-(base + np.array([x, y]) @ axes) @ weights[:-1]:.3g}"))

    marks = [*boundary.sides(weights), boundary.line(weights, ink="text", style="bold", key="line"), *boundary.points()]
    if frame := boundary.frame(weights):
        foot, across = frame
        arrow = np.array([foot, foot + 0.17 * boundary.size * across])
        tip = tr("Drag to move the threshold")
        marks += [
            Vector(arrow, tr("fires"), ink="text", width=4, pick=Pick(UNIT.of(1), (0,)), key="arrow"),
            Points(foot[None], ink="accent", style="star", sizes=28, on_drag=slide, describe=lambda _: tip, key="star"),
        ]
    return boundary.plot([*marks, *boundary.tally()], _gate_note(presenter))


def truth_table(presenter: UnitsPresenter[MPNeuron]) -> Figure:
    """Draw the page of the truth table that holds the current row."""
    first = presenter.row // _PAGE_ROWS * _PAGE_ROWS
    rows = presenter.data.train.take(slice(first, first + _PAGE_ROWS))
    signals = presenter.model.responses(rows.inputs)
    header = [feature.name for feature in presenter.data.features[:_MOST_COLUMNS]]
    columns = [rows.raw[:, :_MOST_COLUMNS]]
    for layer, outputs in enumerate(signals[1:], 1):
        if outputs.shape[1] <= _MOST_COLUMNS:
            header += _output_names(presenter, layer)
            columns.append(outputs)
    cells = []
    for values, right in zip(np.column_stack([*columns, rows.labels]), signals[-1][:, 0] == rows.labels, strict=True):
        verdict = "✓" if right else "✗ " + tr("wrong")
        cells.append([*(f"{value:.4g}".replace("-", "−") for value in values), verdict])
    header += [tr("wanted"), ""]
    return Sheet(header, cells, marked=(presenter.row - first,), part=ROW, first=first, note=_gate_note(presenter))


def hidden_space(presenter: UnitsPresenter[MPNeuron]) -> Figure:
    """Draw the rows at the outputs of two hidden units, over the region where the output unit fires."""
    model, rows, span = presenter.model, presenter.sample.train.thinned(200), (-0.25, 1.25)
    first, second, bias = model.layers[1][:, 0]
    ticks, hidden = centres(span, 96), model.responses(rows.inputs)[1]
    labels = shared_labels(hidden, rows.raw)
    marks = (
        Field(model.fire(first * ticks + second * ticks[:, None] + bias), Scale.between(0, 1), tr("output")),
        Points(hidden, classes=rows.labels, class_names=class_names(presenter.data), sizes=16, labels=labels),
        Points(model.responses(presenter.signals[0][None])[1], style="ring"),
    )
    x, y = (Axis(name, span) for name in _output_names(presenter, 1))
    return Plot(x, y, marks, equal=True, note=tr("The rows as the output unit sees them."))


def step_function(presenter: UnitsPresenter[MPNeuron]) -> Figure:
    """Draw the step function of the unit in question, and the current row's place on it."""
    layer, thresholds = max(len(presenter.forwards), 1), presenter.notation.thresholds
    unit = presenter.unit(layer)[0]
    level = float(presenter.bias(layer, unit).value) if thresholds else 0.0
    now = float(presenter.received(layer, unit).value) if presenter.forwards else level
    low, high = padded_span(np.array([level - 1, level + 1, now]))
    marks: list[Mark] = [Path(np.array([[low, 0], [level, 0], [level, 1], [high, 1]]))]
    if presenter.forwards:
        marks.append(Points(np.array([[now, presenter.signals[layer][unit]]]), name=tr("this row")))
    across = tr("weighted sum") if thresholds else tr("weighted sum with the bias")
    return Plot(Axis(across, (low, high)), Axis(tr("output"), (-0.2, 1.2)), tuple(marks))
