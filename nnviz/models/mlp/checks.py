"""What goes wrong in the hidden layers of a multilayer perceptron."""

from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.picks import UNIT, Pick
from nnviz.core.text import Phrase, tr
from nnviz.maths.activations import Sigmoid
from nnviz.models.mlp.rule import MLP
from nnviz.parts.checks.curves import failing, significant
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.checks.units import Responses, draw_new_weights, idle_units
from nnviz.parts.layers.checks import inseparable, out_of_range, sampled_rows, saturated_output

_SAME = 1e-6  # of the largest weight; rounding alone parts twins by less


def hidden_responses(case: Case[MLP]) -> list[Responses]:
    """Return what each hidden layer gives for a sample of the training rows."""
    model, rows = case.model, sampled_rows(case)
    with np.errstate(over="ignore"):  # a unit's own output, before any residual link adds to it
        layers = model.forward(model.extended(rows.inputs).T)[:-1]
        hidden = [(each.layer, model.f[each.layer](each.net)) for each in layers]
    return [Responses(k, model.f[k], outputs, len(rows), UNIT.of(k)) for k, outputs in hidden]


def _largest_alike(weights: Array) -> Array:
    """Return the largest set of rows that are the same. Sorting by a mixture of the columns brings them together."""
    reach = _SAME * np.abs(weights).max()
    mixture = weights @ np.sin(np.arange(1, weights.shape[1] + 1))
    order = np.argsort(mixture, kind="stable")
    breaks = np.flatnonzero(np.abs(np.diff(weights[order], axis=0)).max(1) > reach) + 1
    return np.sort(max(np.split(order, breaks), key=len))


def symmetry(case: Case[MLP]) -> Diagnosis | None:
    """Name identical units, after a start that was not random. A penalty may rightly bring units together."""
    model, settings = case.model, case.model.all_settings
    start = settings["initialisation"]
    all_zero = start == "zeros" or (start != "scaled" and not settings["initial_range"])
    if not (case.under_way and (all_zero or case.by_hand) and (fix := draw_new_weights(case))):
        return None
    for layer in range(1, model.depth):
        alike = _largest_alike(np.hstack([model.w[layer], model.w[layer + 1][:, :-1].T])).tolist()
        if len(alike) > 1 and len({type(model.f[layer].of(unit)) for unit in alike}) == 1:
            message = Phrase(
                "In layer {layer}, {count} of {total} units have the same weights, so they get the same updates and "
                "do the work of one."
            )
            line = tr(message, layer=layer, count=len(alike), total=model.sizes[layer])
            units = tuple(Pick(UNIT.of(layer), (unit,)) for unit in alike)
            return Diagnosis(fault="symmetry", line=line, fix=fix, units=units, panel="weights")
    return None


def _error_signals(case: Case[MLP]) -> list[float]:
    """Return each layer's root mean square of ∂E/∂net, which unlike a mean gradient does not cancel on a plateau."""
    deltas = case.model.deltas(sampled_rows(case))
    return [float(np.sqrt(np.square(deltas[k], dtype=float).mean())) for k in case.model.layers]


def vanishing(case: Case[MLP], fix: Fix | None = None) -> Diagnosis | None:
    """Name an error signal that fades, under an optimiser whose steps are in proportion to the gradient."""
    model, top = case.model, case.model.depth
    if top < 3 or model.all_settings["optimiser"] not in ("sgd", "momentum", "adaptive") or not failing(case):
        return None
    first, *_, last = _error_signals(case)
    if not first < 0.01 * last:
        return None
    sigmoids, start = sum(isinstance(model.f[k], Sigmoid) for k in range(1, top)), draw_new_weights(case)
    # No start carries the signal through more than a couple of sigmoid layers.
    if not fix and sigmoids and (sigmoids > 2 or not start):
        tanh = Fix.setting(tr("Use tanh"), {"activation": "tanh"}, fresh=bool(start))
        fix = tanh._replace(changes=tanh.changes + start.changes) if start else tanh
    fix = fix or start
    line = tr(
        "The error signal fades from {last} at the output to {first} in layer 1, so the first layers hardly learn.",
        last=significant(last),
        first=significant(first),
    )
    return Diagnosis(
        fault="vanishing",
        line=line,
        fix=fix or Fix.setting(tr("Use Adam"), {"optimiser": "adam", "learning_rate": None}),
        units=tuple(Pick(UNIT.of(1), (unit,)) for unit in range(model.sizes[1])),
        metric="gradient_1",
    )


CHECKS = (
    *(divergence, out_of_range, symmetry, partial(idle_units, hidden_responses), saturated_output),
    *(oscillation, inseparable, vanishing, overfitting),
)
