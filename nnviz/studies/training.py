"""Training a study's trials: one alone, or several in step where their model can."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from time import thread_time
from typing import Any

import numpy as np

from nnviz.engine.history import next_point
from nnviz.engine.run import Run, lasting
from nnviz.engine.stepper import HUGE, Stepper
from nnviz.studies.results import Outcome
from nnviz.studies.study import Trial

Progress = Callable[[float], object]  # takes the share done, and may raise to cancel
SLICE = 0.05  # seconds between reports
_STEPS = 200  # of a cohort, between looks at the clock
_THINNED = 0.75  # a cohort is formed anew once no more than this share of it is still training


def train(trials: Sequence[Trial], progress: Progress) -> Iterator[Outcome]:
    """Outcomes as they come."""
    alike: dict[object, list[tuple[Trial, Run]]] = defaultdict(list)
    for trial in trials:
        progress(0)
        run = Run(trial.experiment)
        # Folds differ by a row or by a rare category, and a setting left to its default may depend on the rows.
        shapes = [(rows.inputs.shape, rows.targets.shape) for rows in (run.data.train, run.data.test)]
        alike[*shapes, run.model.midpoint, repr(run.settings)].append((trial, run))
    done = 0
    for group in alike.values():

        def report(share: float, done: int = done, count: int = len(group)) -> None:
            progress((done + share * count) / len(trials))

        yield from _Together(group).train(report) if len(group) > 1 else [_alone(*group[0], report)]
        done += len(group)


def _alone(trial: Trial, run: Run, progress: Progress) -> Outcome:
    seconds = 0.0
    while not run.stopped:
        progress(run.step / max(run.rules["epochs"] * run.model.steps_per_epoch, 1))
        began = thread_time()
        run.advance(time_left=lasting(SLICE), settle=False)
        seconds += thread_time() - began
    return _outcome(trial, run, seconds, 1)


def _outcome(trial: Trial, run: Run, seconds: float, together: int) -> Outcome:
    assert run.stopped
    metrics = {key: value for key, value in run.metrics.items() if np.isfinite(value)}
    return Outcome(*trial, run.curves, run.epochs, run.step, seconds, run.stopped, metrics, together)


class _Together:
    """Runs that take each step at once. Each is measured, and stops, just where it would by itself."""

    def __init__(self, group: Sequence[tuple[Trial, Run]]) -> None:
        self.trials, self.runs = zip(*group, strict=True)
        first = self.runs[0]
        self.every, self.target = first.model.measure_every, first.rules.get("target_error")
        self.end = first.rules["epochs"] * first.model.steps_per_epoch
        self.seconds = np.zeros(len(group))
        self.unsound: list[int] = []
        self._form(np.arange(len(group)), 0)

    def _form(self, members: Any, step: int) -> None:
        self.members, self.live = members, np.ones(len(members), bool)
        self.cohort = self.runs[0].model.cohort([self.runs[member].model for member in members])
        self.stepper = Stepper(self.cohort.model, ())
        self.stepper.step = step

    def train(self, progress: Progress) -> Iterator[Outcome]:
        while self.live.any():
            progress(max(self.stepper.step / max(self.end, 1), 1 - self.live.sum() / len(self.runs)))
            began, training = thread_time(), self.members[self.live]
            with np.errstate(all="ignore"):
                stopped = self._advance()
            self.seconds[training] += (thread_time() - began) / len(training)
            for member in stopped:
                yield _outcome(self.trials[member], self.runs[member], float(self.seconds[member]), len(self.runs))
        # Only a run's own timeline can find the step at which it overflowed.
        for member in self.unsound:
            yield _alone(self.trials[member], Run(self.trials[member].experiment), lambda _: progress(1))

    def _advance(self) -> list[int]:
        """For a moment, or until some stop. Returns those that did."""
        stepper, every, time_left = self.stepper, self.every, lasting(SLICE)
        if self.live.mean() <= _THINNED:
            for place in np.flatnonzero(self.live):
                self.cohort.hand_back(place)
            self._form(self.members[self.live], stepper.step)
            stepper = self.stepper
        point = next_point(stepper.step, every)
        while True:
            check = (stepper.step // every + 1) * every if self.target else self.end
            stepper.drain(min(self.end, point, check, stepper.step + _STEPS))
            reached = (
                self.live & (self.cohort.errors() < self.target) if self.target and stepper.step == check else None
            )
            ended = stepper.step == self.end or (reached is not None and reached.any())
            if stepper.step == point or ended:
                self._measure(record=stepper.step == point)
                point = next_point(stepper.step, every)
            if ended:
                return self._stop(reached)
            if time_left() < 0 or not self.live.any():
                return []

    def _measure(self, record: bool) -> None:
        metrics = self.cohort.measure()
        values = np.array(list(metrics.values()))
        sound = (np.abs(values) < HUGE).all(0) & (self.cohort.largest() < HUGE)
        self.unsound += self.members[self.live & ~sound].tolist()
        self.live &= sound
        if record:
            for member, own in zip(self.members[self.live], values.T[self.live].tolist(), strict=True):
                self.runs[member].history.add(self.stepper.step, dict(zip(metrics, own, strict=True)))

    def _stop(self, reached: Any) -> list[int]:
        places = np.flatnonzero(self.live if self.stepper.step == self.end else self.live & reached)
        for place in places:
            self.cohort.hand_back(place)
            reason = "target_error" if reached is not None and reached[place] else "epochs"
            self.runs[self.members[place]].arrive(self.stepper.step, reason)
        self.live[places] = False
        return self.members[places].tolist()
