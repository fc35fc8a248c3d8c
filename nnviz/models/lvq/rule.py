"""LVQ1: the nearest prototype moves towards a row of its own class, and away from any other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.parts.one_layer.network import Prototypes, Sample


@dataclass(slots=True)
class Compete(Phase):
    winner: int


@dataclass(slots=True)
class Compare(Phase):
    agree: bool


@dataclass(slots=True)
class Attract(Phase):
    change: Array


@dataclass(slots=True)
class Repel(Phase):
    change: Array


class LVQ(Prototypes):
    memory: Memory = {"row_order": "batches.order", "labels": "labels"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        classes = np.unique(data.train.labels)
        if len(classes) < 2:
            message = tr(
                "A classifier needs at least two classes, but every row of “{column}” is the same.",
                column=data.outputs[0].column,
            )
            raise UserError(message)
        rows = self._named_rows() if settings["start_rows"] else self._drawn_rows(classes)
        self.labels = data.train.labels[rows]
        on_rows = settings["start_rows"] or settings["start"] == "samples"
        self.place(self.inputs[rows] if on_rows else self.scattered(len(rows), settings["start"]))

    def _named_rows(self) -> Array:
        numbers = self.data.train.numbers
        for number in self.settings["start_rows"]:
            if number not in numbers:
                raise UserError(tr("Row {row} is not a training row, so no prototype can start on it.", row=number))
        return np.searchsorted(numbers, np.array(self.settings["start_rows"]))

    def _drawn_rows(self, classes: Array) -> Array:
        count = self.settings["per_class"]
        limits.PARAMETERS.check(len(classes) * count * self.inputs.shape[1])
        members = (np.flatnonzero(self.data.train.labels == label) for label in classes)
        return np.concatenate([self.rng.choice(rows, count, replace=count > len(rows)) for rows in members])

    def step(self, number: int) -> Iterator[Phase]:
        rows = self.batches.rows(number, self.rng)
        x, label = self.inputs[rows[0]], self.data.train.labels[rows[0]]
        yield Sample(rows)

        towards, squared_distances = self.offsets.to(x)
        winner = int(squared_distances.argmin())
        yield Compete(winner)

        agree = bool(self.labels[winner] == label)
        yield Compare(agree)

        change = (self.rate(number) if agree else -self.rate(number)) * towards[winner]
        self.weights[winner] += change
        yield Attract(change) if agree else Repel(change)

    def predict(self, inputs: Array) -> Array:
        """1 for the class of the nearest prototype, and 0 for the others."""
        return (self.labels[self.winners(inputs), None] == np.arange(len(self.data.classes))).astype(float)

    def score(self, rows: Rows) -> dict[str, float]:
        found = self.search(rows.inputs, self.weights)
        accuracy = (self.labels[found.winners] == rows.labels).mean()
        return {"error_rate": 1 - accuracy, "accuracy": accuracy, "quantisation_error": np.sqrt(found.squared).mean()}
