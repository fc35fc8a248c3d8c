"""What several checks read from a run's curves, and how they write numbers."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.diagnosis import Case


def latched(on: Array, off: Array) -> bool:
    """Return whether `on` held more recently than `off`. A gap between their thresholds stops a verdict flickering."""
    return bool(np.flatnonzero(on).max(initial=-1) > np.flatnonzero(off).max(initial=-1))


def running_median(values: Array, span: int) -> Array:
    """Return the median of each `span` points in a row. The span is odd, so every median is one of the points."""
    if len(values) < span:
        return values[:0]
    return np.sort(sliding_window_view(values, span))[:, span // 2]


def trained_long_enough(case: Case[Any]) -> bool:
    """Return whether the run has trained for a fifth of its epochs, or of the usual number if that is less."""
    return case.under_way and case.epochs >= min(case.settings["epochs"], case.usual("epochs")) / 5


def failing(case: Case[Any]) -> bool:
    """Return whether much of the training set is still unlearnt. Flat or idle units do no harm where it is not."""
    if not case.under_way:
        return False
    if "train_accuracy" in case.now:
        right = case.values("train_accuracy")
        return latched(right < 0.85, right >= 0.95) and not (right[-9:] >= 0.9).all()
    errors, guessing = case.values("train_loss"), case.sample.train.targets.var(0).sum() / 2
    return latched(errors > 0.3 * guessing, errors < 0.15 * guessing)


def significant(value: float, digits: int = 2) -> str:
    """Write a number to a few significant digits."""
    digits_shown, power = numbers.parts(numbers.decimal(value, digits))
    return f"{digits_shown}e{power}".replace("-", "−") if power else digits_shown
