"""The perceptron's error-correction rule: Δw = η (y − ŷ) x."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.frozen import frozen_masks
from nnviz.core.limits import Limit
from nnviz.core.model import Memory, Phase, State, Stop, held_by
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.batches import Batches
from nnviz.maths.dense import with_ones
from nnviz.maths.margins import Margin, signed_rows, widest_margin
from nnviz.maths.ties import HEIGHT_AT_ZERO, exact_dot, exact_sum, sign, snap_to_max
from nnviz.models.perceptron.mistakes import NO_RATE, MistakeCounter
from nnviz.parts.threshold.network import Forward, Sample, ThresholdUnits

# Each mistake costs the pocket a pass over all the rows.
POCKET_ROWS = Limit(20_000, Phrase("training rows for the pocket"))
DUAL_ROWS = Limit(2000, Phrase("training rows for the dual form"))
# The exact margin is found at the start of a run, so only where that is quick.
MARGIN_WEIGHTS, MARGIN_VALUES = 100, 500_000
_DERIVED = Phrase("In the dual form the weights follow from “alpha”, so they cannot be set or frozen by hand.")
_MOST_EARLIER = 8
_HAND_SIZED = 20


@dataclass(slots=True)
class Compare(Phase):
    error: Array  # positive for a unit that should have fired, negative for one that should not


@dataclass(slots=True)
class Update(Phase):
    change: Array | None  # None where the row is right


@dataclass(slots=True)
class Pocket(Phase):
    """Holds how many rows the new weights and the pocket's got wrong. They are counted only after a mistake."""

    new: int = 0
    held: int = 0


class Perceptron(ThresholdUnits):
    """One unit for two classes. Of several units the largest net input wins, unless they are independent."""

    memory: Memory = {"row_order": "batches.order", **held_by("counter", MistakeCounter.memory), "earlier": "earlier"}
    resizable = ("earlier",)
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.signed = settings["outputs"] == "plus-minus"
        self.midpoint = 0.0 if self.signed else 0.5
        self.several = self.sizes[1] > 1
        self.competing = self.several and not settings["independent"]
        self.difference = self.signed and settings["error"] == "difference"
        self.dead_zone, self.at_zero = settings["dead_zone"], settings["at_zero"]
        self.dual = settings["form"] == "dual"
        self._check_variant()
        self._height_at_zero = np.array(HEIGHT_AT_ZERO[self.at_zero])
        self._undecided = self.at_zero == "undecided"
        if self.dual:
            self.alpha, self.gram = np.zeros(len(data.train)), data.train.inputs @ data.train.inputs.T
        self.inputs, self.targets = with_ones(data.train.inputs), self.wanted(data.train)
        self.batches = Batches(len(data.train), 1, data.shuffle)
        self.weights = self.layers[0]
        if settings["start"] == "random":
            self.weights[...] = self._random_weights()
        if settings["pocket"]:
            POCKET_ROWS.check(len(data.train))
        self.pocket = self.weights.copy() if settings["pocket"] else None
        self.counter = MistakeCounter(self.weights)
        self.earlier = np.empty((0, *self.weights.shape))  # where earlier starts ended
        self._one_hot = np.where(np.eye(self.sizes[1]), 1.0, self.silent)
        self._count_wrong = lru_cache(3)(self._count_wrong_anew)
        self.retune(settings)

    def _check_variant(self) -> None:
        """Refuse settings that do not go together."""
        settings = self.settings
        if not self.signed and (self.dead_zone or self.at_zero == "undecided"):
            raise UserError(tr("A unit can be undecided, or have a dead zone, only with outputs of −1 and +1."))
        if self.competing and self.data.coded:
            raise UserError(tr("These targets need independent outputs, since they do not have one 1 in each row."))
        if self.competing and self.dead_zone:
            raise UserError(tr("With several output units, a dead zone needs independent outputs."))
        if self.dual:
            DUAL_ROWS.check(len(self.data.train))
            if self.several or not self.signed or settings["start"] != "zero":
                raise UserError(tr("The dual form needs two classes, outputs of −1 and +1, and a start from zero."))

    def step(self, number: int) -> Iterator[Phase]:
        w, eta = self.weights, self.settings["learning_rate"]
        row = self.batches.rows(number, self.rng).item()
        x, y = self.inputs[row], self.targets[row]
        yield Sample(row)

        # x ends in 1, and w ends in −θ.
        net = self.dual_net(row) if self.dual else exact_dot(x, w)
        y_hat = self.fire(net)
        yield Forward(1, net, y_hat)

        e = y - y_hat
        if self.signed and not self.difference:
            e = np.sign(e)
        yield Compare(e)

        wrong = any(e.tolist())
        change = None
        if wrong:
            change = eta * e * x[:, None]
            if self.frozen:
                change *= self.free
            new = exact_sum(w, change)  # w + Δw
            self.count_mistake(new)
            w[...] = new
            if self.dual:  # which keeps w = Σ α y x
                self.alpha[row] += eta * abs(e.item())
        yield Update(change)

        if self.pocket is not None:
            yield self.update_pocket() if wrong else Pocket()

    def dual_net(self, row: int) -> Array:
        """Return Σ α y G + b for a training row."""
        return exact_dot(with_ones(self.gram[row]), np.vstack([self.alpha[:, None] * self.targets, self.weights[-1]]))

    def fire(self, nets: Array) -> Array:
        """Return the outputs for these net inputs."""
        if self.competing:  # only the strongest fires
            winner = snap_to_max(nets).argmax(-1)
            return self._one_hot.take(winner, 0)
        if not self.signed:
            return np.heaviside(nets, self._height_at_zero)
        if self.dead_zone:
            return np.where(exact_sum(np.abs(nets), np.array(-self.dead_zone)) > 0, np.sign(nets), 0.0)
        return np.sign(nets) if self._undecided else sign(nets, self.at_zero)

    @property
    def step_size(self) -> float:
        """The share of a row that a correction adds, where the output is not undecided."""
        return self.settings["learning_rate"] * (2 if self.difference else 1)

    @property
    def has_bound(self) -> bool:
        """Whether Novikoff's argument covers this variant: one weight vector, equal corrections and no dead zone."""
        uneven = self.difference and self._undecided and not self.competing
        return not (uneven or self.dead_zone or self.several != self.competing)

    def update_pocket(self) -> Pocket:
        """Pocket the weights if they get fewer rows wrong."""
        assert self.pocket is not None
        new = self.count_wrong(self.weights)
        held = self.count_wrong(self.pocket)
        if new < held:
            self.pocket[...] = self.weights
        return Pocket(new, held)

    def count_mistake(self, new: Array) -> None:
        """Count a mistake that leads to the `new` weights."""
        rate = NO_RATE if self.frozen else self.step_size
        # Weights that were set by hand get their chance at the pocket before they are corrected.
        if self.pocket is not None and (self.frozen or self.counter.is_interrupted(self.weights, rate)):
            self.pocket[...] = self.best()
        self.counter.count(self.weights, new, rate)

    def count_wrong(self, weights: Array) -> int:
        """Return how many training rows these weights get wrong."""
        return self._count_wrong(weights.tobytes())

    def _count_wrong_anew(self, weights: bytes) -> int:
        outputs = self.fire(exact_dot(self.inputs, np.frombuffer(weights).reshape(self.weights.shape)))
        return int(np.count_nonzero((outputs != self.targets).any(1)))

    def best(self) -> Array:
        """Return the weights that answer. The pocket is empty until the first mistake."""
        if self.pocket is None or not self.counter.mistakes:
            return self.weights
        return min(self.pocket, self.weights, key=self.count_wrong)

    @property
    def parameters(self) -> State:
        parameters = super().parameters
        if self.dual:
            parameters["alpha"] = self.alpha
        if self.pocket is not None:
            parameters |= {"pocket_weights": self.pocket[:-1], "pocket_bias": self.pocket[-1]}
        return parameters

    def derive_from(self, given: Collection[str]) -> None:
        if "alpha" in given and WEIGHTS.of(1) not in given:
            self.weights[:-1] = self._dual_weights()

    def _dual_weights(self) -> Array:
        return self.inputs[:, :-1].T @ (self.alpha[:, None] * self.targets)

    def retune(self, settings: Settings) -> None:
        self.frozen = frozen_masks(super().parameters, settings["frozen"])
        if self.dual and np.any(self.frozen.get(WEIGHTS.of(1), False)):
            raise UserError(tr(_DERIVED))
        self.free = np.ones_like(self.weights)  # 0 where frozen
        self.free[:-1][self.frozen.get(WEIGHTS.of(1), False)] = 0
        self.free[-1][self.frozen.get(BIAS.of(1), False)] = 0
        self.settings = settings

    def predict(self, inputs: Array) -> Array:
        return self.fire(exact_dot(with_ones(inputs), self.best()))

    def score(self, rows: Rows) -> dict[str, float]:
        if self.several == self.competing and not self.dead_zone:
            return super().score(rows)
        accuracy = float((self.predict(rows.inputs) == self.wanted(rows)).all(1).mean())
        return {"error_rate": 1 - accuracy, "accuracy": accuracy}

    def answer_as(self, other: Self) -> None:
        self.dual = False  # the other's multipliers belong to its own rows
        super().answer_as(other)
        self.weights[...] = other.best()

    def decision_function(self, inputs: Array) -> Array:
        nets = exact_dot(with_ones(inputs), self.best())
        if self.data.coded:  # a class scores each unit's net input, with the sign of that unit's bit
            return nets @ np.array(list(product((-1, 1), repeat=self.sizes[1]))).T
        return nets

    @cached_property
    def margin(self) -> Margin | None:
        """The widest margin of the training rows, with the bias as one more weight. None if it is not found."""
        if self.several != self.competing:
            return None
        size, rivals = self.weights.size, max(self.sizes[1] - 1, 1)
        if size > MARGIN_WEIGHTS or size * rivals * len(self.inputs) > MARGIN_VALUES:
            return None
        return widest_margin(signed_rows(self.inputs, self.data.train.labels, self.sizes[1]))

    def bound(self, margin: Margin | None) -> float | None:
        """Return the most mistakes in all if the rule is now left alone, or None where the theorem is silent."""
        rate = self.step_size
        if not margin or not margin.width or self.frozen or not rate or not self.has_bound:
            return None
        return self.counter.bound(margin, self.weights, rate)

    def measure(self, data: Dataset) -> dict[str, float]:
        # Every edit is measured before it is accepted, so this is where one is refused.
        if self.dual and not np.allclose(self.weights[:-1], self._dual_weights(), atol=1e-9 * (1 + self.alpha.sum())):
            raise UserError(tr(_DERIVED))
        metrics = super().measure(data) | {"mistakes": float(self.counter.mistakes)}
        if (bound := self.bound(self.margin)) is not None:
            metrics["bound"] = bound
        return metrics

    @property
    def measure_every(self) -> int:
        # XOR's swing repeats every epoch, so it shows only between the ends of epochs.
        return 1 if self.steps_per_epoch <= _HAND_SIZED else self.steps_per_epoch

    def verdict(self) -> Stop | None:
        return None if self.count_wrong(self.weights) else Stop.CONVERGED

    def results(self) -> dict[Phrase, Array | float]:
        """Return the Gram matrix of a hand-sized problem in the dual form."""
        return {Phrase("Gram matrix"): self.gram} if self.dual and len(self.gram) <= 8 else {}

    def is_consistent(self) -> bool:
        return self.earlier.shape[1:] == self.weights.shape

    def act(self, name: str, detail: Any) -> None:
        if name != "new_start" or self.dual:
            raise LookupError(name)
        if not self.several:
            self.earlier = np.concatenate([self.earlier, self.best()[None]])[-_MOST_EARLIER:]
        self.weights[...] = np.where(self.free, self._random_weights(), self.weights)
        self.counter.mistakes, self.counter.origin_rate = 0, NO_RATE
        if self.pocket is not None:
            self.pocket[...] = self.weights

    def _random_weights(self) -> Array:
        weights = self.rng.normal(size=self.weights.shape)
        return weights / np.linalg.norm(weights, axis=0)
