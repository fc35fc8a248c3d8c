"""A recurrent network's output layer as matrices."""

from nnviz.core.matrices import MatrixEquation
from nnviz.core.model import Phase
from nnviz.core.picks import HIDDEN, OUTPUT, Part
from nnviz.parts.descent.phases import Error
from nnviz.parts.matrices.layers import LayerMatrices
from nnviz.parts.recurrent.diagram import OUTPUT_DELTA
from nnviz.parts.recurrent.model import Output, OutputGradient


class OutputMatrices(LayerMatrices):
    """The output layer, whose units are picked by other names than a perceptron's."""

    def unit_part(self, k: int) -> Part:
        return OUTPUT if k == 2 else HIDDEN

    def delta_part(self, k: int) -> Part:
        return OUTPUT_DELTA

    def of(self, phase: Phase) -> list[MatrixEquation]:
        match phase:
            case Output():
                return self.forward(2)
            case Error():
                return self.error()
            case OutputGradient():
                return self.output_gradient()
        return []
