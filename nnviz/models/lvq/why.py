"""What attracting and repelling a prototype descends."""

from nnviz.core.text import tr
from nnviz.core.why import Why, var
from nnviz.models.lvq.presenter import LVQPresenter
from nnviz.models.lvq.rule import Attract, Compete, Move
from nnviz.parts.why.prototypes import derive_prototype_move


def derive(presenter: LVQPresenter) -> Why:
    move, winner = presenter.earlier(Move), presenter.earlier(Compete).c
    aim = tr(
        "LVQ is a heuristic for making fewer mistakes. It descends a signed distance, which has "
        "no lower limit, and not the error rate itself."
    )
    text = tr(
        "Take half the winner's squared distance from the sample, with s = +1 if their classes agree and −1 if not."
    )
    sign = var("s", 1 if isinstance(move, Attract) else -1)
    return derive_prototype_move(presenter, aim, text, winner, sign, move.eta, move.change[presenter.feature()])
