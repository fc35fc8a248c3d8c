"""Calls a program's function, and keeps what its variables held when it ended."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from types import FrameType
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.program import Call, Index


@dataclass
class Result:
    """What came of one call."""

    returned: Any = None
    error: BaseException | None = None
    variables: dict[str, Any] = field(default_factory=dict)
    lines: dict[int, int] = field(default_factory=dict)  # those that ran, each with the time of its last turn
    changed_in: int = 0  # the line that last changed the `entry` that was asked for

    def returns(self, call: Call) -> dict[str, Array | None]:
        """Return the values by our names, or none of them unless they are as many as ours."""
        values = self.returned
        if len(call.returns) == 1 and not (isinstance(values, tuple) and len(values) == 1):
            values = [values]
        if self.error or not isinstance(values, Sequence) or len(values) != len(call.returns):
            return {}
        return {each.name: numbers(value) for each, value in zip(call.returns, values, strict=True)}

    def values(self, call: Call) -> dict[str, Array | None]:
        """Return the variables that have our names, and what was returned."""
        named = {each.name: numbers(self.variables.get(each.name)) for each in call.quantities}
        return named | self.returns(call)


def numbers(value: Any) -> Array | None:
    """Return a value as an array, or None if it is not made of real numbers."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def _entry(value: Any, index: Index) -> float | None:
    with suppress(TypeError, LookupError, ValueError):
        return float(reduce(getitem, index, value))
    return None


def called(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    watched: bool = True,
    entry: tuple[str, Index] | None = None,
) -> Result:
    """Call the function on copies of the arguments. If it is `watched`, note its variables and its lines."""
    result, given, former, clock = Result(), deepcopy(list(arguments.values())), sys.gettrace(), 0
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)

    last: float | None = None
    line = 0

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal clock, last, line
        if frame.f_code is not code:
            return None
        if entry and repr(now := _entry(frame.f_locals.get(entry[0]), entry[1])) != repr(last):  # NaN is not NaN
            last, result.changed_in = now, line
        if event == "line":
            line = frame.f_lineno
            result.lines[line] = clock = clock + 1
        elif event == "return":
            result.variables = dict(frame.f_locals)
        return trace

    sys.settrace(trace if watched else former)
    try:
        result.returned = function(*given)
    except (Exception, SystemExit) as error:
        result.error = error
    finally:
        sys.settrace(former)
    return result


def fitted(got: Array | None, expected: Array) -> Array | None:
    """Return the value in our shape, if it has that or differs only by spare axes of length 1."""
    if got is None or got.shape == expected.shape:
        return got
    spare = got.ndim != expected.ndim and got.squeeze().shape == expected.squeeze().shape
    return got.reshape(expected.shape) if spare else None


def scale_of(values: Array) -> float:
    return float(np.abs(values).max(initial=1))


def close(got: Array | None, expected: Array | None, tolerance: float) -> bool:
    """Return whether two values agree, to a share of the largest entry or of 1."""
    if expected is None or (got := fitted(got, expected)) is None:
        return False
    return bool(np.isfinite(got).all() and (np.abs(got - expected) <= tolerance * scale_of(expected)).all())
