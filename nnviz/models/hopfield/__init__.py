"""The discrete Hopfield network: an associative memory."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.hopfield.matrices import hopfield_matrices
from nnviz.models.hopfield.presenter import HopfieldPresenter
from nnviz.models.hopfield.rule import Hopfield
from nnviz.models.hopfield.settings import SETTINGS, suggest

KIND = Kind(
    title=Phrase("Hopfield network"),
    summary=Phrase("Stores patterns as valleys of an energy, and recalls one whole from a damaged copy."),
    model=Hopfield,
    presenter=HopfieldPresenter,
    settings=SETTINGS,
    matrices=hopfield_matrices,
    datasets=("bold-letters", "two-patterns", "random-patterns"),
    charts=(
        Chart(Phrase("Energy"), {"energy": Phrase("energy")}, readout=Phrase("Energy"), better="low"),
        Chart(
            Phrase("Units wrong"),
            {"distance": Phrase("against the nearest memory")},
            readout=Phrase("Units wrong"),
            better="low",
        ),
    ),
    needs=Needs(scale="none", held_out=False),
    suggest=suggest,
    step_name=Phrase("Step"),
)
