"""Hebb's rule."""

from dataclasses import replace

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.hand_problem import PASSES, Goal, HandProblem
from nnviz.core.kind import ACCURACY, Chart, Kind
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, Choice, Flag, Number, Settings
from nnviz.core.text import Phrase, tr
from nnviz.maths.activations import ACTIVATIONS, SLOPE
from nnviz.maths.distances import squared_lengths
from nnviz.models.hebb.matrices import hebb_matrices
from nnviz.models.hebb.presenter import HebbPresenter
from nnviz.models.hebb.program import HebbProgram
from nnviz.models.hebb.rule import SMOOTH, Hebb
from nnviz.models.hebb.why import derive
from nnviz.parts.one_layer.network import RATE

SETTINGS = (
    replace(
        RATE,
        label=Phrase("Learning rate η"),
        help=Phrase("How much a link grows when both its ends are at 1."),
        high=100,
        usual=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
    ),
    Number(
        "decay",
        Phrase("Decay γ"),
        0.0,
        Phrase("The share of each learnt weight that is forgotten in every trial."),
        low=0,
        high=1,
        usual=(0.01, 0.02, 0.05, 0.1, 0.2),
        named={0.0: Phrase("No decay")},
        live=True,
        basic=True,
    ),
    Choice(
        "response",
        Phrase("Response"),
        "linear",
        Phrase("The output that the unit learns with: a function of its weighted sum, or else the row's target."),
        options={
            "linear": Phrase("Linear"),
            "threshold": Phrase("All or nothing"),
            "sign": Phrase("Sign, −1 or +1"),
            **{name: ACTIVATIONS[name].title for name in SMOOTH},
            "target": Phrase("The row's target"),
        },
        synonyms={"sgn": "sign"},
        basic=True,
    ),
    Number(
        "threshold",
        Phrase("Threshold θ"),
        0.5,
        Phrase("The weighted sum at which the unit fires."),
        low=-1000,
        high=1000,
        usual=(0, 0.25, 0.5, 0.75, 1),
        live=True,
        basic=True,
        only_if=("response", ("threshold",)),
    ),
    Number(
        "innate",
        Phrase("Innate input"),
        0,
        Phrase("The number of an input whose weight starts at 1 and never learns. The others then start at 0."),
        low=0,
        high=100_000,
        whole=True,
        usual=(1, 2, 3),
        named={0: Phrase("No input")},
    ),
    Choice(
        "at_zero",
        Phrase("At a net input of 0"),
        "fires",
        Phrase("The sign of a weighted sum that is exactly 0."),
        options={"fires": Phrase("Gives +1"), "silent": Phrase("Gives −1"), "undecided": Phrase("Gives 0")},
        only_if=("response", ("sign",)),
    ),
    replace(SLOPE, only_if=("response", SMOOTH)),
    Flag("bias", Phrase("Bias"), False, Phrase("Add a bias, which learns as the weight of an input that is always 1.")),
    Choice(
        "start",
        Phrase("Initial weights"),
        "random",
        Phrase("Small random weights, or all zero."),
        options={"random": Phrase("Random"), "zero": Phrase("All zero")},
        synonyms={"zeros": "zero"},
        only_if=("innate", (0,)),
    ),
    EPOCHS,
)
_NEEDS = Needs(held_out=False)


def needs(given: Settings) -> Needs:
    """Return what the rule asks of its data: targets, if it responds with them."""
    return replace(_NEEDS, tasks=("classification", "regression")) if given.get("response") == "target" else _NEEDS


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults that suit this data."""
    if given.get("response") == "target":  # the Hebb net: one pass adds up every row's y x
        return {"learning_rate": 1.0, "bias": True, "start": "zero", "epochs": 1}
    if data.name == "pavlov" and len(data.features) == 2:
        return {"response": "threshold", "innate": 2, "decay": 0.05, "epochs": 1}
    # Growth is exponential: this rate shows it plainly in ten epochs, and stays far from overflow.
    total = squared_lengths(data.train.inputs).sum()
    return {"learning_rate": one_figure(min(1.2 / total, 100)) if total > 0 else 0.1, "epochs": 10}


def divergence(case: Case[Hebb]) -> Diagnosis | None:
    """Report weights that have overflowed. Until then, growth without limit is the rule's nature and no fault."""
    if not case.diverged:
        return None
    fix = Fix(tr("Use Oja's rule"), model="oja")
    return Diagnosis(fault="divergence", line=case.diverged, fix=fix, metric="weight_length")


KIND = Kind(
    title=Phrase("Hebbian learning"),
    summary=Phrase("A link grows whenever the units at its two ends are active together."),
    model=Hebb,
    problem=HandProblem(
        rows=3,
        outputs=1,
        settings={"learning_rate": 1.0, "start": "zero"},
        choices=("response", "bias"),
        goal=Goal(PASSES),
        after_output=(),  # while it learns, its output may be the target
    ),
    presenter=HebbPresenter,
    program=HebbProgram,
    why=derive,
    settings=SETTINGS,
    matrices=hebb_matrices,
    datasets=("pavlov", "cloud", "iris", "capitals", "two-blobs", "digits"),
    charts=(
        Chart(
            Phrase("Learnt length"),
            {"weight_length": Phrase("learnt weights")},
            readout=Phrase("Length"),
            better="neither",
        ),
        Chart.of("response", Phrase("Mean squared output"), better="neither"),
        ACCURACY,
    ),
    needs=_NEEDS,
    variant_needs=needs,
    implied=lambda parameters: {"bias": True} if "bias" in parameters else {},
    suggest=suggest,
    stage="step",
    step_name=Phrase("Trial"),
    checks=(divergence,),
)
