"""Sampling and learning in words and pictures. A pair of one unit with itself stands for its bias."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations_with_replacement

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, holds, lift
from nnviz.core.figures import Figure, Group, Links, Matrix, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, WEIGHTS, Part, Pick
from nnviz.core.presenter import Concern, Explanation, Panel, PhaseInfo, Presenter, Subjects, listed
from nnviz.core.text import tr
from nnviz.models.boltzmann import law, panels
from nnviz.models.boltzmann.panels import CORRELATIONS
from nnviz.models.boltzmann.picture import MachinePicture
from nnviz.models.boltzmann.rule import Anneal, Boltzmann, Clamp, Count, Flip, Turn, Update, sigmoid
from nnviz.models.boltzmann.settings import MOST_HIDDEN
from nnviz.parts.panels.groups import resizers

UNITS = Part("units")


def _rho(count: Count, i: int, j: int) -> Var:
    units = (i,) if i == j else (i, j)
    return Var(indexed("ρ", *units, sup="−" if count.free else "+"), count.rho[i, j])


class BoltzmannPresenter(Presenter[Boltzmann]):
    def describe(self, phase: Phase) -> PhaseInfo:
        parts = WEIGHTS, BIAS, UNITS
        match phase:
            case Clamp():
                return PhaseInfo(tr("Clamp"), self._explain_clamp, uses=parts)
            case Anneal(free):
                title, units = tr("Anneal free") if free else tr("Anneal"), self._free_units(free)
                return PhaseInfo(title, self._explain_anneal, computes=[UNITS], uses=parts, subjects=units)
            case Count(free):
                title = tr("Free ρ−") if free else tr("Clamped ρ+")
                return PhaseInfo(title, self._explain_count, uses=parts, subjects=self._pairs())
            case Turn():
                return PhaseInfo(tr("Energy gap"), self._explain_turn, uses=parts)
            case Flip():
                return PhaseInfo(tr("Draw a state"), self._explain_flip, uses=parts)
        return PhaseInfo(tr("Update"), self._explain_update, computes=[WEIGHTS, BIAS], subjects=self._pairs())

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        """Add what depends on the place of a click: which of the three tiles, and whether a unit is clamped."""
        if pick.part == CORRELATIONS and isinstance(phase, Count | Update):
            tile = int(phase.free) if isinstance(phase, Count) else 2
            return Concern.COMPUTES if pick.at[0] == tile else Concern.NONE
        if pick.part == UNITS and isinstance(phase, Anneal) and not phase.free and pick.at[0] < self.model.visible:
            return Concern.NONE
        return super().concern(phase, pick)

    def batch(self) -> Sequence[int]:
        clamp = self.passed(Clamp)
        return clamp.rows.tolist() if clamp else ()

    def stage(self) -> str:
        if self.passed(Turn):
            return tr("Running freely at T = {temperature}", temperature=f"{self.model.temperature:g}")
        if self.passed(Update):
            return ""
        return tr("Free phase") if self._free else tr("Clamped phase")

    @property
    def _free(self) -> bool:
        return any(isinstance(phase, Anneal | Count) and phase.free for phase in self.phases)

    @property
    def _clamped(self) -> bool:
        """Whether the visible units are held at the data."""
        return not self._free and self.passed(Turn) is None

    # What a phase is about, given what has been clicked

    @cached_property
    def pair(self) -> tuple[int, int]:
        """The ends of the weight in question."""
        size, pick = self.model.size, self.latest(UNITS, BIAS, WEIGHTS, CORRELATIONS)
        if not pick:
            return max(size // 2 - 1, 0), size - 1  # across the ring, where its label hides no unit
        shape = {WEIGHTS: (size, size), CORRELATIONS: (3, size, size)}.get(pick.part, (size,))
        ends = self.picked(pick.part, *shape)[-2:]
        return min(ends), max(ends)

    @cached_property
    def _unit(self) -> int:
        """The unit whose turn is explained."""
        if turn := self.passed(Turn):
            return turn.unit
        unit = self.pair[1]
        return unit if self._free or unit >= self.model.visible else self.model.size - 1

    def _pairs(self) -> Subjects:
        for i, j in combinations_with_replacement(listed(self.model.size, most=12), 2):
            if i == j or self.model.present[i, j]:
                yield (Pick(WEIGHTS, (i, j)),)

    def _free_units(self, free: bool) -> Subjects:
        units = range(0 if free else self.model.visible, self.model.size)
        if not units:
            yield ()
        for k in listed(len(units), most=12):
            yield (Pick(UNITS, (units[k],)),)

    # Formulas and sentences

    def parameter(self, i: int, j: int, prefix: str = "") -> Symbol:
        return indexed(prefix + self.notation.added_biases[1], i) if i == j else indexed(prefix + "w", i, j)

    def _energy_gap(self, delta_e: float, s: Array, partner: int | None) -> Formula:
        """Return the unit's ΔE from the states that it saw. The partner's term is among those written out."""
        i = self._unit
        w = self.model.matrix()[i]
        bias, w[i] = Var(self.parameter(i, i), w[i]), 0
        terms = Var(indexed("w", i, "j"), w, "weight") * Var(Symbol("s", "j"), s)
        return Formula(Var(indexed("ΔE", i), delta_e), Sum("j", terms, keep=partner) + bias)

    def _draw(self, delta_e: float, p: float, r: float, state: float) -> tuple[Formula, Formula]:
        i, temperature = self._unit, Var(Symbol("T"), self.model.temperature)
        chance = Var(indexed("P", i), p)
        return (
            Formula(chance, sigmoid.formula(Var(indexed("ΔE", i), delta_e) / temperature)),
            Formula(Var(indexed("s", i), state), holds(chance, ">", Var(Symbol("r"), r))),
        )

    def _explain_turn(self, phase: Turn) -> Explanation:
        unit, (i, j) = phase.unit, self.pair
        formula = self._energy_gap(phase.delta_e, self.model.states[:, 0], {i: j, j: i}.get(unit))
        sentence = tr(
            "It is the turn of unit {unit}. ΔE is the energy with it off, less the energy with it on.", unit=unit + 1
        )
        return Explanation((formula,), sentence)

    def _explain_flip(self, phase: Flip) -> Explanation:
        turn, unit = self.earlier(Turn), self._unit
        state = self.model.states[unit, 0]
        if turn.delta_e and (turn.delta_e > 0) != bool(state):
            sentence = tr("By chance, unit {unit} takes the state of higher energy. Heat allows that.", unit=unit + 1)
        else:
            sentence = tr("Unit {unit} is on only if its probability beats the random number r.", unit=unit + 1)
        return Explanation(self._draw(turn.delta_e, phase.p, phase.r, state), sentence)

    def _explain_clamp(self, phase: Clamp) -> Explanation:
        row = phase.rows[self.member]
        sentence = tr(
            "Each of {count} copies is held at a random row. This one has row {row}; bits flipped by noise: {flips}.",
            count=len(phase.rows),
            row=self.data.train.numbers[row],
            flips=int((phase.s[: self.model.visible, self.member] != self.model.bits.train[row]).sum()),
        )
        return Explanation((), sentence)

    def _explain_anneal(self, phase: Anneal) -> Explanation:
        model, unit, partner = self.model, self._unit, self.pair[0]
        if not phase.turns:
            return Explanation((), tr("There are no hidden units, so nothing is left to settle."))
        net, p, r = (values[self.member] for values in phase.turns[unit])
        # Units before this one had had their last turn; those after it had not.
        earlier, later = (s[:, self.member] for s in phase.trail[-2:])
        seen = np.concatenate([later[:unit], earlier[unit:]])
        gap = self._energy_gap(net * model.temperature, seen, None if partner == unit else partner)
        if model.temperatures[0] == model.temperatures[-1]:
            sentence = tr(
                "The free units take turns, at one temperature throughout. This is the last turn of unit {unit}.",
                unit=unit + 1,
            )
        elif phase.free:
            sentence = tr(
                "Now every unit flips as the machine cools. This is the last turn of unit {unit}.", unit=unit + 1
            )
        else:
            sentence = tr(
                "The hidden units flip as the machine cools. This is the last turn of unit {unit}.", unit=unit + 1
            )
        return Explanation((gap, *self._draw(gap.value, p, r, later[unit])), sentence)

    def _explain_count(self, phase: Count) -> Explanation:
        i, j = self.pair
        term: Expr = Var(indexed("s", i), phase.s[i])
        what = tr("how often unit {unit} is on", unit=i + 1)
        if i != j:
            term *= Var(indexed("s", j), phase.s[j])
            what = tr("how often units {one} and {other} are on together", one=i + 1, other=j + 1)
        if phase.p is None:
            mean = Sum("n", term) / Var(Symbol("m"), phase.s.shape[1])
        else:
            mean = Sum("s", Var(Symbol("P", "s", sup="−" if phase.free else "+"), phase.p) * term)
        if phase.free:
            sentence = tr("With the machine left to itself: {what}.", what=what)
        else:
            sentence = tr("With the visible units held at the data: {what}.", what=what)
        return Explanation((Formula(_rho(phase, i, j), mean),), sentence)

    def _explain_update(self, phase: Update) -> Explanation:
        model, settings, (i, j) = self.model, self.model.settings, self.pair
        change = Var(self.parameter(i, j, "Δ"), model.rounded(phase.change[i, j]))
        if not model.learns[i, j]:
            return Explanation((Formula(change, lift(0)),), tr("This link is frozen or absent, so it does not learn."))
        clamped, free = (_rho(count, i, j) for count in self.phases if isinstance(count, Count))
        gap = clamped - free
        if settings["gap_noise"]:
            gap += Var(Symbol("ε"), phase.noise[i, j])
        eta, name = Var(Symbol("η"), settings["learning_rate"]), self.parameter(i, j)
        old = Var(name, model.rounded(self.before[BIAS][i] if i == j else self.before[WEIGHTS][i, j]), "weight")
        formulas = (
            Formula(change, eta * (call("sgn", gap) if settings["update"] == "sign" else gap)),
            Formula(Var(name, model.rounded(model.matrix()[i, j]), "weight"), old + change, "←"),
        )
        if not eta.value:
            sentence = tr("The learning rate is 0, so nothing is learnt.")
        elif settings["gap_noise"]:
            sentence = tr("The change follows the gap between clamped and free, plus noise ε, which may reverse it.")
        elif i == j:
            sentence = tr("The bias is added, not subtracted: it grows if the data has the unit on more.")
        else:
            sentence = tr("A weight grows if its units are on together more when clamped than when free.")
        return Explanation(formulas, sentence)

    # Pictures

    def _values(self) -> Quantity:
        """Return the units' latest states, or under exact statistics how often each is on."""
        if self.model.exact and (count := self.passed(Count)):
            return Quantity(lambda i: _rho(count, i, i).symbol, count.rho.diagonal(), part=UNITS)
        s = self.model.states
        if anneal := self.passed(Anneal):
            s = anneal.trail[-1]
        elif clamp := self.passed(Clamp):
            s = clamp.s
        return Quantity(partial(indexed, "s"), s[:, self.member].copy(), part=UNITS)

    def _links(self) -> Quantity:
        """Return the links' weights as a quantity that can be picked and edited."""
        values = self.model.rounded(self.model.matrix()) * self.model.present
        return Quantity(self.parameter, values, part=WEIGHTS, parameter=WEIGHTS)

    def network(self) -> Figure:
        model, phase, (i, j), visible = self.model, self.phase, self.pair, self.model.visible
        unit = pair = None
        if isinstance(phase, Anneal | Turn | Flip):
            unit = self._unit
        elif isinstance(phase, Count | Update):
            unit, pair = i if i == j else None, (i, j) if model.present[i, j] else None
        group = Group(
            UNITS,
            tr("Visible · {visible}, hidden · {hidden}", visible=visible, hidden=model.size - visible),
            model.size,
            column=0,
            layout="ring",
            value=self._values(),
            scale=Scale.upward(1),
            notes=(Quantity(lambda k: self.parameter(k, k), model.rounded(model.bias), part=BIAS, parameter=BIAS),),
            names=[str(k + 1) if k < visible else tr("{unit} (hidden)", unit=k + 1) for k in range(model.size)],
            focus=unit,
            marked=tuple(range(visible)) if self._clamped else (),
            **resizers(model.size - visible, (0, MOST_HIDDEN), "hidden"),
        )
        links = Links(
            UNITS,
            UNITS,
            self._links(),
            present=np.triu(model.present),
            symmetric=True,
            focus=pair,
            frozen=model.present & ~model.learns,
        )
        if isinstance(phase, Update):
            links = replace(links, flow="update", signal=model.rounded(phase.change) * model.present)
        order = tr("Clockwise from the top: the visible units, then the hidden.")
        if group.marked:
            order = tr("The visible units are clamped, and have thick rims.")
        return Network((group,), (links,), note=model.bits.note() or order)

    def _weights(self) -> Figure:
        cells = Quantity(self.parameter, self.model.rounded(self.model.matrix()), part=WEIGHTS)
        note = tr("The biases are on the diagonal.")
        scale = Scale.signed(np.append(cells.values, 0.1))  # weights that fade to nothing turn pale
        return Matrix(cells, scale, tr("unit i"), tr("unit j"), focus=self.pair, note=note)

    def _picture(self) -> Figure:
        return MachinePicture(self, self._values(), self._links(), self._unit, self.pair, self._clamped).scene()

    def panels(self) -> dict[str, Panel]:
        model, offered = self.model, {}
        if not self.passed(Turn):
            if model.size > model.visible:
                offered["codes"] = Panel(tr("Hidden codes"), partial(panels.codes, self))
            offered["correlations"] = Panel(tr("Correlations"), partial(panels.correlations, self, self.pair))
        if model.enumerable:
            offered["distribution"] = Panel(tr("Distribution"), partial(panels.distribution, self))
        if self.passed(Clamp):
            offered["annealing"] = Panel(tr("Annealing"), partial(panels.annealing, self))
        offered["weights"] = Panel(tr("Weights"), self._weights)
        offered["machine"] = Panel(tr("The machine"), self._picture)
        if model.size <= law.MOST_UNITS:
            offered["law"] = Panel(tr("E, Z and P"), partial(law.law_table, model))
        if model.visible > 1:
            offered["completion"] = Panel(tr("Input to output"), partial(panels.completion, self))
        return offered
