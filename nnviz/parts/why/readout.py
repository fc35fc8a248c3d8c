"""The gradient of a weight into a layer of outputs that learns from all the rows at once."""

from typing import Any

from nnviz.core.expression import Expr, Sum, Var
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol, indexed
from nnviz.core.text import tr
from nnviz.core.why import Reason, link
from nnviz.parts.readout.formulas import Sources
from nnviz.parts.readout.presenter import ReadoutPresenter
from nnviz.parts.why.descent import through_sigmoid


def share(presenter: ReadoutPresenter[Any]) -> float:
    """Return what each row counts for in the error."""
    return 1 / len(presenter.batch()) if presenter.model.averaged else 1.0


def over_rows(presenter: ReadoutPresenter[Any], term: Expr) -> Expr:
    """Return the sum of a term over the rows, or its mean where they are averaged."""
    total = Sum(presenter.notation.sample, term, keep=presenter.member)
    return 1 / presenter.count * total if presenter.model.averaged else total


def total_error(presenter: ReadoutPresenter[Any]) -> Reason:
    readout, k, letter = presenter.readout, presenter.notation.sample, presenter.notation.error
    errors = presenter.model.errors(readout.nets, readout.outputs, presenter.presented.y)
    total = over_rows(presenter, Var(Symbol(letter, k), errors, "error"))
    if presenter.model.squared:
        text = tr(
            "The error takes in every row. One row's is half the squared distance between its outputs and its targets."
        )
    else:
        text = tr("The error takes in every row. One row's is its cross-entropy.")
    return Reason(text, Formula(Var(Symbol(letter), share(presenter) * errors.sum(), "error"), total))


def into_output(
    presenter: ReadoutPresenter[Any], sources: Sources | None, source: int, unit: int
) -> tuple[list[Reason], Symbol, Var]:
    """Return the lines that lead to the gradient of a weight, or with no sources of a bias; its symbol; and that."""
    readout, notation, member = presenter.readout, presenter.notation, presenter.member
    k, net, own = notation.sample, indexed(notation.net, unit), Symbol(notation.error, member + 1)
    y_hat, y, miss = readout.output(unit), presenter.target(unit), readout.outputs[unit] - presenter.presented.y[unit]
    if presenter.model.squared:
        text = tr("Take one row. The square gives a 2, which cancels the ½, and a linear output has the slope 1.")
        first = Reason(text, Formula(link(own, net, miss[member]), y_hat - y))
    else:
        first = through_sigmoid(own, net, y_hat, y)
    term: Expr = Var(readout.output_symbol(unit, k), readout.outputs[unit]) - Var(
        presenter.target_symbol(unit, k), presenter.presented.y[unit]
    )
    if sources is None:
        weight, gradient = readout.bias_symbol(unit), notation.sign * miss.sum()
        total = -over_rows(presenter, term) if notation.thresholds else over_rows(presenter, term)
        text = tr("A bias is added to the net input, and a threshold is subtracted from it. The rows add up.")
    else:
        weight, gradient = readout.weight_symbol(sources, source, unit), miss @ sources.signals[source]
        total = over_rows(
            presenter, term * Var(indexed(sources.letters.output, source, sup=k), sources.signals[source])
        )
        text = tr("The weight enters the net input times the signal that it carries. The rows add up.")
    slope = link(Symbol(notation.error), weight, share(presenter) * gradient)
    return [total_error(presenter), first, Reason(text, Formula(slope, total))], weight, slope
