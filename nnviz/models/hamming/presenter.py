"""Matching and Maxnet in words and formulas, and the wiring diagram. In the formulas, i is an input and j is a unit."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var, call
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import INPUT, UNIT, WEIGHTS, Part
from nnviz.core.presenter import Explanation, PhaseInfo, Presenter, each
from nnviz.core.text import tr
from nnviz.models.hamming.rule import Hamming, Inhibit, Match, Probe, Rectify
from nnviz.parts.panels.groups import input_group

SCORE = Part("score")
_MOST_LINKED = 12  # of Maxnet's units; more would be a tangle


def outcome(model: Hamming) -> str:
    """Return how the contest has ended, or nothing while it is under way."""
    if not model.verdict():
        return ""
    left = np.flatnonzero(model.activities > 0)
    if len(left) == 1:
        return tr("Unit {unit} is the only one left, so it wins.", unit=left[0] + 1)
    if len(left):
        return tr("{count} units are tied, and no round can part them.", count=len(left))
    return tr("Every unit is silent, so there is no winner.")


class HammingPresenter(Presenter[Hamming]):
    def describe(self, phase: Phase) -> PhaseInfo:
        units = each(UNIT, len(self.model.activities), most=16)
        match phase:
            case Probe():
                return PhaseInfo(tr("Probe"), self._explain_probe, computes=[INPUT])
            case Match():
                used = [WEIGHTS]
                return PhaseInfo(tr("Matching"), self._explain_match, computes=[SCORE, UNIT], uses=used, subjects=units)
            case Inhibit():
                return PhaseInfo(tr("Inhibit"), self._explain_inhibit, computes=[UNIT], subjects=units)
        return PhaseInfo(tr("New activity"), self._explain_rectify, computes=[UNIT], subjects=units)

    def stage(self) -> str:
        if self.passed(Probe):
            return tr("Matching")
        return tr("Maxnet, round {number}", number=int(self.before["rounds"]) + 1)

    @property
    def unit(self) -> int:
        """The picked unit, or else the leader."""
        model = self.model
        if (pick := self.latest(UNIT, SCORE, WEIGHTS)) is None:
            return int(model.first.argmax())
        if pick.part == WEIGHTS:
            return self.picked(WEIGHTS, *model.weights.shape)[1]
        return self.picked(pick.part, len(model.first))[0]

    def scores(self) -> Quantity | None:
        return Quantity(partial(indexed, "s"), self.model.first.copy(), part=SCORE) if self.model.matched else None

    def activities(self) -> Quantity | None:
        if not self.model.matched:
            return None
        letter = "a′" if self.passed(Rectify) else "a"
        return Quantity(partial(indexed, letter), self.model.activities.copy(), part=UNIT)

    def matching(self, j: int) -> Formula:
        model = self.model
        terms = Var(indexed("w", "i", j), model.weights[:, j], "weight") * Var(Symbol("x", "i"), model.probe)
        keep = self.picked(WEIGHTS, model.size)[0] if self.latest(WEIGHTS) else None
        total = Sum("i", terms, keep=keep, whole=model.size <= 8) + Var(Symbol("n"), model.size) / 2
        return Formula(Var(indexed("s", j), model.first[j]), total)

    def inhibition(self, j: int) -> Formula:
        a, epsilon = self.before["activities"], Var(Symbol("ε"), self.model.settings["epsilon"])
        others = Sum(f"k≠{j + 1}", Var(Symbol("a", "k"), np.delete(a, j)))
        return Formula(
            Var(indexed("net", j), self.earlier(Inhibit).net[j]), Var(indexed("a", j), a[j]) - epsilon * others
        )

    def _explain_probe(self, phase: Probe) -> Explanation:
        sentence = tr("The probe x is presented as +1 and −1. Each unit's weights are half of its exemplar.")
        return Explanation((), sentence)

    def _explain_match(self, phase: Match) -> Explanation:
        model, j = self.model, self.unit
        sentence = tr("Unit {unit} was given weights of its own, so its score need not count matches.", unit=j + 1)
        if np.array_equal(2 * model.weights[:, j], model.exemplars[j]):
            sentence = tr(
                "The probe agrees with exemplar {unit} in {count} of its n = {size} places. That score is the "
                "unit's first activity in Maxnet.",
                unit=j + 1,
                count=int(phase.scores[j]),
                size=model.size,
            )
        return Explanation((self.matching(j),), sentence)

    def _explain_inhibit(self, phase: Inhibit) -> Explanation:
        sentence = tr("All at once, each unit keeps its own activity and loses ε times the sum of all the others.")
        return Explanation((self.inhibition(self.unit),), sentence)

    def _explain_rectify(self, phase: Rectify) -> Explanation:
        j = self.unit
        formula = Formula(Var(indexed("a′", j), phase.a[j]), call("max", 0, self.inhibition(j).result))
        sentence = tr("A unit whose net input is not above 0 falls silent, and stays so.")
        return Explanation((formula,), f"{sentence} {outcome(self.model)}".strip())

    def results(self) -> Mapping[str, Array | str]:
        if len(self.model.activities) > 16:
            return {}
        if isinstance(self.phase, Probe) and self.model.size <= 32:
            return {tr("Probe"): self.model.probe.copy()}
        return {tr("Activities"): self.model.activities.copy()} if isinstance(self.phase, Rectify) else {}

    def network(self) -> Figure:
        model, count = self.model, len(self.model.first)
        scale = Scale.upward(max(model.first.max(), 1e-9))
        maxnet = Group(UNIT, "Maxnet", count, column=2, value=self.activities(), scale=scale, focus=self.unit)
        links = []
        if count <= _MOST_LINKED:
            lateral = Quantity(lambda *_: Symbol("−ε"), np.full((count, count), -model.settings["epsilon"]))
            links.append(Links(UNIT, UNIT, lateral, symmetric=True, present=~np.eye(count, dtype=bool)))
        if model.alone:
            return Network((replace(maxnet, column=0, layout="ring" if links else "column"),), tuple(links))
        scores = Group(SCORE, tr("Matching"), count, column=1, value=self.scores(), scale=scale)
        matching = Links(INPUT, SCORE, Quantity(partial(indexed, "w"), model.weights.copy(), part=WEIGHTS))
        if isinstance(self.phase, Match):
            matching = replace(matching, flow="forward", signal=model.probe[:, None].copy())
        copying = Links(SCORE, UNIT, Quantity(lambda *_: Symbol("copy"), np.eye(count)), present=np.eye(count) > 0)
        inputs = replace(input_group(self.data, model.probe.copy(), None), title=tr("Probe"), scale=Scale(-1, 0, 1))
        return Network((inputs, scores, maxnet), (matching, copying, *links), note=model.bits.note())
