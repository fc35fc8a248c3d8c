"""Classes that no straight line separates, given to a network that can draw nothing else."""

from collections.abc import Callable
from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.model import Model
from nnviz.core.text import Phrase, tr
from nnviz.maths.dense import with_ones
from nnviz.maths.margins import signed_rows, widest_margin

_GOOD_ENOUGH = 0.9  # a line that gets this share right is the right tool, even if the classes touch
_MOST_INPUTS, _MOST_ROWS, _MOST_CLASSES, _MOST_PAIRS = 32, 1000, 30, 3
_pairs_found: WeakKeyDictionary[Model, tuple[int, int] | None] = WeakKeyDictionary()


def inseparable_pair(inputs: Array, labels: Array) -> tuple[int, int] | None:
    """Return two classes whose convex hulls meet, which proves that no line parts them. None proves nothing."""
    if inputs.shape[1] > _MOST_INPUTS:
        return None
    inputs = (inputs - inputs.mean(0)) / np.where(inputs.std(0) > 0, inputs.std(0), 1)
    means = {label: inputs[labels == label].mean(0) for label in np.unique(labels).tolist()[:_MOST_CLASSES]}
    pairs = sorted(combinations(means, 2), key=lambda pair: np.square(means[pair[0]] - means[pair[1]]).sum())
    for one, other in pairs[:_MOST_PAIRS]:
        both = (labels == one) | (labels == other)
        points = signed_rows(with_ones(inputs[both]), labels[both] == other, 1)
        if not widest_margin(points).width:
            return one, other
    return None


def use_hidden_layer() -> Fix:
    """Return a fix that changes to the multilayer perceptron."""
    return Fix(tr("Add a hidden layer"), model="mlp")


def nearly_separable(case: Case[Any]) -> bool:
    """Return whether a line has got nearly all the training rows right."""
    return bool(case.values("train_accuracy").max() >= _GOOD_ENOUGH)


def inseparable(case: Case[Any], fix: Fix, features: Callable[[Array], Array] = np.asarray) -> Diagnosis | None:
    """Report two classes that no line separates. A sample is enough: what fails on it fails on all the rows."""
    model, data = case.model, case.model.data
    if model not in _pairs_found:
        rows = model.fitting(case.sample.train).thinned(_MOST_ROWS)
        _pairs_found[model] = inseparable_pair(features(rows.inputs), rows.labels)
    if (pair := _pairs_found[model]) is None:
        return None
    inputs = features(data.train.inputs[:1]).shape[1]
    if inputs == len(data.features) == 2:
        message = Phrase(
            "No straight line separates “{one}” from “{other}”, so this network can never get all {rows} rows right."
        )
    else:
        message = Phrase(
            "No weighted sum of the inputs separates “{one}” from “{other}”, so this network can never get all "
            "{rows} rows right."
        )
    one, other = (data.classes[label] for label in pair)
    line = tr(message, one=one, other=other, rows=len(data.train))
    return Diagnosis(fault="inseparable", line=line, fix=fix, panel="surface")
