"""What goes wrong with a convolutional network. A feature map counts as one unit, since it has one kernel."""

from functools import partial

import numpy as np

from nnviz.core.diagnosis import Case
from nnviz.models.cnn.network import Batch, Convolutions
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.checks.units import Responses, idle_units

_AT_ONCE, _PASSES = 8, 4


def _responses(case: Case[Convolutions]) -> list[Responses]:
    model = case.model
    images = case.sample.train.thinned(_AT_ONCE * _PASSES).inputs
    batch, hidden = Batch(model, _AT_ONCE), [plan.number for plan in model.plans[:-1] if plan.learns]
    passes = []
    for start in range(0, len(images), _AT_ONCE):
        part = images[start : start + _AT_ONCE]
        batch.images.reshape(-1, _AT_ONCE)[:, : len(part)] = part.T
        for layer in batch.layers:
            layer.forward()
        maps = [batch.layers[number - 1].outputs[..., : len(part)] for number in hidden]
        passes.append([each.reshape(len(each), -1).copy() for each in maps])
    layers = zip(hidden, zip(*passes, strict=True), strict=True)
    return [Responses(number, model.activation, np.hstack(parts), len(images)) for number, parts in layers]


CHECKS = (divergence, partial(idle_units, _responses), oscillation, overfitting)
