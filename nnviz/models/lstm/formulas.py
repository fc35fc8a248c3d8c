"""The cells' equations, written once for a single unit and for whole matrices.

A value is named by its letter: "f" is the forget gate, "af" its net input and "δf" its gradient term.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any, Generic, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, lift
from nnviz.core.figures import Quantity
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, Tint, at, indexed, mark
from nnviz.core.notation import MODERN, Letters
from nnviz.core.picks import DELTA, HIDDEN, INPUT, Part
from nnviz.core.presenter import Presenter
from nnviz.core.text import Phrase
from nnviz.models.lstm.rule import GruCell, Hidden, InTime, Lstm, LstmCell, StateGradient, parameters_of, sigmoid
from nnviz.parts.descent.formulas import Weight
from nnviz.parts.descent.phases import Sample
from nnviz.parts.recurrent.diagram import at_time
from nnviz.parts.recurrent.formulas import RecurrentFormulas, when
from nnviz.parts.recurrent.model import OUTPUT_WEIGHTS

L = TypeVar("L")
# The books of the other notations have no gated cells, and use their letters for other things.
NOTATION = replace(
    MODERN,
    input=Letters("p", "x"),
    hidden=Letters("j", "h"),
    output=Letters("k", "ŷ", net="s", delta="δ", weight="V", bias="b"),
)
TITLES = {
    "f": Phrase("forget gate"),
    "i": Phrase("input gate"),
    "o": Phrase("output gate"),
    "z": Phrase("update gate"),
    "r": Phrase("reset gate"),
    "g": Phrase("candidate value"),
    "c": Phrase("cell state"),
    "h": Phrase("hidden state"),
}
GATES = {letter: Part(f"gate_{letter}") for letter in "fiozrg"}
CELL, EARLIER = Part("cell"), Part("earlier")  # the latter is the hidden state of the time step before
PARTS = GATES | {f"a{letter}": part for letter, part in GATES.items()}
PARTS |= {"x": INPUT, "h": HIDDEN, "c": CELL, "δh": DELTA, "δc": DELTA}


def symbol_of(name: str, time: Index, unit: Index) -> Symbol:
    """Return a value's symbol, with the rest of its name and its time step above it."""
    return indexed(name[0], unit, sup=name[1:] + when(time))


def tint_of(name: str) -> Tint:
    return "error" if name[0] in "δq" else ""


class LstmFormulas(RecurrentFormulas[Lstm]):
    def __init__(self, presenter: Presenter[Lstm], sample: Sample) -> None:
        super().__init__(presenter, sample)
        timed, self.gates = presenter.passed(InTime), self.model.cell.gates
        self.wu = np.vstack([np.vstack([self.before[part] for part in parameters_of(gate)]).T for gate in self.gates])
        self.context = self.model.start.repeat(self.sequences, 1)
        if self.model.continues(presenter.step):
            self.context = presenter.before["context"][:, None]
        self.cell = cell = timed.cell if timed else self.model.cell(self.wu, self.x, self.context)
        self.reached = {(type(each), each.time) for each in presenter.phases if isinstance(each, InTime)}
        if hidden := presenter.passed(Hidden):
            self.known = hidden.time + 1
            self.states[: self.known] = cell.h[1 : self.known + 1]
        if back := presenter.passed(StateGradient):
            self.back_to = back.time

        self.arrays = {"x": self.x, "h": self.states, "δh": 0 - cell.dh}
        self.first = {"h": cell.h[0]}  # before the first time step
        for prefix, values in (("", cell.out), ("a", cell.net), ("δ", 0 - cell.delta)):
            self.arrays |= {prefix + gate: own for gate, own in zip(self.gates, cell.by_gate(values), strict=True)}
        if isinstance(cell, LstmCell):
            self.arrays |= {"c": cell.c[1:], "δc": 0 - cell.dc}
            self.first["c"] = cell.c[0]
        if isinstance(cell, GruCell):
            self.arrays["q"] = 0 - cell.q
        # Each parameter of the cells, with its letter and its gate.
        self.owners = {
            part: (letter, gate) for gate in self.gates for letter, part in zip("WUb", parameters_of(gate), strict=True)
        }

    @property
    def is_lstm(self) -> bool:
        return isinstance(self.cell, LstmCell)

    def sent_back(self, from_output: Array) -> Array:
        """Return the gradient terms of the state that holds the memory."""
        cell = self.model.cell(self.wu, self.x, self.context).run()
        list(cell.backward(from_output))
        return cell.dc if isinstance(cell, LstmCell) else cell.dh

    def values(self, name: str, time: int) -> Array:
        """Return a value of every unit, in the sequence in question. Time −1 is before the first time step."""
        return (self.arrays[name][time] if time >= 0 else self.first[name])[:, self.sequence]

    def quantity(self, name: str, time: int) -> Quantity:
        """Return the same for a figure."""
        symbol, part = partial(symbol_of, name, time), at_time(PARTS[name], max(time, 0))
        return Quantity(symbol, self.values(name, time).copy(), part=part, tint=tint_of(name))

    def symbol(self, name: Part, *index: Index) -> Symbol:
        if name not in self.owners:
            return super().symbol(name, *index)
        letter, gate = self.owners[name]
        return Symbol(letter, *map(mark, index[::-1]), sup=gate)

    def earlier(self) -> Array:
        """Return the hidden state that each time step starts from."""
        return self.cell.h[:-1]

    def with_gradient(self, name: Part, index: tuple[int, ...]) -> Weight:
        """Return a weight with its gradient, which for a gate is a sum over the time steps."""
        if name not in self.owners:
            return self.top.with_gradient(2, index[0] if name == OUTPUT_WEIGHTS else None, index[-1])
        (letter, gate), sample = self.owners[name], "" if self.sequences == 1 else ",n"

        def over_time(name: str, values: Array, unit: int, time: str = "t") -> Var:
            return Var(symbol_of(name, time + sample, unit), values[:, unit].ravel(), tint_of(name))

        term: Expr = over_time("δ" + gate, self.arrays["δ" + gate], index[-1])
        if letter == "W":
            term *= over_time("x", self.x, index[0])
        if letter == "U" and gate == "g" and not self.is_lstm:
            term *= over_time("r", self.arrays["r"], index[0])
        if letter == "U":
            term *= over_time("h", self.earlier(), index[0], "t−1")
        return Weight(name, index, self.symbol(name, *index), Sum("t" + sample, term), self.top.samples)


Signal = Callable[["Equations[Any]"], Any]


@dataclass(frozen=True)
class Equations(ABC, Generic[L]):
    """The equations of a time step. A subclass says how to write their values, sums and functions."""

    formulas: LstmFormulas

    def gate(self, gate: str, t: int) -> list[L]:
        """Return the net input and the output of a gate, or of the candidate."""
        w, u, b = parameters_of(gate)

        def recalled(each: Equations[Any]) -> Any:
            h = each.value("h", t - 1)
            return each.value("r", t) * h if gate == "g" and not self.formulas.is_lstm else h

        total = self.onward(w, lambda each: each.value("x", t)) + self.onward(u, recalled) + self.bias(b)
        net, squash = self.value("a" + gate, t), self.tanh if gate == "g" else self.sigmoid
        return [self.line("a" + gate, t, total), self.line(gate, t, squash(net))]

    def memory(self, t: int) -> list[L]:
        f, i, g = self._values("f i g", t)
        return [self.line("c", t, f * self.value("c", t - 1) + i * g)]

    def hidden(self, t: int) -> list[L]:
        if self.formulas.is_lstm:
            return [self.line("h", t, self.value("o", t) * self.tanh(self.value("c", t)))]
        z, g = self._values("z g", t)
        return [self.line("h", t, z * self.value("h", t - 1) + self.rest(z) * g)]

    def state_gradient(self, t: int) -> list[L]:
        """Return the gradient terms of h, and of an LSTM's c."""
        lstm, later = self.formulas.is_lstm, t + 1 < self.formulas.length
        paths = [self.back(OUTPUT_WEIGHTS, "δ", t)] if self.formulas.has_target(t) else []
        if later and not lstm:
            z, dh, r, q = self._values("z δh r q", t + 1)
            paths += [z * dh, r * q]
        if later:
            paths.append(self.back_through("fiog" if lstm else "zr", t + 1))
        lines = [self.line("δh", t, reduce(add, paths))]
        if lstm:
            dh, o, c = self._values("δh o c", t)
            dc = dh * o * self.rest(self.square(self.tanh(c)))
            lines.append(self.line("δc", t, self.value("f", t + 1) * self.value("δc", t + 1) + dc if later else dc))
        return lines

    def gate_gradient(self, gate: str, t: int) -> list[L]:
        """Return a gate's gradient term: the error at its product, times the other factor, times its own slope."""
        value, lines = partial(self.value, time=t), []
        match gate:
            case "f":
                pull = value("δc") * self.value("c", t - 1)
            case "i":
                pull = value("δc") * value("g")
            case "o":
                pull = value("δh") * self.tanh(value("c"))
            case "z":
                pull = value("δh") * (self.value("h", t - 1) - value("g"))
            case "r":
                lines.append(self.line("q", t, self.back(parameters_of("g")[1], "δg", t)))
                pull = value("q") * self.value("h", t - 1)
            case _:
                pull = value("δc") * value("i") if self.formulas.is_lstm else value("δh") * self.rest(value("z"))
        own = value(gate)
        term = pull * self.rest(self.square(own)) if gate == "g" else pull * own * self.rest(own)
        return [*lines, self.line("δ" + gate, t, term)]

    def back_through(self, gates: str, t: int) -> Any:
        """Return what these gates send back to the hidden state before them."""
        return reduce(add, [self.back(parameters_of(gate)[1], "δ" + gate, t) for gate in gates])

    def _values(self, names: str, t: int) -> list[Any]:
        return [self.value(name, t) for name in names.split()]

    @abstractmethod
    def value(self, name: str, time: int) -> Any: ...

    @abstractmethod
    def line(self, name: str, time: int, expression: Any) -> L: ...

    @abstractmethod
    def onward(self, weights: Part, signal: Signal) -> Any:
        """Return the weighted sum of a signal."""

    @abstractmethod
    def back(self, weights: Part, name: str, time: int) -> Any:
        """Return what gradient terms send back along these weights. The outputs' terms are named δ alone."""

    @abstractmethod
    def bias(self, part: Part) -> Any: ...

    @abstractmethod
    def sigmoid(self, net: Any) -> Any: ...

    @abstractmethod
    def tanh(self, net: Any) -> Any: ...

    @abstractmethod
    def rest(self, share: Any) -> Any:
        """Return 1 − share."""

    @abstractmethod
    def square(self, value: Any) -> Any: ...


@dataclass(frozen=True)
class UnitEquations(Equations[Formula]):
    """The equations of one unit."""

    unit: Index
    kept: tuple[Part, int] | None = None  # weights, and a source whose term is among those shown

    def value(self, name: str, time: int) -> Var:
        return Var(symbol_of(name, time, self.unit), self.formulas.values(name, time)[at(self.unit)], tint_of(name))

    def line(self, name: str, time: int, expression: Expr) -> Formula:
        return Formula(self.value(name, time), expression)

    def _weight(self, name: Part, *index: Index) -> Var:
        return Var(self.formulas.symbol(name, *index), self.formulas.before[name][tuple(map(at, index))], "weight")

    def onward(self, weights: Part, signal: Signal) -> Expr:
        letter = "p" if self.formulas.owners[weights][0] == "W" else "l"
        keep = self.kept[1] if self.kept and self.kept[0] == weights else None
        return Sum(letter, self._weight(weights, letter, self.unit) * signal(replace(self, unit=letter)), keep=keep)

    def back(self, weights: Part, name: str, time: int) -> Expr:
        formulas = self.formulas
        if name != "δ":
            return Sum("l", self._weight(weights, self.unit, "l") * replace(self, unit="l").value(name, time))
        terms = Var(symbol_of(name, time, "k"), -formulas.output_deltas[time, :, formulas.sequence], "error")
        return Sum("k", self._weight(weights, self.unit, "k") * terms)

    def back_through(self, gates: str, t: int) -> Expr:
        """Return one sum over every gate γ of every unit l, since a sum for each gate would not fit the panel."""
        formulas = self.formulas
        weights = np.concatenate([formulas.before[parameters_of(gate)[1]][at(self.unit)] for gate in gates])
        terms = np.concatenate([formulas.values("δ" + gate, t) for gate in gates])
        u = Var(indexed("U", "l", self.unit, sup="γ"), weights, "weight")
        return Sum("l,γ=" + ",".join(gates), u * Var(symbol_of("δγ", t, "l"), terms, "error"))

    def bias(self, part: Part) -> Expr:
        return self._weight(part, self.unit)

    def sigmoid(self, net: Expr) -> Expr:
        return sigmoid.formula(net)

    def tanh(self, net: Expr) -> Expr:
        return call("tanh", net)

    def rest(self, share: Expr) -> Expr:
        return lift(1) - share

    def square(self, value: Expr) -> Expr:
        return value**2
