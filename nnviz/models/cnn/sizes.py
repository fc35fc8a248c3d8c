"""The formulas of a layer's output size, and of its number of parameters."""

from collections.abc import Sequence
from math import prod

from nnviz.core.expression import Expr, Sum, Var, call, lift
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.presenter import Explanation
from nnviz.core.text import tr
from nnviz.models.cnn.diagram import title
from nnviz.models.cnn.layers import Layer


def _side(layer: Layer, letter: str, axis: int) -> Formula:
    """Return the height or the width of a layer's maps."""
    window, k = layer.window, layer.number
    below = Var(Symbol(letter, sup=f"({k - 1})"), layer.source[axis])
    room = below + 2 * Var(Symbol("P"), window.padding) - Var(Symbol("K"), layer.spec.side)
    positions = call("floor", room / Var(Symbol("S"), window.stride)) + 1
    return Formula(Var(Symbol(letter, sup=f"({k})"), layer.shape[axis]), positions)


def _parameters(layer: Layer) -> Expr:
    """Return the count of a layer's weights and biases."""
    maps, side = Var(Symbol("M"), layer.shape[0]), Var(Symbol("K"), layer.spec.side)
    if not layer.learns:
        return lift(0)
    if layer.pools:
        return 2 * maps
    if layer.spec.sparse:
        return Sum("m", Var(Symbol("C", "m"), layer.reads.sum(1)) * side**2 + 1)
    if layer.slides:
        return maps * (Var(Symbol("C"), layer.source[0]) * side**2 + 1)
    return maps * (Var(Symbol("n"), prod(layer.source)) + 1)


def explain_sizes(layers: Sequence[Layer], k: int) -> Explanation:
    """Explain the output size of layer k and its number of parameters, and add up those of all the layers."""
    layer = layers[k - 1]
    lines = [_side(layer, "H", 1), _side(layer, "W", 2)] if layer.spec.side else []
    lines.append(Formula(Var(Symbol("N", sup=f"({k})"), layer.trainable), _parameters(layer)))
    if len(layers) > 1:
        counts = [each.trainable for each in layers]
        lines.append(Formula(Var(Symbol("N"), sum(counts)), Sum("l", Var(Symbol("N", sup="(l)"), counts), whole=True)))
    sentence = tr(
        "A window of side K, with padding P and stride S, makes maps of H × W. N counts the weights and biases of "
        "a layer's M maps or units, each of which reads C maps or n cells."
    )
    return Explanation(tuple(lines), sentence)


def sizes_in_words(layers: Sequence[Layer]) -> dict[str, str]:
    """Return each layer's output size and number of parameters, by its title, and the total."""
    found = {}
    for layer in layers:
        size = " × ".join(map(str, layer.shape if layer.spec.side else layer.shape[:1]))
        found[title(layer)] = tr("output size {size}; {count} parameters.", size=size, count=layer.trainable)
    if len(layers) > 1:
        found[tr("Total")] = tr("{count} parameters", count=sum(layer.trainable for layer in layers))
    return found
