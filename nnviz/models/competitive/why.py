"""Why the winner moves towards the sample: that descends the quantisation error."""

from nnviz.core.text import tr
from nnviz.core.why import Why
from nnviz.models.competitive.presenter import CompetitivePresenter
from nnviz.models.competitive.rule import Adapt, Compete
from nnviz.parts.why.prototypes import derive_prototype_move


def derive(presenter: CompetitivePresenter) -> Why:
    adapt, winner = presenter.earlier(Adapt), presenter.earlier(Compete).c
    aim = tr("The rule descends the squared distance between each sample and its winner, as k-means does.")
    if presenter.model.settings["conscience"]:
        aim += " " + tr("The conscience is a heuristic that can let a farther unit win.")
    if presenter.model.normalised:
        aim += " " + tr("After the step, the weights are brought back to length 1.")
    elif presenter.model.by_product:
        aim += " " + tr("The winner by inner product need not be the nearest, since the weights differ in length.")
    text = tr("The winner stands for the sample, so the error is half their squared distance. No other unit is in it.")
    return derive_prototype_move(presenter, aim, text, winner, None, adapt.eta, adapt.change[presenter.feature()])
