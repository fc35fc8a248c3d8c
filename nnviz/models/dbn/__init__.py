"""The deep belief network: restricted Boltzmann machines in a stack, then backpropagation."""

from dataclasses import replace

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.dbn.checks import fine_tuning
from nnviz.models.dbn.matrices import dbn_matrices
from nnviz.models.dbn.presenter import DBNPresenter
from nnviz.models.dbn.rule import DBN
from nnviz.models.dbn.settings import SETTINGS, suggest
from nnviz.models.dbn.why import derive
from nnviz.parts.descent.settings import ACCURACY, ERROR, validation_share

_RANDOM = Phrase("random start")
_LAYERS = (Phrase("RBM 1"), Phrase("RBM 2"), Phrase("RBM 3"), Phrase("RBM 4"), Phrase("RBM 5"), Phrase("RBM 6"))

KIND = Kind(
    title=Phrase("Deep belief network"),
    summary=Phrase("Layers learn the data one at a time without labels; backpropagation then fine-tunes them all."),
    model=DBN,
    problem=HandProblem(
        rows=2,
        sizes=("hidden",),
        settings={"hidden": [2], "compare": False},
        givens=("pretrain_rate", "draws"),
        parameters=("rbm_1_weights", "rbm_1_visible_bias", "rbm_1_hidden_bias"),
        binary=True,
        after_output=(),
    ),
    presenter=DBNPresenter,
    why=derive,
    settings=SETTINGS,
    matrices=dbn_matrices,
    datasets=("digits", "mnist", "wine", "sine", "iris", "breast-cancer"),
    charts=(
        replace(ERROR, series={**ERROR.series, "random_loss": _RANDOM}),
        replace(ACCURACY, series={**ACCURACY.series, "random_accuracy": _RANDOM}),
        Chart(
            Phrase("Reconstruction error"),
            {f"reconstruction_{layer}": name for layer, name in enumerate(_LAYERS, 1)},
            log=True,
            better="low",
        ),
    ),
    needs=Needs(tasks=("classification", "regression"), scale="unit", bounded=True),
    suggest=suggest,
    stage="stack",
    step_name=Phrase("Batch"),
    validation=validation_share,
    checks=(fine_tuning,),
)
