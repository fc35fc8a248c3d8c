"""The words and pictures of a readout layer."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Sum, Var
from nnviz.core.figures import Group, Quantity, Scale
from nnviz.core.formula import Formula
from nnviz.core.markup import Index, Symbol, at, indexed
from nnviz.core.model import Phase
from nnviz.core.picks import DELTA, INPUT, MEMBER, OUTPUT, ROW, TARGET, Part
from nnviz.core.presenter import Explanation, PhaseInfo, Presenter, Subjects, each
from nnviz.core.text import tr
from nnviz.parts.descent.formulas import describe_review, say_cross_entropy
from nnviz.parts.descent.outputs import sigmoid_cross_entropy, squared_error
from nnviz.parts.descent.phases import Error, Review
from nnviz.parts.panels.groups import input_group
from nnviz.parts.panels.samples import explain_sample, output_names
from nnviz.parts.readout.formulas import LayerFormulas, Sources
from nnviz.parts.readout.model import Gradient, Output, ReadoutModel, Samples

M = TypeVar("M", bound=ReadoutModel)

MOST_LISTED = 12  # units of a layer, in a worked solution
_MOST_SAMPLES = 8


class ReadoutPresenter(Presenter[M]):
    """Describes the phases `Samples`, `Error` and `Review`, and draws the inputs and the outputs."""

    @property
    @abstractmethod
    def readout(self) -> LayerFormulas:
        """The output layer's formulas; see `output_layer`."""

    @property
    @abstractmethod
    def feature(self) -> int:
        """The input in question."""

    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Samples():
                inputs = self.each_unit(INPUT, len(self.data.features))
                return PhaseInfo(tr("Samples"), self._explain_samples, computes=[INPUT], uses=[ROW], subjects=inputs)
            case Error():
                return PhaseInfo(tr("Error"), self._explain_error, computes=[TARGET], subjects=self.each_sample())
            case Review():
                return describe_review(self, phase)
        return super().describe(phase)

    def batch(self) -> Sequence[int]:
        return self.cached("rows", self.model.fitted.tolist)

    def each_sample(self) -> Subjects:
        return each(MEMBER, len(self.batch()), most=_MOST_SAMPLES)

    def each_unit(self, part: Part, count: int) -> Subjects:
        """Yield a click on each of a layer's units, for one sample after another."""
        for sample, unit in product(self.each_sample(), each(part, count, most=MOST_LISTED)):
            yield unit + sample

    # Formulas

    def blank(self, units: int) -> Array:
        """Return zeros, units × samples, to stand in for what the step has yet to compute."""
        return np.broadcast_to(0.0, (units, len(self.batch())))

    def output_layer(self, sources: tuple[Sources, ...], bias_part: Part, biases: Array) -> LayerFormulas:
        """Return the formulas of outputs that read these sources."""
        blank = self.blank(len(biases))
        output, gradient = self.passed(Output) or Output(blank, blank), self.passed(Gradient) or Gradient(blank)
        return LayerFormulas(
            notation=self.notation,
            letters=replace(self.notation.output, output="ŷ") if self.shares_letters else self.notation.output,
            member=self.member,
            sources=sources,
            bias_part=bias_part,
            biases=biases,
            f=self.model.f_out,
            nets=output.net,
            outputs=output.outputs,
            deltas=gradient.delta,
            delta_sign=self.notation.delta_sign,
        )

    @property
    def shares_letters(self) -> bool:
        """Whether the notation tells layers apart by their numbers alone, which these layers do not have."""
        return self.notation.hidden.output == self.notation.output.output

    @property
    def presented(self) -> Samples:
        return self.earlier(Samples)

    @property
    def count(self) -> Var:
        """The number of samples."""
        return Var(Symbol(self.notation.count), len(self.batch()))

    def input(self, feature: Index) -> Var:
        return Var(indexed("x", feature), self.presented.x[at(feature), self.member])

    def target_symbol(self, unit: Index, sample: str = "") -> Symbol:
        return indexed(self.notation.target, unit, sup=sample)

    def target(self, unit: Index) -> Var:
        return Var(self.target_symbol(unit), self.presented.y[at(unit), self.member])

    def output_gradient(self, unit: int) -> Formula:
        """Return an output's gradient term, which has no slope in it: that is 1, or else cancels."""
        return Formula(self.readout.delta(unit), self.notation.miss(self.readout.output(unit), self.target(unit)))

    def _explain_samples(self, phase: Samples) -> Explanation:
        return explain_sample(self.data, self.batch()[self.member], self.feature, self.input(self.feature))

    def _explain_error(self, phase: Error) -> Explanation:
        readout, j, k, letter = self.readout, self.notation.output.index, self.notation.sample, self.notation.error
        y_hat, y = readout.output(j), self.target(j)
        if self.model.squared:
            own = squared_error(j, y_hat, y, self.notation)
            sentence = tr(
                "A row's error is half the square of target minus output. Training lowers the mean over all the rows."
            )
        else:
            own = sigmoid_cross_entropy(j, y_hat, y, Var(Symbol(self.notation.net, j), readout.nets[:, self.member]))
            sentence = say_cross_entropy(y.value)
        errors = self.model.errors(readout.nets, readout.outputs, self.presented.y)
        total = Sum(k, Var(Symbol(letter, k), errors, "error"), keep=self.member)
        formulas = (
            Formula(Var(indexed(letter, self.member), errors[self.member], "error"), own),
            Formula(Var(Symbol(letter), errors.mean(), "error"), 1 / self.count * total),
        )
        return Explanation(formulas, sentence)

    # The canvas

    def input_group(self) -> Group:
        focus = self.feature if isinstance(self.phase, Samples) else None
        return input_group(self.data, self.presented.x[:, self.member].copy(), focus)

    def output_group(self, column: int, focus: int | None) -> Group:
        """Return the output units, with as much as the step has computed of them."""
        readout, middle = self.readout, self.model.midpoint
        notes = [
            readout.shown_biases(self.model.parameters[readout.bias_part], parameter=readout.bias_part),
            Quantity(self.target_symbol, self.presented.y[:, self.member].copy(), part=TARGET),
        ]
        if gradient := self.passed(Gradient):
            deltas = readout.delta_sign * gradient.delta[:, self.member]
            notes.append(Quantity(readout.delta_symbol, deltas, part=DELTA, tint="error"))
        return Group(
            OUTPUT,
            tr("Output"),
            len(readout.biases),
            column=column,
            value=readout.shown_outputs(OUTPUT) if self.passed(Output) else None,
            scale=Scale(2 * middle - 1, middle, 1) if self.data.classes else Scale(-2, 0, 2),
            notes=tuple(notes),
            names=output_names(self.data, len(readout.biases)),
            focus=focus,
        )
