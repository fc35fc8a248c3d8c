"""Simulated annealing in formulas, matrices and a picture."""

from dataclasses import replace
from math import log

import numpy as np

from nnviz.core.expression import Expr, Var, call, holds, lift
from nnviz.core.figures import Figure, Mark, Path, Plot, Points, Vector
from nnviz.core.formula import Formula
from nnviz.core.markup import Name, Symbol, indexed
from nnviz.core.matrices import MatrixEquation, Term, number
from nnviz.core.model import Phase
from nnviz.core.presenter import Explanation, PhaseInfo
from nnviz.core.text import Phrase, tr
from nnviz.core.why import Comparison, Reason, Why, var
from nnviz.parts.panels.supervised import inline
from nnviz.parts.search.account import Account, finite, trial_marks
from nnviz.parts.search.annealing import Annealing, Compare, Cool, Metropolis, Propose, acceptance


class AnnealingAccount(Account):
    method: Annealing

    def describe(self, phase: Phase) -> PhaseInfo | None:
        match phase:
            case Propose():
                return PhaseInfo(tr("Random jump"), self._explain_propose)
            case Compare():
                return PhaseInfo(tr("Trial step"), self._explain_compare)
            case Metropolis():
                return PhaseInfo(tr("Accept or reject"), self._explain_metropolis)
            case Cool():
                return PhaseInfo(tr("Move and cool"), self._explain_cool, computes=self.model.layer_parts)
        return None

    @property
    def temperature(self) -> Var:
        return Var(Symbol("T"), self.presenter.before["temperature"])

    @property
    def sigma(self) -> Var:
        return Var(Symbol("σ"), self.model.all_settings["jump"])

    @property
    def rise(self) -> Var:
        compared = self.presenter.earlier(Compare)
        return Var(Symbol("Δ" + self.notation.error), compared.trial_error - compared.error, "error")

    def _explain_propose(self, phase: Propose) -> Explanation:
        old, new = self.weight(phase.place, self.start), self.weight(phase.place, phase.weights, suffix="′")
        if self.model.free is not None and not self.model.free[phase.place]:
            return Explanation((Formula(new, old),), tr("This parameter is frozen, so it keeps its value."))
        z = Var(Symbol("ξ"), self.signs[phase.place] * phase.z)
        sentence = tr("One parameter is chosen at random, and ξ is a standard normal draw. No gradient is used.")
        return Explanation((Formula(new, old + self.sigma * z),), sentence)

    def _explain_compare(self, phase: Compare) -> Explanation:
        trial = self.error_formula(phase.trial_error, self.presenter.earlier(Propose).weights, "′")
        sentence = (
            tr("The jump would raise the error.") if self.rise.value > 0 else tr("The jump would not raise the error.")
        )
        return Explanation(
            (trial, Formula(self.rise, trial.result - self.error(phase.error))), self.with_penalty(sentence)
        )

    def _chance(self, rise: Expr) -> Expr:
        if not self.temperature.value:
            return holds(0, "≥", rise)
        return call("exp", -call("max", rise, 0) / self.temperature)

    def _explain_metropolis(self, phase: Metropolis) -> Explanation:
        p = Var(Symbol("P"), phase.probability)
        taken = Formula(Var(Name(tr("accepted")), phase.accepted), holds(p, ">", Var(Symbol("u"), phase.u)))
        sentence = Phrase("The jump is uphill, and the uniform draw u is not below P, so it is rejected.")
        if self.rise.value <= 0:
            sentence = Phrase("A jump that does not raise the error is always accepted.")
        elif phase.accepted:
            sentence = Phrase("The jump is uphill, but the uniform draw u is below P, so it is accepted.")
        return Explanation((Formula(p, self._chance(self.rise)), taken), tr(sentence))

    def _explain_cool(self, phase: Cool) -> Explanation:
        proposed, accepted = self.presenter.earlier(Propose), self.presenter.earlier(Metropolis).accepted
        place = (self.clicked() or [proposed.place])[0]
        jumped = accepted and place == proposed.place
        source = self.weight(place, proposed.weights, suffix="′") if jumped else self.weight(place, self.start)
        cooled = Var(Symbol("c"), self.model.all_settings["cooling"]) * self.temperature
        lines = (
            Formula(self.weight(place, self.model.weights), source, "←"),
            Formula(Var(Symbol("T"), self.method.temperature), cooled if self.method.temperature else lift(0), "←"),
        )
        moved = tr("This parameter takes its new value.") if jumped else tr("This parameter stays as it was.")
        return Explanation(lines, " ".join([moved, tr("The lower the temperature, the rarer a jump uphill becomes.")]))

    def matrices(self, phase: Phase) -> list[MatrixEquation]:
        proposed, places = self.presenter.earlier(Propose), range(len(self.start))
        old, trial = self.weights(self.start, places), self.weights(proposed.weights, places, suffix="′")
        if isinstance(phase, Propose):
            z = self.column("ξ", (proposed.weights != self.start) * proposed.z, places, lambda i: indexed("ξ", i))
            return [MatrixEquation(trial, old + number(self.sigma) * z)]
        if isinstance(phase, Cool):
            kept: Term = trial if self.presenter.earlier(Metropolis).accepted else old
            return [MatrixEquation(self.weights(self.model.weights, places), kept, "←")]
        return []

    def why(self) -> Why:
        decided, rise, temperature = self.presenter.earlier(Metropolis), self.rise, self.temperature
        e, kelvin = self.notation.error, float(temperature.value)
        there, back = var("P", decided.probability), var("P_{back}", acceptance(-float(rise.value), kelvin))
        aim = tr(
            "At a steady temperature T, the rule spends time at each set of weights in proportion to exp(−{error}/T). "
            "Cooling gathers that time at the lowest errors. Quick cooling may still end in a local minimum.",
            error=e,
        )
        text = tr("A jump and its reverse are proposed equally often, so only their acceptance differs.")
        reasons = [Reason(text, Formula(there, self._chance(rise)), Formula(back, self._chance(-rise)))]
        if kelvin and abs(rise.value) < 20 * kelvin:
            text = tr("Their ratio is that of the Boltzmann law, so under that law the flows there and back balance.")
            ratio = var("P/P_{back}", there.value / back.value)
            reasons.append(Reason(text, Formula(ratio, call("exp", -rise / temperature))))
        here = self.error(self.presenter.earlier(Compare).error)
        ceiling = var(e + "_{max}", self._ceiling())
        text = tr(
            "To ask that u is below P is to set a ceiling on the error. The hotter it is, the higher the ceiling."
        )
        reasons.append(Reason(text, Formula(ceiling, here - temperature * call("ln", Var(Symbol("u"), decided.u)))))
        after = var(e + "_{after}", self.error_at(self.model.weights))
        text = tr("The check measures the error afresh after the step. It must be under the ceiling.")
        return Why(aim, (*reasons, Reason(text, Comparison(after, "≤", ceiling))))

    def _ceiling(self) -> float:
        """Return the highest error that this step's draw accepts."""
        passed = self.presenter.earlier
        return passed(Compare).error - float(self.temperature.value) * log(passed(Metropolis).u)

    def picture(self, surface: Plot) -> Figure:
        passed, cut = self.presenter.passed, self.along_one_weight()
        over: list[Mark] = []
        if (proposed := passed(Propose)) and (proposed.weights != self.start).any() and not passed(Cool):
            over.append(Points(self.on_surface(surface, proposed.weights[None]), ink="error", style="hollow"))
        return self.beside(tr("Along one weight"), replace(cut, note=""), surface, over, cut.note)

    def along_one_weight(self) -> Plot:
        """Return the error along the weight that jumps, with the highest error that would be accepted."""
        passed, sigma = self.presenter.passed, float(self.sigma.value)
        proposed = passed(Propose)
        place = proposed.place if proposed else (self.clicked() or [0])[0]
        sign, here = self.signs[place], float(self.error_at(self.start))
        jump = sign * (proposed.weights - self.start)[place] if proposed else 0.0
        reach = max(3 * sigma, 1.2 * abs(jump))
        curve = self.errors_along(sign * (np.arange(len(self.start)) == place), (-reach, reach), 0, jump)
        there, value = float(curve[curve[:, 0] == jump, 1][0]), sign * self.start[place]
        curve[:, 0] += value
        ends = finite(np.array([[value, here], [value + jump, there if passed(Compare) else here]]))
        marks: list[Mark] = [Points(ends[:1], sizes=12)]
        high = max(here + 3 * float(self.temperature.value), there, np.median(curve[:, 1]))
        note = tr("T = {temperature}.", temperature=f"{float(self.temperature.value):.3g}")
        if decided := passed(Metropolis):
            ceiling = np.column_stack([curve[[0, -1], 0], finite(np.full(2, self._ceiling()))])
            marks.append(Path(ceiling, name=tr("highest accepted"), ink="error", style="bold", pattern=1))
            offset = 64 if jump > 0 else -64, 12 if decided.accepted else -12  # away from the ceiling
            marks += trial_marks(ends[1], decided.accepted, offset)
            high, note = max(high, ceiling[0, 1]), f"{note} {self._explain_metropolis(decided).sentence}"
        if proposed and jump:
            marks.append(Vector(ends, dashed=not (decided and decided.accepted), tip=tr("Random jump")))
        cut = self.cut(inline(self.symbol(place)), curve, (curve[:, 1].min(), high), marks)
        return replace(cut, note=note)
