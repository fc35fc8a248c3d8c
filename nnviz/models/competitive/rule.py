"""Winner takes all: the nearest unit silences the others, and moves towards the sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Clusters, Memory, Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.distances import squared_lengths
from nnviz.parts.one_layer.network import PrototypeLayer, Sample, learning_rate

MOST_UNITS = 100


@dataclass(slots=True)
class Measure(Phase):
    d2: Array  # the squared distances
    s: Array  # the same, plus any handicaps


@dataclass(slots=True)
class Normalise(Phase):
    """Weight vectors are scaled to length 1: all of them before the contest, or the winner's after its move."""

    units: list[int]
    old: Array  # every unit's weights
    lengths: Array


@dataclass(slots=True)
class Match(Phase):
    net: Array  # the inner products
    s: Array  # the same, less any handicaps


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
        self.normalised, self.by_product = settings["normalise"], settings["similarity"] == "inner-product"
        self.unit_inputs = self.normalised and settings["normalise_inputs"]
        if self.normalised:
            self.weights[...] = unit_length(self.weights)
        self.inputs = self.seen(self.inputs)
        self.shares = np.full(units, 1 / units)  # of the recent wins
        self.epsilon = 1 / units  # weak enough that the strongest unit survives every round
        self.variance = float(self.inputs.var(0).sum()) or 1.0  # frees the activities from the data's units

    def step(self, number: int) -> Iterator[Phase]:
        w, p = self.weights, self.shares
        settings = self.settings
        rows, x = self.sample(number)
        yield Sample(rows, x)

        if self.normalised and (stray := self.stray_units()):
            yield self.normalise(stray)

        C = settings["conscience_strength"]
        offset = x - w
        if self.by_product:
            net = w.dot(x)
            s = net - C * p if settings["conscience"] else net
            yield Match(net, s)
        else:
            d2 = np.square(offset).dot(self.ones)  # ‖x − w‖²
            s = d2 + C * p if settings["conscience"] else d2
            yield Measure(d2, s)

        if self.by_product:
            c = int(s.argmax())
            yield Compete(c)
        elif settings["competition"] == "inhibition":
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
        if self.normalised:
            yield self.normalise([c])

        if settings["conscience"]:
            B = settings["conscience_rate"]
            p *= 1 - B
            p[c] += B
            yield Conscience(p)

    def stray_units(self) -> list[int]:
        """Return the units whose weights were set by hand to a length other than 1 or 0."""
        squared = squared_lengths(self.weights)
        return np.flatnonzero((np.abs(squared - 1) > 1e-12) & (squared > 0)).tolist()

    def normalise(self, units: list[int]) -> Normalise:
        """Divide these units' weights by their lengths."""
        old = self.weights.copy()
        self.weights[units] = unit_length(old[units])
        return Normalise(units, old, np.linalg.norm(old, axis=1))

    @property
    def inhibits(self) -> bool:
        """Whether the winner is found by lateral inhibition."""
        return self.settings["competition"] == "inhibition" and not self.by_product

    def seen(self, inputs: Array) -> Array:
        """Return rows as the units get them."""
        return unit_length(inputs) if self.unit_inputs else inputs

    def winners(self, inputs: Array) -> Array:
        if not self.by_product:
            return super().winners(self.seen(inputs))
        return self.clusters(inputs).winners

    def clusters(self, inputs: Array) -> Clusters:
        inputs = self.seen(inputs)
        if not self.by_product:
            return super().clusters(inputs)
        weights = unit_length(self.weights) if self.normalised else self.weights
        winners = (inputs @ weights.T).argmax(1)
        return Clusters(winners, np.linalg.norm(inputs - weights[winners], axis=1))

    def predict(self, inputs: Array) -> Array:
        """Return the winning unit, from 0. The conscience only steers learning."""
        return self.winners(inputs)[:, None]

    def answer(self, inputs: Array) -> dict[str, Array]:
        return {tr("winning unit"): self.winners(inputs) + 1}

    def score(self, rows: Rows) -> dict[str, float]:
        found = self.clusters(rows.inputs)
        assert found.distances is not None
        dead = len(self.weights) - np.count_nonzero(np.bincount(found.winners))
        return {"quantisation_error": found.distances.mean(), "dead_units": dead}


def unit_length(vectors: Array) -> Array:
    """Return each row divided by its length. A row of zeros has no direction, and stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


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
