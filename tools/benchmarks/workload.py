"""One piece of work, done by nnviz and by its peers.

A peer is a function of `start` and `epochs`. It copies the rows and settings of that untrained run, and counts its
work in the run's steps.
"""

from collections.abc import Callable
from time import process_time
from typing import NamedTuple

import nnviz


class Timing(NamedTuple):
    seconds: float
    count: int  # units of work done
    before: float | None = None  # an error, to show that this side learnt
    after: float | None = None


def train_run(*arguments, **options):
    """Return the engine's own run behind `nnviz.train`, since a benchmark looks inside it."""
    return nnviz.train(*arguments, **options)._run


class Workload(NamedTuple):
    name: str
    unit: str
    ours: Callable[[], Timing]
    peers: dict[str, Callable[[], Timing]]


def best(sides, rounds=3):
    """Each side's shortest time for a unit of work. The sides take turns, so that noise is shared."""
    times = dict.fromkeys(sides, float("inf"))
    for _ in range(rounds):
        for name, work in sides.items():
            timing = work()
            if timing.before is not None and not timing.after < timing.before:
                raise SystemExit(f"{name} did not learn: {timing}")
            times[name] = min(times[name], timing.seconds / timing.count)
    return times


def spelt(seconds):
    scale, unit = (1e6, "µs") if seconds < 0.9995e-3 else (1e3, "ms") if seconds < 0.9995 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def heading(*titles):
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def timed(work):
    """Processor time, since every side runs on one thread and other programs should not count."""
    start = process_time()
    result = work()
    return process_time() - start, result


def trained(run, epochs, error="train_loss"):
    """With the timeline and curves, but without preparing the data: the peers are handed theirs."""
    before = run.metrics.get(error)
    seconds, _ = timed(lambda: run.train(epochs))
    return Timing(seconds, run.step, before, run.metrics.get(error))
