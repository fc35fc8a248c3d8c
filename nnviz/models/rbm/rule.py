"""Contrastive divergence: make the data more probable, and the machine's own version of it less.

Arrays have a row for each sample. Each layer ends in a dummy unit that is always on, and the weights from it are
the other layer's biases. So one matrix w serves both directions, and one update changes the biases too.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.draws import GivenDraws
from nnviz.core.frozen import frozen_masks
from nnviz.core.model import Memory, Model, Phase, State
from nnviz.core.numbers import dtype_of
from nnviz.core.picks import WEIGHTS, Part
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.activations import Sigmoid
from nnviz.maths.batches import Batches, chunks
from nnviz.maths.binary import is_binary
from nnviz.maths.dense import with_ones
from nnviz.models.rbm.likelihood import Distribution, can_enumerate, free_energy

VISIBLE_BIAS, HIDDEN_BIAS = Part("visible_bias"), Part("hidden_bias")

_CURVE_VALUES = 20_000  # unit outputs for one point of a curve
_CHUNK_VALUES = 2_000_000  # unit outputs held at once while scoring many rows


@dataclass(slots=True)
class Data(Phase):
    rows: Array
    state: Array


@dataclass(slots=True)
class HalfStep(Phase):
    """Half a round of Gibbs sampling: one layer is driven by the other."""

    net: Array
    probability: Array
    state: Array
    r: Array | None  # the random numbers, if the states were drawn in this phase


@dataclass(slots=True)
class Hidden(HalfStep):
    """The data drives the hidden layer."""


@dataclass(slots=True)
class Gibbs(HalfStep):
    """The hidden layer after k − 1 rounds, and the visible layer that drove it."""

    q: Array
    v: Array


@dataclass(slots=True)
class Reconstruction(HalfStep):
    """The hidden layer drives the visible layer."""


@dataclass(slots=True)
class HiddenAgain(HalfStep):
    """The reconstruction drives the hidden layer."""


@dataclass(slots=True)
class Update(Phase):
    change: Array


def draw(p: Array, rng: np.random.Generator, given: GivenDraws | None = None) -> tuple[Array, Array]:
    """Return states that are 1 with chance p, and the r they beat."""
    dtype = p.dtype
    r = rng.random(p.shape, dtype)
    if given and given.numbers:
        given.replace(r[:, :-1])  # the dummy unit takes none
    return (p > r).astype(dtype), r


def named(w: Array) -> State:
    """Return views of a machine's matrix as files have them: weights[visible][hidden], and the biases."""
    return {WEIGHTS: w[:-1, :-1], VISIBLE_BIAS: w[:-1, -1], HIDDEN_BIAS: w[-1, :-1]}


class Machine:
    """The weights of one RBM and their learning rule. It may stand alone or be a layer of a deep belief network."""

    def __init__(self, visible: int, batch_size: int, settings: Settings, rng: np.random.Generator) -> None:
        hidden, self.dtype = settings["hidden"], dtype_of(settings["precision"])
        limits.PARAMETERS.check(visible * hidden + visible + hidden)
        limits.BATCH_VALUES.check(4 * (visible + hidden) * batch_size)
        self.visible, self.hidden = visible, hidden
        self.sigmoid = Sigmoid(self.dtype).__call__  # a method is quicker to call than an object
        self.w = np.zeros((visible + 1, hidden + 1), self.dtype)
        # The two dummy units hold each other on, by a weight that no sum of real ones can outweigh.
        self.w[-1, -1] = np.finfo(self.dtype).max / 4
        self.parameters = named(self.w)
        self.weights, self.visible_bias, self.hidden_bias = self.parameters.values()
        self.weights[...] = rng.normal(0, settings["initial_spread"], self.weights.shape)
        self.chains = np.zeros((batch_size, hidden), self.dtype)  # the hidden states at which persistent CD stopped
        self.retune(settings)

    def learn(
        self, rows: Array, v: Array, rng: np.random.Generator, given: GivenDraws | None = None
    ) -> Iterator[Phase]:
        """Take a step of CD-k on the batch v."""
        w = self.w  # a bias is a dummy's weight
        sigmoid, m = self.sigmoid, len(v)
        yield Data(rows, v)

        net = v.dot(w)
        p = sigmoid(net)  # P(h = 1 | v)
        if self.persistent:
            h, r = with_ones(self.chains[:m], w.dtype), None
        else:
            h, r = draw(p, rng, given)
        yield Hidden(net, p, h, r)

        if self.k > 1:
            for _ in range(self.k - 1):
                q = sigmoid(h.dot(w.T))
                v1, r = draw(q, rng, given)
                net = v1.dot(w)
                p1 = sigmoid(net)
                h, r = draw(p1, rng, given)
            yield Gibbs(net, p1, h, r, q=q, v=v1)

        net = h.dot(w.T)
        q = sigmoid(net)  # P(v′ = 1 | h)
        v1, r = draw(q, rng, given)  # v′
        yield Reconstruction(net, q, v1, r)

        net = v1.dot(w)
        p1 = sigmoid(net)  # p′ = P(h′ = 1 | v′)
        r = None
        if self.persistent:
            h, r = draw(p1, rng, given)
            self.chains[:m] = h[:, :-1]
        yield HiddenAgain(net, p1, h, r)

        change = v.T.dot(p) - v1.T.dot(p1)
        change *= self.rate(m)  # η
        w += change
        yield Update(change)

    def rate(self, m: int) -> Array:
        """Return η for a sum over m samples. It is 0 where frozen."""
        if m not in self._rates:
            eta = np.array(self.eta / m if self.averaged else self.eta, self.dtype)
            self._rates[m] = eta * self._free if self.frozen else eta
        return self._rates[m]

    def retune(self, settings: Settings) -> None:
        self.frozen = frozen_masks(self.parameters, settings["frozen"])
        self.k, self.persistent = settings["gibbs_steps"], settings["method"] == "pcd"
        self.eta: float = settings["learning_rate"]
        self.averaged = settings["reduction"] == "mean"
        self._rates: dict[int, Array] = {}
        self._free = np.ones_like(self.w)
        for part, free in named(self._free).items():
            free[self.frozen.get(part, False)] = 0

    # The rest take rows without the dummy unit.

    def up(self, v: Array) -> Array:
        """Return P(h = 1 | v)."""
        with np.errstate(over="ignore"):
            return self.sigmoid(np.asarray(v, self.dtype) @ self.weights + self.hidden_bias)

    def down(self, h: Array) -> Array:
        """Return P(v = 1 | h)."""
        with np.errstate(over="ignore"):
            return self.sigmoid(np.asarray(h, self.dtype) @ self.weights.T + self.visible_bias)

    def reconstruct(self, v: Array) -> Array:
        return self.down(self.up(v))

    @np.errstate(over="ignore")
    def score(self, inputs: Array) -> dict[str, float]:
        """Return the mean squared error of a reconstructed unit, and the mean free energy of a row."""
        error = energy = 0.0
        for part in chunks(len(inputs), _CHUNK_VALUES // (self.visible + self.hidden)):
            v = np.asarray(inputs[part], self.dtype)
            net = v @ self.weights + self.hidden_bias
            p = self.sigmoid(net)
            q = self.down(p)
            error += np.square(v - q).sum(dtype=float)
            energy += free_energy(v, self.visible_bias, net, p).sum(dtype=float)
        return {"reconstruction_error": error / inputs.size, "free_energy": energy / len(inputs)}


class RBM(Model):
    memory: Memory = {"row_order": "batches.order", "chains": "machine.chains"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.use_given_draws()
        self.batches = Batches(len(data.train), settings["batch_size"], data.shuffle)
        self.machine = machine = Machine(len(data.features), self.batches.size, settings, rng)
        self.steps_per_epoch = self.batches.per_epoch
        self.curve_rows = min(max(_CURVE_VALUES // (machine.visible + machine.hidden), 100), 1000)
        self.v = with_ones(self.visible(data.train.inputs), machine.dtype)
        # A machine gives probabilities to rows of 0s and 1s only. The few rows of the curves must not decide this.
        self.has_likelihood = can_enumerate(machine.visible, machine.hidden) and all(
            is_binary(self.visible(rows.inputs)) for rows in (data.train, data.test)
        )

    @property
    def parameters(self) -> State:
        return self.machine.parameters

    def step(self, number: int) -> Iterator[Phase]:
        rows = self.batches.rows(number, self.rng)
        return self.machine.learn(rows, self.v.take(rows, 0), self.rng, self.draws)

    def retune(self, settings: Settings) -> None:
        self.machine.retune(settings)
        self.settings = settings

    def visible(self, inputs: Array) -> Array:
        """Return scaled inputs as the visible units take them."""
        return (inputs > 0.5).astype(float) if self.settings["binarise"] else inputs

    def predict(self, inputs: Array) -> Array:
        return self.machine.up(self.visible(inputs))

    def answer(self, inputs: Array) -> dict[str, Array]:
        columns = self.predict(inputs).astype(float).T
        return {tr("Hidden unit {unit}", unit=unit): column for unit, column in enumerate(columns, 1)}

    def score(self, rows: Rows) -> dict[str, float]:
        scores = self.machine.score(self.visible(rows.inputs))
        if self.has_likelihood:
            scores["log_likelihood"] = -scores["free_energy"] - Distribution(**self.parameters).log_partition
        return scores
