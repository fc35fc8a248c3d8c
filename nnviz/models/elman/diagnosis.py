"""What goes wrong with an Elman network."""

from functools import partial

from nnviz.core.diagnosis import Case
from nnviz.models.elman.network import Recurrent
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.checks.units import Responses, idle_units

_MOST_ROWS = 100


def _responses(case: Case[Recurrent]) -> list[Responses]:
    model, rows = case.model, case.sample.train
    rows = rows.take(slice(_MOST_ROWS)) if model.series else rows.thinned(_MOST_ROWS)
    states = next(model.passes(rows.inputs)).hidden  # time × batch × units
    count = states.shape[0 if model.series else 1]
    return [Responses(1, model.activations[0], states.reshape(-1, states.shape[-1]).T, count, "hidden")]


CHECKS = (divergence, partial(idle_units, _responses), oscillation, overfitting)
