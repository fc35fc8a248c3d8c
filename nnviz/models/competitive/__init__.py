"""Winner-take-all clustering."""

from functools import partial

import numpy as np

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.hand_problem import PASSES, Goal, HandProblem
from nnviz.core.kind import TRAINING, Chart, Kind
from nnviz.core.numbers import one_figure
from nnviz.core.picks import UNIT, Pick
from nnviz.core.settings import EPOCHS, Choice, Flag, Number, Settings
from nnviz.core.text import Phrase, tr
from nnviz.models.competitive.presenter import CompetitivePresenter
from nnviz.models.competitive.program import CompetitiveProgram
from nnviz.models.competitive.rule import MOST_UNITS, Competitive
from nnviz.models.competitive.why import derive
from nnviz.parts.one_layer.network import HALVED_AFTER, RATE, units_given
from nnviz.parts.tables import epochs_for

_POINTS = 4  # of the curve of dead units: a unit may be left out for a while as the others spread
_MOST_WORK = 50_000_000  # multiplications, in looking for a row that a unit wins
_AT_ONCE = 50_000  # values, few enough to stay in the processor's cache
_WITH_CONSCIENCE = ("conscience", (True,))

SETTINGS = (
    Number(
        "units",
        Phrase("Competing units"),
        3,
        Phrase("How many clusters to look for."),
        low=1,
        high=MOST_UNITS,
        whole=True,
        usual=(2, 3, 4, 6, 10, 16),
        basic=True,
    ),
    RATE,
    Flag(
        "conscience",
        Phrase("Conscience"),
        False,
        Phrase("Handicaps the units that often win, so that the others get a turn."),
        live=True,
        basic=True,
    ),
    Choice(
        "start",
        Phrase("Initial weights"),
        "centre",
        Phrase("Huddled at the mean, on rows, anywhere in the data's range, or huddled in a corner of it."),
        options={
            "centre": Phrase("At the centre"),
            "samples": Phrase("On samples"),
            "random": Phrase("At random"),
            "corner": Phrase("In a corner"),
        },
        basic=True,
    ),
    Choice(
        "competition",
        Phrase("Winner found by"),
        "inhibition",
        Phrase(
            "Units can silence each other round by round. Taking the least distance, with any handicap, "
            "gives the same winner sooner."
        ),
        options={"inhibition": Phrase("Lateral inhibition"), "direct": Phrase("Least distance")},
        live=True,
        only_if=("similarity", ("distance",)),
    ),
    Flag(
        "normalise",
        Phrase("Unit-length weights"),
        False,
        Phrase("Scale every weight vector to length 1, and the winner's again after each move."),
    ),
    Flag(
        "normalise_inputs",
        Phrase("Unit-length inputs"),
        False,
        Phrase("Scale each row to length 1 before the units see it."),
        only_if=("normalise", (True,)),
    ),
    Choice(
        "similarity",
        Phrase("Units compete by"),
        "distance",
        Phrase("The nearest unit wins, or the one with the largest w · x. With weights of length 1, these agree."),
        options={"distance": Phrase("Least distance"), "inner-product": Phrase("Largest inner product")},
        synonyms={"dot": "inner-product"},
    ),
    Number(
        "conscience_strength",
        Phrase("Handicap C"),
        40.0,
        Phrase("A unit's recent share of the wins, times this, is added to its squared distance."),
        low=0,
        high=1e25,
        usual=(1, 3, 10, 30, 100),
        live=True,
        only_if=_WITH_CONSCIENCE,
    ),
    Number(
        "conscience_rate",
        Phrase("Share rate B"),
        0.001,
        Phrase("How quickly a unit's share of the wins follows its latest results."),
        low=0,
        high=1,
        usual=(0.0001, 0.001, 0.005, 0.02, 0.1),
        live=True,
        only_if=_WITH_CONSCIENCE,
    ),
    HALVED_AFTER,
    EPOCHS,
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults that suit this data."""
    usual = {"square": 9, "colours": 8, "moons": 6, "circles": 6, "arrivals": 4}
    units = usual.get(data.name, 10 if data.image else 3)
    variance = np.nan_to_num(data.train.thinned(1000).inputs.var(0).sum())
    return {
        "units": units,
        "start": "samples" if data.image else "centre",
        # The rounds of inhibition grow in number with the units.
        "competition": "inhibition" if given.get("units", units) <= 12 else "direct",
        "conscience_strength": one_figure(min(20 * variance, 1e24)),
        "similarity": "inner-product" if given.get("normalise") else "distance",
        "halved_after": 0 if data.is_exercise else 1000,
        "epochs": epochs_for(10_000 if data.image else 3000, len(data.train)),
    }


def dead(case: Case[Competitive]) -> Diagnosis | None:
    """Report units that have won no row for some time."""
    model, rows, counts = case.model, case.sample.train, case.curves["train_dead_units"][-_POINTS:, 1]
    total = len(model.weights)
    if case.settings["conscience"] or total > len(rows) / 2 or len(counts) < _POINTS or not counts.all():
        return None
    # The curve is measured on a sample, and a unit that wins none of that may still win a row or two.
    inputs = model.inputs[: max(_MOST_WORK // (model.weights.size + 24 * total), len(rows))]
    parts = np.array_split(inputs, inputs.size // _AT_ONCE + 1)
    idle = np.setdiff1d(np.arange(total), np.concatenate([model.winners(part) for part in parts])).tolist()
    if not idle:
        return None
    message = Phrase("{count} of {total} units won none of the {rows} rows tried, and only a winner learns.")
    epochs = max(case.settings["epochs"], int(case.epochs) + case.usual("epochs"))
    return Diagnosis(
        fault="dead",
        line=tr(message, count=len(idle), total=total, rows=len(inputs)),
        fix=Fix.setting(tr("Add a conscience"), {"conscience": True, "epochs": epochs}, restart=False),
        units=tuple(Pick(UNIT, (unit,)) for unit in idle),
        panel="wins",
    )


KIND = Kind(
    title=Phrase("Competitive learning"),
    summary=Phrase("Units inhibit each other until one is left. The winner alone learns, and so finds a cluster."),
    model=Competitive,
    problem=HandProblem(
        rows=3,
        sizes=("units",),
        settings={"units": 2, "learning_rate": 0.5, "start": "random", "competition": "direct"},
        choices=("similarity", "normalise"),
        goal=Goal(PASSES),
    ),
    presenter=CompetitivePresenter,
    program=CompetitiveProgram,
    why=derive,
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
    implied=partial(units_given, "units"),
    stage="step",
    checks=(dead,),
)
