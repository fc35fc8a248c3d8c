"""Boltzmann learning: a weight follows how much more its units are on together with the data than without."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.frozen import frozen_masks
from nnviz.core.model import Memory, Model, Phase, State
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.activations import Sigmoid
from nnviz.maths.binary import Bits
from nnviz.maths.ties import snap_to_zero
from nnviz.models.boltzmann.distribution import (
    boltzmann_law,
    energies,
    every_state,
    given_visible,
    joint_energies,
    state_numbers,
    with_noise,
)
from nnviz.models.boltzmann.settings import EXACT_UNITS, UNITS

sigmoid = Sigmoid()


@dataclass(slots=True)
class Clamp(Phase):
    rows: Array  # one for each copy of the machine
    s: Array  # units × copies


@dataclass(slots=True)
class Anneal(Phase):
    free: bool
    trail: list[Array]  # the states before the first sweep, and after each
    turns: dict[int, tuple[Array, Array, Array]]  # ΔE / T, P and r of each unit's last turn


@dataclass(slots=True)
class Count(Phase):
    free: bool
    rho: Array
    s: Array  # a column for each copy, or for each possible state
    p: Array | None = None  # of each possible state


@dataclass(slots=True)
class Update(Phase):
    noise: Array
    change: Array


@dataclass(slots=True)
class Turn(Phase):
    unit: int
    delta_e: float


@dataclass(slots=True)
class Flip(Phase):
    p: float
    r: float


class Boltzmann(Model):
    memory: Memory = {name: name for name in ("states", "visits", "visits_under", "gap", "updates")}
    resizable = ("visits",)

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.steps_per_epoch, self.visible = 1, len(data.features)
        self.size = size = self.visible + settings["hidden"]
        UNITS.check(size)
        self.exact, self.enumerable = settings["statistics"] == "exact", size <= EXACT_UNITS.most
        if self.exact:
            EXACT_UNITS.check(size)
        self.bits = Bits(data)
        self.use_given_draws()
        if self.enumerable:
            clean = np.bincount(state_numbers(self.bits.train), minlength=2**self.visible) / len(data.train)
            self.p_data = with_noise(clean, settings["on_noise"], settings["off_noise"])  # of every visible state

        self.present = ~np.eye(size, dtype=bool)
        if settings["links"] == "halves":
            half = self.visible // 2
            self.present[:half, half : self.visible] = self.present[half : self.visible, :half] = False
        self._upper, self._lower = np.triu(self.present), np.tri(size, dtype=bool)
        w = self._normal(settings["initial_spread"])
        self.weights, self.bias = w * self.present, w.diagonal().copy()

        self.gap, self.updates = 0.0, 0
        self.states = np.zeros((size, 1))  # while it runs freely
        if first := settings["first_state"]:
            if len(first) != size:
                raise UserError(tr("A state needs a 0 or a 1 for each of the {count} units.", count=size))
            self.states[:, 0] = first
        self.visits, self.visits_under = np.zeros(0, int), np.zeros((size, size))  # counted under this matrix / T
        self.retune(settings)

    def step(self, number: int) -> Iterator[Phase]:
        if self.settings["task"] == "learn":
            return self.learn()
        return self.run_freely(number % self.size)

    def learn(self) -> Iterator[Phase]:
        w = self.matrix()  # the biases are on its diagonal
        if self.exact:
            rho_plus, rho_minus = yield from self.sum_exactly(w)
        else:
            rows, s = self.clamped_copies()
            yield Clamp(rows, s)
            rho_plus = yield from self.anneal(w, s, free=False)
            rho_minus = yield from self.anneal(w, s, free=True)

        eta, gap = self.settings["learning_rate"], rho_plus - rho_minus
        noise = self._normal(self.settings["gap_noise"])
        if self.settings["update"] == "sign":
            change = eta * np.sign(gap + noise) * self.learns
        else:
            change = eta * (gap + noise) * self.learns
        w += change
        self._keep(w, gap)
        yield Update(noise, change)

    def anneal(self, w: Array, s: Array, free: bool) -> Generator[Phase, None, Array]:
        """Cool the copies, the columns of s. Return their ρ."""
        first = 0 if free else self.visible  # the first free unit
        s = s.copy()
        s[first:] = self.draws.replace(self.rng.random(s[first:].shape)) < 0.5
        trail, turns = [s.copy()], {}
        for t in self.temperatures:
            w_t = w / t
            for i in range(first, self.size):
                s[i] = 1  # adds its bias
                net = w_t[i].dot(s)  # ΔE / T
                p = sigmoid(net)
                r = self.draws.replace(self.rng.random(p.shape))
                s[i] = p > r
                turns[i] = net, p, r
            trail.append(s.copy())
        yield Anneal(free, trail, turns)

        rho = s.dot(s.T) / s.shape[1]
        yield Count(free, rho, s)
        return rho

    def sum_exactly(self, w: Array) -> Generator[Phase, None, tuple[Array, Array]]:
        """Return ρ⁺ and ρ⁻ as sums over every state."""
        s, t = every_state(self.size).T, self.temperature
        energy = joint_energies(w, every_state(self.visible))
        p_hidden, _ = boltzmann_law(energy, t)  # given the visible
        p = (self.p_data[:, None] * p_hidden).ravel()
        rho_plus = self._symmetric((p * s) @ s.T)
        yield Count(False, rho_plus, s, p)

        p, _ = boltzmann_law(energy.ravel(), t)
        rho_minus = self._symmetric((p * s) @ s.T)
        yield Count(True, rho_minus, s, p)
        return rho_plus, rho_minus

    def run_freely(self, i: int) -> Iterator[Phase]:
        w, s = self.matrix(), self.states[:, 0]
        others = np.arange(self.size) != i
        delta_e = w[i, others].dot(s[others]) + self.bias[i]
        yield Turn(i, delta_e)

        p = float(sigmoid(delta_e / self.temperature))
        r = self.draws.replace(self.rng.random(1)).item()
        s[i] = p > r
        self._count_visit(w)
        yield Flip(p, r)

    def matrix(self) -> Array:
        """Return the weights, read from above the diagonal, and the biases."""
        upper = self.weights * self._upper  # so one set by hand acts both ways
        return upper + upper.T + np.diag(self.bias)

    def clamped_copies(self) -> tuple[Array, Array]:
        """Return a random row for each copy, and the copies' states."""
        m, settings = int(self.settings["copies"]), self.settings
        rows = self.rng.integers(len(self.bits.train), size=m)
        bits = self.bits.train[rows].T
        noise = np.where(bits, settings["on_noise"], settings["off_noise"])
        s = np.zeros((self.size, m))
        s[: self.visible] = bits ^ (self.rng.random(bits.shape) < noise)
        return rows, s

    def _symmetric(self, values: Array) -> Array:
        return np.where(self._lower, values.T, values)

    def _normal(self, spread: float) -> Array:
        """Return a symmetric matrix of random numbers."""
        return self._symmetric(self.rng.normal(0, spread, self.present.shape))

    def _keep(self, w: Array, gap: Array) -> None:
        """Store the new weights and biases, and the mean gap."""
        self.weights[...], self.bias[...] = w * self.present, w.diagonal()
        self.gap = float(np.abs(gap[self.learns]).sum() / max(self.learns.sum(), 1))
        self.updates += 1

    def _count_visit(self, w: Array) -> None:
        """Count the present state, afresh if w or T has changed."""
        if not self.enumerable:
            return
        if not self._counted_under(w):
            self.visits = np.zeros(2**self.size, int)
            self.visits_under = w / self.temperature
        self.visits[state_numbers(self.states[:, 0])] += 1

    def _counted_under(self, w: Array) -> bool:
        return len(self.visits) > 0 and bool((w / self.temperature == self.visits_under).all())

    @property
    def parameters(self) -> State:
        return {WEIGHTS: self.weights, BIAS: self.bias}

    def retune(self, settings: Settings) -> None:
        frozen = frozen_masks(self.parameters, settings["frozen"])
        held = frozen.get(WEIGHTS, np.zeros_like(self.present))
        self.learns = self.present & ~(held | held.T)
        np.fill_diagonal(self.learns, ~frozen.get(BIAS, np.zeros(self.size, bool)))
        self.settings, self.temperature, cooling = settings, settings["temperature"], settings["sweeps"] // 2
        left = np.maximum(cooling - np.arange(settings["sweeps"]), 0) / max(cooling, 1)
        self.temperatures = self.temperature * settings["heat"] ** left

    def is_consistent(self) -> bool:
        counted = len(self.visits) == 2**self.size and self.visits.min() >= 0 and self.visits.any()
        return bool(counted or not len(self.visits)) and bool(np.isin(self.states, (-1, 0, 1)).all())

    def act(self, name: str, detail: Any) -> None:
        if name != "recount":
            super().act(name, detail)
        self.visits = np.zeros(0, int)

    def rounded(self, values: Array | float) -> Array:
        """Return parameters or their changes, with 0 for what is only the rounding of η times a gap."""
        return snap_to_zero(np.asarray(values), self.settings["learning_rate"])

    def law(self) -> tuple[Array, Array]:
        """Return every state's probability, and −T ln Z."""
        return boltzmann_law(joint_energies(self.matrix(), every_state(self.visible)).ravel(), self.temperature)

    def seen(self) -> Array | None:
        """Return each state's share of the visits since the weights or the temperature last changed."""
        return self.visits / self.visits.sum() if self._counted_under(self.matrix()) else None

    @property
    def measure_every(self) -> int:
        return 10

    def given(self, visible: Array) -> tuple[Array, Array, Array]:
        return given_visible(self.matrix(), visible.astype(float), self.temperature)

    def score(self, rows: Rows) -> dict[str, float]:
        if self.settings["task"] == "sample":
            seen = self.seen()
            scores = {} if seen is None else {"mismatch": float(np.abs(seen - self.law()[0]).sum() / 2)}
            return scores | {"energy": float(energies(self.matrix(), self.states[:, 0]))}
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
