"""What has gone wrong with a run, where to see it, and what to do about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.edits import Change
from nnviz.core.figures import Pick
from nnviz.core.model import Model
from nnviz.core.settings import Settings

M = TypeVar("M", bound=Model)

FAULTS = (
    "divergence",
    "oscillation",
    "saturation",
    "dead",
    "symmetry",
    "vanishing",
    "overfitting",
    "inseparable",
    "twist",
)


class Fix(NamedTuple):
    """One click: the changes are made, on a fresh start if `restart`, and training goes on."""

    label: str
    changes: tuple[Change, ...] = ()
    restart: bool = True
    model: str = ""  # another network, on the same data; the changes then apply to it
    fresh: bool = False  # the restart forgets the weights that were set or frozen by hand


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    fault: str  # one of FAULTS
    line: str
    fix: Fix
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
    usual: Callable[[], Settings]  # the defaults for this data and network, had no learning rate been chosen
    now: Mapping[str, float]
    # Metric → rows of (step, value), from the last edit to this step: what came before may have been cured.
    curves: Mapping[str, Array]
    by_hand: bool  # some weights were
    unscaled: bool  # the inputs are large, and used as they are
    diverged: str  # why, if it has

    @property
    def epochs(self) -> float:
        return self.step / self.model.steps_per_epoch


# It changes nothing, neither the model's random generator nor its working space.
Check = Callable[[Case[Any]], Diagnosis | None]
