"""The Elman network on the canvas: folded, with its context units, or unrolled in time."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Group, Links, Network, Quantity, Scale
from nnviz.core.markup import Name
from nnviz.core.presenter import Presenter
from nnviz.core.text import shown, tr
from nnviz.models.elman.rule import Copy, Elman, Hidden, HiddenGradient, Output, OutputGradient, Update
from nnviz.models.elman.settings import MOST_UNITS
from nnviz.models.elman.working import Working, context_symbol, when
from nnviz.parts.panels.groups import resizers
from nnviz.parts.panels.samples import output_names

_UNROLLED = 4  # time steps in view


class Focus(NamedTuple):
    """What the formulas are about."""

    time: int
    input: int
    hidden: int
    output: int
    weight: tuple[str, tuple[int, ...]] | None


@dataclass
class Diagram:
    look: Presenter[Elman]
    working: Working
    focus: Focus

    def figure(self) -> Network:
        options = {"folded": tr("Folded"), "unrolled": tr("Unrolled")}
        chooser = self.look.chooser("canvas", tr("Show"), options, "folded" if self.look.model.series else "unrolled")
        return replace(self._folded() if chooser.current == "folded" else self._unrolled(), choosers=(chooser,))

    def _now(self, kind: type, time: int) -> bool:
        return isinstance(self.look.phase, kind) and time == self.focus.time

    def _reached(self, kind: type[Copy | Hidden], time: int) -> bool:
        latest = self.look.passed(kind)
        return latest is not None and latest.time >= time

    def _at(self, values: Array, time: int) -> Array:
        return values[time, self.working.lane].copy()

    def _state_scale(self, values: Array) -> Scale:
        bounds = self.look.model.activations[0].bounds
        return Scale.between(*bounds) if bounds else Scale.signed(values)

    def _bias(self, name: str) -> Quantity:
        sign, symbol = self.working.names.sign, partial(self.working.symbol, name)
        return Quantity(symbol, sign * self.look.model.parameters[name], part=name, parameter=name, sign=sign)

    def _input(self, time: int, column: int) -> Group:
        values, part = self._at(self.working.net.inputs, time), f"input@{time}"
        value = Quantity(partial(self.working.names.output, 0, sample=when(time)), values, part=part)
        reach, names = max(float(np.abs(values).max()), 1), list(map(shown, self.look.model.timetable.names))
        title = tr("Input t={time}", time=time + 1)
        return Group(part, title, len(values), column=column, value=value, names=names, scale=Scale(-reach, 0, reach))

    def _hidden(self, time: int, column: int) -> Group:
        net, names, part = self.working.net, self.working.names, f"hidden@{time}"
        group = Group(part, tr("Hidden t={time}", time=time + 1), net.hidden.shape[2], column=column)
        if self._reached(Hidden, time):
            values = self._at(net.hidden, time)
            value = Quantity(partial(names.output, 1, sample=when(time)), values, part=part)
            group = replace(group, value=value, scale=self._state_scale(values))
        notes = [self._bias("bias_1")]
        if (back := self.look.passed(HiddenGradient)) and back.time <= time:
            symbol = partial(names.delta, 1, sample=when(time))
            notes.append(Quantity(symbol, self._at(net.delta, time), part=f"delta@{time}", tint="error"))
        now = self._now(Hidden, time) or self._now(HiddenGradient, time)
        return replace(group, notes=tuple(notes), focus=self.focus.hidden if now else None)

    def _output(self, time: int, column: int) -> Group:
        net, names, place = self.working.net, self.working.names, self.working.column(time)
        size, bounds = len(net.targets), self.look.model.activations[1].bounds
        group = Group(f"output@{time}", tr("Output"), size, column=column, names=output_names(self.look.data, size))
        notes = [self._bias("bias_2")]
        if place is not None:
            notes.append(Quantity(names.target, net.targets[:, place].copy(), part=f"target@{time}"))
        if place is not None and self.look.passed(Output) is not None:
            values = net.output.outputs[:, place].copy()
            reach = max(float(np.abs(values).max()), 1)
            value = Quantity(partial(names.output, 2), values, part=group.part)
            group = replace(group, value=value, scale=Scale.between(*(bounds or (-reach, reach))))
        if place is not None and self.look.passed(OutputGradient) is not None:
            deltas = net.output.delta[:, place].copy()
            notes.append(Quantity(partial(names.delta, 2), deltas, part=f"miss@{time}", tint="error"))
        now = self._now(Output, time) or self._now(OutputGradient, time)
        return replace(group, notes=tuple(notes), focus=self.focus.output if now else None)

    def _links(self, name: str, source: Group, target: Group, time: int) -> Links:
        """The links of one weight matrix, as used at this time step."""
        model, working, net = self.look.model, self.working, self.working.net
        weights = model.parameters[name].copy()
        quantity = Quantity(partial(working.symbol, name), weights, part=name, parameter=name)
        links = Links(source.part, target.part, quantity, frozen=model.frozen.get(name))
        if self.focus.weight and self.focus.weight[0] == name and time == self.focus.time:
            links = replace(links, focus=(self.focus.weight[1][0], self.focus.weight[1][1]))
        if isinstance(self.look.phase, Update):
            return replace(links, flow="update", signal=model.views(model.descent.change)[name].copy())
        senders = {"weights_1": net.inputs, "context_weights": net.context, "weights_2": net.hidden}[name]
        if self._now(Output if name == "weights_2" else Hidden, time):
            return replace(links, flow="forward", signal=weights * self._at(senders, time)[:, None])
        if name == "weights_2" and self._now(HiddenGradient, time) and (place := working.column(time)) is not None:
            return replace(links, flow="error", signal=weights * net.output.delta[:, place])
        if name == "context_weights" and self._now(HiddenGradient, time - 1) and working.returns(time - 1):
            return replace(links, flow="error", signal=weights * self._at(net.delta, time))
        return links

    def _folded(self) -> Network:
        time, net, count = self.focus.time, self.working.net, self.look.model.sizes[1]
        inputs, hidden, output = self._input(time, 0), self._hidden(time, 1), self._output(time, 2)
        context = Group(f"context@{time}", tr("Context"), count, column=0)
        copying = isinstance(self.look.phase, Copy)
        if self._reached(Copy, time):
            values = self._at(net.context, time)
            value = Quantity(partial(context_symbol, sample=when(time)), values, part=context.part)
            context = replace(context, value=value, scale=self._state_scale(values))
        # Error returns over the context weights as they are used at the next time step.
        returning = isinstance(self.look.phase, HiddenGradient)
        links = [
            self._links("weights_1", inputs, hidden, time),
            self._links("context_weights", context, hidden, time + returning),
            self._links("weights_2", hidden, output, time),
        ]
        if copying:  # the hidden layer still holds the time step before
            earlier = Quantity(partial(self.working.names.output, 1, sample=when(time - 1)), values, part=context.part)
            hidden = replace(hidden, title=tr("Hidden t={time}", time=time), value=earlier, scale=context.scale)
            context, ones = replace(context, focus=self.focus.hidden), np.eye(count)
            fixed = Quantity(lambda *_: Name(tr("copy")), ones)
            links[1] = Links(hidden.part, context.part, fixed, present=ones > 0, flow="forward", signal=np.diag(values))
        hidden = replace(hidden, **resizers(count, (1, MOST_UNITS), "hidden"))
        return Network((inputs, context, hidden, output), tuple(links))

    def _unrolled(self) -> Network:
        """A few time steps round the one in question. Time runs from left to right."""
        length = self.working.net.length
        first = max(min(self.focus.time - _UNROLLED // 2, length - _UNROLLED), 0)
        times = range(first, min(first + _UNROLLED, length))
        groups, links, earlier = [], [], None
        for column, time in enumerate(times):
            inputs, hidden = self._input(time, column), self._hidden(time, column)
            groups += [inputs, hidden]
            links.append(self._links("weights_1", inputs, hidden, time))
            if earlier:
                links.append(self._links("context_weights", earlier, hidden, time))
            if self.working.column(time) is not None:
                # A series answers at every time step, so its outputs stand in a row; a lone answer goes to the right.
                groups.append(output := self._output(time, column + (not self.look.model.series)))
                links.append(self._links("weights_2", hidden, output, time))
            earlier = hidden
        groups.sort(key=lambda group: ("output", "hidden", "input").index(group.part.partition("@")[0]))
        fields = {"first": times[0] + 1, "last": times[-1] + 1, "count": length}
        note = tr("Time steps {first} to {last} of {count}. All use the same weights.", **fields)
        return Network(tuple(groups), tuple(links), note=note)
