"""The radial basis function network."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import Kind
from nnviz.core.text import Phrase
from nnviz.legacy.descent import ACCURACY, ERROR
from nnviz.models.rbf.diagnosis import CHECKS
from nnviz.models.rbf.presenter import RBFPresenter
from nnviz.models.rbf.rule import RBF
from nnviz.models.rbf.settings import SETTINGS, suggest
from nnviz.parts.descent.settings import validation_share

KIND = Kind(
    title=Phrase("Radial basis functions (RBF)"),
    summary=Phrase("Each hidden unit answers near its own centre, and the output adds up their bumps."),
    model=RBF,
    presenter=RBFPresenter,
    settings=SETTINGS,
    datasets=(
        *("moons", "sine", "xor", "circles", "spiral", "two-spirals", "blobs", "two-blobs", "bump", "line"),
        *("watermelon-3.0a", "watermelon-3.0", "iris", "wine", "breast-cancer", "digits"),
    ),
    charts=(ERROR, ACCURACY),
    needs=Needs(tasks=("classification", "regression")),
    suggest=suggest,
    step_name=Phrase("Step"),
    validation=validation_share,
    checks=CHECKS,
)
