"""Kohonen's rule: compete, cooperate, adapt."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Clusters, Phase
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.batches import Batches
from nnviz.maths.distances import NearestCache, nearest, totals_won
from nnviz.maths.principal import principal
from nnviz.models.som.lattice import MapGrid, Neighbourhood
from nnviz.parts.one_layer.network import PrototypeLayer, Sample

NOTCHES = 100  # the schedule moves a hundredth at a time, so that a table of pulls serves many steps


@dataclass(slots=True)
class Compete(Phase):
    winners: Array | tuple[int]  # one for each row
    d2: Array | None = None  # the squared distances; a batch has too many to keep


@dataclass(slots=True)
class Cooperate(Phase):
    neighbourhood: Neighbourhood
    h: Array | None = None  # the pull on each unit; a batch has too many to keep


@dataclass(slots=True)
class Adapt(Phase):
    change: Array  # units × inputs


@dataclass(slots=True)
class Average(Phase):
    S: Array  # units × inputs: the sum of the rows, each weighted by its winner's pull on the unit
    H: Array  # units × 1: the sum of those pulls


@dataclass(frozen=True, slots=True)
class Scheduled:
    """Holds the values that the schedule gives a step."""

    progress: float  # from 0 to 1
    epochs: int  # done
    eta: float
    neighbourhood: Neighbourhood


class SOM(PrototypeLayer):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.grid = MapGrid(settings["rows"], settings["columns"], settings["lattice"] == "hexagonal")
        count, width = self.inputs.shape
        limits.PARAMETERS.check(self.grid.size * width)
        if settings["start"] == "pca":
            self.start_from(self._principal_plane())
        else:
            self.start_from(self.random_weights(self.grid.size, settings["start"]))
        self.in_batch = settings["training"] == "batch"
        # A batch step searches every row, and the curves then ask for the same search.
        self.nearest = NearestCache() if self.in_batch else nearest
        if self.in_batch:
            self.batches = Batches(count, "all", data.shuffle)
            self.steps_per_epoch, self.curve_rows = 1, count
        self._scheduled: Scheduled | None = None

    def _principal_plane(self) -> Array:
        """Return weights that lie in order on the data's principal plane, the longer side along the first axis."""
        if len(self.inputs) < 2:
            raise UserError(tr("A PCA start needs at least two rows. Choose a random start, or add rows."))
        found = principal(self.inputs, 2)
        sides = sorted((self.grid.across, self.grid.down), key=np.ptp, reverse=True)
        places = np.column_stack([(2 * side - side.max()) / (side.max() or 1) for side in sides])
        return found.mean + places[:, : len(found.axes)] * np.sqrt(found.variances) @ found.axes

    def step(self, number: int) -> Iterator[Phase]:
        if self.in_batch:
            return self.batch_step(number)
        return self.online_step(number)

    def online_step(self, number: int) -> Iterator[Phase]:
        w = self.weights  # a row for each unit
        rows, x = self.sample(number)
        yield Sample(rows, x)

        # d² = ‖x − w‖² for each unit
        offset = x - w
        d2 = np.square(offset).dot(self.ones)
        c = int(d2.argmin())
        yield Compete((c,), d2)

        # h, such as exp(−r²/2σ²), is tabled.
        now = self.schedule(number)  # η and σ
        h = now.neighbourhood.around(c)
        yield Cooperate(now.neighbourhood, h)

        change = (now.eta * h)[:, None] * offset
        w += change
        yield Adapt(change)

    def batch_step(self, number: int) -> Iterator[Phase]:
        w, x = self.weights, self.inputs
        yield Sample(self.batches.order, x)

        c = self.nearest(x, w).winners
        yield Compete(c)

        h = self.schedule(number).neighbourhood
        yield Cooperate(h)

        # w ← S / H, with S = Σ h x, H = Σ h
        sums = h.spread(totals_won(x, c, len(w)))
        S, H = sums[:, :-1], sums[:, -1:]
        np.divide(S, H, out=w, where=H > 0)
        yield Average(S, H)

    def schedule(self, step: int) -> Scheduled:
        """Return the rate and the neighbourhood of a step."""
        epochs = step // self.steps_per_epoch
        steps = self.settings["schedule"] * self.steps_per_epoch
        p = min(NOTCHES * step // steps, NOTCHES) / NOTCHES
        now = self._scheduled
        if now is None or now.progress != p or now.epochs != epochs:
            eta, pulls = self._rate(p, epochs), self._neighbourhood(p)
            now = self._scheduled = Scheduled(p, epochs, eta, pulls)
        return now

    def _rate(self, p: float, epochs: int) -> float:
        left = {"smooth": self.settings["final_share"] ** p, "halving": 0.5**epochs, "constant": 1.0}
        return self.settings["learning_rate"] * left[self.settings["rate_decay"]]

    def _neighbourhood(self, p: float) -> Neighbourhood:
        shape, first, last = self.settings["neighbourhood"], self.settings["radius"], self.settings["final_radius"]
        if shape == "winner":
            radius = 0.0
        elif p == 1:  # exactly, since a bubble's edge may lie just there
            radius = last
        else:
            radius = first * (last / first) ** p
        if self._scheduled and self._scheduled.neighbourhood.radius == radius:
            return self._scheduled.neighbourhood
        return Neighbourhood(self.grid, radius, gaussian=shape == "gaussian")

    def retune(self, settings: Settings) -> None:
        super().retune(settings)
        self._scheduled = None

    def predict(self, inputs: Array) -> Array:
        """Return the winner's row and column on the grid, from 0."""
        return np.column_stack(np.divmod(self.winners(inputs), self.grid.columns))

    def answer(self, inputs: Array) -> dict[str, Array]:
        row, column = self.predict(inputs).T
        unit = row * self.grid.columns + column
        return {tr("winning unit"): unit + 1, tr("grid row"): row + 1, tr("grid column"): column + 1}

    def clusters(self, inputs: Array) -> Clusters:
        found = nearest(inputs, self.weights)
        return Clusters(found.winners, np.sqrt(found.squared), self.grid.touching(found.winners, found.runners_up))

    def score(self, rows: Rows) -> dict[str, float]:
        found = self.nearest(rows.inputs, self.weights)
        return {
            "quantisation_error": np.sqrt(found.squared).mean(),
            "topographic_error": 1 - self.grid.touching(found.winners, found.runners_up).mean(),
        }
