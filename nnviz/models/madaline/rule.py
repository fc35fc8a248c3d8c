"""Madaline rule I: on a mistake, the fewest units that can mend it take a step of LMS, the cheapest to flip first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Model, Phase, State, Stop
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.batches import Batches
from nnviz.maths.dense import with_ones
from nnviz.maths.ties import exact_dot

LINKS, BIASES = WEIGHTS.of(1), BIAS.of(1)
NET_INPUTS = limits.Limit(50_000_000, Phrase("net inputs in one pass of a Madaline (rows × units)"))


@dataclass(slots=True)
class Sample(Phase):
    row: int
    x: Array  # ends in the dummy input 1


@dataclass(slots=True)
class Hidden(Phase):
    net: Array
    fires: Array


@dataclass(slots=True)
class Vote(Phase):
    votes: int
    y: int


@dataclass(slots=True)
class Compare(Phase):
    t: int


@dataclass(slots=True)
class Choose(Phase):
    chosen: Array  # the cheapest first


@dataclass(slots=True)
class Adapt(Phase):
    eta: float
    change: Array  # inputs × units, with the biases in the last row


class Madaline(Model):
    memory: Memory = {"row_order": "batches.order"}
    can_finish = True
    midpoint = 0.0
    decision_name = Phrase("deciding net input")

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        if len(data.classes) != 2 or data.train.targets.shape[1] != 1:
            raise UserError(tr("A Madaline tells two classes apart with one output. For more, use a network like mlp."))
        units, (rows, width) = settings["units"], data.train.inputs.shape
        NET_INPUTS.check(rows * units)
        self.inputs = with_ones(data.train.inputs)
        self.targets = (2 * data.train.labels - 1).tolist()
        self.weights = rng.normal(0, 0.3 / (width + 1) ** 0.5, (width + 1, units))
        # The fixed output unit gives +1 when at least this many hidden units do.
        self.quorum = {"or": 1, "majority": units // 2 + 1, "and": units}[settings["vote"]]
        self.batches = Batches(rows, 1, data.shuffle)

    @property
    def parameters(self) -> State:
        return {LINKS: self.weights[:-1], BIASES: self.weights[-1]}

    def step(self, number: int) -> Iterator[Phase]:
        row = self.batches.rows(number, self.rng).item()
        x, w = self.inputs[row], self.weights
        yield Sample(row, x)

        net = exact_dot(x, w)
        fires = net >= 0
        yield Hidden(net, fires)

        votes = int(np.count_nonzero(fires))
        y = 1 if votes >= self.quorum else -1
        yield Vote(votes, y)

        t = self.targets[row]
        yield Compare(t)
        if y == t:
            return

        needed = self.quorum - votes if t > 0 else votes - self.quorum + 1
        cost = np.where(fires == (t > 0), np.inf, np.abs(net))
        chosen = cost.argsort(kind="stable")[:needed]
        yield Choose(chosen)

        eta = self.settings["learning_rate"]
        change = np.zeros(w.shape)
        change[:, chosen] = eta * (t - net[chosen]) * x[:, None]
        w += change
        yield Adapt(eta, change)

    def decision_function(self, inputs: Array) -> Array:
        """Return the net input of the unit that has the deciding vote."""
        return np.sort(exact_dot(with_ones(inputs), self.weights))[:, [-self.quorum]]

    def predict(self, inputs: Array) -> Array:
        return np.where(self.decision_function(inputs) >= 0, 1.0, -1.0)

    def score(self, rows: Rows) -> dict[str, float]:
        right = float(np.mean(self.classify(rows.inputs) == rows.labels))
        return {"error_rate": 1 - right, "accuracy": right}

    def verdict(self) -> Stop | None:
        return None if self.error() else Stop.CONVERGED
