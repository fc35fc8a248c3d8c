"""Sampling and learning in words and pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations_with_replacement

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Group, Links, Network, Quantity, Scale
from nnviz.core.markup import indexed
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter, listed
from nnviz.core.text import tr
from nnviz.models.boltzmann import panels
from nnviz.models.boltzmann.rule import Anneal, Boltzmann, Clamp, Count, Flip, Turn, Update
from nnviz.models.boltzmann.settings import MOST_HIDDEN
from nnviz.models.boltzmann.working import Working, learnt, parameter
from nnviz.parts.panels.groups import resizers


class BoltzmannPresenter(Presenter[Boltzmann]):
    """Parts that can be picked: "units", "weights", "bias" and "correlations"."""

    @cached_property
    def working(self) -> Working:
        return Working(self.model, self.view.notation == "zhou")

    def title(self, phase: Phase) -> str:
        if isinstance(phase, Anneal):
            return tr("Anneal free") if phase.free else tr("Anneal")
        if isinstance(phase, Count):
            return tr("Free ρ−") if phase.free else tr("Clamped ρ+")
        return {Clamp: tr("Clamp"), Update: tr("Update"), Turn: tr("Energy gap"), Flip: tr("Draw a state")}[type(phase)]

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

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if pick.part == "correlations":
            own = (
                isinstance(phase, Update) if pick.at[0] == 2 else isinstance(phase, Count) and phase.free == pick.at[0]
            )
            return Concern.COMPUTES if own else Concern.NONE
        if pick.part != "units":
            return Concern.COMPUTES if isinstance(phase, Update) else Concern.USES
        if isinstance(phase, Anneal):
            return Concern.COMPUTES if phase.free or pick.at[0] >= self.model.visible else Concern.NONE
        return Concern.NONE if isinstance(phase, Update) else Concern.USES

    @cached_property
    def _pair(self) -> tuple[int, int]:
        """The weight in question, or a unit twice."""
        size, pick = self.model.size, self.latest("units", "bias", "weights", "correlations")
        if not pick:
            return max(size // 2 - 1, 0), size - 1  # across the ring, where its label hides no unit
        shape = {"weights": (size, size), "correlations": (3, size, size)}.get(pick.part, (size,))
        ends = self.picked(pick.part, *shape)[-2:]
        return min(ends), max(ends)

    @cached_property
    def _unit(self) -> int:
        """The one whose turn is explained."""
        if turn := self.passed(Turn):
            return turn.unit
        unit = self._pair[1]
        return unit if self._free or unit >= self.model.visible else self.model.size - 1

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        model = self.model
        if isinstance(self.phase, Count | Update):
            pairs = combinations_with_replacement(listed(model.size, most=12), 2)
            return [(Pick("weights", (i, j)),) for i, j in pairs if i == j or model.present[i, j]] or [()]
        if isinstance(self.phase, Anneal):
            units = range(0 if self._free else model.visible, model.size)
            return [(Pick("units", (units[k],)),) for k in listed(len(units), most=12)] or [()]
        return [()]

    def explain(self) -> Explanation:
        phase, (i, j) = self.phase, self._pair
        match phase:
            case Turn(unit):
                return self.working.before_turn(unit, i + j - unit if unit in (i, j) else None)
            case Flip():
                return self.working.flip(self._unit)
            case Anneal():
                return self._explain_anneal(phase)
            case Count():
                return self.working.count(phase, i, j)
            case Update():
                old = self.before["bias"][i] if i == j else self.before["weights"][i, j]
                return self.working.update([p for p in self.phases if isinstance(p, Count)], phase, i, j, old)
        model, row = self.model, self.batch()[self.member]
        sentence = tr(
            "Each of {count} copies is held at a random row. This one has row {row}; bits flipped by noise: {flips}.",
            count=len(self.batch()),
            row=self.data.train.numbers[row],
            flips=int((model.clamped.states[: model.visible, self.member] != model.bits.train[row]).sum()),
        )
        return Explanation((), sentence)

    def _explain_anneal(self, phase: Anneal) -> Explanation:
        model, unit = self.model, self._unit
        if not phase.free and model.visible == model.size:
            return Explanation((), tr("There are no hidden units, so nothing is left to settle."))
        # Units before this one had had their last turn; those after it had not.
        earlier, later = phase.trail[-2:, :, self.member]
        seen = np.where(np.arange(model.size) < unit, later, earlier)
        copies, keep = model.free if phase.free else model.clamped, self._pair[0]
        formulas = self.working.turn(copies, self.member, unit, seen, None if keep == unit else keep)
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
        return Explanation(formulas, sentence)

    def _values(self) -> Quantity:
        model, name = self.model, partial(indexed, "s")
        values: Array
        if self.passed(Turn):
            values = model.walker.states[:, 0]
        elif model.exact and (count := self.passed(Count)):
            values, name = count.values.diagonal(), partial(indexed, "ρ", sup="−" if count.free else "+")
        else:
            values = (model.free if self._free else model.clamped).states[:, self.member]
        return Quantity(name, values.copy(), part="units")

    def network(self) -> Figure:
        model, phase, (i, j) = self.model, self.phase, self._pair
        of_pair, visible = isinstance(phase, Count | Update), model.visible
        symbol = partial(parameter, self.working.zhou)
        bias = Quantity(lambda unit: symbol(unit, unit), learnt(model, model.bias), part="bias", parameter="bias")
        group = Group(
            "units",
            tr("Visible · {visible}, hidden · {hidden}", visible=visible, hidden=model.size - visible),
            model.size,
            column=0,
            layout="ring",
            value=self._values(),
            scale=Scale.upward(1),
            notes=(bias,),
            names=[str(k + 1) if k < visible else tr("{unit} (hidden)", unit=k + 1) for k in range(model.size)],
            focus=(i if i == j else None) if of_pair else None if isinstance(phase, Clamp) else self._unit,
            marked=() if self._free or isinstance(self.phases[0], Turn) else tuple(range(visible)),
            **resizers(model.size - visible, (0, MOST_HIDDEN), "hidden"),
        )
        links = Links(
            "units",
            "units",
            Quantity(symbol, learnt(model, model.matrix()) * model.present, part="weights", parameter="weights"),
            present=np.triu(model.present),
            symmetric=True,
            focus=(i, j) if of_pair and model.present[i, j] else None,
            frozen=model.present & ~model.learns,
        )
        if isinstance(phase, Update):
            links = replace(links, flow="update", signal=learnt(model, phase.change) * model.present)
        order = tr("Clockwise from the top: the visible units, then the hidden.")
        if group.marked:
            order = tr("The visible units are clamped, and have thick rims.")
        return Network((group,), (links,), note=model.bits.note() or order)

    def panels(self) -> dict[str, Panel]:
        model, offered = self.model, {}
        if not self.passed(Turn):
            if model.size > model.visible:
                offered["codes"] = Panel(tr("Hidden codes"), partial(panels.codes, self))
            offered["correlations"] = Panel(tr("Correlations"), partial(panels.correlations, self, self._pair))
        if model.enumerable:
            offered["distribution"] = Panel(tr("Distribution"), partial(panels.distribution, self))
        if self.passed(Clamp):
            offered["annealing"] = Panel(tr("Annealing"), partial(panels.annealing, self))
        offered["weights"] = Panel(tr("Weights"), partial(panels.weights, self, self._pair))
        return offered
