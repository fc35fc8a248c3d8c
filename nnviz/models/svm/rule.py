"""Sequential minimal optimisation, with the pair chosen by its second-order gain."""

from collections.abc import Iterator
from dataclasses import dataclass

from nnviz.core.model import Phase
from nnviz.models.svm.machine import Machine
from nnviz.models.svm.network import Machines


@dataclass(slots=True)
class Choose(Phase):
    machine: Machine
    i: int
    j: int


@dataclass(slots=True)
class Solve(Phase):
    kernel: float
    curvature: float
    ideal: float


@dataclass(slots=True)
class Update(Phase):
    move: float


@dataclass(slots=True)
class Check(Phase):
    """Stands in for the phases above once every machine is finished."""

    machine: Machine
    i: int
    j: int
    gap: float


@dataclass(slots=True)
class Bias(Phase):
    highest: int
    lowest: int
    gap: float


class SVM(Machines):
    def step(self, number: int) -> Iterator[Phase]:
        machine = self.machines[min(self.finished, len(self.machines) - 1)]
        residuals = machine.residuals
        i, j, falling = machine.extremes()

        if self.finished == len(self.machines):
            yield Check(machine, i, j, residuals.item(i) - residuals.item(j))
        else:
            kernel_row = self.kernel_row(machine)
            kernel_i, root_curvature = kernel_row(i)
            j = int(((residuals.item(i) - falling) / root_curvature).argmax())
            yield Choose(machine, i, j)

            curvature = root_curvature.item(j) ** 2
            ideal = (residuals.item(i) - residuals.item(j)) / curvature
            yield Solve(kernel_i.item(j), curvature, ideal)

            # One weight α y rises as far as the other falls, which keeps Σ α y at zero.
            move = min(ideal, self.room(machine, i, +1), self.room(machine, j, -1))
            self.shift(machine, i, +1, move)
            self.shift(machine, j, -1, move)
            residuals -= move * (kernel_i - kernel_row(j)[0])
            yield Update(move)

        highest, lowest, _ = machine.extremes()
        top, bottom = residuals.item(highest), residuals.item(lowest)
        self.bias[machine.number] = (top + bottom) / 2
        if top - bottom < self.settings["tolerance"]:
            self.finished = machine.number + 1
        yield Bias(highest, lowest, top - bottom)
