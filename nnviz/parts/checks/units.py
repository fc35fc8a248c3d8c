"""Hidden units that have stopped learning, because their activation is flat wherever the rows reach it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.picks import Part, Pick
from nnviz.core.text import Phrase, tr
from nnviz.maths.activations import Activation, ReLU, Softmax
from nnviz.parts.checks.curves import failing, trained_long_enough
from nnviz.parts.checks.rate import lower_rate, scale_inputs

_EDGE = 0.01  # of an activation's range; the slope there is 4% of the steepest
_USUAL_START = {"initialisation": None, "initial_range": None}


class Responses(NamedTuple):
    """What one layer gave for some training rows."""

    layer: int
    activation: Activation
    outputs: Array  # units × answers; a feature map or a recurrent unit gives many answers to a row
    rows: int
    part: Part | None = None  # on the canvas


Probe = Callable[[Case[Any]], Iterable[Responses]]


def saturated(activation: Activation, outputs: Array) -> Array:
    """Return which outputs lie at an end of a bounded activation."""
    if not activation.bounds or isinstance(activation, Softmax):
        return np.zeros(outputs.shape, bool)
    low, high = activation.bounds
    return np.abs(outputs - (low + high) / 2) > (0.5 - _EDGE) * (high - low)


def draw_new_weights(case: Case[Any]) -> Fix | None:
    """Return a fix that undoes a start that was chosen by hand, if there was one."""
    if not case.by_hand and case.settings.get("initialisation") in (None, "scaled"):
        return None
    return Fix.setting(tr("Draw new weights"), _USUAL_START, fresh=True)


def saturation_fix(case: Case[Any]) -> Fix | None:
    """Return a fix that undoes whatever may have driven the net inputs far from 0, if anything may have."""
    fixes = []
    if case.unscaled:
        fixes.append(scale_inputs(case))
    elif case.settings["learning_rate"] > 2 * case.usual("learning_rate"):
        fixes.append(lower_rate(case))
    if (start := draw_new_weights(case)) and (case.by_hand or case.settings.get("initialisation") != "zeros"):
        fixes.append(start)
    if len(fixes) < 2:
        return fixes[0] if fixes else None
    first, second = fixes
    return Fix(f"{first.label} + {second.label}", first.changes + second.changes, fresh=first.fresh or second.fresh)


def _by_activation(found: Responses) -> Iterable[tuple[Activation, Array]]:
    """Return each activation in the layer, and the units that have it."""
    units: dict[type, list[int]] = {}
    for unit in range(len(found.outputs)):
        units.setdefault(type(found.activation.of(unit)), []).append(unit)
    return [(found.activation.of(each[0]), np.array(each)) for each in units.values()]


def idle_units(probe: Probe, case: Case[Any]) -> Diagnosis | None:
    """Report a layer of which half or more is dead or saturated, where the network is failing."""
    if not failing(case):
        return None
    # With nothing to blame, the rest of the layer may yet be enough.
    if not (cure := saturation_fix(case)) and not trained_long_enough(case):
        return None
    for found in probe(case):
        for activation, units in _by_activation(found):
            outputs, dead = found.outputs[units], isinstance(activation, ReLU)
            idle = units[~outputs.any(1) if dead else saturated(activation, outputs).mean(1) >= 0.9]
            if 2 * len(idle) < len(found.outputs):
                continue
            if dead:
                message = Phrase(
                    "In layer {layer}, {count} of {total} units give 0 for all {rows} rows tried: "
                    "a dead ReLU has no slope, so it cannot learn."
                )
                fix = cure or Fix.setting(tr("Use tanh"), {"activation": "tanh", "unit_activations": None})
            else:
                message = Phrase(
                    "In layer {layer}, {count} of {total} units are saturated: "
                    "they nearly always sit where their curve is flat, so little error gets through."
                )
                fix = cure or lower_rate(case)
            return Diagnosis(
                fault="dead" if dead else "saturation",
                line=tr(message, layer=found.layer, count=len(idle), total=len(found.outputs), rows=found.rows),
                fix=fix,
                units=tuple(Pick(found.part, (unit,)) for unit in idle.tolist() if found.part),
                metric="train_loss",
            )
    return None
