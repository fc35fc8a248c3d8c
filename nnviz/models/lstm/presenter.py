"""Gated cells in words."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure
from nnviz.core.model import Phase
from nnviz.core.notation import Notation
from nnviz.core.picks import DELTA, HIDDEN, INPUT, Part, Pick
from nnviz.core.presenter import Explanation, Panel, PhaseInfo, Subjects
from nnviz.core.text import Phrase, tr
from nnviz.models.lstm import rule
from nnviz.models.lstm.diagram import CellDiagram
from nnviz.models.lstm.formulas import CELL, EARLIER, GATES, NOTATION, PARTS, TITLES, LstmFormulas, UnitEquations
from nnviz.models.lstm.picture import CellPicture, memories
from nnviz.models.lstm.rule import parameters_of
from nnviz.parts.descent.formulas import explain_update
from nnviz.parts.descent.phases import Sample, Update
from nnviz.parts.recurrent import panels
from nnviz.parts.recurrent.diagram import Focus, at_time
from nnviz.parts.recurrent.model import OUTPUT_BIAS, OUTPUT_WEIGHTS
from nnviz.parts.recurrent.presenter import OF_OUTPUT_UNITS, RecurrentPresenter

_JOBS = {
    "f": Phrase("The forget gate f is the share of the cell state that is kept."),
    "i": Phrase("The input gate i is the share of the candidate that is written into the cell state."),
    "o": Phrase("The output gate o is the share of tanh c that the unit shows."),
    "z": Phrase("The update gate z is the share of the hidden state that is kept."),
    "r": Phrase("The reset gate r is the share of this unit's hidden state that the candidates may read."),
    "g": Phrase("The candidate g is what the unit offers to its memory: a number from −1 to 1."),
}


class LstmPresenter(RecurrentPresenter[rule.Lstm]):
    unit_parts = HIDDEN, EARLIER, CELL, DELTA, *GATES.values()

    def describe(self, phase: Phase) -> PhaseInfo:
        if not isinstance(phase, rule.InTime):
            return super().describe(phase)
        t, gates, units = phase.time, self.model.cell.gates, self._hidden_units(phase.time)

        def now(*names: str) -> list[Part]:
            return [part for name in names for part in (PARTS[name], at_time(PARTS[name], t))]

        def weights(gates: str) -> list[Part]:
            return [part for gate in gates for part in parameters_of(gate)]

        match phase:
            case rule.Gates():
                return PhaseInfo(
                    tr("Gates t={time}", time=t + 1),
                    self._explain_gates,
                    computes=now(*self.first_gates),
                    uses=weights(self.first_gates),
                    subjects=self._gates(self.first_gates, t),
                )
            case rule.Candidate():
                title = tr("Candidate t={time}", time=t + 1)
                return PhaseInfo(title, self._explain_candidate, computes=now("g"), uses=weights("g"), subjects=units)
            case rule.Memory():
                title = tr("Cell t={time}", time=t + 1)
                return PhaseInfo(title, self._explain_memory, computes=now("c"), subjects=units)
            case rule.Hidden():
                title = tr("Hidden t={time}", time=t + 1)
                return PhaseInfo(title, self._explain_hidden, computes=now("h"), subjects=units)
            case rule.StateGradient():
                title, states = tr("Back t={time}", time=t + 1), now("h", self.model.cell.memory)
                return PhaseInfo(title, self._explain_state_gradient, computes=now("δh"), uses=states, subjects=units)
        title, order = tr("Gates back t={time}", time=t + 1), gates.replace("rg", "gr")  # δr needs δg
        return PhaseInfo(title, self._explain_gate_gradient, uses=now(*gates), subjects=self._gates(order, t))

    @property
    def notation(self) -> Notation:
        return NOTATION

    @cached_property
    def formulas(self) -> LstmFormulas:
        return LstmFormulas(self, self._sample)

    @property
    def first_gates(self) -> str:
        """The letters of what the phase `Gates` computes."""
        return "fiog" if self.model.cell is rule.LstmCell else "zr"

    # What a phase is about, given what has been clicked

    def _gates(self, gates: str, time: int) -> Subjects:
        for gate in gates:
            yield from self._units(GATES[gate], self.model.units, [time] if self.model.series else None)

    @cached_property
    def gate(self) -> str:
        """The gate in question: the one that was clicked, or else the one that keeps the memory."""
        part, gates = self._clicked[0], self.model.cell.gates
        if isinstance(self.phase, rule.Candidate):
            return "g"
        offered = self.first_gates if isinstance(self.phase, rule.Gates) else gates
        return next((gate for gate in offered if part in (GATES[gate], *parameters_of(gate))), gates[0])

    @cached_property
    def _focus(self) -> Focus:
        part, clicked_time, at = self._clicked
        time, owners = self.formulas.answered_at, self.formulas.owners
        if isinstance(self.phase, rule.InTime):
            time = self.phase.time
        elif isinstance(self.phase, Sample) and not self.model.series:
            time = clicked_time or 0
        source = self._strongest_input(time)
        if part == INPUT or (part in owners and owners[part][0] == "W"):
            source = at[0]
        usual = int(np.square(self.before[OUTPUT_WEIGHTS]).sum(1).argmax())  # the unit that the outputs heed most
        hidden = at[-1] if part in (*self.unit_parts, *owners) else at[0] if part == OUTPUT_WEIGHTS else usual
        output = at[-1] if part in (*OF_OUTPUT_UNITS, OUTPUT_WEIGHTS, OUTPUT_BIAS) else 0
        weight = Pick(part, at) if part is not None and part in self._parameters else None
        if weight is None and isinstance(self.phase, Update):
            weight = Pick(parameters_of(self.gate)[0], (source, hidden))
        return Focus(time=time, input=source, hidden=hidden, output=output, weight=weight)

    @property
    def followed(self) -> Pick | None:
        """The weight in question. An update always has one."""
        return self._focus.weight

    @cached_property
    def equations(self) -> UnitEquations:
        """The equations of the unit in question."""
        weight = self.followed
        return UnitEquations(self.formulas, self._focus.hidden, (weight.part, weight.at[0]) if weight else None)

    # Formulas and sentences

    def _explain_gates(self, phase: rule.Gates) -> Explanation:
        return Explanation(tuple(self.equations.gate(self.gate, phase.time)), tr(_JOBS[self.gate]))

    def _explain_candidate(self, phase: rule.Candidate) -> Explanation:
        sentence = tr("The candidate g reads the input, and as much of the hidden state as the reset gates let by.")
        return Explanation(tuple(self.equations.gate("g", phase.time)), sentence)

    def _explain_memory(self, phase: rule.Memory) -> Explanation:
        sentence = tr("The cell state keeps the share f of itself, and adds the share i of the candidate.")
        return Explanation(tuple(self.equations.memory(phase.time)), sentence)

    def _explain_hidden(self, phase: rule.Hidden) -> Explanation:
        text = Phrase("The hidden state keeps the share z of itself, and takes the rest from the candidate.")
        if self.formulas.is_lstm:
            text = Phrase("The output gate decides how much of the cell state the rest of the network sees.")
        return Explanation(tuple(self.equations.hidden(phase.time)), tr(text))

    def say_back(self, time: int) -> str:
        """Return the sentence for the error that reaches the states of a time step."""
        if time == self.formulas.length - 1:
            return tr("This is the last time step, so its error comes from the output alone.")
        if self.formulas.is_lstm:
            return tr("From one cell state to the one before, the error is multiplied by the forget gate alone.")
        return tr("Of the paths back from the next time step, one is multiplied by the update gate alone.")

    def _explain_state_gradient(self, phase: rule.StateGradient) -> Explanation:
        return Explanation(tuple(self.equations.state_gradient(phase.time)), self.say_back(phase.time))

    def say_gate_back(self) -> str:
        """Return the sentence for the gradient term of the gate in question."""
        text = Phrase("The gradient term of the {gate} is the error at its product × the other factor × its own slope.")
        if self.gate == "z":
            text = Phrase(
                "The {gate} trades the candidate for the old state, so its gradient term has their difference."
            )
        return tr(text, gate=tr(TITLES[self.gate]))

    def _explain_gate_gradient(self, phase: rule.GateGradient) -> Explanation:
        return Explanation(tuple(self.equations.gate_gradient(self.gate, phase.time)), self.say_gate_back())

    def _explain_update(self, phase: Update) -> Explanation:
        assert self.followed
        return explain_update(self, phase, self.formulas.with_gradient(*self.followed))

    def results(self) -> Mapping[str, Array]:
        results = super().results()
        if not (results and self.formulas.is_lstm):
            return results
        return {tr("Cell states (a row for each time step)"): self.formulas.arrays["c"][:, :, 0].copy(), **results}

    # Pictures

    def _diagram(self) -> CellDiagram:
        return CellDiagram(self, self.formulas, self._focus, self.gate)

    def network(self) -> Figure:
        return self._diagram().figure()

    def panels(self) -> dict[str, Panel]:
        owners = self.formulas.owners.items()
        layers = {part: f"{tr(TITLES[gate])} · {letter}" for part, (letter, gate) in owners if letter != "b"}
        cell = Panel(tr("Cell and gates"), lambda: CellPicture(self._diagram()).scene())
        curves = Panel(tr("Memories"), lambda: memories(self._diagram()))
        return panels.offered(self, self.formulas, layers | {OUTPUT_WEIGHTS: tr("Output")}) | {
            "cell": cell,
            "memories": curves,
        }
