"""The multilayer perceptron in words and pictures."""

from functools import partial

from nnviz.core.presenter import Panel
from nnviz.core.text import tr
from nnviz.models.mlp.counting import is_countable, parameter_count
from nnviz.models.mlp.depth import DEPTHS, layer_stack
from nnviz.models.mlp.panels import program_arrays, shows_arrays
from nnviz.parts.layers.block_presenter import BlockPresenter
from nnviz.parts.search.presenter import SearchPresenter


class MLPPresenter(SearchPresenter, BlockPresenter):
    """Backpropagation with any blocks, or one of the methods that replace it."""

    def panels(self) -> dict[str, Panel]:
        offered = super().panels()
        if not self.account and shows_arrays(self):
            offered["arrays"] = Panel(tr("Program's arrays"), partial(program_arrays, self))
        if is_countable(self):
            offered["count"] = Panel(tr("Parameter count"), partial(parameter_count, self))
        if self.model.depth in DEPTHS and not self.account:
            offered["stack"] = Panel(tr("Stack of layers"), partial(layer_stack, self))
        return offered
