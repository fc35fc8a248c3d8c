"""Cascade-correlation: train the outputs, train a pool of candidates, install the best, and repeat.

Arrays have room for every unit that may come. A unit's sources are the inputs, then the hidden units, then a dummy
input of 1. The place of a unit that is not yet installed holds zeros, so it adds nothing and learns nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Memory, Phase, State, Stop
from nnviz.core.picks import Part
from nnviz.core.settings import Settings
from nnviz.maths.activations import ACTIVATIONS, Sigmoid, with_slope
from nnviz.maths.batches import chunks
from nnviz.maths.caching import RowsCache
from nnviz.parts.descent.phases import Error, Review, Update
from nnviz.parts.readout.model import CHUNK_VALUES, Gradient, Output, ReadoutModel, Samples

INPUT_WEIGHTS, CASCADE_WEIGHTS, HIDDEN_BIAS = Part("input_weights"), Part("cascade_weights"), Part("hidden_bias")
DIRECT_WEIGHTS, OUTPUT_WEIGHTS, OUTPUT_BIAS = Part("direct_weights"), Part("output_weights"), Part("output_bias")
CANDIDATE_WEIGHTS, CANDIDATE_BIAS = Part("candidate_weights"), Part("candidate_bias")


@dataclass(slots=True)
class Hidden(Phase):
    net: Array  # units × samples
    outputs: Array


@dataclass(slots=True)
class Recruit(Phase):
    housekeeping = True
    weights: Array  # candidates × sources


@dataclass(slots=True)
class Residual(Phase):
    means: Array  # of each output's y − ŷ
    residuals: Array


@dataclass(slots=True)
class Respond(Phase):
    net: Array
    outputs: Array


@dataclass(slots=True)
class Correlate(Phase):
    covariances: Array  # candidates × outputs
    scores: Array


@dataclass(slots=True)
class Slope(Phase):
    delta: Array  # ∂S/∂net


class Climb(Update):
    """An update of the candidates, which descends −S."""

    __slots__ = ()


@dataclass(slots=True)
class Install(Phase):
    winner: int


@dataclass
class StageProgress:
    """Watches a stage's error or best score, to tell when the stage has stalled."""

    age: int = 0
    level: float = 0.0  # the value at the last change
    waited: int = 0  # epochs since
    stalled: bool = False

    def record(self, value: float, settings: Settings) -> None:
        """Take an epoch's value. A move either way is a change."""
        self.waited += 1
        least = settings["least_change"] * self.level
        if not self.age or abs(value - self.level) > least:
            self.level, self.waited = float(value), 0
        self.age += 1
        if self.waited >= settings["stall_epochs"]:
            self.stalled = True
        if self.age >= settings["stage_epochs"]:
            self.stalled = True


class CascadeCorrelation(ReadoutModel):
    """Each row of `w`, `v` and `installed` holds the weights into one output, candidate or hidden unit."""

    can_finish = True
    memory: Memory = {
        "units": "units",
        "best_units": "best_units",
        "racing": "racing",
        "candidate_weights": "candidate_weights",
        "candidate_bias": "candidate_bias",
        "race": "race",
        "raced": "raced",
        "stage_age": "progress.age",
        "stage_level": "progress.level",
        "stage_waited": "progress.waited",
        "stage_stalled": "progress.stalled",
    }
    resizable = ("input_weights", "cascade_weights", "hidden_bias", "output_weights")

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        most, pool, outputs = settings["most_units"], settings["candidates"], len(self.y)
        self.inputs = len(data.features)
        sources = self.inputs + most + 1
        limits.PARAMETERS.check((most + pool + outputs) * sources)
        limits.BATCH_VALUES.check((most + 4 * (pool + outputs)) * len(self.rows))
        self.f = with_slope(ACTIVATIONS[settings["activation"]](), settings["slope"])
        if data.classes and self.y.min() >= 0 and self.y.max() <= 1:
            self.f_out = Sigmoid()

        self.installed = np.zeros((most, sources))
        self.use_weights(np.zeros((pool + outputs) * sources), self._named)
        self.descent = np.zeros_like(self.weights)
        (self.v, self.w), (self.dv, self.dw) = self._matrices(self.weights), self._matrices(self.descent)
        self.candidate_weights, self.candidate_bias = self.v[:, :-1].T, self.v[:, -1]
        self.w[:, : self.inputs] = rng.uniform(-1, 1, (self.inputs, outputs)).T / np.sqrt(self.inputs)
        self.units = self.best_units = 0
        self.racing, self.progress = False, StageProgress()
        self.race, self.raced = np.zeros((settings["stage_epochs"], pool)), 0  # each candidate's S, epoch by epoch
        self._signals = RowsCache[tuple[Array, Array, Array]]()
        self.retune(settings)

    def step(self, number: int) -> Iterator[Phase]:
        x, y = self.x, self.y
        yield Samples(x, y)  # a column for each sample

        # s is the inputs, the hidden outputs b, and a 1.
        net, b, s = self.signals(self.rows)
        if self.units:
            yield Hidden(net, b)

        net = self.w.dot(s)
        y_hat = self.f_out(net)
        yield Output(net, y_hat)

        error = y - y_hat
        self.freeze_other_layer()  # only one layer learns
        if self.racing:
            yield from self.train_candidates(s, error)
        else:
            E = self.errors(net, y_hat, y).sum()
            self.progress.record(E, self.settings)
            yield Error(error)
            yield from self.train_outputs(s, error, number)

    def train_outputs(self, s: Array, g: Array, number: int) -> Iterator[Phase]:
        yield Gradient(g)  # y − ŷ: the slope is 1, or cancels

        # dw = −∂E/∂w is part of `descent`.
        self.dw[...] = g.dot(s.T)
        change = self.change_along(self.descent)
        self.weights += change
        yield Update(self.descent, change)
        if self.reviews:
            yield from self.review(number)

        if self.progress.stalled and not self.complete():
            self.recruit()
            yield Recruit(self.v)

    def train_candidates(self, s: Array, error: Array) -> Iterator[Phase]:
        M = error.mean(1)
        R = error - M[:, None]
        yield Residual(M, R)

        net = self.v.dot(s)
        V = self.f(net)
        yield Respond(net, V)

        C = V.dot(R.T)  # R sums to 0, so V's mean drops out
        S = np.abs(C).sum(1)
        self.record_race(S)
        yield Correlate(C, S)

        if self.progress.stalled:
            winner = int(S.argmax())
            self.install(winner)
            yield Install(winner)
            return

        e = self.f.slope(V) * np.sign(C).dot(R)
        yield Slope(e)

        # dv = ∂S/∂v is part of `descent`: it descends −S.
        self.dv[...] = e.dot(s.T)
        change = self.change_along(self.descent)
        self.weights += change
        yield Climb(self.descent, change)

    def cascade(self, inputs: Array) -> tuple[Array, Array, Array]:
        """Return the hidden units' net inputs and outputs, and all the sources. Each is units × rows."""
        d = self.inputs
        s = np.zeros((self.w.shape[1], len(inputs)))
        s[:d], s[-1] = inputs.T, 1
        net = np.zeros((self.units, len(inputs)))
        for h, weights in enumerate(self.installed[: self.units]):
            net[h] = weights[: d + h] @ s[: d + h] + weights[-1]
            s[d + h] = self.f(net[h])
        return net, s[d : d + self.units], s

    def signals(self, rows: Rows) -> tuple[Array, Array, Array]:
        """Return the `cascade`, kept while its weights rest."""
        version = self.installed[: self.units].tobytes()
        return self._signals.get(rows, lambda: self.cascade(rows.inputs), version)

    # The stages

    def recruit(self) -> None:
        """Draw a new pool of candidates."""
        sources, pool = self.inputs + self.units, len(self.v)
        # Many sources would saturate a unit from the start.
        reach = min(1.0, np.sqrt(30 / sources))
        drawn = self.rng.uniform(-reach, reach, (sources, pool))
        self.v[...] = 0
        self.v[:, :sources] = drawn.T
        self.v[:, -1] = self.rng.uniform(-1, 1, pool)
        self.race[...], self.raced = 0, 0
        self._begin_stage(racing=True)

    def record_race(self, scores: Array) -> None:
        self.race[self.raced] = scores
        self.raced += 1
        self.progress.record(scores.max(), self.settings)

    @property
    def leader(self) -> int:
        """The candidate with the best score in the latest epoch of a race."""
        return int(self.race[max(self.raced - 1, 0)].argmax())

    def install(self, candidate: int) -> None:
        """Add a hidden unit. Its output weights start at 0."""
        self.installed[self.units] = self.v[candidate]
        self.units += 1
        self._begin_stage(racing=False)

    def _begin_stage(self, racing: bool) -> None:
        self.racing, self.progress = racing, StageProgress()
        self.optimiser = type(self.optimiser)(self.weights)

    def freeze_other_layer(self) -> None:
        """Hold the outputs in a race, or else the candidates."""
        self.set_free(self._free_in_stage[self.racing])
        self.descent.fill(0)

    def review(self, number: int) -> Iterator[Review]:
        """Also remove the units newer than restored weights."""
        for phase in super().review(number):
            if self.best and not self.best.waited:
                self.best_units = self.units
            elif self.out_of_patience:
                self.units = self.best_units
            yield phase

    def complete(self) -> bool:
        """Return whether no more units are needed or allowed."""
        if self.units == len(self.installed) or self.out_of_patience:
            return True
        return self.score(self.rows).get("accuracy") == 1

    def verdict(self) -> str | None:
        if not self.out_of_patience and self.progress.stalled and not self.racing and self.complete():
            return Stop.CONVERGED
        return super().verdict()

    def act(self, name: str, detail: Any) -> None:
        """Carry out "end_stage", which makes the stage stall."""
        if name != "end_stage":
            super().act(name, detail)
        self.progress.stalled = True

    # Parameters and settings

    def _matrices(self, flat: Array) -> tuple[Array, Array]:
        """Return the candidates' part of a flat vector and the outputs', each units × sources."""
        pool = self.settings["candidates"]
        rows = flat.reshape(pool + len(self.y), -1)
        return rows[:pool], rows[pool:]

    def _named(self, flat: Array) -> State:
        v, w = self._matrices(flat)
        return {
            CANDIDATE_WEIGHTS: v[:, :-1].T,
            CANDIDATE_BIAS: v[:, -1],
            DIRECT_WEIGHTS: w[:, : self.inputs].T,
            OUTPUT_WEIGHTS: w[:, self.inputs : -1].T,
            OUTPUT_BIAS: w[:, -1],
        }

    @property
    def parameters(self) -> State:
        installed, inputs, hidden = self.installed[: self.units], self.inputs, self.inputs + self.units
        return {
            INPUT_WEIGHTS: installed[:, :inputs].T,
            CASCADE_WEIGHTS: installed[:, inputs:hidden].T,
            HIDDEN_BIAS: installed[:, -1],
            DIRECT_WEIGHTS: self.w[:, :inputs].T,
            OUTPUT_WEIGHTS: self.w[:, inputs:hidden].T,
            OUTPUT_BIAS: self.w[:, -1],
        }

    def is_consistent(self) -> bool:
        return max(self.units, self.best_units) <= len(self.installed) and self.raced <= len(self.race)

    def restore(self, state: State) -> None:
        self.units = int(state["units"])
        self.installed[...] = self.weights[...] = 0
        super().restore(state)

    def decays(self, name: str) -> bool:
        return name not in (CANDIDATE_BIAS, OUTPUT_BIAS)

    def retune(self, settings: Settings) -> None:
        super().retune(settings)
        free = np.ones(self.weights.shape, bool) if self.free is None else self.free
        candidate = np.arange(self.weights.size) < self.v.size
        self._free_in_stage = {True: free & candidate, False: free & ~candidate}

    # Answers

    def responses(self, inputs: Array) -> tuple[Array, Array, Array]:
        """Return what the hidden units, the candidates and the outputs give for scaled rows, each units × rows."""
        with np.errstate(over="ignore"):
            _, b, s = self.cascade(inputs)
            return b, self.f(self.v @ s), self.f_out(self.w @ s)

    def predict(self, inputs: Array) -> Array:
        parts = chunks(len(inputs), CHUNK_VALUES // self.w.shape[1])
        with np.errstate(over="ignore"):
            nets = [self.w @ self.cascade(inputs[part])[-1] for part in parts]
            return self.f_out(np.hstack(nets)).T

    def score(self, rows: Rows) -> dict[str, float]:
        return self.metrics(self.w.dot(self.signals(rows)[-1]), rows)

    def measure(self, data: Dataset) -> dict[str, float]:
        return super().measure(data) | {"units": float(self.units)}
