"""Storage and recall in words and formulas, and the wiring diagram. The weight w_ij joins x_i and y_j."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var, call
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import INPUT, OUTPUT, WEIGHTS
from nnviz.core.presenter import Explanation, PhaseInfo, Presenter, each
from nnviz.core.text import tr
from nnviz.models.bam.rule import Bam, Cue, Field, Flip, Output, Pair, Store, energy
from nnviz.parts.patterns import folded, pattern_name

_WRITTEN_OUT = 8


def outcome(model: Bam) -> str:
    """Return how recall has ended, or nothing while it is under way."""
    if model.linear or not model.verdict():
        return ""
    if not model.stored:
        return tr("Neither layer will change again.")
    if not (distances := model.distances()).min():
        return tr("At rest in pair {name}.", name=pattern_name(model.data, int(distances.argmin())))
    if (reversed_ := (model.pairs.x == -model.x).all(1) & (model.pairs.y == -model.y).all(1)).any():
        return tr("At rest in the reverse of pair {name}.", name=pattern_name(model.data, int(reversed_.argmax())))
    return tr("At rest in a spurious pair, which was never stored.")


class BamPresenter(Presenter[Bam]):
    def describe(self, phase: Phase) -> PhaseInfo:
        n, m = self.model.weights.shape
        part, size = (OUTPUT, m) if self.forward else (INPUT, n)
        units = each(part, size, most=16)
        match phase:
            case Pair():
                return PhaseInfo(tr("Pair"), self._explain_pair, computes=[INPUT, OUTPUT])
            case Store():
                return PhaseInfo(tr("Store"), self._explain_store, computes=[WEIGHTS], subjects=each(WEIGHTS, n, m))
            case Cue():
                return PhaseInfo(tr("Cue"), self._explain_cue, computes=[INPUT])
            case Output():
                return PhaseInfo(tr("Output"), self._explain_output, computes=[OUTPUT], uses=[WEIGHTS], subjects=units)
            case Field():
                return PhaseInfo(
                    tr("Local field"), self._explain_field, computes=[part], uses=[WEIGHTS], subjects=units
                )
        return PhaseInfo(tr("New state"), self._explain_flip, computes=[part], subjects=units)

    def stage(self) -> str:
        if pair := self.passed(Pair):
            return tr("Storing pair {number} of {count}", number=pair.number + 1, count=len(self.model.pairs.x))
        return tr("Recalling, pass {number}", number=int(self.before["passes"]) + 1)

    @property
    def forward(self) -> bool:
        """Whether this step's pass goes from x to y."""
        return bool(self.before["forward"])

    @property
    def ends(self) -> tuple[int, int]:
        """The unit of x and the unit of y that are in question."""
        n, m = self.model.weights.shape
        if (pick := self.latest(WEIGHTS, INPUT, OUTPUT)) and pick.part == WEIGHTS:
            i, j = self.picked(WEIGHTS, n, m)
            return i, j
        wrong = [0, 0]
        if field := self.passed(Field):  # the unit that disagrees most with its field
            wrong[self.forward] = int((field.h * self.before["y" if self.forward else "x"]).argmin())
        return self.picked(INPUT, n, default=(wrong[0],))[0], self.picked(OUTPUT, m, default=(wrong[1],))[0]

    def layers(self) -> tuple[Quantity, Quantity]:
        """Return what the two layers show: the pair that is being stored, or else their states."""
        holder = self.passed(Pair) or self.model
        x, y = "x", "y"
        if self.passed(Flip):
            x, y = ("x", "y′") if self.forward else ("x′", "y")
        return (
            Quantity(partial(indexed, x), holder.x.copy(), part=INPUT),
            Quantity(partial(indexed, y), holder.y.copy(), part=OUTPUT),
        )

    def weights(self) -> Quantity:
        return Quantity(partial(indexed, "w"), self.model.weights.copy(), part=WEIGHTS, parameter=WEIGHTS)

    def _weight(self, i: Index, j: Index) -> Var:
        return Var(indexed("w", i, j), self.model.weights[at(i), at(j)], "weight")

    def weighted_sum(self) -> Sum:
        """Return what the other layer sends to the unit in question."""
        (i, j), (n, m), picked = self.ends, self.model.weights.shape, self.latest(WEIGHTS)
        if self.forward:
            terms = self._weight("i", j) * Var(Symbol("x", "i"), self.before["x"])
            return Sum("i", terms, keep=i if picked else None, whole=n <= _WRITTEN_OUT)
        terms = self._weight(i, "j") * Var(Symbol("y", "j"), self.before["y"])
        return Sum("j", terms, keep=j if picked else None, whole=m <= _WRITTEN_OUT)

    def _field(self) -> Var:
        unit = self.ends[self.forward]
        return Var(indexed("h", unit), self.earlier(Field).h[unit])

    def _explain_pair(self, phase: Pair) -> Explanation:
        row, model = self.data.train.numbers[phase.number], self.model
        if model.pairs.codes is not None:
            sentence = tr("Row {row} is to be stored. Its inputs give x, and y is its class's code.", row=row)
        else:
            sentence = tr("Row {row} is to be stored. Its inputs give x, and its targets give y.", row=row)
        return Explanation((), sentence if model.linear else sentence + " " + tr("On is +1, and off is −1."))

    def _explain_store(self, phase: Store) -> Explanation:
        pair, (i, j) = self.earlier(Pair), self.ends
        change = Var(indexed("Δw", i, j), phase.change[i, j])
        formulas = (
            Formula(change, Var(indexed("x", i), pair.x[i]) * Var(indexed("y", j), pair.y[j])),
            Formula(self._weight(i, j), Var(indexed("w", i, j), self.before[WEIGHTS][i, j], "weight") + change, "←"),
        )
        return Explanation(formulas, tr("Hebb's rule: each weight gains the product of the two units that it joins."))

    def _explain_cue(self, phase: Cue) -> Explanation:
        return Explanation((), tr("The cue is put on layer x."))

    def _explain_output(self, phase: Output) -> Explanation:
        j = self.ends[1]
        sentence = tr("The weighted sum is the answer. No sign is taken, and nothing is sent back.")
        return Explanation((Formula(Var(indexed("y", j), phase.y[j]), self.weighted_sum()),), sentence)

    def _explain_field(self, phase: Field) -> Explanation:
        if phase.forward:
            sentence = tr("Every unit of layer y adds up what layer x sends through the weights.")
        else:
            sentence = tr("Every unit of layer x adds up what layer y sends back through the same weights.")
        return Explanation((Formula(self._field(), self.weighted_sum()),), sentence)

    def _explain_flip(self, phase: Flip) -> Explanation:
        model, unit, h = self.model, self.ends[self.forward], self._field()
        letter, index = ("y", "j") if self.forward else ("x", "i")
        old, new = (
            Var(indexed(letter, unit), self.before[letter][unit]),
            Var(indexed(letter + "′", unit), phase.s[unit]),
        )
        formulas = [Formula(new, call("sgn", h) if h.value else old)]
        if unit == len(phase.s) - 1 or not self.latest(INPUT, OUTPUT) or self.view.inspecting:
            terms = Var(Symbol(letter + "′", index), phase.s) * Var(Symbol("h", index), self.earlier(Field).h)
            formulas.append(Formula(Var(Symbol("E′"), energy(model.weights, model.x, model.y)), -Sum(index, terms)))
        sentence = tr(
            "Each unit takes the sign of its field, and keeps its state if that is 0. Units changed: {count}.",
            count=int(np.sum(phase.s != self.before[letter])),
        )
        return Explanation(tuple(formulas), f"{sentence} {outcome(model)}".strip())

    def results(self) -> Mapping[str, Array | str]:
        model, phase = self.model, self.phase
        if max(model.weights.shape) > 16:
            return {}
        if isinstance(phase, Store):
            return {tr("Weights"): model.weights.copy()}
        x, y = self.layers()
        both = {tr("Layer x"): x.values, tr("Layer y"): y.values}
        if isinstance(phase, Cue) or (isinstance(phase, Field) and not self.before["passes"]):
            return {tr("Cue"): (x if self.forward else y).values}
        return {} if isinstance(phase, Field) else both

    def network(self) -> Figure:
        (x, y), (i, j) = self.layers(), self.ends
        left = Group(INPUT, tr("Layer x"), len(x.values), column=0, value=x, shape=self.data.image)
        right = Group(OUTPUT, tr("Layer y"), len(y.values), column=1, value=y, shape=folded(len(y.values)))
        if self.model.linear:
            left, right = replace(left, scale=Scale.signed(x.values)), replace(right, scale=Scale.signed(y.values))
        links = Links(INPUT, OUTPUT, self.weights())
        match self.phase:
            case Store(change=change):
                links = replace(links, flow="update", signal=change, focus=(i, j))
            case Field(forward=False):
                left, links = replace(left, focus=i), replace(links, flow="backward", signal=y.values[None])
            case Field() | Output():
                right, links = replace(right, focus=j), replace(links, flow="forward", signal=x.values[:, None])
        return Network((left, right), (links,), note=outcome(self.model))
