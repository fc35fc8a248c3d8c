"""Boltzmann learning: a weight follows how much more its units are on together with the data than without."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.frozen import frozen_masks
from nnviz.core.model import Memory, Model, Phase, State
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.models.boltzmann import machine
from nnviz.models.boltzmann.machine import Copies, boltzmann_law, every_state, numbered
from nnviz.models.boltzmann.settings import EXACT_UNITS, UNITS
from nnviz.parts.bits import Bits


@dataclass(slots=True)
class Clamp(Phase):
    rows: Array  # one for each copy


@dataclass(slots=True)
class Anneal(Phase):
    free: bool
    trail: Array  # sweeps × units × copies


@dataclass(slots=True)
class Count(Phase):
    free: bool
    states: Array
    shares: Array
    values: Array


@dataclass(slots=True)
class Update(Phase):
    noise: Array
    gap: Array
    change: Array


@dataclass(slots=True)
class Turn(Phase):
    unit: int


class Flip(Phase):
    __slots__ = ()


class Boltzmann(Model):
    memory: Memory = {
        "states": "walker.states",
        "visits": "visits",
        "visits_under": "visits_under",
        "gap": "gap",
        "updates": "updates",
    }

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.steps_per_epoch, self.visible = 1, len(data.features)
        self.size = size = self.visible + settings["hidden"]
        UNITS.check(size)
        self.exact, self.enumerable = settings["statistics"] == "exact", size <= EXACT_UNITS.most
        if self.exact:
            EXACT_UNITS.check(size)
        self.bits = Bits(data)
        if self.enumerable:
            clean = np.bincount(numbered(self.bits.train), minlength=2**self.visible) / len(data.train)
            self.shown = machine.with_noise(clean, settings["on_noise"], settings["off_noise"])

        self.present = ~np.eye(size, dtype=bool)
        if settings["links"] == "halves":
            half = self.visible // 2
            self.present[:half, half : self.visible] = self.present[half : self.visible, :half] = False
        self._upper = np.triu(self.present)
        first = self._symmetric(rng.normal(0, settings["initial_spread"], (size, size)))
        self.weights, self.bias = first * self.present, first.diagonal().copy()

        self.clamped, self.free = Copies(size, settings["copies"]), Copies(size, settings["copies"])
        self.gap, self.updates = 0.0, 0
        self.walker = Copies(size, 1)
        self.visits, self.visits_under = np.zeros(0, int), np.zeros((size, size))  # counted under this matrix / T
        self.retune(settings)

    @property
    def parameters(self) -> State:
        return {"weights": self.weights, "bias": self.bias}

    def retune(self, settings: Settings) -> None:
        self.frozen = frozen_masks(self.parameters, settings["frozen"])
        held = self.frozen.get("weights", np.zeros_like(self.present))
        self.learns = self.present & ~(held | held.T)
        np.fill_diagonal(self.learns, ~self.frozen.get("bias", np.zeros(self.size, bool)))
        self.settings, self.temperature, cooling = settings, settings["temperature"], settings["sweeps"] // 2
        left = np.maximum(cooling - np.arange(settings["sweeps"]), 0) / max(cooling, 1)
        self.temperatures = self.temperature * settings["heat"] ** left

    def _symmetric(self, values: Array) -> Array:
        return np.where(np.tri(self.size, dtype=bool), values.T, values)

    def matrix(self) -> Array:
        """A weight is read from above the diagonal, so one set by hand acts both ways."""
        upper = self.weights * self._upper
        return upper + upper.T + np.diag(self.bias)

    def step(self, number: int) -> Iterator[Phase]:
        return self._learn() if self.settings["task"] == "learn" else self._run_freely(number % self.size)

    def _learn(self) -> Iterator[Phase]:
        matrix = self.matrix()
        clamped, free = yield from self._summed(matrix) if self.exact else self._sampled(matrix)

        noise = self._symmetric(self.rng.normal(0, self.settings["gap_noise"], matrix.shape))
        gap = clamped.values - free.values
        pull = np.sign(gap + noise) if self.settings["update"] == "sign" else gap + noise
        change = self.settings["learning_rate"] * pull * self.learns
        self.weights[...] = (matrix + change) * self.present
        self.bias += change.diagonal()
        self.gap, self.updates = float(np.abs(gap[self.learns]).sum() / max(self.learns.sum(), 1)), self.updates + 1
        yield Update(noise, gap, change)

    def _sampled(self, matrix: Array) -> Generator[Phase, None, list[Count]]:
        rows = self.rng.integers(len(self.bits.train), size=int(self.settings["copies"]))
        bits = self.bits.train[rows].T
        flipped = self.rng.random(bits.shape) < np.where(bits, self.settings["on_noise"], self.settings["off_noise"])
        self.clamped.states[: self.visible], self.clamped.states[self.visible :] = bits ^ flipped, 0
        yield Clamp(rows)

        counts = []
        for free, copies in ((False, self.clamped), (True, self.free)):
            yield Anneal(free, copies.anneal(matrix, 0 if free else self.visible, self.temperatures, self.rng))

            states = copies.states.T
            counts.append(Count(free, states, np.full(len(rows), 1 / len(rows)), states.T @ states / len(rows)))
            yield counts[-1]
        return counts

    def _summed(self, matrix: Array) -> Generator[Phase, None, list[Count]]:
        energy, states = machine.joint_energies(matrix, every_state(self.visible)), every_state(self.size)
        clamped = self.shown[:, None] * boltzmann_law(energy, self.temperature)[0]
        counts = []
        for free, shares in ((False, clamped.ravel()), (True, boltzmann_law(energy.ravel(), self.temperature)[0])):
            counts.append(Count(free, states, shares, self._symmetric(machine.correlations(states, shares))))
            yield counts[-1]
        return counts

    def _run_freely(self, unit: int) -> Iterator[Phase]:
        yield Turn(unit)

        scaled = self.matrix() / self.temperature
        self.walker.turn(unit, scaled[unit], self.rng)
        if self.enumerable:
            if not len(self.visits) or (scaled != self.visits_under).any():
                self.visits, self.visits_under = np.zeros(2**self.size, int), scaled
            self.visits[numbered(self.walker.states[:, 0])] += 1
        yield Flip()

    def act(self, name: str, detail: Any) -> None:
        if name != "recount":
            super().act(name, detail)
        self.visits = np.zeros(0, int)

    def law(self) -> tuple[Array, Array]:
        """Every state's probability, and −T ln Z."""
        return boltzmann_law(machine.joint_energies(self.matrix(), every_state(self.visible)).ravel(), self.temperature)

    def seen(self) -> Array | None:
        """Each state's share of the visits since the weights or the temperature last changed."""
        fresh = len(self.visits) and (self.matrix() / self.temperature == self.visits_under).all()
        return self.visits / self.visits.sum() if fresh else None

    @property
    def measure_every(self) -> int:
        return 10

    def given(self, visible: Array) -> tuple[Array, Array, Array]:
        return machine.given_visible(self.matrix(), visible.astype(float), self.temperature)

    def score(self, rows: Rows) -> dict[str, float]:
        if self.settings["task"] == "sample":
            seen = self.seen()
            scores = {} if seen is None else {"mismatch": float(np.abs(seen - self.law()[0]).sum() / 2)}
            return scores | {"energy": float(machine.energies(self.matrix(), self.walker.states[:, 0]))}
        _, codes, free_energy = self.given(self.bits.of(rows.inputs))
        scores = {"gap": self.gap} if self.updates else {}
        if self.enumerable:
            scores["log_likelihood"] = float(self.law()[1] - free_energy.mean()) / self.temperature
        return scores | {"codes": float(len(np.unique(codes)))}

    def measure(self, data: Dataset) -> dict[str, float]:
        scores = self.score(data.train)
        if len(data.test) and "log_likelihood" in scores:
            scores["test_log_likelihood"] = self.score(data.test)["log_likelihood"]
        return scores

    def predict(self, inputs: Array) -> Array:
        return self.given(self.bits.of(inputs))[0]

    def answer(self, inputs: Array) -> dict[str, Array]:
        on, _, free_energy = self.given(self.bits.of(inputs))
        columns = {tr("Hidden unit {unit}", unit=unit): column for unit, column in enumerate(on.T, 1)}
        return columns | {tr("Free energy"): free_energy}
