"""The partition function of a machine that gives its states probabilities by their energies."""

from nnviz.core.expression import Expr, Sum, call
from nnviz.core.formula import Formula
from nnviz.core.why import var

_MOST_EXPONENT = 30  # past this, the largest term is taken out of the sum


def log_partition(index: str, exponent: Expr, largest: float, value: float) -> Formula:
    """Return ln Z as the logarithm of a sum over the states. `largest` is that of the exponents."""
    result = var("ln Z", value)
    if abs(largest) < _MOST_EXPONENT:
        return Formula(result, call("ln", Sum(index, call("exp", exponent))))
    shift = round(largest)
    return Formula(result, shift + call("ln", Sum(index, call("exp", exponent - shift))))
