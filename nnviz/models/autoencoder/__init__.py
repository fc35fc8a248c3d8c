"""The autoencoder: a multilayer perceptron that learns to rebuild its input from a short code."""

from dataclasses import replace
from typing import Any

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.hand_problem import HandProblem
from nnviz.core.kind import Chart, Kind
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, PRECISION, REDUCTION, TARGET_ERROR, Flag, Number, Settings
from nnviz.core.text import Phrase
from nnviz.maths.distances import squared_lengths
from nnviz.models.autoencoder.presenter import AutoencoderPresenter
from nnviz.models.autoencoder.rule import Autoencoder
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.descent.settings import DESCENT, ERROR, INITIALISATION, OPTIMISER, for_optimiser, validation_share
from nnviz.parts.layers import settings as layers
from nnviz.parts.matrices.layers import backprop_matrices
from nnviz.parts.tables import epochs_for, even_batch

_LAYERS = {setting.key: setting for setting in layers.SETTINGS}
_NOISE = Number(
    "noise",
    Phrase("Training noise"),
    0.0,
    Phrase(
        "The standard deviation of the normal noise that training adds to each scaled input, but not to its target."
    ),
    low=0,
    high=100,
    usual=(0, 0.1, 0.3, 0.5),
    live=True,
    basic=True,
)
SETTINGS = (
    replace(
        _LAYERS["hidden"],
        default=[16, 2, 16],
        help=Phrase("The number of units in each hidden layer. The first of the narrowest layers is the code."),
        basic=True,
    ),
    replace(_LAYERS["activation"], default="tanh"),
    _NOISE,
    replace(layers.RATE, default=0.01),
    replace(layers.BATCH_SIZE, default=32),
    replace(OPTIMISER, default="adam"),
    Flag(
        "linear_code",
        Phrase("Linear code"),
        True,
        Phrase("The code layer has no activation, whatever the other hidden layers have."),
    ),
    replace(_LAYERS["output_activation"], default="linear"),
    replace(
        _NOISE,
        key="test_noise",
        label=Phrase("Test noise"),
        help=Phrase("The same for the noisy rows that the network is measured on. At first it is the training noise."),
        basic=False,
    ),
    *(EPOCHS, TARGET_ERROR, *INITIALISATION, REDUCTION, *DESCENT, PRECISION),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return a code of two units, or of one for two inputs, between two wider layers."""
    x = data.train.inputs
    rows, inputs = x.shape
    width, code = 64 if inputs > 32 else 16, 2 if inputs > 2 else 1
    linear = given.get("activation") == "linear"
    batch = given.get("batch_size", even_batch(rows, 32))
    size = rows if batch == "all" else min(batch, rows)
    recipe: dict[str, Any] = {
        "hidden": [code] if linear else [width, code, width],
        "output_activation": "sigmoid" if data.image and x.min() >= 0 and x.max() <= 1 and not linear else "linear",
        "batch_size": batch,
        "reduction": "mean",
        "learning_rate": one_figure(0.2 / (1 + float(squared_lengths(x[:1000]).mean()))),
        "test_noise": given.get("noise", 0.0),
        "epochs": epochs_for(4000, rows, size, 5, 1000),
        "precision": "single" if inputs > 500 else "double",
    }
    recipe = for_optimiser(recipe, {"optimiser": "adam", **given})
    if given.get("optimiser", "adam") == "adam":
        recipe["learning_rate"] = 0.003 if linear or inputs > 500 else 0.01
    return recipe


KIND = Kind(
    title=Phrase("Autoencoder"),
    summary=Phrase("A network that learns to rebuild its input through a narrow layer, and so finds a short code."),
    model=Autoencoder,
    problem=HandProblem(
        sizes=("hidden",),
        settings={"hidden": [1], "activation": "linear", "output_activation": "linear", "linear_code": False},
        choices=("activation", "output_activation"),
    ),
    presenter=AutoencoderPresenter,
    why=AutoencoderPresenter.why,
    settings=SETTINGS,
    matrices=backprop_matrices,
    datasets=("digits", "iris", "cloud", "moons", "wine", "breast-cancer", "mnist"),
    charts=(
        replace(
            ERROR,
            title=Phrase("Reconstruction error"),
            series={**ERROR.series, "pca_loss": Phrase("PCA"), "noisy_loss": Phrase("from noisy rows")},
        ),
        Chart(Phrase("Agreement with PCA"), {"subspace": Phrase("cosine of the widest angle")}, better="high"),
    ),
    needs=Needs(),
    suggest=suggest,
    stage="bottleneck",
    validation=validation_share,
    checks=(divergence, oscillation),
)
