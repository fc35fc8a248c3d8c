"""The perceptron's weights, pocket and count of mistakes: all but its learning rule."""

from functools import cached_property
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.frozen import frozen_masks
from nnviz.core.limits import Limit
from nnviz.core.model import Memory, State
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase
from nnviz.maths.batches import Batches
from nnviz.maths.margins import Margin, novikoff_bound, signed_rows, widest_margin
from nnviz.maths.ties import level_leaders, net_inputs, settled
from nnviz.parts.threshold.network import ThresholdUnits, extended

# Each mistake costs the pocket a pass over all the rows.
POCKET_ROWS = Limit(20_000, Phrase("training rows for the pocket"))
# The exact margin is found at the start of a run, so only where that is quick.
MARGIN_WEIGHTS, MARGIN_VALUES = 100, 500_000
_MOST_EARLIER = 8
_HAND_SIZED = 20
_NO_RATE = -1.0  # matches no setting, so the next mistake starts the bound afresh


class Separator(ThresholdUnits):
    """One unit for two classes. For more, a unit each, and the largest net input wins."""

    # The bound counts from `origin`, where the rule last took over from the user, and `left` is where it left off.
    memory: Memory = {
        "row_order": "batches.order",
        "mistakes": "mistakes",
        "origin": "origin",
        "origin_rate": "origin_rate",
        "origin_mistakes": "origin_mistakes",
        "left": "left",
        "earlier": "earlier",
    }
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.signed = settings["outputs"] == "plus-minus"
        self.midpoint = 0.0 if self.signed else 0.5
        self.inputs, self.targets = extended(data.train.inputs), self.wanted(data.train)
        self.batches = Batches(len(data.train), 1, data.shuffle)
        self.weights, self.several = self.layers[0], self.sizes[1] > 1
        self._codes = np.where(np.eye(self.sizes[1]), 1.0, -1.0 if self.signed else 0.0)
        if settings["start"] == "random":
            self.weights[...] = self._random()
        if settings["pocket"]:
            POCKET_ROWS.check(len(data.train))
        self.pocket = self.weights.copy() if settings["pocket"] else None
        self.origin, self.left = self.weights.copy(), self.weights.copy()
        self.mistakes, self.origin_mistakes, self.origin_rate = 0, 0, _NO_RATE
        self.earlier = np.empty((0, *self.weights.shape))  # where earlier starts ended
        self._counted: dict[bytes, int] = {}
        self.retune(settings)

    def _random(self) -> Array:
        weights = self.rng.normal(size=self.weights.shape)
        return weights / np.linalg.norm(weights, axis=0)

    @property
    def parameters(self) -> State:
        kept = {} if self.pocket is None else {"pocket_weights": self.pocket[:-1], "pocket_bias": self.pocket[-1]}
        return super().parameters | kept

    def retune(self, settings: Settings) -> None:
        self.frozen = frozen_masks(super().parameters, settings["frozen"])
        self._free = np.ones_like(self.weights)
        self._free[:-1][self.frozen.get("weights_1", False)] = self._free[-1][self.frozen.get("bias_1", False)] = 0
        self.settings = settings

    def net(self, inputs: Array, layer: Array) -> Array:
        return level_leaders(net_inputs(inputs, layer)) if self.several else net_inputs(inputs, layer)

    def fire(self, nets: Array) -> Array:
        if self.several:
            return self._codes.take(nets.argmax(-1), 0)
        return np.sign(nets) if self.signed else super().fire(nets)

    def miss(self, target: Array, output: Array) -> Array:
        """+1 for a unit that should have fired, −1 for one that should not."""
        return np.sign(target - output)

    def correct(self, change: Array) -> Array:
        """Make and count one correction. Returns the part of it that is not frozen."""
        if self._interrupted():
            self.origin[...], self.origin_mistakes = self.weights, self.mistakes
            self.origin_rate = self.settings["learning_rate"]
            self.pocket_if_better()
        if self.frozen:
            change, self.origin_rate = change * self._free, _NO_RATE
        self.left[...] = self.weights[...] = settled(self.weights + change, np.abs(change))
        self.mistakes += 1
        return change

    def _interrupted(self) -> bool:
        """Whether the weights or the rate have been changed by hand since the last correction."""
        return self.origin_rate != self.settings["learning_rate"] or self.left.tobytes() != self.weights.tobytes()

    def wrong(self, weights: Array) -> int:
        """The training rows that the rule would correct."""
        key = weights.tobytes()
        count = self._counted.pop(key, None)
        if count is None:
            count = int(np.count_nonzero((self.fire(self.net(self.inputs, weights)) != self.targets).any(1)))
        self._counted = dict([*self._counted.items(), (key, count)][-3:])
        return count

    def best(self) -> Array:
        """The weights that answer. The pocket is empty until the first mistake."""
        if self.pocket is None or not self.mistakes or self.wrong(self.weights) < self.wrong(self.pocket):
            return self.weights
        return self.pocket

    def pocket_if_better(self) -> bool:
        if self.pocket is None or self.best() is self.pocket:
            return False
        self.pocket[...] = self.weights
        return True

    def predict(self, inputs: Array) -> Array:
        return self.fire(self.net(extended(inputs), self.best()))

    @cached_property
    def margin(self) -> Margin | None:
        """Of the training rows, with the bias as one more weight. None where they are too many."""
        size, rivals = self.weights.size, max(self.sizes[1] - 1, 1)
        if size > MARGIN_WEIGHTS or size * rivals * len(self.inputs) > MARGIN_VALUES:
            return None
        return widest_margin(signed_rows(self.inputs, self.data.train.labels, self.sizes[1]))

    def bound(self, margin: Margin | None) -> float | None:
        """The most that `mistakes` can reach if the rule is now left alone; None where the theorem is silent."""
        rate = self.settings["learning_rate"]
        if not margin or not margin.width or self.frozen or not rate:
            return None
        start, made = (self.weights, self.mistakes) if self._interrupted() else (self.origin, self.origin_mistakes)
        bound = made + novikoff_bound(margin, start.ravel() / rate)
        return float(np.floor(bound * (1 + 1e-9))) if bound < 1e18 else None

    def measure(self, data: Dataset) -> dict[str, float]:
        bound = self.bound(self.margin)
        return super().measure(data) | {"mistakes": float(self.mistakes)} | ({} if bound is None else {"bound": bound})

    @property
    def measure_every(self) -> int:
        # XOR's swing repeats every epoch, so it shows only between the ends of epochs.
        return 1 if self.steps_per_epoch <= _HAND_SIZED else self.steps_per_epoch

    def verdict(self) -> str | None:
        return None if self.wrong(self.weights) else "converged"

    def act(self, name: str, detail: Any) -> None:
        if name != "new_start":
            raise LookupError(name)
        if not self.several:
            self.earlier = np.concatenate([self.earlier, self.best()[None]])[-_MOST_EARLIER:]
        self.weights[...] = np.where(self._free, self._random(), self.weights)
        self.mistakes, self.origin_rate = 0, _NO_RATE
        self.pocket_if_better()
