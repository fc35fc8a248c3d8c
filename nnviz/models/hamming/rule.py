"""A layer that counts the matches with each exemplar, and then Maxnet, in which the units inhibit one another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.edits import Act
from nnviz.core.errors import UserError
from nnviz.core.limits import Limit
from nnviz.core.model import Clusters, Memory, Model, Phase, State, Stop
from nnviz.core.picks import WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.binary import Bits
from nnviz.maths.ties import snap_to_zero
from nnviz.parts.patterns import damaged, edited, pattern_name

INPUTS = Limit(4096, Phrase("inputs of a Hamming network"))


@dataclass(slots=True)
class Probe(Phase):
    x: Array


@dataclass(slots=True)
class Match(Phase):
    scores: Array


@dataclass(slots=True)
class Inhibit(Phase):
    net: Array


@dataclass(slots=True)
class Rectify(Phase):
    a: Array


def inhibited(a: Array, epsilon: float) -> Array:
    """Return each activity less ε times the sum of all the others."""
    return snap_to_zero(a - epsilon * (a.sum() - a), a)


def is_decided(a: Array) -> bool:
    """Return whether the units that are still active, if any, are all equal. No round can then part them."""
    return not np.any((a > 0) & (a < a.max()))


class Hamming(Model):
    memory: Memory = {name: name for name in ("probe", "first", "activities", "matched", "rounds")}
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.size = len(data.features)
        INPUTS.check(self.size)
        self.bits = Bits(data)
        self.exemplars = np.where(self.bits.train[: settings["patterns"]], 1.0, -1.0)
        self.weights = self.exemplars.T / 2
        self.alone = not len(self.exemplars)  # Maxnet by itself, from given activities
        if self.alone and not settings["activities"]:
            raise UserError(tr("With no exemplars, Maxnet needs “activities” to start from."))
        self.probe = self._first_probe()
        # The activities before the first round, and now.
        self.first = np.array(settings["activities"], float) if self.alone else np.zeros(len(self.exemplars))
        self.activities = self.first.copy()
        self.matched, self.rounds, self.steps_per_epoch = self.alone, 0, 1

    @property
    def parameters(self) -> State:
        return {WEIGHTS: self.weights}

    def step(self, number: int) -> Iterator[Phase]:
        return self.compete() if self.matched else self.match()

    def match(self) -> Iterator[Phase]:
        x, n = self.probe, self.size
        yield Probe(x)

        scores = x.dot(self.weights) + n / 2
        self.first, self.activities, self.matched = scores, scores.copy(), True
        yield Match(scores)

    def compete(self) -> Iterator[Phase]:
        net = inhibited(self.activities, self.settings["epsilon"])
        yield Inhibit(net)

        self.activities = np.maximum(net, 0)
        self.rounds += 1
        yield Rectify(self.activities)

    def verdict(self) -> Stop | None:
        return Stop.CONVERGED if self.matched and is_decided(self.activities) else None

    def score(self, rows: Rows) -> dict[str, float]:
        a = self.activities
        return {"active": float(np.count_nonzero(a > 0) if self.matched else len(a)), "largest": float(a.max())}

    def measure(self, data: Dataset) -> dict[str, float]:
        return self.score(data.train)

    def predict(self, inputs: Array) -> Array:
        """Return each row's matching scores."""
        if self.alone:
            raise UserError(tr("Maxnet alone has no exemplars to compare a row with."))
        return np.where(self.bits.of(inputs), 1.0, -1.0) @ self.weights + self.size / 2

    def clusters(self, inputs: Array) -> Clusters | None:
        return None if self.alone else Clusters(self.predict(inputs).argmax(1))

    def answer(self, inputs: Array) -> dict[str, Array]:
        scores, names = self.predict(inputs), [pattern_name(self.data, j) for j in range(len(self.exemplars))]
        return {tr("nearest exemplar"): np.array(names)[scores.argmax(1)], tr("matching score"): scores.max(1)}

    def _first_probe(self) -> Array:
        if self.alone:
            return np.ones(self.size)
        if not (given := self.settings["probe"]):
            exemplar = self.exemplars[min(self.settings["cue"], len(self.exemplars)) - 1]
            return damaged(exemplar, self.settings["damage"], self.rng)
        if len(given) != self.size or {0, -1} <= set(given):
            message = Phrase("“probe” needs {count} values: either 1s and −1s, or 1s and 0s.")
            raise UserError(tr(message, count=self.size))
        return np.where(np.array(given) > 0, 1.0, -1.0)

    def act(self, name: str, detail: Any) -> None:
        self.probe = edited(self.probe, self.exemplars, Act(name, detail), self.settings["damage"], self.rng)
        if not self.alone:
            self.first, self.activities = np.zeros((2, len(self.exemplars)))
            self.matched, self.rounds = False, 0
