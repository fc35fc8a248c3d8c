"""The McCulloch–Pitts neuron: threshold units whose weights are set by hand."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import ACCURACY, Kind
from nnviz.core.text import Phrase
from nnviz.models.mp_neuron.diagnosis import CHECKS
from nnviz.models.mp_neuron.presenter import NeuronPresenter
from nnviz.models.mp_neuron.rule import Neuron
from nnviz.models.mp_neuron.settings import SETTINGS, suggest

KIND = Kind(
    title=Phrase("M-P neuron"),
    summary=Phrase("A unit that fires when its weighted inputs reach a threshold. You set the weights."),
    model=Neuron,
    presenter=NeuronPresenter,
    settings=SETTINGS,
    datasets=("and", "or", "not", "xor"),
    companion="truth",
    charts=(ACCURACY,),
    needs=Needs(tasks=("classification",), scale="none", held_out=False),
    suggest=suggest,
    checks=CHECKS,
)
