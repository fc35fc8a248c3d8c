"""The perceptron criterion, row by row: how far each wrong row lies on the wrong side."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Axis, Bars, Figure, Mark, Path, Plot, Points
from nnviz.core.picks import ROW
from nnviz.core.text import tr
from nnviz.maths.ties import exact_dot
from nnviz.models.perceptron.rule import Perceptron
from nnviz.parts.threshold.presenter import UnitsPresenter

MOST_ROWS = 200


def shortfalls(model: Perceptron, weights: Array) -> Array:
    """Return −y·net for each training row, with y as ±1. It is positive for a row on the wrong side."""
    sides = np.where(model.targets[:, 0] > model.midpoint, 1.0, -1.0)
    return -sides * exact_dot(model.inputs, weights)[:, 0] + 0.0


def criterion_plot(presenter: UnitsPresenter[Perceptron]) -> Figure:
    """Return a bar for each row. The criterion J is the sum of those above 0, and a ghost marks where each was."""
    model = presenter.model
    now = shortfalls(model, model.weights)
    was = shortfalls(model, presenter.layer_before(1))
    rows, wrong = np.arange(len(now)), now > 0
    total, last = (f"{each.clip(0).sum():.5g}" for each in (now, was))
    reach = max(np.abs(now).max(), np.abs(was).max(), 1) * 1.5
    marks: list[Mark] = [
        Bars(rows, now.clip(0), name=tr("wrong side: counts in J"), ink="negative", part=ROW),
        Bars(rows[~wrong], now[~wrong], name=tr("right side: counts 0"), ink="muted"),
        Path(np.array([[-0.5, 0], [len(now) - 0.5, 0]]), ink="muted", style="thin"),
        Points(np.array([[presenter.row, now[presenter.row]]]), name=tr("this row"), ink="error", style="ring"),
    ]
    if (now != was).any():
        marks.append(Points(np.column_stack([rows, was]), name=tr("before the update"), ink="text", style="hollow"))
        total = f"{last} → {total}"
    marks.append(Annotation(np.array([(len(now) - 1) / 2, 0.9 * reach]), f"J = {total}", size=14, pill=True))
    across = Axis(tr("Row"), (-0.5, len(now) - 0.5), ticks=list(map(str, presenter.data.train.numbers)))
    note = tr("With y = ±1, the criterion J adds up −y·net over the rows on the wrong side.")
    return Plot(across, Axis("−y·net", (-reach, reach)), tuple(marks), note=note)
