"""A restricted Boltzmann machine that stands alone, in words and pictures."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import ceil, sqrt

from nnviz.core.arrays import Array
from nnviz.core.expression import Var, holds
from nnviz.core.figures import Figure, Group, Network
from nnviz.core.formula import Formula
from nnviz.core.markup import indexed
from nnviz.core.model import Phase
from nnviz.core.presenter import Explanation, Panel, PhaseInfo
from nnviz.core.text import tr
from nnviz.models.rbm import panels
from nnviz.models.rbm.contrastive import HIDDEN, LONGEST_COLUMN, VISIBLE, ContrastivePresenter
from nnviz.models.rbm.picture import HIDDEN_AGAIN, StepPicture
from nnviz.models.rbm.rule import RBM, Data, Hidden, HiddenAgain, Machine, Reconstruction
from nnviz.models.rbm.settings import MOST_HIDDEN
from nnviz.parts.descent.formulas import say_reduction
from nnviz.parts.panels.groups import resizers
from nnviz.parts.panels.samples import explain_sample

_MOST_PRINTED = 20  # states of a layer, in a worked solution


class RBMPresenter(ContrastivePresenter[RBM]):
    hidden_parts = (*ContrastivePresenter.hidden_parts, HIDDEN_AGAIN)

    @property
    def machine(self) -> Machine:
        return self.model.machine

    def describe(self, phase: Phase) -> PhaseInfo:
        info = super().describe(phase)
        return replace(info, computes=[*info.computes, HIDDEN_AGAIN]) if isinstance(phase, HiddenAgain) else info

    def stage(self) -> str:
        notes = [say_reduction(len(self.batch()), self.machine.averaged)]
        if self.model.settings["binarise"]:
            notes.append(tr("Inputs are rounded to 0 or 1"))
        return " · ".join(filter(None, notes))

    def explain_data(self, phase: Data) -> Explanation:
        if not self.model.settings["binarise"]:
            return super().explain_data(phase)
        row, unit = self.batch()[self.member], self.unit(VISIBLE)[0]
        scaled = Var(indexed("x", unit), self.data.train.inputs[row, unit])
        sample = explain_sample(self.data, row, unit, scaled)
        sentence = tr("{sample} Its unit is on if that is above 0.5.", sample=sample.sentence)
        return Explanation((*sample.formulas, Formula(self.given(unit), holds(scaled, ">", 0.5))), sentence)

    def results(self) -> Mapping[str, Array]:
        phase = self.phase
        if not isinstance(phase, Hidden | Reconstruction) or phase.r is None or phase.state.size > _MOST_PRINTED:
            return {}
        title = tr("The hidden states drawn") if isinstance(phase, Hidden) else tr("The reconstruction drawn")
        return {title: phase.state[:, :-1]}

    def network(self) -> Figure:
        size = self.machine.hidden
        buttons = resizers(size, (1, MOST_HIDDEN), "hidden")
        hidden = Group(HIDDEN, tr("Hidden"), size, column=2, detail=str(size), **buttons)
        if size > LONGEST_COLUMN:
            rows = ceil(sqrt(2 * size))
            hidden = replace(hidden, layout="grid", shape=(rows, ceil(size / rows)))
        return Network((self.filled(self.visible_inputs(1), VISIBLE), self.filled(hidden, HIDDEN)), (self.links(),))

    def panels(self) -> dict[str, Panel]:
        offered = {"reconstructions": Panel(tr("Reconstructions"), partial(panels.reconstructions, self))}
        offered["step"] = Panel(tr("Up, down, up"), lambda: StepPicture(self).scene())
        if self.data.image:
            offered["filters"] = Panel(tr("Filters"), lambda: panels.filters(self, self.focus()[1]))
            offered["repair"] = Panel(tr("Repair"), partial(panels.repair, self))
        offered["chain"] = Panel(tr("Gibbs chain"), partial(panels.gibbs_chain, self))
        names = [feature.name for feature in self.data.features]
        offered["weights"] = Panel(tr("Weights"), partial(self.weight_matrix, names))
        if self.model.has_likelihood:
            offered["gradient"] = Panel(tr("Exact gradient"), partial(panels.against_exact, self))
            if self.data.image and len(self.data.train) <= panels.MOST_BARS:
                offered["probabilities"] = Panel(tr("Probabilities"), partial(panels.probabilities, self))
        return offered
