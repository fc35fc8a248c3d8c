"""What goes wrong with an RBF network."""

from typing import Any

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.text import tr
from nnviz.parts.checks.overfitting import memorised, overfitting
from nnviz.parts.checks.rate import divergence, oscillation


def _by_training(case: Case[Any]) -> Diagnosis | None:
    """Least squares has no learning rate, and cannot stop early."""
    by_gradient = case.settings["training"] == "gradient"
    return (divergence(case) or oscillation(case) or overfitting(case)) if by_gradient else None


def _too_many_units(case: Case[Any]) -> Diagnosis | None:
    if case.settings["units"] <= (units := case.usual("units")):
        return None
    return memorised(case, Fix.setting(tr("Use {count} units", count=units), {"units": units}, fresh=True))


CHECKS = (_by_training, _too_many_units)
