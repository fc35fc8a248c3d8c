"""What has gone wrong with a run, where to see it, and what to do about it."""

from dataclasses import dataclass
from typing import NamedTuple

from nnviz.core.edits import Change
from nnviz.core.figures import Pick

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


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    fault: str  # one of FAULTS
    line: str
    fix: Fix
    # Where it shows: units to ring on the canvas, a state panel's key, a metric whose chart shows it.
    units: tuple[Pick, ...] = ()
    panel: str = ""
    metric: str = ""
