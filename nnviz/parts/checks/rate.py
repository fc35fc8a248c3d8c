"""A learning rate that is too large: the error runs away, or swings."""

from math import ceil
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.numbers import one_figure
from nnviz.core.text import Phrase, tr
from nnviz.parts.checks.curves import failing, latched, significant
from nnviz.parts.descent.model import GradientModel

_RUNAWAY = 1e3  # times the first error
_SWING_POINTS = 14
LINEAR_OUTPUT = {"output_activation": "linear", "loss": "squared", "learning_rate": None}


def scale_inputs(case: Case[Any]) -> Fix:
    """Return a fix that also resets what was chosen to suit the unscaled data."""
    changes: dict[str, Any] = {key: None for key in ("learning_rate", "gamma") if key in case.settings}
    changes["data.scale"] = "standard"
    # Number targets are standardised too, which takes them out of a bounded output's range.
    if case.model.data.task == "regression" and case.settings.get("output_activation", "linear") != "linear":
        changes |= LINEAR_OUTPUT
    return Fix.setting(tr("Scale the inputs"), changes)


def lower_rate(case: Case[Any], restart: bool = True) -> Fix:
    """Return a fix that lowers the rate to what suits the data, or further if that is hardly lower."""
    rate = one_figure(min(case.usual("learning_rate"), case.settings["learning_rate"] / 3))
    changes: dict[str, Any] = {"learning_rate": rate}
    if not restart:  # the lower rate needs time to work
        changes["epochs"] = max(case.settings["epochs"], ceil(case.epochs + case.usual("epochs") / 2))
    return Fix.setting(tr("Lower η to {rate}", rate=f"{rate:g}"), changes, restart)


def _divergence_fix(case: Case[Any]) -> Fix:
    if isinstance(case.model, GradientModel) and case.model.overshooting_decay():
        return Fix.setting(tr("Remove weight decay"), {"weight_decay": None, "l2_lambda": None})
    return scale_inputs(case) if case.unscaled else lower_rate(case)


def divergence(case: Case[Any]) -> Diagnosis | None:
    """Report numbers that have overflowed, or are well on their way."""
    line, first = case.diverged, case.first["train_loss"]
    if not line:
        # An error that was already huge at the last edit is no fault of the present settings.
        first = max(first, case.values("train_loss")[0])
        if not case.now["train_loss"] > _RUNAWAY * max(first, 0.01):
            return None
        message = Phrase("The error has run away, from {first} to {now}: the updates overshoot at η = {rate}.")
        now, rate = case.now["train_loss"], case.settings["learning_rate"]
        line = tr(message, first=significant(first), now=significant(now), rate=f"{rate:g}")
    return Diagnosis(fault="divergence", line=line, fix=_divergence_fix(case), metric="train_loss")


def oscillation(case: Case[Any], restart: bool = False) -> Diagnosis | None:
    """Report an error that keeps rising again, by much more than the jitter of learning from a few rows at a time."""
    errors = case.curves["train_loss"][:, 1]
    if len(errors) <= _SWING_POINTS or not case.settings["learning_rate"]:
        return None
    spans = sliding_window_view(errors, _SWING_POINTS + 1)
    # The third largest rise or fall, so that a spike or two is no swing. A swing in a tiny error is none either.
    moves = np.sort(np.diff(spans))
    swing = np.minimum(moves[:, -3], -moves[:, 2]) / np.maximum(spans.mean(1), 0.1 * case.first["train_loss"])
    # A rate that suits the data is given the benefit of the doubt.
    least = 0.1 if case.settings["learning_rate"] > 2 * case.usual("learning_rate") else 0.8
    # Momentum rings as it settles, each peak well below those before it.
    earlier, later = (half.max(1) for half in np.array_split(spans, 2, axis=1))
    if not latched((swing > least) & (later > 0.8 * earlier), swing < least / 4):
        return None
    latest, settings = errors[-_SWING_POINTS:], case.settings
    # Weights that have been thrown far off are slow to come back.
    restart = restart or failing(case) or bool(np.median(latest) > case.first["train_loss"])
    cause = f"η = {settings['learning_rate']:g}"
    fix = scale_inputs(case) if case.unscaled else lower_rate(case, restart)
    if settings.get("optimiser") == "momentum" and settings["momentum"] > (usual := case.usual("momentum")):
        cause = f"μ = {settings['momentum']:g}"
        fix = Fix.setting(tr("Lower μ to {share}", share=f"{usual:g}"), {"momentum": usual})
    message = Phrase("The error goes up and down between {low} and {high}: with {cause}, the updates overshoot.")
    line = tr(message, low=significant(latest.min(), 3), high=significant(latest.max(), 3), cause=cause)
    return Diagnosis(fault="oscillation", line=line, fix=fix, metric="train_loss")
