"""What goes wrong with fine-tuning. Until then the perceptron's curves say nothing."""

from dataclasses import replace
from typing import Any

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.text import tr
from nnviz.models.mlp.checks import hidden_responses, vanishing
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.checks.units import idle_units


def fine_tuning(case: Case[Any]) -> Diagnosis | None:
    """Name a fault of the perceptron, from its curves since pre-training ended."""
    since = max(case.since, len(case.model.machines) * case.model.stage_steps)
    curves = {key: curve[curve[:, 0] >= since] for key, curve in case.curves.items()}
    tuned = replace(case, model=case.model.net, since=since, curves=curves)
    if found := divergence(tuned) or oscillation(tuned) or overfitting(tuned):
        return found
    # Pre-trained units are nearly binary by design, so they are blamed only where the rate is high too.
    if case.settings["learning_rate"] > 2 * case.usual("learning_rate"):
        return idle_units(hidden_responses, tuned)
    if case.settings["pretrain_epochs"] >= case.usual("pretrain_epochs"):
        return None
    found = vanishing(tuned, Fix.setting(tr("Pre-train the layers"), {"pretrain_epochs": None, "epochs": None}))
    return found and replace(found, metric="", panel="gradients")
