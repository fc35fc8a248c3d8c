"""The soft-margin support vector machine, trained by sequential minimal optimisation."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import ACCURACY, Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.svm.diagnosis import CHECKS
from nnviz.models.svm.presenter import SVMPresenter
from nnviz.models.svm.rule import SVM
from nnviz.models.svm.settings import SETTINGS, suggest

KIND = Kind(
    title=Phrase("Support vector machine"),
    summary=Phrase("One wide layer of kernel units, chosen from the rows so as to leave the widest margin."),
    model=SVM,
    presenter=SVMPresenter,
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
    step_name=Phrase("Pair"),
    checks=CHECKS,
)
