"""Learning vector quantisation."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import ACCURACY, Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.lvq.presenter import LVQPresenter
from nnviz.models.lvq.rule import LVQ
from nnviz.models.lvq.settings import SETTINGS, suggest

KIND = Kind(
    title=Phrase("Learning vector quantisation (LVQ)"),
    summary=Phrase("Prototypes with class labels, drawn to rows of their own class and pushed from the others."),
    model=LVQ,
    presenter=LVQPresenter,
    settings=SETTINGS,
    datasets=(
        *("moons", "watermelon-4.0-classes", "blobs", "digits"),
        *("circles", "two-blobs", "watermelon-3.0a", "iris", "wine", "breast-cancer", "mnist"),
    ),
    charts=(ACCURACY, Chart.of("quantisation_error", Phrase("Quantisation error"), better="low")),
    needs=Needs(tasks=("classification",)),
    suggest=suggest,
)
