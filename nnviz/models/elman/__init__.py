"""Elman's simple recurrent network, trained by his one-step rule or by backpropagation through time."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import HELD_OUT, TRAINING, Chart, Kind
from nnviz.core.text import Phrase
from nnviz.legacy.descent import ACCURACY, ERROR
from nnviz.models.elman.diagnosis import CHECKS
from nnviz.models.elman.presenter import ElmanPresenter
from nnviz.models.elman.rule import Elman
from nnviz.models.elman.settings import SETTINGS, suggest
from nnviz.parts.descent.settings import validation_share

_MISS = Chart(
    Phrase("Forecast miss (RMS)"),
    {"train_rmse": TRAINING, "test_rmse": HELD_OUT, "test_naive_rmse": Phrase("same as last")},
    better="low",
)

KIND = Kind(
    title=Phrase("Elman network"),
    summary=Phrase("Keeps a copy of its last hidden state, so it can predict a series or classify a sequence."),
    model=Elman,
    presenter=ElmanPresenter,
    settings=SETTINGS,
    datasets=("temporal-xor", "sunspots", "recall", "contours", "waves", "syllables", "digits"),
    charts=(ERROR, ACCURACY, _MISS),
    needs=Needs(ordered=True),
    suggest=suggest,
    step_name=Phrase("Sequence"),
    validation=validation_share,
    checks=CHECKS,
)
