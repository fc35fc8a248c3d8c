"""One layer of units that is shown one row at a time: what competitive and Hebbian networks share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError
from nnviz.core.model import Clusters, Memory, Model, Phase, State
from nnviz.core.settings import Number, Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.batches import Batches
from nnviz.maths.distances import nearest

RATE = Number(
    "learning_rate",
    Phrase("Learning rate η₀"),
    0.1,
    Phrase("The share of the way to the sample that the winner moves, before any decay."),
    low=0,
    high=1,
    usual=(0.01, 0.03, 0.1, 0.3, 0.5, 1),
    live=True,
    basic=True,
)
HALVED_AFTER = Number(
    "halved_after",
    Phrase("Rate halved at τ"),
    0,
    Phrase("After t samples the rate is η₀ / (1 + t/τ), so it has halved after τ samples. 0 keeps it constant."),
    low=0,
    high=1e9,
    whole=True,
    usual=(100, 300, 1000, 3000, 10000),
    named={0: Phrase("Never")},
    live=True,
)
NO_ROWS = np.empty(0, int)


@dataclass(slots=True)
class Sample(Phase):
    rows: Array  # the places of the training rows; NO_ROWS where `x` was set by hand
    x: Array


def learning_rate(settings: Settings, t: int) -> float:
    """Return the rate after t samples."""
    eta_0, tau = settings["learning_rate"], settings["halved_after"]
    return eta_0 / (1 + t / tau) if tau else eta_0


def units_given(key: str, parameters: Mapping[str, Array]) -> Settings:
    """Return the setting `key` with one unit for each row of the given weights, if there are any."""
    weights = parameters.get("weights")
    return {key: len(weights)} if weights is not None and weights.ndim == 2 else {}


def given_by_hand(detail: Any, width: int) -> Array:
    """Check and return the inputs in an `Act`, which may have come from a file."""
    fits = isinstance(detail, list) and all(isinstance(value, int | float) and 0 <= value <= 1 for value in detail)
    if not fits or len(detail) != width:
        raise UserError(tr("An input given by hand should be {count} numbers from 0 to 1.", count=width))
    return np.array(detail, dtype=float)


class OneLayer(Model):
    """Holds one matrix of weights, and deals out the training rows."""

    memory: Memory = {"row_order": "batches.order"}
    weights: Array  # units × inputs

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.inputs = data.train.inputs
        self.batches = Batches(len(self.inputs), 1, data.shuffle)

    @property
    def parameters(self) -> State:
        return {"weights": self.weights}

    @property
    def measure_every(self) -> int:
        return min(self.steps_per_epoch, 2000)

    def sample(self, number: int) -> tuple[Array, Array]:
        """Return the step's row and inputs."""
        rows = self.batches.rows(number, self.rng)
        return rows, self.inputs[rows.item()]


class PrototypeLayer(OneLayer):
    """Has units whose weights are points among the rows. The nearest wins."""

    def start_from(self, weights: Array) -> None:
        """Take these as the first weights."""
        # In Fortran order, NumPy's inner loops run along the many units and not the few inputs.
        self.weights = np.asfortranarray(weights, dtype=float)
        units, width = weights.shape
        self.ones = np.ones(width)  # a dot product with these sums each row in half the time of `sum`
        self.curve_rows = int(np.clip(3e7 / (units * (width + 24)), 50, 1000))

    def random_weights(self, count: int, start: str) -> Array:
        """Draw weights on rows, huddled at their mean, beyond a corner of them, or anywhere in their range."""
        inputs = self.inputs
        limits.PARAMETERS.check(count * inputs.shape[1])
        if start == "samples":
            return inputs[self.rng.choice(len(inputs), count, replace=count > len(inputs))]
        span = np.ptp(inputs, axis=0)
        shares = self.rng.random((inputs.shape[1], count)).T
        if start == "centre":
            return inputs.mean(0) + span * (shares - 0.5) / 10
        if start == "corner":
            return inputs.min(0) + span * (shares / 8 - 0.1)
        return inputs.min(0) + span * shares

    def winners(self, inputs: Array) -> Array:
        """Return the nearest unit to each row."""
        found = nearest(inputs, self.weights)
        if len(lost := np.flatnonzero(~np.isfinite(found.squared))):
            raise UserError(tr("Row {row} is too far from the training data to compute an answer.", row=lost[0] + 1))
        return found.winners

    def clusters(self, inputs: Array) -> Clusters:
        found = nearest(inputs, self.weights)
        return Clusters(found.winners, np.sqrt(found.squared))
