"""The sigmoid, with every sample at its own net input."""

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Axis, Figure, Mark, Path, Plot, Points
from nnviz.core.markup import Symbol
from nnviz.core.text import tr
from nnviz.parts.descent.phases import Error, Forward, OutputGradient, Update
from nnviz.parts.layers.neuron import NeuronPresenter
from nnviz.parts.panels.plane import row_points
from nnviz.parts.panels.samples import output_names, sample_note
from nnviz.parts.panels.supervised import inline

_MOST_POINTS = 120


def _curve(presenter: NeuronPresenter, net: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.column_stack([net, presenter.model.f[1](net)])


def _levels(presenter: NeuronPresenter) -> tuple[float, float, float]:
    """Return the foot of the plot, and the unit's lowest and middle outputs."""
    return (-0.1, 0, 0.5) if presenter.model.f[1].bounds == (0, 1) else (-1.2, -1, 0)


def samples_on_sigmoid(presenter: NeuronPresenter, unit: int) -> Figure:
    """Draw the training rows on a unit's sigmoid, each joined to its target."""
    model, names = presenter.model, presenter.names
    rows = presenter.cached("sigmoid rows", lambda: presenter.sample.train.thinned(_MOST_POINTS))
    nets = np.nan_to_num(model.extended(rows.inputs) @ model.w[1][unit]).astype(float).clip(-1e12, 1e12)
    on_curve = _curve(presenter, nets)
    targets = np.column_stack([nets, model.targets(rows)[:, unit]])
    forward = None if presenter.passed(Update) else presenter.passed(Forward)  # an update outdates it
    own = float(np.nan_to_num(forward.net[unit, presenter.member]).clip(-1e12, 1e12)) if forward else 0.0
    # In steps of √2, so that the curve stays still while the samples spread along it.
    reach = 6 * 2 ** (np.ceil(2 * np.log2(max(np.abs(nets).max(), abs(own), 5) * 1.05 / 6)) / 2)
    # The curve goes on past its axis, which is longer beside a run that reaches further.
    x = np.union1d(np.linspace(-8 * reach, 8 * reach, 161), np.linspace(-6, 6, 97))
    marks: list[Mark] = [
        Path(np.array([[0, -2], [0, 2]]), ink="muted", style="dashed"),
        Path(
            np.stack([on_curve, targets], 1).reshape(-1, 2),
            name=tr("distance to the target"),
            ink="muted",
            join="pairs",
            style="faint",
            key="errors",
        ),
        Points(targets, classes=rows.labels, style="faint", key="targets"),
        Path(_curve(presenter, x), ink="text", style="bold"),
        row_points(presenter, rows, on_curve, sizes=15 if len(rows) <= 30 else 11, key="samples"),
    ]
    if forward:
        marks += _current(presenter, unit, own, reach)
    across = tr("net input")
    if names.notation.thresholds:
        across += f" {inline(names.net(1, unit))} − {inline(names.bias(1, unit))}"
    foot, low, middle = _levels(presenter)
    up = Axis(f"P({output_names(presenter.data, model.sizes[1])[unit]})", (foot, 1 + low - foot), at=(low, middle, 1))
    if model.sizes[1] == 1 or low:
        up = up._replace(name=tr("output"))
    return Plot(Axis(across, (-reach, reach)), up, tuple(marks), note=sample_note(rows, presenter.data.train))


def _current(presenter: NeuronPresenter, unit: int, net: float, reach: float) -> list[Mark]:
    """Return what the phase computes for the step's sample: its output, its error, or the slope where it is."""
    phase, member = presenter.phase, presenter.member
    output = float(presenter.earlier(Forward).outputs[unit, member])
    point, target = np.array([net, output]), float(presenter.presented.y[unit, member])
    symbol = presenter.names.output(1, unit)
    text: list[str | Symbol] = [symbol, f" = {numbers.show(output, 2)}"]
    foot, low, middle = _levels(presenter)
    xy = np.array([(net, foot), point, (-reach, output)])
    path = Path(xy, ink="error", style="dashed", origin=xy[[0, 0, 0]])
    if isinstance(phase, Error | OutputGradient):
        path = Path(np.array([point, (net, target)]), ink="error", style="bold")
        text = [presenter.names.target(unit), " − ", symbol, f" = {numbers.show(target - output, 2)}"]
    if isinstance(phase, Error) and not presenter.model.squared and presenter.model.sizes[1] == 1:
        cost = presenter.model.errors(presenter.earlier(Forward), presenter.presented.y)[member]
        text = [f"{tr('Cross-entropy')} = {numbers.show(float(cost), 2)}"]
    if isinstance(phase, OutputGradient) and presenter.model.squared:
        slope = float(presenter.model.f[1].slope(np.array(output)))
        path = Path(point + np.outer([-1, 1], (1, slope)) * reach / 5, ink="error", style="bold")
        text = [f"{tr('slope')} = {numbers.show(slope, 4)}"]
    offset = (-92, -22) if abs(output - middle) < 0.35 * (1 - low) else (0, 40 * np.sign(output - middle))
    return [
        path,
        Points(point[None], ink="error", style="ring", sizes=24),
        Annotation(point[None], [*text], ink="error", size=14, pill=True, offset=offset),
    ]
