"""The symbols of a layered network, in one book's notation."""

from dataclasses import dataclass
from typing import Literal

from nnviz.core.markup import Index, Symbol, mark
from nnviz.core.notation import Letters, Notation
from nnviz.core.picks import BIAS, Part

Role = Literal["output", "net", "delta", "weight", "bias"]


@dataclass(frozen=True)
class LayerNames:
    """Names the units and weights of each layer. Layers count from 0, the inputs."""

    notation: Notation
    depth: int  # the output layer's number

    def letter(self, layer: int) -> str:
        """Return the index that runs over a layer's units."""
        return self._letters(layer).index

    def output(self, layer: int, unit: Index, sample: str = "") -> Symbol:
        return self._symbol("output", layer, unit, sample=sample)

    def net(self, layer: int, unit: Index) -> Symbol:
        return self._symbol("net", layer, unit)

    def delta(self, layer: int, unit: Index, sample: str = "") -> Symbol:
        return self._symbol("delta", layer, unit, sample=sample)

    def weight(self, layer: int, source: Index, unit: Index, prefix: str = "", sample: str = "") -> Symbol:
        return self._symbol("weight", layer, *self.notation.ends(source, unit), prefix=prefix, sample=sample)

    def bias(self, layer: int, unit: Index, prefix: str = "", sample: str = "") -> Symbol:
        """Return a unit's threshold, or its bias: the weight from input 0."""
        indices = (unit,) if self.notation.own_bias else self.notation.ends("0", unit)
        return self._symbol("bias", layer, *indices, prefix=prefix, sample=sample)

    def parameter(self, part: Part, index: tuple[int, ...]) -> tuple[Symbol, float]:
        """Return the symbol of one weight or bias, and what its value is multiplied by to be shown."""
        if part.kind == BIAS:
            return self.bias(part.layer, index[0]), self.notation.sign
        return self.weight(part.layer, index[0], index[1]), 1.0

    def target(self, unit: Index) -> Symbol:
        return Symbol(self.notation.target, mark(unit))

    def error(self, *sample: Index) -> Symbol:
        return Symbol(self.notation.error, *sample)

    def _letters(self, layer: int) -> Letters:
        if layer == 0:
            return self.notation.input
        return self.notation.output if layer == self.depth else self.notation.hidden

    def _symbol(self, role: Role, layer: int, *indices: Index, prefix: str = "", sample: str = "") -> Symbol:
        """Return a symbol, with the layer's number above it where another layer has the same letter."""
        letter = getattr(self._letters(layer), role)
        layers = sum(getattr(self._letters(other), role) == letter for other in range(self.depth + 1))
        number = f"({layer})" if layers > 1 else ""
        return Symbol(prefix + letter, *map(mark, indices), sup=number + sample)
