"""A Hebbian trial in words and pictures."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.expression import Sum, Var, holds
from nnviz.core.figures import Figure, Group, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import UNIT
from nnviz.core.presenter import Explanation, Panel, PhaseInfo
from nnviz.core.text import Phrase, tr
from nnviz.models.hebb import panels
from nnviz.models.hebb.picture import TrialsPicture, stimulus_buttons, switch
from nnviz.models.hebb.rule import Adapt, Hebb, Respond
from nnviz.parts.one_layer.presenter import OneLayerPresenter


class HebbPresenter(OneLayerPresenter[Hebb]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Respond():
                return self.about_units(tr("Respond"), self._explain_respond)
            case Adapt():
                return self.about_weights(tr("Adapt"), self._explain_adapt)
        return super().describe(phase)

    def stage(self) -> str:
        return tr("Stimuli set by hand") if self.model.held else ""

    def _explain_respond(self, phase: Respond) -> Explanation:
        y, net = Var(Symbol("y"), phase.y), Var(Symbol("net"), phase.net)
        total = Sum("i", self.weight("i", 0) * self.input("i"), keep=self.feature())
        if self.model.settings["response"] == "linear":
            return Explanation((Formula(y, total),), tr("The output is the weighted sum of the inputs."))
        formulas = Formula(net, total), Formula(y, holds(net, "≥", self.setting("threshold", "θ")))
        if phase.y:
            return Explanation(formulas, tr("The weighted sum reaches the threshold θ, so the unit fires."))
        return Explanation(formulas, tr("The weighted sum is below the threshold θ, so the unit stays silent."))

    def _explain_adapt(self, phase: Adapt) -> Explanation:
        i, y, settings = self.feature(), self.earlier(Respond).y, self.model.settings
        name = self.data.features[i].name
        if not self.model.plastic[i]:
            return Explanation((), tr("The link from “{input}” is innate: it never changes.", input=name))
        rule = self.setting("learning_rate", "η") * Var(Symbol("y"), y) * self.input(i)
        if settings["decay"]:
            rule -= self.setting("decay", "γ") * self.weight(i, 0)
        together = y * self.x[i]
        if together and not settings["learning_rate"]:
            sentence = Phrase("The learning rate is 0, so nothing is learnt.")
        elif together > 0:
            sentence = Phrase("“{input}” and the output agree in this trial, so the term η y x raises their link.")
        elif together < 0:
            sentence = Phrase("“{input}” and the output have opposite signs, so the term η y x lowers their link.")
        elif settings["decay"]:
            sentence = Phrase("“{input}” and the output are not active together, so their link can only fade.")
        else:
            sentence = Phrase("“{input}” and the output are not active together, so their link stays as it is.")
        return Explanation(self.update(i, 0, phase.change[i], rule), tr(sentence, input=name))

    def network(self) -> Figure:
        unit = Group(UNIT, tr("Output"), 1, column=1, names=[panels.output_name(self.data)])
        if respond := self.passed(Respond):
            y = Quantity(lambda _: Symbol("y"), np.array([respond.y]), part=UNIT)
            unit = replace(unit, value=y, scale=Scale.signed(np.array([respond.y, 1])), focus=0)
        change = self.phase.change[None] if isinstance(self.phase, Adapt) else None
        links = replace(self.links(isinstance(self.phase, Respond), change), frozen=self.model.plastic[:, None] == 0)
        if not self.model.switches:
            return Network((self.input_group(), unit), (links,))
        stimuli = replace(self.input_group(), title=tr("Stimuli"), on_press=partial(switch, self.x))
        return Network((stimuli, unit), (links,), buttons=stimulus_buttons([*stimuli.names]))

    def panels(self) -> dict[str, Panel]:
        bars = {"weights": Panel(tr("Link strengths"), partial(panels.strengths, self))}
        if self.model.switches:
            step = Panel(tr("Conditioning"), lambda: TrialsPicture(self).scene())
            return {"step": step, "trials": Panel(tr("Trials"), partial(panels.trials, self))} | bars
        step = Panel(tr("Growth"), partial(panels.growth, self))
        return {"step": step, "direction": Panel(tr("Direction"), partial(panels.direction, self))} | bars
