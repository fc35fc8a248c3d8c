"""The continuous Hopfield network as an optimiser, on the travelling salesman."""

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.hopfield_tank.presenter import HopfieldTankPresenter
from nnviz.models.hopfield_tank.rule import HopfieldTank
from nnviz.models.hopfield_tank.settings import SETTINGS, TERMS, suggest
from nnviz.models.hopfield_tank.why import derive

KIND = Kind(
    title=Phrase("Hopfield–Tank network"),
    summary=Phrase("Finds a short round trip through cities by sliding down an energy, with no learning."),
    model=HopfieldTank,
    problem=HandProblem(rows=4, rows_name=Phrase("Cities"), givens=(), after_output=()),
    presenter=HopfieldTankPresenter,
    why=derive,
    settings=SETTINGS,
    datasets=("ten-cities", "random-cities"),
    charts=(
        Chart(Phrase("Energy"), {"energy": Phrase("total"), **TERMS}, readout=Phrase("Energy"), better="low"),
        Chart(
            Phrase("Tour length"),
            {"length": Phrase("while the tour is valid")},
            readout=Phrase("Tour length"),
            better="low",
        ),
    ),
    needs=Needs(scale="none", held_out=False),
    suggest=suggest,
    step_name=Phrase("Step"),
)
