"""The convolutional network's settings, and their defaults for given data."""

from dataclasses import replace
from typing import Any

from nnviz.core.dataset import Dataset
from nnviz.core.numbers import one_figure
from nnviz.core.settings import EPOCHS, PRECISION, REDUCTION, TARGET_ERROR, Choice, Number, Settings, Several
from nnviz.core.text import Phrase
from nnviz.legacy.activations import Activation, ReLU, Sigmoid, Tanh
from nnviz.legacy.descent import DESCENT, OPTIMISER, suited
from nnviz.models.cnn.layers import MOST_LAYERS, PRESETS, LayerText, specs_of
from nnviz.models.cnn.lenet import ScaledTanh
from nnviz.models.cnn.plan import image_shape

ACTIVATIONS: dict[str, type[Activation]] = {"relu": ReLU, "tanh": Tanh, "sigmoid": Sigmoid, "scaled-tanh": ScaledTanh}
_LAYERS = Phrase(
    "A preset, or the layers in order, as in “conv 8 5x5, max 2, dense 64”. A softmax output layer is added, "
    "unless the last is “rbf”."
)

SETTINGS = (
    Several(
        "layers",
        Phrase("Layers"),
        "small",
        _LAYERS,
        item=LayerText("layers", Phrase("Layers"), "small", _LAYERS, options=PRESETS, synonyms={"lenet": "lenet-5"}),
        most=MOST_LAYERS,
        or_one=True,
        basic=True,
    ),
    Number(
        "learning_rate",
        Phrase("Learning rate η"),
        0.002,
        Phrase("How far each update moves the weights."),
        low=0,
        high=1000,
        usual=(0.0003, 0.001, 0.002, 0.003, 0.01, 0.03, 0.1),
        live=True,
        basic=True,
    ),
    Choice(
        "activation",
        Phrase("Activation"),
        "relu",
        Phrase("The activation function of the convolution, subsampling and dense layers."),
        options={name: activation.title for name, activation in ACTIVATIONS.items()},
        basic=True,
    ),
    Number(
        "batch_size",
        Phrase("Batch size"),
        32,
        Phrase("Images to an update."),
        low=1,
        high=1_000_000,
        whole=True,
        usual=(1, 8, 16, 32, 64),
        named={"all": Phrase("All rows")},
        basic=True,
    ),
    replace(OPTIMISER, default="adam"),
    Number(
        "shift",
        Phrase("Random shift"),
        0,
        Phrase("Each training image is moved by up to this many pixels, anew each time, so that few serve as many."),
        low=0,
        high=16,
        whole=True,
        usual=(0, 1, 2, 3),
        live=True,
        basic=True,
    ),
    Number(
        "halving",
        Phrase("Halve η every"),
        0,
        Phrase("The learning rate halves after each span of this many epochs, five times at most."),
        low=0,
        high=1e9,
        whole=True,
        usual=(2, 5, 10, 20),
        named={0: Phrase("Never")},
        live=True,
    ),
    EPOCHS,
    TARGET_ERROR,
    REDUCTION,
    *DESCENT,
    replace(PRECISION, default="single"),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    rows, image = len(data.train), image_shape(data)
    radial = any(spec.kind == "rbf" for spec in specs_of(given.get("layers", "small"), image))
    batch = given.get("batch_size", 32)
    size = rows if batch == "all" else min(batch, rows)
    # A distance summed over many units gives far steeper gradients than cross-entropy does.
    recipe: dict[str, Any] = suited({"learning_rate": 0.003 if radial else 0.1}, given)
    match given.get("optimiser", "adam"):
        case "adam" | "rmsprop":
            recipe["learning_rate"] = 0.002 if radial else 0.004
        case "adagrad":
            recipe["learning_rate"] = 0.02
        case "sgd" | "momentum" | "adaptive" if given.get("reduction") == "sum":
            recipe["learning_rate"] /= size
    if size < 32:
        recipe["learning_rate"] *= (size / min(32, rows)) ** 0.5
    epochs = int(one_figure(min(max(120_000 / rows, 5), 60)))
    return recipe | {
        "learning_rate": one_figure(recipe["learning_rate"]),
        "activation": "scaled-tanh" if radial else "relu",
        "shift": min(image) // 14,
        "epochs": epochs,
        "halving": epochs // 4,
    }
