"""The soft-margin support vector machine, trained by sequential minimal optimisation."""

from nnviz.core.dataset import Needs
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.hand_problem import CONVERGENCE, Goal, HandProblem
from nnviz.core.kind import ACCURACY, Chart, Kind
from nnviz.core.text import Phrase, tr
from nnviz.models.svm.presenter import SVMPresenter
from nnviz.models.svm.rule import SVM
from nnviz.models.svm.settings import SETTINGS, suggest
from nnviz.models.svm.why import derive
from nnviz.parts.checks.overfitting import generalisation_gap
from nnviz.parts.checks.rate import scale_inputs

_KERNEL_SETTINGS = ("gamma", "degree", "coef0")


def _fix(case: Case[SVM]) -> Fix:
    if case.unscaled:
        return scale_inputs(case)
    return Fix.setting(tr("Reset the kernel"), dict.fromkeys(_KERNEL_SETTINGS))


def divergence(case: Case[SVM]) -> Diagnosis | None:
    """Report kernel values that are too large to compute with."""
    if not case.diverged:
        return None
    return Diagnosis(fault="divergence", line=case.diverged, fix=_fix(case), metric="dual")


def overfitting(case: Case[SVM]) -> Diagnosis | None:
    """Report memorised rows, where unscaled inputs or a changed kernel can be the cause."""
    changed = any(case.settings[key] != case.usual(key) for key in _KERNEL_SETTINGS)
    if case.under_way and (case.unscaled or changed):
        return generalisation_gap(case, _fix(case))
    return None


KIND = Kind(
    title=Phrase("Support vector machine"),
    summary=Phrase("One wide layer of kernel units, chosen from the rows so as to leave the widest margin."),
    model=SVM,
    problem=HandProblem(
        rows=3,
        settings={"kernel": "linear", "hard_margin": True},
        givens=("C", "gamma", "degree", "coef0"),
        choices=("kernel", "hard_margin"),
        parameters=(),
        targets="class",
        goal=Goal(CONVERGENCE),
        after_output=(),
        results=SVM.results,
    ),
    presenter=SVMPresenter,
    why=derive,
    settings=SETTINGS,
    datasets=(
        *("moons", "two-blobs", "circles", "spiral", "xor", "blobs", "two-spirals", "watermelon-3.0a"),
        *("watermelon-3.0", "iris", "wine", "breast-cancer", "digits"),
    ),
    charts=(
        Chart(Phrase("Objective"), {"primal": Phrase("primal"), "dual": Phrase("dual")}, log=True, better="neither"),
        ACCURACY,
        Chart(Phrase("Support vectors"), {"support_vectors": Phrase("support vectors")}, better="neither"),
    ),
    needs=Needs(tasks=("classification",)),
    suggest=suggest,
    stage="surface",
    step_name=Phrase("Pair"),
    checks=(divergence, overfitting),
)
