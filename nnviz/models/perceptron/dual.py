"""The perceptron's dual form in formulas, and its Gram matrix."""

import numpy as np

from nnviz.core import numbers
from nnviz.core.expression import Expr, Sum, Var, call
from nnviz.core.figures import Figure, Quantity, Sheet
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.picks import WEIGHTS, Part
from nnviz.core.presenter import Explanation
from nnviz.core.text import tr
from nnviz.models.perceptron.rule import Perceptron
from nnviz.parts.threshold.presenter import UnitsPresenter

GRAM = Part("gram")  # a click on the Gram matrix works out the step's column
_MOST_PRODUCTS, _MOST_SHOWN = 6, 12


def _number(presenter: UnitsPresenter[Perceptron], row: int) -> int:
    return int(presenter.data.train.numbers[row])


def _labels(presenter: UnitsPresenter[Perceptron]) -> Var:
    return Var(Symbol(presenter.notation.target, "s"), presenter.model.targets[:, 0])


def inner_products(presenter: UnitsPresenter[Perceptron]) -> tuple[Formula, ...]:
    """Return the step's column of the Gram matrix, if it is short enough to work by hand."""
    inputs, row = presenter.data.train.inputs, presenter.row
    if len(inputs) > _MOST_PRODUCTS:
        return ()

    def x(s: int) -> Var:
        return Var(Symbol("x", _number(presenter, s), "i"), inputs[s])

    return tuple(
        Formula(Var(Symbol("G", _number(presenter, s), _number(presenter, row)), product), Sum("i", x(s) * x(row)))
        for s, product in enumerate(presenter.model.gram[row])
    )


def weighted_sum(presenter: UnitsPresenter[Perceptron]) -> Expr:
    """Return Σ α y G for the step's row."""
    gram = Var(Symbol("G", "s", _number(presenter, presenter.row)), presenter.model.gram[presenter.row])
    return Sum("s", Var(Symbol("α", "s"), presenter.before["alpha"]) * _labels(presenter) * gram)


def explain_update(presenter: UnitsPresenter[Perceptron], source: int, error: Var) -> Explanation:
    """Explain the row's new multiplier, and the weight that follows from all the multipliers."""
    model, row = presenter.model, presenter.row
    symbol, rate = Symbol("α", _number(presenter, row)), Var(Symbol("η"), model.settings["learning_rate"])
    grown = Var(symbol, presenter.before["alpha"][row]) + rate * call("abs", error)
    weight = Var(presenter.names.weight(1, source, 0), model.parameters[WEIGHTS.of(1)][source, 0], "weight")
    terms = (
        Var(Symbol("α", "s"), model.alpha)
        * _labels(presenter)
        * Var(Symbol("x", "s", source + 1), model.inputs[:, source])
    )
    formulas = Formula(Var(symbol, model.alpha[row]), grown, "←"), Formula(weight, Sum("s", terms))
    if not error.value:
        return Explanation(formulas[:1], tr("The row is answered rightly, so its multiplier α stays as it is."))
    return Explanation(
        formulas, tr("The row's multiplier α adds up its corrections. The weights follow from all the α.")
    )


def multipliers(presenter: UnitsPresenter[Perceptron]) -> tuple[Quantity, ...]:
    """Return the multipliers with their symbols, if the rule has any."""
    if not presenter.model.dual:
        return ()
    rows = presenter.data.train.numbers.tolist()
    return (Quantity(lambda s: Symbol("α", rows[s]), presenter.model.alpha.copy(), parameter="alpha"),)


def gram_matrix(presenter: UnitsPresenter[Perceptron]) -> Figure:
    """Tabulate the rows' inner products, beside their targets and multipliers."""
    model = presenter.model
    first = presenter.row - presenter.row % _MOST_SHOWN
    page = slice(first, first + _MOST_SHOWN)
    names = list(map(str, presenter.data.train.numbers[page]))
    values = np.column_stack([model.gram[page, page], model.targets[page], model.alpha[page]])
    rows = [
        [name, *(numbers.show(value, presenter.view.decimals) for value in line)]
        for name, line in zip(names, values, strict=True)
    ]
    note = tr("Each entry of G is the inner product of two rows.")
    return Sheet(
        ["G", *names, presenter.notation.target, "α"], rows, marked=(presenter.row - first,), part=GRAM, note=note
    )
