"""The Elman network's weights, working space and answers: all but its learning rule."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.legacy import dense
from nnviz.legacy.activations import ACTIVATIONS, Activation
from nnviz.legacy.descent import Descending
from nnviz.legacy.losses import LOSSES
from nnviz.maths.initialisers import glorot
from nnviz.models.elman import recurrent
from nnviz.models.elman.recurrent import Unrolled

LEAD_IN = 100  # time steps that are run before a stretch of a series is scored, to fill the context
_CHUNK_VALUES, _CHUNK_TIMES = 500_000, 1000  # held at once while answering


class Timetable:
    """Which time step and which input unit each of a row's features belongs to."""

    def __init__(self, data: Dataset) -> None:
        count = len(data.features)
        if data.clock or data.image:
            width = data.image[1] if data.image else count
            self.times, self.units = np.divmod(np.arange(count), width)
            self.names = [f.category or f.column for f in data.features] if data.clock else [""] * width
        else:
            columns: dict[str, int] = {}
            symbols: dict[str, int] = {}
            self.times = np.array([columns.setdefault(f.column, len(columns)) for f in data.features])
            self.units = np.array([symbols.setdefault(f.category or "", len(symbols)) for f in data.features])
            self.names = list(symbols)
        self.length, self.width = int(self.times.max()) + 1, len(self.names)


class Recurrent(Descending):
    """On a series, a step is a window of it with an answer at each time. Otherwise it is a batch of rows, each
    a sequence that starts from an empty context and is answered at its end."""

    curve_rows = 600

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.series, self.timetable = data.clock is not None, Timetable(data)
        self.through_time = settings["rule"] == "bptt"
        self.loss, self.activations = LOSSES[settings["loss"]], self._activations()
        hidden = settings["hidden"]
        self.sizes = recurrent.layer_sizes(self.timetable.width, hidden, len(data.outputs))
        self.batches = self.batched(settings["window" if self.series else "batch_size"])
        self.memory = {"context": "context"} if self.series else {"row_order": "batches.order"}
        self.context = np.zeros(hidden)
        limits.PARAMETERS.check(dense.parameter_count(self.sizes))
        limits.BATCH_VALUES.check(self.batches.size * self.timetable.length * (sum(self.sizes) + 4 * hidden))

        weights = np.zeros(dense.parameter_count(self.sizes))
        for matrix, activation in zip(dense.matrices(weights, self.sizes), self.activations, strict=True):
            glorot(matrix, activation.gain, rng)
        self.descend_on(weights, partial(recurrent.named, sizes=self.sizes))
        # Much above this, a unit that does not saturate would echo louder at every time step.
        self.parameters["context_weights"][...] *= 1.0 if self.activations[0].bounds else 0.5
        self._working = {count: self._unrolled(count) for count in self.batches.sizes}
        self._answering: dict[int, Unrolled] = {}
        self._past = np.concatenate([data.train.inputs, data.test.inputs]) if self.series else data.train.inputs

    def _activations(self) -> list[Activation]:
        entropy, outputs = self.settings["loss"] == "cross-entropy", len(self.data.outputs)
        output = "linear" if not self.data.classes else "softmax" if entropy and outputs > 1 else "sigmoid"
        if self.data.classes and self.data.train.targets.min() < 0:
            output, self.midpoint = "tanh", 0.0
        if entropy and output in ("linear", "tanh"):
            raise UserError(tr("Cross-entropy needs targets from 0 to 1, which under softmax add up to 1."))
        return [ACTIVATIONS[name]() for name in (self.settings["activation"], output)]

    def _unrolled(self, count: int) -> Unrolled:
        shape = (count, 1, count) if self.series else (self.timetable.length, count, 1)
        net = Unrolled(self.weights, self.descent.direction, self.sizes, self.activations, shape)
        net.inputs.fill(0)
        return net

    def _load(self, net: Unrolled, inputs: Array) -> None:
        if self.series:
            net.inputs[:, 0] = inputs
        else:
            net.inputs[self.timetable.times, :, self.timetable.units] = inputs.T

    def present(self, number: int) -> tuple[Array, Unrolled]:
        rows = self.batches.rows(number, self.rng)
        net = self._working[len(rows)]
        self._load(net, self.data.train.inputs.take(rows, 0))
        net.targets.T[...] = self.data.train.targets.take(rows, 0)
        net.carried[...] = self.context if self.series and number % self.steps_per_epoch else 0
        return rows, net

    def passes(self, inputs: Array, context: Array | float = 0.0) -> Iterator[Unrolled]:
        """The rows sent forward, a part at a time. Each part is good until the next is asked for."""
        size = min(max(_CHUNK_VALUES // (sum(self.sizes) * self.timetable.length), 1), _CHUNK_TIMES)
        for start in range(0, len(inputs), size):
            part = inputs[start : start + size]
            if len(part) not in self._answering:
                if len(self._answering) >= 8:
                    self._answering.clear()
                self._answering[len(part)] = self._unrolled(len(part))
            net = self._answering[len(part)]
            self._load(net, part)
            net.carried[...] = context
            net.run()
            context = net.hidden[-1].copy() if self.series else 0.0
            yield net

    def lead_in(self, rows: Rows) -> Array | float:
        """The context as these rows begin."""
        context: Array | float = 0.0
        if self.series:
            start = rows.numbers[0] - self.data.train.numbers[0]
            for net in self.passes(self._past[max(start - LEAD_IN, 0) : start]):
                context = net.hidden[-1].copy()
        return context

    def outputs(self, rows: Rows) -> Array:
        return np.concatenate([net.output.outputs.T.copy() for net in self.passes(rows.inputs, self.lead_in(rows))])

    def run_on(self, inputs: Array, context: Array | float, choose: Callable[[Array], Array]) -> Array:
        """A series' outputs, where each blank input is what `choose` makes of the output before it."""
        blank = np.isnan(inputs.sum(1))
        outputs = [np.zeros((1, inputs.shape[1]))]
        edges = np.flatnonzero(blank | np.append(True, blank[:-1])).tolist()
        for start, stop in pairwise([*edges, len(inputs)]):
            for net in self.passes(choose(outputs[-1][-1:]) if blank[start] else inputs[start:stop], context):
                outputs.append(net.output.outputs.T.copy())
                context = net.hidden[-1].copy()
        return np.concatenate(outputs[1:])

    def likeliest(self, outputs: Array) -> Array:
        """Outputs as the next inputs."""
        if not self.data.classes:
            return outputs
        return self.symbols(self.data.classify(outputs))

    def symbols(self, labels: Array) -> Array:
        width = self.timetable.width
        return (labels[:, None] == (np.arange(width) if width > 1 else 1)).astype(float)

    def predict(self, inputs: Array) -> Array:
        if self.series:
            return self.run_on(inputs, 0.0, self.likeliest)
        return np.concatenate([net.output.outputs.T.copy() for net in self.passes(inputs)])

    def fitting(self, rows: Rows) -> Rows:
        if not self.series or self.validation is None:
            return super().fitting(rows)
        return self.data.train.take(slice(max(len(self.fitted) - len(rows), 0), len(self.fitted)))

    def score(self, rows: Rows) -> dict[str, float]:
        error, parts, done = 0.0, [], 0
        for net in self.passes(rows.inputs, self.lead_in(rows)):
            parts.append(net.output.outputs.T.copy())
            error += self.loss.errors(net.output, rows.targets[done : (done := done + len(parts[-1]))].T).sum()
        scores, outputs = {"loss": error / len(rows)}, np.concatenate(parts)
        if self.data.classes:
            scores["accuracy"] = np.mean(self.data.classify(outputs, self.midpoint) == rows.labels)
        elif self.series:
            for key, guesses in (("rmse", outputs), ("naive_rmse", rows.inputs)):
                scores[key] = np.sqrt(np.mean((guesses - rows.targets) ** 2)) * self.data.scaling.spread[0]
        return scores

    def instability(self) -> str | None:
        if cause := super().instability():
            return cause
        if not self.activations[0].bounds:
            return tr("These units have no ceiling, so the context can explode. Lower the learning rate, or use tanh.")
        return None
