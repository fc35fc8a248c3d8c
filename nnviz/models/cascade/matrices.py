"""The output layer of cascade-correlation as matrices."""

from nnviz.core.matrices import MatrixEquation
from nnviz.models.cascade.presenter import CascadePresenter
from nnviz.models.cascade.rule import Climb
from nnviz.parts.matrices.readout import readout_matrices


def cascade_matrices(presenter: CascadePresenter) -> list[MatrixEquation]:
    """Return the readout's equations. The candidates' climb is an update too, but not of the readout."""
    return [] if isinstance(presenter.phase, Climb) else readout_matrices(presenter)
