"""Storage and recall in words and pictures."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations
from math import ceil, sqrt

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.expression import Expr, Sum, Var, call, holds, lift
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import WEIGHTS, Part, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Presenter, Subjects, each, listed
from nnviz.core.text import tr
from nnviz.models.hopfield import panels, transitions
from nnviz.models.hopfield.attractors import energy, fields, is_fixed, snap_ties
from nnviz.models.hopfield.rule import Field, Flip, Hopfield, Pattern, Store

UNITS, FIELDS = Part("units"), Part("fields")
PARTNER = Part("partner")  # among the weights of the unit in question
LINK = Part("link")  # a weight that is drawn with its direction, from j to i
_LARGEST_RING, _WRITTEN_OUT = 16, 8


def _flipped(state: Array, unit: int) -> Act:
    return panels.drawn((np.arange(len(state)) == unit) != (state > 0))


class HopfieldPresenter(Presenter[Hopfield]):
    def describe(self, phase: Phase) -> PhaseInfo:
        weights, units = (WEIGHTS, PARTNER, LINK), each(UNITS, self.model.size)
        if isinstance(phase, Field | Flip) and not self.model.synchronous:
            units = [()]
        match phase:
            case Pattern():
                return PhaseInfo(tr("Pattern"), self._explain_pattern, computes=[UNITS], subjects=units)
            case Store():
                return PhaseInfo(tr("Store"), self._explain_store, computes=weights, subjects=self._pairs())
            case Field():
                return PhaseInfo(
                    tr("Local field"), self._explain_field, computes=[FIELDS], uses=weights, subjects=units
                )
        return PhaseInfo(tr("New state"), self._explain_flip, computes=[UNITS], subjects=units)

    def stage(self) -> str:
        model = self.model
        if pattern := self.passed(Pattern):
            return tr("Storing pattern {number} of {count}", number=pattern.number + 1, count=len(model.patterns))
        if self.passed(Flip) and model.verdict():
            return tr("Recall is over")
        return tr("Recalling, sweep {number}", number=int(self.before["turns"]) // model.steps_per_epoch + 1)

    @cached_property
    def pair(self) -> tuple[int, int]:
        """The unit in question, and the other end of the weight in question."""
        size, field = self.model.size, self.passed(Field)
        pick = self.latest(UNITS, FIELDS, WEIGHTS, LINK)
        unit, other = 0, min(1, size - 1)
        if pick and pick.part == WEIGHTS:
            unit, other = self.picked(WEIGHTS, size, size)
        elif pick and pick.part == LINK:
            other, unit = self.picked(LINK, size, size)
        elif pick:
            (unit,) = self.picked(pick.part, size)
            other = (unit + 1) % size
        elif field and self.model.synchronous:
            unit = int(np.where(self.before["units"] > 0, field.h, -field.h).argmin())
        if field and not self.model.synchronous and unit != field.turn.start:
            unit, other = field.turn.start, unit
        if self.view.picks and self.view.picks[0].part == PARTNER:
            (other,) = self.picked(PARTNER, size)
        return unit, other

    def _pairs(self) -> Subjects:
        if self.model.size == 1:
            yield ()
        for pair in combinations(listed(self.model.size, most=16), 2):
            yield (Pick(WEIGHTS, pair),)

    def _field(self, unit: int) -> Var:
        field = self.earlier(Field)
        return Var(indexed("h", unit), snap_ties(field.h[unit - field.turn.start]))

    def _explain_field(self, phase: Field) -> Explanation:
        unit, other = self.pair
        terms = Var(indexed("w", unit, "j"), self.model.weights[unit], "weight") * Var(
            Symbol("s", "j"), self.model.units
        )
        keep = other if self.latest(WEIGHTS, PARTNER, LINK) else None
        total: Expr = Sum("j", terms, keep=keep, whole=self.model.size <= _WRITTEN_OUT)
        if self.model.settings["external_input"]:
            total += Var(indexed("x", unit), self.model.external[unit])
        if self.model.settings["thresholds"]:
            total -= Var(indexed("θ", unit), self.model.thresholds[unit])
        if self.model.weights[unit, unit]:
            sentence = tr("Unit {unit} is joined to itself, so it adds its own vote to the others'.", unit=unit + 1)
        elif self.model.synchronous:
            sentence = tr("Every unit at once adds up the others' votes; this is unit {unit}.", unit=unit + 1)
        else:
            sentence = tr("It is the turn of unit {unit}, which adds up the other units' votes.", unit=unit + 1)
        if self.model.settings["external_input"]:
            sentence += " " + tr("Its external input x is its value in the cue.")
        if self.model.settings["thresholds"]:
            sentence += " " + tr("Its threshold θ is taken off.")
        return Explanation((Formula(self._field(unit), total),), sentence)

    def _explain_pattern(self, phase: Pattern) -> Explanation:
        model, (unit, _) = self.model, self.pair
        if (row := model.rows[phase.number]) < 0:
            return Explanation((), tr("The pattern that you drew is to be stored: +1 for on, and −1 for off."))
        raw = Var(indexed("x", unit), self.data.train.raw[row, unit])
        cut = Var(indexed("c", unit), model.bits.cut[unit])
        stored = Var(indexed("ξ", unit), phase.xi[unit])
        if np.array_equal(self.data.train.raw[row], phase.xi):
            sentence = tr("Row {row} is to be stored, just as it stands.", row=self.data.train.numbers[row])
            return Explanation((Formula(stored, raw, given=True),), sentence)
        formula = Formula(stored, 2 * holds(raw, ">", cut) - 1, given=True)
        sentence = tr(
            "Row {row} is to be stored: +1 where it is above c, the middle of the range, and −1 elsewhere.",
            row=self.data.train.numbers[row],
        )
        return Explanation((formula,), sentence)

    def _explain_store(self, phase: Store) -> Explanation:
        pattern, (i, j) = self.earlier(Pattern), self.pair
        change = Var(indexed("Δw", i, j), phase.change[i, j])
        if i == j:
            return Explanation((Formula(change, lift(0)),), tr("Storing a pattern adds no link from a unit to itself."))
        old = Var(indexed("w", i, j), self.before[WEIGHTS][i, j], "weight")
        formulas = (
            Formula(change, Var(indexed("ξ", i), pattern.xi[i]) * Var(indexed("ξ", j), pattern.xi[j])),
            Formula(Var(indexed("w", i, j), self.model.weights[i, j], "weight"), old + change, "←"),
        )
        return Explanation(formulas, tr("Hebb's rule: a weight gains 1 if its two units agree, and loses 1 if not."))

    def _explain_flip(self, phase: Flip) -> Explanation:
        model, before, unit = self.model, self.before["units"], self.pair[0]
        h = self._field(unit)
        old, new = Var(indexed("s", unit), before[unit]), Var(indexed("s′", unit), phase.s[unit])
        now = Var(Symbol("E′"), energy(model.weights, phase.s, model.law))
        # The short form needs one unit to have moved, and symmetric weights, which ones set by hand may not be.
        row = model.weights[unit]
        if model.synchronous or row[unit] or (row != model.weights[:, unit]).any():
            total = self._whole_energy(phase.s)
        else:
            total = Var(Symbol("E"), energy(model.weights, before, model.law)) - (new - old) * h
        if h.value == 0 and model.tie is not None:
            state = f"{model.tie:.0f}".replace("-", "−")
            sentence = tr("The field is exactly 0, so unit {unit} takes the state {state}.", unit=unit + 1, state=state)
        elif h.value == 0 and model.biased:
            sentence = tr("The field is exactly 0, so unit {unit} stays as it was.", unit=unit + 1)
        elif h.value == 0:
            sentence = tr("The votes are tied, so unit {unit} stays as it was.", unit=unit + 1)
        elif old.value == new.value:
            sentence = tr("Unit {unit} already agrees with its field, so it stays.", unit=unit + 1)
        elif model.synchronous:
            sentence = tr("Unit {unit} flips; others may flip with it, so the energy need not fall.", unit=unit + 1)
        elif now.value < energy(model.weights, before, model.law):
            sentence = tr("Unit {unit} flips to agree with its field, which is a step downhill.", unit=unit + 1)
        else:
            sentence = tr(
                "Unit {unit} flips to agree with its field, yet the energy does not fall. It can never rise "
                "if the weights are symmetric and no unit is joined to itself.",
                unit=unit + 1,
            )
        return Explanation((Formula(new, self._new_state(h, old)), Formula(now, total)), sentence + self._ending())

    def _new_state(self, h: Var, old: Var) -> Expr:
        model = self.model
        if model.tie is None and not h.value:
            return old
        if model.tie is None and model.off:
            return call("sgn", h)
        on = holds(h, "≥" if model.tie == 1 else ">", 0)
        return 2 * on - 1 if model.off else on

    def _whole_energy(self, state: Array) -> Expr:
        """Return the energy of a state from its fields. These hold x − θ, of which the factor ½ leaves half."""
        model, s = self.model, Var(Symbol("s′", "i"), state)
        votes: Expr = Var(Symbol("h′", "i"), fields(model.weights, state, model.law))
        if model.settings["external_input"]:
            votes += Var(Symbol("x", "i"), model.external)
        if model.settings["thresholds"]:
            votes -= Var(Symbol("θ", "i"), model.thresholds)
        return -0.5 * Sum("i", s * votes)

    def _ending(self) -> str:
        """Return a sentence on the state of a hand-sized network."""
        model = self.model
        if model.size > _WRITTEN_OUT:
            return ""
        state = panels.state_name(model, model.units)
        if not is_fixed(model.weights, model.units, model.law):
            return " " + tr("The state is now {state}.", state=state)
        return " " + tr("The state is now {state}, which is an attractor.", state=state)

    def results(self) -> Mapping[str, Array | str]:
        """Return the attractors of a very small network, once it is at rest."""
        model = self.model
        if isinstance(self.phase, Flip) and model.size <= transitions.MOST_UNITS and model.verdict():
            return {tr("All the attractors"): ", ".join(transitions.attractors(model))}
        return {}

    def network(self) -> Figure:
        model, pattern, (i, j) = self.model, self.passed(Pattern), self.pair
        w, state = model.weights, (pattern.xi if pattern else model.units).copy()
        note = " · ".join(filter(None, [panels.outcome(model), model.bits.note()]))
        value = Quantity(partial(indexed, "ξ" if pattern else "s"), state, part=UNITS)
        title = tr("Pattern") if pattern else tr("State")
        ink = panels.INK if pattern else Scale.upward(1, model.off)
        units = Group(UNITS, title, model.size, column=0, value=value, scale=ink, focus=i)
        h = Quantity(partial(indexed, "h"), fields(w, model.law.states(state), model.law), part=FIELDS)

        def beside(column: int, title: str, value: Quantity) -> Group:
            scale = Scale.signed(value.values)
            return replace(units, part=value.part, title=title, column=column, value=value, scale=scale, focus=None)

        if model.size > _LARGEST_RING:
            side = ceil(sqrt(model.size))
            units = replace(units, layout="grid", shape=self.data.image or (ceil(model.size / side), side))
            row = Quantity(partial(indexed, "w", i), w[i].copy(), part=PARTNER)
            weights = beside(1, tr("Weights of unit {unit}", unit=i + 1), row)
            return Network((units, weights, beside(2, tr("Local field"), h)), (), note=note)

        units = replace(units, names=[str(unit + 1) for unit in range(model.size)])
        clickable = replace(units, on_press=None if pattern else partial(_flipped, state))
        if np.array_equal(w, w.T):
            groups: tuple[Group, ...] = (replace(clickable, layout="ring"),)
            cells, focus = Quantity(partial(indexed, "w"), w.copy(), part=WEIGHTS), (min(i, j), max(i, j))
            links = Links(UNITS, UNITS, cells, symmetric=True, present=w != 0)
        else:  # on a ring, a pair's two weights would share one line
            groups = clickable, replace(beside(1, tr("Local field"), h), focus=i)
            cells, focus = Quantity(lambda source, unit: indexed("w", unit, source), w.T.copy(), part=LINK), (j, i)
            links = Links(UNITS, FIELDS, cells, present=w.T != 0, focus=focus if w[i, j] else None)
            if isinstance(self.phase, Field):
                links = replace(links, flow="forward", signal=(w * state).T)
            note = note or tr("The weights are not symmetric, so each direction has a line of its own.")
        if isinstance(self.phase, Store):
            links = replace(links, flow="update", signal=self.phase.change, focus=focus)
        return Network(groups, (links,), note=note)

    def panels(self) -> dict[str, Panel]:
        focus = self.pair if isinstance(self.phase, Store) else None
        offered = {
            "pad": Panel(tr("Sketchpad"), partial(panels.pad, self)),
            "memories": Panel(tr("Memories"), partial(panels.memories, self)),
            "weights": Panel(tr("Weights"), partial(panels.weights, self, focus)),
            "capacity": Panel(tr("Capacity"), partial(panels.capacity, self)),
        }
        if self.model.size <= panels.MOST_ENUMERATED:
            offered["landscape"] = Panel(tr("All states"), partial(panels.landscape, self))
        if self.model.size <= transitions.MOST_UNITS:
            diagram = {"transitions": Panel(tr("State diagram"), partial(transitions.diagram, self.model))}
            return offered | diagram if len(self.model.patterns) else diagram | offered
        return offered
