"""Hebb's rule with decay: Δw = η y x − γ w."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.parts.one_layer.network import NO_ROWS, OneLayer, Sample, given_by_hand

TRIALS_KEPT = 60
_MOST_SWITCHES = 4


@dataclass(slots=True)
class Respond(Phase):
    net: float
    y: float


@dataclass(slots=True)
class Adapt(Phase):
    change: Array


class Hebb(OneLayer):
    memory: Memory = {"row_order": "batches.order", "by_hand": "by_hand", "held": "held", "trials": "trials"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        width, innate = self.inputs.shape[1], settings["innate"]
        if innate > width:
            raise UserError(tr("There is no input {number}: the data has {count}.", number=innate, count=width))
        self.plastic = np.ones(width)  # 1 for each weight that learns
        if innate:
            self.plastic[innate - 1] = 0
            self.weights = 1 - self.plastic[None]
        else:
            self.weights = rng.normal(0, 0.1, (1, width))
        self.by_hand, self.held = np.zeros(width), False
        # A few on-off inputs are stimuli, which can be switched by hand and whose latest trials are kept.
        self.switches = width <= _MOST_SWITCHES and bool(np.isin(self.inputs, (0, 1)).all())
        kept = TRIALS_KEPT if self.switches else 0
        self.trials = np.zeros((kept, 2 * width + 1))  # the inputs, the output, and the weights after

    def step(self, number: int) -> Iterator[Phase]:
        w = self.weights[0]
        rows, x = self.sample(number)
        if self.held:
            rows, x = NO_ROWS, self.by_hand
        yield Sample(rows, x)

        net = float(w.dot(x))
        y = self.respond(net)
        yield Respond(net, y)

        eta = self.settings["learning_rate"]
        gamma = self.settings["decay"]
        change = eta * y * x - gamma * w
        change *= self.plastic  # 0 if innate
        w += change
        if self.switches:
            self.record_trial(number, x, y)
        yield Adapt(change)

    def respond(self, net: Any) -> Any:
        """Return the output for a net input, or for many."""
        if self.settings["response"] == "linear":
            return net
        return 1.0 * (net >= self.settings["threshold"])

    def record_trial(self, number: int, x: Array, y: float) -> None:
        """Keep the trial for the Trials panel."""
        trial = [*x.tolist(), y, *self.weights[0].tolist()]
        self.trials[number % TRIALS_KEPT] = trial

    @property
    def measure_every(self) -> int:
        return 1 if self.switches and self.steps_per_epoch <= 100 else super().measure_every

    def predict(self, inputs: Array) -> Array:
        return self.respond(inputs @ self.weights.T)

    def answer(self, inputs: Array) -> dict[str, Array]:
        return {tr("output"): self.predict(inputs)[:, 0]}

    def score(self, rows: Rows) -> dict[str, float]:
        return {"response": np.square(self.predict(rows.inputs)).mean()}

    def measure(self, data: Dataset) -> dict[str, float]:
        return super().measure(data) | {"weight_length": float(np.linalg.norm(self.weights * self.plastic))}

    def instability(self) -> str:
        return tr("Hebb's rule has no limit of its own: the weights grow until they overflow. Oja's rule cures this.")

    def act(self, name: str, detail: Any) -> None:
        """Hold these inputs in every trial from now on, or with None go back to the table's rows."""
        if name != "hold":
            super().act(name, detail)
        if detail is not None:
            self.by_hand = given_by_hand(detail, len(self.by_hand))
        self.held = detail is not None
