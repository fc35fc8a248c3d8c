"""The formulas of one step of sequential minimal optimisation. Rows go by their numbers in the table."""

from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import State
from nnviz.models.svm.machine import FLATTEST, Machine
from nnviz.models.svm.rule import SVM, Bias, Solve


@dataclass
class Working:
    """An index is a place among the machine's rows."""

    model: SVM
    machine: Machine
    before: State
    zhou: bool

    @property
    def label_letter(self) -> str:
        return "y" if self.zhou else "d"

    @property
    def kernel_letter(self) -> str:
        return "κ" if self.zhou else "k"

    def number(self, k: int) -> int:
        return int(self.model.data.train.numbers[self.machine.rows[k]])

    def inputs(self, k: int | Array) -> Array:
        return self.model.data.train.inputs[self.machine.rows[k]]

    def label(self, k: int) -> Var:
        return Var(Symbol(self.label_letter, self.number(k)), self.machine.y[k])

    def alpha(self, k: int, state: State) -> Var:
        return Var(Symbol("α", self.number(k)), state["alpha"].flat[self.machine.slots[k]])

    def residual(self, k: int) -> Var:
        return Var(Symbol("r", self.number(k)), self.machine.residuals[k])

    def kernel(self, k: int | str, other: int, value: float | Array) -> Var:
        """`other` is a row's number."""
        return Var(Symbol(self.kernel_letter, k if isinstance(k, str) else self.number(k), other), value)

    def kernel_formula(self, k: int, inputs: Array, number: int, value: float) -> Formula:
        x, z = Var(Symbol("x", self.number(k), "m"), self.inputs(k)), Var(Symbol("x", number, "m"), inputs)
        return Formula(self.kernel(k, number, value), self.model.kernel.formula("m", x, z))

    def weighted_sum(self, inputs: Array, number: int, keep: int | None = None) -> Expr:
        """Σ α y κ over the support vectors, for one row."""
        support = np.flatnonzero(self.machine.weights)
        alphas = Var(Symbol("α", "s"), np.abs(self.machine.weights[support]))
        labels = Var(Symbol(self.label_letter, "s"), self.machine.y[support])
        kernels = self.kernel("s", number, self.model.kernel(inputs[None], self.inputs(support))[0])
        return Sum(
            "s",
            alphas * labels * kernels,
            keep=int(np.count_nonzero(support < keep)) if keep is not None and keep in support else None,
        )

    def choose(self, i: int, j: int) -> tuple[Formula, ...]:
        return tuple(
            Formula(self.residual(k), self.label(k) - self.weighted_sum(self.inputs(k), self.number(k))) for k in (i, j)
        )

    def solve(self, i: int, j: int, solved: Solve) -> tuple[Formula, ...]:
        between = self.kernel_formula(i, self.inputs(j), self.number(j), solved.kernel)
        own = self.model.kernel.diagonal(self.inputs(np.array([i, j])))
        bend = self.kernel(i, self.number(i), own[0]) + self.kernel(j, self.number(j), own[1]) - 2 * between.result
        curvature = Var(Symbol("q"), solved.curvature)
        return (
            between,
            Formula(curvature, bend if solved.curvature > 2 * FLATTEST else call("max", bend, FLATTEST)),
            Formula(_ideal(solved), (self.residual(i) - self.residual(j)) / curvature),
        )

    def update(self, i: int, j: int, solved: Solve, move: float) -> tuple[Formula, ...]:
        penalty, t = Var(Symbol("C"), self.model.penalty), Var(Symbol("t"), move)
        old_i, old_j = self.alpha(i, self.before), self.alpha(j, self.before)
        rooms = penalty - old_i if self.machine.y[i] > 0 else old_i, old_j if self.machine.y[j] > 0 else penalty - old_j
        return (
            Formula(t, call("min", _ideal(solved), call("min", *rooms))),
            Formula(self.alpha(i, self.model.parameters), old_i + self.label(i) * t, "←"),
            Formula(self.alpha(j, self.model.parameters), old_j - self.label(j) * t, "←"),
        )

    def gap(self, highest: int, lowest: int, gap: float) -> Formula:
        return Formula(Var(Symbol("δ"), gap), self.residual(highest) - self.residual(lowest))

    @property
    def bias(self) -> Var:
        return Var(Symbol("b"), self.model.bias[self.machine.number])

    def set_bias(self, phase: Bias) -> tuple[Formula, ...]:
        middle = (self.residual(phase.highest) + self.residual(phase.lowest)) / 2
        return Formula(self.bias, middle), self.gap(phase.highest, phase.lowest, phase.gap)


def _ideal(solved: Solve) -> Var:
    return Var(Symbol("t", sup="*"), solved.ideal)
