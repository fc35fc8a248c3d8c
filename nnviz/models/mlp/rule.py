"""Error backpropagation through a multilayer perceptron."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Phase
from nnviz.parts.descent.phases import Error, Forward, HiddenGradient, OutputGradient, Sample, Update
from nnviz.parts.layers.network import Batch
from nnviz.parts.search.network import SearchingNetwork

_GRADIENT_ROWS = 64
_GRADIENTS = OutputGradient, HiddenGradient


class MLP(SearchingNetwork):
    def step(self, number: int, batch: Batch | None = None, dropping: bool = True) -> Iterator[Phase]:
        w, dw, f, dot = self.w, self.dw, self.f, self.dot
        rows, x, y = batch or self.batch(number)
        yield Sample(rows, x, y)  # a column for each sample

        # Any dropout, normalisation or residual links
        blocks = self.blocks and self.block_pass(len(rows), dropping)

        # A threshold is the weight of a dummy input.
        inputs, room = self.layer_inputs(x)  # room[k] is part of inputs[k + 1]
        b = {}
        for k in self.hidden:
            net = dot(w[k], inputs[k])
            if not blocks:
                room[k][...] = b[k] = f[k](net)
                yield Forward(k, net, b[k])
            else:
                room[k][...] = yield from blocks.forward(k, net, inputs[k][..., :-1, :])

        k = self.depth
        net = dot(w[k], inputs[k])
        y_hat = f[k](net)
        yield Forward(k, net, y_hat)

        error = y - y_hat
        yield Error(error)
        if self.method and not batch:  # Newton, Levenberg–Marquardt, annealing or a genetic search
            yield from self.search(number, x, y)
            return

        # Cross-entropy cancels the slope.
        g = f[k].slope(y_hat) * error if self.squared else error
        dot(g, inputs[k].mT, out=dw[k])  # dw[k] = −∂E/∂w[k]
        yield OutputGradient(k, g)

        e = g
        for k in reversed(self.hidden):
            if not blocks:
                e = f[k].slope(b[k]) * dot(self.w_back[k + 1], e)
            else:
                e = yield from blocks.backward(k, dot(self.w_back[k + 1], e), self.descent)
            dot(e, inputs[k].mT, out=dw[k])
            yield HiddenGradient(k, e)
        if blocks:
            yield from blocks.track(len(rows))

        # Only now do the weights change. `descent` is every dw[k].
        if self.plain:
            eta = self.rate(len(rows))
            change = eta * self.descent
        else:  # another optimiser, or a penalty
            change = self.optimise(self.descent, len(rows))
        self.weights += change
        yield Update(self.descent, change)
        if self.reviews:
            yield from self.review(number)

    def deltas(self, rows: Rows) -> dict[int, Array]:
        """Return each layer's gradient terms for these rows, and fill `dw`. Nothing changes or is dropped."""
        found = {}
        for phase in self.step(0, (rows.numbers, *self.columns(rows)), dropping=False):
            if isinstance(phase, _GRADIENTS):
                found[phase.layer] = phase.delta
                if phase.layer == 1:
                    break
        return found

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
