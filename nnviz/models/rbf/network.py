"""The RBF network's parameters, working space and answers: all but its learning rule."""

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, State
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.legacy.activations import Linear
from nnviz.legacy.dense import Layer
from nnviz.legacy.descent import Descending
from nnviz.legacy.losses import Squared
from nnviz.legacy.readout import scored
from nnviz.maths.caching import RowsCache
from nnviz.models.rbf.radial import neighbour_gaps, sample_rows, squared_distances

_CHUNK_VALUES = 1_000_000  # unit outputs held at once while answering many rows
_MOST_LOG_BETA = 600  # exp overflows soon after


def beta_of(log_beta: Array) -> Array:
    return np.exp(np.minimum(log_beta, _MOST_LOG_BETA))


class Pass:
    """Some rows on their way through the network. Arrays are units × rows."""

    def __init__(self, net: "RadialNetwork", inputs: Array, targets: Array) -> None:
        self.net, self.inputs, self.targets = net, inputs, np.ascontiguousarray(targets.T)
        signals = np.ones((len(net.centres) + 1, len(inputs)))
        self.hidden, self.squared = signals[:-1], np.zeros_like(signals[:-1])
        self.output = Layer(
            1, net.output_matrix(net.weights), net.output_matrix(net.descent.direction), Linear(), signals
        )
        self._centres = self._widths = b""

    def respond(self) -> None:
        """The centres rest in the second stage, and the widths may too, so neither is redone without need."""
        centres, widths = self.net.centres.tobytes(), self.net.log_beta.tobytes()
        if centres != self._centres:
            self.squared = squared_distances(self.net.centres, self.inputs)
        if (centres, widths) != (self._centres, self._widths):
            np.exp(np.multiply(self.squared, -self.net.beta[:, None], self.hidden), self.hidden)
        self._centres, self._widths = centres, widths

    def forward(self) -> Layer:
        self.respond()
        self.output.forward()
        return self.output


class RadialNetwork(Descending):
    memory: Memory = {"placed": "placed", "solved": "solved"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        self.can_finish = self.exact = settings["training"] == "least-squares"
        super().__init__(data, {**settings, "early_stopping": False} if self.exact else settings, rng)
        rows, self.steps_per_epoch, self.loss = data.train.take(self.fitted), 1, Squared()
        units, outputs = settings["units"], rows.targets.shape[1]
        if units > len(rows) and settings["centres"] != "hand":
            message = Phrase("{units} centres cannot be taken from {rows} training rows. Use fewer units.")
            raise UserError(tr(message, units=units, rows=len(rows)))
        self._shapes = (units, len(data.features)), (outputs, units + 1)
        size = units * (len(data.features) + 1) + outputs * (units + 1)
        limits.PARAMETERS.check(size)
        limits.BATCH_VALUES.check(3 * (units + outputs) * len(rows))
        self.midpoint = 0.0 if rows.targets.min() < 0 else 0.5

        self.descend_on(np.zeros(size), self._named)
        self.centres, self.log_beta, self.output_weights, self.bias = self.parameters.values()
        self.width_direction = self._named(self.descent.direction)["log_beta"]
        variance = float(rows.inputs.var(0).sum())
        self.variance = variance if variance > 1e-28 else 1.0  # less is rounding in constant columns
        self.drawn = sample_rows(rows.inputs, units, rng, apart=settings["centres"] != "sample")
        self.centres[...] = rows.inputs[self.drawn]
        if settings["beta"] == "auto":
            self.fit_widths()
        else:
            self.log_beta[...] = np.log(settings["beta"])
        self.output_weights[...] = rng.uniform(-0.3, 0.3, self.output_weights.shape)
        self.placed = settings["centres"] == "hand" and settings["beta"] != "auto"
        self.solved = False

        self.work = Pass(self, rows.inputs, rows.targets)
        self._scoring = RowsCache[Pass]()
        self.retune(settings)

    def output_matrix(self, flat: Array) -> Array:
        """Outputs × (units + 1); the last column is the bias."""
        outputs, sources = self._shapes[1]
        return flat[-outputs * sources :].reshape(outputs, sources)

    def _named(self, flat: Array) -> State:
        (units, inputs), matrix = self._shapes[0], self.output_matrix(flat)
        return {
            "centres": flat[: units * inputs].reshape(units, inputs),
            "log_beta": flat[units * inputs : units * (inputs + 1)],
            "weights": matrix[:, :-1].T,
            "bias": matrix[:, -1],
        }

    @property
    def beta(self) -> Array:
        return beta_of(self.log_beta)

    def decays(self, name: str) -> bool:
        return name == "weights"

    def retune(self, settings: Settings) -> None:
        super().retune(settings)
        free = self.descent.free = np.ones_like(self.weights) if self.descent.free is None else self.descent.free
        self._named(free)["centres"][...] = 0
        self._named(free)["log_beta"][...] *= settings["learn_widths"]
        self.solvable = self.output_matrix(free) > 0
        # The penalties that least squares can meet exactly, as additions to the normal equations' diagonal.
        trust, decay = settings["l2_lambda"], np.append(np.full(len(self.centres), settings["weight_decay"]), 0)
        self.ridge = len(self.fitted) * (decay + 2 * (1 - trust)) / max(trust, 1e-12)

    def put(self, name: str, values: Array) -> None:
        """Set all of a parameter that is not frozen."""
        np.copyto(self.parameters[name], values, where=~self.frozen.get(name, np.False_))

    def fit_widths(self) -> Array:
        """Make each unit reach its neighbours. Returns the squared gaps."""
        gaps = neighbour_gaps(self.centres, self.variance)
        self.put("log_beta", -np.log(2 * self.settings["spread"] ** 2 * gaps))
        return gaps

    def verdict(self) -> str | None:
        return "converged" if self.solved else super().verdict()

    def responses(self, inputs: Array) -> Array:
        """Hidden units × rows."""
        chunk = Pass(self, inputs, self.work.targets.T[:0])
        chunk.respond()
        return chunk.hidden

    def predict(self, inputs: Array) -> Array:
        parts = np.array_split(inputs, len(inputs) * len(self.centres) // _CHUNK_VALUES + 1)
        return np.concatenate([self.responses(part).T @ self.output_weights + self.bias for part in parts])

    def score(self, rows: Rows) -> dict[str, float]:
        passed = self._scoring.get(rows, lambda: Pass(self, rows.inputs, rows.targets))
        return scored(passed.forward(), self.loss, passed.targets, self.data, rows, self.midpoint)
