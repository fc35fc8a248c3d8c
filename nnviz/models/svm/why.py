"""From the margin to the primal problem, its Lagrangian, its dual and the KKT conditions, and then to one step."""

from dataclasses import replace

import numpy as np

from nnviz.core.expression import Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Name, Symbol
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, link, var
from nnviz.models.svm.machine import BinarySVM
from nnviz.models.svm.presenter import SVMPresenter
from nnviz.models.svm.rule import Solve, Update


def _dual(presenter: SVMPresenter, machine: BinarySVM) -> float:
    """Return the dual objective from the kernel, without the residuals that training keeps."""
    model, used = presenter.model, np.flatnonzero(machine.alpha)
    if not len(used):
        return 0.0
    sums = model.decision(machine, model.data.train.inputs[machine.rows[used]]) - model.bias[machine.number]
    return float(machine.alpha.sum() - machine.weights[used] @ sums / 2)


def derive(presenter: SVMPresenter) -> Why:
    machine, label = presenter.chosen.machine, presenter.notation.label
    bias, sums = presenter.model.bias[machine.number], machine.y - machine.r
    margins = np.round(machine.y * (sums + bias), 12)  # rounding would give a row on the margin a slack of 1e-16
    squared, slacks = max(machine.weights @ sums, 0), np.maximum(1 - margins, 0)
    alpha, y, f, xi = (
        var("α_i", machine.alpha),
        var(f"{label}_i", machine.y),
        var("f_i", sums + bias),
        var("ξ_i", slacks),
    )
    norm, price = var("‖w‖^2", squared), var("C", machine.C)
    primal, dual = var("P", squared / 2 + machine.C * slacks.sum()), var("D", machine.alpha.sum() - squared / 2)
    excess, spare = var("s_i", np.maximum(margins - 1, 0)), var("μ_i", machine.C - machine.alpha)
    gap = var("P−D", primal.value - dual.value)
    dust = 1e-9 * (1 + machine.alpha.sum() * (1 + np.abs(sums).max()))
    reasons = []
    if squared > 0:
        text = tr(
            "The machine is f(x) = w · φ(x) + b. Its margin lies between f = −1 and f = +1, so a wide"
            " margin needs a short w."
        )
        reasons.append(Reason(text, Formula(Var(Name(tr("margin")), 2 / np.sqrt(squared)), 2 / call("sqrt", norm))))
    tilt = -machine.weights.sum()
    balance = Formula(link(Symbol("L"), Symbol("b"), tilt if abs(tilt) > dust else 0.0), -Sum("i", alpha * y))
    if presenter.model.hard:
        primal, surplus = var("P", squared / 2), Sum("i", alpha * var("s_i", margins - 1))
        reasons += [
            Reason(
                tr(
                    "The primal problem is to minimise P, while every row has {y} f ≥ 1. Until training ends,"
                    " some rows may fall short.",
                    y=label,
                ),
                Formula(primal, norm / 2),
            ),
            Reason(
                tr(
                    "The Lagrangian takes off each row's surplus, s = {y} f − 1, times a Lagrange multiplier α ≥ 0.",
                    y=label,
                ),
                Formula(var("L", dual.value), primal - surplus),
            ),
            Reason(tr("L is least where its slopes are 0. That in b makes the two classes balance."), balance),
        ]
        conditions = Reason(
            tr(
                "At the optimum no s is negative and P = D, so every term is 0. These are the KKT "
                "conditions: only a row on the margin can have α > 0."
            ),
            Formula(var("P−D", primal.value - dual.value), surplus),
        )
    else:
        reasons += [
            Reason(
                tr(
                    "The primal problem is to minimise P. Each row must have {y} f ≥ 1 − ξ, with a slack ξ ≥ "
                    "0 that costs C for each unit.",
                    y=label,
                ),
                Formula(primal, norm / 2 + price * Sum("i", xi)),
            ),
            Reason(
                tr(
                    "The Lagrangian takes off each constraint times a Lagrange multiplier, α ≥ 0 or μ ≥ 0. A "
                    "row's surplus is s = {y} f − 1 + ξ.",
                    y=label,
                ),
                Formula(var("L", dual.value), primal - Sum("i", alpha * excess) - Sum("i", spare * xi)),
            ),
            Reason(
                tr(
                    "L is least where its slopes are 0. That in ξ gives μ = C − α, so α ≤ C. That in b makes "
                    "the two classes balance."
                ),
                balance,
            ),
        ]
        conditions = Reason(
            tr(
                "No term of P − D is negative. At the optimum all are 0, which gives the KKT conditions: "
                "α = 0 for a row with a surplus, and α = C for a row with slack."
            ),
            Formula(gap, Sum("i", alpha * excess) + Sum("i", spare * xi)),
        )
    reasons += [
        Reason(
            tr(
                "That in w gives w = Σ α {y} φ(x). So f − b is a sum of kernel values, and φ itself is never needed.",
                y=label,
            ),
            Formula(norm, Sum("i", alpha * y * (f - var("b", np.full(len(sums), bias))))),
        ),
        Reason(
            tr(
                "Put these into L, and only α is left. The dual problem is to maximise D."
                " Compare it with P = {primal}.",
                primal=f"{float(primal.value):.4g}",
            ),
            Formula(dual, Sum("i", alpha) - norm / 2),
        ),
        conditions,
    ]
    now = _dual(presenter, machine)
    if update := presenter.passed(Update):
        old = replace(machine, alpha=presenter.before["alpha"].flat[machine.slots])
        text, gain = _gain(presenter, update)
        reasons.append(Reason(text, gain))
        expected = Comparison(var("D_{new}−D_{old}", now - _dual(presenter, old)), "≈", gain.result, 1e-6, dust)
        text = tr("Find D from the kernel, before this step and after it.")
    else:
        expected = Comparison(var("D_{kernel}", now), "≈", dual, 1e-6, dust)
        text = tr("Find D afresh from the kernel.")
    aim = tr(
        "The machine wants the widest margin, and finds it by climbing the dual problem. The "
        "numbers are those after this step."
    )
    return Why(aim, (*reasons, Reason(text, expected)))


def _gain(presenter: SVMPresenter, update: Update) -> tuple[str, Formula]:
    solved, t = presenter.earlier(Solve), var("t", update.t)
    slope = solved.t_best * solved.q
    gain = Var(Symbol("ΔD"), update.t * slope - solved.q * update.t**2 / 2)
    text = tr(
        "To keep the balance, a step moves two multipliers by t. Along t, D is a parabola with "
        "the slope g and the curvature q. The step goes to its top, g/q, or as far as 0 and C "
        "allow."
    )
    return text, Formula(gain, var("g", slope) * t - var("q", solved.q) * t**2 / 2)
