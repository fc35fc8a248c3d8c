"""The grid that a map's units stand on, and how strongly a winner pulls the units round it."""

from functools import cached_property
from itertools import product

import numpy as np

from nnviz.core.arrays import Array
from nnviz.maths.distances import squared_lengths

FAINTEST = 1e-100  # less is taken as 0, since arithmetic on the very smallest floats is many times slower
_BLOCK = 1_000_000


class MapGrid:
    """Places the units in row order, one apart. On a hexagonal grid, odd rows sit half a cell to the right."""

    def __init__(self, rows: int, columns: int, hexagonal: bool = False) -> None:
        self.rows, self.columns, self.hexagonal = rows, columns, hexagonal
        self.shape, self.size = (rows, columns), rows * columns
        self.shift = 0.5 if hexagonal else 0.0
        self.squared_pitch = 0.75 if hexagonal else 1.0  # between rows; kept squared, where it is exact
        self.row, self.column = np.divmod(np.arange(self.size), columns)
        self.across = self.column + self.shift * (self.row % 2)
        self.down = self.row * self.squared_pitch**0.5

    def squared_distance(self, one: Array | int, other: Array | int) -> Array:
        rows_apart = self.row[one] - self.row[other]
        return (self.across[one] - self.across[other]) ** 2 + self.squared_pitch * rows_apart**2

    def touching(self, one: Array, other: Array) -> Array:
        """Return whether units touch at a side or a corner: eight do on a rectangular grid, six on a hexagonal one."""
        return self.squared_distance(one, other) <= 2

    @cached_property
    def neighbours(self) -> Array:
        """Each pair of touching units is listed once."""
        pairs = []
        for down, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
            column = self.column + across
            one = np.flatnonzero((self.row + down < self.rows) & (column >= 0) & (column < self.columns))
            pairs.append(np.column_stack([one, one + down * self.columns + across]))
        candidates = np.concatenate(pairs)
        return candidates[self.touching(*candidates.T)]

    @cached_property
    def edges(self) -> Array:
        """The pairs at distance 1 are the threads of the net."""
        return self.neighbours[self.squared_distance(*self.neighbours.T) == 1]

    def u_matrix(self, weights: Array) -> Array:
        """Return the mean distance from each unit's weights to those of the units that touch it."""
        weights, pairs = np.ascontiguousarray(weights), self.neighbours
        blocks = np.array_split(pairs, len(pairs) * weights.shape[1] // 32_768 + 1)
        gaps = np.sqrt(np.concatenate([squared_lengths(weights[b[:, 0]] - weights[b[:, 1]]) for b in blocks]))
        counts = np.bincount(pairs.ravel(), minlength=self.size)
        return np.bincount(pairs.ravel(), gaps.repeat(2), self.size) / np.maximum(counts, 1)


class Neighbourhood:
    """Gives the pull h of a winner on each unit: a Gaussian bell, or else a bubble of 1 within the radius.

    A pull depends only on the offset from the winner, so one table of offsets serves every winner.
    """

    def __init__(self, grid: MapGrid, radius: float, gaussian: bool) -> None:
        self.grid, self.radius, self.gaussian = grid, radius, gaussian

    def pull(self, r2: Array) -> Array:
        """Return h at these squared distances on the grid."""
        if not self.gaussian:
            return (r2 <= self.radius**2).astype(float)
        h = np.exp(-r2 / (2 * self.radius**2))
        return np.where(h < FAINTEST, 0.0, h)

    @cached_property
    def _tables(self) -> list[Array]:
        """The first table holds the pulls round a winner in an even row, and the second in an odd one."""
        grid = self.grid
        down, across = np.ogrid[1 - grid.rows : grid.rows, 1 - grid.columns : grid.columns]
        shifts = (grid.shift, -grid.shift) if grid.hexagonal else (0,)
        tables = [self.pull((across + shift * (down % 2)) ** 2 + grid.squared_pitch * down**2) for shift in shifts]
        return [tables[0], tables[-1]]

    def around(self, winner: int) -> Array:
        """Look up the winner's pull h on every unit."""
        rows, columns = self.grid.shape
        row, column = divmod(winner, columns)
        top, left = rows - 1 - row, columns - 1 - column
        table = self._tables[row % 2]
        return table[top : top + rows, left : left + columns].ravel()

    def spread(self, totals: Array) -> Array:
        """Return Σ h × totals over all winners, for each unit."""
        if self.gaussian:
            return self._blur(totals)
        if self.radius < 1:
            return totals
        winners = np.flatnonzero(totals.any(1))
        blocks = len(winners) * self.grid.size // _BLOCK + 1
        spread = np.zeros_like(totals)
        for block in np.array_split(winners, blocks):
            h = np.array([self.around(c) for c in block])
            spread += h.T @ totals[block]
        return spread

    def _blur(self, totals: Array) -> Array:
        """Spread along the rows and then down the columns, which for a bell needs no units × units matrix."""
        grid, kinds = self.grid, 2 if self.grid.hexagonal else 1
        rows, columns = np.arange(grid.rows), np.arange(grid.columns)
        down = self.pull(grid.squared_pitch * (rows[:, None] - rows) ** 2)
        cells = totals.reshape(*grid.shape, -1)
        spread = np.zeros(cells.shape)
        for source, target in product(range(kinds), repeat=2):
            across = self.pull((columns[:, None] - columns + grid.shift * (target - source)) ** 2)
            spread[target::kinds] += np.tensordot(down[target::kinds, source::kinds], across @ cells[source::kinds], 1)
        return spread.reshape(totals.shape)
