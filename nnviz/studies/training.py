"""Training a study's trials: one alone, or several as a cohort that takes each step at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from time import perf_counter, thread_time

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.model import Stop
from nnviz.core.progress import Progress
from nnviz.engine import stopping
from nnviz.engine.run import Run, lasting
from nnviz.engine.stepper import HUGE, Stepper
from nnviz.engine.training import train_steps
from nnviz.evaluation.evaluation import held_out_scores
from nnviz.studies.results import Outcome
from nnviz.studies.study import Trial

SLICE = 0.05  # seconds between reports
_STEPS = 200  # of a cohort, between looks at the clock
_TICK = 1 / 64  # seconds by which the processor's clock moves on Windows


class _Stopwatch:
    """Adds up this thread's processor time, without the coarseness of that clock."""

    def __init__(self) -> None:
        self._processor = self._wall = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        processor, wall = thread_time(), perf_counter()
        yield
        self._processor += thread_time() - processor
        self._wall += perf_counter() - wall

    @property
    def seconds(self) -> float:
        """The time by the fine wall clock, unless the thread clearly spent some of it waiting."""
        return min(self._wall, self._processor + _TICK)


@dataclass
class _Member:
    """A trial and its run."""

    trial: Trial
    run: Run
    seconds: float = 0.0

    def outcome(self, together: int) -> Outcome:
        run = self.run
        assert run.stopped
        held_out, baseline = dict[str, float](), dict[str, float]()
        if self.trial.fold and run.supervised and run.stopped is not Stop.DIVERGED:
            with suppress(UserError):  # its outputs have overflowed on these rows
                held_out, baseline = held_out_scores(run.model)
        return Outcome(
            **self.trial._asdict(),
            curves=run.curves,
            epochs=run.epochs,
            updates=run.step,
            seconds=self.seconds,
            stopped=run.stopped,
            metrics=run.metrics,
            together=together,
            held_out=held_out,
            baseline=baseline,
        )


def train(trials: Sequence[Trial], progress: Progress) -> Iterator[Outcome]:
    """Train the trials, those that are alike as a cohort, and yield each outcome as it comes."""
    groups: dict[object, list[_Member]] = defaultdict(list)
    for trial in trials:
        progress(0)
        run = Run(trial.experiment)
        # Folds differ by a row or by a rare category, and a setting left to its default may depend on the rows.
        shapes = [(rows.inputs.shape, rows.targets.shape) for rows in (run.data.train, run.data.test)]
        groups[*shapes, run.model.midpoint, repr(run.settings)].append(_Member(trial, run))
    done = 0
    for group in groups.values():

        def report(share: float, done: int = done, count: int = len(group)) -> None:
            progress((done + share * count) / len(trials))

        if len(group) == 1:
            yield _train_alone(group[0], report)
        else:
            yield from _train_together(group, report)
        done += len(group)


def _train_alone(member: _Member, progress: Progress) -> Outcome:
    run, stopwatch = member.run, _Stopwatch()
    while not run.stopped:
        progress(run.step / max(run.final_step, 1))
        with stopwatch.running():
            run.advance(time_left=lasting(SLICE), settle=False)
    member.seconds = stopwatch.seconds
    return member.outcome(together=1)


def _train_together(members: list[_Member], progress: Progress) -> Iterator[Outcome]:
    """Train a cohort until any of its runs stops, and then a new cohort of the others."""
    count, diverged = len(members), []
    while members:
        cohort, stopwatch = _Cohort([member.run for member in members]), _Stopwatch()
        while not cohort.ended:
            progress(max(cohort.stepper.step / max(cohort.final_step, 1), 1 - len(members) / count))
            with stopwatch.running(), np.errstate(all="ignore"):
                cohort.advance(lasting(SLICE))
        for member in members:
            member.seconds += stopwatch.seconds / len(members)
            if member.run.stopped is Stop.DIVERGED:
                diverged.append(member.trial)
            elif member.run.stopped:
                yield member.outcome(together=count)
        members = [member for member in members if not member.run.stopped]
    # A cohort keeps no checkpoints, and without them the step that overflowed cannot be found.
    for trial in diverged:
        yield _train_alone(_Member(trial, Run(trial.experiment)), lambda _: progress(1))


class _Cohort:
    """Runs at the same step, whose models train as one stacked model."""

    def __init__(self, runs: Sequence[Run]) -> None:
        first = runs[0]
        self.runs, self.rules, self.final_step = runs, first.rules, first.final_step
        self.model = first.model.stack([run.model for run in runs])
        self.stepper = Stepper(self.model, events=(), step=first.step)
        self.sample = self.model.data.thinned(self.model.curve_rows)
        self.ended = False

    def advance(self, time_left: Callable[[], float]) -> None:
        """Train while there are seconds left, and end the cohort once any of its runs must stop."""
        while not self.ended and time_left() > 0:
            until = min(self.stepper.step + _STEPS, self.final_step)
            stop = train_steps(self.stepper, until, self.rules, last_point=0, add_point=self._add_point)
            if stop or self.stepper.step == self.final_step:
                self._end(stop)

    def _add_point(self) -> bool:
        metrics = self.model.scores(self.sample)
        values = np.array(list(metrics.values()))
        for run, own in zip(self.runs, values.T.tolist(), strict=True):
            run.timeline.history.add(self.stepper.step, dict(zip(metrics, own, strict=True)))
        return bool(np.abs(values).max() < HUGE)

    def _end(self, stop: Stop | None) -> None:
        """Bring each run up to date, and put to it the stop rules that it would meet alone."""
        self.model.unstack()
        self.ended = True
        for run in self.runs:
            timeline = run.timeline
            timeline.stepper.step = timeline.reached = self.stepper.step
            run.stopped = stopping.verdict(run.model, run.rules) if stop else None
            if not run.stopped and run.step == self.final_step:
                run.stopped = Stop.EPOCHS
            suspect = run.stopped or stop is Stop.DIVERGED
            if suspect and not (timeline.is_finite() and timeline.stepper.checkpoint().is_finite()):
                run.stopped = Stop.DIVERGED
