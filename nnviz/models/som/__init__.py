"""Kohonen's self-organising map."""

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.som.checks import twist
from nnviz.models.som.presenter import SOMPresenter
from nnviz.models.som.program import SOMProgram
from nnviz.models.som.rule import SOM
from nnviz.models.som.settings import SETTINGS, suggest
from nnviz.models.som.why import derive

KIND = Kind(
    title=Phrase("Self-organising map (SOM)"),
    summary=Phrase("A grid of units that spreads through the data, so that like rows land on nearby units."),
    model=SOM,
    problem=HandProblem(
        sizes=("rows", "columns"),
        settings={"rows": 1, "columns": 3, "learning_rate": 0.5, "radius": 1.0, "rate_decay": "constant"},
        givens=("learning_rate", "radius"),
        choices=("neighbourhood",),
        after_output=("cooperate",),
    ),
    presenter=SOMPresenter,
    program=SOMProgram,
    why=derive,
    settings=SETTINGS,
    datasets=(
        *("square", "colours", "watermelon-3.0a", "watermelon-4.0", "iris", "wine", "digits", "mnist"),
        *("blobs", "two-blobs", "circles", "moons", "spiral"),
    ),
    charts=(
        Chart.of("quantisation_error", Phrase("Quantisation error"), readout=Phrase("Error"), better="low"),
        Chart.of("topographic_error", Phrase("Topographic error"), share=True, better="low"),
    ),
    needs=Needs(held_out=False),
    suggest=suggest,
    checks=(twist,),
)
