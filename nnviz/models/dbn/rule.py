"""Greedy pre-training, a layer at a time, and then fine-tuning of the whole by backpropagation."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Self

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.model import Model, Phase, State, held_by
from nnviz.core.settings import Settings
from nnviz.models.dbn.settings import for_machine, for_perceptron, prefix
from nnviz.models.mlp.rule import MLP
from nnviz.models.rbm.rule import Machine

_CURVE_ROWS, _RECONSTRUCTED = 360, 50  # rows for one point of a curve; each is measured through several networks


@dataclass(slots=True)
class HandOver(Phase):
    """A machine has finished: its weights become one layer of the perceptron."""

    housekeeping = True
    w: Array  # that layer's matrix


class DBN(Model):
    """`machines[k]` pre-trains layer k of the perceptron `net`. Its `twin` starts from random weights instead."""

    orders = ("row_order", "baseline_row_order")

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.use_given_draws()
        same_draws = deepcopy(rng)
        self.net = net = MLP(data, for_perceptron(settings, data), rng)
        limits.PARAMETERS.check(net.weights.size * 2)
        self.steps_per_epoch, self.can_finish = net.steps_per_epoch, net.can_finish
        self.stage_steps: int = settings["pretrain_epochs"] * self.steps_per_epoch
        self.midpoint, self.curve_rows = net.midpoint, _CURVE_ROWS
        self.memory = held_by("net", net.memory)

        self.twin = MLP(data, net.settings, same_draws) if settings["compare"] else None
        if self.twin:
            # It follows the order that the other network shuffles.
            self.twin.batches.order, self.twin.batches.shuffle = net.batches.order, False
            self.twin.rng = rng  # for its dropout, since checkpoints hold only this generator
            kept = held_by("twin", {"weights": "weights", **self.twin.memory})
            self.remember({f"baseline_{name}": path for name, path in kept.items()})

        self.machines = {
            k: Machine(net.sizes[k - 1], net.batches.size, for_machine(settings, k), rng) for k in net.hidden
        }
        self._parameters = dict(net.parameters)
        for k, machine in self.machines.items():
            self._parameters |= {prefix(k) + name: values for name, values in machine.parameters.items()}
        self.chains = SimpleNamespace(**{f"rbm_{k}": machine.chains for k, machine in self.machines.items()})
        self.remember({f"chains_{name}": f"chains.{name}" for name in vars(self.chains)})

    def step(self, number: int) -> Iterator[Phase]:
        if k := self.learning(number):
            return self.pretrain(k, number)
        return self.fine_tune(number)

    def pretrain(self, k: int, number: int) -> Iterator[Phase]:
        rbm = self.machines[k]
        rows, x, _ = self.net.batch(number)  # no targets yet
        v = x.T
        for below in range(1, k):  # the frozen layers
            v = rbm.sigmoid(v.dot(self.machines[below].w))
        yield from rbm.learn(rows, v, self.rng, self.draws)

        if (number + 1) % self.stage_steps == 0:
            self.net.w[k][...] = rbm.w.T[:-1]  # with the biases
            yield HandOver(self.net.w[k])

    def fine_tune(self, number: int) -> Iterator[Phase]:
        batch = self.net.batch(number)
        if self.twin:  # it takes the same step, unseen
            list(self.twin.step(number))
        return self.net.step(number, batch)

    def learning(self, number: int) -> int | None:
        """Return the layer that this step pre-trains, if any."""
        if number < len(self.machines) * self.stage_steps:
            return number // self.stage_steps + 1
        return None

    def up(self, inputs: Array, layer: int) -> Array:
        """Return the probabilities that the machines give a layer. Layer 0 is the inputs."""
        for k in range(1, layer + 1):
            inputs = self.machines[k].up(inputs)
        return inputs

    def down(self, states: Array, layer: int) -> Array:
        """Return the probabilities that the machines give the inputs, from a layer's states."""
        for k in range(layer, 0, -1):
            states = self.machines[k].down(states)
        return states

    @property
    def parameters(self) -> State:
        return self._parameters

    def retune(self, settings: Settings) -> None:
        for net in filter(None, (self.net, self.twin)):
            net.retune(for_perceptron(settings, self.data))
        for k, machine in self.machines.items():
            machine.retune(for_machine(settings, k))
        self.settings = settings

    def answer_as(self, other: Self) -> None:
        super().answer_as(other)
        self.net.training = False

    def is_consistent(self) -> bool:
        return all(net.is_consistent() for net in (self.net, self.twin) if net)

    def predict(self, inputs: Array) -> Array:
        return self.net.predict(inputs)

    def score(self, rows: Rows) -> dict[str, float]:
        return self.net.score(rows)

    def measure(self, data: Dataset) -> dict[str, float]:
        """Add the twin's scores, on the held-out rows if there are any, and each machine's reconstruction error."""
        metrics = self.net.measure(data)
        if self.twin:
            scores = self.twin.score(data.test if len(data.test) else self.twin.fitting(data.train))
            metrics |= {f"random_{key}": float(value) for key, value in scores.items()}
        v = data.train.inputs[:: -(-len(data.train) // _RECONSTRUCTED)]
        for k, machine in self.machines.items():
            p = machine.up(v)
            metrics[f"reconstruction_{k}"] = float(np.square(v - machine.down(p)).mean(dtype=float))
            v = p
        return metrics

    def error(self) -> float:
        return self.net.error()

    def verdict(self) -> str | None:
        return self.net.verdict()

    def instability(self) -> str | None:
        return self.net.instability()
