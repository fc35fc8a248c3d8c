"""Hebbian storage, a pattern a step; then recall, in which units take the sign of their fields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.arrays import Array, are_places
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Model, Phase, State, Stop
from nnviz.core.picks import WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.binary import Bits
from nnviz.models.hopfield.attractors import TOLERANCE, Law, energy, is_fixed, settled
from nnviz.models.hopfield.settings import PATTERNS, UNITS
from nnviz.parts.patterns import damaged


@dataclass(slots=True)
class Pattern(Phase):
    number: int
    xi: Array


@dataclass(slots=True)
class Store(Phase):
    change: Array


@dataclass(slots=True)
class Field(Phase):
    turn: slice  # one unit, or all
    h: Array


@dataclass(slots=True)
class Flip(Phase):
    s: Array


class Hopfield(Model):
    memory: Memory = {name: name for name in ("units", "patterns", "rows", "stored", "order", "turns")}
    resizable = ("patterns", "rows")
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.size = len(data.features)
        UNITS.check(self.size)
        self.bits = Bits(data)
        rows = rng.permutation(len(data.train)) if settings["random_rows"] else np.arange(len(data.train))
        self.rows = rows[: settings["patterns"]].copy()  # where each pattern came from; −1 if it was drawn
        self.patterns = np.where(self.bits.train[self.rows], 1.0, -1.0)
        self.stored = 0  # the patterns after these are waiting
        self.weights = np.zeros((self.size, self.size))
        self.synchronous = settings["update"] == "synchronous"
        self.steps_per_epoch = 1 if self.synchronous else self.size
        self.order, self.turns = np.arange(self.size), 0  # steps of recall since the cue
        self._take_variants(settings)
        self.external = np.zeros(self.size)  # x: the cue, if it stays on as an input
        self.units = self._first_state()
        if settings["external_input"]:
            self.external[...] = self.units
            self.remember({"external": "external"})

    def _take_variants(self, settings: Settings) -> None:
        self.off = 0.0 if settings["states"] == "binary" else -1.0
        self.tie = {"keep": None, "on": 1.0, "off": self.off}[settings["at_zero"]]
        self.thresholds = np.array(settings["thresholds"] or [0.0] * self.size)
        if len(self.thresholds) != self.size:
            raise UserError(tr("“thresholds” needs a number for each of the {count} units.", count=self.size))
        self.biased = bool(settings["thresholds"] or settings["external_input"])
        self._given_order: tuple[int, ...] = ()
        if settings["unit_order"] and not self.synchronous:
            self._given_order = tuple(unit - 1 for unit in settings["unit_order"])
            if set(self._given_order) != set(range(self.size)):
                message = Phrase("“unit_order” should name every unit from 1 to {count}, and no other.")
                raise UserError(tr(message, count=self.size))
            self.order = np.array(self._given_order)
            self.steps_per_epoch = len(self.order)

    @property
    def law(self) -> Law:
        return Law(self.off, self.tie, self.external - self.thresholds if self.biased else 0.0, self._given_order)

    @property
    def parameters(self) -> State:
        return {WEIGHTS: self.weights}

    def step(self, number: int) -> Iterator[Phase]:
        if self.stored < len(self.patterns):
            return self.store(self.patterns[self.stored])
        return self.recall()

    def store(self, xi: Array) -> Iterator[Phase]:
        yield Pattern(self.stored, xi)

        change = np.outer(xi, xi)
        np.fill_diagonal(change, 0)
        self.weights += change
        self.stored += 1
        yield Store(change)

    def recall(self) -> Iterator[Phase]:
        w, s = self.weights, self.units
        i = self._next_turn()  # one unit, or all
        h = w[i].dot(s)
        if self.biased:
            h += self.external[i] - self.thresholds[i]
        yield Field(i, h)

        if self.tie is not None:
            s[i] = self.tie  # stands only if h = 0
        s[i][h > TOLERANCE] = 1
        s[i][h < -TOLERANCE] = self.off  # −1 or 0
        self.turns += 1
        yield Flip(s)

    def _next_turn(self) -> slice:
        if self.synchronous:
            return slice(0, self.size)
        place = self.turns % len(self.order)
        if not place and self.settings["order"] == "random" and not self._given_order:
            self.rng.shuffle(self.order)
        unit = int(self.order[place])
        return slice(unit, unit + 1)

    @property
    def measure_every(self) -> int:
        return 1 if self.synchronous else 1 + self.size // 40

    def verdict(self) -> Stop | None:
        at_rest = self.stored == len(self.patterns) and is_fixed(self.weights, self.units, self.law)
        return Stop.CONVERGED if at_rest else None

    def distances(self, state: Array) -> Array:
        """Return how many units differ from each pattern."""
        return (self.size - self.patterns @ _signs(state)) / 2

    def score(self, rows: Rows) -> dict[str, float]:
        nearest = {"distance": float(self.distances(self.units).min())} if len(self.patterns) else {}
        return {"energy": float(energy(self.weights, self.units, self.law))} | nearest

    def measure(self, data: Dataset) -> dict[str, float]:
        return self.score(data.train)

    def predict(self, inputs: Array) -> Array:
        cues = self.law.states(self.bits.of(inputs))
        return settled(self.weights, cues, self.synchronous, self.law_for(cues))

    def law_for(self, cues: Array) -> Law:
        """Return the law under which each of these states is recalled, if it is the cue."""
        return self.law._replace(bias=cues - self.thresholds) if self.settings["external_input"] else self.law

    def answer(self, inputs: Array) -> dict[str, Array]:
        recalled = np.where(self.predict(inputs) > 0, self.bits.on, self.bits.off)
        names = (tr("recalled {name}", name=feature.name) for feature in self.data.features)
        return dict(zip(names, recalled.T, strict=True))

    # Cues

    def _first_state(self) -> Array:
        if given := self.settings["first_state"]:
            return self._checked(given)
        if not len(self.patterns):
            return np.full(self.size, self.off)
        if self.settings["start"] == "random":
            return self.rng.choice([self.off, 1.0], self.size)
        if self.settings["start"] == "mixture":
            return self._damaged(self._mixture())
        return self._damaged(self.patterns[min(self.settings["cue"], len(self.patterns)) - 1])

    def _checked(self, given: Any) -> Array:
        state = np.array(given, float).ravel()
        if len(state) != self.size or not np.isin(state, (self.off, 1)).all():
            if not self.off:
                raise UserError(tr("A state needs a 0 or a 1 for each of the {count} units.", count=self.size))
            raise UserError(tr("A state needs a 1 or a −1 for each of the {count} units.", count=self.size))
        return state

    def _drawing(self, signs: Any) -> Array:
        """Return the state that a drawing shows. It is in 1s and −1s, whatever the units' states are."""
        return self._checked(np.where(np.ravel(signs) == -1, self.off, np.ravel(signs)))

    def _mixture(self) -> Array:
        if len(self.patterns) < 3:
            raise UserError(tr("A mixture needs three patterns."))
        return self.law.states(self.patterns[:3].sum(0))

    def _damaged(self, state: Array) -> Array:
        return self.law.states(damaged(_signs(state), self.settings["damage"], self.rng) > 0)

    def is_consistent(self) -> bool:
        sized = self.patterns.shape == (len(self.rows), self.size) and self.stored <= len(self.rows)
        return (
            sized and are_places(self.rows[self.rows != -1], len(self.data.train)) and are_places(self.order, self.size)
        )

    def act(self, name: str, detail: Any) -> None:
        match name:
            case "draw":
                self.units = self._drawing(detail)
            case "damage":
                self.units = self._damaged(self.units)
            case "cue":
                if detail >= len(self.patterns):
                    raise UserError(tr("That pattern is no longer stored."))
                self.units = self._damaged(self.patterns[detail])
            case "mix":
                self.units = self._mixture()
            case "store":
                PATTERNS.check(len(self.patterns) + 1)
                self.patterns, self.rows = np.vstack([self.patterns, _signs(self.units)]), np.append(self.rows, -1)
            case "forget":
                self.patterns, self.rows, self.stored = self.patterns[:0], self.rows[:0], 0
                self.weights[...] = 0
            case _:
                super().act(name, detail)
        self.turns = 0
        if self.settings["external_input"] and name not in ("store", "forget"):
            self.external[...] = self.units


def _signs(state: Array) -> Array:
    return np.where(state > 0, 1.0, -1.0)
