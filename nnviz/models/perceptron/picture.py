"""The correction as geometry: the line and its ghost, and the weight vector that turns it."""

from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Annotation, Figure, Mark, Path, Plot, Points, Vector
from nnviz.core.markup import Symbol
from nnviz.core.picks import BIAS, ROW, UNIT, WEIGHTS, Pick
from nnviz.core.text import tr
from nnviz.models.perceptron.panels import separating_line
from nnviz.models.perceptron.rule import Perceptron
from nnviz.parts.threshold.boundary import Boundary, wrong_points
from nnviz.parts.threshold.presenter import UnitsPresenter


def line(presenter: UnitsPresenter[Perceptron]) -> Figure:
    """Draw the line among the rows, and after a mistake, where it was.

    A corner has the threshold or the bias, as the notation has it, and both once that has been clicked.
    """
    boundary = Boundary(presenter)
    marks = _lines(boundary)
    if bias := float(presenter.model.weights[-1, 0]):
        own, other = f"θ = {-bias:.4g}", f"w₀ = {bias:.4g}"
        if not presenter.notation.thresholds:
            own, other = other, own
        text, up = (f"{own},   {other}", 1) if presenter.latest(BIAS.of(1)) else (own, -1)
        marks.append(Annotation(boundary.corner(1, up), text.replace("-", "−"), ink="error", size=14, pill=True))
    return boundary.plot(marks)


def correction(presenter: UnitsPresenter[Perceptron]) -> Figure:
    """Draw the line with the weight vector that turns it."""
    boundary = Boundary(presenter, around_origin=True)
    old, new = (boundary.axes @ weights[:-1] for weights in _old_and_new(presenter))
    arrows, scale = _arrows(boundary, old, new)
    if scale != 1:
        arrows.append(Annotation(boundary.corner(1, -1), tr("arrows × {scale}", scale=f"{scale:g}"), ink="muted"))
    return boundary.plot([*_lines(boundary), *arrows, *boundary.tally()])


def _old_and_new(presenter: UnitsPresenter[Perceptron]) -> tuple[Array, Array]:
    """Return the weights and the bias as the step began, and as they are now."""
    return presenter.layer_before(1).ravel(), presenter.model.weights[:, 0]


def _lines(boundary: Boundary) -> list[Mark]:
    """Return the two sides, the lines of now, of before, of the pocket and of earlier starts, and the rows."""
    model, (old, new) = boundary.presenter.model, _old_and_new(boundary.presenter)
    marks = boundary.sides(model.best()[:, 0])
    if model.dead_zone:
        shift = model.dead_zone * np.eye(len(new))[-1]
        edges = np.vstack([boundary.ends(new + shift), boundary.ends(new - shift)])
        marks.append(Path(edges, name=tr("dead zone"), ink="text", join="pairs", style="thin"))
    if len(model.earlier):
        ends = np.vstack([boundary.ends(weights[:, 0]) for weights in model.earlier])
        marks.append(Path(ends, name=tr("earlier results"), ink="muted", join="pairs"))
    if model.pocket is not None:
        marks.append(boundary.line(model.best()[:, 0], name=tr("pocket"), style="bold", key="pocket"))
    # It is named even while it is empty, so that the legend and the plot stay still.
    ghost = boundary.line(old, name=tr("before"), ink="muted", style="dashed")
    marks.append(replace(ghost, xy=ghost.xy[:0]) if np.array_equal(old, new) else ghost)
    return [*marks, boundary.line(new, ink="text", style="bold", key="line"), *boundary.points()]


def _scale(boundary: Boundary, old: Array, new: Array) -> float:
    """Return the arrows' scale. It allows for any row's correction, so that it holds while w does."""
    room = np.abs(boundary.spans - boundary.anchor[:, None]).min()
    before, now = np.abs(old).max(), np.abs(new).max()
    step = boundary.presenter.model.settings["learning_rate"] * np.abs(boundary.xy).max()
    if room / 3 <= max(now, step) <= room and before <= room:
        return 1.0
    return float(2 ** np.floor(np.log2(room / max(now + step, before))))


def _arrows(boundary: Boundary, old: Array, new: Array) -> tuple[list[Mark], float]:
    """Return w, and how it was made from the old w and Δw. Also return the power of two that makes them fit."""
    if not (old.any() or new.any()):
        return [], 1
    anchor, scale = boundary.anchor, _scale(boundary, old, new)
    old_tip, tip = anchor + scale * old, anchor + scale * new
    is_turned_left = bool(old[0] * new[1] > old[1] * new[0])
    arrows: list[Mark] = []
    if not np.array_equal(old, new):
        arrows += [
            Vector(np.array([anchor, old_tip]), ink="muted", dashed=True, tip=f"{tr('before')}: {_pair(old)}"),
            Vector(
                np.array([old_tip, tip]),
                Symbol("Δw"),
                width=4 if old.any() else 9,  # from zero, it lies under w
                pill=True,
                flipped=is_turned_left,
                tip=f"Δw = {_pair(new - old)}",
                pick=Pick(WEIGHTS.of(1), (int(np.abs((new - old) @ boundary.axes).argmax()), 0)),
                origin=np.array([old_tip, old_tip]),
            ),
        ]
    if new.any():
        vector = Vector(np.array([anchor, tip]), Symbol("w"), ink="text", width=4, flipped=not is_turned_left)
        arrows.append(replace(vector, tip=f"w = {_pair(new)}", pick=Pick(UNIT.of(1), (0,)), key="w"))
    return arrows, scale


def _pair(vector: Array) -> str:
    return "({:.4g}, {:.4g})".format(*vector + 0.0).replace("-", "−")


def regions(presenter: UnitsPresenter[Perceptron]) -> Figure:
    """Draw where each class is answered, with a ring on each wrong row."""
    plot = separating_line(presenter)
    assert isinstance(plot, Plot)
    drawn = next(mark for mark in plot.marks if isinstance(mark, Points) and mark.part == ROW)
    assert drawn.places is not None
    wrong = wrong_points(presenter, presenter.data.train.take(drawn.places), drawn.xy, 15)
    return replace(plot, marks=(*plot.marks, wrong))
