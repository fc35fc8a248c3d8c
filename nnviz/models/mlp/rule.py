"""Error backpropagation through a multilayer perceptron."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Phase
from nnviz.parts.descent.phases import Error, Forward, HiddenGradient, OutputGradient, Sample, Update
from nnviz.parts.layers.network import LayeredNetwork

_GRADIENT_ROWS = 64


class MLP(LayeredNetwork):
    def step(self, number: int) -> Iterator[Phase]:
        rows, x, y = self.batch(number)  # a column for each sample
        yield Sample(rows, x, y)

        yield from self.backpropagate(x, y)

        # No weight changes until every gradient is known.
        if self.plain:
            change = self.rate(len(rows)) * self.descent
        else:
            change = self.optimise(self.descent, len(rows))
        self.weights += change
        yield Update(self.descent, change)
        yield from self.review(number)

    def backpropagate(self, x: Array, y: Array) -> Iterator[Phase]:
        """Fill `descent`, layer by layer, with dw = −∂E/∂w."""
        w, dw, f, dot = self.w, self.dw, self.f, self.dot
        top = self.depth
        # A threshold is the weight of a dummy input, the last.
        inputs, b, delta = {1: x}, {}, {}
        for k in self.layers:
            net = dot(w[k], inputs[k])
            b[k] = f[k](net)
            if k < top:
                inputs[k + 1] = self.with_dummy(k, b[k])
            yield Forward(k, net, b[k])

        y_hat = b[top]
        error = y - y_hat
        yield Error(error)

        # Cross-entropy cancels the slope.
        g = f[top].slope(y_hat) * error if self.squared else error
        yield OutputGradient(top, g)

        delta[top] = g
        for k in range(top - 1, 0, -1):
            back = dot(w[k + 1].mT, delta[k + 1])[..., :-1, :]
            delta[k] = e = f[k].slope(b[k]) * back
            yield HiddenGradient(k, e)

        for k in self.layers:
            dot(delta[k], inputs[k].mT, out=dw[k])

    def deltas(self, rows: Rows) -> dict[int, Array]:
        """Return each layer's gradient terms for these rows, and leave their sum in `dw`."""
        x, y = self.columns(rows)
        phases = self.backpropagate(x, y.astype(x.dtype, copy=False))
        return {each.layer: each.delta for each in phases if isinstance(each, OutputGradient | HiddenGradient)}

    @cached_property
    def _gradient_rows(self) -> Rows:
        return self.fitting(self.data.train).thinned(_GRADIENT_ROWS)

    def scores(self, data: Dataset) -> dict[str, Any]:
        """Add each layer's root mean square of ∂E/∂w, where E is the mean error of a few training rows."""
        scores = super().scores(data)
        if self.depth > 1:
            rows = self._gradient_rows
            self.deltas(rows)
            for k, dw in self.dw.items():
                flat = dw.reshape(*dw.shape[:-2], -1)
                scores[f"gradient_{k}"] = (np.vecdot(flat, flat) / flat.shape[-1]) ** 0.5 / len(rows)
        return scores
