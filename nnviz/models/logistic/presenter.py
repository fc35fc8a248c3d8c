"""The sigmoid neuron in words and pictures."""

from nnviz.core.presenter import Panel
from nnviz.core.text import Phrase, tr
from nnviz.models.logistic.picture import samples_on_sigmoid
from nnviz.parts.layers.neuron import NeuronPresenter
from nnviz.parts.search.presenter import SearchPresenter


class LogisticPresenter(SearchPresenter, NeuronPresenter):
    method = Phrase("logistic regression")

    def say_forward(self, layer: int, unit: int) -> str:
        sentence = super().say_forward(layer, unit)
        if self.model.midpoint and self.data.train.targets.min() < 0:
            sentence += " " + tr("A sigmoid cannot reach −1, so that target is read as 0. A bipolar sigmoid can.")
        return sentence

    def panels(self) -> dict[str, Panel]:
        sigmoid = Panel(tr("Samples on the sigmoid"), lambda: samples_on_sigmoid(self, self._unit(1)[0]))
        return super().panels() | {"sigmoid": sigmoid}

    def unsolved(self) -> str:
        if self.model.design() is None:
            return super().unsolved()
        return tr("A flat boundary sets some rows apart without a mistake, so the best weights are infinite.")
