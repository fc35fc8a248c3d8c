"""The candidates' race, and what each unit answers."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Axis, Figure, Mark, Path, Plot, Points, Scale, Stack, Tiles
from nnviz.core.picks import HIDDEN, Part
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.models.cascade.rule import CascadeCorrelation
from nnviz.parts.panels.plane import Plane, class_points

CANDIDATE = Part("candidate")


def pictures(presenter: Presenter[CascadeCorrelation], side: int) -> list[Array]:
    """Return the responses of the hidden units, the candidates and the outputs over the plane, top row first."""
    return [Plane.pictures(each, side) for each in presenter.model.responses(Plane(presenter).grid(side))]


def unit_scale(model: CascadeCorrelation) -> Scale:
    assert model.f.bounds
    return Scale.between(*model.f.bounds)


def race(presenter: Presenter[CascadeCorrelation], picked: int) -> Figure:
    """Plot each candidate's score against the epochs of the latest race."""
    model = presenter.model
    scores, epochs = model.race[: model.raced].copy(), np.arange(1.0, model.raced + 1)
    axes = Axis(tr("epoch of the race"), (0, max(model.raced * 1.12, 20))), Axis(tr("correlation S"))
    if not model.raced:
        return Plot(*axes, (), note=tr("A race starts when the error stops falling."))
    leader = model.leader
    marks: list[Mark] = [
        Path(np.column_stack([epochs, own]), ink="text" if number == picked else "muted", style="thin")
        for number, own in enumerate(scores.T)
        if number != leader
    ]
    marks.append(Path(np.column_stack([epochs, scores[:, leader]])))
    ends = Points(
        np.column_stack([np.full(scores.shape[1], epochs[-1]), scores[-1]]),
        ink="accent",
        style="small",
        labels=[str(number + 1) if number in (leader, picked) else "" for number in range(scores.shape[1])],
        describe=lambda number: tr("Candidate {number}", number=number + 1),
        part=CANDIDATE,
    )
    note = tr("Candidate {number} won the last race.", number=leader + 1)
    if model.racing:
        note = tr("Candidate {number} leads.", number=leader + 1)
    return Plot(*axes, (*marks, ends), note=note)


def unit_responses(presenter: Presenter[CascadeCorrelation], picked: int) -> Figure:
    """Draw each hidden unit's response: a curve over one input, or a tile over a plane."""
    model = presenter.model
    if not model.units:
        return Stack((), note=tr("No hidden unit has been installed yet."))
    picked = min(picked, model.units - 1)
    if model.inputs == 1:
        return _curves(presenter, picked)
    return Tiles(
        pictures(presenter, 40 if model.units <= 30 else 24)[0],
        unit_scale(model),
        captions=[str(number + 1) for number in range(model.units)],
        part=HIDDEN,
        focus=picked,
        choosers=Plane(presenter).choosers,
        note=tr("Each unit builds on all those before it."),
    )


def _curves(presenter: Presenter[CascadeCorrelation], picked: int) -> Figure:
    x = np.linspace(*Plane(presenter).spans[0], 160)
    hidden = presenter.model.responses(presenter.data.scaling.apply(x[:, None]))[0]
    marks = [Path(np.column_stack([x, y]), ink="muted", style="faint") for y in hidden]
    marks.append(Path(np.column_stack([x, hidden[picked]]), name=tr("Unit {unit}", unit=picked + 1)))
    note = tr("Each unit builds on all those before it.")
    return Plot(Axis(presenter.data.features[0].name), Axis(tr("output")), tuple(marks), note=note)


def correlation(presenter: Presenter[CascadeCorrelation], candidate: int, output: int) -> Figure:
    """Plot a candidate's answer to each row, against the error left on that row."""
    model, rows = presenter.model, presenter.model.fitting(presenter.sample.train).thinned(400)
    if not model.racing:
        return Stack((), note=tr("A race starts when the error stops falling."))
    _, answers, outputs = model.responses(rows.inputs)
    points = class_points(
        presenter.data,
        rows,
        np.column_stack([rows.targets[:, output] - outputs[output], answers[candidate]]),
        style="small",
    )
    axes = Axis(tr("error left")), Axis(tr("Candidate {number}", number=candidate + 1))
    return Plot(*axes, (points,), note=tr("The steeper the trend, the larger S."))
