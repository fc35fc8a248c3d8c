"""The panels of Oja's and Sanger's rules."""

import numpy as np

from nnviz.core.figures import Axis, Figure, Plot, Scale, Sheet, Tiles
from nnviz.core.picks import UNIT
from nnviz.core.text import tr
from nnviz.maths.principal import alignment
from nnviz.models.oja.rule import Adapt, Oja, Rebuild, Respond, Sample
from nnviz.parts.one_layer.directions import Term, directions, step_picture
from nnviz.parts.one_layer.network import learning_rate
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.panels.plane import class_points
from nnviz.parts.panels.prototypes import as_images

_ACROSS = 6  # images side by side


def step(presenter: OneLayerPresenter[Oja]) -> Figure:
    """Draw the weight vectors beside the two parts of Δw = η y z − η y r, as the step comes to know them."""
    model, j = presenter.model, presenter.unit()
    terms = []
    if respond := presenter.passed(Respond):
        gain = learning_rate(model.settings, presenter.step) * respond.y[j]
        terms.append(Term(tr("Hebb's push"), "positive", gain * presenter.earlier(Sample).z))
        if rebuild := presenter.passed(Rebuild):
            terms.append(Term(tr("brake"), "negative", -gain * rebuild.r[j]))
    adapt = presenter.passed(Adapt)
    figure = components(presenter) if presenter.data.image else axes(presenter)
    return step_picture(presenter, figure, model.exact, terms, adapt.change[j] if adapt else None)


def axes(presenter: OneLayerPresenter[Oja]) -> Figure:
    """Plot the weight vectors among the rows, with the sample's projection and what is rebuilt of it."""
    respond, rebuild = presenter.passed(Respond), presenter.passed(Rebuild)
    r = rebuild.r[presenter.unit()] if rebuild else None
    return directions(presenter, presenter.model.exact, sample="z", projects=respond is not None, rebuilt=r)


def components(presenter: OneLayerPresenter[Oja]) -> Figure:
    """Draw a page of the units' weights as images, above the exact components."""
    model, shape = presenter.model, presenter.data.image
    assert shape
    units = len(model.weights)
    pages = {start: f"{start + 1}–{min(start + _ACROSS, units)}" for start in range(0, units, _ACROSS)}
    chooser = presenter.chooser("first unit", tr("Output units"), pages)
    page = slice(chooser.current, chooser.current + _ACROSS)
    learnt, exact = model.weights[page], model.goals[page]
    opposed = (exact * learnt).sum(1, keepdims=True) < 0  # an axis has no sign of its own
    images = np.concatenate([learnt, np.where(opposed, -exact, exact)]).reshape(-1, *shape)
    return Tiles(
        images,
        Scale.signed(images),
        len(learnt),
        row_names=(tr("learnt"), "PCA"),
        choosers=(chooser,) if len(pages) > 1 else (),
        note=tr("Each unit's weights, above the exact component."),
    )


def rebuilt(presenter: OneLayerPresenter[Oja]) -> Figure:
    """Draw a few rows above what the units rebuild of them."""
    model, inputs = presenter.model, presenter.sample.train.inputs[:_ACROSS]
    images, _ = as_images(presenter.data, np.concatenate([inputs, model.rebuild(inputs, model.weights)]))
    originals = images[: len(inputs)]
    scale = Scale.upward(originals.max(), originals.min())
    note = tr("Rows, above what the outputs alone can rebuild of them, cut to the same range.")
    return Tiles(
        images.clip(scale.low, scale.high), scale, len(inputs), row_names=(tr("row"), tr("Rebuilt")), note=note
    )


def comparison(presenter: OneLayerPresenter[Oja]) -> Figure:
    """Tabulate each unit against its principal axis."""
    model, inputs = presenter.model, presenter.sample.train.inputs
    columns = [
        np.linalg.norm(model.weights, axis=1),
        alignment(model.weights, model.goals),
        np.square(model.predict(inputs)).mean(0),
        np.square((inputs - model.mean) @ model.goals.T).mean(0),
    ]
    lines = [(str(j), *(f"{value:.4g}" for value in line)) for j, line in enumerate(np.column_stack(columns), 1)]
    header = tr("Unit"), "|w|", "|cos|", tr("variance") if model.settings["centre"] else tr("mean square"), "PCA"
    return Sheet(header, lines, part=UNIT, note=tr("|cos| is 1 when a unit lies along its principal axis."))


def outputs(presenter: OneLayerPresenter[Oja]) -> Figure:
    """Plot the rows by the outputs of the first two units."""
    data = presenter.data
    rows = presenter.cached("cloud rows", lambda: presenter.sample.train.thinned(300))
    y = presenter.model.predict(rows.inputs)
    if y.shape[1] == 1:
        up, heights = Axis(tr("row")), rows.numbers
    else:
        up, heights = Axis("y₂"), y[:, 1]
    points = class_points(data, rows, np.column_stack([y[:, 0], heights]), ink="muted", style="small")
    return Plot(Axis("y₁"), up, (points,), note=tr("The rows as the first units see them."))
