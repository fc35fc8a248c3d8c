"""The M-P neuron in words and pictures."""

from dataclasses import replace

import numpy as np

from nnviz.core.edits import Act, Retune
from nnviz.core.expression import Var
from nnviz.core.figures import Axis, Button, Field, Figure, Group, Mark, Network, Path, Plot, Points, Scale, Sheet
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.presenter import Explanation, Panel
from nnviz.core.text import tr
from nnviz.maths.contours import centres
from nnviz.models.mp_neuron.gates import GATES, gate_of, wiring
from nnviz.models.mp_neuron.rule import Compare, Neuron
from nnviz.models.mp_neuron.settings import MOST_LAYERS, MOST_UNITS
from nnviz.parts.panels.groups import resizers
from nnviz.parts.panels.plane import Plane
from nnviz.parts.panels.samples import class_names, padded_span
from nnviz.parts.panels.supervised import inline, supervised_panels
from nnviz.parts.threshold.lines import handles, lines, surface_with
from nnviz.parts.threshold.network import Forward
from nnviz.parts.threshold.presenter import UnitsPresenter

_MOST_ROWS, _MOST_COLUMNS = 128, 4


class NeuronPresenter(UnitsPresenter[Neuron]):
    def explain(self) -> Explanation:
        match self.phase:
            case Forward(layer):
                return self.explain_firing(layer)
            case Compare(error):
                line = Formula(Var(Symbol("e"), error, "error"), self.target(0) - self.output(self.names.depth, 0))
                if error:
                    return Explanation((line,), tr("Wrong. This neuron does not learn: change its weights yourself."))
                return Explanation((line,), tr("The output is the one that the table asks for."))
        return self.explain_sample()

    def network(self) -> Network:
        network, hidden = super().network(), self.model.settings["hidden"]
        buttons = [
            Button(tr(gate.title), Act("wire", name), tr("Set weights that compute this gate"))
            for name, gate in GATES.items()
            if self.model.sizes[0] <= 2 and wiring(name, self.model.sizes)
        ]
        if hidden:
            buttons.append(Button(tr("− Layer"), Retune({"hidden": hidden[:-1]}), tr("Remove a hidden layer")))
        if len(hidden) < MOST_LAYERS:
            buttons.append(Button(tr("+ Layer"), Retune({"hidden": [*hidden, 2]}), tr("Add a hidden layer")))
        first, *middle, last = network.groups
        return replace(network, groups=(first, *map(self._resizable, middle), last), buttons=tuple(buttons))

    def _resizable(self, group: Group) -> Group:
        def resized(size: int) -> dict[str, list[int]]:
            hidden = list(self.model.settings["hidden"])
            hidden[group.column - 1] = size
            return {"hidden": hidden}

        return replace(group, **resizers(group.size, (1, MOST_UNITS), resized))

    def panels(self) -> dict[str, Panel]:
        panels = {
            "surface": Panel(tr("Decision surface"), self._surface),
            "truth": Panel(tr("Truth table"), self._truth),
        }
        if self.model.sizes[1:] == [2, 1]:
            panels["hidden"] = Panel(tr("Hidden space"), self._hidden_space)
        panels["step"] = Panel(tr("Step function"), self._step_function)
        return panels | {k: panel for k, panel in supervised_panels(self, 1).items() if k not in panels}

    def _surface(self) -> Figure:
        plane, layer = Plane(self), self.model.layers[0]
        plot = surface_with(self, plane, lines(plane, layer, ink="text"), *handles(plane, layer))
        return replace(plot, note=plot.note or self._computed())

    def _computed(self) -> str:
        inputs = self.sample.train.inputs
        gate = gate_of(inputs, self.model.classify(inputs))
        return tr("These weights compute {gate}.", gate=GATES[gate].title) if gate else ""

    def _truth(self) -> Figure:
        first = self.row // _MOST_ROWS * _MOST_ROWS
        rows = self.data.train.take(slice(first, first + _MOST_ROWS))
        signals, names = self.model.responses(rows.inputs), self.names
        header = [feature.name for feature in self.data.features[:_MOST_COLUMNS]]
        columns = list(rows.raw.T[:_MOST_COLUMNS])
        for layer, outputs in enumerate(signals[1:], 1):
            if outputs.shape[1] <= _MOST_COLUMNS:
                header += [_inline(names.output(layer, unit), outputs.shape[1]) for unit in range(outputs.shape[1])]
                columns += list(outputs.T)
        answers = signals[-1][:, 0]
        cells = [
            [*(f"{value:.4g}".replace("-", "−") for value in values), "✓" if right else "✗ " + tr("wrong")]
            for values, right in zip(np.column_stack([*columns, rows.labels]), answers == rows.labels, strict=True)
        ]
        return Sheet(
            [*header, tr("wanted"), ""],
            cells,
            marked=(self.row - first,),
            part="" if first else "row",
            note=self._computed(),
        )

    def _hidden_space(self) -> Figure:
        rows, (*weights, bias) = self.sample.train.thinned(200), self.model.layers[1][:, 0]
        hidden, span = self.model.responses(rows.inputs)[1], (-0.25, 1.25)
        ticks = centres(span, 96)
        fires = self.model.fire(weights[0] * ticks + weights[1] * ticks[:, None] + bias)
        marks = (
            Field(fires, Scale.between(0, 1), tr("output")),
            Points(hidden, classes=rows.labels, class_names=class_names(self.data)),
            Points(self.model.responses(self.signals[0][None])[1], style="ring"),
        )
        x, y = (Axis(_inline(self.names.output(1, unit), 2), span) for unit in range(2))
        return Plot(x, y, marks, equal=True, note=tr("The rows as the output unit sees them."))

    def _step_function(self) -> Figure:
        layer = max(len(self.forwards), 1)
        unit = self.unit(layer)[0]
        level = float(self.bias(layer, unit).value) if self.names.zhou else 0.0
        now = float(self.received(layer, unit).value) if self.forwards else level
        low, high = padded_span(np.array([level - 1, level + 1, now]))
        marks: list[Mark] = [Path(np.array([[low, 0], [level, 0], [level, 1], [high, 1]]))]
        if self.forwards:
            marks.append(Points(np.array([[now, self.signals[layer][unit]]]), name=tr("this row")))
        across = tr("weighted sum") if self.names.zhou else tr("weighted sum with the bias")
        return Plot(Axis(across, (low, high)), Axis(tr("output"), (-0.2, 1.2)), tuple(marks))


def _inline(symbol: Symbol, units: int) -> str:
    """For plain text, where a lone unit needs no number."""
    return inline(symbol if units > 1 else Symbol(symbol.base, sup=symbol.sup))
