"""Rosenblatt's perceptron, trained by error correction."""

from dataclasses import replace
from typing import Any

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.frozen import FROZEN
from nnviz.core.hand_problem import PASSES, Goal, HandProblem
from nnviz.core.kind import ACCURACY, Chart, Kind
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, LEARNING_RATE, Choice, Flag, Number, Settings
from nnviz.core.text import Phrase, tr
from nnviz.models.perceptron.matrices import perceptron_matrices
from nnviz.models.perceptron.presenter import PerceptronPresenter
from nnviz.models.perceptron.program import PerceptronProgram
from nnviz.models.perceptron.rule import POCKET_ROWS, Perceptron
from nnviz.models.perceptron.why import derive
from nnviz.parts.checks import separation
from nnviz.parts.checks.curves import trained_long_enough
from nnviz.parts.tables import epochs_for, is_own_table

_SIGNED = ("outputs", ("plus-minus",))

SETTINGS = (
    replace(
        LEARNING_RATE,
        help=Phrase("How far each mistake moves the weights. From a zero start it changes only their size."),
    ),
    Choice(
        "outputs",
        Phrase("Outputs"),
        "zero-one",
        Phrase("What a unit gives when it is silent, and when it fires."),
        options={"zero-one": Phrase("0 and 1"), "plus-minus": Phrase("−1 and +1")},
        synonyms={"0/1": "zero-one", "binary": "zero-one", "±1": "plus-minus", "bipolar": "plus-minus"},
        basic=True,
    ),
    Choice(
        "start",
        Phrase("Initial weights"),
        "random",
        Phrase("All zero, as in the textbooks' examples, or a random direction of length 1."),
        options={"random": Phrase("Random"), "zero": Phrase("All zero")},
        synonyms={"zeros": "zero"},
        basic=True,
    ),
    Flag(
        "pocket",
        Phrase("Pocket"),
        False,
        Phrase("Keep the weights that got the fewest training rows wrong, and answer with those."),
        basic=True,
    ),
    replace(EPOCHS, basic=True),
    Choice(
        "error",
        Phrase("Size of a correction"),
        "sign",
        Phrase("A mistake adds η y x, or else η (y − ŷ) x, which on outputs of −1 and +1 is twice as much."),
        options={"sign": Phrase("Add η y x"), "difference": Phrase("Add η (y − ŷ) x")},
        only_if=_SIGNED,
    ),
    Choice(
        "at_zero",
        Phrase("At a net input of 0"),
        "fires",
        Phrase("What a row exactly on the line does. An undecided unit gives 0, which is wrong for −1 and for +1."),
        options={"fires": Phrase("Fires"), "silent": Phrase("Stays silent"), "undecided": Phrase("Undecided")},
        only_if=("dead_zone", (0,)),
    ),
    Number(
        "dead_zone",
        Phrase("Dead zone δ"),
        0.0,
        Phrase("The output is 0, and so wrong, wherever the net input is from −δ to δ."),
        low=0,
        high=1e6,
        usual=(0.2, 0.5, 1),
        named={0.0: Phrase("Off")},
        only_if=_SIGNED,
    ),
    Flag(
        "independent",
        Phrase("Independent outputs"),
        False,
        Phrase("Each output unit fires by its own threshold. Otherwise only the strongest fires."),
        only_for=lambda data: data.train.targets.shape[1] > 1,
    ),
    Choice(
        "form",
        Phrase("Form of the rule"),
        "primal",
        Phrase("The dual form keeps a multiplier α for each row, and uses only the rows' inner products."),
        options={"primal": Phrase("Primal form"), "dual": Phrase("Dual form")},
        only_for=lambda data: data.train.targets.shape[1] == 1,
    ),
    FROZEN,
)

# A line separates these barely or not at all, so the last weights are a matter of luck.
_OVERLAPPING = ("watermelon-3.0a", "moons", "iris", "breast-cancer", "digits")


def _suggest_for_table(data: Dataset) -> Settings:
    """Return a pocket where it is cheap, and else steps so small that the last few mistakes decide little."""
    rows = len(data.train)
    if rows <= 1000:
        return {"pocket": True, "epochs": epochs_for(6000, rows, 1, 1, 100)}
    epochs = epochs_for(20_000, rows, 1, 1, 20)
    weights = len(data.features) * data.train.targets.shape[1]
    # All the steps together can still turn the first weights, whose length is 1, right round.
    return {"epochs": epochs, "learning_rate": one_figure(2 * weights**0.5 / (epochs * rows))}


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for this data, and those that go with the variant of the rule."""
    suggested = {**_suggest_for_data(data), "independent": data.coded}
    if given.get("form") == "dual":
        suggested |= {"start": "zero", "outputs": "plus-minus"}
    if given.get("dead_zone") or given.get("at_zero") == "undecided":
        suggested["outputs"] = "plus-minus"
    chosen = suggested | dict(given)
    # Under η y x the books count y · net ≤ 0 as a mistake. Under η (y − ŷ) x their units give only −1 and +1.
    if chosen.get("outputs") == "plus-minus" and chosen.get("error") != "difference":
        suggested["at_zero"] = "undecided"
    return suggested


def _suggest_for_data(data: Dataset) -> Settings:
    """Return the defaults for this data. Typed rows start as the textbooks' examples do."""
    if is_own_table(data):
        return _suggest_for_table(data)
    suggested: dict[str, Any] = {"epochs": 100 if len(data.train) <= 1000 else 20, "pocket": data.name in _OVERLAPPING}
    if len(data.train) <= 20 and data.name != "xor":
        suggested["epochs"] = 1000
    if data.exact:
        return suggested | {"start": "zero", "outputs": "plus-minus" if data.train.targets.min() < 0 else "zero-one"}
    if data.is_exercise and all(name.lstrip("-").isdigit() for name in data.classes):
        suggested["start"] = "zero"
    return suggested


def inseparable(case: Case[Perceptron]) -> Diagnosis | None:
    """Report rows that no line separates. Where a line gets nearly all of them right, offer a pocket."""
    if not trained_long_enough(case) or case.model.data.coded:
        return None
    if not separation.nearly_separable(case) or len(case.model.inputs) > POCKET_ROWS.most:
        return separation.inseparable(case, separation.use_hidden_layer())
    if case.settings["pocket"]:
        return None
    return separation.inseparable(case, Fix.setting(tr("Keep a pocket"), {"pocket": True}))


KIND = Kind(
    title=Phrase("Perceptron"),
    summary=Phrase("A threshold unit that finds a separating line by correcting its mistakes."),
    model=Perceptron,
    problem=HandProblem(
        rows=3,
        outputs=1,
        settings={"learning_rate": 1.0, "start": "zero", "pocket": False},
        choices=("outputs",),
        parameters=("weights_1", "bias_1"),
        goal=Goal(PASSES),
        results=Perceptron.results,
    ),
    presenter=PerceptronPresenter,
    program=PerceptronProgram,
    why=derive,
    settings=SETTINGS,
    matrices=perceptron_matrices,
    datasets=(
        *("two-blobs", "and", "xor", "blobs", "or", "not", "watermelon-3.0a", "watermelon-3.0", "moons"),
        *("iris", "wine", "breast-cancer", "digits"),
    ),
    stage="correction",
    charts=(
        ACCURACY,
        Chart(
            Phrase("Mistakes"),
            {"mistakes": Phrase("so far"), "bound": Phrase("Novikoff's bound")},
            better="low",
        ),
    ),
    needs=Needs(tasks=("classification",), codes=True),
    suggest=suggest,
    checks=(inseparable,),
)
