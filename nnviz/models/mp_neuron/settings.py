"""The M-P neuron's settings."""

from dataclasses import replace

from nnviz.core.dataset import Dataset
from nnviz.core.settings import EPOCHS, Number, Settings, Several
from nnviz.core.text import Phrase
from nnviz.models.mp_neuron.gates import gate_of

MOST_LAYERS, MOST_UNITS = 4, 16

SETTINGS = (
    Several(
        "hidden",
        Phrase("Hidden layers"),
        [],
        Phrase("The number of units in each hidden layer."),
        item=Number("units", Phrase("Units"), 2, Phrase("Units in a layer."), low=1, high=MOST_UNITS, whole=True),
        most=MOST_LAYERS,
        basic=True,
    ),
    replace(EPOCHS, default=1, usual=(1, 10, 100), basic=True),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    return {"hidden": [2]} if gate_of(data.train.inputs, data.train.labels) == "xor" else {}
