"""Contrastive divergence in words and pictures."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import product

from nnviz.core.expression import Var, holds
from nnviz.core.figures import Figure
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter, listed, listed_entries
from nnviz.core.text import tr
from nnviz.models.rbm import panels
from nnviz.models.rbm.diagram import Focus, diagram
from nnviz.models.rbm.notation import Side
from nnviz.models.rbm.rule import RBM, Data, Update
from nnviz.models.rbm.trainer import Batch
from nnviz.models.rbm.working import Working, title
from nnviz.parts.panels.samples import explain_sample

_UNITS = {"visible": ("visible", "data"), "hidden": ("hidden",)}


class RBMPresenter(Presenter[RBM]):
    """Parts that can be picked: those in `_UNITS`, and the parameters."""

    @cached_property
    def working(self) -> Working:
        return Working(self.model.trainer, self.phases, self.before, self.member, self.view.notation == "zhou")

    @property
    def _batch(self) -> Batch:
        assert isinstance(self.phases[0], Data)
        return self.phases[0].batch

    def batch(self) -> Sequence[int]:
        return self._batch.rows.tolist()

    @property
    def member(self) -> int:
        # A blank image would fill every formula with zeros.
        inked = self._batch.data[:, :-1].any(1)
        return self.picked("member", len(self._batch.rows), default=(int(inked.argmax()),))[0]

    def stage(self) -> str:
        binarised = tr("Inputs are rounded to 0 or 1") if self.model.settings["binarise"] else ""
        return " · ".join(filter(None, [self.working.stage(), binarised]))

    def title(self, phase: Phase) -> str:
        return title(phase)

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        own: Iterable[str] = self.model.parameters
        used: Iterable[str] = ()
        if isinstance(phase, Data):
            own, used = ["data"], ["row", "visible"]
        elif draw := self.working.draw_of(phase):
            own, used = [draw.side], ["weights", f"{draw.side}_bias"]
        return Concern.of(pick, own, used)

    def _unit(self, side: Side) -> tuple[int, int | None]:
        """The layer's unit in question, and the far end of a picked weight."""
        machine, batch = self.model.machine, self.working.batch
        pick = self.latest(*_UNITS[side], f"{side}_bias", "weights")
        if pick and pick.part == "weights":
            visible, hidden = self.picked("weights", machine.visible, machine.hidden)
            return (visible, hidden) if side == "visible" else (hidden, visible)
        if pick:
            return self.picked(pick.part, getattr(machine, side))[0], None
        # An image's corner is always blank, and says little.
        return int(self.working.own(batch.data).argmax()) if side == "visible" else 0, None

    def _updated(self) -> tuple[str, tuple[int, ...]]:
        pick = self.latest(*self.model.parameters)
        if pick and pick.part != "weights":
            return pick.part, self.picked(pick.part, *self.model.parameters[pick.part].shape)
        return "weights", (self._unit("visible")[0], self._unit("hidden")[0])

    def _focus(self) -> Focus:
        if draw := self.working.draw_of(self.phase):
            unit, partner = self._unit(draw.side)
            return Focus(unit, partner) if draw.side == "visible" else Focus(partner, unit)
        if isinstance(self.phase, Data):
            return Focus(self._unit("visible")[0], None)
        name, index = self._updated()
        return Focus(None if name == "hidden_bias" else index[0], None if name == "visible_bias" else index[-1])

    def explain(self) -> Explanation:
        if draw := self.working.draw_of(self.phase):
            return self.working.sampling(draw, *self._unit(draw.side))
        if isinstance(self.phase, Update):
            return self.working.update(*self._updated())
        return self._explain_data(self._unit("visible")[0])

    def _explain_data(self, unit: int) -> Explanation:
        working, row = self.working, self.batch()[self.member]
        state = Var(working.names.state("visible", 0, unit), working.batch.data[self.member, unit])
        if not self.model.settings["binarise"]:
            sample = explain_sample(self.data, row, unit, state)
            if state.value in (0, 1):
                return sample
            sentence = tr("{sample} A value between 0 and 1 stands for the chance of being on.", sample=sample.sentence)
            return Explanation(sample.formulas, sentence)
        scaled = Var(Symbol("x", unit + 1), self.data.train.inputs[row, unit])
        sample = explain_sample(self.data, row, unit, scaled)
        sentence = tr("{sample} Its unit is on if that is above 0.5.", sample=sample.sentence)
        return Explanation((*sample.formulas, Formula(state, holds(scaled, ">", 0.5))), sentence)

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        members = [Pick("member", (member,)) for member in listed(len(self.batch()), most=20)]
        if isinstance(self.phase, Update):
            picks = listed_entries(self.model.parameters, most=256)
            return list(product(picks, members))
        draw = self.working.draw_of(self.phase)
        side = draw.side if draw else "visible"
        units = listed(getattr(self.model.machine, side))
        return [(Pick(side, (unit,)), member) for member, unit in product(members, units)]

    def network(self) -> Figure:
        return diagram(self.working, self.data, self._focus())

    def panels(self) -> dict[str, Panel]:
        offered = {"reconstructions": Panel(tr("Reconstructions"), partial(panels.reconstructions, self))}
        if self.data.image:
            offered["filters"] = Panel(tr("Filters"), lambda: panels.filters(self, self._focus().hidden))
            offered["repair"] = Panel(tr("Repair"), partial(panels.repair, self))
        offered["chain"] = Panel(tr("Gibbs chain"), partial(panels.gibbs_chain, self))
        offered["weights"] = Panel(tr("Weights"), partial(panels.weights, self, self.working))
        if self.model.has_likelihood:
            offered["gradient"] = Panel(tr("Exact gradient"), partial(panels.against_exact, self, self.working))
        return offered
