"""Storage and recall in words and pictures."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from math import ceil, sqrt

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Act
from nnviz.core.expression import Sum, Var, call, holds, lift
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter, listed
from nnviz.core.text import tr
from nnviz.models.hopfield import panels
from nnviz.models.hopfield.attractors import energy, fields
from nnviz.models.hopfield.panels import INK, weight
from nnviz.models.hopfield.rule import Field, Flip, Hopfield, Pattern, Store

_LARGEST_RING = 16


def _numbered(base: str, unit: int) -> Symbol:
    return Symbol(base, unit + 1)


def _flipped(state: Array, unit: int) -> Act:
    return Act("draw", np.where(np.arange(len(state)) == unit, -state, state).astype(int).tolist())


class HopfieldPresenter(Presenter[Hopfield]):
    """Parts that can be picked: "units", "fields", "weights", "memory", and "partner" for a unit's own weights."""

    def title(self, phase: Phase) -> str:
        titles = {Pattern: tr("Pattern"), Store: tr("Store"), Field: tr("Local field"), Flip: tr("New state")}
        return titles[type(phase)]

    def stage(self) -> str:
        model = self.model
        if pattern := self.passed(Pattern):
            return tr("Storing pattern {number} of {count}", number=pattern.number + 1, count=len(model.patterns))
        return tr("Recalling, sweep {number}", number=int(self.before["turns"]) // model.steps_per_epoch + 1)

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        own = {Pattern: "units", Store: "weights", Field: "fields", Flip: "units"}[type(phase)]
        part = "weights" if pick.part == "partner" else pick.part
        if part == own:
            return Concern.COMPUTES
        return Concern.USES if (part, own) == ("weights", "fields") else Concern.NONE

    @cached_property
    def _pair(self) -> tuple[int, int]:
        """The unit in question, and another."""
        size, field = self.model.size, self.passed(Field)
        pick = self.latest("units", "fields", "weights")
        unit, other = 0, min(1, size - 1)
        if pick and pick.part == "weights":
            unit, other = self.picked("weights", size, size)
        elif pick:
            (unit,) = self.picked(pick.part, size)
            other = (unit + 1) % size
        elif field and self.model.synchronous:
            unit = int((field.values * self.before["units"]).argmin())
        if field and not self.model.synchronous and unit != field.turn.start:
            unit, other = field.turn.start, unit
        if self.view.picks and self.view.picks[0].part == "partner":
            (other,) = self.picked("partner", size)
        return unit, other

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        size = self.model.size
        if isinstance(self.phase, Store):
            places = listed(size, most=16)
            return [(Pick("weights", (i, j)),) for i, j in product(places, places) if i < j] or [()]
        if self.passed(Field) and not self.model.synchronous:
            return [()]
        return [(Pick("units", (unit,)),) for unit in listed(size)]

    def explain(self) -> Explanation:
        if pattern := self.passed(Pattern):
            if isinstance(self.phase, Store):
                return self._explain_store(self.model.patterns[pattern.number], self.phase.change)
            return self._explain_pattern(pattern.number)
        field = self.passed(Field)
        assert field
        unit, other = self._pair
        h = Var(_numbered("h", unit), field.values[unit - field.turn.start])
        if isinstance(self.phase, Flip):
            return self._explain_flip(unit, h)
        terms = Var(weight(unit, "j"), self.model.weights[unit], "weight") * Var(Symbol("s", "j"), self.before["units"])
        if self.model.weights[unit, unit]:
            sentence = tr("Unit {unit} is joined to itself, so it adds its own vote to the others'.", unit=unit + 1)
        elif self.model.synchronous:
            sentence = tr("Every unit at once adds up the others' votes; this is unit {unit}.", unit=unit + 1)
        else:
            sentence = tr("It is the turn of unit {unit}, which adds up the other units' votes.", unit=unit + 1)
        return Explanation(
            (Formula(h, Sum("j", terms, keep=other if self.latest("weights", "partner") else None)),), sentence
        )

    def _explain_pattern(self, number: int) -> Explanation:
        model, (unit, _) = self.model, self._pair
        if (row := model.rows[number]) < 0:
            return Explanation((), tr("The pattern that you drew is to be stored: +1 for on, and −1 for off."))
        raw = Var(_numbered("x", unit), self.data.train.raw[row, unit])
        cut = Var(_numbered("c", unit), model.bits.cut[unit])
        stored = Var(_numbered("ξ", unit), model.patterns[number, unit])
        if np.array_equal(self.data.train.raw[row], model.patterns[number]):
            sentence = tr("Row {row} is to be stored, just as it stands.", row=self.data.train.numbers[row])
            return Explanation((Formula(stored, raw, given=True),), sentence)
        formula = Formula(stored, 2 * holds(raw, ">", cut) - 1, given=True)
        sentence = tr(
            "Row {row} is to be stored: +1 where it is above c, the middle of the range, and −1 elsewhere.",
            row=self.data.train.numbers[row],
        )
        return Explanation((formula,), sentence)

    def _explain_store(self, pattern: Array, changes: Array) -> Explanation:
        i, j = self._pair
        change = Var(weight(i, j, "Δ"), changes[i, j])
        if i == j:
            return Explanation((Formula(change, lift(0)),), tr("Storing a pattern adds no link from a unit to itself."))
        old = Var(weight(i, j), self.before["weights"][i, j], "weight")
        formulas = (
            Formula(change, Var(_numbered("ξ", i), pattern[i]) * Var(_numbered("ξ", j), pattern[j])),
            Formula(Var(weight(i, j), self.model.weights[i, j], "weight"), old + change, "←"),
        )
        return Explanation(formulas, tr("Hebb's rule: a weight gains 1 if its two units agree, and loses 1 if not."))

    def _explain_flip(self, unit: int, h: Var) -> Explanation:
        model, before = self.model, self.before["units"]
        old, new = Var(_numbered("s", unit), before[unit]), Var(_numbered("s′", unit), model.units[unit])
        now = Var(Symbol("E′"), energy(model.weights, model.units))
        # The short form needs one unit to have moved, and symmetric weights, which ones set by hand may not be.
        row = model.weights[unit]
        if model.synchronous or row[unit] or (row != model.weights[:, unit]).any():
            votes = Var(Symbol("h′", "i"), fields(model.weights, model.units))
            total = -0.5 * Sum("i", Var(Symbol("s′", "i"), model.units) * votes)
        else:
            total = Var(Symbol("E"), energy(model.weights, before)) - (new - old) * h
        if h.value == 0:
            sentence = tr("The votes are tied, so unit {unit} stays as it was.", unit=unit + 1)
        elif old.value == new.value:
            sentence = tr("Unit {unit} already agrees with its field, so it stays.", unit=unit + 1)
        elif model.synchronous:
            sentence = tr("Unit {unit} flips; others may flip with it, so the energy need not fall.", unit=unit + 1)
        elif now.value < energy(model.weights, before):
            sentence = tr("Unit {unit} flips to agree with its field, which is a step downhill.", unit=unit + 1)
        else:
            sentence = tr(
                "Unit {unit} flips to agree with its field, yet the energy does not fall. It is sure to fall "
                "only if the weights are symmetric and no unit is joined to itself.",
                unit=unit + 1,
            )
        return Explanation((Formula(new, call("sgn", h) if h.value else old), Formula(now, total)), sentence)

    def _links(self) -> Links:
        weights = self.model.weights.copy()
        cells, symmetric = Quantity(weight, weights, part="weights"), np.array_equal(weights, weights.T)
        links = Links("units", "units", cells, symmetric=symmetric, present=weights != 0)
        if isinstance(self.phase, Store):
            return replace(links, flow="update", signal=self.phase.change, focus=(min(self._pair), max(self._pair)))
        return links

    def network(self) -> Figure:
        model, pattern = self.model, self.passed(Pattern)
        state = (model.patterns[pattern.number] if pattern else model.units).copy()
        note = " · ".join(filter(None, [panels.outcome(model), model.bits.note()]))
        votes = Quantity(partial(_numbered, "h"), fields(model.weights, state), part="fields")
        group = Group(
            "units",
            tr("Pattern") if pattern else tr("State"),
            model.size,
            column=0,
            layout="ring",
            value=Quantity(partial(_numbered, "ξ" if pattern else "s"), state, part="units"),
            scale=INK,
            focus=self._pair[0],
        )
        if model.size <= _LARGEST_RING:
            names = [str(unit + 1) for unit in range(model.size)]
            ring = replace(group, names=names, on_press=None if pattern else partial(_flipped, state))
            return Network((ring,), (self._links(),), note=note)
        side = ceil(sqrt(model.size))
        group = replace(group, layout="grid", shape=self.data.image or (ceil(model.size / side), side))
        unit = self._pair[0]
        row = Quantity(partial(weight, unit), model.weights[unit].copy(), part="partner")
        groups = [group, self._beside(group, 1, tr("Weights of unit {unit}", unit=unit + 1), row)]
        return Network((*groups, self._beside(group, 2, tr("Local field"), votes)), (), note=note)

    def _beside(self, group: Group, column: int, title: str, value: Quantity) -> Group:
        scale = Scale.signed(value.values)
        return replace(group, part=value.part, title=title, column=column, value=value, scale=scale, focus=None)

    def panels(self) -> dict[str, Panel]:
        focus = self._pair if isinstance(self.phase, Store) else None
        offered = {
            "pad": Panel(tr("Sketchpad"), partial(panels.pad, self)),
            "memories": Panel(tr("Memories"), partial(panels.memories, self)),
            "weights": Panel(tr("Weights"), partial(panels.weights, self, focus)),
            "capacity": Panel(tr("Capacity"), partial(panels.capacity, self)),
        }
        if self.model.size <= panels.MOST_ENUMERATED:
            offered["landscape"] = Panel(tr("All states"), partial(panels.landscape, self))
        return offered
