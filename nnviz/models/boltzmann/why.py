"""From energy to probability, and from the likelihood of the data to the two phases of learning."""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.text import tr
from nnviz.core.why import Comparison, Reason, Why, link, var, written
from nnviz.models.boltzmann.distribution import boltzmann_law, energies, every_state, state_numbers, with_noise
from nnviz.models.boltzmann.presenter import BoltzmannPresenter
from nnviz.models.boltzmann.rule import Flip, Turn, Update
from nnviz.parts.why.descent import usual_formulas
from nnviz.parts.why.difference import Difference
from nnviz.parts.why.partition import log_partition

_PART = 10  # units that stand in for a machine with too many states
_LARGEST_LOG = 12


def derive(presenter: BoltzmannPresenter) -> Why:
    upper = np.triu(presenter.before[WEIGHTS] * presenter.model.present, 1)
    w = upper + upper.T + np.diag(presenter.before[BIAS])
    turn = presenter.passed(Turn)
    return _turn(presenter, w, turn) if turn else _learning(presenter, w)


def _energy(presenter: BoltzmannPresenter, w: Array, s: Array) -> Formula:
    i, j = np.triu_indices(len(w), 1)
    bias = Var(Symbol(presenter.notation.added_biases[1], "i"), w.diagonal())
    pairs = Sum("i<j", Var(Symbol("w", "i", "j"), w[i, j], "weight") * var("s_i", s[i]) * var("s_j", s[j]))
    return Formula(var("E(s)", energies(w, s)), -pairs - Sum("i", bias * var("s_i", s)))


def _turn(presenter: BoltzmannPresenter, w: Array, turn: Turn) -> Why:
    i, s, t = turn.unit, presenter.before["states"][:, 0], var("T", presenter.model.temperature)
    both = np.where(np.arange(len(s)) == i, [[0.0], [1.0]], s)
    (off, on), chances = energies(w, both), boltzmann_law(energies(w, both), float(t.value))[0]
    gap, chance = Var(indexed("ΔE", i), turn.delta_e), Var(indexed("P", i), presenter.earlier(Flip).p)
    reasons = (
        Reason(tr("Every state s of the machine has an energy."), _energy(presenter, w, s)),
        Reason(
            tr(
                "Only the terms with this unit differ between off and on, so the gap in energy needs only"
                " its own weights."
            ),
            Formula(gap, var(f"E(s_{{{i + 1}}}=0)", off) - var(f"E(s_{{{i + 1}}}=1)", on)),
            *usual_formulas(presenter, turn),
        ),
        Reason(
            tr("The aim is P(s) = exp(−E(s)/T)/Z. Z cancels between the two states, and what is left is a sigmoid."),
            Formula(chance, 1 / (1 + call("exp", -(gap / t)))),
        ),
        Reason(
            tr("Find the two states' whole energies, and the share that Boltzmann's distribution gives to on."),
            Comparison(var(f"P(s_{{{i + 1}}}=1)", chances[1]), "≈", chance),
        ),
    )
    return Why(
        tr("A unit's turn keeps Boltzmann's distribution, in which states of lower energy are more probable."), reasons
    )


def _summed_units(presenter: BoltzmannPresenter) -> list[int]:
    """Return the units whose states are summed over: all, or else a few that include the pair in question."""
    model = presenter.model
    if model.enumerable:
        return list(range(model.size))
    return sorted(list(dict.fromkeys([*presenter.pair, *range(model.size)]))[:_PART])


def _learning(presenter: BoltzmannPresenter, whole: Array) -> Why:
    model, settings, units = presenter.model, presenter.model.settings, _summed_units(presenter)
    w, (i, j), temperature = whole[np.ix_(units, units)], map(units.index, presenter.pair), model.temperature
    visible, states = [unit for unit in units if unit < model.visible], every_state(len(units))
    clean = np.bincount(state_numbers(model.bits.train[:, visible]), minlength=2 ** len(visible)) / len(
        model.bits.train
    )
    data = with_noise(clean, settings["on_noise"], settings["off_noise"])

    def log_chances(matrix: Array) -> Array:
        """Return ln P(v) of every visible state."""
        exponents = -energies(matrix, states).reshape(len(data), -1) / temperature
        return np.logaddexp.reduce(exponents, 1) - np.logaddexp.reduce(exponents.ravel())

    energy, t = energies(w, states), var("T", temperature)
    free, lowest = boltzmann_law(energy, temperature)
    clamped = (data[:, None] * boltzmann_law(energy.reshape(len(data), -1), temperature)[0]).ravel()
    example = int(clamped.argmax())
    first = _energy(presenter, w, states[example])
    partition = log_partition("s", -(var("E(s)", energy) / t), -energy.min() / temperature, -lowest / temperature)
    if abs(partition.value) < _LARGEST_LOG:
        share: Expr = call("exp", -(first.result / t)) / var("Z", np.exp(partition.value))
    else:  # Z itself would be too large to read
        share = call("exp", -(first.result / t) - partition.result)
    likelihood, seen, weight = var("L", data @ log_chances(w)), data > 0, presenter.parameter(*presenter.pair)

    def together(sign: str, chances: Array) -> Formula:
        term: Expr = var(f"P^{sign}(s)", chances) * Var(indexed("s", units[i]), states[:, i])
        if i != j:
            term *= Var(indexed("s", units[j]), states[:, j])
        return Formula(var(f"r^{sign}", chances @ (states[:, i] * states[:, j])), Sum("s", term))

    plus, minus = together("+", clamped), together("−", free)
    slope = link(likelihood.symbol, weight, (plus.value - minus.value) / temperature)
    if model.exact:
        rule = tr("Here the sums are exact, so ρ is r. The rule follows the gap, and η takes in the 1/T.")
    else:
        rule = tr(
            "The sums are too costly in general, so the two phases estimate each r by sampling, as ρ."
            " The rule follows their gap, and η takes in the 1/T."
        )
    if settings["update"] == "sign":
        rule += " " + tr("Only its sign is used.")
    reasons = [
        Reason(
            tr("Every state has an energy. Take s = {state}.", state="".join(f"{bit:.0f}" for bit in states[example])),
            first,
        ),
        Reason(
            tr(
                "The partition function Z adds up exp(−E/T) over all {count} states. Each further unit doubles them.",
                count=len(states),
            ),
            partition,
        ),
        Reason(
            tr("A state's probability is its share of Z, so lower energy is more probable."),
            Formula(var("P(s)", free[example]), share),
        ),
        Reason(
            tr(
                "P(v) adds up the states with the visible units v. L is its mean logarithm over the data,"
                " in which v has the share Q(v)."
            ),
            Formula(likelihood, Sum("v", var("Q(v)", data[seen]) * var("ln P(v)", log_chances(w)[seen]))),
        ),
        Reason(
            tr(
                "Raising this parameter lowers E wherever its units are on. In the top of P(v), that "
                "counts how often they are on with the data clamped."
            ),
            plus,
        ),
        Reason(tr("In Z, it counts how often they are on when the machine runs free."), minus),
        Reason(
            tr("Z divides, so the gradient is the first less the second."),
            Formula(slope, (plus.result - minus.result) / t),
        ),
        Reason(
            rule if model.learns[presenter.pair] else tr("This link is frozen or absent, so it does not learn."),
            usual_formulas(presenter, presenter.earlier(Update))[0],
        ),
    ]
    aim = tr("The rule climbs the log-likelihood L: it makes the data more probable.")
    if not model.enumerable:
        aim += " " + tr(
            "This machine has too many states to sum, so the sums are over {count} of its units, with"
            " the rest held off.",
            count=len(units),
        )
    difference = Difference.of(lambda matrix: float(data @ log_chances(matrix)), w, (i, j))
    return difference.checking(aim, reasons, written("L"), weight, slope)
