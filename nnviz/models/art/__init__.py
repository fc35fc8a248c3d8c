"""Adaptive resonance: ART1 and Fuzzy ART."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import TRAINING, Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.art.presenter import ARTPresenter
from nnviz.models.art.rule import ART
from nnviz.models.art.settings import SETTINGS, suggest

KIND = Kind(
    title=Phrase("Adaptive resonance (ART)"),
    summary=Phrase("Refines a category when a row matches it well enough, and founds a new one when none does."),
    model=ART,
    presenter=ARTPresenter,
    settings=SETTINGS,
    datasets=(
        *("capitals", "arrivals", "watermelon-4.0", "iris"),
        *("blobs", "moons", "square", "wine", "digits"),
    ),
    charts=(
        Chart(Phrase("Categories made"), {"categories": TRAINING}, readout=Phrase("Categories made"), better="neither"),
        Chart.of("unplaced", Phrase("Rows with no category"), share=True, better="low"),
        Chart(Phrase("Rows still recalled"), {"recalled": TRAINING}, share=True, better="high"),
    ),
    needs=Needs(scale="unit", bounded=True, held_out=False),
    suggest=suggest,
)
