"""A model whose weights are one flat vector that descends a gradient."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.frozen import frozen_masks
from nnviz.core.model import Memory, Model, State, Stop, held_by
from nnviz.core.picks import BIAS, Part
from nnviz.core.settings import REDUCTION, Settings, defaults
from nnviz.core.text import Phrase, tr
from nnviz.maths.batches import Batches
from nnviz.maths.caching import RowsCache
from nnviz.maths.optimisers import OPTIMISERS, AdaptiveRate, Optimiser
from nnviz.parts.descent.phases import Review
from nnviz.parts.descent.settings import DESCENT, OPTIMISER

_DEFAULTS = defaults((OPTIMISER, REDUCTION, *DESCENT))
MOST_REVIEWED = 5000  # rows


class BestWeights:
    """The weights with the lowest validation error so far, for early stopping."""

    memory: Memory = {
        "best_weights": "weights",
        "best_error": "error",
        "best_epoch": "epoch",
        "best_waited": "waited",
    }

    def __init__(self, weights: Array) -> None:
        self.weights = weights.copy()
        self.error = 0.0
        self.epoch = 0  # none yet
        self.waited = 0  # epochs since

    def consider(self, weights: Array, error: float, epoch: int) -> None:
        """Keep these weights if their error is the lowest so far."""
        if self.epoch and not error < self.error:
            self.waited += 1
        else:
            self.weights[...] = weights
            self.error, self.epoch, self.waited = error, epoch, 0


class GradientModel(Model):
    """Its rule finds `descent`, which is −∂E/∂weights summed over a batch, and then ends in these lines:

    if self.plain:
        change = self.rate(len(rows)) * descent
    else:
        change = self.optimise(descent, len(rows))
    self.weights += change
    yield Update(descent, change)
    if self.reviews:
        yield from self.review(number)
    """

    # Values for the settings that the kind does not offer.
    fixed: ClassVar[Settings] = {}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.all_settings = {**_DEFAULTS, **self.fixed, **settings}
        self.can_finish = self.can_finish or self.all_settings["early_stopping"]
        self.fitted = np.arange(len(data.train))  # the training rows that are not kept for validation
        self.validation: Rows | None = None
        self._without_validation = RowsCache[Rows]()
        if self.all_settings["early_stopping"] and data.aside is not None:
            aside = np.isin(data.train.numbers, data.aside)
            self.fitted, self.validation = np.flatnonzero(~aside), data.train.take(aside)
            self._validated = self.validation.thinned(MOST_REVIEWED)
        self.steps_per_epoch = len(self.fitted)

    def use_batches(self, size: int | Literal["all"]) -> None:
        """Take the rows that train in batches of this size, one batch a step."""
        self.batches = Batches(len(self.fitted), size, self.data.shuffle)
        self.batches.order = self.fitted.copy()
        self.steps_per_epoch = self.batches.per_epoch
        self.remember(held_by("batches", Batches.memory))

    def use_weights(self, weights: Array, views: Callable[[Array], State]) -> None:
        """Start descending on this flat vector. `views` names the parts of it, or of any vector like it."""
        self.weights, self.views, self._parameters = weights, views, views(weights)
        self.optimiser = self.new_optimiser(weights)
        self.remember(held_by("optimiser", self.optimiser.memory))
        self.best = BestWeights(weights) if self.validation is not None else None
        if self.best:
            self.remember(held_by("best", BestWeights.memory))
        self.reviews = self.best is not None or isinstance(self.optimiser, AdaptiveRate)
        self.decaying = self._mask({name: self.decays(name) for name in self._parameters})
        self._take_settings(self.settings)

    def new_optimiser(self, weights: Array) -> Optimiser:
        return OPTIMISERS[self.all_settings["optimiser"]](weights)

    @property
    def parameters(self) -> State:
        return self._parameters

    def decays(self, name: str) -> bool:
        """Return whether weight decay and L1 act on this parameter."""
        return not (isinstance(name, Part) and name.kind == BIAS)

    def retune(self, settings: Settings) -> None:
        self._take_settings(settings)

    def _take_settings(self, settings: Settings) -> None:
        given = {**_DEFAULTS, **self.fixed, **settings}
        self.frozen = frozen_masks(self._parameters, given["frozen"])
        self.settings, self.all_settings = settings, given
        penalised = given["l2_lambda"] < 1 or given["weight_decay"] or given["l1"]
        self.plain = given["optimiser"] == "sgd" and not penalised
        self.averaged = given["reduction"] == "mean"
        self.set_free(~self._mask(self.frozen) if self.frozen else None)

    def _mask(self, marked: Mapping[str, Any]) -> Array:
        """Return a flat mask of the weights, given one for each of some parameters."""
        mask = np.zeros(self.weights.shape[-1], bool)
        views = self.views(mask)
        for name, values in marked.items():
            views[name][...] = values
        return mask

    def set_free(self, free: Array | None) -> None:
        """Let only the weights of this flat mask learn, or with None all of them."""
        self.free = free
        self._rates: dict[int, Array] = {}

    def rate(self, count: int) -> Array:
        """Return the learning rate η for a sum over `count` samples. It is 0 for a frozen weight."""
        if count not in self._rates:
            eta = self.all_settings["learning_rate"] / (count if self.averaged else 1)
            self._rates[count] = np.array(eta if self.free is None else eta * self.free, self.weights.dtype)
        return self._rates[count]

    def optimise(self, descent: Array, count: int) -> Array:
        """Return the change that the optimiser makes of `descent`, once the penalties are added."""
        self.gradient = self._penalised_gradient(descent, count)
        change = self.optimiser.change(self.gradient, self.all_settings["learning_rate"], self.all_settings)
        if self.free is not None:
            change *= self.free  # in place, so that momentum forgets a frozen weight's last change
        return change

    @property
    def _penalties(self) -> tuple[float, float, float]:
        return self.all_settings["l2_lambda"], self.all_settings["weight_decay"], self.all_settings["l1"]

    def _penalised_gradient(self, descent: Array, count: int) -> Array:
        """Return the gradient of the error and the penalties."""
        lam, decay, l1 = self._penalties
        # A sum counts the penalty once for each sample, so that it has the same minimum as a mean.
        share, times = (1 / count, 1) if self.averaged else (1, count)
        gradient = -lam * share * descent
        if lam < 1:
            gradient += times * 2 * (1 - lam) * self.weights
        if decay:
            gradient += times * decay * self.weights * self.decaying
        if l1:
            gradient += times * l1 * np.sign(self.weights) * self.decaying
        return gradient if self.free is None else gradient * self.free

    def penalised(self, error: Any, weights: Array) -> Any:
        """Return what training lowers, given the mean error of a sample at these weights or at each row of them."""
        lam, decay, l1 = self._penalties
        if lam < 1:
            error = lam * error + (1 - lam) * np.square(weights).sum(-1)
        if decay or l1:
            decaying = weights[..., self.decaying]
            error = error + (decay / 2 * np.square(decaying) + l1 * np.abs(decaying)).sum(-1)
        return error

    def review(self, number: int) -> Iterator[Review]:
        """Adapt the rate and try the validation rows, if step `number` ends an epoch."""
        epoch, rest = divmod(number + 1, self.steps_per_epoch)
        if rest:
            return
        error = validation_error = None
        if isinstance(self.optimiser, AdaptiveRate):
            error = float(self.penalised(self.error_on(self._reviewed), self.weights))
            self.optimiser.adapt(error, self.all_settings)
        if self.best:
            validation_error = self.error_on(self._validated)
            self.best.consider(self.weights, validation_error, epoch)
            if self.out_of_patience:
                self.weights[...] = self.best.weights
        yield Review(error, validation_error)

    @cached_property
    def _reviewed(self) -> Rows:
        return self.fitting(self.data.train).thinned(MOST_REVIEWED)

    @property
    def out_of_patience(self) -> bool:
        return self.best is not None and self.best.waited >= self.all_settings["patience"]

    def verdict(self) -> str | None:
        return Stop.EARLY_STOPPING if self.out_of_patience else None

    def fitting(self, rows: Rows) -> Rows:
        if self.validation is None:
            return rows
        aside = self.validation.numbers
        return self._without_validation.get(rows, lambda: rows.take(~np.isin(rows.numbers, aside)))

    def error_on(self, rows: Rows) -> float:
        """Return the mean error of these rows."""
        return float(next(iter(self.score(rows).values()), np.inf))

    def error(self) -> float:
        return self.error_on(self.fitting(self.data.train))

    def measure(self, data: Dataset) -> dict[str, float]:
        if self.validation is None:
            return super().measure(data)
        validation = {f"validation_{key}": float(value) for key, value in self.score(self._validated).items()}
        return super().measure(replace(data, train=self.fitting(data.train))) | validation

    def instability(self) -> str | None:
        return self.overshooting_decay()

    def overshooting_decay(self) -> str | None:
        """Return why the weights swing ever wider, if weight decay alone makes them."""
        lam, decay, _ = self._penalties
        rate = self.all_settings["learning_rate"]
        if isinstance(self.optimiser, AdaptiveRate):
            rate *= self.optimiser.factor
        count = 1 if self.averaged else -(-len(self.fitted) // self.steps_per_epoch)
        pull = rate * count * (decay + 2 * (1 - lam))
        limit = 2 * (1 + self.all_settings["momentum"]) if self.all_settings["optimiser"] == "momentum" else 2
        if pull <= limit or self.all_settings["optimiser"] not in ("sgd", "momentum", "adaptive"):
            return None
        message = Phrase(
            "The weight decay times the learning rate comes to {product} an update. Above {limit}, a weight "
            "swings ever further past zero. Lower either."
        )
        return tr(message, product=f"{pull:.4g}", limit=f"{limit:.4g}")
