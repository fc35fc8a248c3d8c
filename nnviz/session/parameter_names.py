"""What the window calls each array of parameters. Files and the command line use keys, such as bias_1."""

import re
from collections.abc import Collection, Mapping, Sequence

from nnviz.core.figures import drawn_parameters
from nnviz.core.frozen import FROZEN
from nnviz.core.text import Phrase, tr
from nnviz.session.frame import Frame

_KEY = re.compile(r"(?:rbm_(?P<rbm>\d+)_)?(?P<stem>.+?)(?:_(?P<layer>\d+)|_(?P<gate>[fiozrg]))?")
_NAMES = {
    "weights": Phrase("Weights"),
    "bias": Phrase("Bias terms"),
    "visible_bias": Phrase("Biases of the visible units"),
    "hidden_bias": Phrase("Biases of the hidden units"),
    "output_bias": Phrase("Biases of the outputs"),
    "input_weights": Phrase("Weights from inputs to hidden units"),
    "cascade_weights": Phrase("Weights between hidden units"),
    "direct_weights": Phrase("Weights from inputs to outputs"),
    "output_weights": Phrase("Weights from hidden units to outputs"),
    "context_weights": Phrase("Weights from the context layer"),
    "recurrent": Phrase("Recurrent weights"),
    "bottom_up": Phrase("Bottom-up weights"),
    "centres": Phrase("Centres"),
    "log_beta": Phrase("Sharpness, as ln β"),
    "alpha": Phrase("Multipliers"),
    "potentials": Phrase("Potentials of the units"),
    "input_vectors": Phrase("Input vectors of the words"),
    "output_vectors": Phrase("Output vectors of the words"),
    "embedding": Phrase("Embedding table"),
    "position": Phrase("Position vectors"),
    "query": Phrase("Weights of the queries"),
    "key": Phrase("Weights of the keys"),
    "value": Phrase("Weights of the values"),
    "join": Phrase("Weights that join the heads"),
    "expand": Phrase("Weights into the feed-forward units"),
    "expand_bias": Phrase("Biases of the feed-forward units"),
    "contract": Phrase("Weights out of the feed-forward units"),
    "contract_bias": Phrase("Biases after the feed-forward units"),
    "gain1": Phrase("Gains of the first layer norm"),
    "shift1": Phrase("Shifts of the first layer norm"),
    "gain2": Phrase("Gains of the second layer norm"),
    "shift2": Phrase("Shifts of the second layer norm"),
    "output": Phrase("Weights of the outputs"),
}
_SUBTRACTED = {
    "bias": Phrase("Thresholds"),
    "hidden_bias": Phrase("Thresholds of the hidden units"),
    "output_bias": Phrase("Thresholds of the outputs"),
}


def _title(key: str, names: Mapping[str, Phrase], letter: str, keys: Collection[str]) -> str:
    parts = _KEY.fullmatch(key)
    assert parts
    name = tr(names[parts["stem"]]) if parts["stem"] in names else parts["stem"].replace("_", " ")
    title = f"{name} {letter}" if letter else name
    if parts["rbm"]:
        return tr("{name} (RBM {number})", name=title, number=parts["rbm"])
    if parts["gate"]:
        return f"{title} ({parts['gate']})"
    if parts["layer"] and "query_1" in keys:  # a Transformer's block has several layers
        return tr("{name} (block {number})", name=title, number=parts["layer"])
    if parts["layer"] and len(keys) > 2:
        return tr("{name} (layer {number})", name=title, number=parts["layer"])
    return title


def parameter_titles(frame: Frame) -> dict[str, str]:
    """Return a title for each array of parameters, with its letter in the notation on screen."""
    drawn, titles = drawn_parameters(frame.network), {}
    for key in frame.parameters:
        quantity, letter = drawn.get(key), ""
        names = _NAMES | _SUBTRACTED if quantity and quantity.sign < 0 else _NAMES
        if key == "alpha" and "weights_1" in frame.parameters:  # a dual perceptron's, which solve no Lagrangian
            names = {key: Phrase("Coefficients of the rows")}
        if quantity and quantity.values.size:
            # The last of the first row, because a diagonal may have a letter of its own.
            at = (*[0] * (quantity.values.ndim - 1), quantity.values.shape[-1] - 1)
            letter = quantity.symbol(*at).base
        titles[key] = _title(key, names, letter, frame.parameters)
    return titles


def frozen_in_words(frame: Frame) -> str:
    """Return the titles of the arrays that are frozen, in whole or in part."""
    return _frozen(frame.setup.settings[FROZEN.key], parameter_titles(frame))


def frozen_in_any_notation(entries: Sequence[str], keys: Collection[str]) -> str:
    """Return the same without letters, given the keys of all the run's parameters."""
    names = _NAMES | {"bias": Phrase("Thresholds (biases)")}
    return _frozen(entries, {key: _title(key, names, "", keys) for key in keys})


def _frozen(entries: Sequence[str], titles: Mapping[str, str]) -> str:
    keys = dict.fromkeys(entry.partition("[")[0].strip() for entry in entries)
    words = [
        titles.get(key, key) if key in entries else tr("part of {name}", name=titles.get(key, key)) for key in keys
    ]
    return ", ".join(words) or tr(FROZEN.empty)
