"""An output layer's error and softmax as expressions, in a form that holds for the digits that are printed.

Each `Var` holds a value for every output unit, which `letter` runs over.
"""

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.expression import Expr, Sum, Var, call, lift
from nnviz.core.markup import Symbol
from nnviz.core.notation import Notation

_SATURATED = 12.0  # past this net input, an output's distance from 0 or 1 is too fine to print


def squared_error(letter: str, output: Var, target: Var, notation: Notation) -> Expr:
    return lift(1) / 2 * Sum(letter, (output - target if notation.output_first else target - output) ** 2)


def sigmoid_cross_entropy(letter: str, output: Var, target: Var, net: Expr) -> Expr:
    if np.abs(net.evaluate()).max() > _SATURATED:
        return Sum(letter, call("max", net, 0) - target * net + call("ln", 1 + call("exp", -call("abs", net))))
    return -Sum(letter, target * call("ln", output) + (1 - target) * call("ln", 1 - output))


def softmax_saturated(nets: Array) -> bool:
    """Return whether some probability is too small to print."""
    return bool(np.ptp(nets) > 2 * _SATURATED)


def shifted(net: Expr, nets: Array) -> Expr:
    """Return a net input less a constant that keeps exp in range, which leaves softmax the same."""
    peak = float(nets.max())
    return net - Var(Symbol("c"), round(peak)) if abs(peak) > 30 else net
