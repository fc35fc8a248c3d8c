"""A Hebbian trial in words and pictures."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from nnviz.core.expression import Expr, Sum, Var, holds
from nnviz.core.figures import Figure, Group, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, UNIT, WEIGHTS, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo
from nnviz.core.text import Phrase, tr
from nnviz.models.hebb import panels
from nnviz.models.hebb.picture import TrialsPicture, stimulus_buttons, switch
from nnviz.models.hebb.rule import SMOOTH, Adapt, Hebb, Respond
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.threshold.signs import say_sign, sign_of


class HebbPresenter(OneLayerPresenter[Hebb]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Respond():
                return self.about_units(tr("Respond"), self._explain_respond)
            case Adapt():
                info = self.about_weights(tr("Adapt"), self._explain_adapt)
                if not self.model.biased:
                    return info
                return replace(info, computes=[WEIGHTS, BIAS], subjects=chain(info.subjects, [(Pick(BIAS, (0,)),)]))
        return super().describe(phase)

    def stage(self) -> str:
        return tr("Stimuli set by hand") if self.model.held else ""

    def _explain_respond(self, phase: Respond) -> Explanation:
        y, net = Var(Symbol("y"), phase.y), Var(Symbol(self.notation.net), phase.net)
        model = self.model
        if model.taught:
            target = Var(Symbol("t"), model.targets.item(self.batch()[0]))
            sentence = tr("While the unit learns, its output is set to the row's target t.")
            return Explanation((Formula(y, target, given=True),), sentence)
        total: Expr = Sum("i", self.weight("i", 0) * self.input("i"), keep=self.feature())
        if model.biased:
            total += Var(Symbol("b"), self.before[BIAS][0], "weight")
        if model.response == "linear":
            return Explanation((Formula(y, total),), tr("The output is the weighted sum of the inputs."))
        if model.response == "sign":
            at_zero = model.settings["at_zero"]
            return Explanation((Formula(net, total), Formula(y, sign_of(net, at_zero))), say_sign(at_zero))
        if model.response in SMOOTH:
            sentence = tr("The weighted sum passes through the activation ({how}).", how=model.activation.title)
            return Explanation((Formula(net, total), Formula(y, model.activation.formula(net))), sentence)
        formulas = Formula(net, total), Formula(y, holds(net, "≥", self.setting("threshold", "θ")))
        if phase.y:
            return Explanation(formulas, tr("The weighted sum reaches the threshold θ, so the unit fires."))
        return Explanation(formulas, tr("The weighted sum is below the threshold θ, so the unit stays silent."))

    def _explain_bias(self, phase: Adapt) -> Explanation:
        old, change = Var(Symbol("b"), self.before[BIAS][0], "weight"), Var(Symbol("Δb"), phase.bias_change)
        rule = self.setting("learning_rate", "η") * Var(Symbol("y"), self.earlier(Respond).y)
        if self.model.settings["decay"]:
            rule -= self.setting("decay", "γ") * old
        formulas = Formula(change, rule), Formula(Var(Symbol("b"), self.model.bias[0], "weight"), old + change, "←")
        return Explanation(formulas, tr("The bias learns as the weight of an input that is always 1."))

    def _explain_adapt(self, phase: Adapt) -> Explanation:
        if self.model.biased and (pick := self.latest(BIAS, WEIGHTS)) and pick.part == BIAS:
            return self._explain_bias(phase)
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
        if self.model.biased:
            bias = Quantity(lambda _: Symbol("b"), self.model.bias.copy(), part=BIAS, parameter=BIAS)
            unit = replace(unit, notes=(bias,))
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
