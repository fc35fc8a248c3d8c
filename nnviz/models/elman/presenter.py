"""The Elman network in words."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from nnviz.core.figures import Figure
from nnviz.core.model import Phase
from nnviz.core.picks import Pick
from nnviz.core.presenter import Concern, Explanation, Panel, Presenter, listed, listed_entries
from nnviz.core.text import Phrase, tr
from nnviz.legacy.descent import Review, explain_review, explain_update, review_title
from nnviz.legacy.layers.derivation import CHAIN, deriving, with_chooser
from nnviz.legacy.layers.names import Notation
from nnviz.models.elman import panels
from nnviz.models.elman.chain_rule import RECURRING, ThroughTime
from nnviz.models.elman.diagram import Diagram, Focus
from nnviz.models.elman.rule import (
    Copy,
    Elman,
    Error,
    Hidden,
    HiddenGradient,
    Output,
    OutputGradient,
    Sample,
    Update,
)
from nnviz.models.elman.working import Working
from nnviz.parts.panels.samples import explain_sample

_TITLES = {
    Sample: Phrase("Sample"),
    Copy: Phrase("Copy {time}"),
    Hidden: Phrase("Hidden t={time}"),
    Output: Phrase("Output"),
    Error: Phrase("Error"),
    OutputGradient: Phrase("Output gradient term"),
    HiddenGradient: Phrase("Back t={time}"),
    Update: Phrase("Update"),
}
_COMPUTES = {
    "input": Sample,
    "context": Copy,
    "hidden": Hidden,
    "output": Output,
    "target": Error,
    "miss": OutputGradient,
    "delta": HiddenGradient,
}
_USES = {
    Hidden: ("weights_1", "context_weights", "bias_1"),
    Output: ("weights_2", "bias_2"),
    OutputGradient: ("output",),
    HiddenGradient: ("hidden", "context_weights", "weights_2"),
}


def _parted(pick: Pick) -> tuple[str, int | None]:
    """The part "hidden@3" is the hidden layer at time step 3, from 0."""
    found = re.fullmatch(r"(.*)@(\d+)", pick.part)
    return (found[1], int(found[2])) if found else (pick.part, None)


class ElmanPresenter(Presenter[Elman]):
    """Parts that can be picked: the parameters, and each key of `_COMPUTES` with "@" and a time step."""

    @property
    def _sample(self) -> Sample:
        assert isinstance(self.phases[0], Sample)
        return self.phases[0]

    @cached_property
    def _pick(self) -> tuple[str, int | None, tuple[int, ...]]:
        """The latest part, time step and place that this network has."""
        inputs, (_, hidden, outputs) = self.model.timetable.width, self.model.sizes
        shapes = {name: values.shape for name, values in self.model.parameters.items()} | {"input": (inputs,)}
        shapes |= dict.fromkeys(("context", "hidden", "delta"), (hidden,))
        shapes |= dict.fromkeys(("output", "target", "miss"), (outputs,))
        for pick in self.view.picks:
            part, time = _parted(pick)
            if part in shapes and (time or 0) < self._sample.net.length:
                return part, time, self.picked(pick.part, *shapes[part])
        return "", None, (0,)

    @property
    def member(self) -> int:
        part, time, _ = self._pick
        chosen = self.view.picks and self.view.picks[0].part == "member"
        if self.model.series and time is not None and not chosen and part in ("input", "output", "target", "miss"):
            return time
        count = len(self._sample.rows)
        last = self.model.series and not isinstance(self.phase, Sample)
        return self.picked("member", count, default=(count - 1 if last else 0,))[0]

    @cached_property
    def working(self) -> Working:
        return Working(
            self.model, self._sample.net, self.member, Notation(self.view.notation == "zhou", 2), self.before
        )

    def batch(self) -> Sequence[int]:
        return self._sample.rows.tolist()

    def title(self, phase: Phase) -> str:
        if isinstance(phase, Review):
            return review_title(phase)
        return tr(_TITLES[type(phase)], time=getattr(phase, "time", 0) + 1)

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        part, time = _parted(pick)
        if deriving(self) and part in self.model.parameters:
            return Concern.USES  # a derivation runs through every phase
        if time is not None and getattr(phase, "time", time) != time:
            return Concern.NONE
        if type(phase) is (Update if part in self.model.parameters else _COMPUTES.get(part)):
            return Concern.COMPUTES
        return Concern.USES if part in _USES.get(type(phase), ()) else Concern.NONE

    @cached_property
    def _focus(self) -> Focus:
        part, picked_time, at = self._pick
        backward = isinstance(self.phase, HiddenGradient)
        time = getattr(self.phase, "time", self.working.answered_at)
        if isinstance(self.phase, Sample) and not self.model.series:
            time = picked_time or 0
        hidden = 0
        if part in ("context", "hidden", "delta", "bias_1", "weights_1", "context_weights", "weights_2"):
            hidden = at[0] if part == "weights_2" or (backward and part == "context_weights") else at[-1]
        output = at[-1] if part in ("output", "target", "miss", "bias_2", "weights_2") else 0
        source = (
            at[0] if part in ("input", "weights_1") else int(self._sample.net.inputs[time, self.working.lane].argmax())
        )
        weight = (part, at) if part in self.model.parameters else None
        if weight is None and isinstance(self.phase, Update):
            weight = "context_weights", (0, hidden)
        if deriving(self):
            weight = name, at = self._followed
            hidden = at[-1] if name in RECURRING else hidden
        return Focus(time, source, hidden, output, weight)

    @property
    def _followed(self) -> tuple[str, tuple[int, ...]]:
        """The weight that the chain rule is written out for."""
        name = pick.part if (pick := self.latest(*self.model.parameters)) else "context_weights"
        return name, self.picked(name, *self.model.parameters[name].shape)

    @cached_property
    def _chain(self) -> ThroughTime:
        return ThroughTime(self, self.working, *self._followed)

    def _source(self, name: str) -> int | None:
        part, _, at = self._pick
        return at[0] if part == name else None

    def explain(self) -> Explanation:
        if deriving(self) and (derived := self._chain.explain()):
            return derived
        working, (time, source, hidden, output, weight) = self.working, self._focus
        match self.phase:
            case Sample():
                return self._explain_sample(time, source)
            case Copy() if time == 0 and not (self.model.series and self.step % self.model.steps_per_epoch):
                sentence = tr("Nothing has come before, so the context starts at zero.")
                return Explanation(working.copy(time, hidden, fresh=True), sentence)
            case Copy():
                sentence = tr(
                    "Each context unit takes a plain copy of its hidden unit. This is all the memory there is."
                )
                return Explanation(working.copy(time, hidden, fresh=False), sentence)
            case Hidden():
                lines = working.forward(time, hidden, self._source("weights_1"), self._source("context_weights"))
                text = Phrase("Hidden unit {unit} adds r, what the context recalls, to the input of time step {time}.")
                return Explanation(lines, tr(text, unit=hidden + 1, time=time + 1))
            case Output():
                text = Phrase("The output reads the hidden layer only once the sequence has ended.")
                if self.model.series:
                    text = Phrase("From the hidden layer at time step {time}, the output guesses what comes next.")
                return Explanation(working.top.forward(2, output, self._source("weights_2")), tr(text, time=time + 1))
            case Error():
                return Explanation(working.top.error(), tr("Each answer is compared with its target."))
            case OutputGradient():
                sentence = tr("The output's gradient term is found just as in a network with no memory.")
                return Explanation(working.top.output_gradient(output), sentence)
            case HiddenGradient():
                return Explanation(working.backward(time, hidden), self._say_backward(time))
            case Review():
                return explain_review(self, self.phase)
        assert weight
        return explain_update(self, working.learner(*weight))

    def _explain_sample(self, time: int, source: int) -> Explanation:
        table, row = self.model.timetable, int(self._sample.rows[self.member])
        features = np.flatnonzero((table.units == source) & (self.model.series | (table.times == time)))
        if not len(features):
            return Explanation((), tr("No training row has this symbol at this time step, so its input is 0."))
        given = explain_sample(self.data, row, int(features[0]), self.working.input(time, source))
        if not self.model.series:
            return given
        text = Phrase("Values {first} to {last} of the series go in one at a time. The target for each is the next.")
        first, last = self.data.train.numbers[self._sample.rows[[0, -1]]] - 1
        if first == last:
            text = Phrase("Value {first} of the series goes in. Its target is the next value.")
        return Explanation(given.formulas, tr(text, first=first, last=last))

    def _say_backward(self, time: int) -> str:
        if not self.model.through_time:
            return tr("Under Elman's rule a hidden unit answers only for the output of its own time step.")
        if not self.working.returns(time):
            return tr("This is the last time step, so its error comes from the output alone.")
        return tr(
            "Error q comes back from time step {later} through the context weights, and is scaled by the unit's "
            "slope. That happens again at every step back.",
            later=time + 2,
        )

    def subjects(self) -> Iterable[tuple[Pick, ...]]:
        net, (_, hidden, outputs) = self._sample.net, self.model.sizes
        members, picks = listed(len(self._sample.rows), 20), [Pick("target", (0,))]
        match self.phase:
            case Sample():
                parts = ["input"] if self.model.series else [f"input@{time}" for time in listed(net.length)]
                picks = [Pick(part, (unit,)) for part in parts for unit in listed(self.model.timetable.width)]
            case Copy(time) | Hidden(time) | HiddenGradient(time):
                picks = [Pick("hidden", (unit,)) for unit in listed(hidden)]
                members = range(time, time + 1) if self.model.series else members
            case Output() | OutputGradient():
                picks = [Pick("output", (unit,)) for unit in listed(outputs)]
            case Update():
                return [(pick,) for pick in listed_entries(self.model.parameters, most=256)]
            case Review():
                return [()]
        return [(pick, Pick("member", (member,))) for member in members for pick in picks]

    def network(self) -> Figure:
        return Diagram(self, self.working, self._focus).figure()

    def panels(self) -> dict[str, Panel]:
        chain = Panel(tr("Chain rule"), lambda: with_chooser(self, self._chain.sheet()))
        return panels.offered(self, self.working) | {CHAIN: chain}
