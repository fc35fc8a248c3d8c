"""Choose a category, test it against the vigilance, and reset it or resonate."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array, are_places
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Clusters, Memory, Phase, State, Stop
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.batches import chunks
from nnviz.parts.one_layer import network
from nnviz.parts.one_layer.network import NO_ROWS, OneLayer, given_by_hand

NONE = -1  # the category of a row that has none
_PLACES = 12  # choices and matches are rounded, so that the order of a sum cannot settle a tie
_SETTLED = 1e-9  # a smaller change counts as none, since slow learning only approaches its end
_BLOCK = 65_536  # values held at once


@dataclass(slots=True)
class Sample(network.Sample):
    pattern: Array  # I, the coded inputs


@dataclass(slots=True)
class Choose(Phase):
    T: Array  # each unit's choice
    m: Array  # each unit's match
    order: Array  # the units, best chosen first


@dataclass(slots=True)
class Reset(Phase):
    units: Array


@dataclass(slots=True)
class Resonate(Phase):
    J: int


@dataclass(slots=True)
class Learn(Phase):
    change: Array  # of the template


class Found(Learn):
    """The free unit becomes a category."""


class Refuse(Phase):
    """No unit is left to try."""


class ART(OneLayer):
    """Keeps a template for each category in `weights` and, while there is room, a free last one of all ones."""

    memory: Memory = {
        "row_order": "batches.order",
        "count": "count",
        "placed": "placed",
        "quiet": "quiet",
        "by_hand": "by_hand",
        "waiting": "waiting",
    }
    resizable = ("weights", "bottom_up")
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        rows, features = self.inputs.shape
        limits.PARAMETERS.check(settings["max_categories"] * features * 2)
        self.fuzzy = settings["variant"] == "fuzzy"
        self.patterns = self.coded(self.inputs)
        width = self.patterns.shape[1]
        self.ones = np.ones(width)  # a dot product with these is the size |·|
        self.weights, self.bottom_up = np.empty((0, width)), np.empty((0, width))
        if settings["learnt"] > settings["max_categories"]:
            raise UserError(tr("“learnt” cannot be more than “max_categories”."))
        for count in range(settings["learnt"] + 1):
            self.count = count  # categories
            self.add_free_unit()
        self.placed = np.full(rows, NONE)  # the category that last took each row
        self.quiet = 0  # rows of this epoch that changed nothing
        self.by_hand, self.waiting = np.zeros(features), False
        self.curve_rows = int(np.clip(4e6 / (settings["max_categories"] * (width if self.fuzzy else 8)), 50, 1000))
        self._every = next(every for every in range(ceil(rows / 24), rows + 1) if rows % every == 0)

    def step(self, number: int) -> Iterator[Phase]:
        # I is written `pattern`.
        rows, x, pattern = self.present(number)
        yield Sample(rows, x, pattern)

        T, m = self.compare(pattern)
        order = (-T).argsort(kind="stable")
        yield Choose(T, m, order)

        rho = self.settings["vigilance"]
        resets = count_until(m[order] >= rho)
        if resets > 0:
            yield Reset(order[:1])
        if resets > 1:  # the rest, together
            yield Reset(order[1:resets])
        if resets == len(order):
            self.record(rows, NONE, changed=False)
            yield Refuse()
            return

        J = int(order[resets])
        yield Resonate(J)

        is_free = self.count == J
        old = self.weights[J]  # t, or fuzzy w
        # For bits, min(I, t) is I t.
        new = np.minimum(pattern, old)
        if not self.fuzzy:
            L = self.settings["gain"]
            self.bottom_up[J] = L / (L - 1 + new.sum()) * new
        elif self.settings["learning_rate"] < 1 and not is_free:
            beta = self.settings["learning_rate"]
            new = beta * new + (1 - beta) * old
        change = new - old
        self.weights[J] = new

        if is_free:
            self.count += 1
            self.add_free_unit()
            self.record(rows, J, changed=True)
            yield Found(change)
        else:
            moved = change.dot(change) >= _SETTLED**2
            self.record(rows, J, changed=moved)
            yield Learn(change)

    def compare(self, patterns: Array) -> tuple[Array, Array]:
        """Return each unit's choice T and match m."""
        w, ones = self.weights, self.ones
        if self.fuzzy:
            shared = np.minimum(patterns[..., None, :], w).dot(ones)
            T = shared / (self.settings["choice"] + w.dot(ones))
            m = shared / (len(ones) // 2)  # |I| is half its length
        else:
            T = patterns.dot(self.bottom_up.T)
            size = patterns.dot(ones)[..., None]  # |I|
            m = patterns.dot(w.T) / np.maximum(size, 1)
            m = np.where(size, m, -1.0)  # a blank matches nothing
        return T.round(_PLACES), m.round(_PLACES)

    def coded(self, inputs: Array) -> Array:
        """Return the inputs as bits, or followed by their complements so that all patterns have one size."""
        if self.fuzzy:
            return np.concatenate([inputs, 1 - inputs], axis=-1)
        return (inputs >= 0.5).astype(float)

    def present(self, number: int) -> tuple[Array, Array, Array]:
        """Return the step's row, its inputs and its pattern."""
        if number % self.steps_per_epoch == 0:
            self.quiet = 0
        rows, x = self.sample(number)
        if self.waiting:  # a drawing takes the row's place
            self.waiting = False
            return NO_ROWS, self.by_hand, self.coded(self.by_hand)
        return rows, x, self.patterns[rows.item()]

    def record(self, rows: Array, unit: int, changed: bool) -> None:
        """Note where the row went, for the curves and the verdict."""
        self.placed[rows] = unit
        if not changed:
            self.quiet += len(rows)

    def add_free_unit(self) -> None:
        """Add a unit that matches anything, if there is room."""
        if self.count < self.settings["max_categories"]:
            t, b = self.ones, self.ones / (1 + len(self.ones))
            self.weights = np.vstack([self.weights, t])
            self.bottom_up = np.vstack([self.bottom_up, b])

    @property
    def parameters(self) -> State:
        if self.fuzzy:
            return {"weights": self.weights}
        return {"weights": self.weights, "bottom_up": self.bottom_up}

    def derive_from(self, given: Collection[str]) -> None:
        """Derive ART1's bottom-up weights from given templates, or its templates from given bottom-up weights."""
        t, b = self.weights[: self.count], self.bottom_up[: self.count]
        if self.fuzzy or ("weights" in given) == ("bottom_up" in given):
            return
        if "weights" in given:
            L = self.settings["gain"]
            b[...] = L / (L - 1 + t.sum(1, keepdims=True)) * t
        else:
            t[...] = b > 0

    def is_consistent(self) -> bool:
        units = min(self.count + 1, self.settings["max_categories"])
        sized = self.count <= units and self.weights.shape == self.bottom_up.shape == (units, len(self.ones))
        return sized and are_places(self.placed[self.placed != NONE], self.count)

    def restore(self, state: State) -> None:
        shape = len(state["weights"]), self.weights.shape[1]
        self.weights, self.bottom_up = np.empty(shape), np.zeros(shape)
        super().restore(state)

    def act(self, name: str, detail: Any) -> None:
        """Present a pattern in the next step, in place of its row."""
        if name != "present":
            super().act(name, detail)
        self.by_hand, self.waiting = given_by_hand(detail, len(self.by_hand)), True

    def winners(self, inputs: Array) -> Array:
        """Return for each row the best chosen of the categories that pass the vigilance test, or NONE."""
        winners = np.full(len(inputs), NONE)
        if not self.count:
            return winners
        for part in chunks(len(inputs), _BLOCK // (self.weights.size if self.fuzzy else len(self.weights))):
            T, m = self.compare(self.coded(inputs[part]))
            passed = m[:, : self.count] >= self.settings["vigilance"]
            best = np.where(passed, T[:, : self.count], -1).argmax(1)
            winners[part] = np.where(passed.any(1), best, NONE)
        return winners

    def predict(self, inputs: Array) -> Array:
        return self.winners(inputs)[:, None]

    def clusters(self, inputs: Array) -> Clusters:
        return Clusters(self.winners(inputs))

    def answer(self, inputs: Array) -> dict[str, Array]:
        return {tr("category (0: no match)"): self.winners(inputs) + 1}

    def placed_for(self, rows: Rows) -> Array:
        """Return the category that last took each of these training rows."""
        return self.placed[np.searchsorted(self.data.train.numbers, rows.numbers)]

    @property
    def measure_every(self) -> int:
        """ART is measured often, since most happens in the first epoch, and at each epoch's end for the verdict."""
        return self._every

    def score(self, rows: Rows) -> dict[str, float]:
        return {"unplaced": (self.winners(rows.inputs) == NONE).mean()}

    def measure(self, data: Dataset) -> dict[str, float]:
        now, then = self.winners(data.train.inputs), self.placed_for(data.train)
        metrics = {"train_unplaced": float((now == NONE).mean())}
        if len(data.test):
            metrics["test_unplaced"] = float(self.score(data.test)["unplaced"])
        seen = then != NONE
        recalled = float((now == then)[seen].mean()) if seen.any() else 1.0
        return metrics | {"categories": self.count, "recalled": recalled}

    def verdict(self) -> Stop | None:
        return Stop.CONVERGED if self.quiet == self.steps_per_epoch and not self.waiting else None


def count_until(passed: Array) -> int:
    """Return how many units fail before one passes."""
    first = int(passed.argmax())
    return first if passed[first] else len(passed)
