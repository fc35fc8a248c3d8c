"""Greedy pre-training, a layer at a time, and then fine-tuning of the whole."""

from collections.abc import Iterator
from copy import deepcopy
from types import SimpleNamespace

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Model, Phase, State, held_by
from nnviz.core.settings import Settings
from nnviz.legacy.mlp_rule import MLP
from nnviz.models.dbn.settings import for_machine, for_perceptron, prefix
from nnviz.models.dbn.storey import Storey

_CURVE_ROWS, _RECONSTRUCTED = 360, 50  # rows for one point of a curve; each is measured through several networks


class HandOver(Phase):
    """A machine has finished: its weights become one layer of the perceptron."""

    __slots__ = ()


class DBN(Model):
    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        same_draws = deepcopy(rng)
        self.net = MLP(data, for_perceptron(settings, data), rng)
        limits.PARAMETERS.check(self.net.weights.size * 2)
        self.steps_per_epoch, self.can_finish = self.net.steps_per_epoch, self.net.can_finish
        self.midpoint, self.curve_rows = self.net.midpoint, _CURVE_ROWS
        self.memory = held_by("net", self.net.memory)

        self.twin = MLP(data, self.net.settings, same_draws) if settings["compare"] else None
        if self.twin:
            # It follows the order that the other network shuffles.
            self.twin.batches.order, self.twin.batches.shuffle = self.net.batches.order, False
            kept = held_by("twin", {"weights": "weights", **self.twin.memory})
            self.remember({f"baseline_{name}": path for name, path in kept.items()})

        self.storeys: list[Storey] = []
        self._parameters = dict(self.net.parameters)
        for layer in range(1, len(settings["hidden"]) + 1):
            below = self.storeys[-1] if self.storeys else None
            self.storeys.append(storey := Storey(data, for_machine(settings, layer), rng, self.net.batches, below))
            self._parameters |= {prefix(layer) + name: values for name, values in storey.parameters.items()}
        self.chains = SimpleNamespace(**{f"rbm_{storey.number}": storey.trainer.chains for storey in self.storeys})
        self.remember({f"chains_{name}": f"chains.{name}" for name in vars(self.chains)})
        self.stage_steps: int = settings["pretrain_epochs"] * self.steps_per_epoch

    def learning(self, number: int) -> Storey | None:
        """The machine that step `number` pre-trains. After the last, there is none."""
        return self.storeys[number // self.stage_steps] if number < len(self.storeys) * self.stage_steps else None

    def step(self, number: int) -> Iterator[Phase]:
        if storey := self.learning(number):
            yield from storey.step(number)
            if (number + 1) % self.stage_steps == 0:
                self.parameters[f"weights_{storey.number}"][...] = storey.machine.weights
                self.parameters[f"bias_{storey.number}"][...] = storey.machine.hidden_bias
                yield HandOver()
            return

        phases = self.net.step(number)
        yield next(phases)
        for _ in self.twin.step(number) if self.twin else ():
            pass
        yield from phases

    @property
    def parameters(self) -> State:
        return self._parameters

    def retune(self, settings: Settings) -> None:
        for net in filter(None, (self.net, self.twin)):
            net.retune(for_perceptron(settings, self.data))
        for storey in self.storeys:
            storey.retune(for_machine(settings, storey.number))
        self.settings = settings

    def predict(self, inputs: Array) -> Array:
        return self.net.predict(inputs)

    def score(self, rows: Rows) -> dict[str, float]:
        return self.net.score(rows)

    def measure(self, data: Dataset) -> dict[str, float]:
        """The twin is tried on the held-out rows, if there are any."""
        metrics = self.net.measure(data)
        if self.twin:
            scores = self.twin.score(data.test if len(data.test) else self.twin.fitting(data.train))
            metrics |= {f"random_{key}": float(value) for key, value in scores.items()}
        rows = data.train.inputs[:: -(-len(data.train) // _RECONSTRUCTED)]
        for storey in self.storeys:
            metrics[f"reconstruction_{storey.number}"] = float(storey.machine.score(rows)["reconstruction_error"])
            rows = storey.machine.hidden_probabilities(rows)
        return metrics

    def error(self) -> float:
        return self.net.error()

    def verdict(self) -> str | None:
        return self.net.verdict()

    def instability(self) -> str | None:
        return self.net.instability()
