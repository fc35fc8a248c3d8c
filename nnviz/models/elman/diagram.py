"""The Elman network on the canvas: folded, with its context units, or unrolled in time."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Chooser, Group, Links, Network, Quantity, Scale
from nnviz.core.markup import Name
from nnviz.core.picks import DELTA, HIDDEN, Part
from nnviz.core.presenter import NETWORK, Presenter
from nnviz.core.text import tr
from nnviz.models.elman import rule
from nnviz.models.elman.formulas import ElmanFormulas
from nnviz.models.elman.rule import CONTEXT_WEIGHTS, HIDDEN_BIAS, INPUT_WEIGHTS
from nnviz.parts.descent.phases import Update
from nnviz.parts.panels.groups import resizers
from nnviz.parts.recurrent.diagram import RecurrentDiagram, at_time
from nnviz.parts.recurrent.formulas import when
from nnviz.parts.recurrent.model import MOST_UNITS, OUTPUT_WEIGHTS, Output

CONTEXT = Part("context")
_UNROLLED = 4  # time steps in view


@dataclass
class ElmanDiagram(RecurrentDiagram):
    presenter: Presenter[rule.Elman]
    formulas: ElmanFormulas

    def figure(self) -> Network:
        """Draw the network in the chosen way."""
        chooser = self.chooser(roomy=self.presenter.view.stage == NETWORK)
        return replace(self._folded() if chooser.current == "folded" else self._unrolled(), choosers=(chooser,))

    def chooser(self, roomy: bool = True) -> Chooser:
        """Return the menu that folds or unrolls the network."""
        options = {"folded": tr("Folded"), "unrolled": tr("Unrolled")}
        usual = "unrolled" if roomy and not self.presenter.data.clock else "folded"
        return self.presenter.chooser("canvas", tr("Show"), options, usual)

    def _reached(self, kind: type[rule.Copy | rule.Hidden], time: int) -> bool:
        latest = self.presenter.passed(kind)
        return latest is not None and latest.time >= time

    def _signals(self, part: Part, time: int, weights: Part) -> Quantity:
        """Return the values of a part, which are what these weights multiply."""
        symbol = partial(self.formulas.signal_symbol, weights, sample=when(time))
        return self._quantity(part, time, symbol, self.formulas.signals[weights])

    def _with_state(self, group: Group, state: Quantity) -> Group:
        bounds = self.presenter.model.f.bounds
        return replace(group, value=state, scale=Scale.between(*bounds) if bounds else Scale.signed(state.values))

    def hidden(self, time: int, column: int) -> Group:
        part, size = at_time(HIDDEN, time), self.presenter.model.units
        group = Group(part, tr("Hidden"), size, column=column, detail=f"t={time + 1}", stands_for=HIDDEN)
        if self._reached(rule.Hidden, time):
            group = self._with_state(group, self._signals(HIDDEN, time, OUTPUT_WEIGHTS))
        notes = [self._bias(HIDDEN_BIAS)]
        if (back := self.presenter.passed(rule.HiddenGradient)) and back.time <= time:
            symbol = partial(self.formulas.names.delta, 1, sample=when(time))
            notes.append(self._quantity(DELTA, time, symbol, self.formulas.delta_sign * self.formulas.deltas))
        now = self.is_now(rule.Hidden, time) or self.is_now(rule.HiddenGradient, time)
        return replace(group, notes=tuple(notes), focus=self.focus.hidden if now else None)

    def hidden_before(self, time: int, values: Array) -> Group:
        """Return the hidden layer while it still holds these values of the time step before."""
        symbol = partial(self.formulas.names.output, 1, sample=when(time - 1))
        earlier = Quantity(symbol, values.copy(), part=at_time(CONTEXT, time))
        return replace(self._with_state(self.hidden(time, 1), earlier), detail=f"t={time}")

    def context(self, time: int) -> Group:
        copies = self._signals(CONTEXT, time, CONTEXT_WEIGHTS)
        focus = self.focus.hidden if self.is_now(rule.Copy, time) else None
        group = Group(copies.part, tr("Context"), self.presenter.model.units, column=0, focus=focus)
        return self._with_state(group, copies) if self._reached(rule.Copy, time) else group

    def _links(self, name: Part, source: Group, target: Group, time: int) -> Links:
        """Return the links of one weight matrix, as used at this time step."""
        model, formulas, sequence = self.presenter.model, self.formulas, self.formulas.sequence
        quantity = formulas.matrix(name)
        weights = quantity.values
        links = Links(source.part, target.part, quantity, frozen=model.frozen.get(name))
        if self.focus.weight and self.focus.weight.part == name and time == self.focus.time:
            links = replace(links, focus=(self.focus.weight.at[0], self.focus.weight.at[1]))
        if isinstance(self.presenter.phase, Update):
            return replace(links, flow="update", signal=model.views(self.presenter.phase.change)[name].copy())
        if self.is_now(Output if name == OUTPUT_WEIGHTS else rule.Hidden, time):
            return replace(links, flow="forward", signal=weights * formulas.signals[name][time, :, sequence, None])
        if name == OUTPUT_WEIGHTS and self.is_now(rule.HiddenGradient, time) and formulas.has_target(time):
            return replace(
                links, flow="error", signal=formulas.delta_sign * weights * formulas.output_deltas[time, :, sequence]
            )
        if name == CONTEXT_WEIGHTS and self.is_now(rule.HiddenGradient, time - 1) and formulas.returns(time - 1):
            return replace(
                links, flow="error", signal=formulas.delta_sign * weights * formulas.deltas[time, :, sequence]
            )
        return links

    def _folded(self) -> Network:
        """Draw the time step in question, with its context units."""
        time, count, phase = self.focus.time, self.presenter.model.units, self.presenter.phase
        inputs, hidden, output = self.input(time, 0), self.hidden(time, 1), self.output(time, 2)
        context = self.context(time)
        # Error returns over the context weights as they are used at the next time step.
        used_at = time + 1 if isinstance(phase, rule.HiddenGradient) else time
        links = [
            self._links(INPUT_WEIGHTS, inputs, hidden, time),
            self._links(CONTEXT_WEIGHTS, context, hidden, used_at),
            self._links(OUTPUT_WEIGHTS, hidden, output, time),
        ]
        if isinstance(phase, rule.Copy):  # the hidden layer still holds the time step before
            hidden, ones = (
                self.hidden_before(time, self.formulas.contexts[time, :, self.formulas.sequence]),
                np.eye(count),
            )
            fixed, signal = (
                Quantity(lambda *_: Name(tr("copy")), ones),
                np.diag(phase.context[:, self.formulas.sequence]),
            )
            links[1] = Links(hidden.part, context.part, fixed, present=ones > 0, flow="forward", signal=signal)
        hidden = replace(hidden, **resizers(count, (1, MOST_UNITS), "hidden"))
        return Network((inputs, context, hidden, output), tuple(links))

    def _unrolled(self) -> Network:
        """Draw a few time steps round the one in question. Time runs from left to right."""
        length = self.formulas.length
        first = max(min(self.focus.time - _UNROLLED // 2, length - _UNROLLED), 0)
        times = range(first, min(first + _UNROLLED, length))
        inputs = [self.input(time, column) for column, time in enumerate(times)]
        hidden = [self.hidden(time, column) for column, time in enumerate(times)]
        outputs, links = [], []
        for column, time in enumerate(times):
            links.append(self._links(INPUT_WEIGHTS, inputs[column], hidden[column], time))
            if column:
                links.append(self._links(CONTEXT_WEIGHTS, hidden[column - 1], hidden[column], time))
            if self.formulas.has_target(time):
                # A series answers at every time step, so its outputs stand in a row; a lone answer goes to the right.
                outputs.append(self.output(time, column if self.presenter.model.series else column + 1))
                links.append(self._links(OUTPUT_WEIGHTS, hidden[column], outputs[-1], time))
        return Network((*outputs, *hidden, *inputs), tuple(links), note=self.unrolled_note(times))

    def unrolled_note(self, times: range) -> str:
        """Return the line that says which time steps are in view."""
        fields = {"first": times[0] + 1, "last": times[-1] + 1, "count": self.formulas.length}
        return tr("Time steps {first} to {last} of {count}. All use the same weights.", **fields)
