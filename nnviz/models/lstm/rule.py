"""Long short-term memory and the gated recurrent unit, trained by backpropagation through time.

Arrays are time × units × sequences. The states h and c begin with the value before the first time step, so
time step t reads c[t] and writes c[t + 1]. Every gradient term is −∂E/∂(its quantity).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy import tanh

from nnviz.core import limits
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.model import Phase, State
from nnviz.core.picks import Part
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase
from nnviz.maths.activations import Sigmoid, Tanh
from nnviz.maths.initialisers import glorot
from nnviz.parts.descent.phases import Error, Sample, Update
from nnviz.parts.recurrent.model import (
    OUTPUT_BIAS,
    OUTPUT_WEIGHTS,
    Output,
    OutputGradient,
    RecurrentModel,
    sum_of_products,
)

TIME_STEPS = limits.Limit(1000, Phrase("time steps in a sequence"))
sigmoid, tanh_slope = Sigmoid(), Tanh().slope


@dataclass(slots=True)
class InTime(Phase):
    """One part of a time step. The cell holds all that has been computed so far."""

    time: int
    cell: "Cell"


class Gates(InTime):
    __slots__ = ()


class Memory(InTime):
    """An LSTM's new cell state."""

    __slots__ = ()


class Candidate(InTime):
    """A GRU's candidate, which has to wait for the reset gate."""

    __slots__ = ()


class Hidden(InTime):
    __slots__ = ()


class StateGradient(InTime):
    __slots__ = ()


class GateGradient(InTime):
    __slots__ = ()


class Lstm(RecurrentModel):
    """A layer of gated cells under an output layer."""

    def step(self, number: int) -> Iterator[Phase]:
        wu, v = self.layers  # wu is [W, U, b] of every gate
        rows, x, y = self.batch(number)
        yield Sample(rows, x, y)

        cell = self.cell(wu, x, self.first_context(number, x))
        yield from cell.forward()
        h = self.keep_states(cell)

        net = v.dot(h)
        y_hat = self.f_out(net)
        yield Output(net, y_hat)
        if self.forward_only:
            return

        error = y - y_hat
        yield Error(error)

        # Cross-entropy cancels the slope.
        delta = error
        if self.squared:
            delta = self.f_out.slope(y_hat) * error
        from_output = self.by_time(v.T[:-1].dot(delta))
        yield OutputGradient(delta, from_output)

        yield from cell.backward(from_output)

        # −∂E/∂wu and −∂E/∂v, each summed over time.
        dwu, dv = cell.descent(), delta.dot(h.T)
        descent = np.concatenate((dwu.ravel(), dv.ravel()))
        if self.plain:
            change = self.rate(len(rows)) * descent
        else:
            change = self.optimise(descent, len(rows))
        self.weights += change
        yield Update(descent, change)
        if self.reviews:
            yield from self.review(number)

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(data, settings, rng)
        self.cell = CELLS[settings["cell"]]
        self.use_context(*self.cell.first_states)
        inputs, units, outputs = self.sizes
        self._shapes = (len(self.cell.gates) * units, inputs + 1), (outputs, units + 1)
        count = sum(rows * columns for rows, columns in self._shapes)
        TIME_STEPS.check(self.timetable.length)
        limits.PARAMETERS.check(count)
        limits.BATCH_VALUES.check(self.batches.size * self.timetable.length * (sum(self.sizes) + 16 * units))

        weights = np.zeros(count)
        self.layers = wu, v = self.matrices(weights)
        for matrix in np.split(wu, len(self.cell.gates)):
            glorot(matrix, 1, rng)
        glorot(v, self.f_out.gain, rng)
        wu[:, -1] = v[:, -1] = 0
        wu[:units, -1] = settings["memory_bias"]
        if self.cell is LstmCell:  # a GRU too writes the less, the more it keeps
            wu[units : 2 * units, -1] -= settings["memory_bias"]
        self.use_weights(weights, self._named)

    def matrices(self, flat: Array) -> tuple[Array, Array]:
        """Return the gates' matrix and the output layer's, with a row for each unit fed."""
        gates, top = self._shapes
        end = gates[0] * gates[1]
        return flat[:end].reshape(gates), flat[end:].reshape(top)

    def _named(self, flat: Array) -> State:
        """Return the parameters as files have them."""
        (wu, v), width, views = self.matrices(flat), self.timetable.width, State()
        for gate, matrix in zip(self.cell.gates, np.split(wu, len(self.cell.gates)), strict=True):
            parts = matrix[:, :width].T, matrix[:, width:-1].T, matrix[:, -1]
            views.update(zip(parameters_of(gate), parts, strict=True))
        return views | {OUTPUT_WEIGHTS: v[:, :-1].T, OUTPUT_BIAS: v[:, -1]}

    def decays(self, name: str) -> bool:
        return self.parameters[name].ndim == 2

    def keep_states(self, cell: "Cell") -> Array:
        """Keep a series' last states. Return a column of h for each answer, with the dummy input."""
        if self.series:
            self._context_column[...] = cell.states()[-1]
        return self.at_targets(cell.h[1:])

    def states(self, x: Array, context: Array) -> Array:
        return self.cell(self.layers[0], x, context).run().states()


class Cell(ABC):
    """One pass of the layer through some sequences, with every value that it computes."""

    gates: ClassVar[str]  # their letters: first the gate that keeps the memory, and last the candidate g
    memory: ClassVar[str]  # the letter of the state that the first gate keeps
    first_states: ClassVar[tuple[str, ...]]  # the settings that start its states

    def __init__(self, wu: Array, x: Array, context: Array) -> None:
        times, width, sequences = x.shape
        self.wu, self.u, self.times = wu, wu[:, width:-1], range(times)
        self.units = units = self.u.shape[1]
        # What every gate reads: [x; h; 1].
        self.xh = np.ones((times + 1, width + units + 1, sequences))
        self.xh[:-1, :width] = x
        self.hidden_rows = slice(width, -1)
        self.h = self.xh[:, self.hidden_rows]
        self.h[0] = context[:units]
        # The gates' net inputs, outputs and gradient terms.
        self.net, self.out, self.delta = np.zeros((3, times, len(wu), sequences))
        self.dh = np.zeros((times, units, sequences))

    def by_gate(self, values: Array) -> Array:
        """Return a view of the gates' values that is gates × time × units × sequences."""
        return values.reshape(len(values), len(self.gates), self.units, -1).swapaxes(0, 1)

    @abstractmethod
    def forward(self) -> Iterator[InTime]: ...

    @abstractmethod
    def backward(self, from_output: Array) -> Iterator[InTime]: ...

    @abstractmethod
    def descent(self) -> Array:
        """Return −∂E/∂wu: each gradient term times what its weight multiplied, summed over time."""

    @abstractmethod
    def states(self) -> Array:
        """Return the context that each time step leaves."""

    def run(self) -> "Cell":
        """Go forward without a pause."""
        for _ in self.forward():
            pass
        return self


class LstmCell(Cell):
    """Forget, input and output gates round a cell state c."""

    gates, memory, first_states = "fiog", "c", ("first_context", "first_cell")

    def forward(self) -> Iterator[InTime]:
        wu, xh, h, c = self.wu, self.xh, self.h, self.c
        f, i, o, g = self.by_gate(self.out)
        n = 3 * self.units  # the rows of f, i and o
        for t in self.times:
            net = self.net[t] = wu.dot(xh[t])  # W x + U h + b
            self.out[t, :n] = sigmoid(net[:n])
            g[t] = tanh(net[n:])
            yield Gates(t, self)
            c[t + 1] = f[t] * c[t] + i[t] * g[t]
            yield Memory(t, self)
            h[t + 1] = o[t] * tanh(c[t + 1])
            yield Hidden(t, self)

    def backward(self, from_output: Array) -> Iterator[InTime]:
        c, s, u_back = self.c, tanh(self.c[1:]), self.u.T.copy()
        f, i, o, g = self.by_gate(self.out)
        df, di, do, dg = self.by_gate(self.delta)
        # The local slopes, at all times at once.
        h_by_c = o * tanh_slope(s)
        h_by_o = s * sigmoid.slope(o)
        c_by_f = c[:-1] * sigmoid.slope(f)
        c_by_i = g * sigmoid.slope(i)
        c_by_g = i * tanh_slope(g)
        later_h = later_c = np.zeros(c[0].shape)
        for t in reversed(self.times):
            dh = self.dh[t] = from_output[t] + later_h
            dc = self.dc[t] = dh * h_by_c[t] + later_c
            yield StateGradient(t, self)
            df[t] = dc * c_by_f[t]
            di[t] = dc * c_by_i[t]
            do[t] = dh * h_by_o[t]
            dg[t] = dc * c_by_g[t]
            yield GateGradient(t, self)
            later_h = u_back.dot(self.delta[t])
            later_c = f[t] * dc  # no weight, and no slope

    def descent(self) -> Array:
        return sum_of_products(self.delta, self.xh[:-1])

    def __init__(self, wu: Array, x: Array, context: Array) -> None:
        super().__init__(wu, x, context)
        self.c, self.dc = np.zeros(self.h.shape), np.zeros(self.dh.shape)
        self.c[0] = context[self.units :]

    def states(self) -> Array:
        return np.concatenate((self.h[1:], self.c[1:]), 1)


class GruCell(Cell):
    """An update gate z and a reset gate r, as Cho and others first gave them. The only state is h."""

    gates, memory, first_states = "zrg", "h", ("first_context",)

    def forward(self) -> Iterator[InTime]:
        xh, xrh, h, rh = self.xh, self.xrh, self.h, self.rh
        z, r, g = self.by_gate(self.out)
        n = 2 * self.units  # the rows of z and r
        wu_gates, wu_g = self.wu[:n], self.wu[n:]
        for t in self.times:
            net = self.net[t, :n] = wu_gates.dot(xh[t])
            self.out[t, :n] = sigmoid(net)
            yield Gates(t, self)
            rh[t] = r[t] * h[t]
            net = self.net[t, n:] = wu_g.dot(xrh[t])
            g[t] = tanh(net)  # of W x + U (r h) + b
            yield Candidate(t, self)
            h[t + 1] = z[t] * h[t] + (1 - z[t]) * g[t]
            yield Hidden(t, self)

    def backward(self, from_output: Array) -> Iterator[InTime]:
        h, n = self.h[:-1], 2 * self.units
        u_gates, u_g = self.u[:n].T.copy(), self.u[n:].T.copy()
        z, r, g = self.by_gate(self.out)
        dz, dr, dg = self.by_gate(self.delta)
        # The local slopes, at all times at once.
        h_by_z = (h - g) * sigmoid.slope(z)
        h_by_g = (1 - z) * tanh_slope(g)
        rh_by_r = h * sigmoid.slope(r)
        later = np.zeros(h[0].shape)
        for t in reversed(self.times):
            dh = self.dh[t] = from_output[t] + later
            yield StateGradient(t, self)
            dz[t] = dh * h_by_z[t]
            dg[t] = dh * h_by_g[t]
            q = self.q[t] = u_g.dot(dg[t])  # what reaches r h
            dr[t] = q * rh_by_r[t]
            yield GateGradient(t, self)
            later = z[t] * dh + r[t] * q
            later += u_gates.dot(self.delta[t, :n])

    def descent(self) -> Array:
        n = 2 * self.units
        gates = sum_of_products(self.delta[:, :n], self.xh[:-1])
        return np.vstack((gates, sum_of_products(self.delta[:, n:], self.xrh)))

    def __init__(self, wu: Array, x: Array, context: Array) -> None:
        super().__init__(wu, x, context)
        self.xrh = self.xh[:-1].copy()  # what the candidate reads: [x; r h; 1]
        self.rh, self.q = self.xrh[:, self.hidden_rows], np.zeros(self.dh.shape)

    def states(self) -> Array:
        return self.h[1:]


CELLS: dict[str, type[Cell]] = {"lstm": LstmCell, "gru": GruCell}


def parameters_of(gate: str) -> tuple[Part, Part, Part]:
    """Return a gate's W, U and b."""
    return Part(f"weights_{gate}"), Part(f"recurrent_{gate}"), Part(f"bias_{gate}")
