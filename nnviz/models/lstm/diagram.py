"""One time step of the gated layer on the canvas, with every weight."""

from dataclasses import dataclass, replace

import numpy as np

from nnviz.core.figures import Group, Links, Network, Quantity, Scale
from nnviz.core.markup import Name
from nnviz.core.picks import Part
from nnviz.core.text import tr
from nnviz.models.lstm import rule
from nnviz.models.lstm.formulas import EARLIER, PARTS, TITLES, LstmFormulas
from nnviz.parts.descent.phases import Update
from nnviz.parts.panels.groups import resizers
from nnviz.parts.recurrent.diagram import RecurrentDiagram, at_time
from nnviz.parts.recurrent.model import MOST_UNITS, OUTPUT_WEIGHTS, Output

SIGNED = Scale(-1.0, 0.0, 1.0)


@dataclass
class CellDiagram(RecurrentDiagram):
    formulas: LstmFormulas
    gate: str  # the one in question

    def phase_of(self, name: str) -> type[rule.InTime]:
        """Return the kind of phase that computes a value."""
        if name == "g" and not self.formulas.is_lstm:
            return rule.Candidate
        others = {"c": rule.Memory, "h": rule.Hidden, "δc": rule.StateGradient, "δh": rule.StateGradient}
        return others.get(name, rule.Gates)

    def is_known(self, name: str, time: int) -> bool:
        return time < 0 or (self.phase_of(name), time) in self.formulas.reached

    def known(self, name: str, time: int) -> Quantity | None:
        """Return a value of every unit, once the step has computed it."""
        return self.formulas.quantity(name, time) if self.is_known(name, time) else None

    def in_question(self, name: str) -> bool:
        """Return whether the formulas of the phase are about this value."""
        if name in self.formulas.gates:
            return name == self.gate and isinstance(self.presenter.phase, self.phase_of(name) | rule.GateGradient)
        return isinstance(self.presenter.phase, self.phase_of(name))

    def layer(self, name: str, column: int) -> Group:
        """Return a gate or a state of every unit, at the time step in question."""
        time, value = self.focus.time, self.known(name, self.focus.time)
        return Group(
            at_time(PARTS[name], time),
            tr(TITLES[name]),
            self.formulas.model.units,
            column=column,
            stands_for=PARTS[name],
            value=value,
            scale=Scale.signed(np.append(value.values, 1)) if value else SIGNED,
            notes=(self._bias(rule.parameters_of(name)[2]),) if name in self.formulas.gates else (),
            focus=self.focus.hidden if self.in_question(name) else None,
        )

    def _links(self, name: Part, source: Group, target: Group, now: bool) -> Links:
        model, phase, weight = self.formulas.model, self.presenter.phase, self.focus.weight
        links = Links(source.part, target.part, self.formulas.matrix(name), frozen=model.frozen.get(name))
        if weight and weight.part == name:
            links = replace(links, focus=(weight.at[0], weight.at[1]))
        if isinstance(phase, Update):
            return replace(links, flow="update", signal=model.views(phase.change)[name].copy())
        if not (now and source.value):
            return links
        signals = source.value.values
        if isinstance(phase, rule.Candidate) and source.part == EARLIER:
            signals = signals * self.formulas.values("r", phase.time)
        return replace(links, flow="forward", signal=links.weights.values * signals[:, None])

    def figure(self) -> Network:
        formulas, time, units = self.formulas, self.focus.time, self.formulas.model.units
        inputs, gates = self.input(time, 0), {gate: self.layer(gate, 1) for gate in formulas.gates}
        before = self.known("h", time - 1)
        earlier = Group(EARLIER, tr("h before"), units, column=0, value=before and replace(before, part=EARLIER))
        states = {name: self.layer(name, column) for column, name in enumerate("ch" if formulas.is_lstm else "h", 2)}
        states["h"] = replace(states["h"], **resizers(units, (1, MOST_UNITS), "hidden"))
        output = self.output(time, 2 + len(states))
        links = [self._links(OUTPUT_WEIGHTS, states["h"], output, self.is_now(Output, time))]
        for gate, group in gates.items():
            sources = zip(rule.parameters_of(gate), (inputs, earlier), strict=False)
            now = self.is_now(self.phase_of(gate), time)
            links += [self._links(name, source, group, now) for name, source in sources]
        groups, fixed = gates | states, Quantity(lambda *_: Name(tr("no weight")), np.eye(units))
        for source, target in ("fc", "ic", "gc", "ch", "oh") if formulas.is_lstm else ("zh", "gh"):
            links.append(Links(groups[source].part, groups[target].part, fixed, present=fixed.values > 0))
        note = tr("Time step {time}. Gates multiply; the picture “Cell and gates” shows how.", time=time + 1)
        return Network((inputs, earlier, *groups.values(), output), tuple(links), note=note)
