"""Why Hebb's rule stores a pair, why recall must come to rest, and where cross-talk comes from."""

import numpy as np

from nnviz.core.expression import Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import indexed
from nnviz.core.picks import WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, link, var
from nnviz.models.bam.presenter import BamPresenter
from nnviz.models.bam.rule import Field, Flip, Output, Pair, Store, energy


def derive(presenter: BamPresenter) -> Why:
    if presenter.passed(Pair):
        return _storing(presenter)
    return _associating(presenter) if presenter.model.linear else _recalling(presenter)


def _storing(presenter: BamPresenter) -> Why:
    pair, (i, j) = presenter.earlier(Pair), presenter.ends
    x, y, old, new = pair.x, pair.y, presenter.before[WEIGHTS], presenter.model.weights
    before, fall = var("E", energy(old, x, y)), var("ΔE", -(x @ x) * (y @ y))
    slope = link(before.symbol, indexed("w", i, j), -x[i] * y[j])
    reasons = (
        Reason(
            tr("The pair's energy is E = −Σ x w y, over all the weights. Here h is what x sends to each unit of y."),
            Formula(before, -Sum("j", var("y_j", y) * var("h_j", x @ old))),
        ),
        Reason(
            tr("Each weight is in just one term. A step of size 1 against its slope is Hebb's rule."),
            Formula(slope, -Var(indexed("x", i), x[i]) * Var(indexed("y", j), y[j])),
            Formula(Var(indexed("Δw", i, j), presenter.earlier(Store).change[i, j]), -slope),
        ),
        Reason(
            tr("Together, the steps lower this pair's energy by this much. They also move that of other pairs."),
            Formula(fall, -var("‖x‖^2", x @ x) * var("‖y‖^2", y @ y)),
        ),
        Reason(
            tr("The check works out the whole energy before and after."),
            Comparison(var("E′−E", energy(new, x, y) - before.value), "≈", fall, dust=1e-9),
        ),
    )
    return Why(tr("Storing a pair lowers its energy, which is to make its x and y agree through the weights."), reasons)


def _recalling(presenter: BamPresenter) -> Why:
    model, h, new = presenter.model, presenter.earlier(Field).h, presenter.earlier(Flip).s
    letter, index = ("y", "j") if presenter.forward else ("x", "i")
    old, fields = presenter.before[letter], var(f"h_{index}", h)
    before = var("E", energy(model.weights, presenter.before["x"], presenter.before["y"]))
    after, change = var("E′", energy(model.weights, model.x, model.y)), var("ΔE", -(new - old) @ h + 0.0)
    moves = var(f"Δ{letter}_{index}", new - old)
    reasons = (
        Reason(
            tr("While one layer is held still, the energy is a sum with one term for each unit of the other."),
            Formula(before, -Sum(index, var(f"{letter}_{index}", old) * fields)),
        ),
        Reason(
            tr(
                "No link joins two units of one layer, so they can all move at once. A unit moves only towards the "
                "sign of its field, so no term of this sum is below 0."
            ),
            Formula(change, -Sum(index, moves * fields)),
        ),
        Reason(
            tr("The check works out the whole energy before and after."),
            Comparison(var("E′−E", after.value - before.value), "≈", change, dust=1e-9),
            Comparison(after, "≤", before),
        ),
    )
    aim = tr("Every change lowers the energy, and the states are finite in number. So recall ends, whatever W is.")
    return Why(aim, reasons)


def _associating(presenter: BamPresenter) -> Why:
    model, j = presenter.model, presenter.ends[1]
    x, pairs, y = presenter.before["x"], model.pairs, Var(indexed("y", j), presenter.earlier(Output).y[j])
    overlaps, answers = pairs.x @ x, pairs.y[:, j]
    reasons = [Reason(tr("The output is a weighted sum of the cue."), Formula(y, presenter.weighted_sum()))]
    if len(overlaps):
        k = int(np.abs(overlaps).argmax())
        stored = Var(indexed("x", "i", sup=f"({k + 1})"), pairs.x[k])
        text = tr(
            "Each weight is a sum over the pairs. Gather the terms by pair: p is a stored x's overlap with the cue."
        )
        reasons.append(Reason(text, Formula(Var(indexed("p", k), overlaps[k]), Sum("i", stored * var("x_i", x)))))
    blend = Var(indexed("b", j), overlaps @ answers)
    text = tr(
        "So the output is a blend b of the stored y, each weighted by its p. If the stored x are orthogonal and of "
        "length 1, each recalls exactly its own y. Otherwise the other terms are cross-talk."
    )
    terms = var("p_k", overlaps) * Var(indexed("y", j, sup="(k)"), answers)
    reasons.append(Reason(text, Formula(blend, Sum("k", terms)), Comparison(y, "≈", blend, dust=1e-9)))
    edited = not np.allclose(model.weights, pairs.x.T @ pairs.y)
    excuse = tr("The weights were set by hand, so they no longer match the stored patterns.") * edited
    return Why(
        tr("A linear associator answers with the y of every stored x that is like the cue."), tuple(reasons), excuse
    )
