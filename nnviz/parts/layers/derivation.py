"""The links of a Why by the chain rule, and its other two views: a table, and a few links in each phase."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core import numbers
from nnviz.core.arrays import Array
from nnviz.core.expression import Binary, Var, lift
from nnviz.core.figures import Sheet
from nnviz.core.formula import Formula
from nnviz.core.frozen import is_frozen
from nnviz.core.markup import Maths, Symbol, Written, fenced, operator, row, word
from nnviz.core.presenter import Presenter
from nnviz.core.text import tr
from nnviz.core.why import link
from nnviz.maths.activations import Activation, ReLU
from nnviz.parts.descent.model import GradientModel
from nnviz.parts.why.difference import Difference

CHAIN = "chain"  # the panel, and the value of its choice "formulas"
UNKNOWN = "?"  # in a table, what the step has yet to find


def deriving(presenter: Presenter[Any]) -> bool:
    """Return whether the derivation is chosen. The choice is made on its panel, and holds while that is open."""
    return presenter.view.options.get("formulas") == CHAIN and CHAIN in (presenter.view.stage, *presenter.view.panels)


def with_chooser(presenter: Presenter[Any], sheet: Sheet) -> Sheet:
    """Return the table with the menu that chooses the usual formulas or the derivation."""
    options = {"usual": tr("Usual"), CHAIN: tr("Derivation")}
    return replace(sheet, choosers=(presenter.chooser("formulas", tr("Formulas"), options),))


def difference_symbol(one: Symbol, other: Symbol) -> Symbol:
    """Return the symbol (one − other)."""
    return Written(fenced(row(one.node, operator("−"), other.node)))


def slope(activation: Activation, out: Var, net: Symbol) -> Formula:
    """Return the slope of a unit that depends on its own net input alone."""
    value = activation.slope(out.value.reshape(1)) * np.ones(1)
    scaled = activation.chained(out, lift(1))
    return Formula(link(out.symbol, net, value[0]), scaled.left if isinstance(scaled, Binary) else scaled)


def label(link: Var, before: str = "") -> Maths:
    """Return a derivative on one line, for a table."""
    above, below = link.symbol.node.children
    return Maths(row(word(before and before + "  "), above, operator("/"), below))


def cell(value: Any, decimals: int, known: bool) -> str:
    """Return a number for a table, or a question mark until it is known."""
    return numbers.show(float(value), decimals) if known else UNKNOWN


def active_relus(activation: Activation, nets: Array) -> list[bool]:
    """Return which ReLU units are on, in a layer of units × anything."""
    corners = [unit for unit in range(len(nets)) if isinstance(activation.of(unit), ReLU)]
    return (nets[corners] > 0).ravel().tolist()


def why_not_plain(model: GradientModel, name: str, index: tuple[int, ...]) -> str:
    """Return why the update is not −η times the gradient of the error, if it is not."""
    if is_frozen(model.frozen, name, index):
        return tr("It is frozen, so it does not move.")
    return "" if model.plain else tr("The optimiser or a penalty also shapes its update.")


def say_check(difference: Difference, gradient: Var, single: bool) -> str:
    """Return a sentence on how the finite difference compares with what the chain rule gave."""
    if difference.beside(gradient, single).holds:
        return tr("The finite difference agrees with the chain rule.")
    if difference.cornered:
        return tr("A ReLU turns its corner within ε, so the finite difference mixes two slopes.")
    gap = f"{abs(difference.slope - gradient.value):.1e}".replace("-", "−")
    return tr("Rounding or a sharp bend puts the finite difference {gap} away.", gap=gap)
