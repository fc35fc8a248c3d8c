"""Training in two stages: first the centres, from the inputs alone; then the weights, from the targets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Phase, State, Stop
from nnviz.core.picks import BIAS, WEIGHTS, Part
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.batches import chunks
from nnviz.maths.caching import RowsCache
from nnviz.maths.dense import with_dummy
from nnviz.maths.distances import nearest, totals_won
from nnviz.models.rbf.fitting import least_squares, neighbour_gaps, sample_rows, squared_distances
from nnviz.parts.descent.phases import Error, Update
from nnviz.parts.readout import model as readout
from nnviz.parts.readout.model import CHUNK_VALUES, Output, ReadoutModel, Samples

CENTRES = Part("centres")
LOG_BETA = Part("log_beta")
MOST_ROUNDS = 50  # of k-means
_MOST_LOG_BETA = 600.0  # exp overflows soon after


@dataclass(slots=True)
class Cluster(Phase):
    winners: Array  # each sample's nearest centre


@dataclass(slots=True)
class Place(Phase):
    moves: Array  # centres × inputs


@dataclass(slots=True)
class Widths(Phase):
    between: Array  # the squared distances between centres
    gaps: Array  # r²


@dataclass(slots=True)
class Hidden(Phase):
    beta: Array
    distances: Array  # squared; units × samples
    outputs: Array


@dataclass(slots=True)
class Solve(Phase):
    matrix: Array  # outputs × (units + 1); the last column is the bias


@dataclass(slots=True)
class Gradient(readout.Gradient):
    returned: Array  # −∂E/∂ρ


class RBF(ReadoutModel):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        self.can_finish = self.exact = settings["training"] == "least-squares"
        super().__init__(data, {**settings, "early_stopping": False} if self.exact else settings, rng)
        units, inputs, outputs = settings["units"], self.rows.inputs, len(self.y)
        if units > len(inputs) and settings["centres"] != "hand":
            message = Phrase("{units} centres cannot be taken from {rows} training rows. Use fewer units.")
            raise UserError(tr(message, units=units, rows=len(inputs)))
        size = units * (len(self.x) + 1) + outputs * (units + 1)
        limits.PARAMETERS.check(size)
        limits.BATCH_VALUES.check(3 * (units + outputs) * len(inputs))

        self.use_weights(np.zeros(size), self._named)
        self.centres, self.log_beta, self.w, self.bias = self.parameters.values()
        self.descent = np.zeros(size)
        _, self.dlog_beta, self.dw, self.dbias = self._named(self.descent).values()
        self.matrix = self._output_matrix(self.weights)
        variance = float(inputs.var(0).sum())
        self.variance = variance if variance > 1e-28 else 1.0  # less is rounding in constant columns
        self.drawn = sample_rows(inputs, units, rng, apart=settings["centres"] != "sample")
        self.centres[...] = inputs[self.drawn]
        if settings["beta"] == "auto":
            self.fit_widths()
        else:
            self.log_beta[...] = np.log(settings["beta"])
        self.w[...] = rng.uniform(-0.3, 0.3, self.w.shape)
        self.placed = settings["centres"] == "hand" and settings["beta"] != "auto"
        self.solved = False
        self.remember({"placed": "placed", "solved": "solved"})
        self._units = b""  # the centres and widths that ρ was found for
        self._distances = RowsCache[Array]()
        self.retune(settings)

    def step(self, number: int) -> Iterator[Phase]:
        x, y = self.x, self.y
        yield Samples(x, y)  # a column for each sample
        if not self.placed:
            yield from self.first_stage(x.T, number)
        else:
            yield from self.second_stage(y, number)

    def first_stage(self, x: Array, number: int) -> Iterator[Phase]:
        c, old = self.centres, self.centres.copy()
        self.placed = True
        if self.settings["centres"] == "k-means":
            winners = nearest(x, c).winners
            yield Cluster(winners)

            self.assign(CENTRES, self.means(x, winners))
            if (c != old).any() and number + 1 < MOST_ROUNDS:
                self.placed = False
            yield Place(c - old)
        elif self.settings["centres"] == "sample":
            self.assign(CENTRES, x[self.drawn])
            yield Place(c - old)

        if self.settings["beta"] == "auto":
            yield self.fit_widths()

    def second_stage(self, y: Array, number: int) -> Iterator[Phase]:
        w, bias = self.w, self.bias
        if self.units_changed():  # otherwise ρ is as it was
            beta, d2 = self.beta, self.distances(self.rows)  # ‖x − c‖²
            rho = np.exp(-beta[:, None] * d2)
            self._hidden = beta, d2, rho
        beta, d2, rho = self._hidden
        yield Hidden(beta, d2, rho)

        if self.exact:
            yield self.solve(rho, y)

        y_hat = w.T.dot(rho) + bias[:, None]  # the bias is −θ
        yield Output(y_hat, y_hat)

        error = y - y_hat
        yield Error(error)
        if self.exact:
            return

        g = error  # a linear unit's slope is 1
        e = w.dot(g)
        # The parts of `descent`, −∂E/∂w:
        self.dw[...] = rho.dot(g.T)
        self.dbias[...] = np.add.reduce(g, 1)
        if self.settings["learn_widths"]:
            # Learning ln β keeps β > 0.
            self.dlog_beta[...] = -beta * np.vecdot(e * rho, d2)
        yield Gradient(g, e)

        change = self.change_along(self.descent)
        self.weights += change
        yield Update(self.descent, change)
        if self.reviews:
            yield from self.review(number)

    def means(self, x: Array, winners: Array) -> Array:
        """Return each cluster's mean, or its centre if empty."""
        totals = totals_won(x, winners, len(self.centres))
        sums, counts = totals[:, :-1], totals[:, -1:]
        means = sums / np.maximum(counts, 1)
        return np.where(counts > 0, means, self.centres)

    def fit_widths(self) -> Widths:
        """Make each unit reach its neighbours."""
        s = self.settings["spread"]
        between, r2 = neighbour_gaps(self.centres, self.variance)
        beta = 1 / (2 * s**2 * r2)
        self.assign(LOG_BETA, np.log(beta))
        return Widths(between, r2)

    def solve(self, rho: Array, y: Array) -> Solve:
        """Set the weights and biases that give the least error."""
        w, signals = self.matrix, with_dummy(rho)
        w[...] = least_squares(w, signals, y, self.ridge, self.free_w)
        self.solved = True
        return Solve(w)

    def assign(self, name: Part, values: Array) -> None:
        """Set all of a parameter that is not frozen."""
        frozen = self.frozen.get(name, np.False_)
        np.copyto(self.parameters[name], values, where=~frozen)

    def distances(self, rows: Rows) -> Array:
        """Return ‖x − c‖², which is kept while the centres rest."""
        c = self.centres
        return self._distances.get(rows, lambda: squared_distances(c, rows.inputs), version=c.tobytes())

    def units_changed(self) -> bool:
        """Return whether a centre or a width has changed since this was last asked."""
        former, self._units = self._units, self.centres.tobytes() + self.log_beta.tobytes()
        return self._units != former

    @property
    def beta(self) -> Array:
        return np.exp(np.minimum(self.log_beta, _MOST_LOG_BETA))

    # Parameters and settings

    def _output_matrix(self, flat: Array) -> Array:
        """Return the end of a flat vector as outputs × (units + 1). The last column is the bias."""
        return flat[self.settings["units"] * (len(self.x) + 1) :].reshape(len(self.y), -1)

    def _named(self, flat: Array) -> State:
        units, inputs, matrix = self.settings["units"], len(self.x), self._output_matrix(flat)
        return {
            CENTRES: flat[: units * inputs].reshape(units, inputs),
            LOG_BETA: flat[units * inputs : units * (inputs + 1)],
            WEIGHTS: matrix[:, :-1].T,
            BIAS: matrix[:, -1],
        }

    def decays(self, name: str) -> bool:
        return name == WEIGHTS

    def retune(self, settings: Settings) -> None:
        super().retune(settings)
        free = np.ones(self.weights.shape, bool) if self.free is None else self.free
        self._named(free)[CENTRES][...] = False
        if not settings["learn_widths"]:
            self._named(free)[LOG_BETA][...] = False
            self.dlog_beta[...] = 0
        self.set_free(free)
        self.free_w = self._output_matrix(free)
        # The penalties that least squares can meet exactly, as additions to the normal equations' diagonal.
        lam, decay = settings["l2_lambda"], np.append(np.full(len(self.centres), settings["weight_decay"]), 0)
        self.ridge = len(self.rows) * (decay + 2 * (1 - lam)) / max(lam, 1e-12)

    # Answers

    def verdict(self) -> str | None:
        return Stop.CONVERGED if self.solved else super().verdict()

    def _gaussians(self, d2: Array) -> Array:
        return np.exp(-self.beta[:, None] * d2)

    def responses(self, inputs: Array) -> Array:
        """Return the hidden units' outputs, units × rows."""
        return self._gaussians(squared_distances(self.centres, inputs))

    def predict(self, inputs: Array) -> Array:
        parts = chunks(len(inputs), CHUNK_VALUES // len(self.w))
        return np.concatenate([self.responses(inputs[part]).T @ self.w + self.bias for part in parts])

    def score(self, rows: Rows) -> dict[str, float]:
        return self.metrics(self.w.T.dot(self._gaussians(self.distances(rows))) + self.bias[:, None], rows)
