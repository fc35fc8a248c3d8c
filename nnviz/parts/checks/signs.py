"""What several checks read from a run's curves, and how they write numbers."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.diagnosis import Case


def latched(on: Array, off: Array) -> bool:
    """Whether `on` has held more lately than `off`. A gap between their thresholds keeps a verdict from flickering."""
    return bool(np.flatnonzero(on).max(initial=-1) > np.flatnonzero(off).max(initial=-1))


def running_median(values: Array, span: int) -> Array:
    """Of each `span` points in a row. The span is odd, so that every median is one of the points."""
    if len(values) < span:
        return values[:0]
    return np.sort(sliding_window_view(values, span))[:, span // 2]


def has_had_its_chance(case: Case[Any]) -> bool:
    return case.under_way and case.epochs >= min(case.settings["epochs"], case.usual("epochs")) / 5


def failing(case: Case[Any]) -> bool:
    """Whether much of the training set is still unlearnt. Flat or idle units do no harm where it is not."""
    if not case.under_way:
        return False
    if "train_accuracy" in case.now:
        right = case.values("train_accuracy")
        return latched(right < 0.85, right >= 0.95) and not (right[-9:] >= 0.9).all()
    errors, guessing = case.values("train_loss"), case.sample.train.targets.var(0).sum() / 2
    return latched(errors > 0.3 * guessing, errors < 0.15 * guessing)


def figure(value: float, digits: int = 2) -> str:
    """To a few significant digits."""
    digits_shown, power = numbers.parts(numbers.decimal(value, digits))
    return f"{digits_shown}e{power}".replace("-", "−") if power else digits_shown
