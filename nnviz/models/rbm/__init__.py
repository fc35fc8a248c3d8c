"""The restricted Boltzmann machine, trained by contrastive divergence."""

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.rbm.matrices import contrastive_matrices
from nnviz.models.rbm.presenter import RBMPresenter
from nnviz.models.rbm.program import RBMProgram
from nnviz.models.rbm.rule import RBM
from nnviz.models.rbm.settings import SETTINGS, suggest
from nnviz.models.rbm.why import derive

KIND = Kind(
    title=Phrase("Restricted Boltzmann machine"),
    summary=Phrase("Two layers of on-or-off units that learn, without labels, to make the data probable."),
    model=RBM,
    problem=HandProblem(
        inputs=3,
        sizes=("hidden",),
        settings={"hidden": 2},
        givens=("learning_rate", "draws"),
        binary=True,
        after_output=(),
    ),
    presenter=RBMPresenter,
    program=RBMProgram,
    why=derive,
    settings=SETTINGS,
    matrices=contrastive_matrices,
    datasets=("digits", "bars-and-stripes", "mnist", "watermelon-3.0", "iris", "wine", "breast-cancer"),
    charts=(
        Chart.of(
            "reconstruction_error", Phrase("Reconstruction error"), log=True, readout=Phrase("Error"), better="low"
        ),
        Chart.of("log_likelihood", Phrase("Log-likelihood"), readout=Phrase("Log-likelihood"), better="high"),
        Chart.of("free_energy", Phrase("Free energy"), better="low"),
    ),
    needs=Needs(scale="unit", bounded=True),
    suggest=suggest,
    stage="step",
    step_name=Phrase("Batch"),
)
