"""Contrastive divergence: make the data more probable, and the machine's own version of it less."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.frozen import frozen_masks
from nnviz.core.model import Memory, Model, Phase, State
from nnviz.core.numbers import dtype_of
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.legacy.dense import with_ones
from nnviz.maths.batches import Batches
from nnviz.models.rbm.exact import Exact, is_within_reach
from nnviz.models.rbm.machine import Machine
from nnviz.models.rbm.trainer import Batch, Trainer

_CURVE_VALUES = 20_000  # unit outputs for one point of a curve


@dataclass(slots=True)
class Data(Phase):
    batch: Batch


class Hidden(Phase):
    __slots__ = ()


class Gibbs(Phase):
    """All but the last of the chain's k rounds."""

    __slots__ = ()


@dataclass(slots=True)
class Reconstruction(Phase):
    source: Array  # the hidden states that it was drawn from


class HiddenAgain(Phase):
    __slots__ = ()


class Update(Phase):
    __slots__ = ()


def contrastive_divergence(trainer: Trainer, batch: Batch, rng: np.random.Generator) -> Iterator[Phase]:
    machine = trainer.machine
    yield Data(batch)

    hidden = machine.up(batch.data, batch.hidden)
    h = batch.chains if trainer.persistent else hidden.sample(rng)
    yield Hidden()

    if trainer.k > 1:
        for _ in range(trainer.k - 1):
            v = machine.down(h, batch.gibbs_visible).sample(rng)
            h = machine.up(v, batch.gibbs_hidden).sample(rng)
        yield Gibbs()

    v = machine.down(h, batch.reconstruction).sample(rng)
    yield Reconstruction(h)

    hidden = machine.up(v, batch.hidden_again)
    if trainer.persistent:
        batch.chains[...] = hidden.sample(rng)
    yield HiddenAgain()

    trainer.update(batch)
    yield Update()


class RBM(Model):
    memory: Memory = {"row_order": "batches.order", "chains": "trainer.chains"}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        dtype = dtype_of(settings["precision"])
        self.machine = Machine(len(data.features), settings["hidden"], settings["initial_spread"], dtype, rng)
        self.batches = Batches(len(data.train), settings["batch_size"], data.shuffle)
        self.trainer = Trainer(self.machine, self.batches.sizes, settings)
        self.steps_per_epoch = self.batches.per_epoch
        self.curve_rows = min(max(_CURVE_VALUES // (self.machine.visible + self.machine.hidden), 100), 1000)
        self._inputs = with_ones(self.visible(data.train.inputs), self.machine.dtype)
        # Decided on all the rows, so that the few that the curves use cannot say otherwise.
        self.has_likelihood = all(
            is_within_reach(self.machine, self.visible(rows.inputs)) for rows in (data.train, data.test)
        )
        self.retune(settings)

    @property
    def parameters(self) -> State:
        return self.machine.parameters

    def retune(self, settings: Settings) -> None:
        self.trainer.retune(settings, frozen_masks(self.parameters, settings["frozen"]))
        self.settings = settings

    def step(self, number: int) -> Iterator[Phase]:
        rows = self.batches.rows(number, self.rng)
        batch = self.trainer.batches[len(rows)]
        batch.rows = rows
        self._inputs.take(rows, 0, batch.data, "clip")
        return contrastive_divergence(self.trainer, batch, self.rng)

    def visible(self, inputs: Array) -> Array:
        """Scaled inputs as the visible units take them."""
        return (inputs > 0.5).astype(float) if self.settings["binarise"] else inputs

    def predict(self, inputs: Array) -> Array:
        return self.machine.hidden_probabilities(self.visible(inputs))

    def answer(self, inputs: Array) -> dict[str, Array]:
        columns = self.predict(inputs).astype(float).T
        return {tr("Hidden unit {unit}", unit=unit): column for unit, column in enumerate(columns, 1)}

    def score(self, rows: Rows) -> dict[str, float]:
        visible = self.visible(rows.inputs)
        scores = self.machine.score(visible)
        if self.has_likelihood:
            scores["log_likelihood"] = -scores["free_energy"] - Exact(self.parameters).log_partition
        return scores
