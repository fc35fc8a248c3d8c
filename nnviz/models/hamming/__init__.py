"""The Hamming network, which finds the nearest stored exemplar, and Maxnet, which is its second half."""

from dataclasses import replace
from math import floor, log10

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import CONVERGENCE, Goal, HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.settings import EPOCHS, Number, Settings, Several
from nnviz.core.text import Phrase
from nnviz.models.hamming.matrices import hamming_matrices
from nnviz.models.hamming.picture import PicturedHamming
from nnviz.models.hamming.rule import INPUTS, Hamming
from nnviz.models.hamming.why import derive
from nnviz.parts.patterns import CUE, DAMAGE, MOST_PATTERNS

_PROBE = Phrase("The pattern to recognise, in place of a damaged exemplar.")
_ACTIVITIES = Phrase("What Maxnet's units start from when there are no exemplars.")
_FIRST_ACTIVITIES = [0.5, 0.9, 0.3, 0.7]
_WITH_EXEMPLARS = "patterns", tuple(range(1, MOST_PATTERNS + 1))

SETTINGS = (
    Number(
        "patterns",
        Phrase("Exemplars"),
        6,
        Phrase("How many rows to store, from the top of the table. With 0, Maxnet runs alone."),
        low=0,
        high=MOST_PATTERNS,
        whole=True,
        usual=(0, 2, 3, 4, 6, 8, 14),
        basic=True,
    ),
    Number(
        "epsilon",
        Phrase("Inhibition ε"),
        0.1,
        Phrase("How strongly each unit inhibits the others. With m units, any ε below 1/m is safe."),
        low=1e-6,
        high=1,
        usual=(0.01, 0.03, 0.1, 0.15, 0.2, 0.3, 0.5),
        basic=True,
    ),
    replace(CUE, only_if=_WITH_EXEMPLARS),
    replace(DAMAGE, only_if=_WITH_EXEMPLARS),
    Several(
        "probe",
        Phrase("Probe"),
        [],
        _PROBE,
        item=Number("probe", Phrase("Probe"), 1, _PROBE, low=-1, high=1, whole=True),
        most=INPUTS.most,
        empty=Phrase("Automatic"),
        only_if=_WITH_EXEMPLARS,
    ),
    Several(
        "activities",
        Phrase("Initial activities"),
        _FIRST_ACTIVITIES,
        _ACTIVITIES,
        item=Number("activities", Phrase("Initial activities"), 0, _ACTIVITIES, low=0, high=1e6),
        most=MOST_PATTERNS,
        only_if=("patterns", (0,)),
        basic=True,
    ),
    replace(EPOCHS, default=5000, help=Phrase("An epoch is one step: the matching, or one round of Maxnet.")),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return a number of exemplars, and the largest ε of one figure that is below 1/m."""
    rows = len(data.train)
    patterns = 0 if "activities" in given else min(rows, 6 if data.name else 40)
    units = min(given.get("patterns", patterns), rows) or len(given.get("activities", _FIRST_ACTIVITIES)) or 1
    bound = 0.999 / units
    place = floor(log10(bound))
    return {"patterns": patterns, "epsilon": round(floor(bound / 10**place) * 10**place, -place)}


KIND = Kind(
    title=Phrase("Hamming network"),
    summary=Phrase("Counts a pattern's matches with each stored exemplar. Maxnet then silences all but the best."),
    model=Hamming,
    problem=HandProblem(
        inputs=4,
        rows=2,
        rows_setting="patterns",
        rows_name=Phrase("Exemplars"),
        settings={"damage": 0.0},
        givens=("probe", "activities", "epsilon"),
        parameters=(),
        binary=True,
        goal=Goal(CONVERGENCE),
        after_output=(),
        lead_in=lambda model: int(not model.matched),
        results=lambda model: {Phrase("Final activities"): model.activities},
    ),
    presenter=PicturedHamming,
    why=derive,
    matrices=hamming_matrices,
    settings=SETTINGS,
    datasets=("bold-letters", "random-patterns", "two-patterns", "digits"),
    charts=(
        Chart(Phrase("Units left"), {"active": Phrase("units left")}, readout=Phrase("Units left"), better="neither"),
        Chart(Phrase("Largest activity"), {"largest": Phrase("largest activity")}, better="neither"),
    ),
    needs=Needs(scale="none", held_out=False),
    suggest=suggest,
    stage="contest",
    step_name=Phrase("Step"),
)
