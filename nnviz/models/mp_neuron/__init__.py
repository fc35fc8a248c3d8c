"""The McCulloch–Pitts neuron: threshold units whose weights are set by hand."""

from dataclasses import replace

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.hand_problem import OUTPUT, Goal, HandProblem
from nnviz.core.kind import ACCURACY, Kind
from nnviz.core.settings import EPOCHS, Number, Settings, Several
from nnviz.core.text import Phrase
from nnviz.models.mp_neuron.gates import gate_of
from nnviz.models.mp_neuron.presenter import MPNeuronPresenter
from nnviz.models.mp_neuron.rule import MOST_LAYERS, MOST_UNITS, MPNeuron
from nnviz.models.mp_neuron.why import derive
from nnviz.parts.checks import separation

SETTINGS = (
    Several(
        "hidden",
        Phrase("Hidden layers"),
        [],
        Phrase("The number of units in each hidden layer."),
        item=Number("units", Phrase("Units"), 2, Phrase("Units in a layer."), low=1, high=MOST_UNITS, whole=True),
        most=MOST_LAYERS,
        basic=True,
    ),
    replace(EPOCHS, default=1, usual=(1, 10, 100), basic=True),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return a hidden layer for XOR, which needs one."""
    return {"hidden": [2]} if gate_of(data.train.inputs, data.train.labels) == "xor" else {}


def inseparable(case: Case[MPNeuron]) -> Diagnosis | None:
    """Report rows that no single neuron can answer, once every row has been tried."""
    if case.settings["hidden"] or case.epochs < 1:
        return None
    fix = separation.use_hidden_layer()
    if case.usual("hidden"):  # only a gate is wired ready-made; other rows need a network that learns
        fix = Fix.setting(fix.label, {"hidden": None}, fresh=True)
    return separation.inseparable(case, fix)


KIND = Kind(
    title=Phrase("M-P neuron"),
    summary=Phrase("A unit that fires when its weighted inputs reach a threshold. You set the weights."),
    model=MPNeuron,
    problem=HandProblem(rows=4, sizes=("hidden",), goal=Goal(OUTPUT), binary=True),
    presenter=MPNeuronPresenter,
    why=derive,
    settings=SETTINGS,
    datasets=("and", "or", "not", "xor"),
    stage="cell",
    companion="truth",
    charts=(ACCURACY,),
    needs=Needs(tasks=("classification",), scale="none", held_out=False),
    suggest=suggest,
    checks=(inseparable,),
)
