"""The two books' names for the parts of a layered network. Layers count from 0, the inputs."""

from dataclasses import dataclass

from nnviz.core.markup import Index, Symbol, mark


@dataclass(frozen=True)
class Notation:
    """Zhou subtracts thresholds and writes w_hj from → to. Duda adds biases and writes w_kj to ← from."""

    zhou: bool
    depth: int  # the output layer's number

    @property
    def sign(self) -> float:
        """What a bias is multiplied by to be shown."""
        return -1.0 if self.zhou else 1.0

    @property
    def sample_letter(self) -> str:
        return "k" if self.zhou else "p"

    def letter(self, layer: int) -> str:
        return self._by_layer(layer, "ihj" if self.zhou else "ijk")

    def _by_layer(self, layer: int, choices: str | tuple[str, ...]) -> str:
        return choices[0 if layer == 0 else 2 if layer == self.depth else 1]

    def _symbol(self, base: str, layer: int, *indices: Index, sample: str = "", shared: bool = False) -> Symbol:
        """The layer is marked where the letter alone would not tell. `shared` letters serve every layer."""
        marked = self.depth > 1 if shared else self.depth > 2 and 0 < layer < self.depth
        return Symbol(base, *indices, sup=f"({layer})" * marked + sample)

    def output(self, layer: int, unit: Index, sample: str = "") -> Symbol:
        return self._symbol(self._by_layer(layer, "xbŷ" if self.zhou else "xyz"), layer, mark(unit), sample=sample)

    def net(self, layer: int, unit: Index) -> Symbol:
        base = self._by_layer(layer, " αβ") if self.zhou else "net"
        return self._symbol(base, layer, mark(unit), shared=not self.zhou)

    def delta(self, layer: int, unit: Index, sample: str = "") -> Symbol:
        base = self._by_layer(layer, " eg") if self.zhou else "δ"
        return self._symbol(base, layer, mark(unit), sample=sample, shared=not self.zhou)

    def weight(self, layer: int, source: Index, unit: Index, prefix: str = "", sample: str = "") -> Symbol:
        ends = (mark(source), mark(unit))
        if self.zhou:
            return self._symbol(prefix + self._by_layer(layer, " vw"), layer, *ends, sample=sample)
        return self._symbol(prefix + "w", layer, *ends[::-1], sample=sample, shared=True)

    def bias(self, layer: int, unit: Index, prefix: str = "", sample: str = "") -> Symbol:
        if self.zhou:
            return self._symbol(prefix + self._by_layer(layer, " γθ"), layer, mark(unit), sample=sample)
        return self._symbol(prefix + "w", layer, mark(unit), 0, sample=sample, shared=True)

    def parameter(self, name: str, index: tuple[int, ...]) -> tuple[Symbol, float]:
        """An entry of weights_k or bias_k, and what it is multiplied by to be shown."""
        layer = int(name.rpartition("_")[2])
        if name.startswith("bias"):
            return self.bias(layer, index[0]), self.sign
        return self.weight(layer, index[0], index[1]), 1.0

    def target(self, unit: Index) -> Symbol:
        return Symbol("y" if self.zhou else "t", mark(unit))

    def error(self, *sample: Index) -> Symbol:
        return Symbol("E" if self.zhou else "J", *sample)
