"""A learning rate that is too large."""

from typing import Any

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.edits import Retune
from nnviz.core.text import tr


def lower_rate(case: Case[Any], restart: bool) -> Fix:
    """To the rate that suits the data, or further if that is hardly lower."""
    rate = float(f"{min(case.usual()['learning_rate'], case.settings['learning_rate'] / 3):.1g}")
    return Fix(tr("Lower η to {rate}", rate=f"{rate:g}"), (Retune({"learning_rate": rate}),), restart)


def divergence(case: Case[Any]) -> Diagnosis | None:
    if not case.diverged:
        return None
    return Diagnosis(fault="divergence", line=case.diverged, fix=lower_rate(case, True), metric="train_loss")
