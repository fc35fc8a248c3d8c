"""A recurrent network in words: its samples, its output layer, and what has been clicked."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Name
from nnviz.core.model import Phase
from nnviz.core.picks import HIDDEN, INPUT, MEMBER, OUTPUT, TARGET, Part, Pick
from nnviz.core.presenter import Explanation, PhaseInfo, Presenter, Subjects, each, listed
from nnviz.core.text import Phrase, shown, tr
from nnviz.parts.descent.formulas import describe_review
from nnviz.parts.descent.phases import Error, Review, Sample, Update
from nnviz.parts.panels.samples import explain_sample
from nnviz.parts.recurrent.diagram import OUTPUT_DELTA, Focus, at_time
from nnviz.parts.recurrent.formulas import RecurrentFormulas, when
from nnviz.parts.recurrent.model import OUTPUT_BIAS, OUTPUT_WEIGHTS, Output, OutputGradient, RecurrentModel

M = TypeVar("M", bound=RecurrentModel)
OF_OUTPUT_UNITS = OUTPUT, TARGET, OUTPUT_DELTA
_MOST_PRINTED = 16  # units of a layer, in a worked solution


class RecurrentPresenter(Presenter[M]):
    """Words the phases before and after the recurrent layer's own."""

    unit_parts: ClassVar[tuple[Part, ...]]  # those with a value for each hidden unit at each time step

    @cached_property
    @abstractmethod
    def formulas(self) -> RecurrentFormulas[M]: ...

    @cached_property
    @abstractmethod
    def _focus(self) -> Focus: ...

    @abstractmethod
    def _explain_update(self, phase: Update) -> Explanation: ...

    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Sample():
                parts = [INPUT] if self.model.series else [at_time(INPUT, t) for t in range(len(self._sample.x))]
                return PhaseInfo(
                    tr("Sample"), self._explain_sample, computes=self._any_time(INPUT), subjects=self._inputs(parts)
                )
            case Output():
                return PhaseInfo(
                    tr("Output"),
                    self._explain_output,
                    computes=self._any_time(OUTPUT),
                    uses=[OUTPUT_WEIGHTS, OUTPUT_BIAS],
                    subjects=self._units(OUTPUT, self.model.sizes[2]),
                )
            case Error():
                return PhaseInfo(
                    tr("Error"), self._explain_error, computes=self._any_time(TARGET), subjects=self._units(TARGET, 1)
                )
            case OutputGradient():
                return PhaseInfo(
                    tr("Output gradient term"),
                    self._explain_output_gradient,
                    computes=self._any_time(OUTPUT_DELTA),
                    uses=self._any_time(OUTPUT),
                    subjects=self._units(OUTPUT, self.model.sizes[2]),
                )
            case Review():
                return describe_review(self, phase)
        return PhaseInfo(tr("Update"), self._explain_update, computes=self._parameters, subjects=self._weights())

    # The step so far

    @property
    def _sample(self) -> Sample:
        assert isinstance(self.phases[0], Sample)
        return self.phases[0]

    def batch(self) -> Sequence[int]:
        return self._sample.rows.tolist()

    @property
    def _parameters(self) -> list[Part]:
        return [name for name in self.model.parameters if isinstance(name, Part)]

    # What a phase is about, given what has been clicked

    def _any_time(self, part: Part) -> list[Part]:
        return [part, *(at_time(part, time) for time in range(len(self._sample.x)))]

    @cached_property
    def _clicked(self) -> tuple[Part | None, int | None, tuple[int, ...]]:
        """Return the part that was last clicked, its time step if it has one, and the place in it."""
        sizes = {INPUT: self.model.timetable.width}
        sizes |= dict.fromkeys(self.unit_parts, self.model.units) | dict.fromkeys(OF_OUTPUT_UNITS, self.model.sizes[2])
        pick = self.latest(*self._parameters, *(timed for part in sizes for timed in self._any_time(part)))
        if pick is None:
            return None, None, (0,)
        if pick.part in self._parameters:
            return pick.part, None, self.picked(pick.part, *self.model.parameters[pick.part].shape)
        part = Part(pick.part.kind)
        return part, pick.part.layer - 1 if pick.part.layer else None, self.picked(pick.part, sizes[part])

    @property
    def member(self) -> int:
        """Return the answer in question. In a series, a click on an input or an output chooses its time step."""
        part, time, _ = self._clicked
        chosen = bool(self.view.picks) and self.view.picks[0].part == MEMBER
        if self.model.series and time is not None and part not in self.unit_parts and not chosen:
            return time
        count = len(self._sample.rows)
        last = self.model.series and not isinstance(self.phase, Sample)
        return self.picked(MEMBER, count, default=(count - 1 if last else 0,))[0]

    def _strongest_input(self, time: int) -> int:
        """Return the largest input at this time step, among those of the series itself if there is one."""
        inputs = self._sample.x[time, :, self.formulas.sequence]
        return int(inputs[: len(self.data.outputs) if self.data.clock else None].argmax())

    def _source(self, weights: Part) -> int | None:
        """Return where the clicked weight comes from, if it is one of these."""
        part, _, at = self._clicked
        return at[0] if part == weights else None

    def _members(self) -> range:
        return listed(len(self._sample.rows), 20)

    def _units(self, part: Part, count: int, members: Iterable[int] | None = None) -> Subjects:
        for member in members or self._members():
            for picks in each(part, count):
                yield *picks, Pick(MEMBER, (member,))

    def _hidden_units(self, time: int) -> Subjects:
        return self._units(HIDDEN, self.model.units, [time] if self.model.series else None)

    def _inputs(self, parts: list[Part]) -> Subjects:
        for member in self._members():
            for place in listed(len(parts)):
                yield from self._units(parts[place], self.model.timetable.width, [member])

    def _weights(self) -> Subjects:
        for part in self._parameters:
            yield from each(part, *self.model.parameters[part].shape, most=256)

    # Formulas and sentences

    def _explain_sample(self, phase: Sample) -> Explanation:
        table, time, source = self.model.timetable, self._focus.time, self._focus.input
        features = np.flatnonzero((table.units == source) & (self.model.series | (table.times == time)))
        if not len(features):
            return Explanation((), tr("No training row has this symbol at this time step, so its input is 0."))
        row, formulas = int(phase.rows[self.member]), self.formulas
        value = Var(formulas.names.output(0, source, when(time)), formulas.x[time, source, formulas.sequence])
        given = explain_sample(self.data, row, int(features[0]), value)
        if not self.data.clock:
            return given
        text = Phrase("Values {first} to {last} of the series go in one at a time. The target for each is the next.")
        first, last = self.data.train.numbers[phase.rows[[0, -1]]] - 1
        if first == last:
            text = Phrase("Value {first} of the series goes in. Its target is the next value.")
        return Explanation((*self._differencing(row, source), *given.formulas), tr(text, first=first, last=last))

    def _differencing(self, row: int, source: int) -> tuple[Formula, ...]:
        """Return the line that turns an input's values into a change or a ratio, if it goes in as one."""
        feature, train = self.data.features[source], self.data.train
        lag, ratio = feature.difference
        if not lag:
            return ()
        assert self.data.clock
        number, values = int(train.numbers[row]) - 1, self.data.clock.values[:, source]
        now, earlier = (Var(Name(f"{shown(feature.column)}[{k}]"), values[k - 1]) for k in (number, number - lag))
        return (Formula(Var(Name(feature.name), train.raw[row, source]), now / earlier if ratio else now - earlier),)

    def _explain_output(self, phase: Output) -> Explanation:
        text = Phrase("The output reads the hidden layer only once the sequence has ended.")
        if self.model.series:
            text = Phrase("From the hidden layer at time step {time}, the output guesses what comes next.")
        if self.data.in_time:
            text = Phrase("At each time step, the outputs read the hidden layer of that time.")
        if self.data.features[0].difference.lag:
            text = Phrase("From the hidden layer at time step {time}, the output guesses the next “{learnt}”.")
        lines = self.formulas.top.forward(2, self._focus.output, self._source(OUTPUT_WEIGHTS))
        return Explanation(lines, tr(text, time=self._focus.time + 1, learnt=self.data.features[0].name))

    def _explain_error(self, phase: Error) -> Explanation:
        return Explanation(self.formulas.top.error(), tr("Each answer is compared with its target."))

    def _explain_output_gradient(self, phase: OutputGradient) -> Explanation:
        sentence = tr("The output's gradient term is found just as in a network with no memory.")
        return Explanation(self.formulas.top.output_gradient(self._focus.output), sentence)

    def results(self) -> Mapping[str, Array]:
        if not (self.data.in_time and isinstance(self.phase, Output)) or max(self.model.sizes[1:]) > _MOST_PRINTED:
            return {}
        return {
            tr("Hidden states (a row for each time step)"): self.formulas.states[:, :, 0],
            tr("Outputs (a row for each time step)"): self.formulas.outputs[:, :, 0],
        }
