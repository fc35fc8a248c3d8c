"""The phases of a step of gradient descent. Arrays have a row for each unit and a column for each sample."""

from dataclasses import dataclass

from nnviz.core.arrays import Array
from nnviz.core.model import Phase


@dataclass(slots=True)
class Sample(Phase):
    rows: Array  # places in the training data
    x: Array
    y: Array


@dataclass(slots=True)
class Forward(Phase):
    layer: int
    net: Array  # with the bias added
    outputs: Array


@dataclass(slots=True)
class Error(Phase):
    error: Array  # y − ŷ


@dataclass(slots=True)
class OutputGradient(Phase):
    layer: int
    delta: Array  # −∂E/∂net


@dataclass(slots=True)
class HiddenGradient(Phase):
    layer: int
    delta: Array


@dataclass(slots=True)
class Update(Phase):
    """Both arrays are flat, like the weights."""

    descent: Array  # −∂E/∂w, summed over the batch
    change: Array


@dataclass(slots=True)
class Review(Phase):
    """The end of an epoch: the rate adapts, and the validation rows are tried."""

    housekeeping = True
    error: float | None
    validation_error: float | None
