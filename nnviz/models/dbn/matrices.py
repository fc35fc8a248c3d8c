"""A deep belief network's step as matrices: an RBM's while it is pre-trained, and then a perceptron's."""

from nnviz.core.matrices import MatrixEquation
from nnviz.models.dbn.presenter import DBNPresenter, PretrainingPresenter
from nnviz.models.rbm.matrices import contrastive_matrices
from nnviz.parts.matrices.blocks import block_matrices


def dbn_matrices(presenter: DBNPresenter) -> list[MatrixEquation]:
    inner = presenter.inner
    return contrastive_matrices(inner) if isinstance(inner, PretrainingPresenter) else block_matrices(inner)
