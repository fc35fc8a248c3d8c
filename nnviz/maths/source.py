"""NumPy source for a layer's outputs: an activation's own formulas, and the class that the outputs stand for."""

import ast

from nnviz.core.dataset import Dataset
from nnviz.core.expression import Binary, Call, Constant, Expr, Var
from nnviz.core.markup import Symbol
from nnviz.core.program import Function
from nnviz.core.text import tr
from nnviz.maths.activations import Activation, Linear, Softmax

_OPERATORS = {"+": ast.Add, "−": ast.Sub, "×": ast.Mult, "/": ast.Div, "^": ast.Pow}
_FUNCTIONS = {"exp": "np.exp", "tanh": "np.tanh", "max": "np.maximum"}


class _Code(Var):
    """A piece of source that stands in an expression."""

    def __init__(self, source: str) -> None:
        super().__init__(Symbol(source), 0)
        self.tree = ast.parse(source, mode="eval").body


def _tree(expression: Expr) -> ast.expr:
    match expression:
        case _Code():
            return expression.tree
        case Var() | Constant():
            number = float(expression.value)
            return ast.Constant(int(number) if number.is_integer() else number)
        case Binary(">", left, right):
            return ast.Compare(_tree(left), [ast.Gt()], [_tree(right)])
        case Binary(sign, left, right):
            return ast.BinOp(_tree(left), _OPERATORS[sign](), _tree(right))
        case Call("−", (argument,)):
            return ast.UnaryOp(ast.USub(), _tree(argument))
        case Call(name, arguments):
            return ast.Call(ast.Name(_FUNCTIONS[name]), [_tree(argument) for argument in arguments], [])
    raise TypeError(expression)


class ActivationSource:
    """Writes an activation that has this name in the settings, for arrays whose last axis runs over the units."""

    def __init__(self, name: str, f: Activation) -> None:
        self.name, self.f = name.replace("-", "_"), f

    def definition(self) -> list[Function]:
        """Return its function. A linear unit needs none."""
        if isinstance(self.f, Linear):
            return []
        body = [f"return {ast.unparse(_tree(self.f.formula(_Code('z'))))}"]
        if isinstance(self.f, Softmax):
            body = [
                "powers = np.exp(z - z.max(axis=-1, keepdims=True))",
                "return powers / powers.sum(axis=-1, keepdims=True)",
            ]
        return [Function(self.name, ["z"], tr("The activation function."), body)]

    def of(self, net: str) -> str:
        """Return f(net)."""
        return net if isinstance(self.f, Linear) else f"{self.name}({net})"

    def chained(self, output: str, signal: str) -> str:
        """Return the signal times the derivative of f, which is found from the output."""
        if isinstance(self.f, Softmax):
            signal = f"({signal}) - ({output} * ({signal})).sum(axis=-1, keepdims=True)"
        return ast.unparse(_tree(self.f.chained(_Code(output), _Code(signal))))


def definitions(*activations: ActivationSource) -> list[Function]:
    """Return the functions of these activations, each once."""
    return list({function.name: function for each in activations for function in each.definition()}.values())


def right_source(data: Dataset, outputs: str, midpoint: float, units: int) -> str:
    """Return the source of whether each row's outputs stand for the class of its targets Y."""
    if data.coded:
        return f"(({outputs} > {midpoint:g}) == (Y > {midpoint:g})).all(axis=1)"
    if units == 1:
        return f"({outputs} >= {midpoint:g}) == (Y > {midpoint:g})"
    return f"{outputs}.argmax(axis=1) == Y.argmax(axis=1)"
