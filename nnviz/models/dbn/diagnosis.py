"""What goes wrong with fine-tuning. Until then the perceptron's curves say nothing."""

from dataclasses import replace
from typing import Any

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.text import tr
from nnviz.legacy.layers.checks import hidden_responses, vanishing
from nnviz.models.dbn.rule import DBN
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.checks.units import idle_units


def fine_tuning(case: Case[DBN]) -> Diagnosis | None:
    model = case.model
    since = max(case.since, len(model.storeys) * model.stage_steps)
    curves = {key: curve[curve[:, 0] >= since] for key, curve in case.curves.items()}
    tuned: Case[Any] = replace(case, since=since, curves=curves)
    tuned = replace(tuned, model=model.net)
    if found := divergence(tuned) or oscillation(tuned) or overfitting(tuned):
        return found
    # Pre-trained units are nearly binary by design, so they are blamed only where the rate is high too.
    if case.settings["learning_rate"] > 2 * case.usual("learning_rate"):
        return idle_units(hidden_responses, tuned)
    if case.settings["pretrain_epochs"] >= case.usual("pretrain_epochs"):
        return None
    found = vanishing(tuned, Fix.setting(tr("Pre-train the layers"), {"pretrain_epochs": None, "epochs": None}))
    return found and replace(found, metric="", panel="gradients")


CHECKS = (fine_tuning,)
