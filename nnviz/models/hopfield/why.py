"""Why storing a pattern lowers its energy, and why a flip cannot raise the energy when the weights are symmetric."""

from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import indexed
from nnviz.core.picks import WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, change_of, link, var
from nnviz.models.hopfield.attractors import energy
from nnviz.models.hopfield.presenter import HopfieldPresenter
from nnviz.models.hopfield.rule import Field, Pattern, Store


def derive(presenter: HopfieldPresenter) -> Why:
    return _storing(presenter) if presenter.passed(Store) else _recalling(presenter)


def _storing(presenter: HopfieldPresenter) -> Why:
    xi, old, size = presenter.earlier(Pattern).xi, presenter.before[WEIGHTS], presenter.model.size
    i, j = presenter.pair
    j = (i + 1) % size if i == j else j
    before, fall = var("E(ξ)", energy(old, xi)), var("ΔE", -size * (size - 1) / 2)
    reasons = [
        Reason(
            tr(
                "Write the pattern in 1s and −1s, as ξ. This is the energy that the weights give it, "
                "where h holds its fields, the sums of w ξ."
            ),
            Formula(before, -0.5 * Sum("i", var("ξ_i", xi) * var("h_i", old @ xi))),
        )
    ]
    if i != j:
        slope = link(before.symbol, indexed("w", i, j), -xi[i] * xi[j])
        reasons += [
            Reason(
                tr("A link is in that sum twice, once each way, which cancels the ½."),
                Formula(slope, -Var(indexed("ξ", i), xi[i]) * Var(indexed("ξ", j), xi[j])),
            ),
            Reason(
                tr("A step of 1 against that slope is Hebb's rule."),
                Formula(change_of(indexed("w", i, j), presenter.earlier(Store).change[i, j]), -slope),
            ),
        ]
    count, measured = var("N", size), var("E′(ξ)−E(ξ)", energy(presenter.model.weights, xi) - before.value)
    reasons += [
        Reason(
            tr("Each link between the N units so takes 1 off the pattern's energy."),
            Formula(fall, -(count * (count - 1) / 2)),
        ),
        Reason(tr("Measure the pattern's energy under the new weights."), Comparison(measured, "≈", fall)),
    ]
    aim = tr(
        "Storing lowers the pattern's energy, to make it an attractor. It is a heuristic: other "
        "patterns can spoil that."
    )
    return Why(aim, tuple(reasons))


def _recalling(presenter: HopfieldPresenter) -> Why:
    model, field, old = presenter.model, presenter.earlier(Field), presenter.before["units"]
    w, law, moves = model.weights, model.law, model.units - old
    before, after = var("E", energy(w, old, law)), var("E′", energy(w, model.units, law))
    turn, state, others = field.turn, var("s_i", old), var("s_j", old)
    unit = presenter.pair[0]
    w_in, w_out = Var(indexed("w", unit, "j"), w[unit]), Var(indexed("w", "j", unit), w[:, unit])
    letter = "u" if model.biased else "h"  # without a bias, the weighted sum is the whole field
    total: Expr = -0.5 * Sum("i", state * var(f"{letter}_i", w @ old))
    text = tr(
        "The energy is low when linked units agree with their weights. Each unit has a weighted sum, {letter}.",
        letter=letter,
    )
    if model.biased:
        total -= Sum("i", state * var("b_i", law.bias))
        text += " " + tr("Its b is its external input less its threshold.")
    weighted = Formula(Var(indexed(letter, unit), w[unit] @ old), Sum("j", w_in * others))
    reasons = [Reason(text, weighted, Formula(before, total))]

    # E′ − E = −Δs · h, plus one term for weights that are not symmetric and one for the moved units' own links.
    skew, mutual = moves @ (w - w.T) @ old / 2, -moves @ w @ moves / 2
    pull, move = var("F", moves[turn] @ field.h), Var(indexed("Δs", unit), moves[unit])
    if model.synchronous:
        product: Expr = Sum("i", var("Δs_i", moves) * var("h_i", field.h))
    else:
        product = move * Var(indexed("h", unit), field.h[0])
    reasons.append(
        Reason(
            tr(
                "A unit moves only in the direction of its field h, so F, the product of its move and its "
                "field, is never negative."
            ),
            Formula(pull, product),
        )
    )
    change, rest, causes = var("ΔE", skew + mutual - pull.value), -pull, []
    twice = tr("A unit is in E twice: through its weights in, and through its weights out.")
    text = tr("Where the weights in and out are equal, the two halves add up to the unit's field.")
    if model.synchronous or w[unit, unit]:
        text = f"{twice} {text}"
    else:
        halves: Expr = -0.5 * move * Sum("j", (w_in + w_out) * others)
        if model.biased:
            halves -= move * Var(indexed("b", unit), model.external[unit] - model.thresholds[unit])
        reasons.append(Reason(twice, Formula(change, halves)))
    if abs(skew) > 1e-12:
        rest += var("A", skew)
        causes.append(
            tr(
                "These weights are not symmetric, which adds A: half of Δs times the gap between the sums"
                " through the weights in and out."
            )
        )
    if abs(mutual) > 1e-12:
        rest += var("B", mutual)
        causes.append(tr("Links among the units that move, or from one to itself, add B = −½ Δs · WΔs."))
    reasons.append(Reason(" ".join([text, *causes]), Formula(change, rest)))
    dust = 1e-11 * (1 + abs(float(before.value)))
    checks = [Comparison(var("E′−E", after.value - before.value), "≈", change, dust=dust)]
    text = tr("Measure the whole energy before and after. With that extra part, it is not bound to fall.")
    if not causes:
        checks.append(Comparison(after, "≤", before, dust=dust))
        text = tr("So this step cannot raise E. Measure the whole energy before and after.")
    aim = tr(
        "Recall runs down the energy E, provided that the weights are symmetric, no unit inhibits"
        " itself, and units move one at a time."
    )
    return Why(aim, (*reasons, Reason(text, *checks)))
