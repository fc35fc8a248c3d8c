"""The cascade's weights, stages and answers: all but its learning rule.

Arrays have room for every unit that may come. A unit's sources are the inputs, then the hidden units, then a
constant 1; the place of a unit not yet installed holds zeros, so it adds nothing and learns nothing.
"""

from typing import Any

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Memory, State, held_by
from nnviz.core.settings import Settings
from nnviz.legacy.activations import ACTIVATIONS, Linear, Sigmoid
from nnviz.legacy.dense import Layer
from nnviz.legacy.descent import Descending, Review
from nnviz.legacy.losses import LOSSES
from nnviz.legacy.readout import scored
from nnviz.maths.caching import RowsCache

_CHUNK_VALUES = 1_000_000  # unit outputs held at once while answering many rows


class Progress:
    """Whether a stage is still getting anywhere."""

    memory: Memory = {"stage_age": "age", "stage_level": "level", "stage_waited": "waited", "stage_stalled": "stalled"}

    def __init__(self) -> None:
        self.age, self.level, self.waited, self.stalled = 0, 0.0, 0, False

    def note(self, value: float, settings: Settings) -> None:
        """A change either way counts: weights that are still swinging have not settled."""
        self.waited += 1
        if not self.age or abs(value - self.level) > settings["least_change"] * self.level:
            self.level, self.waited = float(value), 0
        self.age += 1
        self.stalled |= self.waited >= settings["stall_epochs"] or self.age >= settings["stage_epochs"]


class Pass:
    """Some rows on their way through the network. Arrays are units × rows."""

    def __init__(self, net: "Cascade", inputs: Array, targets: Array) -> None:
        self.net, self.targets = net, np.ascontiguousarray(targets.T)
        self.signals = np.zeros((net.sources + 1, len(inputs)))
        self.signals[: net.inputs], self.signals[-1] = inputs.T, 1
        self.inputs, self.hidden = self.signals[: net.inputs], self.signals[net.inputs : -1]
        self.hidden_nets = np.zeros_like(self.hidden)
        matrix, direction = net.matrices(net.weights)[1], net.matrices(net.descent.direction)[1]
        self.output = Layer(1, matrix, direction, net.output_activation, self.signals)
        self._known = b""

    def respond(self) -> None:
        """Installed units are frozen, so each one's outputs are worked out once."""
        net = self.net
        weights = net.installed[: net.units]
        if (wanted := weights.tobytes()) == self._known:
            return
        first = len(self._known) // net.installed[0].nbytes if wanted.startswith(self._known) else 0
        self.hidden[first:] = 0
        for unit in range(first, net.units):
            reach = net.inputs + unit
            self.hidden_nets[unit] = weights[unit, :reach] @ self.signals[:reach] + weights[unit, -1]
            self.hidden[unit] = net.activation(self.hidden_nets[unit])
        self._known = wanted

    def forward(self) -> "Pass":
        self.respond()
        self.output.forward()
        return self


class Cascade(Descending):
    can_finish = True
    memory: Memory = {
        "units": "units",
        "best_units": "best_units",
        "racing": "racing",
        "candidate_weights": "candidate_weights",
        "candidate_bias": "candidate_bias",
        "race": "race",
        "raced": "raced",
    } | held_by("progress", Progress.memory)

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        rows, self.steps_per_epoch = data.train.take(self.fitted), 1
        most, pool, outputs = settings["most_units"], settings["candidates"], rows.targets.shape[1]
        self.inputs = len(data.features)
        self.sources = self.inputs + most
        limits.PARAMETERS.check((most + pool + outputs) * (self.sources + 1))
        limits.BATCH_VALUES.check((most + 4 * (pool + outputs)) * len(rows))
        chances = bool(data.classes) and 0 <= rows.targets.min() <= rows.targets.max() <= 1
        self.output_activation = Sigmoid() if chances else Linear()
        self.loss = LOSSES["cross-entropy" if chances else "squared"]
        self.midpoint = 0.0 if rows.targets.min() < 0 else 0.5
        self.activation = ACTIVATIONS[settings["activation"]]()

        self.installed = np.zeros((most, self.sources + 1))
        self.descend_on(np.zeros((pool + outputs) * (self.sources + 1)), self._named)
        named = self._named(self.weights)
        self.candidate_weights, self.candidate_bias = named["candidate_weights"], named["candidate_bias"]
        self.units = self.best_units = 0
        self.racing, self.progress = False, Progress()
        self.race, self.raced = np.zeros((settings["stage_epochs"], pool)), 0  # each candidate's S, epoch by epoch
        named["direct_weights"][...] = rng.uniform(-1, 1, (self.inputs, outputs)) / np.sqrt(self.inputs)

        self.work = Pass(self, rows.inputs, rows.targets)
        matrix, direction = self.matrices(self.weights)[0], self.matrices(self.descent.direction)[0]
        self.pool = Layer(0, matrix, direction, self.activation, self.work.signals)
        self.residuals, self.covariances = np.zeros_like(self.work.targets), np.zeros((pool, outputs))
        self._scoring = RowsCache[Pass]()
        self.retune(settings)

    def matrices(self, flat: Array) -> list[Array]:
        """The candidates' and the outputs', each units × (sources + 1)."""
        return np.split(flat.reshape(-1, self.sources + 1), [self.settings["candidates"]])

    def _named(self, flat: Array) -> State:
        pool, output = self.matrices(flat)
        return {
            "candidate_weights": pool[:, :-1].T,
            "candidate_bias": pool[:, -1],
            "direct_weights": output[:, : self.inputs].T,
            "output_weights": output[:, self.inputs : -1].T,
            "output_bias": output[:, -1],
        }

    @property
    def parameters(self) -> State:
        installed, learning = self.installed[: self.units], super().parameters
        return {
            "input_weights": installed[:, : self.inputs].T,
            "cascade_weights": installed[:, self.inputs : self.inputs + self.units].T,
            "hidden_bias": installed[:, -1],
            "direct_weights": learning["direct_weights"],
            "output_weights": learning["output_weights"][: self.units],
            "output_bias": learning["output_bias"],
        }

    def restore(self, state: State) -> None:
        self.units = int(state["units"])
        self.installed[...] = self.weights[...] = 0
        super().restore(state)

    def decays(self, name: str) -> bool:
        return not name.endswith("bias")

    def retune(self, settings: Settings) -> None:
        super().retune(settings)
        free = np.ones_like(self.weights) if self.descent.free is None else self.descent.free
        self._free = {racing: free.copy() for racing in (False, True)}
        self.matrices(self._free[False])[0][...] = self.matrices(self._free[True])[1][...] = 0

    def descend(self, number: int, count: int) -> None:
        """Only the candidates move, or only the outputs."""
        self.descent.free = self._free[self.racing]
        super().descend(number, count)

    def review(self, number: int) -> tuple[Review, ...]:
        """Going back to the best weights also removes the units installed since."""
        reviews = super().review(number)
        if self.best and not self.best.waited:
            self.best_units = self.units
        elif super().verdict():
            self.units = self.best_units
        return reviews

    def _begin_stage(self, racing: bool) -> None:
        self.racing, self.progress = racing, Progress()
        fresh = type(self.descent)(self.weights)
        for name in fresh.memory.values():
            setattr(self.descent, name, getattr(fresh, name))

    def recruit(self) -> None:
        reach, pool = self.inputs + self.units, len(self.candidate_bias)
        spread = min(1.0, np.sqrt(30 / reach))  # many sources would saturate a unit from the start
        self.candidate_weights[...] = 0
        self.candidate_weights[:reach] = self.rng.uniform(-spread, spread, (reach, pool))
        self.candidate_bias[...] = self.rng.uniform(-1, 1, pool)
        self.race[...], self.raced = 0, 0
        self._begin_stage(racing=True)

    def install(self, candidate: int) -> None:
        """Its output weights start at zero, so the network's answers do not jump."""
        self.installed[self.units] = self.pool.matrix[candidate]
        self.units += 1
        self._begin_stage(racing=False)

    def act(self, name: str, detail: Any) -> None:
        if name != "end_stage":
            raise LookupError(name)
        self.progress.stalled = True

    def complete(self) -> bool:
        """There is no call, or no room, for another unit."""
        if self.units == len(self.installed) or super().verdict():
            return True
        return self.score(self.fitting(self.data.train)).get("accuracy") == 1

    def verdict(self) -> str | None:
        resting = self.progress.stalled and not self.racing and self.complete()
        return super().verdict() or ("converged" if resting else None)

    def passed(self, inputs: Array) -> Pass:
        with np.errstate(over="ignore"):
            return Pass(self, inputs, self.work.targets.T[:0]).forward()

    def predict(self, inputs: Array) -> Array:
        parts = np.array_split(inputs, len(inputs) * self.sources // _CHUNK_VALUES + 1)
        return np.concatenate([self.passed(part).output.outputs.T for part in parts])

    def score(self, rows: Rows) -> dict[str, float]:
        passed = self._scoring.get(rows, lambda: Pass(self, rows.inputs, rows.targets)).forward()
        return scored(passed.output, self.loss, passed.targets, self.data, rows, self.midpoint)

    def measure(self, data: Dataset) -> dict[str, float]:
        return super().measure(data) | {"units": float(self.units)}
