"""The sigmoid neuron, which under cross-entropy is logistic regression."""

from dataclasses import replace

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Kind
from nnviz.core.settings import Choice, Settings
from nnviz.core.text import Phrase
from nnviz.maths.activations import ACTIVATIONS, BIPOLAR, SLOPE
from nnviz.models.logistic.presenter import LogisticPresenter
from nnviz.models.logistic.rule import Logistic
from nnviz.parts.descent.settings import ACCURACY, ERROR, validation_share
from nnviz.parts.layers.checks import NEURON_CHECKS
from nnviz.parts.layers.neuron import neuron_settings, suggest_neuron
from nnviz.parts.layers.program import LayersProgram
from nnviz.parts.layers.settings import LOSS
from nnviz.parts.matrices.layers import backprop_matrices
from nnviz.parts.search.kind import searchable

_ACTIVATION = Choice(
    "output_activation",
    Phrase("Output activation"),
    "sigmoid",
    Phrase("The sigmoid runs from 0 to 1. The others run from −1 to 1, and learn by the delta rule on squared error."),
    options={name: ACTIVATIONS[name].title for name in ("sigmoid", *BIPOLAR)},
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for this data. Only the plain sigmoid goes with cross-entropy."""
    activation, slope = given.get("output_activation", "sigmoid"), given.get("slope", 1)
    if activation == "sigmoid" and slope == 1:
        return suggest_neuron(data, given, flatness=4, updates=5000)
    flatness = (1 if activation == "tanh" else 4) / slope**2
    return suggest_neuron(data, given, flatness, updates=5000) | {"loss": "squared"}


_KIND = Kind(
    title=Phrase("Sigmoid neuron (logistic)"),
    summary=Phrase("One sigmoid unit that gives a probability. Under cross-entropy it is logistic regression."),
    model=Logistic,
    problem=HandProblem(outputs=1, choices=("output_activation", "loss")),
    presenter=LogisticPresenter,
    program=LayersProgram,
    why=LogisticPresenter.why,
    settings=(*neuron_settings(replace(LOSS, default="cross-entropy")), _ACTIVATION, SLOPE),
    matrices=backprop_matrices,
    datasets=("watermelon-3.0a", "two-blobs", "moons", "blobs", "and", "or", "iris", "wine", "breast-cancer"),
    stage="sigmoid",
    charts=(ERROR, ACCURACY),
    needs=Needs(tasks=("classification",)),
    suggest=suggest,
    validation=validation_share,
    checks=NEURON_CHECKS,
)
KIND = searchable(_KIND)
