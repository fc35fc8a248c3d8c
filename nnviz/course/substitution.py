"""An expression with some of its parts replaced."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from nnviz.core.expression import Expr


def substituted(expression: Expr, replacements: Mapping[int, Expr]) -> Expr:
    """Return a copy in which each part whose `id` is listed has been replaced."""

    def copied(part: Any) -> Any:
        if isinstance(part, Expr):
            return substituted(part, replacements)
        return tuple(map(copied, part)) if type(part) is tuple else part

    if id(expression) in replacements:
        return replacements[id(expression)]
    if not is_dataclass(expression):
        return expression
    return replace(expression, **{each.name: copied(getattr(expression, each.name)) for each in fields(expression)})
