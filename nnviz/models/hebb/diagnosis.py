"""Hebb's rule grows without limit. That is its nature, and a fault only once the numbers overflow."""

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.text import tr
from nnviz.models.hebb.rule import Hebb


def divergence(case: Case[Hebb]) -> Diagnosis | None:
    if not case.diverged:
        return None
    fix = Fix(tr("Use Oja's rule"), model="oja")
    return Diagnosis(fault="divergence", line=case.diverged, fix=fix, metric="weight_length")


CHECKS = (divergence,)
