"""A recurrent layer under an output layer: how it is given its sequences, and how it answers.

The inputs and the recurrent layer are time × units × sequences. The output layer has a column for each answer.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Phase
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths import dense
from nnviz.maths.activations import ACTIVATIONS
from nnviz.maths.losses import sample_errors
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.forward_only import is_forward_only

OUTPUT_WEIGHTS, OUTPUT_BIAS = WEIGHTS.of(2), BIAS.of(2)
MOST_UNITS = 1000
LEAD_IN = 100  # time steps that are run before a stretch of a series is scored, to fill the context
_CHUNK_VALUES, _CHUNK_TIMES = 500_000, 1000  # held at once while answering


@dataclass(slots=True)
class Output(Phase):
    net: Array
    outputs: Array


@dataclass(slots=True)
class OutputGradient(Phase):
    delta: Array  # −∂E/∂net
    sent_back: Array  # to the hidden units, at every time step


class RecurrentModel(GradientModel):
    """On a series, a step is a window of it with an answer at each time. Otherwise it is a batch of rows, each
    a sequence that starts from an empty context and is answered at its end."""

    curve_rows = 600
    layers: tuple[Array, Array]  # the recurrent layer's matrix, and the output layer's

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.series, self.timetable = data.clock is not None or data.in_time, Timetable(data)
        self.forward_only, outputs = is_forward_only(data, settings), len(data.outputs) or settings["outputs"]
        self.squared = settings["loss"] == "squared"
        output = self._output_activation()
        self.f_out = ACTIVATIONS[output]()
        self.midpoint = 0.0 if output == "tanh" else 0.5
        self.units: int = settings["hidden"]
        # As for a perceptron whose inputs include the context.
        self.sizes: list[int] = [self.timetable.width + self.units, self.units, outputs]
        self.context_units = slice(self.timetable.width, -1)
        self.use_batches(settings["window" if self.series else "batch_size"])
        if self.series:
            self._x, self._y = self.sequences(data.train.inputs), data.train.targets.T
            if not data.outputs:
                self._y = np.zeros((outputs, len(data.train)))
        self._past = np.concatenate([data.train.inputs, data.test.inputs]) if self.series else data.train.inputs

    def use_context(self, *keys: str) -> None:
        """Set up what passes from one time step to the next. Each of these settings starts a value for every unit."""
        given = [self.settings[key] or [0.0] * self.units for key in keys]
        for key, values in zip(keys, given, strict=True):
            if len(values) != self.units:
                message = Phrase("“{key}” needs a number for each of the {count} hidden units.")
                raise UserError(tr(message, key=key, count=self.units))
        self.start = np.concatenate(given, dtype=float)[:, None]  # as a sequence begins
        self.context = np.zeros(len(self.start))  # as the last window of a series left it
        self._context_column = self.context[:, None]
        if self.series:
            self.memory = {"context": "context"}  # its rows keep their order

    def _output_activation(self) -> str:
        usual, chosen = self._usual_output_activation(), self.settings["output_activation"]
        if chosen not in ("auto", usual) and not self.squared:
            message = Phrase("On these targets, cross-entropy needs the output activation “{name}”.")
            raise UserError(tr(message, name=usual))
        if chosen == "softmax" and (len(self.data.outputs) or self.settings["outputs"]) < 2:
            raise UserError(tr("Softmax needs at least two output units."))
        if chosen == "softmax" and self.squared and self.data.outputs:
            raise UserError(tr("This network learns softmax outputs only with the cross-entropy loss."))
        return str(usual if chosen == "auto" else chosen)

    def _usual_output_activation(self) -> str:
        if self.data.classes and self.data.train.targets.min() >= 0:
            return "sigmoid" if self.squared or len(self.data.outputs) == 1 else "softmax"
        if not self.squared:
            raise UserError(tr("Cross-entropy needs targets from 0 to 1, which under softmax add up to 1."))
        return "tanh" if self.data.classes else "linear"

    # What the rule is given

    def sequences(self, inputs: Array) -> Array:
        """Return rows of inputs as x. The rows of a series are the time steps of one sequence."""
        if self.series:
            return inputs[:, :, None]
        x = np.zeros((self.timetable.length, self.timetable.width, len(inputs)))
        x[self.timetable.times, self.timetable.units] = inputs.T
        return x

    def continues(self, number: int) -> bool:
        """Return whether step `number` takes its context from the step before."""
        return self.series and number % self.steps_per_epoch > 0

    def batch(self, number: int) -> tuple[Array, Array, Array]:
        """Return the step's rows, and their x and y."""
        rows, train = self.batches.rows(number, self.rng), self.data.train
        if self.series:
            return rows, self._x.take(rows, 0), self._y.take(rows, 1)
        return rows, self.sequences(train.inputs.take(rows, 0)), train.targets.take(rows, 0).T

    def with_context(self, x: Array) -> tuple[Array, Array]:
        """Return z, and the view of it that is c. Both run one time step past x, to hold the last b."""
        times, width, sequences = x.shape
        z = np.empty((times + 1, width + self.units + 1, sequences))
        z.fill(1.0)
        z[:-1, :width] = x
        return z, z[:, self.context_units]

    def first_context(self, number: int, x: Array) -> Array:
        """Return the last window's hidden state, or else the first context."""
        if self.continues(number):
            return self._context_column.copy()
        return self.start.repeat(x.shape[2], 1)

    def times_with_targets(self, x: Array) -> range:
        """Return every time of a series, or else the last."""
        return range(0 if self.series else len(x) - 1, len(x))

    def at_targets(self, b: Array) -> Array:
        """Return a column of b for each answer, with the dummy input."""
        return dense.with_dummy(b[:, : self.units, 0].T if self.series else b[-1, : self.units])

    def by_time(self, answers: Array) -> Array:
        """Return each answer's column at its own time, and 0 at others."""
        if self.series:
            return answers.T[:, :, None]
        values = np.zeros((self.timetable.length, *answers.shape))
        values[-1] = answers
        return values

    # Answers

    @abstractmethod
    def states(self, x: Array, context: Array) -> Array:
        """Return the context that each time step leaves. Its first rows are the hidden units' outputs."""

    def passes(self, inputs: Array, context: Array | None = None) -> Iterator[Array]:
        """Yield the `states` for these rows, a part at a time. They begin a sequence, unless given a context."""
        if context is None:
            context = self.start
        size = min(max(_CHUNK_VALUES // (sum(self.sizes) * self.timetable.length), 1), _CHUNK_TIMES)
        for start in range(0, len(inputs), size):
            b = self.states(self.sequences(inputs[start : start + size]), context)
            if self.series:
                context = b[-1]
            yield b

    def lead_in(self, rows: Rows) -> Array | None:
        """Return the context as these rows begin, if anything comes before them."""
        if not self.series:
            return None
        start = rows.numbers[0] - self.data.train.numbers[0]
        parts = list(self.passes(self._past[max(start - LEAD_IN, 0) : start]))
        return parts[-1][-1] if parts else None

    def _output_nets(self, b: Array) -> Array:
        """Return the outputs' net inputs, with a column for each answer."""
        return self.layers[1].dot(self.at_targets(b))

    def predict_rows(self, rows: Rows) -> Array:
        """Return a row of outputs for each of these rows, which in a series follow what came before them."""
        return np.vstack([self.f_out(self._output_nets(b)).T for b in self.passes(rows.inputs, self.lead_in(rows))])

    def run_closed_loop(self, inputs: Array, context: Array | None, choose: Callable[[Array], Array]) -> Array:
        """Return a series' outputs, where each blank value is what `choose` makes of the output before it."""
        blank, own = np.isnan(inputs[:, 0]), self.sizes[2]
        outputs = [np.zeros((1, own))]
        edges = np.flatnonzero(blank | np.append(True, blank[:-1])).tolist()
        for start, stop in pairwise([*edges, len(inputs)]):
            given = inputs[start:stop]
            if blank[start]:
                given = np.hstack([choose(outputs[-1][-1:]), given[:, own:]])
            for b in self.passes(given, context):
                outputs.append(self.f_out(self._output_nets(b)).T)
                context = b[-1]
        return np.concatenate(outputs[1:])

    def likeliest(self, outputs: Array) -> Array:
        """Return the next inputs that these outputs forecast."""
        return self.symbols(self.data.classify(outputs)) if self.data.classes else outputs

    def symbols(self, labels: Array) -> Array:
        """Return the inputs that stand for these classes."""
        width = self.sizes[2]
        return (labels[:, None] == (np.arange(width) if width > 1 else 1)).astype(float)

    def predict(self, inputs: Array) -> Array:
        with np.errstate(over="ignore"):
            if self.data.clock:
                return self.run_closed_loop(inputs, None, self.likeliest)
            return np.vstack([self.f_out(self._output_nets(b)).T for b in self.passes(inputs)])

    def answer(self, inputs: Array) -> dict[str, Array] | None:
        if self.data.outputs:
            return None
        return {f"y{unit}": values for unit, values in enumerate(self.predict(inputs).T, 1)}

    def fitting(self, rows: Rows) -> Rows:
        if not self.series or self.validation is None:
            return super().fitting(rows)
        return self.data.train.take(slice(max(len(self.fitted) - len(rows), 0), len(self.fitted)))

    def score(self, rows: Rows) -> dict[str, float]:
        if not self.data.outputs:
            return {}
        net = np.hstack([self._output_nets(b) for b in self.passes(rows.inputs, self.lead_in(rows))])
        y_hat = self.f_out(net)
        scores = {"loss": sample_errors(self.squared, self.f_out, net, y_hat, rows.targets.T).mean()}
        if self.data.classes:
            scores["accuracy"] = np.mean(self.data.classify(y_hat.T, self.midpoint) == rows.labels)
        elif clock := self.data.clock:
            forecasts = self.data.in_units(rows, y_hat.T)[:, 0]
            for key, guesses in (("rmse", forecasts), ("naive_rmse", clock.before(rows, 1)[:, 0])):
                scores[key] = np.sqrt(np.mean((guesses - clock.before(rows, 0)[:, 0]) ** 2))
        return scores


def sum_of_products(e: Array, z: Array) -> Array:
    """Return the sum of e[t] z[t]ᵀ over time."""
    if e.shape[2] == 1:
        return e[:, :, 0].T.dot(z[:, :, 0])
    return columns(e).dot(columns(z).T)


def columns(values: Array) -> Array:
    """Return a column for each time step of each sequence."""
    return values.swapaxes(0, 1).reshape(values.shape[1], -1)


class Timetable:
    """Says which time step and which input unit each of a row's features belongs to."""

    def __init__(self, data: Dataset) -> None:
        count = len(data.features)
        if data.clock or data.image or data.in_time:
            width = data.image[1] if data.image else count
            self.times, self.units = np.divmod(np.arange(count), width)
            self.names = [""] * width
            if data.clock:
                series = data.outputs[0].column
                self.names = [f.category if f.category and f.column == series else f.name for f in data.features]
        else:
            columns: dict[str, int] = {}
            symbols: dict[str, int] = {}
            self.times = np.array([columns.setdefault(f.column, len(columns)) for f in data.features])
            self.units = np.array([symbols.setdefault(f.category or "", len(symbols)) for f in data.features])
            self.names = list(symbols)
        self.length, self.width = int(self.times.max()) + 1, len(self.names)
