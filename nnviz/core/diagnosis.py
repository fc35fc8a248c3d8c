"""What has gone wrong with a run, where to see it, and what to do about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.edits import Change, Retune
from nnviz.core.model import Model
from nnviz.core.picks import Pick
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase

M = TypeVar("M", bound=Model, covariant=True)
_FEWEST_STEPS = 20

FAULTS = {
    "divergence": Phrase("Divergence"),
    "range": Phrase("Targets out of range"),
    "oscillation": Phrase("Oscillation"),
    "saturation": Phrase("Saturation"),
    "dead": Phrase("Dead units"),
    "symmetry": Phrase("Identical units"),
    "vanishing": Phrase("Vanishing gradients"),
    "overfitting": Phrase("Overfitting"),
    "inseparable": Phrase("Not linearly separable"),
    "twist": Phrase("Twisted map"),
}


class Fix(NamedTuple):
    """One click: the changes are made, on a fresh start if `restart`, and training goes on."""

    label: str
    changes: tuple[Change, ...] = ()
    restart: bool = True
    model: str = ""  # another network, on the same data; the changes then apply to it
    fresh: bool = False  # the restart forgets the weights that were set or frozen by hand

    @classmethod
    def setting(cls, label: str, settings: Settings, restart: bool = True, fresh: bool = False) -> Self:
        """Return a fix that changes settings. On a restart, None puts a setting back to its default."""
        return cls(label, (Retune(settings),), restart, fresh=fresh)


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    fault: str  # one of FAULTS
    line: str
    fix: Fix | None
    # Where it shows: units to ring on the canvas, a state panel's key, a metric whose chart shows it.
    units: tuple[Pick, ...] = ()
    panel: str = ""
    metric: str = ""


@dataclass(frozen=True, kw_only=True)
class Case(Generic[M]):
    """A run as it stands, for a check to read."""

    model: M
    sample: Dataset  # the rows that the curves use
    step: int
    settings: Settings  # with the stop rules
    usual: Callable[[str], Any]  # what a setting would be, had the user not chosen it
    first: Mapping[str, float]  # the metrics before training
    now: Mapping[str, float]
    since: int  # the step of the last edit, which may have cured what came before
    curves: Mapping[str, Array]  # metric → rows of (step, value), from `since` to `step`
    by_hand: bool  # some weights were set by hand
    unscaled: bool  # the inputs are large, and used as they are
    diverged: str  # why, if it has

    @property
    def epochs(self) -> float:
        return self.step / self.model.steps_per_epoch

    @property
    def under_way(self) -> bool:
        """Whether it has trained for long enough since the last edit to be judged."""
        return self.step - self.since >= max(self.model.steps_per_epoch, _FEWEST_STEPS)

    def values(self, metric: str) -> Array:
        """Return the points of a metric's curve, or before the first of them its present value."""
        points = self.curves[metric][:, 1]
        return points if len(points) else np.array([self.now[metric]])


# It changes nothing, neither the model's random generator nor its working space.
Check = Callable[[Case[Any]], Diagnosis | None]
