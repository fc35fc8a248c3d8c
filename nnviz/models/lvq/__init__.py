"""Learning vector quantisation."""

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import PASSES, Goal, HandProblem
from nnviz.core.kind import ACCURACY, Chart, Kind
from nnviz.core.settings import EPOCHS, Choice, Number, Settings, Several
from nnviz.core.text import Phrase
from nnviz.models.lvq.presenter import LVQPresenter
from nnviz.models.lvq.program import LVQProgram
from nnviz.models.lvq.rule import LVQ, MOST_PER_CLASS
from nnviz.models.lvq.why import derive
from nnviz.parts.one_layer.network import HALVED_AFTER, RATE
from nnviz.parts.tables import epochs_for

_ROWS_HELP = Phrase("Row numbers from the table. If any are given, each becomes one prototype, with that row's class.")

SETTINGS = (
    Number(
        "per_class",
        Phrase("Units per class"),
        4,
        Phrase("How many prototypes carry each class's label."),
        low=1,
        high=MOST_PER_CLASS,
        whole=True,
        usual=(1, 2, 3, 4, 6, 10),
        basic=True,
    ),
    RATE,
    Choice(
        "start",
        Phrase("Initial weights"),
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
    """Return the defaults that suit this data."""
    rows_a_class = len(data.train) // len(data.classes)
    most = 6 if len(data.features) <= 2 and len(data.classes) == 2 else 3
    halved_after = 3000 if data.image else 500
    return {
        "per_class": 1 if data.worked else min(max(rows_a_class // 4, 1), most),
        "halved_after": 0 if data.is_exercise else halved_after,
        "epochs": epochs_for(15_000 if data.image else 5000, len(data.train)),
    }


KIND = Kind(
    title=Phrase("Learning vector quantisation (LVQ)"),
    summary=Phrase("Prototypes with class labels, drawn to rows of their own class and pushed from the others."),
    model=LVQ,
    problem=HandProblem(
        rows=3,
        sizes=("per_class",),
        settings={"per_class": 1},
        givens=("start_rows", "learning_rate"),
        targets="class",
        unit_names=lambda model: [model.data.classes[label] for label in model.labels],
        goal=Goal(PASSES),
    ),
    presenter=LVQPresenter,
    program=LVQProgram,
    why=derive,
    settings=SETTINGS,
    datasets=(
        *("moons", "watermelon-4.0-classes", "blobs", "digits"),
        *("circles", "two-blobs", "watermelon-3.0a", "iris", "wine", "breast-cancer", "mnist"),
    ),
    charts=(ACCURACY, Chart.of("quantisation_error", Phrase("Quantisation error"), better="low")),
    needs=Needs(tasks=("classification",)),
    suggest=suggest,
    stage="step",
)
