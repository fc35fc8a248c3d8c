"""The panels of LVQ."""

from functools import partial

import numpy as np

from nnviz.core.figures import Figure, Mark, Quantity
from nnviz.core.markup import indexed
from nnviz.core.picks import UNIT
from nnviz.core.scene import Rect
from nnviz.core.text import tr
from nnviz.models.lvq.rule import LVQ, Compare, Compete, Move
from nnviz.parts.one_layer.contest import LEFT, WIDTH, Contest
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.panels import prototypes
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import class_names

MOST_DRAWN = 400  # prototypes


def distances(compete: Compete) -> Quantity:
    """Return each prototype's distance from the sample."""
    return Quantity(partial(indexed, "d"), np.sqrt(compete.d2), part=UNIT)


def step(presenter: OneLayerPresenter[LVQ]) -> Figure:
    """Draw the prototypes among the rows, their distances from the sample, and the pull or the push."""
    labels, contest = presenter.model.labels, Contest(presenter, presenter.model.labels)
    compete, compare, move = presenter.passed(Compete), presenter.passed(Compare), presenter.passed(Move)
    units = contest.leaders(compete.d2 if compete else None)
    starts = np.zeros(len(labels)) if isinstance(presenter.phase, Compete) else None
    items = contest.bars(tr("The nearest wins"), units, distances(compete) if compete else None, 100, starts=starts)

    own = int(presenter.data.train.labels[presenter.batch()[0]])
    wrong = compare is not None and compare.y_hat != own
    other = compare.y_hat if compare and wrong else int(labels[(labels != own).argmax()])
    for top, title, ink, way, chosen in (
        (144, tr("Same class: pulled closer"), own, 1, compare is not None and not wrong),
        (216, tr("Other class: pushed away"), other, -1, wrong),
    ):
        eta = move.eta if move and chosen else None
        items += contest.card(Rect(LEFT, top, WIDTH, 66), title, (ink, own), way=way, chosen=chosen, eta=eta)
    return contest.scene(images(presenter) if presenter.data.image else cells(presenter), items)


def images(presenter: OneLayerPresenter[LVQ]) -> Figure:
    """Draw each prototype as an image, with its class."""
    model, names = presenter.model, class_names(presenter.data)
    captions = [names[label] for label in model.labels[:MOST_DRAWN]]
    return prototypes.tiles(presenter.data, model.weights[:MOST_DRAWN], captions, presenter.winner)


def cells(presenter: OneLayerPresenter[LVQ]) -> Figure:
    """Plot the prototypes among the rows, with the cell that each wins."""
    plane, weights, labels = Plane(presenter), presenter.model.weights, presenter.model.labels
    contest, compete, move = Contest(presenter, labels.copy()), presenter.passed(Compete), presenter.passed(Move)
    marks: list[Mark] = []
    if not plane.projected and len(weights) <= MOST_DRAWN:
        marks += prototypes.cells(plane, weights, labels, class_names(presenter.data))
    marks += prototypes.data_points(plane)
    marks += contest.spokes(plane, compete.d2 if compete else None, moved=move is not None)
    if move:
        marks += contest.move(plane, move.eta)
    marks += contest.units(plane, moving=move is not None)
    marks += contest.sample(plane, int(presenter.data.train.labels[presenter.batch()[0]]))
    return plane.plot(*marks, note=prototypes.cells_note(plane))
