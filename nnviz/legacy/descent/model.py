"""A model whose weights are one flat vector that descends a gradient."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.errors import UserError
from nnviz.core.frozen import frozen_masks
from nnviz.core.model import Model, Phase, State, held_by
from nnviz.core.settings import REDUCTION, Settings, defaults
from nnviz.core.text import Phrase, tr
from nnviz.legacy.descent.validation import Best
from nnviz.legacy.layers.trail import Trail
from nnviz.legacy.optimisers import OPTIMISERS, Adaptive
from nnviz.maths.batches import Batches
from nnviz.maths.caching import RowsCache
from nnviz.parts.descent.settings import DESCENT, OPTIMISER

_DEFAULTS = defaults((OPTIMISER, REDUCTION, *DESCENT))
_MOST_REVIEWED = 5000  # rows


@dataclass(slots=True)
class Review(Phase):
    """The end of an epoch: the rate adapts, and the validation rows are tried."""

    error: float | None
    validation_error: float | None


class Descending(Model):
    # Values for settings that the kind does not offer. `tuning` has these beside the settings.
    assumed: ClassVar[Settings] = {}

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.tuning = {**_DEFAULTS, **self.assumed, **settings}
        self.can_finish = self.can_finish or self.tuning["early_stopping"]
        self.fitted = np.arange(len(data.train))
        self.validation: Rows | None = None
        self._without_validation = RowsCache[Rows]()
        if self.tuning["early_stopping"] and data.aside is not None:
            aside = np.isin(data.train.numbers, data.aside)
            self.fitted, self.validation = np.flatnonzero(~aside), data.train.take(aside)
            self._validated = self.validation.thinned(_MOST_REVIEWED)
        self.steps_per_epoch = len(self.fitted)
        self._reviewed: Rows | None = None

    def batched(self, size: int | Literal["all"]) -> Batches:
        """Batches of the rows that train, as places in `data.train`."""
        batches = Batches(len(self.fitted), size, self.data.shuffle)
        batches.order = self.fitted.copy()
        self.steps_per_epoch = batches.per_epoch
        return batches

    def descend_on(self, weights: Array, views: Callable[[Array], State]) -> None:
        """Start afresh on this vector. `views` names the parts of it, or of any vector like it."""
        self.weights, self.views, self._parameters = weights, views, views(weights)
        self.descent = OPTIMISERS[self.tuning["optimiser"]](weights)
        self.gradient = np.zeros_like(weights)  # with the penalties; not filled while `plain`
        self.trail = Trail(weights.size)
        self.best = Best(weights) if self.validation is not None else None
        self.reviews = self.best is not None or isinstance(self.descent, Adaptive)
        self.remember(held_by("descent", self.descent.memory) | held_by("trail", Trail.memory))
        if self.best:
            self.remember(held_by("best", Best.memory))
        self._decaying = np.zeros(weights.shape, bool)
        for name, view in views(self._decaying).items():
            view[...] = self.decays(name)
        self._tune(self.settings)

    @property
    def parameters(self) -> State:
        return self._parameters

    def decays(self, name: str) -> bool:
        """Whether weight decay and L1 act on this parameter."""
        return not name.startswith("bias")

    def retune(self, settings: Settings) -> None:
        self._tune(settings)

    def _tune(self, settings: Settings) -> None:
        tuning = {**_DEFAULTS, **self.assumed, **settings}
        self.frozen = frozen_masks(self._parameters, tuning["frozen"])
        self.settings, self.tuning = settings, tuning
        self.descent.free = np.ones_like(self.weights) if self.frozen else None
        if self.descent.free is not None:
            for name, mask in self.frozen.items():
                self.views(self.descent.free)[name][mask] = 0
        penalised = tuning["l2_lambda"] < 1 or tuning["weight_decay"] or tuning["l1"]
        self.plain = tuning["optimiser"] == "sgd" and not penalised
        self._rates: dict[int, Array] = {}

    def averaged(self) -> bool:
        return self.tuning["reduction"] == "mean"

    def descend(self, number: int, count: int) -> None:
        """w += η × direction, or the chosen optimiser's change. `count` samples were summed."""
        if number >= self.trail.due:
            self.trail.mark(number, self.weights)
        if not self.plain:
            self._penalise(count)
            self.descent.follow(self.gradient, self.tuning["learning_rate"], self.tuning)
            return
        if count not in self._rates:
            rate = self.tuning["learning_rate"] / (count if self.averaged() else 1)
            self._rates[count] = np.array(rate, self.weights.dtype)
        self.descent.update(self._rates[count])

    def _penalise(self, count: int) -> None:
        """A summed batch counts the penalty once for each sample, so that it has the same minimum as a mean."""
        trust, decay, l1 = (self.tuning[key] for key in ("l2_lambda", "weight_decay", "l1"))
        share, times = (1 / count, 1) if self.averaged() else (1, count)
        np.multiply(self.descent.direction, -trust * share, self.gradient)
        if trust < 1:
            self.gradient += times * 2 * (1 - trust) * self.weights
        if decay:
            self.gradient += times * decay * self.weights * self._decaying
        if l1:
            self.gradient += times * l1 * np.sign(self.weights) * self._decaying
        if self.descent.free is not None:
            self.gradient *= self.descent.free

    def penalised(self, error: Any, weights: Array | None = None) -> Any:
        """What training lowers, given the mean error of a sample: at the present weights, or at each row of these."""
        trust, decay, l1 = (self.tuning[key] for key in ("l2_lambda", "weight_decay", "l1"))
        weights = self.weights if weights is None else weights
        if trust < 1:
            error = trust * error + (1 - trust) * np.square(weights).sum(-1)
        if decay or l1:
            decaying = weights[..., self._decaying]
            error = error + (decay / 2 * np.square(decaying) + l1 * np.abs(decaying)).sum(-1)
        return error

    def errors_at(self, places: list[int], values: Array, rows: Rows) -> Array:
        """The penalised error with the weights at `places` set to each row of `values`. Changes nothing."""
        kept, errors = self.weights[places], []
        try:
            for each in values:
                self.weights[places] = each
                errors.append(self.penalised(self.error_on(rows)))
        finally:
            self.weights[places] = kept
        return np.array(errors)

    def act(self, name: str, detail: Any) -> None:
        if name != "place":
            return super().act(name, detail)
        for parameter, index, value in detail:
            values = self.parameters.get(parameter)
            if values is None or values.ndim != len(index) or not np.less(index, values.shape).all():
                raise UserError(tr("The network no longer has that weight."))
            values[tuple(index)] = value
        self.trail.due = 0
        return None

    def review(self, number: int) -> tuple[Review, ...]:
        """To be called after step `number`'s last other phase."""
        if not self.reviews or (number + 1) % self.steps_per_epoch:
            return ()
        error = validation_error = None
        if isinstance(self.descent, Adaptive):
            self._reviewed = self._reviewed or self.fitting(self.data.train).thinned(_MOST_REVIEWED)
            error = float(self.penalised(self.error_on(self._reviewed)))
            self.descent.adapt(error, self.tuning)
        if self.best:
            validation_error = self.error_on(self._validated)
            self.best.consider(self.weights, validation_error, (number + 1) // self.steps_per_epoch)
            if self.best.waited >= self.tuning["patience"]:
                self.weights[...] = self.best.weights
        return (Review(error, validation_error),)

    def verdict(self) -> str | None:
        spent = self.best and self.best.waited >= self.tuning["patience"]
        return "early_stopping" if spent else None

    def fitting(self, rows: Rows) -> Rows:
        """These training rows, less any set aside for validation."""
        if self.validation is None:
            return rows
        aside = self.validation.numbers
        return self._without_validation.get(rows, lambda: rows.take(~np.isin(rows.numbers, aside)))

    def error_on(self, rows: Rows) -> float:
        return float(next(iter(self.score(rows).values())))

    def error(self) -> float:
        return self.error_on(self.fitting(self.data.train))

    def measure(self, data: Dataset) -> dict[str, float]:
        if self.validation is None:
            return super().measure(data)
        validation = {f"validation_{key}": float(value) for key, value in self.score(self._validated).items()}
        return super().measure(replace(data, train=self.fitting(data.train))) | validation

    def instability(self) -> str | None:
        tuning = self.tuning
        rate = tuning["learning_rate"] * (self.descent.factor if isinstance(self.descent, Adaptive) else 1)
        count = 1 if self.averaged() else -(-len(self.fitted) // self.steps_per_epoch)
        pull = rate * count * (tuning["weight_decay"] + 2 * (1 - tuning["l2_lambda"]))
        limit = 2 * (1 + tuning["momentum"]) if tuning["optimiser"] == "momentum" else 2
        if pull <= limit or tuning["optimiser"] not in ("sgd", "momentum", "adaptive"):
            return None
        message = Phrase(
            "The weight decay times the learning rate comes to {product} an update. Above {limit}, a weight "
            "swings ever further past zero. Lower either."
        )
        return tr(message, product=f"{pull:.4g}", limit=f"{limit:.4g}")
