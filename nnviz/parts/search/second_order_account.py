"""Newton's method and Levenberg–Marquardt in formulas, matrices and a picture."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, lift
from nnviz.core.figures import Annotation, Figure, Mark, Path, Plot, Points, Vector
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.matrices import Block, MatrixEquation, Term, number, vector
from nnviz.core.model import Phase
from nnviz.core.picks import UNIT
from nnviz.core.presenter import Explanation, PhaseInfo
from nnviz.core.text import Phrase, tr
from nnviz.core.why import Comparison, Reason, Why
from nnviz.maths.activations import Softmax
from nnviz.parts.generators import result_of
from nnviz.parts.panels.supervised import inline
from nnviz.parts.search import derivatives
from nnviz.parts.search.account import Account, finite, trial_marks
from nnviz.parts.search.method import free_places
from nnviz.parts.search.second_order import (
    LEAST_DAMPING,
    MOST_DAMPING,
    Curvature,
    Jacobian,
    Move,
    Newton,
    SecondOrder,
    Solve,
    Trial,
    decay,
    gradient,
)
from nnviz.parts.why.difference import Difference

_FROZEN = Phrase("This parameter is frozen, so it keeps its value.")


class SecondOrderAccount(Account):
    """The weights that learn are numbered, and i and j run over them."""

    method: SecondOrder

    def describe(self, phase: Phase) -> PhaseInfo | None:
        parts, each = self.model.layer_parts, self.each_weight()
        match phase:
            case Jacobian():
                return PhaseInfo(tr("Jacobian"), self._explain_jacobian, uses=parts, subjects=each)
            case Curvature():
                return PhaseInfo(tr("Curvature"), self._explain_curvature, uses=parts, subjects=each)
            case Solve():
                return PhaseInfo(tr("Solve for the step"), self._explain_solve, uses=parts, subjects=each)
            case Trial():
                return PhaseInfo(tr("Trial step"), self._explain_trial, uses=parts, subjects=each)
            case Move():
                title = tr("Accept or reject") if self.method.damped else tr("Update")
                return PhaseInfo(title, self._explain_move, computes=parts, subjects=each)
        return None

    @cached_property
    def free(self) -> list[int]:
        return free_places(self.model).tolist()

    @cached_property
    def pair(self) -> tuple[int, int]:
        """The numbers i and j of the last two weights clicked. With one click they are the same."""
        found = [self.free.index(place) for place in self.clicked() if place in self.free] or [0]
        return found[0], found[:2][-1]

    @cached_property
    def seen(self) -> derivatives.Signals:
        return derivatives.signals(self.model, self.rows[0], self.start)

    @property
    def mu(self) -> Var:
        return Var(Symbol("μ"), self.presenter.before["damping"])

    @property
    def letter(self) -> str:
        """The Jacobian's letter, which is J unless the error has that."""
        return "D" if self.notation.error == "J" else "J"

    def _signed(self, values: Array) -> Array:
        """Return a vector or square matrix over the weights with the signs that they are shown with."""
        signs = self.signs[self.free]
        return (values * signs if values.ndim == 1 else values * np.outer(signs, signs)) + 0.0

    def _spread(self, values: Array) -> Array:
        whole = np.zeros_like(self.start)
        whole[self.free] = values
        return whole

    def _ends(self, i: int) -> tuple[int, int | None, int]:
        """Return a weight's layer, source and unit. No source means the bias."""
        part, at = self.addresses[self.free[i]]
        return part.layer, at[0] if len(at) == 2 else None, at[-1]

    def _say_numbers(self) -> str:
        names = {i: f"{i + 1} = {inline(self.symbol(self.free[i]))}" for i in self.pair}
        return tr("The parameters are numbered: {names}.", names=", ".join(names.values()))

    def _all_frozen(self) -> Explanation | None:
        return None if self.free else Explanation((), tr(_FROZEN))

    # Formulas

    def _jacobian_entry(self, phase: Jacobian) -> tuple[int, Var]:
        """Return the row of J in question, and its entry for weight i."""
        outputs, i = self.model.sizes[-1], self.pair[0]
        q = self.presenter.member * outputs + self.presenter.picked(UNIT.of(self.model.depth), outputs)[0]
        return q, Var(indexed(self.letter, q, i), phase.J[q, i] * self.signs[self.free[i]] + 0.0)

    def _explain_jacobian(self, phase: Jacobian) -> Explanation:
        if frozen := self._all_frozen():
            return frozen
        model, formulas, names = self.model, self.presenter.formulas, self.presenter.names
        (q, entry), (layer, source, unit) = self._jacobian_entry(phase), self._ends(self.pair[0])
        member, output = divmod(q, model.sizes[-1])
        s = {k: v[output, :, member] for k, v in derivatives.sensitivities(model, self.start, self.seen).items()}
        own, f = Var(Symbol("s"), s[layer][unit]), model.f[layer].of(unit)
        lines = [
            Formula(Var(indexed("r", q), phase.r[q]), formulas.target(output) - formulas.output(model.depth, output))
        ]
        if not isinstance(f, Softmax):
            returned = lift(float(unit == output))
            if layer < model.depth:
                j = names.letter(model.depth)
                returned = Sum(j, formulas.weight(layer + 1, unit, j) * Var(Symbol("s", j), s[layer + 1]))
            lines.append(Formula(own, f.chained(formulas.output(layer, unit), returned)))
        bias = -own if self.notation.thresholds else own
        lines.append(Formula(entry, bias if source is None else own * formulas.output(layer - 1, source)))
        sentence = tr(
            "{letter} has a row for each output of each sample, and a column for each parameter: how fast that output "
            "changes with it. BP finds s, the slope by a unit's net input, by sending back 1 in place of the error.",
            letter=self.letter,
        )
        return Explanation(tuple(lines), f"{sentence} {self._say_numbers()}")

    def _sums_of_jacobian(self, phase: Jacobian) -> tuple[Expr, Expr]:
        one, other = (Var(indexed(self.letter, "q", i), phase.J[:, i] * self.signs[self.free[i]]) for i in self.pair)
        return -Sum("q", one * Var(Symbol("r", "q"), phase.r)), Sum("q", one * other)

    def _sums_of_terms(self) -> tuple[Expr, Expr]:
        """Return BP's gradient of weight i, and its derivative by weight j."""
        model, names, y = self.model, self.presenter.names, self.rows[1]
        (layer, source, unit), k = self._ends(self.pair[0]), self.notation.sample
        direction = (np.arange(len(self.start)) == self.free[self.pair[1]]) * self.signs
        terms = derivatives.gradient_terms(model, self.start, self.seen, y)
        d_inputs, d_terms = derivatives.tangents(model, self.start, self.seen, terms, y, direction[None])
        name = names.delta(layer, unit, f"[{k}]")
        d_term: Expr = Var(name.decorated(suffix="′"), self.notation.delta_sign * d_terms[layer][0, unit], "error")
        if source is not None:
            signal = Var(names.output(layer - 1, source, f"[{k}]"), self.seen.inputs[layer][source])
            d_term *= signal
            if layer > 1:
                term = Var(name, self.notation.delta_sign * terms[layer][unit], "error")
                d_term += term * Var(signal.symbol.decorated(suffix="′"), d_inputs[layer][0, source])
        weight = self.presenter.formulas.with_gradient(layer, source, unit)
        return weight.gradient, self.notation.gradient(Sum(k, d_term), weight.sign)

    def _explain_curvature(self, phase: Curvature) -> Explanation:
        if frozen := self._all_frozen():
            return frozen
        (i, j), jacobian = self.pair, self.presenter.passed(Jacobian)
        slope, curvature = self._sums_of_jacobian(jacobian) if jacobian else self._sums_of_terms()
        if decay(self.model)[self.free[i]]:
            kappa = Var(Symbol("κ"), self.model.all_settings["weight_decay"])
            pull = Var(Symbol(self.notation.count), len(self.model.fitted)) * kappa
            slope += pull * self.weight(self.free[i], self.start)
            curvature = curvature + pull if i == j else curvature
        lines = (
            Formula(Var(indexed("G", i), self._signed(phase.G)[i], "error"), slope),
            Formula(Var(indexed("H", i, j), self._signed(phase.H)[i, j]), curvature),
        )
        sentence = tr(
            "G is the gradient, and the Hessian H is how fast it changes. A prime marks a derivative by parameter {j}.",
            j=j + 1,
        )
        if jacobian:
            sentence = tr("G is the gradient. H stands in for the Hessian, and needs only first derivatives.")
        return Explanation(lines, f"{sentence} {self._say_numbers()}")

    def _explain_solve(self, phase: Solve) -> Explanation:
        if frozen := self._all_frozen():
            return frozen
        i, parabola = self.pair[0], self.presenter.earlier(Curvature)
        inverse = Var(indexed("A" if self.method.damped else "H", i, "j", sup="−1"), self._signed(phase.inverse)[i])
        change = self.weight(self.free[i], self._spread(phase.change), "Δ")
        lines = [Formula(change, -Sum("j", inverse * Var(Symbol("G", "j"), self._signed(parabola.G), "error")))]
        sentence = tr(
            "The step goes to where the parabola is level, so it solves HΔw = −G. No learning rate is needed."
        )
        if self.method.damped:
            diagonal = Var(indexed("H", i, i), parabola.H[i, i]) + self.mu
            diagonal = diagonal + Var(Symbol("σ"), phase.shift) if phase.shift else diagonal
            lines.insert(0, Formula(Var(indexed("A", i, i), phase.A[i, i]), diagonal))
            sentence = tr(
                "A is H with μ added to its diagonal, and the step solves AΔw = −G. The larger μ is, the shorter the "
                "step, and the nearer its direction is to straight downhill."
            )
        if phase.shift:
            sentence += " " + tr("σ is twice the size of H's most negative eigenvalue, so that A curves upward.")
        return Explanation(tuple(lines), sentence)

    def _place(self) -> int:
        return (self.clicked() or self.free or [0])[0]

    def _explain_trial(self, phase: Trial) -> Explanation:
        place, change = self._place(), self._spread(self.presenter.earlier(Solve).change)
        moved = self.weight(place, self.start) + self.weight(place, change, "Δ")
        lines = (
            Formula(self.weight(place, phase.weights, suffix="′"), moved),
            self.error_formula(phase.trial_error, phase.weights, "′"),
        )
        sentence = tr(
            "The parabola is only a guess, so the error is measured at the trial weights. It was {error} before.",
            error=f"{phase.error:.6g}",
        )
        return Explanation(lines, self.with_penalty(sentence))

    def _explain_move(self, phase: Move) -> Explanation:
        place, trial = self._place(), self.presenter.earlier(Trial)
        source = self.weight(place, trial.weights, suffix="′") if phase.accepted else self.weight(place, self.start)
        lines = [Formula(self.weight(place, self.model.weights), source, "←")]
        sentence = Phrase("The error goes from {old} to {new}. Without damping, the step is taken whatever it does.")
        if self.method.damped:
            c = Var(Symbol("c"), self.model.all_settings["damping_factor"])
            changed = self.mu / c if phase.accepted else self.mu * c
            if self.method.mu == (LEAST_DAMPING if phase.accepted else MOST_DAMPING):
                changed = call("max" if phase.accepted else "min", changed, self.method.mu)
            lines.append(Formula(Var(Symbol("μ"), self.method.mu), changed, "←"))
            sentence = Phrase("The trial's error, {new}, is not below {old}. The weights stay, and μ is raised.")
            if phase.accepted:
                sentence = Phrase("The error falls from {old} to {new}, so the trial is accepted and μ is lowered.")
        return Explanation(tuple(lines), tr(sentence, old=f"{trial.error:.6g}", new=f"{trial.trial_error:.6g}"))

    # Matrices

    def _square(self, name: str, values: Array, sup: str = "") -> Block:
        return Block(Symbol(name, sup=sup), self._signed(values), partial(indexed, name, sup=sup))

    def _gradient(self) -> Block:
        slope = self.presenter.earlier(Curvature).G
        return self.column("G", slope, self.free, lambda place: indexed("G", self.free.index(place)))

    def _curvature_matrices(self, phase: Phase) -> list[MatrixEquation]:
        if not (found := self.presenter.passed(Jacobian)):
            hessian = self._square("H", self.presenter.earlier(Curvature).H)
            note = tr("H holds the second derivatives of the error by each pair of parameters.")
            return [MatrixEquation(self._gradient()), MatrixEquation(hessian, note=note)]
        jacobian = Block(Symbol(self.letter), found.J * self.signs[self.free], partial(indexed, self.letter))
        r = vector(partial(indexed, "r"), found.r)
        if not isinstance(phase, Curvature):
            return [MatrixEquation(jacobian), MatrixEquation(r)]
        slope, curvature, note = -(jacobian.T @ r), jacobian.T @ jacobian, ""
        if decay(self.model).any():
            pulls = self._square("K", np.diag(decay(self.model)[self.free]))
            slope, curvature = slope + pulls @ self.weights(self.start[self.free], self.free), curvature + pulls
            note = tr("K is diagonal, and holds the curvature of the weight decay.")
        hessian = self._square("H", phase.H)
        return [MatrixEquation(self._gradient(), slope), MatrixEquation(hessian, curvature, note=note)]

    def matrices(self, phase: Phase) -> list[MatrixEquation]:
        free, passed = self.free, self.presenter.earlier
        if not free:
            return []
        if isinstance(phase, Jacobian | Curvature):
            return self._curvature_matrices(phase)
        solved, old = passed(Solve), self.weights(self.start[free], free)
        change = self.weights(solved.change, free, "Δ")
        if isinstance(phase, Solve):
            inverse = self._square("A" if self.method.damped else "H", solved.inverse, "−1")
            step = MatrixEquation(change, -(inverse @ self._gradient()))
            if not self.method.damped:
                return [step]
            added = self.mu + Var(Symbol("σ"), solved.shift) if solved.shift else self.mu
            damped = self._square("H", passed(Curvature).H) + number(added) * self._square("I", np.eye(len(free)))
            return [MatrixEquation(self._square("A", solved.A), damped), step]
        trial = self.weights(passed(Trial).weights[free], free, suffix="′")
        if not isinstance(phase, Move):
            return [MatrixEquation(trial, old + change)]
        kept: Term = trial if phase.accepted else old
        return [MatrixEquation(self.weights(self.model.weights[free], free), kept, "←")]

    # Why

    def why(self) -> Why:
        aim = tr("Near the weights, the error is close to a parabola. The rule goes to where that parabola is level.")
        if not self.free:
            still = Comparison(
                self.error(self.error_at(self.model.weights), "′"), "≈", self.error(self.error_at(self.start))
            )
            return Why(aim, (Reason(tr(_FROZEN), still),))
        (i, j), parabola, solved = self.pair, self.presenter.earlier(Curvature), self.presenter.earlier(Solve)
        slope, curvature = self._explain_curvature(parabola).formulas
        name = "A" if self.method.damped else "H"
        change = Var(Symbol("Δw", "j"), self._signed(solved.change))
        bent = Var(indexed(f"({name}Δw)", i), self._signed(solved.A @ solved.change)[i])
        level = Comparison(bent, "≈", Var(indexed("−G", i), -slope.value), 1e-6, 1e-9 * (1 + np.abs(parabola.G).max()))
        shape = tr("By Taylor's formula, a step Δw changes the error by about G·Δw + ½ Δw·HΔw.")
        if not isinstance(self.method, Newton):
            shape = tr(
                "Treat each output as a straight line in the weights. A step Δw then changes the squared error by "
                "G·Δw + ½ Δw·HΔw."
            )
        levelled = tr("The parabola's slope after the step is G + HΔw. It is 0 where HΔw = −G.")
        if self.method.damped:
            levelled = tr(
                "The parabola is true only nearby, so the step pays for its squared length. That puts A in the place "
                "of H, and the slope G + AΔw is 0 where AΔw = −G."
            )
        row = Var(indexed(name, i, "j"), self._signed(solved.A)[i])
        reasons = [
            Reason(f"{shape} {self._say_numbers()}", slope, curvature),
            Reason(levelled, Formula(bent, Sum("j", row * change)), level),
        ]
        (x, y), error = self.rows, Symbol(self.notation.error)
        if isinstance(self.method, Newton):
            sign = self.signs[self.free[i]]
            measured = self._nudged(lambda w: sign * gradient(self.model, w, x, y)[i], j)
            of, derived = slope.result.symbol, curvature.result
        else:
            j, measured, of, derived = i, self._nudged(self.error_at, i), error, slope.result
        return measured.checking(aim, reasons, of, self.symbol(self.free[j]), derived)

    def _nudged(self, value: Callable[[Array], float], i: int) -> Difference:
        place, w = self.free[i], self.start.copy()

        def measure() -> tuple[float, list[bytes]]:
            off = [(layer.outputs == 0).tobytes() for layer in self.model.forward(self.rows[0], w)]
            return float(value(w)), off

        return Difference.measure(w, (place,), self.signs[place], measure)

    # The picture

    def _plan(self) -> tuple[Curvature, Solve]:
        """Return the step's parabola and solution. Their line is drawn from the first phase, before they are known."""
        if not (parabola := self.presenter.passed(Curvature)):
            parabola = Curvature(*result_of(self.method.curvature(self.model, self.start, *self.rows)))
        return parabola, self.presenter.passed(Solve) or self.method.solve(parabola, float(self.mu.value))

    def candidates(self) -> Array | None:
        solved = self.presenter.passed(Solve)
        return finite(self.start + self._spread(solved.change))[None] if solved else None

    def picture(self, surface: Plot) -> Figure:
        passed, (parabola, solved) = self.presenter.passed, self._plan()
        change, here = self._spread(solved.change), float(self.error_at(self.start))
        curve, t = self.errors_along(change, (-0.6, 2.0), 0, 1), np.linspace(-0.6, 2.0, 79)
        there = float(curve[curve[:, 0] == 1, 1][0])

        def guess(matrix: Array) -> Array:
            heights = here + t * (parabola.G @ solved.change) + t**2 / 2 * (solved.change @ matrix @ solved.change)
            return finite(np.column_stack([t, heights]))

        marks: list[Mark] = []
        over: list[Mark] = []
        if passed(Curvature):
            marks.append(Path(guess(parabola.H), name=tr("parabola"), ink="negative", style="bold", pattern=1))
        aimed = guess(solved.A)
        if passed(Solve):
            if self.method.damped:
                marks.append(Path(aimed, name=tr("with damping"), ink="error"))
            marks.append(Points(aimed[None, np.abs(t - 1).argmin()], ink="error", style="hollow"))
            if not passed(Move):
                ends = self.on_surface(surface, np.array([self.start, self.start + change]))
                over.append(Vector(ends, dashed=True, tip=tr("Trial step")))
        marks.append(Points(finite(np.array([[0, here]])), sizes=12))
        if passed(Trial):
            kept = there < here or not self.method.damped
            marks += trial_marks(np.array([1, there]), kept, (0, -84) if kept else (66, 0))
        low, high = min(curve[:, 1].min(), aimed[:, 1].min()), max(here, there, aimed[:, 1].max())
        if passed(Solve) is not None and self.method.damped:
            damping = f"μ = {float(self.mu.value):.3g}"
            marks.append(Annotation(np.array([t[0], low]), damping, ink="error", size=16, pill=True, offset=(44, 8)))
        cut = self.cut(tr("share of the step"), curve, (low, high), marks)
        note = tr("The step aims at the level point of the parabola.")
        if self.method.damped:
            note = tr("The step aims at the bottom of the damped parabola. μ = {mu}.", mu=f"{float(self.mu.value):.3g}")
        return self.beside(tr("Along the step"), cut, surface, over, note)
