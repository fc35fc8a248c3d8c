"""The deep belief network's settings, and what its machines and its perceptron each make of them."""

from dataclasses import replace
from typing import Any

from nnviz.core.dataset import Dataset
from nnviz.core.draws import DRAWS
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, PRECISION, REDUCTION, TARGET_ERROR, Flag, Number, Settings, defaults
from nnviz.core.text import Phrase
from nnviz.models.rbm import settings as rbm
from nnviz.parts.descent.settings import DESCENT, OPTIMISER, for_optimiser
from nnviz.parts.layers import settings as mlp

MOST_LAYERS = 6
_RBM, _MLP = ({setting.key: setting for setting in module.SETTINGS} for module in (rbm, mlp))

SETTINGS = (
    replace(_MLP["hidden"], default=[64, 64, 64], basic=True, most=MOST_LAYERS),
    Number(
        "pretrain_epochs",
        Phrase("Epochs a layer"),
        20,
        Phrase("How long each RBM is pre-trained. Fine-tuning follows the last, and goes on until the run stops."),
        low=0,
        high=1e6,
        whole=True,
        usual=(0, 5, 10, 20, 50, 100),
        basic=True,
    ),
    replace(
        _RBM["learning_rate"],
        key="pretrain_rate",
        label=Phrase("Pre-training η"),
        help=Phrase("The learning rate of contrastive divergence."),
    ),
    replace(_MLP["learning_rate"], label=Phrase("Fine-tuning η"), help=Phrase("The learning rate of backpropagation.")),
    replace(_RBM["batch_size"], help=Phrase("Samples to an update, in every stage.")),
    Flag(
        "compare",
        Phrase("Random twin"),
        True,
        Phrase("Also trains the same network from its random initial weights, on the same batches as the fine-tuning."),
        basic=True,
    ),
    EPOCHS,
    TARGET_ERROR,
    *(replace(setting, basic=False) for setting in (_RBM["method"], _RBM["gibbs_steps"], OPTIMISER)),
    _RBM["initial_spread"],
    replace(mlp.DROPOUT, help=Phrase("The probability that a hidden unit is dropped, in fine-tuning alone.")),
    REDUCTION,
    *DESCENT,
    DRAWS,
    PRECISION,
)


def prefix(layer: int) -> str:
    """Return what the names of the parameters of a layer's RBM begin with."""
    return f"rbm_{layer}_"


def for_machine(settings: Settings, layer: int) -> Settings:
    """Return the settings of one layer's RBM."""
    frozen = [entry.removeprefix(prefix(layer)) for entry in settings["frozen"] if entry.startswith(prefix(layer))]
    own = {"hidden": settings["hidden"][layer - 1], "learning_rate": settings["pretrain_rate"], "frozen": frozen}
    return {**defaults(rbm.SETTINGS), **settings, **own}


def for_perceptron(settings: Settings, data: Dataset) -> Settings:
    """Return the perceptron's settings: sigmoid hidden units, as in the machines, and outputs that suit the task."""
    machines = tuple(prefix(layer) for layer in range(1, len(settings["hidden"]) + 1))
    own = {"activation": "sigmoid", "frozen": [entry for entry in settings["frozen"] if not entry.startswith(machines)]}
    targets = data.train.targets
    if data.classes and targets.min() >= 0:
        own |= {"loss": "cross-entropy", "output_activation": "softmax" if targets.shape[1] > 1 else "sigmoid"}
    else:
        own |= {"loss": "squared", "output_activation": "tanh" if data.classes else "linear"}
    return {**defaults(mlp.SETTINGS), **settings, **own}


def suggest(data: Dataset, given: Settings) -> Settings:
    rows, inputs = data.train.inputs.shape
    recipe: dict[str, Any] = {"hidden": [64, 64, 64], "batch_size": 10, "pretrain_rate": 0.1, "learning_rate": 0.2}
    pretraining, tuning = 3_000, 8_500  # updates
    if inputs > 500:
        recipe |= {"hidden": [128, 64, 64], "batch_size": 32, "initial_spread": 0.01, "precision": "single"}
        recipe["learning_rate"], pretraining, tuning = 0.3, 1_300, 2_500
    elif not data.image:
        # A few measurements give a machine little to find, and plain descent then stalls in the sigmoids.
        recipe |= {"hidden": [16, 16], "optimiser": "adam", "initial_spread": 1.0}
        pretraining, tuning = 500, 6_000
    if not data.classes:
        recipe["learning_rate"] = 0.02  # nothing bounds the error of a linear output
    batch = given.get("batch_size", recipe["batch_size"])
    size = rows if batch == "all" else min(batch, rows)
    shrink = min(size / min(recipe["batch_size"], rows), 1) ** 0.5
    shrink /= size if given.get("reduction") == "sum" else 1
    recipe["learning_rate"] = one_figure(recipe["learning_rate"] * shrink)
    shrink /= 5 if given.get("method") == "pcd" else 1
    recipe["pretrain_rate"] = one_figure(recipe["pretrain_rate"] * shrink)

    def epochs(updates: int, least: int) -> int:
        return int(one_figure(max(updates / -(-rows // size), least)))

    recipe["pretrain_epochs"] = epochs(pretraining, 2)
    chosen = recipe | dict(given)
    recipe["epochs"] = len(chosen["hidden"]) * chosen["pretrain_epochs"] + epochs(tuning, 5)
    return for_optimiser(recipe, chosen)
