"""A Hebbian trial in words and pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from nnviz.core.expression import Expr, Sum, Var, holds
from nnviz.core.figures import Figure, Group, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, UNIT, WEIGHTS
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, each, listed
from nnviz.core.text import Phrase, tr
from nnviz.models.hebb import panels
from nnviz.models.hebb.picture import TrialsPicture, stimulus_buttons, switch
from nnviz.models.hebb.rule import SMOOTH, Adapt, Hebb, Respond
from nnviz.parts.one_layer.presenter import OneLayerPresenter
from nnviz.parts.panels.samples import output_names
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
                return replace(
                    info, computes=[WEIGHTS, BIAS], subjects=chain(info.subjects, each(BIAS, len(self.model.bias)))
                )
        return super().describe(phase)

    def learning_units(self) -> Sequence[int]:
        return listed(len(self.model.weights), most=8)

    def own(self, letter: str, unit: Index) -> Symbol:
        """Return the symbol of a unit's own quantity, which needs a number only if there are several units."""
        return indexed(letter, unit) if len(self.model.weights) > 1 else Symbol(letter)

    def stage(self) -> str:
        return tr("Stimuli set by hand") if self.model.held else ""

    def _explain_respond(self, phase: Respond) -> Explanation:
        model, j = self.model, self.unit()
        net, y = Var(Symbol(self.notation.net), phase.of(j)[0]), Var(self.own("y", j), phase.of(j)[1])
        if model.taught:
            target = Var(self.own("t", j), model.targets[self.batch()[0], j])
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
        assert phase.bias_change is not None
        j = self.picked(BIAS, len(self.model.bias))[0]
        old, change = (
            Var(self.own("b", j), self.before[BIAS][j], "weight"),
            Var(self.own("Δb", j), phase.bias_change[j]),
        )
        rule = self.setting("learning_rate", "η") * Var(self.own("y", j), self.earlier(Respond).of(j)[1])
        if self.model.settings["decay"]:
            rule -= self.setting("decay", "γ") * old
        formulas = Formula(change, rule), Formula(Var(old.symbol, self.model.bias[j], "weight"), old + change, "←")
        return Explanation(formulas, tr("The bias learns as the weight of an input that is always 1."))

    def _explain_adapt(self, phase: Adapt) -> Explanation:
        if self.model.biased and (pick := self.latest(BIAS, WEIGHTS)) and pick.part == BIAS:
            return self._explain_bias(phase)
        i, j, settings = self.feature(), self.unit(), self.model.settings
        _, y = self.earlier(Respond).of(j)
        name = self.data.features[i].name
        if not self.model.plastic[i]:
            return Explanation((), tr("The link from “{input}” is innate: it never changes.", input=name))
        rule = self.setting("learning_rate", "η") * Var(self.own("y", j), y) * self.input(i)
        if settings["decay"]:
            rule -= self.setting("decay", "γ") * self.weight(i, j)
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
        return Explanation(self.update(i, j, phase.changes[j, i], rule), tr(sentence, input=name))

    def network(self) -> Figure:
        units = len(self.model.weights)
        names = output_names(self.data, units) if self.model.taught else [panels.output_name(self.data)]
        unit = Group(UNIT, tr("Output"), units, column=1, names=names)
        if respond := self.passed(Respond):
            y = Quantity(partial(self.own, "y"), np.ravel(respond.y).copy(), part=UNIT)
            unit = replace(unit, value=y, scale=Scale.signed(np.append(respond.y, 1)), focus=self.unit())
        if self.model.biased:
            bias = Quantity(partial(self.own, "b"), self.model.bias.copy(), part=BIAS, parameter=BIAS)
            unit = replace(unit, notes=(bias,))
        change = self.phase.changes if isinstance(self.phase, Adapt) else None
        innate = np.tile(self.model.plastic[:, None] == 0, units)
        links = replace(self.links(isinstance(self.phase, Respond), change), frozen=innate)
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
