"""The settings and charts of gradient descent."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from nnviz.core import kind
from nnviz.core.frozen import FROZEN
from nnviz.core.numbers import one_figure
from nnviz.core.settings import Choice, Flag, Number, Settings
from nnviz.core.text import Phrase, tr

OPTIMISER = Choice(
    "optimiser",
    Phrase("Optimiser"),
    "sgd",
    Phrase("How a gradient becomes a change of weights."),
    options={
        "sgd": Phrase("Gradient descent"),
        "momentum": Phrase("Momentum"),
        "adagrad": Phrase("Adagrad"),
        "adadelta": Phrase("Adadelta"),
        "rmsprop": Phrase("RMSProp"),
        "adam": Phrase("Adam"),
        "adaptive": Phrase("Adaptive rate"),
    },
    basic=True,
)


def _constant(key: str, label: Phrase, usual: tuple[float, ...], help: Phrase, *of: str, **span: float) -> Number:
    """Declare one of an optimiser's constants. The first usual value is the default."""
    low, high = span.get("low", 0), span.get("high", 0.999999)
    only_if = (OPTIMISER.key, of)
    return Number(
        key, label, usual[0], help, low=low, high=high, usual=tuple(sorted(usual)), live=True, only_if=only_if
    )


CONSTANTS = (
    _constant(
        "momentum",
        Phrase("Momentum μ"),
        (0.9, 0.5, 0.8, 0.95, 0.99),
        Phrase("The share of its last change that a weight keeps."),
        "momentum",
    ),
    _constant(
        "rho",
        Phrase("Averaging ρ"),
        (0.9, 0.95, 0.99),
        Phrase("The share of a running mean of squares that each update keeps."),
        *("adadelta", "rmsprop"),
    ),
    _constant(
        "beta_1",
        Phrase("Averaging β₁"),
        (0.9, 0.5, 0.99),
        Phrase("The share of the running mean of the gradient that each update keeps."),
        "adam",
    ),
    _constant(
        "beta_2",
        Phrase("Averaging β₂"),
        (0.999, 0.9, 0.99),
        Phrase("The share of a running mean of squares that each update keeps."),
        "adam",
    ),
    _constant(
        "epsilon",
        Phrase("Guard ε"),
        (1e-8, 1e-6, 1e-4),
        Phrase("A small number that prevents division by zero. It also sets the size of Adadelta's first steps."),
        *("adagrad", "adadelta", "rmsprop", "adam"),
        low=1e-12,
        high=1,
    ),
    _constant(
        "rate_up",
        Phrase("Rate growth"),
        (1.05, 1.01, 1.1, 1.2),
        Phrase("What the rate is multiplied by after an epoch in which the error fell."),
        "adaptive",
        low=1,
        high=10,
    ),
    _constant(
        "rate_down",
        Phrase("Rate cut"),
        (0.7, 0.5, 0.9),
        Phrase("What the rate is multiplied by after an epoch in which the error rose."),
        "adaptive",
        low=0.01,
        high=1,
    ),
)
_WEIGHT_DECAY = Number(
    "weight_decay",
    Phrase("Weight decay κ"),
    0.0,
    Phrase("Adds κ/2 times the sum of the squared weights to a sample's error. Thresholds are left out."),
    low=0,
    high=1000,
    usual=(0.0001, 0.001, 0.003, 0.01, 0.03, 0.1),
    named={0.0: Phrase("Off")},
    live=True,
)
PENALTIES = (
    Number(
        "l2_lambda",
        Phrase("L2 trade-off λ"),
        1.0,
        Phrase("Training lowers λ times the mean error plus 1 − λ times the sum of squared weights and thresholds."),
        low=0,
        high=1,
        usual=(0.9, 0.99, 0.999, 0.9999),
        named={1.0: Phrase("Off")},
        live=True,
    ),
    _WEIGHT_DECAY,
    replace(
        _WEIGHT_DECAY,
        key="l1",
        label=Phrase("L1 penalty λ₁"),
        help=Phrase("Adds λ₁ times the sum of the weights' sizes to a sample's error. Thresholds are left out."),
    ),
)
EARLY_STOPPING = (
    Flag(
        "early_stopping",
        Phrase("Early stopping"),
        False,
        Phrase("Sets some training rows aside, stops when their error no longer falls, and takes the best weights."),
    ),
    Number(
        "validation_fraction",
        Phrase("Validation share"),
        0.2,
        Phrase("The share of the training rows set aside for validation. The test set is not used."),
        low=0.01,
        high=0.9,
        usual=(0.1, 0.2, 0.3, 0.5),
        only_if=("early_stopping", (True,)),
    ),
    Number(
        "patience",
        Phrase("Patience"),
        20,
        Phrase("Training stops after this many epochs without a new lowest validation error."),
        low=1,
        high=1e9,
        whole=True,
        usual=(5, 10, 20, 50, 200, 1000),
        live=True,
        only_if=("early_stopping", (True,)),
    ),
)
INITIALISATION = (
    Choice(
        "initialisation",
        Phrase("Initial weights"),
        "scaled",
        Phrase("How the initial weights are drawn. By layer size, a wider layer gets smaller weights."),
        options={
            "scaled": Phrase("By layer size"),
            "uniform": Phrase("Uniform in ±r"),
            "normal": Phrase("Normal, spread r"),
            "zeros": Phrase("All zeros"),
        },
        synonyms={"glorot": "scaled", "xavier": "scaled", "zero": "zeros"},
    ),
    Number(
        "initial_range",
        Phrase("Initial scale r"),
        0.5,
        Phrase("The largest size of a uniform initial weight, or the standard deviation of a normal one."),
        low=0,
        high=1000,
        usual=(0.01, 0.1, 0.5, 1, 3, 10),
        only_if=("initialisation", ("uniform", "normal")),
    ),
)
DESCENT = (*CONSTANTS, *PENALTIES, *EARLY_STOPPING, FROZEN)

_VALIDATION = Phrase("validation")
ERROR = replace(kind.ERROR, series={**kind.ERROR.series, "validation_loss": _VALIDATION})
ACCURACY = replace(kind.ACCURACY, series={**kind.ACCURACY.series, "validation_accuracy": _VALIDATION})


class _LayerLegends(Mapping[str, Phrase]):
    """Each is worded when it is asked for, since a phrase cannot hold a number and the language may change."""

    def __init__(self, layers: Mapping[str, int]) -> None:
        self._layers = layers

    def __getitem__(self, metric: str) -> Phrase:
        return Phrase(tr("layer {layer}", layer=self._layers[metric]))

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __len__(self) -> int:
        return len(self._layers)


def gradient_chart(layers: int) -> kind.Chart:
    """Return the chart of a model whose `measure` gives gradient_1, gradient_2…"""
    series = _LayerLegends({f"gradient_{layer}": layer for layer in range(1, layers + 1)})
    return kind.Chart(Phrase("Gradient by layer"), series, log=True, better="neither")


def for_optimiser(recipe: Settings, given: Settings) -> dict[str, Any]:
    """Return settings suggested for plain descent, with the learning rate changed to suit the chosen optimiser."""
    changes: dict[str, dict[str, float]] = {
        "momentum": {"learning_rate": one_figure(recipe["learning_rate"] / 5)},
        "adagrad": {"learning_rate": 0.1},
        "adadelta": {"learning_rate": 1.0, "epsilon": 1e-6},
        "rmsprop": {"learning_rate": 0.003},
        "adam": {"learning_rate": 0.01},
    }
    return {**recipe, **changes.get(given.get("optimiser", ""), {})}


def validation_share(settings: Settings) -> float:
    """Return the share of the training rows that early stopping keeps for validation."""
    return settings["validation_fraction"] if settings["early_stopping"] else 0
