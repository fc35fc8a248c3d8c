"""The Boltzmann machine, in which any unit may be joined to any other."""

from nnviz.core.dataset import Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import HELD_OUT, TRAINING, Chart, Kind
from nnviz.core.text import Phrase
from nnviz.models.boltzmann.presenter import BoltzmannPresenter
from nnviz.models.boltzmann.rule import Boltzmann
from nnviz.models.boltzmann.settings import SETTINGS, suggest
from nnviz.models.boltzmann.why import derive

KIND = Kind(
    title=Phrase("Boltzmann machine"),
    summary=Phrase("Units that flip at random, and learn until what they do alone matches what they do with data."),
    model=Boltzmann,
    problem=HandProblem(
        sizes=("hidden",),
        settings={"hidden": 1, "statistics": "exact"},
        givens=("temperature", "learning_rate", "first_state", "draws"),
        choices=("task", "statistics"),
        symmetric=("weights",),
        binary=True,
        after_output=(),
    ),
    presenter=BoltzmannPresenter,
    why=derive,
    settings=SETTINGS,
    datasets=("encoder-4-2-4", "even-parity", "bars-and-stripes"),
    charts=(
        Chart(
            Phrase("Log-likelihood"),
            {"log_likelihood": TRAINING, "test_log_likelihood": HELD_OUT},
            readout=Phrase("Log-likelihood"),
            better="high",
        ),
        Chart(Phrase("Gap"), {"gap": Phrase("clamped against free")}, log=True, better="low"),
        Chart(Phrase("Hidden codes"), {"codes": Phrase("different codes")}, better="neither"),
        Chart(
            Phrase("Mismatch"),
            {"mismatch": Phrase("seen against exact")},
            log=True,
            readout=Phrase("Mismatch"),
            better="low",
        ),
        Chart(Phrase("Energy"), {"energy": Phrase("energy")}, better="low"),
    ),
    needs=Needs(scale="none", held_out=False),
    suggest=suggest,
    stage="machine",
    step_name=Phrase("Step"),
)
