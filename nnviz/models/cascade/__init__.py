"""Fahlman and Lebiere's cascade-correlation network."""

from functools import partial

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.cascade.matrices import cascade_matrices
from nnviz.models.cascade.presenter import CascadePresenter
from nnviz.models.cascade.rule import CascadeCorrelation
from nnviz.models.cascade.settings import SETTINGS, suggest
from nnviz.models.cascade.why import derive
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.descent.settings import ACCURACY, ERROR, validation_share

KIND = Kind(
    title=Phrase("Cascade-correlation"),
    summary=Phrase("A network that grows: each new unit is trained to match the error that is left, then frozen."),
    model=CascadeCorrelation,
    problem=HandProblem(outputs=1),
    presenter=CascadePresenter,
    why=derive,
    settings=SETTINGS,
    matrices=cascade_matrices,
    datasets=(
        *("two-spirals", "xor", "circles", "sine", "moons", "spiral", "blobs", "bump"),
        *("watermelon-3.0a", "watermelon-3.0", "iris", "wine", "breast-cancer", "digits"),
    ),
    charts=(
        ERROR,
        ACCURACY,
        Chart(Phrase("Hidden units"), {"units": Phrase("installed")}, readout=Phrase("Units"), better="neither"),
    ),
    needs=Needs(tasks=("classification", "regression")),
    suggest=suggest,
    stage="staircase",
    step_name=Phrase("Step"),
    validation=validation_share,
    checks=(divergence, partial(oscillation, restart=True), overfitting),
)
