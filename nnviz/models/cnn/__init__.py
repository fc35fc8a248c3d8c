"""The convolutional network, with LeNet-5 among its stacks."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnviz.core.dataset import Dataset, Needs
from nnviz.core.diagnosis import Case
from nnviz.core.hand_problem import OUTPUT, Goal, HandProblem
from nnviz.core.kind import Kind
from nnviz.core.numbers import one_figure
from nnviz.core.settings import (
    EPOCHS,
    LEARNING_RATE,
    PRECISION,
    REDUCTION,
    TARGET_ERROR,
    Choice,
    Number,
    Settings,
    Several,
)
from nnviz.core.text import Phrase
from nnviz.maths.activations import SLOPE
from nnviz.models.cnn.layers import MOST_LAYERS, PRESETS, LayerText, image_shape, specs_of
from nnviz.models.cnn.matrices import cnn_matrices
from nnviz.models.cnn.presenter import CNNPresenter
from nnviz.models.cnn.program import CNNProgram
from nnviz.models.cnn.rule import ACTIVATIONS, CNN, is_exercise
from nnviz.models.cnn.why import derive
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.checks.rate import divergence, oscillation
from nnviz.parts.checks.units import Responses, idle_units
from nnviz.parts.descent.settings import ACCURACY, DESCENT, ERROR, OPTIMISER, for_optimiser, validation_share
from nnviz.parts.forward_only import TASK, while_learning
from nnviz.parts.layers.settings import DROPOUT

_CHECKED_IMAGES = 32
_DROPOUT = Phrase("The probability that a unit of a dense hidden layer is dropped, anew for each training image.")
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
    *while_learning(replace(LEARNING_RATE, default=0.002, usual=(0.0003, 0.001, 0.002, 0.003, 0.01, 0.03, 0.1))),
    Choice(
        "activation",
        Phrase("Activation"),
        "relu",
        Phrase("The activation function of the convolution, subsampling and dense layers."),
        options={name: activation.title for name, activation in ACTIVATIONS.items()},
        synonyms={"none": "linear", "identity": "linear"},
        basic=True,
    ),
    SLOPE,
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
    *while_learning(replace(OPTIMISER, default="adam")),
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
        only_if=(TASK.key, ("learn",)),
    ),
    Number(
        "channels",
        Phrase("Channels"),
        1,
        Phrase("For a typed image of several channels, which are written one under another."),
        low=1,
        high=64,
        whole=True,
        usual=(1, 2, 3),
        only_for=lambda data: not data.name,
    ),
    *while_learning(replace(DROPOUT, help=_DROPOUT)),
    TASK,
    EPOCHS,
    *while_learning(TARGET_ERROR, REDUCTION, *DESCENT),
    replace(PRECISION, default="single"),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    """Return the defaults for these data."""
    rows, image = len(data.train), image_shape(data, given.get("channels", 1))
    if is_exercise(data):
        side = min(3, *image)
        plain = {"layers": f"conv 1 {side}x{side}", "batch_size": 1, "precision": "double", "optimiser": "sgd"}
        if data.classes:
            return plain | for_optimiser({"learning_rate": 0.1}, given)
        return plain | {"task": "forward", "activation": "linear", "epochs": 1}
    radial = any(spec.kind == "rbf" for spec in specs_of(given.get("layers", "small"), image))
    batch = given.get("batch_size", 32)
    size = rows if batch == "all" else min(batch, rows)
    # A distance summed over many units gives far steeper gradients than cross-entropy does.
    recipe: dict[str, Any] = for_optimiser({"learning_rate": 0.003 if radial else 0.1}, given)
    match given.get("optimiser", "adam"):
        case "adam" | "rmsprop":
            recipe["learning_rate"] = 0.002 if radial else 0.004
        case "adagrad":
            recipe["learning_rate"] = 0.02
        case "sgd" | "momentum" | "adaptive" if given.get("reduction") == "sum":
            recipe["learning_rate"] /= size
    if size < 32:
        recipe["learning_rate"] *= (size / min(32, rows)) ** 0.5
    shown = 120_000 if radial else 80_000  # images in a whole run
    epochs = int(one_figure(min(max(shown / rows, 5), 60)))
    return recipe | {
        "learning_rate": one_figure(recipe["learning_rate"]),
        "activation": "scaled-tanh" if radial else "relu",
        "shift": min(image) // 14,
        "epochs": epochs,
        "halving": epochs // 4,
    }


def _responses(case: Case[CNN]) -> list[Responses]:
    """Return what the hidden layers give for a few images. A map counts as one unit, since it has one kernel."""
    model, images = case.model, case.sample.train.thinned(_CHECKED_IMAGES).inputs
    parts = [[phase.outputs for phase in found] for found in model.passes(images)]
    hidden = [layer.number for layer in model.layers[:-1] if layer.learns]
    return [Responses(k, model.activation, np.hstack([part[k - 1] for part in parts]), len(images)) for k in hidden]


KIND = Kind(
    title=Phrase("Convolutional network"),
    summary=Phrase("Small kernels slide over an image, so that what is learnt in one place serves in every place."),
    model=CNN,
    problem=HandProblem(
        inputs=4,
        rows=4,
        inputs_name=Phrase("Image width"),
        rows_name=Phrase("Image height"),
        rows_title=Phrase("Image"),
        sizes=("layers",),
        settings={"layers": "conv 1 3x3"},
        givens=(),
        choices=("activation",),
        targets="none",
        goal=Goal(OUTPUT),
    ),
    presenter=CNNPresenter,
    program=CNNProgram,
    why=derive,
    settings=SETTINGS,
    matrices=cnn_matrices,
    datasets=("mnist", "digits"),
    charts=(ERROR, ACCURACY),
    needs=Needs(tasks=("classification",), scale="unit", forward_only=True),
    suggest=suggest,
    stage="layers",
    forward_companion="counts",
    step_name=Phrase("Batch"),
    validation=validation_share,
    checks=(divergence, partial(idle_units, _responses), oscillation, overfitting),
)
