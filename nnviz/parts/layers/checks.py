"""What goes wrong at the output of a multilayer perceptron or a single neuron."""

from typing import Any

import numpy as np

from nnviz.core.dataset import Rows
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.picks import UNIT, Pick
from nnviz.core.text import Phrase, tr
from nnviz.maths.activations import Activation, Linear, Mixed, ReLU, Sigmoid
from nnviz.parts.checks import separation
from nnviz.parts.checks.curves import failing, significant, trained_long_enough
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import LINEAR_OUTPUT, divergence, oscillation
from nnviz.parts.checks.units import saturated, saturation_fix
from nnviz.parts.layers.network import LayeredNetwork
from nnviz.parts.layers.units import as_setting, overrides

_MOST_ROWS, _MOST_PRODUCTS = 200, 30_000_000
_HARMLESS = 0.01  # of the targets' variance: the error that an output's bounds may force
_LARGE_TARGET = 3


def sampled_rows(case: Case[LayeredNetwork]) -> Rows:
    """Return as many training rows as a check can afford."""
    most = min(max(_MOST_PRODUCTS // case.model.weights.size, 16), _MOST_ROWS)
    return case.model.fitting(case.sample.train).thinned(most)


def inseparable(case: Case[LayeredNetwork]) -> Diagnosis | None:
    """Report classes that no line separates, where the network has no nonlinear hidden layer."""
    model = case.model
    *hidden, output = model.f.values()
    if not model.data.classes or not all(isinstance(activation, Linear) for activation in hidden):
        return None
    if model.sizes[-1] > 1 and isinstance(output, Mixed | ReLU):  # the largest of these need not change at a line
        return None
    if separation.nearly_separable(case) or not trained_long_enough(case):
        return None
    fix = separation.use_hidden_layer()
    if hidden and 1 not in model.sizes[1:-1]:  # a lone tanh unit would still give a straight boundary
        fix = Fix.setting(tr("Use tanh"), {"activation": "tanh", "unit_activations": None})
    return separation.inseparable(case, fix, model.features)


def _reach(activation: Activation) -> tuple[float, float]:
    return (0.0, np.inf) if isinstance(activation, ReLU) else activation.bounds or (-np.inf, np.inf)


def out_of_range(case: Case[LayeredNetwork]) -> Diagnosis | None:
    """Name targets that lie beyond anything that the output units can give."""
    model, data = case.model, case.model.data
    if not case.step or "output_activation" not in case.settings:
        return None
    targets, output = model.targets(case.sample.train), model.f[model.depth]
    low, high = np.array([_reach(output.of(unit)) for unit in range(targets.shape[1])]).T
    beyond = np.square(targets - targets.clip(low, high)).mean(0)
    units = np.flatnonzero(beyond > _HARMLESS * targets.var(0)).tolist()
    if not units:
        return None
    hidden = {unit: name for unit, name in overrides(case.settings).items() if unit[0] < model.depth}
    changes: dict[str, Any] = {**LINEAR_OUTPUT, "unit_activations": as_setting(hidden) or None}
    if data.classes:  # typed as −1 and 1
        fix = Fix.setting(tr("Use a tanh output"), changes | {"output_activation": "tanh"})
    else:
        # Large targets would drive the hidden units into saturation.
        large = case.unscaled or np.abs(targets).max() > _LARGE_TARGET
        fix = Fix.setting(tr("Use a linear output"), changes | ({"data.scale": "standard"} if large else {}))
    # In the table's units, so that the numbers can be found there.
    unit, undo = units[0], data.target_scaling.undo
    ends = undo(np.array([targets.min(0), targets.max(0), low, high]))[:, unit]
    fields = {
        name: significant(end, 3)
        for name, end in zip(("least", "most", "low", "high"), ends, strict=True)
        if np.isfinite(end)
    }
    if "high" in fields:
        message = Phrase("The targets run from {least} to {most}, but this output unit can only give {low} to {high}.")
    else:
        message = Phrase("The targets run from {least} to {most}, but this output unit gives nothing below {low}.")
    picks = tuple(Pick(UNIT.of(model.depth), (unit,)) for unit in units)
    return Diagnosis(fault="range", line=tr(message, **fields), fix=fix, units=picks, metric="train_loss")


def saturated_output(case: Case[LayeredNetwork]) -> Diagnosis | None:
    """Name outputs that are sure and wrong. Squared error is multiplied by their slope, so they hardly learn."""
    model = case.model
    if model.all_settings["loss"] != "squared" or not model.data.classes or not failing(case):
        return None
    rows, activation = sampled_rows(case), model.f[model.depth]
    outputs = model.responses(rows.inputs)[-1]
    missed = np.abs(outputs - model.targets(rows).T) > 0.5
    stuck = missed & saturated(activation, outputs)
    count = int(stuck.any(0).sum())
    if count < 0.15 * len(rows) or stuck.sum() < 0.8 * missed.sum():
        return None
    fix = saturation_fix(case)
    if not fix and isinstance(activation, Sigmoid) and model.targets(rows).min() >= 0:
        fix = Fix.setting(tr("Use cross-entropy"), {"loss": "cross-entropy"})
    if not fix:
        return None
    message = Phrase(
        "For {count} of {rows} rows tried, an output is saturated at the wrong end, where it has almost no slope to "
        "learn by."
    )
    units = tuple(Pick(UNIT.of(model.depth), (unit,)) for unit in np.flatnonzero(stuck.any(1)).tolist())
    line = tr(message, count=count, rows=len(rows))
    return Diagnosis(fault="saturation", line=line, fix=fix, units=units, metric="train_loss")


NEURON_CHECKS = (divergence, out_of_range, saturated_output, oscillation, inseparable, overfitting)
