"""Euler's method on du/dt = −u − ∂E/∂V, with a unit for each city at each position of the tour."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Model, Phase, State, Stop
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.distances import nearest
from nnviz.models.hopfield_tank import tours
from nnviz.models.hopfield_tank.settings import CITIES, FEWEST_CITIES

_AT_REST = 0.05  # |du/dt|, against prices in the hundreds
_PRICES = itemgetter("constraint_weight", "decision_weight", "count_weight", "distance_weight")


@dataclass(slots=True)
class Outputs(Phase):
    v: Array  # cities × positions, like every array here


@dataclass(slots=True)
class Sums(Phase):
    r: Array  # of each city
    p: Array  # of each position
    t: Array  # the travel to the neighbouring positions


@dataclass(slots=True)
class Slope(Phase):
    du_dt: Array


@dataclass(slots=True)
class Move(Phase):
    u: Array


class HopfieldTank(Model):
    memory: Memory = {"cities": "cities", "tags": "tags"}
    resizable = ("cities", "tags", "potentials")
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.steps_per_epoch, self.original = 100, settings["energy"] == "original"
        self.columns = tours.coordinate_columns(data)
        self._place(data.train.raw[:, self.columns], np.arange(len(data.train)))
        self._start()

    def _place(self, cities: Array, tags: Array) -> None:
        CITIES.check(len(cities))
        if len(cities) < FEWEST_CITIES:
            raise UserError(tr("A tour needs at least three cities."))
        self.cities, self.tags, self.unit = np.array(cities, float), np.array(tags), tours.map_unit(cities)
        self.distances = tours.distances_between(self.cities) / self.unit
        following = np.roll(np.eye(len(cities)), 1, 0)
        self.adjacent = following + following.T  # which positions are neighbours
        self.wanted = 1.5 * len(cities)  # the original's n′

    def _start(self) -> None:
        """Set every output near 1/n, so that each city is a little at every position."""
        count, noise = len(self.cities), self.settings["initial_noise"]
        noises = self.rng.uniform(-noise, noise, (count, count))
        self.potentials = self.settings["softness"] * (noises - np.log(count - 1) / 2)

    @property
    def parameters(self) -> State:
        return {"potentials": self.potentials}

    def step(self, number: int) -> Iterator[Phase]:
        u, (a, b, c, d) = self.potentials, self.prices
        v = self.outputs()
        yield Outputs(v)

        r, p, t = self.sums(v)
        yield Sums(r, p, t)

        if self.original:
            surplus = r.sum() - self.wanted
            du_dt = -u - a * (r + p - 2 * v) - c * surplus - d * t
        else:
            du_dt = -u - a * (r + p - 2) - b * (1 - 2 * v) - d * t
        yield Slope(du_dt)

        u += self.settings["time_step"] * du_dt
        yield Move(u)

    def outputs(self) -> Array:
        u, u0 = self.potentials, self.settings["softness"]
        return (1 + np.tanh(u / u0)) / 2

    def sums(self, v: Array) -> tuple[Array, Array, Array]:
        r = v.sum(1, keepdims=True)  # over a city's positions
        p = v.sum(0)  # over a position's cities
        t = self.distances.dot(v).dot(self.adjacent)
        return r, p, t

    @property
    def prices(self) -> tuple[float, float, float, float]:
        """The constants A, B, C and D of the energy."""
        return _PRICES(self.settings)

    def weights(self, x: int, i: int) -> Array:
        """Return the weights into unit (x, i): how much each unit's output adds to its du/dt."""
        a, b, c, d = self.prices
        w = -d * np.outer(self.distances[x], self.adjacent[i])
        w[x, :] -= a
        w[:, i] -= a
        w[x, i] += 2 * (a if self.original else b)
        return w - c if self.original else w

    def terms(self, v: Array) -> dict[str, float]:
        """Return each term of the energy at the outputs v."""
        (a, b, c, d), (r, p, t) = self.prices, self.sums(v)
        if self.original:
            cities, positions = (v * (r - v)).sum(), (v * (p - v)).sum()
            third = {"count_energy": c / 2 * (v.sum() - self.wanted) ** 2}
        else:
            cities, positions = np.square(r - 1).sum(), np.square(p - 1).sum()
            third = {"decision_energy": b * (v * (1 - v)).sum()}
        terms = {"city_energy": a / 2 * cities, "position_energy": a / 2 * positions, **third}
        terms["distance_energy"] = d / 2 * (v * t).sum()
        return {name: float(value) for name, value in terms.items()}

    def tour(self) -> Array | None:
        """Return the tour, or None unless the outputs above ½ are one to a row and one to a column."""
        on = self.potentials > 0
        return on.argmax(0) if (on.sum(0) == 1).all() and (on.sum(1) == 1).all() else None

    def length(self, tour: Array) -> float:
        """Return a tour's length in the table's own units."""
        return tours.length(self.distances, tour) * self.unit

    @property
    def measure_every(self) -> int:
        return 20

    def verdict(self) -> Stop | None:
        """Stop once each unit has stopped, or is saturated and only sinking deeper."""
        u, slope = self.potentials, next(phase.du_dt for phase in self.step(0) if isinstance(phase, Slope))
        sinking = (slope * u > 0) & (np.abs(u) > 4 * self.settings["softness"])
        return Stop.CONVERGED if (sinking | (np.abs(slope) < _AT_REST)).all() else None

    def score(self, rows: Rows) -> dict[str, float]:
        terms, tour = self.terms(self.outputs()), self.tour()
        found = {} if tour is None else {"length": self.length(tour)}
        return {"energy": sum(terms.values()), **terms, "valid": float(tour is not None), **found}

    def measure(self, data: Dataset) -> dict[str, float]:
        return self.score(data.train)

    def predict(self, inputs: Array) -> Array:
        """Return the outputs of the city nearest to each row."""
        places = self.data.scaling.undo(inputs)[:, self.columns]
        return self.outputs()[nearest(places, self.cities)[0]]

    def answer(self, inputs: Array) -> dict[str, Array]:
        """Return each row's position in the tour, or 0 while there is no valid tour."""
        positions = self.predict(inputs).argmax(1) + 1
        return {tr("Position in the tour"): np.zeros_like(positions) if self.tour() is None else positions}

    def act(self, name: str, detail: Any) -> None:
        """Change the map and start the search again, since it is a new problem."""
        if name in ("move", "remove") and np.ravel(detail)[0] >= len(self.cities):
            raise UserError(tr("That city is no longer on the map."))
        match name:
            case "move":
                cities = self.cities.copy()
                cities[detail[0]] = detail[1:]
                self._place(cities, self.tags)
            case "add":
                tag = max(self.tags.max() + 1, len(self.data.train))
                self._place(np.vstack([self.cities, detail]), np.append(self.tags, tag))
            case "remove":
                self._place(np.delete(self.cities, detail, 0), np.delete(self.tags, detail))
            case "restart":
                pass
            case _:
                super().act(name, detail)
        self._start()

    def is_consistent(self) -> bool:
        return self.cities.shape == (len(self.tags), 2) and bool(self.tags.min() >= 0)

    def restore(self, state: State) -> None:
        self._place(state["cities"], state["tags"])
        self.potentials = np.empty_like(self.distances)
        super().restore(state)
