"""The perceptron's error-correction rule: Δw = η (y − ŷ) x."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.frozen import frozen_masks
from nnviz.core.limits import Limit
from nnviz.core.model import Memory, Phase, State, Stop, held_by
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase
from nnviz.maths.batches import Batches
from nnviz.maths.margins import Margin, signed_rows, widest_margin
from nnviz.maths.ties import exact_dot, exact_sum, snap_to_max
from nnviz.models.perceptron.mistakes import NO_RATE, MistakeCounter
from nnviz.parts.threshold.network import Forward, Sample, ThresholdUnits, extended

# Each mistake costs the pocket a pass over all the rows.
POCKET_ROWS = Limit(20_000, Phrase("training rows for the pocket"))
# The exact margin is found at the start of a run, so only where that is quick.
MARGIN_WEIGHTS, MARGIN_VALUES = 100, 500_000
_MOST_EARLIER = 8
_HAND_SIZED = 20


@dataclass(slots=True)
class Compare(Phase):
    error: Array  # +1 for a unit that should have fired, −1 for one that should not


@dataclass(slots=True)
class Update(Phase):
    change: Array | None  # None where the row is right


@dataclass(slots=True)
class Pocket(Phase):
    """Holds how many rows the new weights and the pocket's got wrong. They are counted only after a mistake."""

    new: int = 0
    held: int = 0


class Perceptron(ThresholdUnits):
    """One unit for two classes. For more, each has a unit, and the largest net input wins."""

    memory: Memory = {"row_order": "batches.order", **held_by("counter", MistakeCounter.memory), "earlier": "earlier"}
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.signed = settings["outputs"] == "plus-minus"
        self.midpoint = 0.0 if self.signed else 0.5
        self.several = self.sizes[1] > 1
        self.inputs, self.targets = extended(data.train.inputs), self.wanted(data.train)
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

    def step(self, number: int) -> Iterator[Phase]:
        w, eta = self.weights, self.settings["learning_rate"]
        row = self.batches.rows(number, self.rng).item()
        x, y = self.inputs[row], self.targets[row]
        yield Sample(row)

        # x ends in 1, and w ends in −θ.
        net = exact_dot(x, w)
        y_hat = self.fire(net)
        yield Forward(1, net, y_hat)

        e = np.sign(y - y_hat)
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
        yield Update(change)

        if self.pocket is not None:
            yield self.update_pocket() if wrong else Pocket()

    def fire(self, nets: Array) -> Array:
        """Return the outputs for these net inputs."""
        if self.several:  # only the strongest fires
            winner = snap_to_max(nets).argmax(-1)
            return self._one_hot.take(winner, 0)
        if self.signed:
            return np.sign(nets)
        return super().fire(nets)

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
        rate = NO_RATE if self.frozen else self.settings["learning_rate"]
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
        if self.pocket is None:
            return super().parameters
        return super().parameters | {"pocket_weights": self.pocket[:-1], "pocket_bias": self.pocket[-1]}

    def retune(self, settings: Settings) -> None:
        self.frozen = frozen_masks(super().parameters, settings["frozen"])
        self.free = np.ones_like(self.weights)  # 0 where frozen
        self.free[:-1][self.frozen.get(WEIGHTS.of(1), False)] = 0
        self.free[-1][self.frozen.get(BIAS.of(1), False)] = 0
        self.settings = settings

    def predict(self, inputs: Array) -> Array:
        return self.fire(self.decision_function(inputs))

    def answer_as(self, other: Self) -> None:
        super().answer_as(other)
        self.weights[...] = other.best()

    def decision_function(self, inputs: Array) -> Array:
        return exact_dot(extended(inputs), self.best())

    @cached_property
    def margin(self) -> Margin | None:
        """The widest margin of the training rows, with the bias as one more weight. None if they are too many."""
        size, rivals = self.weights.size, max(self.sizes[1] - 1, 1)
        if size > MARGIN_WEIGHTS or size * rivals * len(self.inputs) > MARGIN_VALUES:
            return None
        return widest_margin(signed_rows(self.inputs, self.data.train.labels, self.sizes[1]))

    def bound(self, margin: Margin | None) -> float | None:
        """Return the most mistakes in all if the rule is now left alone, or None where the theorem is silent."""
        rate = self.settings["learning_rate"]
        if not margin or not margin.width or self.frozen or not rate:
            return None
        return self.counter.bound(margin, self.weights, rate)

    def measure(self, data: Dataset) -> dict[str, float]:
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

    def act(self, name: str, detail: Any) -> None:
        if name != "new_start":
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
