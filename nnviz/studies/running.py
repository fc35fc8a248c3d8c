"""Running a study: checking it, sharing out its runs, and collecting their outcomes."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from nnviz.core.errors import UserError, unknown
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, tr
from nnviz.engine.experiment import SEED
from nnviz.engine.run import Run
from nnviz.studies.pool import Pool
from nnviz.studies.results import Outcome, Results
from nnviz.studies.study import Study, Trial, naming_arm
from nnviz.studies.training import SLICE, train

MOST_WORKERS = 8
FEWEST_TOGETHER = 5  # with fewer, timing one alone as well would cost all that was saved
PATIENCE = 0.3  # seconds of work before any process is started
WORTH_WORKERS = 1.0  # seconds of work left
_PARTIAL_EVERY = 0.2  # seconds


def run_study(
    study: Study,
    progress: Progress | None = None,
    partial: Callable[[Results], object] | None = None,
    *,
    cores: int | None = None,
) -> Results:
    """Train all of a study's runs, and return the results. With one core, no process starts.

    `progress` gets the share done, several times a second, and may raise to cancel. `partial` gets the
    results so far, as runs finish. Both are called in the caller's thread.
    """
    cores = min(os.cpu_count() or 1, MOST_WORKERS) if cores is None else cores
    with threadpool_limits(1):
        return _Scheduler(study, progress or _ignore, partial or _ignore, cores).run()


def _ignore(_: object) -> None:
    pass


@dataclass(eq=False)
class _Task:
    """Trials of one arm that train in one go."""

    arm: int
    trials: list[Trial]  # for timing, chosen once the arm's median run is known
    timing: bool = False  # it repeats a run of a cohort, to time it alone
    updates: int | None = None  # that the run to be timed made in its cohort
    finished: bool = False

    @property
    def weight(self) -> float:
        """Its rough cost, in runs alone."""
        return 1.0 if len(self.trials) < 2 else 1.5 + len(self.trials) / 10


class _Scheduler:
    """Trains tasks in this thread until workers have started, so that a small study never waits for any."""

    def __init__(self, study: Study, progress: Progress, partial: Callable[[Results], object], cores: int) -> None:
        self.progress, self.partial, self.cores = progress, partial, cores
        self.began = perf_counter()
        progress(0)
        self.tasks: list[_Task] = []
        self.empty = self._plan(study.loaded())  # the results before any run
        self.waiting = deque(number for number, task in enumerate(self.tasks) if not task.timing)
        self.weights = np.array([task.weight for task in self.tasks])
        self.shares = np.zeros(len(self.tasks))
        self.outcomes: dict[tuple[int, int, int | None], Outcome] = {}  # by arm, seed and fold
        self.timed_alone: dict[int, float] = {}  # by arm
        self.pool: Pool | None = None
        self.training_since = perf_counter()
        self.published, self.published_at = 0, 0.0

    def _plan(self, study: Study) -> Results:
        """Check each arm and cut it into tasks. Return the results as they are before any run."""
        trials = study.trials()
        self.trials = {trial[:3]: trial for trial in trials}
        measured, summaries = [], []
        for place, arm in enumerate(study.arms):
            self.progress(0)
            own = [trial for trial in trials if trial.arm == place]
            with naming_arm(arm.label):
                SEED.check(own[-1].seed)
                run = Run(own[0].experiment)
            measured.append([*run.measured, *(key for key in run.final_keys if key not in run.measured)])
            summaries.append(run.summary)
            self.tasks += _tasks_of(place, own, run.model.cohort_size)
        metric, criterion = _metrics(study, measured)
        notes = tuple(dict.fromkeys(note for summary in summaries for note in summary.notes))
        return Results(study, (), metric, criterion, notes=notes, summaries=tuple(summaries))

    def run(self) -> Results:
        try:
            while self.waiting or (self.pool and self.pool.futures):
                if self.pool and (self.pool.started or not self.waiting):
                    wait(self.pool.futures.values(), SLICE, FIRST_COMPLETED)
                    self._update()
                else:
                    self._train_here(self.waiting.popleft())
        finally:
            if self.pool:
                self.pool.close()
        self.progress(1)
        self.partial(results := self._results())
        return results

    def _train_here(self, number: int) -> None:
        def report(share: float) -> None:
            self.shares[number] = max(self.shares[number], share)
            self._update()

        self._collect(number, train(self.tasks[number].trials, report))

    def _update(self) -> None:
        """Report progress and partial results, and keep any workers busy."""
        share = min(float(self.shares @ self.weights / self.weights.sum()), 1)
        self.progress(share)
        if len(self.outcomes) > self.published and perf_counter() - self.published_at > _PARTIAL_EVERY:
            self.partial(self._results())
            self.published, self.published_at = len(self.outcomes), perf_counter()
        spent = perf_counter() - self.training_since
        worth_it = spent > PATIENCE and spent * (1 - share) > WORTH_WORKERS * share
        if not self.pool and self.cores > 1 and self.waiting and worth_it:
            self.pool = Pool(min(self.cores, len(self.waiting)))
        if self.pool:
            self._serve(self.pool)

    def _serve(self, pool: Pool) -> None:
        """Take what the workers have reported, and give each free one a task."""
        for number, share in pool.shares().items():
            self.shares[number] = max(self.shares[number], share)
        for number, outcomes in pool.finished().items():
            self._collect(number, outcomes)
        while self.waiting and len(pool.futures) < pool.size:
            number = self.waiting.popleft()
            pool.submit(number, self.tasks[number].trials)

    def _collect(self, number: int, outcomes: Iterable[Outcome]) -> None:
        """Keep a task's outcomes as they come."""
        task = self.tasks[number]
        for outcome in outcomes:
            key = outcome.arm, outcome.seed, outcome.fold
            if task.timing:
                self.timed_alone[task.arm] = outcome.seconds
            else:  # a worker's outcome comes with a copy of the rows, which need not be kept
                self.outcomes[key] = replace(outcome, experiment=self.trials[key].experiment)
                self._queue_timing(task.arm)
        self.shares[number], task.finished = 1, True
        self._queue_timing(task.arm)

    def _queue_timing(self, arm: int) -> None:
        """Queue an arm's median run to be timed alone.

        The runs of a lone cohort mostly end shortest first, so a worker can time the middle one while the others
        go on. If that proves not to be the median, the true one is timed at the end.
        """
        *cohorts, last = (number for number, task in enumerate(self.tasks) if task.arm == arm)
        timing = self.tasks[last]
        if not timing.timing or (timing.trials and not timing.finished):
            return
        early = self.pool and len(cohorts) == 1 and not timing.trials
        if not (early or all(self.tasks[number].finished for number in cohorts)):
            return
        runs = sorted((run.updates, key) for key, run in self.outcomes.items() if run.arm == arm)
        middle = (sum(len(self.tasks[number].trials) for number in cohorts) - 1) // 2
        if middle < len(runs) and runs[middle][0] != timing.updates:
            timing.updates, key = runs[middle]
            timing.trials, timing.finished = [self.trials[key]], False
            self.waiting.appendleft(last)

    def _results(self) -> Results:
        outcomes = tuple(self.outcomes[key] for key in self.trials if key in self.outcomes)
        seconds = perf_counter() - self.began
        return replace(self.empty, outcomes=outcomes, timed_alone=dict(self.timed_alone), seconds=seconds)


def _tasks_of(arm: int, trials: list[Trial], cohort_size: int) -> list[_Task]:
    """Return a task for each of an arm's trials; or else tasks of about equal cohorts, and one for timing."""
    if min(cohort_size, len(trials)) < FEWEST_TOGETHER:
        return [_Task(arm, [trial]) for trial in trials]
    parts = np.array_split(range(len(trials)), -(-len(trials) // cohort_size))
    return [*(_Task(arm, [trials[k] for k in part]) for part in parts), _Task(arm, [], timing=True)]


def _metrics(study: Study, measured: list[list[str]]) -> tuple[str, str]:
    """Return the metric to draw, and the one that cross-validation chooses by."""
    charted = [key for arm in study.arms for chart in arm.experiment.kind.charts for key in chart.series]
    known = list(dict.fromkeys(key for keys in measured for key in keys))
    for key in filter(None, (study.metric, *study.columns)):
        # Some are first measured once training is under way; those on held-out rows never are.
        if key not in known and (key not in charted or key.startswith(("test_", "validation_"))):
            raise unknown(tr("metric"), key, known)
    common = [key for key in known if all(key in keys for keys in measured)]
    # Errors of different kinds, such as a hinge and a square, do not compare.
    unlike = len({(arm.experiment.model, arm.experiment.settings.get("loss")) for arm in study.arms}) > 1
    shares = [key for key in ("test_accuracy", "train_accuracy") if unlike and key in common]
    metric = study.metric or next(iter(shares + common + known), "")
    return metric, _criterion(study, common, known) if study.folds else ""


def _criterion(study: Study, common: list[str], known: list[str]) -> str:
    """Return the held-out form of the study's metric, or if it has none, the first held-out score."""
    given = "test_" + study.metric.removeprefix("train_").removeprefix("test_")
    if given in known and given not in common:
        raise UserError(
            tr("Cross-validation cannot choose by “{metric}”: not every variant measures it.", metric=given)
        )
    if given in common:
        if study.better(given) == "neither":
            message = Phrase("Cross-validation cannot choose by “{metric}”: neither high nor low values are better.")
            raise UserError(tr(message, metric=given))
        return given
    for key in ("test_accuracy", *common):
        if key in common and key.startswith("test_") and study.better(key) != "neither":
            return key
    raise UserError(tr("Cross-validation needs a score on test rows that every variant measures."))
