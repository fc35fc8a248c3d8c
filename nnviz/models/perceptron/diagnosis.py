"""The perceptron's one fault: rows that no line separates."""

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.text import tr
from nnviz.models.perceptron.network import POCKET_ROWS, Separator
from nnviz.parts.checks import separation
from nnviz.parts.checks.signs import has_had_its_chance


def inseparable(case: Case[Separator]) -> Diagnosis | None:
    """Where a line does nearly all that is asked, a pocket is cure enough."""
    if not has_had_its_chance(case):
        return None
    if not separation.line_will_do(case) or len(case.model.inputs) > POCKET_ROWS.most:
        return separation.inseparable(case, separation.use_hidden_layer())
    if case.settings["pocket"]:
        return None
    return separation.inseparable(case, Fix.setting(tr("Keep a pocket"), {"pocket": True}))


CHECKS = (inseparable,)
