"""What goes wrong with backpropagation, in a multilayer perceptron or a single neuron."""

from functools import partial
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.picks import Pick
from nnviz.core.text import Phrase, tr
from nnviz.legacy import dense
from nnviz.legacy.activations import Activation, Linear, Mixed, ReLU, Sigmoid
from nnviz.legacy.layers.network import Batch, Perceptrons
from nnviz.parts.checks import separation
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import LINEAR_OUTPUT, divergence, oscillation
from nnviz.parts.checks.signs import failing, significant, trained_long_enough
from nnviz.parts.checks.units import Responses, draw_new_weights, idle_units, restart_gently, saturated

_MOST_ROWS, _MOST_PRODUCTS = 200, 30_000_000
_HARMLESS = 0.01  # of the targets' variance: the error that an output's bounds may force
_LARGE_TARGET = 3
_SAME = 1e-6  # of the largest weight; rounding alone parts twins by less


def _tried(case: Case[Perceptrons]) -> Rows:
    most = min(max(_MOST_PRODUCTS // case.model.weights.size, 16), _MOST_ROWS)
    return case.model.fitting(case.sample.train).thinned(most)


def hidden_responses(case: Case[Perceptrons]) -> list[Responses]:
    model, rows = case.model, _tried(case)
    layers = zip(model.activations[:-1], model.responses(rows.inputs), strict=False)
    return [Responses(layer, *each, len(rows), f"unit_{layer}") for layer, each in enumerate(layers, 1)]


def inseparable(case: Case[Perceptrons]) -> Diagnosis | None:
    model = case.model
    *hidden, output = model.activations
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


def _largest_alike(weights: Array) -> Array:
    """The largest set of rows that are the same. Sorting by a mixture of the columns brings them together."""
    reach = _SAME * np.abs(weights).max()
    mixture = weights @ np.sin(np.arange(1, weights.shape[1] + 1))
    order = np.argsort(mixture, kind="stable")
    breaks = np.flatnonzero(np.abs(np.diff(weights[order], axis=0)).max(1) > reach) + 1
    return np.sort(max(np.split(order, breaks), key=len))


def symmetry(case: Case[Perceptrons]) -> Diagnosis | None:
    """Only after a start that was not drawn at random: a penalty may also bring units together, and rightly."""
    model, tuning = case.model, case.model.tuning
    start = tuning["initialisation"]
    all_zero = start == "zeros" or (start != "scaled" and not tuning["initial_range"])
    if not (case.under_way and (all_zero or case.by_hand) and (fix := draw_new_weights(case))):
        return None
    matrices = dense.matrices(model.weights, model.sizes)
    for layer in range(1, len(matrices)):
        alike = _largest_alike(np.hstack([matrices[layer - 1], matrices[layer][:, :-1].T])).tolist()
        if len(alike) > 1 and len({type(model.activations[layer - 1].of(unit)) for unit in alike}) == 1:
            message = Phrase(
                "In layer {layer}, {count} of {total} units have the same weights, so they get the same updates and "
                "do the work of one."
            )
            line = tr(message, layer=layer, count=len(alike), total=model.sizes[layer])
            units = tuple(Pick(f"unit_{layer}", (unit,)) for unit in alike)
            return Diagnosis(fault="symmetry", line=line, fix=fix, units=units, panel="weights")
    return None


def _reach(activation: Activation) -> tuple[float, float]:
    return (0.0, np.inf) if isinstance(activation, ReLU) else activation.bounds or (-np.inf, np.inf)


def out_of_range(case: Case[Perceptrons]) -> Diagnosis | None:
    """Name targets that lie beyond anything that the output units can give."""
    model, data = case.model, case.model.data
    if not case.step or "output_activation" not in case.settings:
        return None
    targets, output = model.wanted(case.sample.train), model.activations[-1]
    low, high = np.array([_reach(output.of(unit)) for unit in range(targets.shape[1])]).T
    beyond = np.square(targets - targets.clip(low, high)).mean(0)
    units = np.flatnonzero(beyond > _HARMLESS * targets.var(0)).tolist()
    if not units:
        return None
    changes: dict[str, Any] = (
        {**LINEAR_OUTPUT, "unit_activations": None} if isinstance(output, Mixed) else {**LINEAR_OUTPUT}
    )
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
    picks = tuple(Pick(f"unit_{len(model.activations)}", (unit,)) for unit in units)
    return Diagnosis(fault="range", line=tr(message, **fields), fix=fix, units=picks, metric="train_loss")


def saturated_output(case: Case[Perceptrons]) -> Diagnosis | None:
    """Squared error is multiplied by the output's slope, so an output that is sure and wrong hardly learns."""
    model = case.model
    if model.tuning["loss"] != "squared" or not model.data.classes or not failing(case):
        return None
    rows, activation = _tried(case), model.activations[-1]
    outputs = model.responses(rows.inputs)[-1]
    missed = np.abs(outputs - model.wanted(rows).T) > 0.5
    stuck = missed & saturated(activation, outputs)
    count = int(stuck.any(0).sum())
    if count < 0.15 * len(rows) or stuck.sum() < 0.8 * missed.sum():
        return None
    fix = restart_gently(case)
    if not fix and isinstance(activation, Sigmoid) and model.wanted(rows).min() >= 0:
        fix = Fix.setting(tr("Use cross-entropy"), {"loss": "cross-entropy"})
    if not fix:
        return None
    message = Phrase(
        "For {count} of {rows} rows tried, an output is saturated at the wrong end, where it has almost no slope to "
        "learn by."
    )
    units = tuple(Pick(f"unit_{len(model.activations)}", (unit,)) for unit in np.flatnonzero(stuck.any(1)).tolist())
    line = tr(message, count=count, rows=len(rows))
    return Diagnosis(fault="saturation", line=line, fix=fix, units=units, metric="train_loss")


def _error_signals(case: Case[Perceptrons]) -> list[float]:
    """For each layer, the root mean square of ∂E/∂net. Unlike a mean gradient, it does not cancel on a plateau."""
    model, rows = case.model, _tried(case)
    batch = Batch(model, model.padded(rows.inputs), model.wanted(rows).astype(model.weights.dtype)).forward()
    model.loss.delta(batch.output, batch.targets)
    for layer, above in batch.backwards:
        layer.backward(above)
    return [float(np.sqrt(np.square(layer.delta, dtype=float).mean())) for layer in batch.layers]


def vanishing(case: Case[Perceptrons], fix: Fix | None = None) -> Diagnosis | None:
    """Only under optimisers whose steps are in proportion to the gradient."""
    model, top = case.model, len(case.model.activations)
    if top < 3 or model.tuning["optimiser"] not in ("sgd", "momentum", "adaptive") or not failing(case):
        return None
    first, *_, last = _error_signals(case)
    if not first < 0.01 * last:
        return None
    fix = fix or draw_new_weights(case)
    if not fix and any(isinstance(activation, Sigmoid) for activation in model.activations[:-1]):
        fix = Fix.setting(tr("Use tanh"), {"activation": "tanh"})
    line = tr(
        "The error signal fades from {last} at the output to {first} in layer 1, so the first layers hardly learn.",
        last=significant(last),
        first=significant(first),
    )
    return Diagnosis(
        fault="vanishing",
        line=line,
        fix=fix or Fix.setting(tr("Use Adam"), {"optimiser": "adam", "learning_rate": None}),
        units=tuple(Pick("unit_1", (unit,)) for unit in range(model.sizes[1])),
        metric="gradient_1",
    )


CHECKS = (
    *(divergence, out_of_range, symmetry, partial(idle_units, hidden_responses), saturated_output),
    *(oscillation, inseparable, vanishing, overfitting),
)
