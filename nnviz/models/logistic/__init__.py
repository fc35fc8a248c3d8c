"""The sigmoid neuron, which under cross-entropy is logistic regression."""

from dataclasses import replace
from functools import partial

from nnviz.core.dataset import Needs
from nnviz.core.kind import Kind
from nnviz.core.text import Phrase
from nnviz.models.logistic.presenter import LogisticPresenter
from nnviz.models.logistic.rule import Logistic
from nnviz.parts.descent.settings import ACCURACY, ERROR, validation_share
from nnviz.parts.layers.checks import NEURON_CHECKS
from nnviz.parts.layers.neuron import neuron_settings, suggest_neuron
from nnviz.parts.layers.settings import LOSS
from nnviz.parts.matrices.layers import backprop_matrices

KIND = Kind(
    title=Phrase("Sigmoid neuron (logistic)"),
    summary=Phrase("One sigmoid unit that gives a probability. Under cross-entropy it is logistic regression."),
    model=Logistic,
    presenter=LogisticPresenter,
    why=LogisticPresenter.why,
    settings=neuron_settings(replace(LOSS, default="cross-entropy")),
    matrices=backprop_matrices,
    datasets=("watermelon-3.0a", "two-blobs", "moons", "blobs", "and", "or", "iris", "wine", "breast-cancer"),
    stage="sigmoid",
    charts=(ERROR, ACCURACY),
    needs=Needs(tasks=("classification",)),
    suggest=partial(suggest_neuron, flatness=4, updates=5000),
    validation=validation_share,
    checks=NEURON_CHECKS,
)
