"""The working space in which one machine learns, laid out so that an update is one matrix product."""

from collections.abc import Iterable

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.model import State
from nnviz.core.settings import Settings
from nnviz.models.rbm.machine import Machine, named


class Batch:
    """The states of one step. `data` is to be filled, all but its last column, before the step begins."""

    def __init__(self, machine: Machine, chains: Array) -> None:
        size = len(chains)
        self.rows, self.chains = np.arange(size), chains
        _, self.hidden = machine.layers(size)
        self.gibbs_visible, self.gibbs_hidden = machine.layers(size)
        self.reconstruction, self.hidden_again = machine.layers(size)
        # The data's rows lie above the reconstructions', and count for where those count against.
        self.both_visible = np.ones((2 * size, machine.visible + 1), machine.dtype)
        self.both_hidden = np.ones((2 * size, machine.hidden + 1), machine.dtype)
        self.data, self.reconstruction.state = np.split(self.both_visible, 2)
        self.hidden.probability, self.hidden_again.probability = np.split(self.both_hidden, 2)
        self.rate = 0.0  # η, divided by the batch's size if the samples' changes are averaged
        self.signed_rates, self.weighted = np.zeros_like(self.both_hidden), np.zeros_like(self.both_hidden)


class Trainer:
    """`chains` is state: list it in the model's `memory`."""

    def __init__(self, machine: Machine, sizes: Iterable[int], settings: Settings) -> None:
        sizes = list(sizes)
        limits.BATCH_VALUES.check(4 * (machine.visible + machine.hidden) * max(sizes))
        self.machine = machine
        chains = np.ones((max(sizes), machine.hidden + 1), machine.dtype)
        self.chains = chains[:, :-1]  # the hidden states at which persistent CD's chains stopped
        self.chains[...] = 0
        self.batches = {size: Batch(machine, chains[:size]) for size in sizes}
        self._change = np.zeros_like(machine.matrix)
        self.change = named(self._change)
        self.retune(settings, {})

    def retune(self, settings: Settings, frozen: State) -> None:
        self.k, self.persistent = settings["gibbs_steps"], settings["method"] == "pcd"
        self.learning_rate, self.averaged = settings["learning_rate"], settings["reduction"] == "mean"
        self.frozen = frozen
        self._free = np.ones_like(self._change) if frozen else None
        if self._free is not None:
            for name, mask in frozen.items():
                named(self._free)[name][mask] = 0
        for size, batch in self.batches.items():
            batch.rate = self.learning_rate / (size if self.averaged else 1)
            batch.signed_rates[:size], batch.signed_rates[size:] = batch.rate, -batch.rate

    def update(self, batch: Batch) -> None:
        """Δw = η (v pᵀ − v′ p′ᵀ), over the batch. A bias is the weight from a unit that is always on."""
        np.multiply(batch.both_hidden, batch.signed_rates, batch.weighted)
        batch.both_visible.T.dot(batch.weighted, self._change)
        if self._free is not None:
            self._change *= self._free
        self.machine.matrix += self._change
