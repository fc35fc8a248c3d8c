"""The multilayer perceptron, trained by error backpropagation."""

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Kind
from nnviz.core.text import Phrase
from nnviz.models.mlp.checks import CHECKS
from nnviz.models.mlp.presenter import MLPPresenter
from nnviz.models.mlp.rule import MLP
from nnviz.parts.descent.settings import ACCURACY, ERROR, gradient_chart, validation_share
from nnviz.parts.layers.program import LayersProgram
from nnviz.parts.layers.settings import MOST_LAYERS, SETTINGS, suggest
from nnviz.parts.matrices.blocks import block_matrices
from nnviz.parts.search.kind import searchable

_KIND = Kind(
    title=Phrase("Multilayer perceptron (BP)"),
    summary=Phrase("Layers of units that learn classes or numbers by sending their errors backward."),
    model=MLP,
    problem=HandProblem(
        outputs=1,
        sizes=("hidden",),
        settings={"hidden": [2], "learning_rate": 0.5, "activation": "sigmoid", "initialisation": "uniform"},
        choices=("activation", "output_activation", "loss"),
    ),
    presenter=MLPPresenter,
    program=LayersProgram,
    why=MLPPresenter.why,
    settings=SETTINGS,
    matrices=block_matrices,
    datasets=(
        *("watermelon-3.0a", "xor", "circles", "spiral", "moons", "blobs", "two-blobs", "and", "or", "not"),
        *("watermelon-3.0", "iris", "wine", "breast-cancer", "digits", "mnist", "line", "sine", "bump"),
    ),
    charts=(ERROR, ACCURACY, gradient_chart(MOST_LAYERS + 1)),
    needs=Needs(tasks=("classification", "regression")),
    suggest=suggest,
    validation=validation_share,
    checks=CHECKS,
)
KIND = searchable(_KIND)
