"""The radial basis function network."""

from typing import Any

from nnviz.core.dataset import Needs
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Kind
from nnviz.core.text import Phrase, tr
from nnviz.models.rbf.presenter import RBFPresenter
from nnviz.models.rbf.program import RBFProgram
from nnviz.models.rbf.rule import RBF
from nnviz.models.rbf.settings import SETTINGS, suggest
from nnviz.models.rbf.why import derive
from nnviz.parts.checks.overfitting import generalisation_gap, overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.descent.settings import ACCURACY, ERROR, validation_share
from nnviz.parts.matrices.readout import readout_matrices


def _check_descent(case: Case[Any]) -> Diagnosis | None:
    """Check a descent only: least squares has no learning rate, and cannot stop early."""
    if case.settings["training"] != "gradient":
        return None
    return divergence(case) or oscillation(case) or overfitting(case)


def _too_many_units(case: Case[Any]) -> Diagnosis | None:
    """Find a network with more units than usual that has memorised its rows."""
    if case.settings["units"] <= (units := case.usual("units")):
        return None
    return generalisation_gap(case, Fix.setting(tr("Use {count} units", count=units), {"units": units}, fresh=True))


KIND = Kind(
    title=Phrase("Radial basis functions (RBF)"),
    summary=Phrase("Each hidden unit answers near its own centre, and the output adds up their bumps."),
    model=RBF,
    problem=HandProblem(
        outputs=1,
        sizes=("units",),
        settings={"units": 2, "centres": "hand", "beta": 1.0, "learn_widths": False, "training": "gradient"},
        givens=("beta", "learning_rate"),
        choices=("training",),
        parameters=("centres", "weights", "bias"),
    ),
    presenter=RBFPresenter,
    program=RBFProgram,
    why=derive,
    settings=SETTINGS,
    matrices=readout_matrices,
    datasets=(
        *("moons", "sine", "xor", "circles", "spiral", "two-spirals", "blobs", "two-blobs", "bump", "line"),
        *("watermelon-3.0a", "watermelon-3.0", "iris", "wine", "breast-cancer", "digits"),
    ),
    charts=(ERROR, ACCURACY),
    needs=Needs(tasks=("classification", "regression")),
    suggest=suggest,
    stage="bumps",
    step_name=Phrase("Step"),
    validation=validation_share,
    checks=(_check_descent, _too_many_units),
)
