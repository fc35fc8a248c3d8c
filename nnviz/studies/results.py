"""What a study found: each run's outcome, and each arm's summary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.model import Stop
from nnviz.engine.experiment import Experiment
from nnviz.engine.export import Row
from nnviz.engine.summary import DataSummary
from nnviz.studies.study import Arm, Study, value_text

CONVERGED = (Stop.TARGET_ERROR, Stop.CONVERGED)


@dataclass(frozen=True)
class Outcome:
    """How one run of a study ended."""

    arm: int  # its place in `Study.arms` and in `Results.arms`
    seed: int
    fold: int | None
    experiment: Experiment = field(repr=False)  # training it repeats this run
    curves: Mapping[str, Array] = field(repr=False)  # metric → rows of (epoch, value)
    epochs: int
    updates: int
    seconds: float  # if it trained together with others, its share of their time
    stopped: Stop
    metrics: Mapping[str, float]  # at the end
    together: int = 1  # how many runs trained in the same calls
    held_out: Mapping[str, float] = field(default_factory=dict, repr=False)  # a fold's scores, by measure
    baseline: Mapping[str, float] = field(default_factory=dict, repr=False)  # the same of the trivial baseline


class MedianCurve(NamedTuple):
    """A median curve between its quartiles. A run that has stopped counts with its last value."""

    epochs: Array
    median: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class ArmSummary:
    """One arm's runs so far. A figure is a median over all of them, or None while there are none."""

    arm: Arm
    outcomes: tuple[Outcome, ...]
    timed_alone: float | None = None

    @property
    def label(self) -> str:
        return str(self.arm.label)

    @property
    def runs(self) -> int:
        return len(self.outcomes)

    @property
    def epochs(self) -> float | None:
        return _median([outcome.epochs for outcome in self.outcomes])

    @property
    def updates(self) -> float | None:
        return _median([outcome.updates for outcome in self.outcomes])

    @property
    def seconds(self) -> float | None:
        """What a run cost in this study, where it may have shared its calls with others."""
        return _median([outcome.seconds for outcome in self.outcomes])

    @property
    def together(self) -> bool:
        return any(outcome.together > 1 for outcome in self.outcomes)

    @property
    def seconds_alone(self) -> float | None:
        """What one run costs by itself. Where they trained together, the median run was trained again to time it."""
        return self.timed_alone if self.together else self.seconds

    @property
    def converged(self) -> int:
        """Runs that reached the target error, or whose rule had nothing left to do."""
        return sum(outcome.stopped in CONVERGED for outcome in self.outcomes)

    @property
    def hides_failures(self) -> bool:
        """Whether the median run converged though a fifth or more of the runs did not."""
        return 0.5 * self.runs <= self.converged <= 0.8 * self.runs and self.runs > 0

    @property
    def diverged(self) -> int:
        return sum(outcome.stopped is Stop.DIVERGED for outcome in self.outcomes)

    def finals(self, metric: str) -> list[float]:
        """Return each run's last value of the metric."""
        return [outcome.metrics[metric] for outcome in self.outcomes if metric in outcome.metrics]

    def median(self, metric: str) -> float | None:
        return _median(self.finals(metric))

    def mean(self, metric: str) -> float | None:
        return float(np.mean(finals)) if (finals := self.finals(metric)) else None

    def band(self, metric: str) -> MedianCurve | None:
        """Return the metric's median curve and quartiles, if any run measured it."""
        curves = [outcome.curves[metric] for outcome in self.outcomes if metric in outcome.curves]
        if not curves:
            return None
        epochs = max(curves, key=lambda curve: curve[-1, 0])[:, 0]
        epochs = epochs[epochs >= max(curve[0, 0] for curve in curves)]
        values = [np.interp(epochs, *curve.T) for curve in curves]
        return MedianCurve(epochs, *np.quantile(values, (0.5, 0.25, 0.75), axis=0))


@dataclass(frozen=True)
class Results:
    """A study's outcomes so far, and its arms' summaries."""

    study: Study
    outcomes: tuple[Outcome, ...]  # those finished, in the order of `Study.trials`
    metric: str  # the one whose curve is drawn
    criterion: str = ""  # the held-out metric that cross-validation chooses by
    timed_alone: Mapping[int, float] = field(default_factory=dict)  # by arm
    seconds: float = 0.0  # the whole study, by the clock
    notes: tuple[str, ...] = ()  # on how the data was prepared
    summaries: tuple[DataSummary, ...] = ()  # of each arm's first run

    @property
    def complete(self) -> bool:
        return len(self.outcomes) == self.study.count

    @cached_property
    def arms(self) -> tuple[ArmSummary, ...]:
        return tuple(
            ArmSummary(arm, tuple(o for o in self.outcomes if o.arm == place), self.timed_alone.get(place))
            for place, arm in enumerate(self.study.arms)
        )

    def arm(self, name: str | None = None, value: Any = None) -> ArmSummary:
        """Return an arm's summary by its label or name in any language, by its swept value, or by both."""
        for summary in self.arms:
            names = (*summary.arm.label.versions.values(), *summary.arm.name.versions.values())
            if name in (None, *names) and value in (None, summary.arm.value):
                return summary
        raise KeyError((name, value))

    def held_out(self, summary: ArmSummary) -> float | None:
        """Return the criterion's mean over an arm's folds, under cross-validation."""
        return summary.mean(self.criterion)

    @property
    def best(self) -> ArmSummary | None:
        """The arm that cross-validation chooses. Of arms that tie, the first."""
        sign = -1 if self.study.better(self.criterion) == "high" else 1
        scores = [
            (round(sign * mean, 12), k) for k, s in enumerate(self.arms) if (mean := self.held_out(s)) is not None
        ]
        return self.arms[min(scores)[1]] if scores and self.complete else None

    @cached_property
    def metrics(self) -> list[str]:
        """All that any run measured."""
        return list(dict.fromkeys(key for outcome in self.outcomes for key in outcome.metrics))

    def rows(self) -> Iterator[Row]:
        """Yield a heading, and a row for each run, for `export.write_csv`."""
        keys = ["seed", "fold"] if self.study.folds else ["seed"]
        keys += ["epochs", "updates", "seconds", "together", "stopped"]
        swept = [self.study.sweep] if self.study.sweep else []
        yield ["arm", *swept, *keys, *self.metrics]
        for run in self.outcomes:
            arm = self.study.arms[run.arm]
            row: list[Any] = [str(arm.label)]
            if swept:
                row.append(arm.value if isinstance(arm.value, float | str) else value_text(arm.value))
            yield row + [getattr(run, key) for key in keys] + [run.metrics.get(key) for key in self.metrics]


def _median(values: Sequence[float]) -> float | None:
    return float(np.median(values)) if values else None
