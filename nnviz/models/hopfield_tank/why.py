"""From the energy of a tour to the motion of a unit, and why that motion goes downhill."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import indexed
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, link, var
from nnviz.models.hopfield_tank.presenter import HopfieldTankPresenter
from nnviz.models.hopfield_tank.rule import HopfieldTank, Outputs, Slope, Sums


def _lyapunov(model: HopfieldTank, u: Array) -> float:
    """Return the energy plus the integral of each unit's potential over its output, from ½."""
    softness = model.settings["softness"]
    v = (1 + np.tanh(u / softness)) / 2
    integrals = softness / 2 * (np.log(2) - v * np.logaddexp(0, -2 * u / softness))
    integrals -= softness / 2 * (1 - v) * np.logaddexp(0, 2 * u / softness)
    return sum(model.terms(v).values()) + float(integrals.sum())


def derive(presenter: HopfieldTankPresenter) -> Why:
    model, (x, i), u = presenter.model, presenter.unit, presenter.before["potentials"]
    v, sums, speeds = presenter.earlier(Outputs).v, presenter.earlier(Sums), presenter.earlier(Slope).du_dt
    a, b, c, d = map(var, "ABCD", model.prices)
    terms, softness = model.terms(v), model.settings["softness"]
    cities, positions, third, distance = (var(f"E_{k}", value) for k, value in enumerate(terms.values(), 1))
    every, own = var("V_{xi}", v.ravel()), Var(indexed("V", x, i), v[x, i])
    r, p, t = presenter.sums(sums)
    rows, columns = var("R_x", sums.r[:, 0]), var("P_i", sums.p)
    slope: Expr
    if model.original:
        squares, surplus = Sum("x,i", every**2), Sum("x", rows) - var("n′", model.wanted)
        constraints = a / 2 * (Sum("x", rows**2) - squares), a / 2 * (Sum("i", columns**2) - squares)
        extra = Reason(tr("The third term asks for a total output of n′."), Formula(third, c / 2 * surplus**2))
        slope = a * (r - own) + a * (p - own) + c * surplus + d * t
    else:
        constraints = a / 2 * Sum("x", (rows - 1) ** 2), a / 2 * Sum("i", (columns - 1) ** 2)
        extra = Reason(
            tr("The third term is 0 when every output is 0 or 1."), Formula(third, b * Sum("x,i", every * (1 - every)))
        )
        slope = a * (r - 1) + a * (p - 1) + b * (1 - 2 * own) + d * t
    energy = var("E", sum(terms.values()))
    gradient = link(energy.symbol, own.symbol, -u[x, i] - speeds[x, i])
    gains = 2 * v * (1 - v) / softness
    fall = var("dH/dt", -(gains * speeds**2).sum())
    tick = 1e-4 * softness / max(np.abs(speeds).max(), 1e-9)
    earlier, later = (_lyapunov(model, u + sign * tick * speeds) for sign in (-1, 1))
    measured = var("ΔH/Δt", (later - earlier) / (2 * tick))
    reasons = (
        Reason(
            tr(
                "R adds up a city's outputs, and P a position's. Two terms are 0 on a tour, where each "
                "has just one unit on."
            ),
            *map(Formula, (cities, positions), constraints),
        ),
        extra,
        Reason(
            tr("T is the way in and out of a city. On a tour, the last term is D times its length."),
            Formula(distance, d / 2 * Sum("x,i", every * var("T_{xi}", sums.t.ravel()))),
            Formula(energy, cities + positions + third + distance),
        ),
        Reason(tr("Differentiate each term by one unit's output."), Formula(gradient, slope)),
        Reason(
            tr("The unit's potential moves against that slope, and leaks towards 0. This is the rule."),
            Formula(var("du/dt", speeds[x, i]), -Var(indexed("u", x, i), u[x, i]) - gradient),
        ),
        Reason(
            tr(
                "Let H be E plus each unit's ∫u dV, for the leak. Then ∂H/∂V = −du/dt. V rises with u, at"
                " the rate g, so H cannot rise."
            ),
            Formula(fall, -Sum("x,i", var("g_{xi}", gains.ravel()) * var("(du/dt)", speeds.ravel()) ** 2)),
        ),
        Reason(
            tr(
                "Measure H a moment before and after, along the motion of all the units. A whole step of "
                "Euler's method is longer, and can overshoot."
            ),
            Comparison(measured, "≈", fall, 1e-4, 1e-6 + 1e-14 * (1 + abs(later)) / tick),
        ),
    )
    return Why(
        tr("The units run down an energy E that is low on short tours. They may stop in a local minimum."), reasons
    )
