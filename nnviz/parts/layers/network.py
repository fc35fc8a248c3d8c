"""Fully connected layers: the weights, batches and answers that the MLP, LMS and logistic rules all work on."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.frozen import FROZEN
from nnviz.core.model import State, held_by
from nnviz.core.numbers import dtype_of
from nnviz.core.picks import BIAS, WEIGHTS
from nnviz.core.settings import Settings, defaults
from nnviz.core.text import tr
from nnviz.maths import dense
from nnviz.maths.activations import BIPOLAR
from nnviz.maths.batches import StackedBatches, chunks
from nnviz.maths.caching import RowsCache
from nnviz.maths.initialisers import initialise
from nnviz.maths.losses import sample_errors
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.descent.phases import Forward, Review
from nnviz.parts.layers.blocks import SCALE, BlockPass, Blocks
from nnviz.parts.layers.features import Features
from nnviz.parts.layers.settings import SETTINGS
from nnviz.parts.layers.trail import Trail
from nnviz.parts.layers.units import layer_activations

Batch = tuple[Array, Array, Array]  # places in the training data, inputs and targets

_CHUNK_VALUES = 2_000_000  # unit outputs held at once while answering many rows
_MOST_STACKED_PRODUCTS = 15_000  # in one network's step; past this the sums cost more than the calls
_MOST_STACKED = 64


class LayeredNetwork(GradientModel):
    """Layers count from 1. Layer k has the matrix `w[k]`, whose last column is the bias, and the activation `f[k]`.

    `w_back[k]` is that matrix transposed, without the bias: the weights along which errors go back.
    A rule writes −∂E/∂w[k] into `dw[k]`. These are views of the flat `descent`, as `w` are of `weights`.
    """

    fixed: ClassVar[Settings] = defaults(SETTINGS)
    training = True  # otherwise a step's forward pass is that of prediction

    def __init__(
        self, data: Dataset, settings: Settings, rng: np.random.Generator, members: Sequence[Self] = ()
    ) -> None:
        """Draw new weights; or else stack those of the `members`, whose rows `data` holds side by side."""
        super().__init__(data, settings, rng)
        settings, dtype = self.all_settings, dtype_of(self.all_settings["precision"])
        targets = self.targets(data.train)
        self._check_outputs(targets)
        self.squared = settings["loss"] == "squared"
        self.midpoint = 0.0 if targets.min() < 0 else 0.5
        self.features = Features(data, settings)
        self.sizes = [self.features.count, *settings["hidden"], targets.shape[-1]]
        self.depth = len(self.sizes) - 1
        self.layers = range(1, self.depth + 1)
        self.hidden = range(1, self.depth)
        self.layer_parts = [part.of(k) for k in self.layers for part in (WEIGHTS, BIAS)]
        self.f = dict(enumerate(layer_activations(settings, self.sizes[1:], dtype), 1))
        self.use_batches(settings["batch_size"])
        limits.PARAMETERS.check(dense.parameter_count(self.sizes))
        limits.BATCH_VALUES.check(sum(self.sizes[1:]) * self.batches.size)

        self.blocks = Blocks(settings, self.sizes, self.f, self.batches.size) if Blocks.wanted(settings) else None
        count = dense.parameter_count(self.sizes) + (2 * self.blocks.count if self.blocks else 0)
        weights = np.zeros((len(members), count) if members else count, dtype)
        if not members:
            for k, matrix in dense.matrices(weights, self.sizes).items():
                initialise(matrix, settings["initialisation"], self.f[k].gain, settings["initial_range"], rng)
        if self.blocks:
            self.remember(held_by("blocks", self.blocks.memory))
            for k in self.blocks.units:
                self.blocks.named(weights)[SCALE.of(k)][...] = 1
        self.use_weights(weights, partial(_named, self.sizes, self.blocks))
        self.members = members
        self.trail = Trail(count)
        self.remember(held_by("trail", Trail.memory))
        self.curve_rows = 1000 if count < 20_000 else 400
        if members:
            self._join_members()
            self.trail.due = sys.maxsize  # a stack is never shown
        self._lay_out(weights)

    def _lay_out(self, weights: Array) -> None:
        """Make the views of the weights and of the training rows. Either may have an axis of stacked networks."""
        self.descent = np.zeros_like(weights)
        self.w, self.dw = dense.matrices(weights, self.sizes), dense.matrices(self.descent, self.sizes)
        self.w_back = {k: w[..., :-1].mT for k, w in self.w.items()}
        # On small matrices the method takes half as long as @, but it cannot multiply stacks of them.
        self.dot: Callable[..., Array] = np.ndarray.dot if weights.ndim == 1 else np.matmul
        self._samples_last = (*range(1, weights.ndim + 1), 0)
        self._inputs = self.extended(self.data.train.inputs).reshape(-1, self.sizes[0] + 1)
        self._targets = np.ascontiguousarray(self.targets(self.data.train), weights.dtype).reshape(-1, self.sizes[-1])
        if self.steps_per_epoch == 1:
            self._whole_batch = self._take(self.batches.order)
        self._layer_inputs: dict[int, tuple[dict[int, Array], dict[int, Array]]] = {}
        self._scored = RowsCache[tuple[Array, Array]]()
        self._chunk = max(_CHUNK_VALUES // sum(self.sizes), 1)

    def _check_outputs(self, targets: Array) -> None:
        output = self.all_settings["output_activation"]
        if output == "softmax" and targets.shape[-1] == 1:
            raise UserError(tr("Softmax needs two outputs or more; with one, it always gives 1."))
        if self.all_settings["loss"] != "cross-entropy":
            return
        if output not in ("sigmoid", "softmax"):
            raise UserError(tr("Cross-entropy needs sigmoid or softmax outputs, which are probabilities."))
        if output == "sigmoid" and self.all_settings["slope"] != 1:
            raise UserError(tr("A sigmoid output with a “slope” other than 1 needs the squared error."))
        if targets.min() < 0 or targets.max() > 1 or (output == "softmax" and not np.allclose(targets.sum(-1), 1)):
            raise UserError(tr("Cross-entropy needs targets from 0 to 1, which under softmax add up to 1."))

    # What a rule is given

    def extended(self, inputs: Array) -> Array:
        """Return scaled rows as the first layer reads them: with any extra inputs, and the dummy input."""
        rows = dense.with_ones(self.features(inputs.reshape(-1, inputs.shape[-1])), self.weights.dtype)
        return rows.reshape(*inputs.shape[:-1], rows.shape[-1])

    def targets(self, rows: Rows) -> Array:
        """Return targets that suit the output units: ±1 if bipolar, and a unit for each of two classes for softmax."""
        output = self.all_settings["output_activation"]
        if self.data.task != "classification" or self.data.exact:
            return rows.targets
        if output == "softmax" and rows.targets.shape[-1] == 1:
            return np.concatenate([1 - rows.targets, rows.targets], -1)
        return 2 * rows.targets - 1 if output in BIPOLAR else rows.targets

    def columns(self, rows: Rows) -> tuple[Array, Array]:
        """Return the inputs x and targets y of these rows, a column for each."""

        def make() -> tuple[Array, Array]:
            x, y = self.extended(rows.inputs), self.targets(rows).astype(self.weights.dtype)
            return x.transpose(self._samples_last), y.transpose(self._samples_last)

        return self._scored.get(rows, make)

    def batch(self, number: int) -> Batch:
        """Return the rows of step `number`, and their inputs x and targets y, a column for each."""
        if number >= self.trail.due:
            self.trail.mark(number, self.weights)
        if self.steps_per_epoch == 1:
            return self._whole_batch
        rows = self.batches.rows(number, self.rng)
        if rows.shape == (1,):  # views, which are quicker than copies
            row = rows.item()
            return rows, self._inputs[row, :, None], self._targets[row, :, None]
        return self._take(rows)

    def _take(self, rows: Array) -> Batch:
        x, y = self._inputs.take(rows, 0), self._targets.take(rows, 0)
        if rows.ndim == 1:
            return rows, x.T, y.T
        return rows, x.transpose(self._samples_last), y.transpose(self._samples_last)

    def layer_inputs(self, x: Array) -> tuple[dict[int, Array], dict[int, Array]]:
        """Return each layer's inputs, and room for each hidden layer's outputs.

        room[k] is a view of inputs[k + 1], which has the dummy input below it. They last until the next batch as wide.
        """
        width = x.shape[-1]
        if width not in self._layer_inputs:
            blank = {k: np.zeros((*x.shape[:-2], self.sizes[k], width), x.dtype) for k in self.hidden}
            inputs = {k + 1: dense.with_dummy(b) for k, b in blank.items()}
            self._layer_inputs[width] = inputs, {k: inputs[k + 1][..., :-1, :] for k in self.hidden}
        found = self._layer_inputs[width]
        found[0][1] = x
        return found

    def block_pass(self, samples: int, dropping: bool) -> BlockPass:
        """Begin a step's way through the `blocks`, and draw the units that it drops."""
        blocks, masks = self.blocks, None
        assert blocks
        if dropping and self.training and self.members:  # each draws as it would alone
            drawn = [blocks.masks(member.rng, samples) for member in self.members]
            masks = {k: np.stack([each[k] for each in drawn]) for k in drawn[0]}
        elif dropping and self.training:
            masks = blocks.masks(self.rng, samples)
        return BlockPass(blocks, self.weights, self.training, masks)

    def decays(self, name: str) -> bool:
        return super().decays(name) and not (self.blocks and name in self.blocks.parts)

    def review(self, number: int) -> Iterator[Review]:
        """Also keep, and go back to, the running statistics that belong to the best weights."""
        for phase in super().review(number):
            if self.blocks and self.best and not self.best.waited:
                self.blocks.best_running[...] = self.blocks.running
            elif self.blocks and self.out_of_patience:
                self.blocks.running[...] = self.blocks.best_running
            yield phase

    # Answers

    def answer_as(self, other: Self) -> None:
        super().answer_as(other)
        self.training = False

    def forward(self, x: Array, weights: Array | None = None, blocks: BlockPass | None = None) -> list[Forward]:
        """Return every layer's response to the columns x: as in prediction, or under these weights or `blocks`."""
        if self.blocks and not blocks:
            blocks = BlockPass(self.blocks, self.weights if weights is None else weights, training=False)
        w, dot = (self.w, self.dot) if weights is None else (dense.matrices(weights, self.sizes), np.matmul)
        found = []
        for k in self.layers:
            net = dot(w[k], x)
            if blocks and k < self.depth:
                found.append(blocks.answer(k, net, x[..., :-1, :]))
            else:
                found.append(Forward(k, net, self.f[k](net)))
            if k < self.depth:
                x = dense.with_dummy(found[-1].outputs)
        return found

    def responses(self, inputs: Array) -> list[Array]:
        """Return every layer's outputs for scaled rows, units × rows."""
        with np.errstate(over="ignore"):
            return [layer.outputs for layer in self.forward(self.extended(inputs).T)]

    def errors(self, output: Forward, y: Array) -> Array:
        """Return the error of each sample."""
        return sample_errors(self.squared, self.f[self.depth], output.net, output.outputs, y)

    def predict(self, inputs: Array) -> Array:
        return np.concatenate([self.responses(inputs[part])[-1].T for part in chunks(len(inputs), self._chunk)])

    def score(self, rows: Rows, classify: bool = True) -> dict[str, Any]:
        error, right, classify = 0.0, 0, classify and bool(self.data.classes)
        for part in [rows] if len(rows) <= self._chunk else map(rows.take, chunks(len(rows), self._chunk)):
            x, y = self.columns(part)
            output = self.forward(x)[-1]
            error += np.add.reduce(self.errors(output, y), -1)
            if classify:
                hits = self.data.classify(output.outputs.mT, self.midpoint) == part.labels.T
                right += hits.sum(-1) if hits.ndim > 1 else int(np.count_nonzero(hits))
        return {"loss": error / len(rows)} | ({"accuracy": right / len(rows)} if classify else {})

    def error_on(self, rows: Rows) -> Any:
        return self.score(rows, classify=False)["loss"]

    def errors_at(self, places: list[int], values: Array, rows: Rows) -> Array:
        """Return the penalised error with the weights at `places` set to each row of `values`."""
        x, y = self.columns(rows)
        # Many copies of a small network run in the same calls; of a larger one, they would only spill the cache.
        small = self.weights.size + len(rows) * sum(self.sizes[1:]) <= 1500
        copies = np.repeat(self.weights[None], len(values) if small else 1, 0)
        found = []
        for some in [values] if small else values:
            copies[:, places] = some
            found.append(self.penalised(self.errors(self.forward(x, copies)[-1], y).mean(-1), copies))
        return np.concatenate(found)

    def is_consistent(self) -> bool:
        return self.trail.is_consistent()

    def act(self, name: str, detail: Any) -> None:
        """Carry out "place", a click on the error surface: a list of parameters, indices and values."""
        if name != "place":
            super().act(name, detail)
        for parameter, index, value in detail:
            values = self.parameters.get(parameter)
            if values is None or values.ndim != len(index) or not np.less(index, values.shape).all():
                raise UserError(tr("The network no longer has that weight."))
            values[tuple(index)] = value
        self.trail.due = 0

    # Many networks at once

    @property
    def cohort_size(self) -> int:
        # Early stopping and the adaptive rate take decisions of their own for each network.
        if self.reviews or self.weights.size * (self.batches.size + 4) > _MOST_STACKED_PRODUCTS:
            return 1
        values = (len(self.data.train) + len(self.data.test)) * sum(self.sizes)
        return min(max(_CHUNK_VALUES // values, 1), _MOST_STACKED)

    def stack(self, members: Sequence[Self]) -> Self:
        train = _side_by_side([member.data.train for member in members])
        test = _side_by_side([member.data.test for member in members])
        settings = {**self.settings, FROZEN.key: ()}  # their indices have no run axis, so the mask is copied instead
        return type(self)(replace(self.data, train=train, test=test), settings, self.rng, members)

    def _join_members(self) -> None:
        """Take over the members' weights, frozen weights, optimisers and orders of rows."""
        members = self.members
        self.weights[...] = [member.weights for member in members]
        self.set_free(members[0].free)
        if self.blocks:
            self.blocks.running = np.stack([member.blocks.running for member in members if member.blocks])
        self.batches = StackedBatches([member.batches for member in members], [member.rng for member in members])
        for name in self.optimiser.memory.values():
            kept = [getattr(member.optimiser, name) for member in members]
            setattr(self.optimiser, name, np.stack(kept) if isinstance(kept[0], np.ndarray) else kept[0])

    def unstack(self) -> None:
        for place, member in enumerate(self.members):
            member.weights[...] = self.weights[place]
            if self.blocks and member.blocks:
                member.blocks.running[...] = self.blocks.running[place]
            for name in self.optimiser.memory.values():
                kept = getattr(self.optimiser, name)
                setattr(member.optimiser, name, kept[place].copy() if isinstance(kept, np.ndarray) else kept)


def _named(sizes: Sequence[int], blocks: Blocks | None, flat: Array) -> State:
    return dense.named(flat, sizes) | (blocks.named(flat) if blocks else {})


def _side_by_side(parts: Sequence[Rows]) -> Rows:
    """Return the rows of several networks as rows × networks × columns."""
    return Rows(**{name: np.stack([getattr(part, name) for part in parts], 1) for name in vars(parts[0])})
