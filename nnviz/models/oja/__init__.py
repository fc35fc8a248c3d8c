"""Oja's and Sanger's rules for principal components."""

from functools import partial

from nnviz.core.dataset import Needs
from nnviz.core.kind import HELD_OUT, TRAINING, Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.oja.presenter import OjaPresenter
from nnviz.models.oja.rule import Oja
from nnviz.models.oja.settings import SETTINGS, suggest
from nnviz.parts.checks.rate import divergence, oscillation

KIND = Kind(
    title=Phrase("Oja's and Sanger's rules"),
    summary=Phrase("Hebbian units whose weights tend to length 1, and so find the principal components."),
    model=Oja,
    presenter=OjaPresenter,
    settings=SETTINGS,
    datasets=("cloud", "iris", "digits", "mnist", "wine", "breast-cancer", "two-blobs"),
    charts=(
        Chart(
            Phrase("Reconstruction error"),
            {"train_loss": TRAINING, "test_loss": HELD_OUT, "least_loss": Phrase("exact PCA")},
            readout=Phrase("Error"),
            better="low",
        ),
        Chart(
            Phrase("Alignment |cos|"),
            {"first_alignment": Phrase("first unit"), "worst_alignment": Phrase("worst unit")},
            share=True,
            better="high",
        ),
        Chart(Phrase("Weight length"), {"weight_length": Phrase("first unit")}, better="neither"),
    ),
    needs=Needs(held_out=False),
    suggest=suggest,
    checks=(divergence, partial(oscillation, restart=True)),
)
