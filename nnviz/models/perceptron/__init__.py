"""Rosenblatt's perceptron, trained by error correction."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import ACCURACY, Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.perceptron.diagnosis import CHECKS
from nnviz.models.perceptron.presenter import PerceptronPresenter
from nnviz.models.perceptron.rule import Perceptron
from nnviz.models.perceptron.settings import SETTINGS, suggest

KIND = Kind(
    title=Phrase("Perceptron"),
    summary=Phrase("A threshold unit that finds a separating line by correcting its mistakes."),
    model=Perceptron,
    presenter=PerceptronPresenter,
    settings=SETTINGS,
    datasets=(
        *("two-blobs", "and", "xor", "blobs", "or", "not", "watermelon-3.0a", "watermelon-3.0", "moons"),
        *("iris", "wine", "breast-cancer", "digits"),
    ),
    charts=(
        ACCURACY,
        Chart(
            Phrase("Mistakes"),
            {"mistakes": Phrase("mistakes so far"), "bound": Phrase("Novikoff's bound")},
            better="low",
        ),
    ),
    needs=Needs(tasks=("classification",)),
    suggest=suggest,
    checks=CHECKS,
)
