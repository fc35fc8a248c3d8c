"""The linear neuron (Adaline), trained by the least-mean-square rule."""

from functools import partial

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Kind
from nnviz.core.text import Phrase
from nnviz.models.lms.presenter import LMSPresenter
from nnviz.models.lms.rule import LMS
from nnviz.parts.descent.settings import ACCURACY, ERROR, validation_share
from nnviz.parts.layers.checks import NEURON_CHECKS
from nnviz.parts.layers.neuron import neuron_settings, suggest_neuron
from nnviz.parts.layers.program import LayersProgram
from nnviz.parts.matrices.layers import backprop_matrices
from nnviz.parts.search.kind import searchable

_KIND = Kind(
    title=Phrase("Linear neuron (LMS)"),
    summary=Phrase("One linear unit that slides down a bowl of error to the least-squares solution."),
    model=LMS,
    problem=HandProblem(outputs=1),
    presenter=LMSPresenter,
    program=LayersProgram,
    why=LMSPresenter.why,
    settings=neuron_settings(),
    matrices=backprop_matrices,
    datasets=("line", "watermelon-3.0a", "two-blobs", "blobs", "and", "or", "wine", "breast-cancer"),
    stage="bowl",
    charts=(ERROR, ACCURACY),
    needs=Needs(tasks=("classification", "regression")),
    suggest=partial(suggest_neuron, flatness=1, updates=2000),
    validation=validation_share,
    checks=NEURON_CHECKS,
)
KIND = searchable(_KIND)
