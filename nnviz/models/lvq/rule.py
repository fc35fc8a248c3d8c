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
from nnviz.core.text import Phrase, tr
from nnviz.maths.distances import nearest
from nnviz.parts.one_layer.network import PrototypeLayer, Sample, learning_rate

MOST_PER_CLASS = 100


@dataclass(slots=True)
class Compete(Phase):
    d2: Array  # the squared distances
    c: int


@dataclass(slots=True)
class Compare(Phase):
    y_hat: int  # the winner's class
    y: int  # the sample's


@dataclass(slots=True)
class Move(Phase):
    eta: float
    change: Array  # of the winner's weights


class Attract(Move):
    """The winner moves towards the sample."""


class Repel(Move):
    """The winner moves away from the sample."""


class LVQ(PrototypeLayer):
    memory: Memory = {"row_order": "batches.order", "labels": "labels"}

    decision_name = Phrase("(d′ − d)/(d′ + d), from the nearest prototype of the class and the nearest of any other")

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
        if settings["start_rows"] or settings["start"] == "samples":
            self.start_from(self.inputs[rows])
        else:
            self.start_from(self.random_weights(len(rows), settings["start"]))

    def _named_rows(self) -> Array:
        """Return the places of the rows that the user named."""
        numbers = self.data.train.numbers
        for number in self.settings["start_rows"]:
            if number not in numbers:
                raise UserError(tr("Row {row} is not a training row, so no prototype can start on it.", row=number))
        return np.searchsorted(numbers, np.array(self.settings["start_rows"]))

    def _drawn_rows(self, classes: Array) -> Array:
        """Draw a row for each prototype from its own class."""
        count = self.settings["per_class"]
        limits.PARAMETERS.check(len(classes) * count * self.inputs.shape[1])
        members = (np.flatnonzero(self.data.train.labels == label) for label in classes)
        return np.concatenate([self.rng.choice(rows, count, replace=count > len(rows)) for rows in members])

    def step(self, number: int) -> Iterator[Phase]:
        w = self.weights  # a row for each unit
        rows, x = self.sample(number)
        yield Sample(rows, x)

        # d² = ‖x − w‖² for each unit
        offset = x - w
        d2 = np.square(offset).dot(self.ones)
        c = int(d2.argmin())
        yield Compete(d2, c)

        y_hat = self.labels.item(c)
        y = self.data.train.labels.item(rows.item())
        yield Compare(y_hat, y)

        eta = learning_rate(self.settings, number)
        if y_hat == y:
            change = eta * offset[c]
            w[c] += change
            yield Attract(eta, change)
        else:
            change = -eta * offset[c]
            w[c] += change
            yield Repel(eta, change)

    def is_consistent(self) -> bool:
        return bool(np.isin(self.labels, self.data.train.labels).all())

    def predict(self, inputs: Array) -> Array:
        """Return 1 for the class of the nearest prototype, and 0 for the others."""
        return (self.labels[self.winners(inputs), None] == np.arange(len(self.data.classes))).astype(float)

    def decision_function(self, inputs: Array) -> Array:
        """Return each class's relative distance, from −1 to 1. It is positive for the nearest prototype's class."""
        scores = np.full((len(inputs), len(self.data.classes)), -1.0)
        present = np.unique(self.labels)
        d = np.sqrt(np.column_stack([nearest(inputs, self.weights[self.labels == k]).squared for k in present]))
        if len(present) == 1:  # every prototype was started on one class
            scores[:, present] = 1
            return scores
        first, second = np.split(np.sort(d, axis=1)[:, :2], 2, axis=1)
        other = np.where(d == first, second, first)
        scores[:, present] = (other - d) / np.maximum(other + d, np.finfo(float).tiny)
        return scores[:, 1:] if scores.shape[1] == 2 else scores

    def score(self, rows: Rows) -> dict[str, float]:
        found = nearest(rows.inputs, self.weights)
        accuracy = (self.labels[found.winners] == rows.labels).mean()
        return {"error_rate": 1 - accuracy, "accuracy": accuracy, "quantisation_error": np.sqrt(found.squared).mean()}
