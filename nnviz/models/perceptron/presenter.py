"""Error correction in words and formulas."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from nnviz.core.edits import Act
from nnviz.core.expression import Best, Expr, Var, call, holds
from nnviz.core.figures import Button, Network, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, listed_entries
from nnviz.core.text import tr
from nnviz.models.perceptron import panels
from nnviz.models.perceptron.rule import Compare, Perceptron, Pocket, Update
from nnviz.parts.panels.supervised import supervised_panels
from nnviz.parts.threshold.network import Forward
from nnviz.parts.threshold.presenter import UnitsPresenter

_LEARNT = ("weights_1", "bias_1")


class PerceptronPresenter(UnitsPresenter[Perceptron]):
    def title(self, phase: Phase) -> str:
        if isinstance(phase, Update | Pocket):
            return tr("Update") if isinstance(phase, Update) else tr("Pocket")
        return super().title(phase)

    def _tally(self) -> str:
        bound = self.model.bound(panels.margin_of(self))
        if bound is None:
            return tr("Mistakes: {count}", count=self.model.mistakes)
        return tr("Mistakes: {count} of at most {bound}", count=self.model.mistakes, bound=f"{bound:,.0f}")

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if isinstance(phase, Update | Pocket):
            return Concern.COMPUTES if isinstance(phase, Update) and pick.part in _LEARNT else Concern.NONE
        return super().concern(phase, pick)

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        if isinstance(self.phase, Update):
            return [(pick,) for pick in listed_entries({name: self.before[name] for name in _LEARNT})]
        return [()] if isinstance(self.phase, Pocket) else super().subjects()

    def explain(self) -> Explanation:
        match self.phase:
            case Forward():
                return self._explain_output()
            case Compare():
                return self._explain_error()
            case Update(change):
                return self._explain_update(change)
            case Pocket(replaced):
                return self._explain_pocket(replaced)
        return self.explain_sample()

    def _explain_output(self) -> Explanation:
        unit = self.unit(1)[0]
        if self.model.several:
            j, nets, lines = self.names.letter(1), self.forwards[0].net, [self.weighted_sum(1)]
            if self.names.zhou:
                lines.append(Formula(Var(Symbol("net", unit + 1), nets[unit]), self.net(1, unit)))
            winner = Var(Symbol("c"), self.signals[1].argmax() + 1)
            return Explanation(
                (*lines, Formula(winner, Best("argmax", j, Var(Symbol("net", j), nets)))),
                tr(
                    "Each class has a unit, and only the one with the largest net input fires. A tie goes to the first."
                ),
            )
        if not self.model.signed:
            return self.explain_firing(1)
        return Explanation(
            (self.weighted_sum(1), Formula(self.output(1, unit), call("sgn", self.net(1, unit)))),
            tr("The output is the side of the line that the row is on: +1 or −1, and 0 on the line itself."),
        )

    def _errors(self) -> np.ndarray:
        compared = self.passed(Compare)
        return np.zeros(self.model.sizes[1]) if compared is None or compared.error is None else compared.error

    def _error(self, unit: int) -> Var:
        return Var(Symbol("e", unit + 1), self._errors()[unit], "error")

    def _explain_error(self) -> Explanation:
        unit = self.unit(1)[0]
        error, target = self._error(unit), self.target(unit)
        miss = target - self.output(1, unit)
        if self.model.signed:
            miss = miss / 2 if self.model.several else target * holds(0, "≥", target * self.net(1, unit))
        if not self._errors().any():
            sentence = tr("The row is answered rightly, so there is nothing to correct.")
        elif self.model.several:
            sentence = tr("A mistake: the error is +1 for the true class's unit and −1 for the unit that won.")
        elif error.value > 0:
            sentence = tr("A mistake: the unit should have fired, and did not.")
        else:
            sentence = tr("A mistake: the row belongs on the side where the unit is silent.")
        return Explanation((Formula(error, miss),), sentence)

    def _updated(self) -> tuple[int | None, int]:
        """The source and unit of the weight in question; no source means the bias."""
        (unit, source), pick = self.unit(1), self.latest(*_LEARNT)
        if pick and pick.part == "bias_1":
            return None, unit
        return int(np.abs(self.signals[0]).argmax()) if source is None else source, unit

    def _explain_update(self, change: np.ndarray | None) -> Explanation:
        (source, unit), names = self._updated(), self.names
        rate = Var(Symbol("η"), self.model.settings["learning_rate"])
        at: tuple[int, ...]
        if source is None:
            name, at, sign, symbol = "bias_1", (unit,), names.sign, partial(names.bias, 1, unit)
            asked: Expr = (-rate if names.zhou else rate) * self._error(unit)
        else:
            name, at, sign, symbol = "weights_1", (source, unit), 1.0, partial(names.weight, 1, source, unit)
            asked = rate * self._error(unit) * self.output(0, source)
        if is_frozen(self.model.frozen, name, at):
            return Explanation((), tr("This parameter is frozen, so it keeps its value."))
        moved = Var(symbol("Δ"), 0 if change is None else sign * change[-1 if source is None else source, unit] + 0.0)
        old, new = (
            Var(symbol(), sign * state[name][at] + 0.0, "weight") for state in (self.before, self.model.parameters)
        )
        if not self._errors()[unit]:
            sentence = tr("This unit made no mistake, so its weights stay as they are.")
        elif not rate.value:
            sentence = tr("The learning rate is 0, so nothing is learnt.")
        elif source is None and self._errors()[unit] > 0:
            sentence = tr("The unit should have fired, so it is made easier to fire.")
        elif source is None:
            sentence = tr("The unit should have been silent, so it is made harder to fire.")
        elif not self.signals[0][source]:
            sentence = tr("This input is 0, so its weight stays as it is, although the unit made a mistake.")
        elif self._errors()[unit] > 0:
            sentence = tr(
                "A share of the row is added to the weights, which moves the weight vector in the row's direction."
            )
        else:
            sentence = tr(
                "A share of the row is taken from the weights, which moves the weight vector against the row's "
                "direction."
            )
        return Explanation((Formula(moved, asked), Formula(new, old + moved, "←")), sentence)

    def _explain_pocket(self, replaced: bool) -> Explanation:
        model, before = self.model, self.before
        assert model.pocket is not None
        if not self._errors().any():
            return Explanation((), tr("The weights have not moved, so the pocket stays as it is."))
        # Weights set by hand get their chance at the pocket just before they are corrected.
        held = model.wrong(panels.stacked(before))
        if before["mistakes"]:
            held = min(held, model.wrong(np.vstack([before["pocket_weights"], before["pocket_bias"]])))
        kept, now = Symbol("n", sup="*"), Var(Symbol("n"), model.wrong(model.weights))
        line = Formula(Var(kept, model.wrong(model.pocket)), call("min", Var(kept, held), now), "←")
        if replaced:
            return Explanation((line,), tr("The new weights get fewer rows wrong (n), so they go into the pocket."))
        return Explanation((line,), tr("The new weights get no fewer rows wrong (n), so the pocket keeps its own."))

    def network(self) -> Network:
        network = super().network()
        (inputs, outputs), links = network.groups, replace(network.links[0], frozen=self.model.frozen.get("weights_1"))
        if self.passed(Compare):
            errors = Quantity(lambda unit: Symbol("e", unit + 1), self._errors().copy(), part="target", tint="error")
            outputs = replace(outputs, notes=(*outputs.notes, errors))
        if self.data.image:
            filters = panels.filters(self)
            outputs = replace(outputs, pictures=filters, picture_scale=Scale.signed(filters))
        if isinstance(self.phase, Update) and self.phase.change is not None:
            source, unit = self._updated()
            focus = None if source is None else (source, unit)
            links = replace(links, flow="update", signal=self.phase.change[:-1].copy(), focus=focus)
        again = Button(tr("Start anew"), Act("new_start"), tr("Draw new random weights, and keep this line to compare"))
        return Network((inputs, outputs), (links,), buttons=(again,), note=self._tally())

    def panels(self) -> dict[str, Panel]:
        own = {
            "surface": Panel(tr("Decision surface"), partial(panels.separating_line, self)),
            "vector": Panel(tr("Weight vector"), partial(panels.weight_vector, self)),
            "bound": Panel(tr("Mistake bound"), partial(panels.mistake_bound, self)),
        }
        shared = {key: panel for key, panel in supervised_panels(self, 1).items() if key not in own}
        if self.data.image:
            return {"filters": Panel(tr("Filters"), partial(panels.filter_tiles, self))} | shared | own
        return own | shared
