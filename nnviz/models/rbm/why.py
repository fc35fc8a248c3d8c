"""The gradient of a row's log-likelihood, and contrastive divergence as its approximation."""

from typing import Any

import numpy as np

from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.picks import HIDDEN, WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Reason, Why, link, var, written
from nnviz.maths.binary import all_states, is_binary
from nnviz.models.rbm.contrastive import VISIBLE, ContrastivePresenter
from nnviz.models.rbm.likelihood import Distribution, can_enumerate
from nnviz.models.rbm.rule import HIDDEN_BIAS, VISIBLE_BIAS, HiddenAgain, Reconstruction, Update
from nnviz.parts.why.descent import usual_formulas
from nnviz.parts.why.difference import Difference
from nnviz.parts.why.partition import log_partition

_PART = 6  # hidden units that stand in for a machine with too many states


def derive(presenter: ContrastivePresenter[Any]) -> Why:
    machine, (i, j) = presenter.machine, presenter.focus()
    whole, kept = can_enumerate(machine.visible, machine.hidden), list(range(machine.hidden))
    if not whole:
        kept = sorted(list(dict.fromkeys([j or 0, *kept]))[:_PART])
    w, a, b = (presenter.before[presenter.key(part)].astype(float) for part in (WEIGHTS, VISIBLE_BIAS, HIDDEN_BIAS))
    w, b, v = w[:, kept], b[kept], presenter.own(presenter.presented.state).astype(float)
    law, net = Distribution(w, a, b), v @ w + b
    p, chances = 1 / (1 + np.exp(-net)), np.exp(-law.energies - law.log_partition)

    # The unit or the two units that the parameter joins: with the data, over every state, and at the chain's end.
    ends = []
    index: tuple[int, ...]
    if i is not None:
        ends.append(("v", i, v[i], law.v[:, i], presenter.own(presenter.earlier(Reconstruction).state)[i]))
        part, values, index, weight = VISIBLE_BIAS, a, (i,), presenter.bias(VISIBLE, i)
    if j is not None:
        own = kept.index(j)
        ends.append(("p", j, p[own], law.h[:, own], presenter.own(presenter.earlier(HiddenAgain).probability)[j]))
        part, values, index, weight = HIDDEN_BIAS, b, (own,), presenter.bias(HIDDEN, j)
    if i is not None and j is not None:
        part, values, index, weight = WEIGHTS, w, (i, own), presenter.weight(i, j)
    names, units, given, expected, sampled = zip(*ends, strict=True)

    def product(name: str, time: int, factors: tuple[Any, ...]) -> Formula:
        first, *rest = map(Var, (presenter.at_round(n, time, u) for n, u in zip(names, units, strict=True)), factors)
        return Formula(var(name, np.prod(factors, dtype=float)), first * rest[0] if rest else first)

    plus, estimate = product("r^+", 0, given), product("r′", machine.k, sampled)
    active = np.prod(expected, 0)
    minus = Formula(var("r^−", chances @ active), Sum("s", var("P(s)", chances) * var("r(s)", active)))
    free = var("F(v)", -(a @ v) - np.logaddexp(0, net).sum())
    partition = log_partition("s", -var("F(s)", law.energies), -law.energies.min(), law.log_partition)
    likelihood = var("L", -free.value - law.log_partition)
    slope = link(likelihood.symbol, weight, law.gradient(v[None])[part][index])

    h = 1.0 * (p > 0.5)
    visible_term = Sum("i", Var(presenter.bias(VISIBLE, "i"), a) * var("v_i", v))
    nets, hidden = Var(Symbol(presenter.notation.net, "j"), net), var("h_j", h)
    # Written so that exp stays in range, where some net input is large.
    softplus: Expr = call("ln", 1 + call("exp", nets))
    if net.max() > 30:
        softplus = call("max", nets, 0) + call("ln", 1 + call("exp", -call("abs", nets)))
    if machine.persistent:
        chain = tr(
            "That sum is too costly in general. Persistent CD takes one sample in its place, from a "
            "Gibbs chain that goes on from step to step."
        )
    else:
        chain = tr(
            "That sum is too costly in general. CD takes one sample in its place, from a Gibbs chain "
            "that starts at the data and stops after round {k}. Stopping early biases it.",
            k=machine.k,
        )
    reasons = [
        Reason(
            tr(
                "The row v and a hidden state h, here its likeliest, have an energy. A hidden unit's net "
                "input holds its weights from v and its bias."
            ),
            Formula(var("E(v,h)", -(a @ v) - b @ h - v @ w @ h), -visible_term - Sum("j", nets * hidden)),
        ),
        Reason(
            tr(
                "No hidden units are joined, so the sum of exp(−E) over every h splits into a factor for "
                "each. It is exp(−F), where F is the free energy."
            ),
            Formula(free, -visible_term - Sum("j", softplus)),
        ),
        Reason(
            tr(
                "Z adds up exp(−F) over all {count} states s of the smaller layer. The log-likelihood is L = ln P(v).",
                count=len(chances),
            ),
            partition,
            Formula(likelihood, -free - partition.result),
        ),
        Reason(tr("The slope of −F is how often the parameter's units are on, given the row."), plus),
        Reason(
            tr("The slope of ln Z is the same over the machine's own states, where r(s) is that chance given s."),
            minus,
            Formula(slope, plus.result - minus.result),
        ),
        Reason(chain, estimate),
        Reason(
            tr("The rule follows r⁺ − r′ in place of the true gradient."),
            *usual_formulas(presenter, presenter.earlier(Update)),
        ),
    ]

    def measured() -> tuple[float, tuple[()]]:
        """Return ln P(v), with Z summed afresh."""
        if len(b) < len(a):
            states = all_states(len(b))
            exponents = states @ b + np.logaddexp(0, states @ w.T + a).sum(1)
        else:
            states = all_states(len(a))
            exponents = states @ a + np.logaddexp(0, states @ w + b).sum(1)
        return float(a @ v + np.logaddexp(0, v @ w + b).sum() - np.logaddexp.reduce(exponents)), ()

    aim = [
        tr(
            "Contrastive divergence (CD) is an approximation: it roughly climbs the log-likelihood L "
            "of the data. The check is of the true gradient."
        )
    ]
    if not whole:
        aim.append(
            tr(
                "This machine has too many states to sum, so E, F and Z keep only {count} of its hidden units.",
                count=len(kept),
            )
        )
    if not is_binary(v):
        aim.append(tr("This row is not all 0s and 1s, so L is only a score."))
    return Difference.measure(values, index, 1, measured).checking(" ".join(aim), reasons, written("L"), weight, slope)
