"""A map's weights, their start, its schedule and its scores: all but the learning rule."""

from typing import NamedTuple

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.batches import Batches
from nnviz.maths.distances import nearest
from nnviz.maths.principal import principal
from nnviz.models.som.lattice import Bubble, Gaussian, Grid
from nnviz.parts.one_layer.network import Prototypes

_NOTCHES = 100  # the schedule moves a hundredth at a time, so a table of pulls serves many steps


class Moment(NamedTuple):
    """Where the schedule stands."""

    progress: float  # from 0 to 1
    epochs: int  # done
    rate: float
    neighbourhood: Bubble


class Map(Prototypes):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.grid = Grid(settings["rows"], settings["columns"], settings["lattice"] == "hexagonal")
        count, width = self.inputs.shape
        limits.PARAMETERS.check(self.grid.size * width)
        self.in_batch = settings["training"] == "batch"
        self.batches = Batches(count, "all" if self.in_batch else 1, data.shuffle)
        self.steps_per_epoch = self.batches.per_epoch
        self.place(self._first_weights())
        if self.in_batch:  # its step searches every row anyway, and shares that search with the curves
            self.curve_rows = count
        self._moment: tuple[tuple[int, int], Moment] | None = None

    def _first_weights(self) -> Array:
        inputs, grid = self.inputs, self.grid
        if self.settings["start"] != "pca":
            return self.scattered(grid.size, self.settings["start"])
        if len(inputs) < 2:
            raise UserError(tr("A PCA start needs at least two rows. Choose a random start, or add rows."))
        found = principal(inputs, 2)
        sides = sorted((grid.across, grid.down), key=np.ptp, reverse=True)
        places = np.column_stack([(2 * side - side.max()) / (side.max() or 1) for side in sides])
        return found.mean + places[:, : len(found.axes)] * np.sqrt(found.variances) @ found.axes

    def retune(self, settings: Settings) -> None:
        super().retune(settings)
        self._moment = None

    def moment(self, step: int) -> Moment:
        notch = _NOTCHES * step // (self.settings["schedule"] * self.steps_per_epoch)
        key = min(notch, _NOTCHES), step // self.steps_per_epoch
        if self._moment is None or self._moment[0] != key:
            progress, epochs = key[0] / _NOTCHES, key[1]
            self._moment = key, Moment(progress, epochs, self._rate(progress, epochs), self._neighbourhood(progress))
        return self._moment[1]

    def _rate(self, progress: float, epochs: int) -> float:
        shares = {"smooth": self.settings["final_share"] ** progress, "halving": 0.5**epochs, "constant": 1.0}
        return self.settings["learning_rate"] * shares[self.settings["rate_decay"]]

    def _neighbourhood(self, progress: float) -> Bubble:
        shape, first, last = (self.settings[key] for key in ("neighbourhood", "radius", "final_radius"))
        # Written so that both ends are exact: a bubble's edge may lie just there.
        radius = 0.0 if shape == "winner" else last if progress == 1 else first * (last / first) ** progress
        if self._moment and self._moment[1].neighbourhood.radius == radius:
            return self._moment[1].neighbourhood
        return (Gaussian if shape == "gaussian" else Bubble)(self.grid, radius)

    def predict(self, inputs: Array) -> Array:
        """The winner's row and column on the grid, from 0."""
        return np.column_stack(np.divmod(self.winners(inputs), self.grid.columns))

    def answer(self, inputs: Array) -> dict[str, Array]:
        row, column = self.predict(inputs).T
        unit = row * self.grid.columns + column
        return {tr("winning unit"): unit + 1, tr("grid row"): row + 1, tr("grid column"): column + 1}

    def score(self, rows: Rows) -> dict[str, float]:
        found = (self.search if self.in_batch else nearest)(rows.inputs, self.weights)
        return {
            "quantisation_error": np.sqrt(found.squared).mean(),
            "topographic_error": 1 - self.grid.touching(found.winners, found.runners_up).mean(),
        }
