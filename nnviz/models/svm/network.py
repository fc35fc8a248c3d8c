"""The support vector machine's state and answers: all but its learning rule."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.limits import Limit
from nnviz.core.model import Memory, Model, State
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.caching import RowsCache
from nnviz.models.svm.kernel_functions import Gaussian, Kernel, Linear, Polynomial
from nnviz.models.svm.machine import Machine, kernel_rows

# Training time grows at least as rows², and there is a machine for each pair of classes.
ROWS = Limit(20_000, Phrase("training rows for a support vector machine"))
CLASSES = Limit(30, Phrase("classes for a support vector machine"))
_BLOCK = 250_000  # kernel values held at once while answering


def _kernel(inputs: Array, settings: Settings) -> Kernel:
    if settings["kernel"] == "linear":
        return Linear()
    gamma = settings["gamma"]
    if gamma == "scale":
        gamma = 1 / (inputs.shape[1] * float(inputs.var()) or 1)
    if settings["kernel"] == "polynomial":
        return Polynomial(gamma, settings["coef0"], settings["degree"])
    return Gaussian(gamma, inputs.mean(0))


class Machines(Model):
    """A machine for each pair of classes. They are trained in turn, and then they vote."""

    memory: Memory = {"weights": "weights", "residuals": "residuals", "finished": "finished"}
    can_finish = True
    midpoint = 0.0

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        inputs, labels = data.train.inputs, data.train.labels
        present = np.unique(labels)
        ROWS.check(len(inputs))
        CLASSES.check(len(present))
        if len(present) < 2:
            raise UserError(tr("This network needs rows of at least two classes."))
        self.kernel = _kernel(inputs, settings)
        if not np.abs(self.kernel.diagonal(inputs)).max() < 1e100:
            raise UserError(
                tr("The kernel's values are too large to compute with. Scale the data, or lower the degree.")
            )
        self.steps_per_epoch, self.penalty = 1, settings["C"]
        self.curve_rows = 500 if inputs.size < 20_000 else 200

        self.alpha = np.zeros((len(present) - 1, len(inputs)))
        self.weights, self.residuals, self._y, self._no_rise, self._no_fall = np.zeros((5, self.alpha.size))
        self.machines: list[Machine] = []
        end = 0
        for (a, first), (b, second) in combinations(enumerate(present.tolist()), 2):
            rows = np.flatnonzero((labels == first) | (labels == second))
            part, end = slice(end, end + len(rows)), end + len(rows)
            self._y[part] = self.residuals[part] = np.where(labels[rows] == second, 1, -1)
            slots = np.where(labels[rows] == second, a, b - 1) * len(inputs) + rows
            views = (whole[part] for whole in (self._y, self.weights, self.residuals, self._no_rise, self._no_fall))
            self.machines.append(Machine(len(self.machines), (first, second), rows, slots, *views))
        self._slots = np.concatenate([machine.slots for machine in self.machines])
        self._owners = np.repeat(np.arange(len(self.machines)), [len(machine.rows) for machine in self.machines])
        self._pairs = np.array([machine.classes for machine in self.machines])
        first_class, second_class = (self._pairs.T[:, :, None] == np.arange(len(data.classes))).astype(float)
        self._unopposed, self._signs = first_class.sum(0), second_class - first_class  # machines × classes
        self._rows = self._slots % len(inputs)
        self.bias, self.finished = np.zeros(len(self.machines)), 0
        self._cached: tuple[Machine, Callable[[int], tuple[Array, Array]]] | None = None
        self._scoring = RowsCache[Array]()
        self._mark_limits()

    @property
    def parameters(self) -> State:
        return {"alpha": self.alpha, "bias": self.bias}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._mark_limits()
        for machine in self.machines:
            machine.found = None

    def _mark_limits(self) -> None:
        top = np.maximum(self._y, 0) * self.penalty
        self._no_rise[...] = np.where(self.weights < top, 0, np.inf)
        self._no_fall[...] = np.where(self.weights > top - self.penalty, 0, np.inf)

    def kernel_row(self, machine: Machine) -> Callable[[int], tuple[Array, Array]]:
        if self._cached is None or self._cached[0] is not machine:
            self._cached = machine, kernel_rows(self.kernel, self.data.train.inputs[machine.rows])
        return self._cached[1]

    def room(self, machine: Machine, k: int, way: int) -> float:
        """How far row k's weight α y can go up (+1) or down (−1) with α staying between 0 and C."""
        alpha = abs(machine.weights.item(k))
        return self.penalty - alpha if machine.y.item(k) == way else alpha

    def shift(self, machine: Machine, k: int, way: int, by: float) -> None:
        y, alpha = machine.y.item(k), abs(machine.weights.item(k))
        # Exactly onto the limit, or rounding would leave the row free for ever.
        alpha = self.penalty if y == way and by >= self.penalty - alpha else alpha + way * y * by
        machine.weights[k], self.alpha.flat[machine.slots.item(k)] = alpha * y, alpha
        full, empty = np.inf if alpha >= self.penalty else 0.0, np.inf if alpha <= 0 else 0.0
        machine.no_rise[k], machine.no_fall[k] = (full, empty) if y > 0 else (empty, full)
        machine.found = None

    @property
    def support(self) -> Array:
        """The training rows that some machine uses."""
        return np.flatnonzero(self.alpha.any(0))

    def decisions(self, inputs: Array) -> Array:
        """f(x), rows × machines. A positive value speaks for the later of the machine's two classes."""
        support = self.support
        return self._weighted(inputs, support, self._weights_of(support)) + self.bias

    def _weights_of(self, rows: Array) -> Array:
        """α y, rows × machines. The rows are in order, and include every support vector."""
        used, weights = np.flatnonzero(self.weights), np.zeros((len(rows), len(self.machines)))
        weights[rows.searchsorted(self._rows[used]), self._owners[used]] = self.weights[used]
        return weights

    def _scored(self, rows: Rows) -> Iterator[tuple[Array, Array]]:
        """Decisions and labels, a block at a time. Small sets are scored often, so their kernel values are kept."""
        train = self.data.train.inputs
        if len(rows) * len(train) <= _BLOCK:
            values = self._scoring.get(rows, lambda: self.kernel(rows.inputs, train))
            yield values @ self._weights_of(np.arange(len(train))) + self.bias, rows.labels
            return
        size = 10 * _BLOCK // len(self.machines)
        for start in range(0, len(rows), size):
            yield self.decisions(rows.inputs[start : start + size]), rows.labels[start : start + size]

    def decision(self, machine: Machine, inputs: Array) -> Array:
        used = np.flatnonzero(machine.weights)
        return self._weighted(inputs, machine.rows[used], machine.weights[used]) + self.bias[machine.number]

    def _weighted(self, inputs: Array, support: Array, weights: Array) -> Array:
        vectors, size = self.kernel.right(self.data.train.inputs[support]).T, _BLOCK // max(len(support), 1) + 1
        blocks = (inputs[start : start + size] for start in range(0, max(len(inputs), 1), size))
        return np.concatenate([self.kernel.finish(self.kernel.left(block) @ vectors) @ weights for block in blocks])

    def _outputs(self, decisions: Array) -> Array:
        if len(self.data.classes) == 2:
            return decisions
        # A machine that is not yet trained has f = 0, and gives each class half a vote.
        return (self._unopposed + np.heaviside(decisions, 0.5) @ self._signs) / len(self.alpha)

    def predict(self, inputs: Array) -> Array:
        """f(x) for two classes; for more, the share of its contests that each class wins."""
        size = 10 * _BLOCK // len(self.machines)
        parts = range(0, max(len(inputs), 1), size)
        return np.concatenate([self._outputs(self.decisions(inputs[start : start + size])) for start in parts])

    def score(self, rows: Rows) -> dict[str, float]:
        hinge, right = 0.0, 0
        for decisions, labels in self._scored(rows):
            y = (labels[:, None] == self._pairs[:, 1]) * 1.0 - (labels[:, None] == self._pairs[:, 0])
            hinge += np.maximum(np.abs(y) - y * decisions, 0).sum() / len(self.alpha)
            right += int(np.count_nonzero(self.data.classify(self._outputs(decisions), self.midpoint) == labels))
        return {"loss": hinge / len(rows), "accuracy": right / len(rows)}

    def measure(self, data: Dataset) -> dict[str, float]:
        # Every edit is measured before it is accepted, so this is where one is refused.
        if not np.array_equal(self.alpha.ravel()[self._slots], np.abs(self.weights)):
            raise UserError(tr("The multipliers “alpha” are found by training, and cannot be set by hand."))
        squared_norm = self.weights @ (self._y - self.residuals)
        slack = np.maximum(self._y * (self.residuals - self.bias[self._owners]), 0).sum()
        return super().measure(data) | {
            "primal": float(squared_norm / 2 + self.penalty * slack),
            "dual": float(self.alpha.sum() - squared_norm / 2),
            "support_vectors": float(len(self.support)),
        }

    @property
    def measure_every(self) -> int:
        rows = self.alpha.shape[1]
        return 1 if rows <= 100 else 5 if rows <= 300 else self.alpha.size // 8

    def verdict(self) -> str | None:
        return "converged" if self.finished == len(self.machines) else None

    def instability(self) -> str | None:
        return tr("The kernel's values are too large to compute with. Scale the data, or lower the degree.")
