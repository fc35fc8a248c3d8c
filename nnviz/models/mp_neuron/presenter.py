"""The M-P neuron in words and pictures."""

from dataclasses import replace
from functools import partial

from nnviz.core.edits import Act
from nnviz.core.expression import Var
from nnviz.core.figures import Button, Network
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import Phase
from nnviz.core.picks import TARGET
from nnviz.core.presenter import Explanation, Panel, PhaseInfo
from nnviz.core.text import tr
from nnviz.models.mp_neuron import panels
from nnviz.models.mp_neuron.gates import GATES, wiring
from nnviz.models.mp_neuron.picture import CellPicture, fits
from nnviz.models.mp_neuron.rule import MOST_LAYERS, MOST_UNITS, Compare, MPNeuron
from nnviz.models.mp_neuron.signal_flow import MOST_INPUTS, signal_flow
from nnviz.parts.layers.diagram import layer_buttons, layer_resizers
from nnviz.parts.panels.supervised import supervised_panels
from nnviz.parts.threshold.presenter import UnitsPresenter


class MPNeuronPresenter(UnitsPresenter[MPNeuron]):
    def describe(self, phase: Phase) -> PhaseInfo:
        if isinstance(phase, Compare):
            outputs = self.each_unit(self.names.depth)
            return PhaseInfo(tr("Error"), self._explain_error, computes=[TARGET], subjects=outputs)
        return super().describe(phase)

    def _explain_error(self, phase: Compare) -> Explanation:
        line = Formula(Var(Symbol("e"), phase.error, "error"), self.target(0) - self.output(self.names.depth, 0))
        if phase.error:
            return Explanation((line,), tr("Wrong. This neuron does not learn: change its weights yourself."))
        return Explanation((line,), tr("The output is the one that the table asks for."))

    def _buttons(self) -> tuple[Button, ...]:
        buttons = [
            Button(tr(gate.title), Act("wire", name), tr("Set weights that compute this gate"))
            for name, gate in GATES.items()
            if self.model.sizes[0] <= 2 and wiring(name, self.model.sizes)
        ]
        return *buttons, *layer_buttons(self.model.settings, MOST_LAYERS, new_units=2)

    def network(self) -> Network:
        network, settings = super().network(), self.model.settings
        first, *middle, last = network.groups
        hidden = [replace(group, **layer_resizers(settings, group.column, MOST_UNITS)) for group in middle]
        return replace(network, groups=(first, *hidden, last), buttons=self._buttons())

    def panels(self) -> dict[str, Panel]:
        own = {
            "surface": Panel(tr("Decision surface"), partial(panels.surface, self)),
            "truth": Panel(tr("Truth table"), partial(panels.truth_table, self)),
        }
        if fits(self.model.sizes):
            own["cell"] = Panel(tr("Neuron"), lambda: CellPicture(self).scene(self._buttons()))
        if self.model.sizes[0] > 1 and self.names.depth == 1:
            own["line"] = Panel(tr("Line"), lambda: replace(panels.line(self), buttons=self._buttons()))
        if self.model.sizes[1:] == [2, 1]:
            own["hidden"] = Panel(tr("Hidden space"), partial(panels.hidden_space, self))
        own["step"] = Panel(tr("Step function"), partial(panels.step_function, self))
        if self.names.depth == 1 and self.model.sizes[0] <= MOST_INPUTS:
            own["flow"] = Panel(tr("Signal-flow graph"), partial(signal_flow, self))
        return own | {key: panel for key, panel in supervised_panels(self, 1).items() if key not in own}
