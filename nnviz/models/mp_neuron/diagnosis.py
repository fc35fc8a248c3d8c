"""A single M-P neuron on rows that no line separates."""

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.models.mp_neuron.rule import Neuron
from nnviz.parts.checks import separation


def inseparable(case: Case[Neuron]) -> Diagnosis | None:
    """Once every row has been tried. Only a gate can be wired ready-made; other rows need a network that learns."""
    if case.settings["hidden"] or case.epochs < 1:
        return None
    fix = separation.use_hidden_layer()
    if case.usual("hidden"):
        fix = Fix.setting(fix.label, {"hidden": None}, fresh=True)
    return separation.inseparable(case, fix)


CHECKS = (inseparable,)
