"""The same weights twice: as a point in the bowl of error, and as a line among the samples."""

from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Mark, Path, Plot, Points, Stack
from nnviz.core.text import tr
from nnviz.parts.descent.phases import Error, OutputGradient, Update
from nnviz.parts.layers.neuron import NeuronPresenter
from nnviz.parts.panels.plane import row_points
from nnviz.parts.panels.supervised import curve_inputs, fitted_curve

_MOST_POINTS = 100


def bowl_and_fit(presenter: NeuronPresenter) -> Figure:
    """Draw the error surface beside what the weights make of the data."""
    offered, data = presenter.panels(), presenter.data
    bowl = offered["landscape"].draw()
    if data.task == "regression" and len(data.features) == 1:
        title, fit = tr("The line and its residuals"), _residuals(presenter)
    else:
        panel = offered["surface" if data.classes else "fit"]
        title, fit = panel.title, panel.draw()
    figures = (
        (tr("The bowl of error"), replace(bowl, choosers=(), note="")),
        (title, replace(fit, choosers=(), note="")),
    )
    note = fit.note or bowl.note
    if not bowl.choosers and not data.classes:
        note = tr("The dot in the bowl is the thick line.")
    return Stack(figures, columns=2, choosers=bowl.choosers, note=note)


def _residuals(presenter: NeuronPresenter) -> Figure:
    """Draw the fitted line with a stroke to each sample, and after an update, the line that it came from."""
    model, data = presenter.model, presenter.sample
    rows = presenter.cached("residual rows", lambda: data.train.thinned(_MOST_POINTS))
    undo = data.target_scaling.undo

    def line(raw: Array, weights: Array) -> Array:
        outputs = model.extended(data.scaling.apply(raw)) @ weights.reshape(model.w[1].shape).T
        return np.column_stack([raw, np.nan_to_num(undo(outputs)[:, 0]).clip(-1e100, 1e100)])

    x, samples = curve_inputs(presenter), np.column_stack([rows.raw, undo(rows.targets)[:, 0]])
    strokes = np.stack([samples, line(rows.raw, model.weights)], 1).reshape(-1, 2)
    marks: list[Mark] = [Path(strokes, name=tr("residual"), ink="accent", join="pairs", style="thin", key="residuals")]
    if (solution := presenter.solution()) is not None:
        marks.append(Path(line(x, solution), name=tr(presenter.method), ink="negative", style="dashed"))
    if update := presenter.passed(Update):
        marks.append(Path(line(x, model.weights - update.change), ink="text", style="ghost"))
    marks += [
        Path(line(x, model.weights), ink="text", style="bold", key="line"),
        row_points(presenter, rows, samples, ink="accent", sizes=7 if len(rows) > 20 else 12),
    ]
    now = presenter.data.train.take(np.array([presenter.batch()[presenter.member]]))
    sample = np.column_stack([now.raw, undo(now.targets)[:, 0]])
    if isinstance(presenter.phase, Error | OutputGradient):
        marks.append(Path(np.vstack([sample, line(now.raw, model.weights)]), ink="error", style="bold"))
    marks.append(Points(sample, ink="error", style="ring"))
    plot = fitted_curve(presenter)
    assert isinstance(plot, Plot)
    return replace(plot, marks=tuple(marks))
