"""Hebbian storage, a pair a step. Recall then goes to and fro between two layers, or once through a linear one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.edits import Act
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Model, Phase, State, Stop
from nnviz.core.picks import WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.ties import exact_dot
from nnviz.models.bam.pairs import Pairs
from nnviz.parts.patterns import damaged, edited


@dataclass(slots=True)
class Pair(Phase):
    number: int
    x: Array
    y: Array


@dataclass(slots=True)
class Store(Phase):
    change: Array


@dataclass(slots=True)
class Field(Phase):
    forward: bool  # from x to y
    h: Array


@dataclass(slots=True)
class Flip(Phase):
    s: Array


@dataclass(slots=True)
class Cue(Phase):
    x: Array


@dataclass(slots=True)
class Output(Phase):
    y: Array


def signs(h: Array, old: Array) -> Array:
    """Return the sign of each field. A unit whose field is 0 keeps its state."""
    return np.where(h == 0, old, np.sign(h))


def energy(w: Array, x: Array, y: Array) -> float:
    """Return E = −xᵀ W y."""
    return float(-x.dot(w).dot(y)) + 0.0


class Bam(Model):
    memory: Memory = {name: name for name in ("x", "y", "stored", "forward", "passes")}
    can_finish = True
    forward: bool  # the next pass goes from x to y
    passes: int  # since the cue

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.linear = settings["recall"] == "linear"
        self.pairs = Pairs(data, settings["patterns"], self.linear)
        n, m = self.pairs.x.shape[1], self.pairs.y.shape[1]
        self.weights, self.x, self.y = np.zeros((n, m)), np.zeros(n), np.zeros(m)
        self.stored, self.steps_per_epoch = 0, 1
        forward = self.linear or settings["start"] == "x"
        self._begin(forward, self._first_cue(self.pairs.x if forward else self.pairs.y))

    @property
    def parameters(self) -> State:
        return {WEIGHTS: self.weights}

    def step(self, number: int) -> Iterator[Phase]:
        if self.stored < len(self.pairs.x):
            return self.store(self.pairs.x[self.stored], self.pairs.y[self.stored])
        return self.associate() if self.linear else self.recall()

    def store(self, x: Array, y: Array) -> Iterator[Phase]:
        yield Pair(self.stored, x, y)

        change = np.outer(x, y)
        self.weights += change
        self.stored += 1
        yield Store(change)

    def recall(self) -> Iterator[Phase]:
        w, x, y = self.weights, self.x, self.y
        h, s = (exact_dot(x, w), y) if self.forward else (exact_dot(y, w.T), x)
        yield Field(self.forward, h)

        s[...] = signs(h, s)
        self.forward = not self.forward
        self.passes += 1
        yield Flip(s)

    def associate(self) -> Iterator[Phase]:
        yield Cue(self.x)

        self.y = exact_dot(self.x, self.weights)
        self.passes += 1
        yield Output(self.y)

    def verdict(self) -> Stop | None:
        if self.stored < len(self.pairs.x) or not self.passes:
            return None
        w, x, y = self.weights, self.x, self.y
        at_rest = self.linear or ((signs(exact_dot(x, w), y) == y).all() and (signs(exact_dot(y, w.T), x) == x).all())
        return Stop.CONVERGED if at_rest else None

    def distances(self) -> Array:
        """Return how many units of the two layers differ from each pair."""
        return (self.pairs.x != self.x).sum(1) + (self.pairs.y != self.y).sum(1)

    def cosines(self) -> Array:
        """Return the cosine between y and each stored y."""
        lengths = np.linalg.norm(self.pairs.y, axis=1) * np.linalg.norm(self.y)
        return self.pairs.y @ self.y / np.where(lengths > 0, lengths, 1)

    def score(self, rows: Rows) -> dict[str, float]:
        if self.linear:
            return {"cosine": float(max(self.cosines(), default=0))}
        nearest = {"distance": float(self.distances().min())} if len(self.pairs.x) else {}
        return {"energy": energy(self.weights, self.x, self.y)} | nearest

    def measure(self, data: Dataset) -> dict[str, float]:
        return self.score(data.train)

    def predict(self, inputs: Array) -> Array:
        w, x = self.weights, self.pairs.cues(inputs)
        if self.linear:
            return self.pairs.as_targets(x @ w)
        y = np.zeros((len(x), w.shape[1]))
        # Each change lowers the energy, so this ends.
        while not np.array_equal(y, y := signs(exact_dot(x, w), y)):
            x = signs(exact_dot(y, w.T), x)
        return self.pairs.as_targets(y)

    # Cues

    def _begin(self, forward: bool, cue: Array) -> None:
        """Put the cue on one layer. The other is at 0, which means that nothing is known of it."""
        self.forward, self.passes = forward, 0
        self.x, self.y = (cue, np.zeros(len(self.y))) if forward else (np.zeros(len(self.x)), cue)

    def _first_cue(self, patterns: Array) -> Array:
        size = patterns.shape[1]
        if given := self.settings["probe"]:
            if len(given) != size:
                raise UserError(tr("“probe” needs a number for each of the {count} units of its layer.", count=size))
            if not self.linear and not set(given) <= {1, 0, -1}:
                message = Phrase("Each value of “probe” should be 1 or −1, or 0 for a unit that is not known.")
                raise UserError(tr(message))
            is_bits = not self.linear and self.pairs.are_bits and -1 not in given
            return 2 * np.array(given, float) - 1 if is_bits else np.array(given, float)
        if not len(patterns):
            return np.ones(size)
        return damaged(patterns[min(self.settings["cue"], len(patterns)) - 1], self.settings["damage"], self.rng)

    def is_consistent(self) -> bool:
        return self.stored <= len(self.pairs.x)

    def act(self, name: str, detail: Any) -> None:
        forward = self.linear or self.settings["start"] == "x"
        cue, patterns = (self.x, self.pairs.x) if forward else (self.y, self.pairs.y)
        self._begin(forward, edited(cue, patterns, Act(name, detail), self.settings["damage"], self.rng))
