"""The discrete Hopfield network: an associative memory."""

from dataclasses import replace

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import CONVERGENCE, Goal, HandProblem
from nnviz.core.kind import Kind
from nnviz.core.text import Phrase
from nnviz.models.hopfield.matrices import hopfield_matrices
from nnviz.models.hopfield.presenter import HopfieldPresenter
from nnviz.models.hopfield.program import HopfieldProgram
from nnviz.models.hopfield.rule import Hopfield
from nnviz.models.hopfield.settings import SETTINGS, suggest
from nnviz.models.hopfield.why import derive
from nnviz.parts.patterns import RECALL_CHARTS

_ENERGY, _DISTANCE = RECALL_CHARTS

KIND = Kind(
    title=Phrase("Hopfield network"),
    summary=Phrase("Stores patterns as valleys of an energy, and recalls one whole from a damaged copy."),
    model=Hopfield,
    problem=HandProblem(
        inputs=4,
        rows_setting="patterns",
        rows_name=Phrase("Stored patterns"),
        inputs_name=Phrase("Units"),
        settings={"order": "index", "damage": 0.0},
        givens=("first_state", "thresholds", "unit_order"),
        choices=("states", "update", "external_input"),
        symmetric=("weights",),
        binary=True,
        goal=Goal(CONVERGENCE),
        after_output=(),
        lead_in=lambda model: len(model.patterns) - model.stored,
        results=lambda model: {Phrase("Final state"): model.units},
    ),
    presenter=HopfieldPresenter,
    program=HopfieldProgram,
    why=derive,
    settings=SETTINGS,
    matrices=hopfield_matrices,
    datasets=("bold-letters", "two-patterns", "random-patterns"),
    charts=(_ENERGY, replace(_DISTANCE, readout=Phrase("Off nearest memory"))),
    needs=Needs(scale="none", held_out=False),
    suggest=suggest,
    step_name=Phrase("Step"),
)
