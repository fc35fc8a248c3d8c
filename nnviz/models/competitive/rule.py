"""Winner takes all: the nearest unit silences the others, and moves towards the sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Memory, Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.models.competitive.inhibition import inhibit
from nnviz.parts.one_layer.network import Prototypes, Sample


@dataclass(slots=True)
class Measure(Phase):
    scores: Array  # squared distances, plus any handicaps


@dataclass(slots=True)
class Compete(Phase):
    winner: int


@dataclass(slots=True)
class Inhibit(Compete):
    rounds: list[list[float]]


@dataclass(slots=True)
class Adapt(Phase):
    change: Array


@dataclass(slots=True)
class Conscience(Phase):
    pass


class Competitive(Prototypes):
    memory: Memory = {"row_order": "batches.order", "shares": "shares"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.place(self.scattered(settings["units"], settings["start"]))
        self.shares = np.full(settings["units"], 1 / settings["units"])  # of the recent wins
        self.inhibition = 1 / settings["units"]  # weak enough that the strongest unit survives every round
        self.variance = float(self.inputs.var(0).sum()) or 1.0

    def activity(self, scores: Array) -> list[float]:
        """1 on top of the sample, and less further off, in whatever units the data has."""
        return [self.variance / (self.variance + score) for score in scores.tolist()]

    def step(self, number: int) -> Iterator[Phase]:
        settings, rows = self.settings, self.batches.rows(number, self.rng)
        yield Sample(rows)

        towards, scores = self.offsets.to(self.inputs[rows[0]])
        if settings["conscience"]:
            scores += settings["conscience_strength"] * self.shares
        yield Measure(scores)

        if settings["competition"] == "inhibition":
            rounds = inhibit(self.activity(scores), self.inhibition)
            winner = rounds[-1].index(max(rounds[-1]))
            yield Inhibit(winner, rounds)
        else:
            winner = int(scores.argmin())
            yield Compete(winner)

        change = self.rate(number) * towards[winner]
        self.weights[winner] += change
        yield Adapt(change)

        if settings["conscience"]:
            self.shares *= 1 - settings["conscience_rate"]
            self.shares[winner] += settings["conscience_rate"]
            yield Conscience()

    def predict(self, inputs: Array) -> Array:
        """The nearest unit, from 0. The conscience only steers learning."""
        return self.winners(inputs)[:, None]

    def answer(self, inputs: Array) -> dict[str, Array]:
        return {tr("winning unit"): self.winners(inputs) + 1}

    def score(self, rows: Rows) -> dict[str, float]:
        found = self.search(rows.inputs, self.weights)
        idle = len(self.weights) - np.count_nonzero(np.bincount(found.winners))
        return {"quantisation_error": np.sqrt(found.squared).mean(), "dead_units": idle}
