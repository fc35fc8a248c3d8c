"""Hebb's rule with decay: Δw = η y x − γ w."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Phase, State
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.activations import ACTIVATIONS, Activation, with_slope
from nnviz.maths.ties import exact_dot, exact_sum, sign
from nnviz.parts.one_layer.network import NO_ROWS, OneLayer, Sample, given_by_hand

TRIALS_KEPT = 60
SMOOTH = ("sigmoid", "bipolar-sigmoid", "tanh")
_MOST_SWITCHES = 4


@dataclass(slots=True)
class Respond(Phase):
    net: Any  # one number, or under targets a column with one for each unit
    y: Any

    def of(self, unit: int) -> tuple[float, float]:
        """Return a unit's net input and output."""
        return np.ravel(self.net).item(unit), np.ravel(self.y).item(unit)


@dataclass(slots=True)
class Adapt(Phase):
    change: Array
    bias_change: Array | None

    @property
    def changes(self) -> Array:
        """The change as units × inputs, even for one unit."""
        return np.atleast_2d(self.change)


class Hebb(OneLayer):
    memory: Memory = {"row_order": "batches.order", "by_hand": "by_hand", "held": "held", "trials": "trials"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        width, innate = self.inputs.shape[1], settings["innate"]
        if innate > width:
            raise UserError(tr("There is no input {number}: the data has {count}.", number=innate, count=width))
        self.response, self.biased = settings["response"], settings["bias"]
        self.taught = self.response == "target"
        units = data.train.targets.shape[1] if self.taught else 1
        limits.PARAMETERS.check(units * width)
        self.bias = np.zeros(units)
        self.plastic = np.ones(width)  # 1 for each weight that learns
        if innate:
            self.plastic[innate - 1] = 0
            self.weights = np.tile(1 - self.plastic, (units, 1))
        elif settings["start"] == "zero":
            self.weights = np.zeros((units, width))
        else:
            self.weights = rng.normal(0, 0.1, (units, width))
        self.targets = self.wanted(data.train)
        self.is_plain = self.response in ("linear", "threshold") and not self.biased
        self.midpoint = 0.0
        self.by_hand, self.held = np.zeros(width), False
        # A few on-off inputs are stimuli, which can be switched by hand and whose latest trials are kept.
        self.switches = self.is_plain and width <= _MOST_SWITCHES and bool(np.isin(self.inputs, (0, 1)).all())
        kept = TRIALS_KEPT if self.switches else 0
        self.trials = np.zeros((kept, 2 * width + 1))  # the inputs, the output, and the weights after

    def step(self, number: int) -> Iterator[Phase]:
        w = self.weights if self.taught else self.weights[0]
        rows, x = self.sample(number)
        if self.held:
            rows, x = NO_ROWS, self.by_hand
        yield Sample(rows, x)

        net: Any
        y: Any
        if self.taught:
            net, y = self.net(x)[:, None], self.targets[rows].T
        else:
            net = float(w.dot(x)) if self.is_plain else self.net(x).item()
            y = self.respond(net)
        yield Respond(net, y)

        eta = self.settings["learning_rate"]
        gamma = self.settings["decay"]
        change = eta * y * x - gamma * w
        change *= self.plastic  # 0 if innate
        w += change
        bias_change = None
        if self.biased:  # its input is always 1
            bias_change = eta * np.ravel(y) - gamma * self.bias
            self.bias += bias_change
        if self.switches:
            self.record_trial(number, x, y)
        yield Adapt(change, bias_change)

    def wanted(self, rows: Rows) -> Array:
        """Return the rows' targets, with classes as +1 and −1."""
        return 2 * rows.targets - 1 if self.data.classes and not self.data.exact else rows.targets

    def net(self, inputs: Array) -> Array:
        """Return w · x + b for a row, or for many, with 0 where that is 0 on paper."""
        return exact_sum(exact_dot(inputs, self.weights.T), self.bias)

    def respond(self, net: Any) -> Any:
        """Return the output for a net input, or for many."""
        if self.response in ("linear", "target"):
            return net
        if self.response == "threshold":
            return 1.0 * (net >= self.settings["threshold"])
        if self.response == "sign":
            return sign(net, self.settings["at_zero"])
        return self.activation(net)

    @cached_property
    def activation(self) -> Activation:
        """The function of a smooth response."""
        return with_slope(ACTIVATIONS[self.response](), self.settings["slope"])

    @property
    def parameters(self) -> State:
        return super().parameters | ({"bias": self.bias} if self.biased else {})

    def record_trial(self, number: int, x: Array, y: float) -> None:
        """Keep the trial for the Trials panel."""
        trial = [*x.tolist(), y, *self.weights[0].tolist()]
        self.trials[number % TRIALS_KEPT] = trial

    @property
    def measure_every(self) -> int:
        return 1 if self.switches and self.steps_per_epoch <= 100 else super().measure_every

    def predict(self, inputs: Array) -> Array:
        return self.respond(inputs @ self.weights.T if self.is_plain else self.net(inputs))

    def answer(self, inputs: Array) -> dict[str, Array] | None:
        return None if self.taught else {tr("output"): self.predict(inputs)[:, 0]}

    def score(self, rows: Rows) -> dict[str, float]:
        scores = {"response": np.square(self.predict(rows.inputs)).mean()}
        if self.taught and self.data.classes:
            scores["accuracy"] = (self.classify(rows.inputs) == rows.labels).mean()
        return scores

    def measure(self, data: Dataset) -> dict[str, float]:
        return super().measure(data) | {"weight_length": float(np.linalg.norm(self.weights * self.plastic))}

    def instability(self) -> str:
        return tr("Hebb's rule has no limit of its own: the weights grow until they overflow. Oja's rule cures this.")

    def act(self, name: str, detail: Any) -> None:
        """Hold these inputs in every trial from now on, or with None go back to the table's rows."""
        if name != "hold" or self.taught:
            super().act(name, detail)
        if detail is not None:
            self.by_hand = given_by_hand(detail, len(self.by_hand))
        self.held = detail is not None
