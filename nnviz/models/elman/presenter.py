"""The Elman network in words."""

from functools import cached_property

from nnviz.core.figures import Figure
from nnviz.core.model import Phase
from nnviz.core.picks import DELTA, HIDDEN, INPUT, Pick
from nnviz.core.presenter import Concern, Explanation, Panel, PhaseInfo
from nnviz.core.text import Phrase, tr
from nnviz.core.why import Why
from nnviz.models.elman import rule
from nnviz.models.elman.diagram import CONTEXT, ElmanDiagram
from nnviz.models.elman.formulas import RECURRING, ElmanFormulas
from nnviz.models.elman.picture import time_scene
from nnviz.models.elman.rule import CONTEXT_WEIGHTS, INPUT_WEIGHTS
from nnviz.models.elman.why import ChainRuleThroughTime
from nnviz.parts.descent.formulas import explain_update
from nnviz.parts.descent.phases import Sample, Update
from nnviz.parts.layers.derivation import CHAIN, deriving, with_chooser
from nnviz.parts.recurrent import panels
from nnviz.parts.recurrent.diagram import Focus, at_time
from nnviz.parts.recurrent.model import OUTPUT_BIAS, OUTPUT_WEIGHTS
from nnviz.parts.recurrent.presenter import OF_OUTPUT_UNITS, RecurrentPresenter

_PARAMETERS = (*RECURRING, OUTPUT_WEIGHTS, OUTPUT_BIAS)


class ElmanPresenter(RecurrentPresenter[rule.Elman]):
    unit_parts = CONTEXT, HIDDEN, DELTA

    def describe(self, phase: Phase) -> PhaseInfo:
        match phase:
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
            case rule.HiddenGradient(t):
                return PhaseInfo(
                    tr("Back t={time}", time=t + 1),
                    self._explain_hidden_gradient,
                    computes=[DELTA, at_time(DELTA, t)],
                    uses=[HIDDEN, at_time(HIDDEN, t), CONTEXT_WEIGHTS, OUTPUT_WEIGHTS],
                    subjects=self._hidden_units(t),
                )
        return super().describe(phase)

    def explain(self) -> Explanation:
        """Return the derivation's lines in place of the usual ones, where it is chosen and has any."""
        derived = self._chain.explain() if deriving(self) else None
        return derived or super().explain()

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        if deriving(self) and pick.part in _PARAMETERS:
            return Concern.USES  # a derivation runs through every phase
        return super().concern(phase, pick)

    @cached_property
    def formulas(self) -> ElmanFormulas:
        return ElmanFormulas(self, self._sample)

    @cached_property
    def _chain(self) -> ChainRuleThroughTime:
        return ChainRuleThroughTime(self, self.formulas, self._followed())

    def why(self) -> Why:
        return self._chain.why()

    @cached_property
    def _focus(self) -> Focus:
        part, clicked_time, at = self._clicked
        time = self.formulas.answered_at
        if isinstance(self.phase, rule.Copy | rule.Hidden | rule.HiddenGradient):
            time = self.phase.time
        elif isinstance(self.phase, Sample) and not self.model.series:
            time = clicked_time or 0

        source = self._strongest_input(time)
        if part in (INPUT, INPUT_WEIGHTS):
            source = at[0]
        hidden = at[-1] if part in (*self.unit_parts, *RECURRING) else 0
        if part == OUTPUT_WEIGHTS or (part == CONTEXT_WEIGHTS and isinstance(self.phase, rule.HiddenGradient)):
            hidden = at[0]
        output = at[-1] if part in (*OF_OUTPUT_UNITS, OUTPUT_WEIGHTS, OUTPUT_BIAS) else 0

        weight = None
        if deriving(self):
            weight = self._followed()
            hidden = weight.at[-1] if weight.part in RECURRING else hidden
        elif part is not None and part in _PARAMETERS:
            weight = Pick(part, at)
        elif isinstance(self.phase, Update):
            weight = Pick(CONTEXT_WEIGHTS, (0, hidden))
        return Focus(time=time, input=source, hidden=hidden, output=output, weight=weight)

    def _followed(self) -> Pick:
        """Return the weight that the chain rule is written out for."""
        pick = self.latest(*_PARAMETERS)
        name = pick.part if pick else CONTEXT_WEIGHTS
        return Pick(name, self.picked(name, *self.model.parameters[name].shape))

    # Formulas and sentences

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

    # Pictures

    def network(self) -> Figure:
        return ElmanDiagram(self, self.formulas, self._focus).figure()

    def panels(self) -> dict[str, Panel]:
        chain = Panel(tr("Chain rule"), lambda: with_chooser(self, self._chain.sheet()))
        loop = Panel(tr("Through time"), lambda: time_scene(ElmanDiagram(self, self.formulas, self._focus)))
        layers = {CONTEXT_WEIGHTS: tr("Context"), INPUT_WEIGHTS: tr("Input"), OUTPUT_WEIGHTS: tr("Output")}
        return (
            panels.offered(self, self.formulas, layers)
            | {"time": loop}
            | ({CHAIN: chain} if not self.model.forward_only else {})
        )
