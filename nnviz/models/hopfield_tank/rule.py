"""Euler's method on du/dt = −u − ∂E/∂V, with a unit for each city at each position of the tour."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.model import Memory, Model, Phase, State
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.maths.distances import nearest
from nnviz.models.hopfield_tank import tours
from nnviz.models.hopfield_tank.cities import coordinate_columns, map_unit
from nnviz.models.hopfield_tank.settings import CITIES, FEWEST_CITIES

_AT_REST = 0.05  # |du/dt|, against prices in the hundreds


@dataclass(slots=True)
class Outputs(Phase):
    values: Array


@dataclass(slots=True)
class Sums(Phase):
    rows: Array
    columns: Array
    travel: Array


@dataclass(slots=True)
class Slope(Phase):
    values: Array


class Move(Phase):
    __slots__ = ()


class HopfieldTank(Model):
    memory: Memory = {"cities": "cities", "tags": "tags"}
    can_finish = True

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.steps_per_epoch, self.original = 100, settings["energy"] == "original"
        self.columns = coordinate_columns(data)
        self._place(data.train.raw[:, self.columns], np.arange(len(data.train)))
        self._start()

    def _place(self, cities: Array, tags: Array) -> None:
        CITIES.check(len(cities))
        if len(cities) < FEWEST_CITIES:
            raise UserError(tr("A tour needs at least three cities."))
        self.cities, self.tags, self.unit = np.array(cities, float), np.array(tags), map_unit(cities)
        self.distances = tours.distances_between(self.cities) / self.unit
        following = np.roll(np.eye(len(cities)), 1, 0)
        self.adjacent = following + following.T  # which positions are neighbours
        self.wanted = 1.5 * len(cities)  # the original's n′

    def _start(self) -> None:
        """Every output near 1/n: each city is a little at every position."""
        count, noise = len(self.cities), self.settings["initial_noise"]
        noises = self.rng.uniform(-noise, noise, (count, count))
        self.potentials = self.settings["softness"] * (noises - np.log(count - 1) / 2)

    @property
    def parameters(self) -> State:
        return {"potentials": self.potentials}

    def step(self, number: int) -> Iterator[Phase]:
        v = self.outputs()
        yield Outputs(v)

        sums = self.sums(v)
        yield sums

        slope = self.drive(v, sums) - self.potentials
        yield Slope(slope)

        self.potentials += self.settings["time_step"] * slope
        yield Move()

    def outputs(self) -> Array:
        return (1 + np.tanh(self.potentials / self.settings["softness"])) / 2

    def sums(self, v: Array) -> Sums:
        return Sums(v.sum(1, keepdims=True), v.sum(0), self.distances.dot(v).dot(self.adjacent))

    def drive(self, v: Array, sums: Sums) -> Array:
        """−∂E/∂V."""
        a, d = self.settings["constraint_weight"], self.settings["distance_weight"]
        if self.original:
            surplus = v.sum() - self.wanted
            return a * (2 * v - sums.rows - sums.columns) - self.settings["count_weight"] * surplus - d * sums.travel
        return a * (2 - sums.rows - sums.columns) + self.settings["decision_weight"] * (2 * v - 1) - d * sums.travel

    def terms(self, v: Array) -> dict[str, float]:
        sums, a = self.sums(v), self.settings["constraint_weight"] / 2
        if self.original:
            rows, columns = (v * (sums.rows - v)).sum(), (v * (sums.columns - v)).sum()
            third = {"count_energy": self.settings["count_weight"] / 2 * (v.sum() - self.wanted) ** 2}
        else:
            rows, columns = np.square(sums.rows - 1).sum(), np.square(sums.columns - 1).sum()
            third = {"decision_energy": self.settings["decision_weight"] * (v * (1 - v)).sum()}
        travel = self.settings["distance_weight"] / 2 * (v * sums.travel).sum()
        terms = {"city_energy": a * rows, "position_energy": a * columns, **third, "distance_energy": travel}
        return {name: float(value) for name, value in terms.items()}

    def tour(self) -> Array | None:
        """None unless the outputs above ½ are one to a row and one to a column."""
        on = self.potentials > 0
        return on.argmax(0) if (on.sum(0) == 1).all() and (on.sum(1) == 1).all() else None

    def length(self, tour: Array) -> float:
        """In the table's own units."""
        return tours.length(self.distances, tour) * self.unit

    @property
    def measure_every(self) -> int:
        return 20

    def verdict(self) -> str | None:
        """At rest once each unit has stopped, or is saturated and only sinking deeper."""
        v, u = self.outputs(), self.potentials
        slope = self.drive(v, self.sums(v)) - u
        sinking = (slope * u > 0) & (np.abs(u) > 4 * self.settings["softness"])
        return "converged" if (sinking | (np.abs(slope) < _AT_REST)).all() else None

    def score(self, rows: Rows) -> dict[str, float]:
        terms, tour = self.terms(self.outputs()), self.tour()
        found = {} if tour is None else {"length": self.length(tour)}
        return {"energy": sum(terms.values()), **terms, "valid": float(tour is not None), **found}

    def measure(self, data: Dataset) -> dict[str, float]:
        return self.score(data.train)

    def predict(self, inputs: Array) -> Array:
        """The outputs of the city nearest to each row."""
        places = self.data.scaling.undo(inputs)[:, self.columns]
        return self.outputs()[nearest(places, self.cities)[0]]

    def answer(self, inputs: Array) -> dict[str, Array]:
        """0 while there is no valid tour."""
        return {tr("Position in the tour"): (self.predict(inputs).argmax(1) + 1) * (self.tour() is not None)}

    def act(self, name: str, detail: Any) -> None:
        """A changed map is a new problem, so the search starts again."""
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

    def restore(self, state: State) -> None:
        self._place(state["cities"], state["tags"])
        self.potentials = np.empty_like(self.distances)
        super().restore(state)
