"""Batch normalisation, dropout and residual links: what a hidden layer may do beside its sum and its activation."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Phase
from nnviz.core.picks import Part
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.activations import Activation, Softmax
from nnviz.parts.descent.phases import Forward

SCALE, SHIFT = Part("scale"), Part("shift")
EPSILON = 1e-5  # added to a variance, which may be 0
TRACKING = 0.1  # the share of a running statistic that each batch replaces


@dataclass(slots=True)
class Weigh(Phase):
    layer: int
    sums: Array  # with the bias


@dataclass(slots=True)
class Normalise(Phase):
    layer: int
    mean: Array
    variance: Array
    q: Array  # the standardised sums
    net: Array


@dataclass(slots=True)
class Drop(Phase):
    layer: int
    r: Array  # 1 for a unit that is kept, and 0 for one that is dropped
    outputs: Array


@dataclass(slots=True)
class Skip(Phase):
    layer: int
    outputs: Array


@dataclass(slots=True)
class SendBack(Phase):
    layer: int
    u: Array  # −∂E/∂(what the layer passes on)


@dataclass(slots=True)
class NormalisedGradient(Phase):
    layer: int
    delta: Array  # −∂E/∂(the normalised net input)


@dataclass(slots=True)
class Track(Phase):
    """The running statistics take in those of the batch."""


def kept_units(rng: np.random.Generator, shape: tuple[int, ...], p: float) -> Array:
    """Draw r, which is false with probability p."""
    return rng.random(shape) >= p


def dropout(signals: Array, r: Array, p: float) -> Array:
    """Return what passes dropout, on the way up or on the way back."""
    return r * signals / (1 - p)


class Blocks:
    """Which of the three a network has, and its running statistics.

    The scales, and then the shifts, follow the layers' matrices in the flat vector of weights.
    """

    def __init__(self, settings: Settings, sizes: Sequence[int], f: Mapping[int, Activation], batch: int) -> None:
        self.f, self.sizes, self.hidden = f, sizes, range(1, len(sizes) - 1)
        self.p: float = settings["dropout"]
        self.normalises: bool = settings["batch_norm"]
        self.skips = [k for k in self.hidden[1:] if settings["residual"] and sizes[k] == sizes[k - 1]]
        if not self.hidden or any(isinstance(f[k], Softmax) for k in self.hidden):
            raise UserError(tr("Dropout, batch normalisation and residual links need hidden layers without softmax."))
        if settings["residual"] and not self.skips:
            raise UserError(tr("Residual links need two neighbouring hidden layers with the same number of units."))
        if self.normalises and batch < 2:
            raise UserError(tr("Batch normalisation needs at least two samples in a batch."))
        ends = [0, *accumulate(sizes[1:-1])]
        self.units = {k: slice(ends[k - 1], ends[k]) for k in self.hidden if self.normalises}
        self.count = ends[-1] if self.normalises else 0  # of normalised units
        self.parts = [part.of(k) for k in self.units for part in (SCALE, SHIFT)]
        self.running = np.array([np.zeros(self.count), np.ones(self.count)])  # the means, and the variances
        self.best_running = self.running.copy()  # those that go with early stopping's best weights

    @staticmethod
    def wanted(settings: Settings) -> bool:
        return bool(settings["dropout"] or settings["batch_norm"] or settings["residual"])

    @property
    def memory(self) -> Memory:
        return {"running_statistics": "running", "best_statistics": "best_running"} if self.normalises else {}

    def named(self, flat: Array) -> dict[str, Array]:
        """Return the scales and shifts in a vector like the weights."""
        start = flat.shape[-1] - 2 * self.count
        own = {SCALE: flat[..., start : start + self.count], SHIFT: flat[..., start + self.count :]}
        return {part: own[Part(part.kind)][..., self.units[part.layer]] for part in self.parts}

    def statistics(self, k: int) -> tuple[Array, Array]:
        """Return a layer's running mean and variance, as columns."""
        return self.running[..., 0, self.units[k], None], self.running[..., 1, self.units[k], None]

    def masks(self, rng: np.random.Generator, samples: int) -> dict[int, Array]:
        """Draw which units are kept, for each sample."""
        return {k: kept_units(rng, (self.sizes[k], samples), self.p) for k in self.hidden if self.p}


class BlockPass:
    """One batch's way up through the hidden layers, and back. Without `masks`, no unit is dropped."""

    def __init__(
        self, blocks: Blocks, weights: Array, training: bool, masks: Mapping[int, Array] | None = None
    ) -> None:
        self.blocks, self.training, self.masks = blocks, training, masks or {}
        self.parameters = blocks.named(weights)
        self.normalised: dict[int, Normalise] = {}
        self.activated: dict[int, Forward] = {}
        self.u: dict[int, Array] = {}

    def forward(self, k: int, net: Array, below: Array) -> Generator[Phase, None, Array]:
        """Return what layer k passes on, given its weighted sums and the layer below."""
        blocks = self.blocks
        if blocks.normalises:
            sums = net
            yield Weigh(k, sums)

            if self.training:
                mean = _mean(sums)
                variance = _mean((sums - mean) ** 2)
            else:
                mean, variance = (each.astype(sums.dtype) for each in blocks.statistics(k))
            q = (sums - mean) / np.sqrt(variance + EPSILON)
            net = self.parameters[SCALE.of(k)][..., None] * q + self.parameters[SHIFT.of(k)][..., None]
            self.normalised[k] = Normalise(k, mean, variance, q, net)
            yield self.normalised[k]

        b = blocks.f[k](net)
        self.activated[k] = Forward(k, net, b)
        yield self.activated[k]

        if self.masks:
            b = dropout(b, self.masks[k], blocks.p)
            yield Drop(k, self.masks[k], b)
        if k in blocks.skips:
            b = below + b
            yield Skip(k, b)
        return b

    def answer(self, k: int, net: Array, below: Array) -> Forward:
        """Go through `forward` unseen. Return the activation's argument, and what the layer passes on."""
        *_, last = self.forward(k, net, below)
        assert isinstance(last, Forward | Drop | Skip)
        return Forward(k, self.activated[k].net, last.outputs)

    def backward(self, k: int, u: Array, descent: Array) -> Generator[Phase, None, Array]:
        """Return layer k's gradient terms, given what the weights above send back. Write its part of `descent`."""
        blocks = self.blocks
        if k + 1 in blocks.skips:
            u = u + self.u[k + 1]
        self.u[k] = u
        yield SendBack(k, u)

        if self.masks:
            u = dropout(u, self.masks[k], blocks.p)
        e = blocks.f[k].slope(self.activated[k].outputs) * u
        if not blocks.normalises:
            return e
        yield NormalisedGradient(k, e)

        # Each sample also moves the mean and the variance, and so the others.
        q, sigma = self.normalised[k].q, np.sqrt(self.normalised[k].variance + EPSILON)
        own = blocks.named(descent)
        own[SCALE.of(k)][...], own[SHIFT.of(k)][...] = (e * q).sum(-1), e.sum(-1)
        return self.parameters[SCALE.of(k)][..., None] / sigma * (e - _mean(e) - q * _mean(e * q))

    def track(self, m: int) -> Iterator[Phase]:
        """Move the running statistics towards those of these m samples. One sample has no variance to give."""
        if not self.normalised or m < 2:
            return
        for k, batch in self.normalised.items():
            mean, variance = self.blocks.statistics(k)
            mean[...] = (1 - TRACKING) * mean + TRACKING * batch.mean
            variance[...] = (1 - TRACKING) * variance + TRACKING * m / (m - 1) * batch.variance
        yield Track()


def _mean(values: Array) -> Array:
    """Return each unit's mean over the samples, as a column."""
    return np.add.reduce(values, -1, keepdims=True) / values.shape[-1]
