"""A network that learns its training rows at the cost of the held-out ones."""

from typing import Any

import numpy as np

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.text import Phrase, tr
from nnviz.parts.checks.curves import latched, running_median, significant

_FEWEST_ROWS = 10  # held out, or for validation; fewer prove nothing
_SPAN = 5
_DECAY = 0.01


def _regularise(case: Case[Any]) -> Fix:
    """Return early stopping as a fix, or weight decay where too few rows can be spared for validation."""
    settings, rows = case.settings, len(case.model.data.train)
    if rows * settings["validation_fraction"] < _FEWEST_ROWS and settings["weight_decay"] < _DECAY:
        return Fix.setting(tr("Add weight decay"), {"weight_decay": _DECAY})
    # The best weights may lie beyond a plateau, which a short patience would take for the end. The held-out curve
    # could say how long to wait, but must have no part in training.
    patience = max(settings["patience"], int(case.epochs) // 4)
    return Fix.setting(tr("Stop early"), {"early_stopping": True, "patience": patience})


def overfitting(case: Case[Any]) -> Diagnosis | None:
    """Report a held-out error that has climbed well above its lowest, while the training error fell."""
    if len(case.sample.test) < _FEWEST_ROWS or case.settings["early_stopping"]:
        return None
    held, fitted = (running_median(case.curves[f"{part}_loss"][:, 1], _SPAN) for part in ("test", "train"))
    if not len(held):
        return None
    lowest = np.minimum.accumulate(held)
    rise, best = held - lowest, int(held.argmin())
    large = (rise > 0.5 * lowest) & (rise > 0.03 * case.first["test_loss"]) & (held > 2 * fitted)
    if "test_accuracy" in case.now:
        # Cross-entropy also climbs when a network only grows surer of the same few mistakes.
        gaps = case.curves["train_accuracy"][:, 1] - case.curves["test_accuracy"][:, 1]
        large &= running_median(gaps, _SPAN) > 0.1
    if not (latched(large, rise < 0.2 * lowest) and fitted[-1] < fitted[best]):
        return None
    points, errors = case.curves["test_loss"], case.curves["train_loss"][:, 1]
    best = int(points[:, 1].argmin())
    if not (case.now["test_loss"] > points[best, 1] and case.now["train_loss"] < errors[best]):
        return None
    epoch = int(points[best, 0]) // case.model.steps_per_epoch
    line = tr(
        "Since epoch {epoch} the training error has fallen, but the test error has risen from {lowest} to {now}.",
        epoch=epoch,
        lowest=significant(points[best, 1]),
        now=significant(case.now["test_loss"]),
    )
    return Diagnosis(fault="overfitting", line=line, fix=_regularise(case), metric="test_loss")


def generalisation_gap(case: Case[Any], fix: Fix) -> Diagnosis | None:
    """Report a wide gap between the two sets, for a network that is solved for and has no curve to turn upward."""
    now = case.now
    if len(case.sample.test) < _FEWEST_ROWS:
        return None
    if "test_accuracy" in now:
        fitted, held = now["train_accuracy"], now["test_accuracy"]
        if fitted < 0.95 or fitted - held < 0.15:
            return None
        message = Phrase("It gets {fitted} of the training rows right but only {held} of the test rows.")
        line = tr(message, fitted=f"{100 * fitted:.3g}%", held=f"{100 * held:.3g}%")
        return Diagnosis(fault="overfitting", line=line, fix=fix, metric="test_accuracy")
    fitted, held = now["train_loss"], now["test_loss"]
    if held < 10 * fitted or held < 0.05 * case.sample.train.targets.var(0).sum():
        return None
    message = Phrase("The error is {fitted} on the training rows but {held} on the test rows.")
    line = tr(message, fitted=significant(fitted), held=significant(held))
    return Diagnosis(fault="overfitting", line=line, fix=fix, metric="test_loss")
