"""The panels of Hebb's rule."""

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.figures import Axis, Bars, Figure, Mark, Path, Plot, Points, Scale, Stack, Tiles
from nnviz.core.picks import INPUT, WEIGHTS
from nnviz.core.text import tr
from nnviz.maths.principal import Principal, axes_about_origin
from nnviz.models.hebb.rule import TRIALS_KEPT, Adapt, Hebb, Respond
from nnviz.parts.one_layer.directions import Term, directions, step_picture
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.panels.samples import padded_span


def output_name(data: Dataset) -> str:
    return tr("saliva") if data.name == "pavlov" else "y"


def trials(presenter: OneLayerPresenter[Hebb]) -> Figure:
    """Plot what was active in each of the latest trials, above the weights that it left."""
    model, names = presenter.model, [feature.name for feature in presenter.data.features]
    done = presenter.step + 1 if presenter.passed(Adapt) else presenter.step
    first = max(done - TRIALS_KEPT, 0)
    steps = np.arange(first, done)
    activity, weights = np.hsplit(model.trials[steps % TRIALS_KEPT], [len(names) + 1])
    span = first, max(done, min(model.steps_per_epoch, TRIALS_KEPT)) + 1

    events = []
    for k, column in enumerate(activity.T):
        when = steps[column != 0] + 1
        events.append(Points(np.column_stack([when, np.full(len(when), len(names) - k)]), ink=k, style="small"))
    who = Axis("", (-0.6, len(names) + 0.6), ticks=[output_name(model.data), *reversed(names)])
    upper = Plot(Axis("", span), who, tuple(events))

    curves: list[Mark] = [
        Path(np.column_stack([steps + 1, weights[:, i]]), name=names[i], ink=int(i))
        for i in np.flatnonzero(model.plastic)
    ]
    levels = [0.0, 1.0]
    if model.settings["response"] == "threshold":
        theta = model.settings["threshold"]
        levels.append(theta)
        curves.append(
            Path(np.column_stack([span, (theta, theta)]), name=tr("Threshold θ"), ink="muted", style="dashed")
        )
    up = Axis(tr("weight"), padded_span(np.append(weights, levels), 0.05))
    return Stack((("", upper), ("", Plot(Axis(tr("Trial"), span), up, tuple(curves)))), 1)


def strengths(presenter: OneLayerPresenter[Hebb]) -> Figure:
    """Draw the weights as bars, or as an image."""
    weights, data = presenter.model.weights[presenter.unit()].copy(), presenter.data
    if data.image:
        note = tr("Each unit's weights, laid out as the image is.")
        return Tiles(weights.reshape(1, *data.image), Scale.signed(weights), note=note)
    across = Axis(tr("Input"), ticks=[feature.name for feature in data.features])
    return Plot(across, Axis(tr("weight")), (Bars(np.arange(len(weights)), weights, part=INPUT),))


def _axes(presenter: OneLayerPresenter[Hebb]) -> Principal:
    """Return the rows' axes about the origin, since Hebb's rule does not centre them."""
    rows = presenter.sample.train.inputs
    return presenter.cached("axes", lambda: axes_about_origin(rows, 2))


def direction(presenter: OneLayerPresenter[Hebb]) -> Figure:
    """Draw the weight vector among the rows, beside their axes."""
    length = float(np.linalg.norm(presenter.model.weights))
    stretch = 2.0 ** np.ceil(np.log2(max(length, 1)))
    return directions(presenter, _axes(presenter), stretch=stretch, projects=presenter.passed(Respond) is not None)


def growth(presenter: OneLayerPresenter[Hebb]) -> Figure:
    """Draw the weight vector beside the parts of Δw = η y x − γ w."""
    model, j, terms = presenter.model, presenter.unit(), []
    respond, adapt = presenter.passed(Respond), presenter.passed(Adapt)
    if respond:
        push = model.settings["learning_rate"] * respond.of(j)[1] * presenter.x
        terms.append(Term(tr("Hebb's push"), "positive", push * model.plastic))
    if adapt and model.settings["decay"]:
        decay = -model.settings["decay"] * presenter.before[WEIGHTS][j]
        terms.append(Term(tr("decay"), "negative", decay * model.plastic))
    figure = strengths(presenter) if presenter.data.image else direction(presenter)
    return step_picture(presenter, figure, _axes(presenter), terms, adapt.changes[j] if adapt else None)
