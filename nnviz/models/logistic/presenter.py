"""The sigmoid neuron in words and pictures."""

from nnviz.core.text import Phrase, tr
from nnviz.parts.layers.neuron import NeuronPresenter


class LogisticPresenter(NeuronPresenter):
    method = Phrase("logistic regression")

    def unsolved(self) -> str:
        if self.model.design() is None:
            return super().unsolved()
        return tr("A flat boundary sets some rows apart without a mistake, so the best weights are infinite.")
