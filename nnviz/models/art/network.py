"""ART's categories: how they are stored, compared with a row, grown and measured."""

from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Memory, State
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.parts.one_layer.network import Layer, given_by_hand

NONE = -1
_PLACES = 12  # choices and matches are rounded, so that the order of a sum cannot settle a tie
_BLOCK = 65_536


class Categories(Layer):
    """`weights` has a template for each category and, while there is room, a last one of all ones that is free."""

    memory: Memory = {
        "row_order": "batches.order",
        "count": "count",
        "placed": "placed",
        "quiet": "quiet",
        "by_hand": "by_hand",
        "waiting": "waiting",
    }
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.fuzzy = settings["variant"] == "fuzzy"
        rows, features = self.inputs.shape
        width = features * (1 + self.fuzzy)
        limits.PARAMETERS.check(settings["max_categories"] * features * 2)
        self.curve_rows = int(np.clip(4e6 / (settings["max_categories"] * (width if self.fuzzy else 8)), 50, 1000))
        self.patterns = self.coded(self.inputs)
        self.weights, self.bottom_up = np.empty((0, width)), np.empty((0, width))
        self.count = 0  # categories
        self.placed = np.full(rows, NONE)  # the category that last took each row
        self.quiet = 0  # rows of this epoch that changed nothing
        self.by_hand, self.waiting = np.zeros(features), False
        self._ones = np.ones(width)
        self._every = next(every for every in range(-(-rows // 24), rows + 1) if rows % every == 0)
        self.add_free_unit()

    @property
    def parameters(self) -> State:
        return {"weights": self.weights} | ({} if self.fuzzy else {"bottom_up": self.bottom_up})

    @property
    def measure_every(self) -> int:
        """Often, since most happens in the first epoch; and always at an epoch's end, for the verdict."""
        return self._every

    def restore(self, state: State) -> None:
        shape = len(state["weights"]), self.weights.shape[1]
        self.weights, self.bottom_up = np.empty(shape), np.zeros(shape)
        super().restore(state)

    def add_free_unit(self) -> None:
        if self.count < self.settings["max_categories"]:
            self.weights = np.vstack([self.weights, self._ones])
            self.bottom_up = np.vstack([self.bottom_up, self._ones / (1 + len(self._ones))])

    def coded(self, inputs: Array) -> Array:
        """Fuzzy ART follows each row by its complement, so that all rows have the same size."""
        return np.concatenate([inputs, 1 - inputs], axis=-1) if self.fuzzy else (inputs >= 0.5) * 1.0

    def compare(self, patterns: Array) -> tuple[Array, Array]:
        """Each unit's choice and match, for one pattern or for rows of them. A blank pattern matches nothing."""
        if self.fuzzy:
            overlaps = np.minimum(patterns[..., None, :], self.weights).dot(self._ones)
            choices = overlaps / (self.settings["choice"] + self.weights.dot(self._ones))
            matches = overlaps / len(self.by_hand)
        else:
            choices, sizes = patterns.dot(self.bottom_up.T), patterns.dot(self._ones)[..., None]
            matches = patterns.dot(self.weights.T) / np.maximum(sizes, 1) - (sizes == 0)
        return choices.round(_PLACES), matches.round(_PLACES)

    def winners(self, inputs: Array) -> Array:
        """For each row, the best chosen of the categories that pass the vigilance test, or NONE."""
        winners = np.full(len(inputs), NONE)
        size = max(_BLOCK // (self.weights.size if self.fuzzy else len(self.weights)), 1)
        for start in range(0, len(inputs) if self.count else 0, size):
            choices, matches = (
                part[:, : self.count] for part in self.compare(self.coded(inputs[start : start + size]))
            )
            passed = matches >= self.settings["vigilance"]
            winners[start : start + size] = np.where(passed.any(1), np.where(passed, choices, -1).argmax(1), NONE)
        return winners

    def predict(self, inputs: Array) -> Array:
        return self.winners(inputs)[:, None]

    def answer(self, inputs: Array) -> dict[str, Array]:
        return {tr("category (0: no match)"): self.winners(inputs) + 1}

    def score(self, rows: Rows) -> dict[str, float]:
        return {"unplaced": (self.winners(rows.inputs) == NONE).mean()}

    def placed_for(self, rows: Rows) -> Array:
        """For training rows."""
        return self.placed[np.searchsorted(self.data.train.numbers, rows.numbers)]

    def measure(self, data: Dataset) -> dict[str, float]:
        now, then = self.winners(data.train.inputs), self.placed_for(data.train)
        seen = then != NONE
        held = {"test_unplaced": float(self.score(data.test)["unplaced"])} if len(data.test) else {}
        recalled = float((now == then)[seen].mean()) if seen.any() else 1.0
        return {"train_unplaced": float((now == NONE).mean()), **held, "categories": self.count, "recalled": recalled}

    def verdict(self) -> str | None:
        return "converged" if self.quiet == self.steps_per_epoch and not self.waiting else None

    def act(self, name: str, detail: Any) -> None:
        """ "present" shows a pattern in the next step, in place of its row."""
        if name != "present":
            super().act(name, detail)
        self.by_hand, self.waiting = given_by_hand(detail, len(self.by_hand)), True
