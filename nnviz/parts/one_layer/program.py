"""What the programs of one layer share: a matrix w with a row for each unit, shown one row of data at a time."""

from collections.abc import Sequence
from typing import Any, TypeVar

from nnviz.core.arrays import Array
from nnviz.core.model import Phase
from nnviz.core.picks import WEIGHTS, Pick
from nnviz.core.program import Constant, Function, Line, Observed, Program, Step
from nnviz.core.text import tr
from nnviz.parts.one_layer.network import OneLayer

L = TypeVar("L", bound=OneLayer)
DISTANCES = "d = np.array([np.linalg.norm(x - w, axis=1) for x in X])"


def distance_line() -> Line:
    return Line("d2", "((x - w) ** 2).sum(axis=1)", tr("The squared distance from x to each unit's row of w."))


def winner_line() -> Line:
    return Line("c", "d2.argmin()", tr("The winner: the number of the nearest unit, from 0."))


def winner_moves() -> Line:
    return Line("w[c]", "w[c] + delta_w", tr("Only the winner's row changes."))


class OneLayerProgram(Program[L]):
    def weights(self) -> dict[str, Array]:
        return {"w": self.model.weights.copy()}

    def constants(self) -> list[Constant]:
        found = [self.learning_rate()]
        if tau := self.settings.get("halved_after"):
            found.append(Constant("TAU", tau, tr("the rate has halved after this many samples")))
        return found + super().constants()

    def one_by_one(self, *lines: str, before: Sequence[str] = ()) -> Function:
        """Return the function `train`, which runs these lines for each row k. They find the rate in `eta`."""
        start, loop = self.dealing(self.model.batches.shuffle)
        if self.settings.get("halved_after"):
            start, lines = [*start, "t = 0"], ("eta = ETA / (1 + t / TAU)", *lines, "t += 1")
        else:
            start = [*start, "eta = ETA"]
        return self.training([*loop, *(f"    {line}" for line in lines)], [*start, *before])

    def of_weights(self, step: Step, name: str, value: Any, phase: Phase, unit: int = 0) -> Observed:
        """Return a value for each weight: a row for each unit, or the row of this one."""
        return step.observed(name, value, phase, lambda at: Pick(WEIGHTS, (at[-1], at[0] if len(at) > 1 else unit)))
