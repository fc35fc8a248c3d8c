"""What goes wrong with a support vector machine."""

from typing import Any

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.text import tr
from nnviz.parts.checks.overfitting import memorised
from nnviz.parts.checks.rate import scale_inputs

_KERNEL = ("gamma", "degree", "coef0")


def _usual_kernel() -> Fix:
    return Fix.setting(tr("Reset the kernel"), dict.fromkeys(_KERNEL))


def divergence(case: Case[Any]) -> Diagnosis | None:
    if not case.diverged:
        return None
    fix = scale_inputs(case) if case.unscaled else _usual_kernel()
    return Diagnosis(fault="divergence", line=case.diverged, fix=fix, metric="dual")


def overfitting(case: Case[Any]) -> Diagnosis | None:
    if not case.under_way or not (found := memorised(case, scale_inputs(case) if case.unscaled else _usual_kernel())):
        return None
    return found if case.unscaled or any(case.settings[key] != case.usual(key) for key in _KERNEL) else None


CHECKS = (divergence, overfitting)
