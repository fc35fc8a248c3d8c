"""The two books' names for the parts of a restricted Boltzmann machine."""

from dataclasses import dataclass
from typing import Literal

from nnviz.core.markup import Index, Symbol, mark

Side = Literal["visible", "hidden"]


@dataclass(frozen=True)
class Notation:
    """Zhou primes the end of the chain and writes θ, which a Boltzmann machine adds. Duda numbers the rounds."""

    zhou: bool
    k: int

    def _timed(self, base: str, unit: Index, time: int) -> Symbol:
        if self.zhou and time in (0, self.k):
            return Symbol(base + "′" * bool(time), mark(unit))
        return Symbol(base, mark(unit), sup=f"({time})")

    def state(self, side: Side, time: int, unit: Index) -> Symbol:
        return self._timed("v" if side == "visible" else "h", unit, time)

    def probability(self, side: Side, time: int, unit: Index) -> Symbol:
        return self._timed("q" if side == "visible" else "p", unit, time)

    def chain(self, unit: Index) -> Symbol:
        return Symbol("c", mark(unit))

    def net(self, side: Side, unit: Index) -> Symbol:
        return Symbol(("β" if side == "visible" else "α") if self.zhou else "net", mark(unit))

    def weight(self, visible: Index, hidden: Index, prefix: str = "", sample: str = "") -> Symbol:
        ends = (mark(visible), mark(hidden))
        return Symbol(prefix + "w", *(ends if self.zhou else ends[::-1]), sup=sample)

    def bias(self, side: Side, unit: Index, prefix: str = "", sample: str = "") -> Symbol:
        if self.zhou:
            return Symbol(prefix + "θ", mark(unit), sup=side[0] + sample)
        return Symbol(prefix + ("a" if side == "visible" else "b"), mark(unit), sup=sample)
