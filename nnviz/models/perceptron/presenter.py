"""Error correction in words and formulas."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Self

import numpy as np

from nnviz.core.edits import Act
from nnviz.core.expression import Best, Expr, Var, call, holds
from nnviz.core.figures import Button, Figure, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, TARGET, UNIT, WEIGHTS
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, each
from nnviz.core.text import tr
from nnviz.maths.ties import snap_to_max
from nnviz.models.perceptron import criterion, dual, panels, picture
from nnviz.models.perceptron.rule import Compare, Perceptron, Pocket, Update
from nnviz.parts.panels.samples import row_images
from nnviz.parts.panels.supervised import supervised_panels
from nnviz.parts.threshold.network import Forward
from nnviz.parts.threshold.presenter import UnitsPresenter
from nnviz.parts.threshold.signs import say_sign, sign_of

_WEIGHTS, _BIAS = WEIGHTS.of(1), BIAS.of(1)


class PerceptronPresenter(UnitsPresenter[Perceptron]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Forward() if self.model.dual:
                info = super().describe(phase)
                subjects = chain(each(dual.GRAM, 1), info.subjects)
                return replace(info, computes=[*info.computes, dual.GRAM], subjects=subjects)
            case Compare():
                return PhaseInfo(tr("Error"), self._explain_error, computes=[TARGET], subjects=self.each_unit(1))
            case Update():
                weights = chain(each(_WEIGHTS, *self.model.sizes), each(_BIAS, self.model.sizes[1]))
                return PhaseInfo(tr("Update"), self._explain_update, computes=[_WEIGHTS, _BIAS], subjects=weights)
            case Pocket():
                return PhaseInfo(tr("Pocket"), self._explain_pocket)
        return super().describe(phase)

    def explain_firing(self, layer: int) -> Explanation:
        unit = self.unit(1)[0]
        model, net, lines = self.model, self.net(1, unit), [self.weighted_sum(1)]
        if model.competing:
            return self._explain_winner(unit)
        if model.dead_zone:
            zone, whole = Var(Symbol("δ"), model.dead_zone), self._whole_net(unit)
            output = call("sgn", whole) * holds(call("abs", whole), ">", zone)
            lines += [Formula(whole, net)] if self.notation.thresholds else []
            sentence = tr("The output is the sign of the net input, or 0 if that lies in the dead zone from −δ to δ.")
        elif model.signed:
            output, sentence = sign_of(net, model.at_zero), say_sign(model.at_zero)
        elif model.at_zero == "silent":
            output, sentence = holds(net, ">", 0), tr("The output is 1 if the net input is above 0, and otherwise 0.")
        else:
            return super().explain_firing(1)
        formulas = *lines, Formula(self.output(1, unit), output)
        if model.dual:
            sentence = tr("The weighted sum needs only the Gram matrix G of the rows' inner products.") + " " + sentence
            pick = self.latest(dual.GRAM, UNIT.of(1), _WEIGHTS, _BIAS)
            if pick and pick.part == dual.GRAM:
                return Explanation(dual.inner_products(self) or formulas, sentence)
        return Explanation(formulas, sentence)

    def weighted_sum(self, layer: int) -> Formula:
        if not self.model.dual:
            return super().weighted_sum(layer)
        total = dual.weighted_sum(self)
        return Formula(self.received(1, 0), total if self.notation.thresholds else total + self.bias(1, 0))

    def _whole_net(self, unit: int) -> Var:
        """Return the net input with any threshold taken off. One that is ±δ on paper is exactly that."""
        net, zone = self.forwards[0].net[unit], self.model.dead_zone
        if not self.signals[1][unit]:
            net = np.clip(net, -zone, zone)
        return Var(Symbol("net", unit + 1) if self.notation.thresholds else self.names.net(1, unit), net)

    def _explain_winner(self, unit: int) -> Explanation:
        j, nets, lines = self.names.letter(1), snap_to_max(self.forwards[0].net), [self.weighted_sum(1)]
        if self.notation.thresholds:
            lines.append(Formula(Var(Symbol("net", unit + 1), nets[unit]), self.net(1, unit)))
        winner = Var(Symbol("c"), self.signals[1].argmax() + 1)
        return Explanation(
            (*lines, Formula(winner, Best("argmax", j, Var(Symbol(self.notation.net, j), nets)))),
            tr("Each class has a unit, and only the one with the largest net input fires. A tie goes to the first."),
        )

    def _error(self, unit: int) -> Var:
        return Var(Symbol("e", unit + 1), self.earlier(Compare).error[unit], "error")

    def _explain_error(self, phase: Compare) -> Explanation:
        unit = self.unit(1)[0]
        error, target = self._error(unit), self.target(unit)
        miss = target - self.output(1, unit)
        model = self.model
        if model.signed and not model.difference:
            if model.dead_zone:
                miss = call("sgn", miss)
            elif model.at_zero == "undecided" and not model.competing:
                miss = target * holds(0, "≥", target * self.net(1, unit))
            else:
                miss = miss / 2
        if not phase.error.any():
            sentence = tr("The row is answered rightly, so there is nothing to correct.")
        elif model.competing:
            sentence = tr("A mistake: the error is positive for the true class's unit and negative for the winner.")
        elif model.several:
            sentence = tr("A mistake: each unit whose output differs from its own target gets an error.")
        elif error.value > 0:
            sentence = tr("A mistake: the unit should have fired, and did not.")
        else:
            sentence = tr("A mistake: the row belongs on the side where the unit is silent.")
        return Explanation((Formula(error, miss),), sentence)

    def updated(self) -> tuple[int | None, int]:
        """Return the source and unit of the weight in question. No source means the bias."""
        unit, source = self.unit(1)
        pick = self.latest(_WEIGHTS, _BIAS)
        if pick and pick.part == _BIAS:
            return None, unit
        if source is None:
            source = int(np.abs(self.signals[0]).argmax())
        return source, unit

    def _explain_update(self, phase: Update) -> Explanation:
        source, unit = self.updated()
        rate, error = Var(Symbol("η"), self.model.settings["learning_rate"]), self._error(unit)
        if self.model.dual and source is not None:
            return dual.explain_update(self, source, error)
        at: tuple[int, ...]
        if source is None:
            part, at, sign, symbol = _BIAS, (unit,), self.notation.sign, partial(self.names.bias, 1, unit)
            rule: Expr = (-rate if self.notation.thresholds else rate) * error
        else:
            part, at, sign, symbol = _WEIGHTS, (source, unit), 1.0, partial(self.names.weight, 1, source, unit)
            rule = rate * error * self.output(0, source)
        if is_frozen(self.model.frozen, part, at):
            return Explanation((), tr("This parameter is frozen, so it keeps its value."))
        changes = np.zeros_like(self.model.weights) if phase.change is None else phase.change
        change = Var(symbol("Δ"), sign * changes[-1 if source is None else source, unit] + 0.0)
        old = Var(symbol(), sign * self.before[part][at] + 0.0, "weight")
        new = Var(symbol(), sign * self.model.parameters[part][at] + 0.0, "weight")
        formulas = Formula(change, rule), Formula(new, old + change, "←")
        if self.model.several and not self.model.competing and phase.change is not None and not error.value:
            return Explanation(formulas, tr("Only the units that made a mistake are corrected."))
        return Explanation(formulas, self._say_update(source, float(error.value)))

    def _say_update(self, source: int | None, error: float) -> str:
        if not error:
            return tr("This unit made no mistake, so its weights stay as they are.")
        if not self.model.settings["learning_rate"]:
            return tr("The learning rate is 0, so nothing is learnt.")
        if source is None and error > 0:
            return tr("The unit should have fired, so it is made easier to fire.")
        if source is None:
            return tr("The unit should have been silent, so it is made harder to fire.")
        if not self.signals[0][source]:
            return tr("This input is 0, so its weight stays as it is, although the unit made a mistake.")
        if error > 0:
            return tr(
                "A share of the row is added to the weights, which moves the weight vector in the row's direction."
            )
        return tr(
            "A share of the row is taken from the weights, which moves the weight vector against the row's direction."
        )

    def _explain_pocket(self, phase: Pocket) -> Explanation:
        update, pocket = self.earlier(Update), self.model.pocket
        assert pocket is not None
        if update.change is None:
            return Explanation((), tr("The weights have not moved, so the pocket stays as it is."))
        best = Symbol("n", sup="*")
        fewer = call("min", Var(best, phase.held), Var(Symbol("n"), phase.new))
        line = Formula(Var(best, self.model.count_wrong(pocket)), fewer, "←")
        if phase.new < phase.held:
            return Explanation((line,), tr("The new weights get fewer rows wrong (n), so they go into the pocket."))
        return Explanation((line,), tr("The new weights get no fewer rows wrong (n), so the pocket keeps its own."))

    def network(self) -> Network:
        network = super().network()
        inputs, outputs = network.groups
        links = replace(network.links[0], frozen=self.model.frozen.get(_WEIGHTS))
        if compared := self.passed(Compare):
            errors = Quantity(lambda unit: Symbol("e", unit + 1), compared.error, part=TARGET, tint="error")
            outputs = replace(outputs, notes=(*outputs.notes, errors))
        if self.data.image:
            filters = row_images(self.data, self.model.weights[:-1].T)
            outputs = replace(outputs, pictures=filters, picture_scale=Scale.signed(filters))
        if isinstance(self.phase, Update) and self.phase.change is not None:
            source, unit = self.updated()
            focus = None if source is None else (source, unit)
            links = replace(links, flow="update", signal=self.phase.change[:-1], focus=focus)
        return Network((inputs, outputs), (links,), dual.multipliers(self), buttons=self._buttons(), note=self._tally())

    def _buttons(self) -> tuple[Button, ...]:
        if self.model.dual:
            return ()
        tip = tr("Draw new random weights, and keep this line to compare")
        return (Button(tr("Start anew"), Act("new_start"), tip),)

    def _tally(self) -> str:
        count, bound = self.model.counter.mistakes, self.model.bound(panels.margin_of(self))
        if bound is None:
            return tr("Mistakes: {count}", count=count)
        return tr("Mistakes: {count} (in theory, at most {bound})", count=count, bound=f"{bound:,.0f}")

    def panels(self) -> dict[str, Panel]:
        own = {
            "surface": Panel(tr("Decision surface"), partial(panels.separating_line, self)),
            "vector": Panel(tr("Weight vector"), partial(panels.weight_vector, self)),
            "bound": Panel(tr("Mistake bound"), partial(panels.mistake_bound, self)),
        }
        if self.model.dual:
            own = {"gram": Panel(tr("Gram matrix"), partial(dual.gram_matrix, self))} | own
        if self.model.sizes[1] == 1 and len(self.data.train) <= criterion.MOST_ROWS:
            own["criterion"] = Panel(tr("Criterion"), partial(criterion.criterion_plot, self))
        shared = {key: panel for key, panel in supervised_panels(self, 1).items() if key not in own}
        if self.data.image:
            return {"filters": Panel(tr("Filters"), partial(panels.filter_tiles, self))} | shared | own
        if self.model.several or self.model.sizes[0] == 1:  # there is no one line in a plane
            own["correction"] = self._with_buttons(tr("Regions"), picture.regions)
        else:
            own["correction"] = self._with_buttons(tr("Line and weights"), picture.correction)
            own["line"] = self._with_buttons(tr("Line"), picture.line)
        return own | shared

    def _with_buttons(self, title: str, draw: Callable[[Self], Figure]) -> Panel:
        return Panel(title, lambda: replace(draw(self), buttons=self._buttons()))
