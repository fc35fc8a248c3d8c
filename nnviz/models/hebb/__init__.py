"""Hebb's rule."""

from nnviz.core.dataset import Needs
from nnviz.core.kind import Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.hebb.diagnosis import CHECKS
from nnviz.models.hebb.presenter import HebbPresenter
from nnviz.models.hebb.rule import Hebb
from nnviz.models.hebb.settings import SETTINGS, suggest

KIND = Kind(
    title=Phrase("Hebbian learning"),
    summary=Phrase("A link grows whenever the units at its two ends are active together."),
    model=Hebb,
    presenter=HebbPresenter,
    settings=SETTINGS,
    datasets=("pavlov", "cloud", "iris", "capitals", "two-blobs", "digits"),
    charts=(
        Chart(
            Phrase("Weight length"),
            {"weight_length": Phrase("learnt weights")},
            readout=Phrase("Length"),
            better="neither",
        ),
        Chart.of("response", Phrase("Mean squared output"), better="neither"),
    ),
    needs=Needs(held_out=False),
    suggest=suggest,
    step_name=Phrase("Trial"),
    checks=CHECKS,
)
