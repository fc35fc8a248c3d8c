"""Oja's and Sanger's rules for principal components.

This package is the example to follow when adding a network. Read rule.py first, then presenter.py and panels.py.
This file declares the settings and the `KIND`, which models/catalogue.py lists.
"""

from dataclasses import replace
from functools import partial

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import PASSES, Goal, HandProblem
from nnviz.core.kind import HELD_OUT, TRAINING, Chart, Kind
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, Choice, Flag, Number, Settings
from nnviz.core.text import Phrase
from nnviz.maths.distances import squared_lengths
from nnviz.models.oja.matrices import oja_matrices
from nnviz.models.oja.presenter import OjaPresenter
from nnviz.models.oja.program import OjaProgram
from nnviz.models.oja.rule import MOST_UNITS, Oja
from nnviz.models.oja.why import derive
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.one_layer.network import HALVED_AFTER, RATE, units_given
from nnviz.parts.tables import epochs_for

SETTINGS = (
    Number(
        "components",
        Phrase("Output units"),
        2,
        Phrase("One for each principal component wanted; no more than there are inputs or rows."),
        low=1,
        high=MOST_UNITS,
        whole=True,
        usual=(1, 2, 3, 4, 6, 8, 16),
        basic=True,
    ),
    Choice(
        "rule",
        Phrase("Hebbian rule"),
        "sanger",
        Phrase("Under Oja's rule every unit finds the first component. Under Sanger's, each finds the next."),
        options={"sanger": Phrase("Sanger"), "oja": Phrase("Oja")},
        basic=True,
    ),
    replace(
        RATE,
        default=0.005,
        help=Phrase("The size of each change, before any decay."),
        high=100,
        usual=(0.0003, 0.001, 0.003, 0.01, 0.03, 0.1),
    ),
    Flag(
        "centre",
        Phrase("Centre the inputs"),
        True,
        Phrase("Take the rows' mean off each input. Without this, the units find the rows' axes about the origin."),
    ),
    HALVED_AFTER,
    EPOCHS,
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults that suit this data."""
    inputs = data.train.inputs
    sizes = squared_lengths(inputs - inputs.mean(0) if given.get("centre", True) else inputs)
    # A rate that suits the typical row, yet is not thrown by the furthest.
    size = max(sizes.mean() * (10 if data.image else 40), 2 * sizes.max())
    return {
        "components": min(6 if data.image else 2, *inputs.shape),
        "learning_rate": one_figure(min(1 / size, 100)) if size > 0 else 0.005,
        "halved_after": 3000 if data.image else 0,
        "epochs": epochs_for(50_000 if data.image else 10_000, len(data.train)),
    }


KIND = Kind(
    title=Phrase("Oja's and Sanger's rules"),
    summary=Phrase("Hebbian units whose weights tend to length 1, and so find the principal components."),
    model=Oja,
    problem=HandProblem(
        sizes=("components",),
        settings={"components": 1, "rule": "oja", "centre": False},
        choices=("rule",),
        goal=Goal(PASSES),
        after_output=("rebuild",),
    ),
    presenter=OjaPresenter,
    program=OjaProgram,
    why=derive,
    settings=SETTINGS,
    matrices=oja_matrices,
    datasets=("cloud", "iris", "digits", "mnist", "wine", "breast-cancer", "two-blobs"),
    charts=(
        Chart(
            Phrase("Reconstruction error"),
            {"train_loss": TRAINING, "test_loss": HELD_OUT, "least_loss": Phrase("exact PCA")},
            readout=Phrase("Error"),
            better="low",
        ),
        Chart(
            Phrase("Alignment |cos|"),
            {"first_alignment": Phrase("first unit"), "worst_alignment": Phrase("worst unit")},
            share=True,
            better="high",
        ),
        Chart(Phrase("Weight length"), {"weight_length": Phrase("first unit")}, better="neither"),
    ),
    needs=Needs(held_out=False),
    suggest=suggest,
    implied=partial(units_given, "components"),
    stage="step",
    checks=(divergence, partial(oscillation, restart=True)),
)
