"""The perceptron's one fault: rows that no line separates."""

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.text import tr
from nnviz.models.perceptron.network import POCKET_ROWS, Separator
from nnviz.parts.checks import separation
from nnviz.parts.checks.signs import trained_long_enough


def inseparable(case: Case[Separator]) -> Diagnosis | None:
    """Where a line does nearly all that is asked, a pocket is cure enough."""
    if not trained_long_enough(case):
        return None
    if not separation.nearly_separable(case) or len(case.model.inputs) > POCKET_ROWS.most:
        return separation.inseparable(case, separation.use_hidden_layer())
    if case.settings["pocket"]:
        return None
    return separation.inseparable(case, Fix.setting(tr("Keep a pocket"), {"pocket": True}))


CHECKS = (inseparable,)
