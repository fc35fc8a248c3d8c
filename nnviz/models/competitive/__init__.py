"""Winner-take-all clustering."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import TRAINING, Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.competitive.diagnosis import CHECKS
from nnviz.models.competitive.presenter import CompetitivePresenter
from nnviz.models.competitive.rule import Competitive
from nnviz.models.competitive.settings import SETTINGS, suggest

KIND = Kind(
    title=Phrase("Competitive learning"),
    summary=Phrase("Units inhibit each other until one is left. The winner alone learns, and so finds a cluster."),
    model=Competitive,
    presenter=CompetitivePresenter,
    settings=SETTINGS,
    datasets=(
        *("blobs", "watermelon-4.0", "square", "digits"),
        *("arrivals", "colours", "moons", "circles", "iris", "wine", "mnist"),
    ),
    charts=(
        Chart.of("quantisation_error", Phrase("Quantisation error"), readout=Phrase("Error"), better="low"),
        Chart(Phrase("Dead units"), {"train_dead_units": TRAINING}, readout=Phrase("Dead"), better="low"),
    ),
    needs=Needs(held_out=False),
    suggest=suggest,
    checks=CHECKS,
)
