"""Running part of a rule without pausing at its phases."""

from collections.abc import Generator
from typing import TypeVar

from nnviz.core.model import Phase

T = TypeVar("T")


def result_of(phases: Generator[Phase, None, T], seen: list[Phase] | None = None) -> T:
    """Run a generator to its end, and return what it returns. Its phases are added to `seen`."""
    while True:
        try:
            phase = next(phases)
        except StopIteration as stop:
            return stop.value
        if seen is not None:
            seen.append(phase)
