"""Running a study: checking it, sharing out its runs, and gathering their outcomes."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from nnviz.core.errors import UserError, unknown
from nnviz.core.text import Phrase, tr
from nnviz.engine.experiment import SEED
from nnviz.engine.run import Run
from nnviz.engine.summary import DataSummary
from nnviz.studies.results import Outcome, Results
from nnviz.studies.study import Study, about
from nnviz.studies.training import SLICE, Progress, train
from nnviz.studies.workers import Message, Worker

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
    """`progress` gets the share done, several times a second, and may raise to cancel. `partial` gets the
    results so far, as runs finish. Both are called in the caller's thread. With one core, no process starts."""
    cores = min(os.cpu_count() or 1, MOST_WORKERS) if cores is None else cores
    with threadpool_limits(1), ExitStack() as closing:
        return _Runner(study, progress or _nothing, partial or _nothing, cores, closing).run()


def _nothing(_: object) -> None:
    pass


@dataclass(eq=False)
class _Task:
    arm: int
    places: list[int]  # among the trials; for timing, chosen once the arm's others have finished
    timing: bool = False
    share: float = 0.0

    @property
    def weight(self) -> float:
        """Roughly, in runs alone."""
        return 1.0 if len(self.places) < 2 else 1.5 + len(self.places) / 10


class _Runner:
    """It trains in this thread until workers are ready, so that a small study never waits for any."""

    def __init__(
        self, study: Study, progress: Progress, partial: Callable[[Results], object], cores: int, closing: ExitStack
    ) -> None:
        self.progress, self.partial, self.cores, self.closing = progress, partial, cores, closing
        self.began = perf_counter()
        progress(0)
        self.study = study.loaded()
        self.trials = self.study.trials()
        self.places = {trial[:3]: place for place, trial in enumerate(self.trials)}
        self.tasks: list[_Task] = []
        self.notes: list[str] = []
        self.summaries: list[DataSummary] = []
        self.metric, self.criterion = _metrics(self.study, [self._plan(arm) for arm in range(len(study.arms))])
        self.waiting = deque(task for task in self.tasks if not task.timing)
        self.unfinished, self.done, self.total = set(self.tasks), 0.0, sum(task.weight for task in self.tasks)
        self.outcomes: dict[int, Outcome] = {}
        self.timed_alone: dict[int, float] = {}
        self.inbox: SimpleQueue[Message] = SimpleQueue()
        self.share, self.hired = 0.0, False
        self.ready: dict[Worker, _Task | None] = {}
        self.training_since = perf_counter()
        self.published, self.published_at = 0, 0.0

    def _plan(self, arm: int) -> list[str]:
        """Checks the arm and cuts it into tasks. Returns the metrics that it measures."""
        self.progress(0)
        each = len(self.trials) // len(self.study.arms)
        places = np.arange(arm * each, (arm + 1) * each)
        with about(self.study.arms[arm].label):
            SEED.check(self.trials[places[-1]].seed)
            run = Run(self.trials[places[0]].experiment)
        self.notes += [note for note in run.prepared.notes if note not in self.notes]
        self.summaries.append(run.summary)
        size = min(run.model.cohort_size, each)
        together = size >= FEWEST_TOGETHER
        self.tasks += [
            _Task(arm, part.tolist()) for part in np.array_split(places, -(-each // size) if together else each)
        ]
        self.tasks += [_Task(arm, [], timing=True)] * together
        return list(run.measured)

    def run(self) -> Results:
        while self.unfinished:
            if self.waiting and not self.ready:
                self._train_here(self.waiting.popleft())
            else:
                with suppress(Empty):
                    self._hear(self.inbox.get(timeout=SLICE))
                self._tick()
        self.progress(1)
        self.partial(results := self._results())
        return results

    def _train_here(self, task: _Task) -> None:
        def report(share: float) -> None:
            task.share = share
            self._tick(task)

        for outcome in train([self.trials[place] for place in task.places], report):
            self._take(task, outcome)
        self._finish(task)

    def _tick(self, here: _Task | None = None) -> None:
        while not self.inbox.empty():
            self._hear(self.inbox.get())
        for worker in (worker for worker, task in self.ready.items() if task is None and self.waiting):
            task = self.ready[worker] = self.waiting.popleft()
            worker.send(task.places)
        going = sum(task.share * task.weight for task in (here, *self.ready.values()) if task)
        share, now = min(max((self.done + going) / self.total, self.share), 1), perf_counter()
        self.share = share
        self.progress(share)
        if len(self.outcomes) > self.published and now - self.published_at > _PARTIAL_EVERY:
            self.partial(self._results())
            self.published, self.published_at = len(self.outcomes), perf_counter()
        spent = now - self.training_since
        if not self.hired and self.cores > 1 and spent > PATIENCE and spent * (1 - share) > WORTH_WORKERS * share:
            self.hired = True
            for _ in range(min(self.cores, len(self.waiting))):
                self.closing.callback(Worker(self.trials, self.inbox).close)

    def _hear(self, message: Message) -> None:
        worker, topic, value = message
        task = self.ready.get(worker)
        if topic == "failed":
            raise value
        if topic == "idle":
            self.ready[worker] = None
        if task and topic == "idle":
            self._finish(task)
        elif task and topic == "share":
            task.share = value
        elif task:
            self._take(task, value)

    def _take(self, task: _Task, outcome: Outcome) -> None:
        place = self.places[outcome.arm, outcome.seed, outcome.fold]
        if task.timing:
            self.timed_alone[task.arm] = outcome.seconds
        else:
            self.outcomes[place] = replace(outcome, experiment=self.trials[place].experiment)

    def _finish(self, task: _Task) -> None:
        self.done += task.weight
        self.unfinished.remove(task)
        left = [other for other in self.unfinished if other.arm == task.arm]
        if len(left) == 1 and left[0].timing:
            runs = sorted((run.updates, place) for place, run in self.outcomes.items() if run.arm == task.arm)
            left[0].places = [runs[(len(runs) - 1) // 2][1]]
            self.waiting.appendleft(left[0])

    def _results(self) -> Results:
        outcomes = tuple(self.outcomes[place] for place in sorted(self.outcomes))
        seconds = perf_counter() - self.began
        return Results(
            self.study,
            outcomes,
            self.metric,
            self.criterion,
            dict(self.timed_alone),
            seconds,
            tuple(self.notes),
            tuple(self.summaries),
        )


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
        raise UserError(tr("Cross-validation cannot choose by “{metric}”: not every arm measures it.", metric=given))
    if given in common:
        if study.better(given) == "neither":
            message = Phrase("Cross-validation cannot choose by “{metric}”: neither high nor low values are better.")
            raise UserError(tr(message, metric=given))
        return given
    for key in ("test_accuracy", *common):
        if key in common and key.startswith("test_") and study.better(key) != "neither":
            return key
    raise UserError(tr("Cross-validation needs a score on held-out rows that every arm measures."))
