"""Sequential minimal optimisation, with the pair chosen by its second-order gain."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations
from typing import Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.limits import Limit
from nnviz.core.model import Memory, Model, Phase, State, Stop
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.batches import chunks
from nnviz.maths.caching import RowsCache
from nnviz.models.svm.kernels import make_kernel
from nnviz.models.svm.machine import LEAST_CURVATURE, BinarySVM, KernelRows
from nnviz.parts.checks.separation import inseparable_pair

# Training time grows at least as rows², and there is a machine for each pair of classes.
ROWS = Limit(50_000, Phrase("training rows for a support vector machine"))
CLASSES = Limit(30, Phrase("classes for a support vector machine"))
HARD_C = 1e9  # a hard margin has no upper limit on α; this one keeps the numbers finite where no margin exists
_BLOCK = 250_000  # kernel values held at once while answering


@dataclass(slots=True)
class Choose(Phase):
    machine: BinarySVM
    i: int
    j: int


@dataclass(slots=True)
class Solve(Phase):
    k_ij: float
    q: float  # the curvature of the dual objective
    t_best: float


@dataclass(slots=True)
class Update(Phase):
    t: float


@dataclass(slots=True)
class Bias(Phase):
    machine: BinarySVM
    i: int  # has the highest r that may rise
    j: int  # has the lowest r that may fall
    gap: float


class Check(Bias):
    """Stands in for the phases of a pair once every machine is finished."""


class SVM(Model):
    """A machine for each pair of classes. They are trained in turn, and then they vote."""

    memory: Memory = {"weights": "weights", "residuals": "residuals", "finished": "finished"}
    can_finish = True
    midpoint = 0.0
    decision_name = Phrase("f(x) or, with more than two classes, the votes with ties broken by f(x)")

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        inputs, classes = data.train.inputs, np.unique(data.train.labels).tolist()
        ROWS.check(len(inputs))
        CLASSES.check(len(classes))
        if len(classes) < 2:
            raise UserError(tr("This network needs rows of at least two classes."))
        self.kernel = make_kernel(inputs, settings)
        if not np.abs(self.kernel.diagonal(inputs)).max() < 1e100:
            raise UserError(self.instability())
        self.hard, self.linear = settings["hard_margin"], settings["kernel"] == "linear"
        if self.hard and self.linear:
            self._check_separable()
        self.steps_per_epoch = 1
        self.curve_rows = 500 if inputs.size < 20_000 else 200

        self.table = np.zeros((len(classes) - 1, len(inputs)))  # each row's α against each other class
        # These hold one machine's rows after another's. The machines have views of them.
        self.y, self.alpha, self.residuals = np.zeros((3, self.table.size))
        self.machines = list(self._make_machines(classes))
        self.bias, self.finished = np.zeros(len(self.machines)), 0
        self._slots = np.concatenate([machine.slots for machine in self.machines])
        self._owners = np.concatenate([np.full(len(machine.rows), machine.number) for machine in self.machines])
        # For each class and machine: the label y that the class has there, or 0 if it takes no part.
        self._labels = np.zeros((len(data.classes), len(self.machines)))
        for machine in self.machines:
            self._labels[list(machine.classes), machine.number] = -1, 1
        self.kernel_rows = lru_cache(1)(partial(KernelRows, self.kernel, inputs))
        self._scored_kernels, self._decided = RowsCache[Array](), RowsCache[Array]()

    def _check_separable(self) -> None:
        rows = self.data.train.thinned(1000)
        if pair := inseparable_pair(rows.inputs, rows.labels):
            message = Phrase(
                "No flat boundary separates “{one}” from “{other}”, so there is no hard margin. "
                "Use a soft margin, or another kernel."
            )
            raise UserError(tr(message, one=self.data.classes[pair[0]], other=self.data.classes[pair[1]]))

    def _make_machines(self, classes: list[int]) -> Iterator[BinarySVM]:
        labels, start = self.data.train.labels, 0
        for number, ((a, first), (b, second)) in enumerate(combinations(enumerate(classes), 2)):
            rows = np.flatnonzero((labels == first) | (labels == second))
            own = slice(start, start + len(rows))
            start = own.stop
            self.y[own] = self.residuals[own] = np.where(labels[rows] == second, 1, -1)
            yield BinarySVM(
                number=number,
                classes=(first, second),
                C=HARD_C if self.hard else self.settings["C"],
                rows=rows,
                slots=np.where(labels[rows] == second, a, b - 1) * len(labels) + rows,
                y=self.y[own],
                alpha=self.alpha[own],
                r=self.residuals[own],
            )

    def step(self, number: int) -> Iterator[Phase]:
        done = self.finished == len(self.machines)
        machine = self.machines[-1 if done else self.finished]
        if not done:
            yield from self.optimise_pair(machine)

        r = machine.r
        i, falling = machine.candidates()
        j = int(falling.argmin())
        gap = r[i] - r[j]
        if done:
            yield Check(machine, i, j, gap)

        self.bias[machine.number] = (r[i] + r[j]) / 2
        if gap < self.settings["tolerance"]:
            self.finished = machine.number + 1
        yield Bias(machine, i, j, gap)

    def optimise_pair(self, machine: BinarySVM) -> Iterator[Phase]:
        alpha, y, r, C = machine.alpha, machine.y, machine.r, machine.C
        kernel = self.kernel_rows(machine)

        i, falling = machine.candidates()
        k_i, distance = kernel.row(i), kernel.distances(i)
        # A pair raises the dual by merit² / 2.
        merit = (r[i] - falling) / distance
        j = int(merit.argmax())
        yield Choose(machine, i, j)

        # q = κ_ii + κ_jj − 2 κ_ij
        q = distance[j] ** 2
        t_best = (r[i] - r[j]) / q
        yield Solve(k_i[j], q, t_best)

        # Keep 0 ≤ α ≤ C and Σ α y = 0.
        room_i = C - alpha[i] if y[i] > 0 else alpha[i]
        room_j = alpha[j] if y[j] > 0 else C - alpha[j]
        t = min(t_best, room_i, room_j)
        alpha[i] += y[i] * t
        alpha[j] -= y[j] * t
        k_j = kernel.row(j)
        r -= t * (k_i - k_j)
        self.record(machine, i, j)
        yield Update(t)

    def record(self, machine: BinarySVM, i: int, j: int) -> None:
        """Copy two new multipliers into the table."""
        for k in i, j:
            machine.mark_limit(k)
            self.table.flat[machine.slots.item(k)] = machine.alpha.item(k)

    @property
    def parameters(self) -> State:
        return {"alpha": self.table, "bias": self.bias}

    @property
    def weights(self) -> Array:
        return self.alpha * self.y

    def is_consistent(self) -> bool:
        return self.finished <= len(self.machines)

    def restore(self, state: State) -> None:
        super().restore(state)
        self.alpha[...] = np.abs(state["weights"])
        for machine in self.machines:
            machine.mark_limits()

    # Answers

    @property
    def support(self) -> Array:
        """The training rows that some machine uses."""
        return np.flatnonzero(self.table.any(0))

    def normal(self, machine: BinarySVM) -> Array:
        """Return w = Σ α y x, which under the linear kernel is at right angles to the boundary."""
        return machine.weights @ self.data.train.inputs[machine.rows]

    def squared_norm(self, machine: BinarySVM) -> float:
        """Return ‖w‖² in the kernel's feature space."""
        return float(machine.weights @ (machine.y - machine.r))

    def results(self) -> dict[Phrase, Array | float]:
        """Return the support vectors' rows and, for two classes, w and the margin."""
        found: dict[Phrase, Array | float] = {
            Phrase("Rows that are support vectors"): self.data.train.numbers[self.support]
        }
        machine = self.machines[0]
        if len(self.machines) == 1 and self.linear:
            found[Phrase("Weight vector w")] = self.normal(machine)
        if len(self.machines) == 1 and (squared := self.squared_norm(machine)) > LEAST_CURVATURE:
            found[Phrase("Margin 2 / ‖w‖")] = 2 / squared**0.5
        return found

    def _weights_of(self, rows: Array) -> Array:
        """Return α y, rows × machines, for training rows that are in order and include every support vector."""
        used, weights = np.flatnonzero(self.alpha), np.zeros((len(rows), len(self.machines)))
        places = rows.searchsorted(self._slots[used] % self.table.shape[1])
        weights[places, self._owners[used]] = self.alpha[used] * self.y[used]
        return weights

    def _kernel_sums(self, inputs: Array, support: Array, weights: Array) -> Array:
        """Return Σ α y κ over these support vectors, for each row of inputs."""
        kernel, vectors = self.kernel, self.kernel.right(self.data.train.inputs[support]).T
        blocks = chunks(len(inputs), _BLOCK // max(len(support), 1) + 1)
        return np.concatenate([kernel.finish(kernel.left(inputs[block]) @ vectors) @ weights for block in blocks])

    def decision(self, machine: BinarySVM, inputs: Array) -> Array:
        """Return one machine's f(x) for each row. A positive value speaks for the later of its two classes."""
        used = np.flatnonzero(machine.alpha)
        return self._kernel_sums(inputs, machine.rows[used], machine.weights[used]) + self.bias[machine.number]

    def decisions(self, inputs: Array) -> Array:
        """Return f(x), rows × machines."""
        support = self.support
        return self._kernel_sums(inputs, support, self._weights_of(support)) + self.bias

    def _decisions_in(self, inputs: Array, block: slice) -> Array:
        """Return f(x) for a block of the rows. Many training rows of a lone machine need no kernel."""
        if inputs is self.data.train.inputs and len(self.machines) == 1 and len(inputs) ** 2 > _BLOCK:
            return (self.y - self.residuals)[block, None] + self.bias  # the residuals are y − Σ α y κ
        for rows in (self.data.train, self.data.test):
            if inputs is rows.inputs:  # several scores ask for the same rows
                version = self.alpha.tobytes() + self.bias.tobytes() + str(block).encode()
                return self._decided.get(rows, lambda: self.decisions(inputs[block]), version)
        return self.decisions(inputs[block])

    def _outputs(self, decisions: Array) -> Array:
        """Return f(x) for two classes. For more, return the share of its contests that each class wins."""
        if len(self.data.classes) == 2:
            return decisions
        # A machine that is not yet trained has f = 0, and gives each class half a vote.
        wins = (np.abs(self._labels).sum(1) + np.sign(decisions) @ self._labels.T) / 2
        return wins / len(self.table)

    def predict(self, inputs: Array) -> Array:
        blocks = chunks(len(inputs), 10 * _BLOCK // len(self.machines))
        return np.concatenate([self._outputs(self._decisions_in(inputs, block)) for block in blocks])

    def answer_as(self, other: Self) -> None:
        super().answer_as(other)
        self.kernel = other.kernel  # its width may depend on the rows

    def decision_function(self, inputs: Array) -> Array:
        """Return f(x) for two classes. For more, return each class's votes, plus under a third for its sum of f(x)."""
        if len(self.data.classes) == 2:
            return self.predict(inputs)
        parts = []
        for block in chunks(len(inputs), 10 * _BLOCK // len(self.machines)):
            f = self._decisions_in(inputs, block)
            total = f @ self._labels.T
            parts.append(self._outputs(f) * len(self.table) + total / (3 * (np.abs(total) + 1)))
        return np.concatenate(parts)

    def score(self, rows: Rows) -> dict[str, float]:
        train, hinge, right = self.data.train.inputs, 0.0, 0
        for block in chunks(len(rows), 10 * _BLOCK // len(self.machines)):
            if len(rows) * len(train) <= _BLOCK:  # small sets are scored often, so their kernel values are kept
                kernels = self._scored_kernels.get(rows, lambda: self.kernel(rows.inputs, train))
                f = kernels[block] @ self._weights_of(np.arange(len(train))) + self.bias
            else:
                f = self._decisions_in(rows.inputs, block)
            labels = rows.labels[block]
            y = self._labels[labels]
            hinge += np.maximum(np.abs(y) - y * f, 0).sum() / len(self.table)
            right += int(np.count_nonzero(self.data.classify(self._outputs(f), self.midpoint) == labels))
        return {"loss": hinge / len(rows), "accuracy": right / len(rows)}

    def measure(self, data: Dataset) -> dict[str, float]:
        # Every edit is measured before it is accepted, so this is where one is refused.
        if not np.array_equal(self.table.ravel()[self._slots], self.alpha):
            raise UserError(tr("The multipliers “alpha” are found by training, and cannot be set by hand."))
        squared_norm = self.weights @ (self.y - self.residuals)
        slack = np.maximum(self.y * (self.residuals - self.bias[self._owners]), 0).sum()
        return super().measure(data) | {
            "primal": float(squared_norm / 2 + (0 if self.hard else self.settings["C"] * slack)),
            "dual": float(self.table.sum() - squared_norm / 2),
            "support_vectors": float(len(self.support)),
        }

    @property
    def measure_every(self) -> int:
        rows = len(self.data.train)
        if rows <= 100:
            return 1
        return 5 if rows <= 300 else self.table.size // 8

    def verdict(self) -> Stop | None:
        return Stop.CONVERGED if self.finished == len(self.machines) else None

    def instability(self) -> str:
        return tr("The kernel's values are too large to compute with. Scale the data, or lower the degree.")
