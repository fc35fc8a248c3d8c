"""Kosko's bidirectional associative memory, and the linear associator that has the same weights."""

from dataclasses import replace

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import CONVERGENCE, Goal, HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.settings import EPOCHS, Choice, Number, Settings, Several
from nnviz.core.text import Phrase
from nnviz.models.bam.matrices import bam_matrices
from nnviz.models.bam.pairs import UNITS
from nnviz.models.bam.picture import PicturedBam
from nnviz.models.bam.rule import Bam
from nnviz.models.bam.why import derive
from nnviz.parts.patterns import CUE, DAMAGE, MOST_PATTERNS, RECALL_CHARTS

_PROBE = Phrase("The pattern that recall starts from, in place of a damaged memory.")

SETTINGS = (
    Number(
        "patterns",
        Phrase("Pairs to store"),
        4,
        Phrase("How many rows to store, from the top of the table. A row's inputs are x, and its targets are y."),
        low=0,
        high=MOST_PATTERNS,
        whole=True,
        usual=(1, 2, 3, 4, 6, 8, 14),
        basic=True,
    ),
    Choice(
        "recall",
        Phrase("Recall"),
        "bidirectional",
        Phrase("The layers take turns until neither changes. A linear associator makes one pass, and takes no signs."),
        options={"bidirectional": Phrase("Bidirectional"), "linear": Phrase("Linear, one pass")},
        basic=True,
    ),
    Choice(
        "start",
        Phrase("Cue"),
        "x",
        Phrase("The layer that is given the cue. The other starts at 0."),
        options={"x": Phrase("On layer x"), "y": Phrase("On layer y")},
        only_if=("recall", ("bidirectional",)),
        basic=True,
    ),
    CUE,
    DAMAGE,
    Several(
        "probe",
        Phrase("Probe"),
        [],
        _PROBE,
        item=Number("probe", Phrase("Probe"), 1, _PROBE, low=-1e6, high=1e6),
        most=UNITS.most,
        empty=Phrase("Automatic"),
    ),
    replace(EPOCHS, default=1000, help=Phrase("An epoch is one step: storing a pair, or one pass between the layers.")),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    rows, units = data.train.inputs.shape
    # A short table is a list of pairs; of a long one, only as many rows as could be recalled.
    usual = 3 if data.name == "bold-letters" else rows if rows <= 40 else max(units // 10, 2)
    return {"patterns": min(usual, rows), "damage": 0.2 if units > 16 else 0.0}


KIND = Kind(
    title=Phrase("Bidirectional memory (BAM)"),
    summary=Phrase("Stores pairs of patterns by Hebb's rule. Either one of a pair then recalls the other."),
    model=Bam,
    problem=HandProblem(
        inputs=4,
        outputs=2,
        rows=2,
        rows_setting="patterns",
        rows_name=Phrase("Pairs to store"),
        settings={"damage": 0.0},
        givens=("probe",),
        choices=("recall", "start"),
        binary=True,
        goal=Goal(CONVERGENCE),
        after_output=(),
        lead_in=lambda model: len(model.pairs.x) - model.stored,
        results=lambda model: {Phrase("Layer x"): model.x, Phrase("Layer y"): model.y},
    ),
    presenter=PicturedBam,
    why=derive,
    matrices=bam_matrices,
    settings=SETTINGS,
    datasets=("pictographs", "bold-letters"),
    charts=(
        *RECALL_CHARTS,
        Chart(Phrase("Cosine of y"), {"cosine": Phrase("against the nearest memory")}, better="high"),
    ),
    needs=Needs(tasks=("classification", "regression"), scale="none", held_out=False, pairs=True),
    suggest=suggest,
    stage="layers",
    step_name=Phrase("Step"),
)
