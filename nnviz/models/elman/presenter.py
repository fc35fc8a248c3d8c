"""The Elman network in words."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Var
from nnviz.core.figures import Figure
from nnviz.core.formula import Formula
from nnviz.core.markup import Name
from nnviz.core.model import Phase
from nnviz.core.picks import DELTA, HIDDEN, INPUT, MEMBER, OUTPUT, TARGET, Part, Pick
from nnviz.core.presenter import Concern, Explanation, Panel, PhaseInfo, Presenter, Subjects, each, listed
from nnviz.core.text import Phrase, shown, tr
from nnviz.core.why import Why
from nnviz.models.elman import panels, rule
from nnviz.models.elman.diagram import CONTEXT, OUTPUT_DELTA, ElmanDiagram, ElmanFocus, at_time
from nnviz.models.elman.formulas import RECURRING, ElmanFormulas
from nnviz.models.elman.picture import time_scene
from nnviz.models.elman.rule import CONTEXT_WEIGHTS, INPUT_WEIGHTS, OUTPUT_BIAS, OUTPUT_WEIGHTS
from nnviz.models.elman.why import ChainRuleThroughTime
from nnviz.parts.descent.formulas import describe_review, explain_update
from nnviz.parts.descent.phases import Error, Review, Sample, Update
from nnviz.parts.layers.derivation import CHAIN, deriving, with_chooser
from nnviz.parts.panels.samples import explain_sample

_MOST_PRINTED = 16  # units of a layer, in a worked solution
_PARAMETERS = (*RECURRING, OUTPUT_WEIGHTS, OUTPUT_BIAS)
_OF_HIDDEN_UNITS, _OF_OUTPUT_UNITS = (CONTEXT, HIDDEN, DELTA), (OUTPUT, TARGET, OUTPUT_DELTA)


class ElmanPresenter(Presenter[rule.Elman]):
    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
            case Sample():
                parts = [INPUT] if self.model.series else [at_time(INPUT, t) for t in range(len(self._sample.x))]
                return PhaseInfo(
                    tr("Sample"), self._explain_sample, computes=self._any_time(INPUT), subjects=self._inputs(parts)
                )
            case rule.Copy(t):
                return PhaseInfo(
                    tr("Copy {time}", time=t + 1),
                    self._explain_copy,
                    computes=[CONTEXT, at_time(CONTEXT, t)],
                    subjects=self._hidden_units(t),
                )
            case rule.Hidden(t):
                return PhaseInfo(
                    tr("Hidden t={time}", time=t + 1),
                    self._explain_hidden,
                    computes=[HIDDEN, at_time(HIDDEN, t)],
                    uses=RECURRING,
                    subjects=self._hidden_units(t),
                )
            case rule.Output():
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
            case rule.OutputGradient():
                return PhaseInfo(
                    tr("Output gradient term"),
                    self._explain_output_gradient,
                    computes=self._any_time(OUTPUT_DELTA),
                    uses=self._any_time(OUTPUT),
                    subjects=self._units(OUTPUT, self.model.sizes[2]),
                )
            case rule.HiddenGradient(t):
                return PhaseInfo(
                    tr("Back t={time}", time=t + 1),
                    self._explain_hidden_gradient,
                    computes=[DELTA, at_time(DELTA, t)],
                    uses=[HIDDEN, at_time(HIDDEN, t), CONTEXT_WEIGHTS, OUTPUT_WEIGHTS],
                    subjects=self._hidden_units(t),
                )
            case Review():
                return describe_review(self, phase)
        return PhaseInfo(tr("Update"), self._explain_update, computes=_PARAMETERS, subjects=self._weights())

    def explain(self) -> Explanation:
        """Return the derivation's lines in place of the usual ones, where it is chosen and has any."""
        derived = self._chain.explain() if deriving(self) else None
        return derived or super().explain()

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if deriving(self) and pick.part in _PARAMETERS:
            return Concern.USES  # a derivation runs through every phase
        return super().concern(phase, pick)

    # The step so far

    @property
    def _sample(self) -> Sample:
        assert isinstance(self.phases[0], Sample)
        return self.phases[0]

    def batch(self) -> Sequence[int]:
        return self._sample.rows.tolist()

    @cached_property
    def formulas(self) -> ElmanFormulas:
        return ElmanFormulas(self, self._sample)

    @cached_property
    def _chain(self) -> ChainRuleThroughTime:
        return ChainRuleThroughTime(self, self.formulas, self._followed())

    def why(self) -> Why:
        return self._chain.why()

    # What a phase is about, given what has been clicked

    def _any_time(self, part: Part) -> list[Part]:
        return [part, *(at_time(part, time) for time in range(len(self._sample.x)))]

    @cached_property
    def _clicked(self) -> tuple[Part | None, int | None, tuple[int, ...]]:
        """Return the part that was last clicked, its time step if it has one, and the place in it."""
        sizes = {INPUT: self.model.timetable.width}
        sizes |= dict.fromkeys(_OF_HIDDEN_UNITS, self.model.units) | dict.fromkeys(
            _OF_OUTPUT_UNITS, self.model.sizes[2]
        )
        pick = self.latest(*_PARAMETERS, *(timed for part in sizes for timed in self._any_time(part)))
        if pick is None:
            return None, None, (0,)
        if pick.part in _PARAMETERS:
            return pick.part, None, self.picked(pick.part, *self.model.parameters[pick.part].shape)
        part = Part(pick.part.kind)
        return part, pick.part.layer - 1 if pick.part.layer else None, self.picked(pick.part, sizes[part])

    @property
    def member(self) -> int:
        """Return the answer in question. In a series, a click on an input or an output chooses its time step."""
        part, time, _ = self._clicked
        chosen = bool(self.view.picks) and self.view.picks[0].part == MEMBER
        if self.model.series and time is not None and part not in _OF_HIDDEN_UNITS and not chosen:
            return time
        count = len(self._sample.rows)
        last = self.model.series and not isinstance(self.phase, Sample)
        return self.picked(MEMBER, count, default=(count - 1 if last else 0,))[0]

    @cached_property
    def _focus(self) -> ElmanFocus:
        part, clicked_time, at = self._clicked
        time = self.formulas.answered_at
        if isinstance(self.phase, rule.Copy | rule.Hidden | rule.HiddenGradient):
            time = self.phase.time
        elif isinstance(self.phase, Sample) and not self.model.series:
            time = clicked_time or 0

        inputs = self._sample.x[time, :, self.formulas.sequence]
        source = int(inputs[: len(self.data.outputs) if self.data.clock else None].argmax())  # not another column
        if part in (INPUT, INPUT_WEIGHTS):
            source = at[0]
        hidden = at[-1] if part in (*_OF_HIDDEN_UNITS, *RECURRING) else 0
        if part == OUTPUT_WEIGHTS or (part == CONTEXT_WEIGHTS and isinstance(self.phase, rule.HiddenGradient)):
            hidden = at[0]
        output = at[-1] if part in (*_OF_OUTPUT_UNITS, OUTPUT_WEIGHTS, OUTPUT_BIAS) else 0

        weight = None
        if deriving(self):
            weight = self._followed()
            hidden = weight.at[-1] if weight.part in RECURRING else hidden
        elif part is not None and part in _PARAMETERS:
            weight = Pick(part, at)
        elif isinstance(self.phase, Update):
            weight = Pick(CONTEXT_WEIGHTS, (0, hidden))
        return ElmanFocus(time=time, input=source, hidden=hidden, output=output, weight=weight)

    def _followed(self) -> Pick:
        """Return the weight that the chain rule is written out for."""
        pick = self.latest(*_PARAMETERS)
        name = pick.part if pick else CONTEXT_WEIGHTS
        return Pick(name, self.picked(name, *self.model.parameters[name].shape))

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
        for part in _PARAMETERS:
            yield from each(part, *self.model.parameters[part].shape, most=256)

    # Formulas and sentences

    def _explain_sample(self, phase: Sample) -> Explanation:
        table, time, source = self.model.timetable, self._focus.time, self._focus.input
        features = np.flatnonzero((table.units == source) & (self.model.series | (table.times == time)))
        if not len(features):
            return Explanation((), tr("No training row has this symbol at this time step, so its input is 0."))
        row, value = int(phase.rows[self.member]), self.formulas.signal(INPUT_WEIGHTS, time, source)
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

    def _explain_copy(self, phase: rule.Copy) -> Explanation:
        fresh = phase.time == 0 and not self.model.continues(self.step)
        sentence = tr("Each context unit takes a plain copy of its hidden unit. This is all the memory there is.")
        if fresh:
            sentence = tr("Nothing has come before, so the context starts at zero.")
        if fresh and self.model.start.any():
            sentence = tr("Nothing has come before, so the context starts at the values given.")
        return Explanation(self.formulas.copy(phase.time, self._focus.hidden, fresh), sentence)

    def _explain_hidden(self, phase: rule.Hidden) -> Explanation:
        unit = self._focus.hidden
        lines = self.formulas.forward(phase.time, unit, self._source(INPUT_WEIGHTS), self._source(CONTEXT_WEIGHTS))
        text = Phrase("Hidden unit {unit} adds r, what the context recalls, to the input of time step {time}.")
        return Explanation(lines, tr(text, unit=unit + 1, time=phase.time + 1))

    def _explain_output(self, phase: rule.Output) -> Explanation:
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

    def _explain_output_gradient(self, phase: rule.OutputGradient) -> Explanation:
        sentence = tr("The output's gradient term is found just as in a network with no memory.")
        return Explanation(self.formulas.top.output_gradient(self._focus.output), sentence)

    def _explain_hidden_gradient(self, phase: rule.HiddenGradient) -> Explanation:
        if not self.model.through_time:
            sentence = tr("Under Elman's rule a hidden unit answers only for the output of its own time step.")
        elif not self.formulas.returns(phase.time):
            sentence = tr("This is the last time step, so its error comes from the output alone.")
        else:
            sentence = tr(
                "Error q comes back from time step {later} through the context weights, and is scaled by the unit's "
                "slope. That happens again at every step back.",
                later=phase.time + 2,
            )
        return Explanation(self.formulas.backward(phase.time, self._focus.hidden), sentence)

    def _explain_update(self, phase: Update) -> Explanation:
        assert self._focus.weight
        return explain_update(self, phase, self.formulas.with_gradient(*self._focus.weight))

    def results(self) -> Mapping[str, Array]:
        if not (self.data.in_time and isinstance(self.phase, rule.Output)) or max(self.model.sizes[1:]) > _MOST_PRINTED:
            return {}
        return {
            tr("Hidden states (a row for each time step)"): self.formulas.states[:, :, 0],
            tr("Outputs (a row for each time step)"): self.formulas.outputs[:, :, 0],
        }

    # Pictures

    def network(self) -> Figure:
        return ElmanDiagram(self, self.formulas, self._focus).figure()

    def panels(self) -> dict[str, Panel]:
        chain = Panel(tr("Chain rule"), lambda: with_chooser(self, self._chain.sheet()))
        loop = Panel(tr("Through time"), lambda: time_scene(ElmanDiagram(self, self.formulas, self._focus)))
        return (
            panels.offered(self, self.formulas)
            | {"time": loop}
            | ({CHAIN: chain} if not self.model.forward_only else {})
        )
