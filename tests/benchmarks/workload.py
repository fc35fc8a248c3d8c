"""One piece of work, done by nnviz and by its peers."""

from collections.abc import Callable
from time import process_time
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    count: int  # units of work done
    before: float | None = None  # an error, to show that this side learnt
    after: float | None = None


class Workload(NamedTuple):
    name: str
    unit: str
    target: float  # how many times as fast as the fastest peer
    ours: Callable[[], Timing]
    peers: dict[str, Callable[[], Timing]]


def timed(work):
    """Processor time, since every side runs on one thread and other programs should not count."""
    start = process_time()
    result = work()
    return process_time() - start, result
