"""Elman's one-step rule, and backpropagation through time.

The inputs and the hidden layer are time × units × sequences. The output layer has a column for each answer.
A bias is the weight of a dummy input, so it is the last column of its layer's matrix.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.model import Phase, State
from nnviz.core.picks import BIAS, WEIGHTS, Part
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths import dense
from nnviz.maths.activations import ACTIVATIONS, with_slope
from nnviz.maths.initialisers import glorot
from nnviz.parts.descent.phases import Error, Sample, Update
from nnviz.parts.recurrent.model import Output, OutputGradient, RecurrentModel, sum_of_products

INPUT_WEIGHTS, CONTEXT_WEIGHTS, HIDDEN_BIAS = WEIGHTS.of(1), Part("context_weights"), BIAS.of(1)


@dataclass(slots=True)
class Copy(Phase):
    time: int
    context: Array


@dataclass(slots=True)
class Hidden(Phase):
    time: int
    net: Array
    outputs: Array


@dataclass(slots=True)
class HiddenGradient(Phase):
    time: int
    delta: Array
    from_later: Array | float = 0.0


class Elman(RecurrentModel):
    """One hidden layer, whose outputs come back at the next time step as its context."""

    def step(self, number: int) -> Iterator[Phase]:
        vu, w = self.layers  # vu is [v, u, bias]
        f, f_out = self.f, self.f_out
        rows, x, y = self.batch(number)
        yield Sample(rows, x, y)

        # The context units are just more inputs:
        # z[t] = [x[t]; c[t]; 1], where c[t] = b[t − 1].
        z, c = self.with_context(x)
        b = c[0] = self.first_context(number, x)
        for t in range(len(x)):
            yield Copy(t, b)
            net = vu.dot(z[t])  # v x[t] + u c[t] + bias
            b = c[t + 1]  # b is the next context
            f.write(net, b)  # b = f(net)
            yield Hidden(t, net, b)
        all_b, b_out = self.keep_states(z, b)

        net = w.dot(b_out)
        y_hat = f_out(net)
        yield Output(net, y_hat)
        if self.forward_only:
            return

        error = y - y_hat
        yield Error(error)

        # Cross-entropy cancels the slope.
        g = f_out.slope(y_hat) * error if self.squared else error
        # What the outputs send back, at each time.
        wg = self.by_time(w.T[:-1].dot(g))
        yield OutputGradient(g, wg)

        slope, e = self.slopes(all_b), wg.copy()
        if self.through_time:
            u = vu[:, self.context_units]
            yield from back_through_time(u, slope, e)
        else:  # Elman sends no error into the context
            for t in reversed(self.times_with_targets(x)):
                e[t] = slope[t] * wg[t]
                yield HiddenGradient(t, e[t])

        # −∂E/∂vu and −∂E/∂w, each summed over time.
        dvu = sum_of_products(e, z[:-1])
        dw = g.dot(b_out.T)

        descent = np.concatenate((dvu.ravel(), dw.ravel()))
        if self.plain:
            change = self.rate(len(rows)) * descent
        else:
            change = self.optimise(descent, len(rows))
        self.weights += change
        yield Update(descent, change)
        if self.reviews:
            yield from self.review(number)

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.through_time = settings["rule"] == "bptt"
        self.f = with_slope(ACTIVATIONS[settings["activation"]](), settings["slope"])
        self.use_context("first_context")
        limits.PARAMETERS.check(dense.parameter_count(self.sizes))
        limits.BATCH_VALUES.check(self.batches.size * self.timetable.length * (sum(self.sizes) + 4 * self.units))

        weights = np.zeros(dense.parameter_count(self.sizes))
        hidden, top = dense.matrices(weights, self.sizes).values()
        glorot(hidden, self.f.gain, rng)
        glorot(top, self.f_out.gain, rng)
        self.use_weights(weights, partial(_named, sizes=self.sizes))
        if not self.f.bounds:  # such units would otherwise echo louder at every time step
            self.parameters[CONTEXT_WEIGHTS][...] *= 0.5
        if data.in_time:  # an exercise that gives no bias means 0
            hidden[:, -1] = top[:, -1] = 0
        self.layers = hidden, top

    # What the rule is given

    def matrices(self, flat: Array) -> tuple[Array, Array, Array, Array]:
        """Return v, u, the hidden bias and w, with a row for each unit fed."""
        hidden, top = dense.matrices(flat, self.sizes).values()
        return hidden[:, : self.timetable.width], hidden[:, self.context_units], hidden[:, -1:], top

    def keep_states(self, z: Array, last: Array) -> tuple[Array, Array]:
        """Keep the last b. Return b of all times, and a column of it for each answer, with the dummy input."""
        b = z[1:, self.context_units].copy()
        if not self.series:
            return b, z[-1, self.timetable.width :]
        self._context_column[...] = last
        return b, z[1:, self.timetable.width :, 0].T

    def slopes(self, b: Array) -> Array:
        """Return the slope f′ of each hidden unit at each time."""
        slopes = self.f.slope(b)
        return slopes if slopes.ndim else np.full(b.shape, slopes)

    # Answers

    def hidden_states(self, weights: Array, x: Array, context: Array) -> Array:
        """Return the hidden units' outputs b at every time step."""
        vu = self.layers[0] if weights is self.weights else dense.matrices(weights, self.sizes)[1]
        (z, c), write = self.with_context(x), self.f.write
        c[0] = context
        for z_t, b_t in zip(z, c[1:], strict=False):
            write(vu.dot(z_t), b_t)
        return c[1:]

    def states(self, x: Array, context: Array) -> Array:
        return self.hidden_states(self.weights, x, context)

    def instability(self) -> str | None:
        if cause := super().instability():
            return cause
        if not self.f.bounds:
            return tr("These units have no ceiling, so the context can explode. Lower the learning rate, or use tanh.")
        return None


def back_through_time(
    u: Array,
    slope: Array,
    e: Array,
) -> Iterator[HiddenGradient]:
    """Find e[t] = f′ · (wᵀ g[t] + uᵀ e[t + 1]).

    Each e[t] comes in as wᵀ g[t], and is changed in place.
    """
    u_back, last = u.T.copy(), len(e) - 1
    e_t = e[last]  # no error follows the last time
    e_t *= slope[last]
    yield HiddenGradient(last, e_t)
    for t in range(last - 1, -1, -1):
        q = u_back.dot(e_t)
        e_t = e[t]
        e_t += q
        e_t *= slope[t]
        yield HiddenGradient(t, e_t, q)


def _named(flat: Array, sizes: Sequence[int]) -> State:
    """Return the parameters as files have them."""
    views = dense.named(flat, sizes)
    first, units = views.pop(INPUT_WEIGHTS), sizes[1]
    return {INPUT_WEIGHTS: first[:-units], CONTEXT_WEIGHTS: first[-units:], **views}
