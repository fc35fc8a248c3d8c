"""The layers of a block, by the equations of Vaswani and others (2017), each beside its derivative.

An array has a row for each token of each sequence, and dq is the slope of the loss by q. A layer yields its phases, and
returns its output with the generator that takes a gradient back through it.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Phase, State

EPSILON = 1e-5  # keeps a normalisation from dividing by zero
# Given the gradient of a layer's output, it fills in those of the weights, and returns that of the input.
Back = Callable[[Array, State], Generator[Phase, None, Array]]
Layer = Generator[Phase, None, tuple[Array, Back]]


@dataclass(slots=True)
class InBlock(Phase):
    block: int  # from 1


@dataclass(slots=True)
class Project(InBlock):
    x: Array
    q: Array
    k: Array
    v: Array


@dataclass(slots=True)
class Score(InBlock):
    s: Array  # sequences × heads × queries × keys


@dataclass(slots=True)
class Attend(InBlock):
    a: Array


@dataclass(slots=True)
class Mix(InBlock):
    h: Array  # the heads side by side


@dataclass(slots=True)
class Join(InBlock):
    r: Array


@dataclass(slots=True)
class Normalise(InBlock):
    which: int  # 1 after the attention, 2 after the feed-forward layer
    mean: Array
    spread: Array
    standard: Array
    out: Array


@dataclass(slots=True)
class FeedForward(InBlock):
    f: Array
    u: Array


@dataclass(slots=True)
class NormaliseBack(InBlock):
    which: int
    dsum: Array


@dataclass(slots=True)
class FeedForwardBack(InBlock):
    dnet: Array
    dn: Array


@dataclass(slots=True)
class JoinBack(InBlock):
    dh: Array


@dataclass(slots=True)
class MixBack(InBlock):
    da: Array
    dv: Array


@dataclass(slots=True)
class AttendBack(InBlock):
    ds: Array


@dataclass(slots=True)
class ScoreBack(InBlock):
    dq: Array
    dk: Array


@dataclass(slots=True)
class ProjectBack(InBlock):
    dx: Array


class Heads(NamedTuple):
    """How attention is shared out among the heads, for sequences of one length."""

    number: int
    size: int  # d_k
    scale: float  # 1/√d_k
    mask: Array  # queries × keys: −∞ where the query may not look, and otherwise 0

    def split(self, rows: Array) -> Array:
        """Return sequences × heads × tokens × d_k."""
        return rows.reshape(-1, len(self.mask), self.number, self.size).swapaxes(1, 2)

    def concat(self, heads: Array) -> Array:
        return heads.swapaxes(1, 2).reshape(-1, self.number * self.size)


# On short rows, a product with ones is several times as fast as NumPy's sum.
def row_sums(values: Array) -> Array:
    width = values.shape[-1]
    return values.reshape(-1, width).dot(np.ones(width, values.dtype)).reshape(*values.shape[:-1], 1)


def column_sums(values: Array) -> Array:
    return np.ones(len(values), values.dtype).dot(values)


def softmax(scores: Array) -> Array:
    """Return the softmax of each row. Taking off the row's largest score keeps exp in range."""
    rows = scores.reshape(-1, scores.shape[-1])
    powers = np.exp(rows - rows[np.arange(len(rows)), rows.argmax(1), None])
    return (powers / row_sums(powers)).reshape(scores.shape)


def attention(x: Array, w: State, heads: Heads, block: int) -> Layer:
    """Attention(Q, K, V) = softmax(Q Kᵀ / √d_k) V in each head."""
    q, k, v = x.dot(w["query"]), x.dot(w["key"]), x.dot(w["value"])
    yield Project(block, x, q, k, v)

    q, k, v = heads.split(q), heads.split(k), heads.split(v)
    s = q @ k.mT.copy() * heads.scale
    yield Score(block, s)

    a = softmax(s + heads.mask)
    yield Attend(block, a)

    h = heads.concat(a @ v)
    yield Mix(block, h)

    def back(dh: Array, gradient: State) -> Generator[Phase, None, Array]:
        dh = heads.split(dh)
        da, dv = dh @ v.mT.copy(), heads.concat(a.mT @ dh)
        yield MixBack(block, da, dv)

        ds = a * (da - row_sums(a * da))
        yield AttendBack(block, ds)

        dq, dk = heads.concat(ds @ k) * heads.scale, heads.concat(ds.mT @ q) * heads.scale
        yield ScoreBack(block, dq, dk)

        gradient["query"][...], gradient["key"][...], gradient["value"][...] = x.T.dot(dq), x.T.dot(dk), x.T.dot(dv)
        return dq.dot(w["query"].T) + dk.dot(w["key"].T) + dv.dot(w["value"].T)

    return h, back


def normalisation(x: Array, w: State, block: int, which: int) -> Layer:
    """LayerNorm(x) = γ (x − μ) / σ + β, where μ and σ are those of each token's own row."""
    gain, shift, d = f"gain{which}", f"shift{which}", x.shape[1]
    mean = row_sums(x) / d
    centred = x - mean
    spread = np.sqrt(row_sums(centred * centred) / d + EPSILON)
    standard = centred / spread
    out = w[gain] * standard + w[shift]
    yield Normalise(block, which, mean, spread, standard, out)

    def back(dout: Array, gradient: State) -> Generator[Phase, None, Array]:
        along = dout * standard
        gradient[gain][...], gradient[shift][...] = column_sums(along), column_sums(dout)
        share = w[gain][:, None] / d
        dx = (w[gain] * dout - dout.dot(share) - standard * along.dot(share)) / spread
        yield NormaliseBack(block, which, dx)
        return dx

    return out, back


def transformer_block(x: Array, w: State, heads: Heads, block: int) -> Layer:
    """Attention, and then a feed-forward layer. Each is added to its own input, and the sum is normalised."""
    h, attention_back = yield from attention(x, w, heads, block)
    r = x + h.dot(w["join"])
    yield Join(block, r)

    n, first_back = yield from normalisation(r, w, block, 1)

    f = np.maximum(n.dot(w["expand"]) + w["expand_bias"], 0)
    u = n + f.dot(w["contract"]) + w["contract_bias"]
    yield FeedForward(block, f, u)

    o, second_back = yield from normalisation(u, w, block, 2)

    def back(do: Array, gradient: State) -> Generator[Phase, None, Array]:
        du = yield from second_back(do, gradient)

        dnet = (f > 0) * du.dot(w["contract"].T)
        dn = du + dnet.dot(w["expand"].T)
        gradient["contract"][...], gradient["contract_bias"][...] = f.T.dot(du), column_sums(du)
        gradient["expand"][...], gradient["expand_bias"][...] = n.T.dot(dnet), column_sums(dnet)
        yield FeedForwardBack(block, dnet, dn)

        dr = yield from first_back(dn, gradient)

        dh = dr.dot(w["join"].T)
        gradient["join"][...] = h.T.dot(dr)
        yield JoinBack(block, dh)

        dx = dr + (yield from attention_back(dh, gradient))
        yield ProjectBack(block, dx)
        return dx

    return o, back
