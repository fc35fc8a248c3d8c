"""One restricted Boltzmann machine of the stack. Its data is what the machines below make of the inputs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Feature
from nnviz.core.model import Model, Phase
from nnviz.core.numbers import dtype_of
from nnviz.core.settings import Settings
from nnviz.maths.batches import Batches
from nnviz.models.rbm.machine import Machine
from nnviz.models.rbm.rule import RBM, contrastive_divergence
from nnviz.models.rbm.trainer import Trainer


class Storey(RBM):
    """It keeps no copy of its data, which would go stale as the machines below it learn."""

    has_likelihood = False

    def __init__(
        self, data: Dataset, settings: Settings, rng: np.random.Generator, batches: Batches, below: "Storey | None"
    ) -> None:
        if below:
            units = tuple(Feature(str(unit + 1)) for unit in range(below.machine.hidden))
            data = replace(data, features=units, image=None)
        Model.__init__(self, data, settings, rng)
        self.below, self.batches = below, batches
        self.number: int = below.number + 1 if below else 1
        dtype = dtype_of(settings["precision"])
        self.machine = Machine(len(data.features), settings["hidden"], settings["initial_spread"], dtype, rng)
        self.trainer = Trainer(self.machine, batches.sizes, settings)
        self.retune(settings)

    def visible(self, inputs: Array) -> Array:
        return self.below.predict(inputs) if self.below else inputs

    def as_inputs(self, visible: Array) -> Array:
        """Rows of its visible layer, sent down to the inputs as probabilities."""
        return self.below.as_inputs(self.below.machine.visible_probabilities(visible)) if self.below else visible

    def _rising(self, rows: Array) -> Array:
        """`visible` of these training rows, in the working space that the machines below have finished with."""
        if not self.below:
            return self.data.train.inputs.take(rows, 0)
        batch = self.below.trainer.batches[len(rows)]
        batch.data[:, :-1] = self.below._rising(rows)
        return self.below.machine.up(batch.data, batch.hidden).probability[:, :-1]

    def step(self, number: int) -> Iterator[Phase]:
        rows = self.batches.rows(number, self.rng)
        batch = self.trainer.batches[len(rows)]
        batch.rows = rows
        batch.data[:, :-1] = self._rising(rows)
        return contrastive_divergence(self.trainer, batch, self.rng)
