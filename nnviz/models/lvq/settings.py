"""LVQ's settings, and their defaults for given data."""

from nnviz.core.dataset import Dataset
from nnviz.core.settings import EPOCHS, Choice, Number, Settings, Several
from nnviz.core.text import Phrase
from nnviz.parts.one_layer.network import HALVED_AFTER, RATE, epochs_for

PER_CLASS = Number(
    "per_class",
    Phrase("Units per class"),
    4,
    Phrase("How many prototypes carry each class's label."),
    low=1,
    high=100,
    whole=True,
    usual=(1, 2, 3, 4, 6, 10),
    basic=True,
)
_ROWS_HELP = Phrase("Row numbers from the table. If any are given, each becomes one prototype, with that row's class.")

SETTINGS = (
    PER_CLASS,
    RATE,
    Choice(
        "start",
        Phrase("First weights"),
        "samples",
        Phrase("On rows of the prototype's own class, huddled at the mean of all rows, or anywhere in their range."),
        options={"samples": Phrase("On samples"), "centre": Phrase("At the centre"), "random": Phrase("At random")},
        basic=True,
    ),
    Several(
        "start_rows",
        Phrase("Start on rows"),
        [],
        _ROWS_HELP,
        item=Number("row", Phrase("Start on rows"), 1, _ROWS_HELP, low=1, high=1_000_000, whole=True),
        most=100,
        empty=Phrase("Automatic"),
    ),
    HALVED_AFTER,
    EPOCHS,
)


def suggest(data: Dataset, given: Settings) -> Settings:
    rows_a_class = len(data.train) // len(data.classes)
    most = 6 if len(data.features) <= 2 and len(data.classes) == 2 else 3
    return {
        "per_class": min(max(rows_a_class // 4, 1), most),
        "halved_after": 3000 if data.image else 500,
        "epochs": epochs_for(15_000 if data.image else 5000, data),
    }
