"""The multilayer perceptron in words and pictures."""

from nnviz.parts.layers.block_presenter import BlockPresenter
from nnviz.parts.search.presenter import SearchPresenter


class MLPPresenter(SearchPresenter, BlockPresenter):
    """Backpropagation with any blocks, or one of the methods that replace it."""
