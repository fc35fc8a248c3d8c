"""Winner takes all: the nearest unit silences the others, and moves towards the sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Memory, Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.distances import nearest
from nnviz.parts.one_layer.network import PrototypeLayer, Sample, learning_rate

MOST_UNITS = 100


@dataclass(slots=True)
class Measure(Phase):
    d2: Array  # the squared distances
    s: Array  # the same, plus any handicaps


@dataclass(slots=True)
class Compete(Phase):
    c: int


@dataclass(slots=True)
class Inhibit(Compete):
    rounds: list[list[float]]  # the activities at the start and after each round


@dataclass(slots=True)
class Adapt(Phase):
    eta: float
    change: Array  # of the winner's weights


@dataclass(slots=True)
class Conscience(Phase):
    p: Array


class Competitive(PrototypeLayer):
    memory: Memory = {"row_order": "batches.order", "shares": "shares"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        units = settings["units"]
        self.start_from(self.random_weights(units, settings["start"]))
        self.shares = np.full(units, 1 / units)  # of the recent wins
        self.epsilon = 1 / units  # weak enough that the strongest unit survives every round
        self.variance = float(self.inputs.var(0).sum()) or 1.0  # frees the activities from the data's units

    def step(self, number: int) -> Iterator[Phase]:
        w, p = self.weights, self.shares
        settings = self.settings
        rows, x = self.sample(number)
        yield Sample(rows, x)

        # d² = ‖x − w‖² for each unit
        offset = x - w
        d2 = np.square(offset).dot(self.ones)
        s = d2
        if settings["conscience"]:
            C = settings["conscience_strength"]
            s = d2 + C * p
        yield Measure(d2, s)

        if settings["competition"] == "inhibition":
            V = self.variance
            a = [V / (V + s_j) for s_j in s.tolist()]
            rounds = inhibit(a, self.epsilon)
            c = rounds[-1].index(max(rounds[-1]))
            yield Inhibit(c, rounds)
        else:
            c = int(s.argmin())
            yield Compete(c)

        eta = learning_rate(settings, number)
        change = eta * offset[c]
        w[c] += change
        yield Adapt(eta, change)

        if settings["conscience"]:
            B = settings["conscience_rate"]
            p *= 1 - B
            p[c] += B
            yield Conscience(p)

    def predict(self, inputs: Array) -> Array:
        """Return the nearest unit, from 0. The conscience only steers learning."""
        return self.winners(inputs)[:, None]

    def answer(self, inputs: Array) -> dict[str, Array]:
        return {tr("winning unit"): self.winners(inputs) + 1}

    def score(self, rows: Rows) -> dict[str, float]:
        found = nearest(rows.inputs, self.weights)
        dead = len(self.weights) - np.count_nonzero(np.bincount(found.winners))
        return {"quantisation_error": np.sqrt(found.squared).mean(), "dead_units": dead}


def inhibit(a: list[float], epsilon: float) -> list[list[float]]:
    """Return the activities in each round of Lippmann's MAXNET."""
    rounds = [a]  # lists beat arrays at these sizes
    leader = a.index(max(a))  # no round changes their order
    # Go on while some unit is neither silent nor in the lead.
    while a.count(0.0) + a.count(a[leader]) < len(a):
        total = sum(a)
        a = [a_j - epsilon * (total - a_j) for a_j in a]
        a = [a_j if a_j > 0 else 0.0 for a_j in a]
        if a == rounds[-1]:  # too faint to move the sum
            break
        rounds.append(a)
    return rounds
