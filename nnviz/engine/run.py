"""A run: an experiment, its prepared data, its stop rules and its timeline."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import inf
from os import PathLike
from time import perf_counter
from typing import Any, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.edits import Assign, Change, Retune
from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.model import Model, State, Stop
from nnviz.core.progress import Progress
from nnviz.core.settings import EPOCHS, STOP_RULES, Settings, checked
from nnviz.core.text import tr
from nnviz.engine import prediction, run_file, stopping
from nnviz.engine.data_files import files_of
from nnviz.engine.experiment import Experiment
from nnviz.engine.labelled_rows import scored
from nnviz.engine.prediction import Prediction
from nnviz.engine.record import Record
from nnviz.engine.summary import DataSummary
from nnviz.engine.timeline import Timeline
from nnviz.evaluation.evaluation import Evaluation, can_evaluate, evaluate, final_keys, final_metrics, parts_of
from nnviz.evaluation.importance import Importance, permutation_importance
from nnviz.evaluation.scores import Selection

_LARGE_INPUT = 20
_RECORD_BYTES, _RECORD_CHECKPOINTS = 16_000_000, 200


def endless() -> float:
    """Return the seconds left when there is no deadline."""
    return inf


def lasting(seconds: float) -> Callable[[], float]:
    """Return a function that tells how many of these seconds are left."""
    deadline = perf_counter() + seconds
    return lambda: deadline - perf_counter()


class Run:
    """An experiment being trained. It is always between steps."""

    def __init__(self, source: Experiment | Record) -> None:
        record = source if isinstance(source, Record) else None
        self.experiment = source.experiment if isinstance(source, Record) else source.loaded()
        self.kind = self.experiment.kind
        self.prepared = self.experiment.prepared(record.split if record else None)
        self.data = self.prepared.data
        settings = self.experiment.resolved(self.prepared) | dict(record.settings if record else {})
        self.rules = {key: settings.pop(key) for key in STOP_RULES if key in settings}
        self._first_settings = settings
        # A bound method would tie the run and its timeline in a circle, and keep both in memory for longer.
        model, data, seed = self.kind.model, self.data, self.experiment.seed
        self.timeline = Timeline(lambda: model(data, settings, np.random.default_rng([seed, 0])), data)
        self.stopped = record.stopped if record else None
        self.seconds = record.seconds if record else 0.0  # spent training
        self._on_all_rows: tuple[object, dict[str, float]] = None, {}
        self._summary = self.prepared, DataSummary.of(self.prepared, self.experiment.needs)
        if record:
            self.timeline.resume(record)
        else:
            self.timeline.begin(self.experiment.parameters)

    @property
    def model(self) -> Model:
        return self.timeline.stepper.model

    @property
    def companion(self) -> str:
        """The panel that takes the curves' place, if nothing is learnt."""
        return self.kind.forward_companion if self.model.forward_only else self.kind.companion

    @property
    def step(self) -> int:
        """The number of steps done."""
        return self.timeline.step

    @property
    def epochs(self) -> int:
        """The number of whole epochs done."""
        return self.step // self.model.steps_per_epoch

    @property
    def final_step(self) -> int:
        """The step at which the last epoch ends."""
        return stopping.final_step(self.model, self.rules)

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.model.settings, **self.rules}

    @property
    def parameters(self) -> State:
        """A copy of the model's parameters."""
        return {name: values.copy() for name, values in self.model.parameters.items()}

    # The data

    @property
    def sample(self) -> Dataset:
        """The rows that the curves use."""
        return self.timeline.sample

    @property
    def summary(self) -> DataSummary:
        """What is learnt from what: the task, targets, classes, rows and split."""
        if self._summary[0] is not self.prepared:  # which is replaced when the language changes
            self._summary = self.prepared, DataSummary.of(self.prepared, self.experiment.needs)
        return self._summary[1]

    @property
    def notes(self) -> list[str]:
        """What was assumed, left out or filled in when the data was read and prepared."""
        return list(self.prepared.notes)

    @property
    def unscaled(self) -> bool:
        """Whether the inputs are large, and used as they are."""
        as_given = self.prepared.scale == "none" and not self.data.words
        return as_given and bool(np.abs(self.sample.train.inputs).max() > _LARGE_INPUT)

    # How it is going

    @property
    def measured(self) -> dict[str, float]:
        """The metrics at this step, on the rows that the curves use."""
        return self.timeline.measured

    @property
    def metrics(self) -> dict[str, float]:
        """The metrics at this step, on all the rows, with the scores that are too costly for the curves."""
        measured = self.measured
        if self._on_all_rows[0] is not measured:  # which is replaced whenever the model changes
            metrics = measured
            if len(self.sample.train) + len(self.sample.test) < len(self.data.train) + len(self.data.test):
                with np.errstate(all="ignore"):
                    metrics = {key: value for key, value in self.model.measure(self.data).items() if np.isfinite(value)}
            scores = final_metrics(self.model) if self.supervised else {}
            self._on_all_rows = measured, metrics | {key: scores[key] for key in scores if key not in metrics}
        return dict(self._on_all_rows[1])

    @property
    def final_keys(self) -> list[str]:
        """The names of the scores that `metrics` adds, where they are defined."""
        return final_keys(self.data) if self.supervised else []

    @property
    def supervised(self) -> bool:
        """Whether the network learns to predict a target."""
        return self.summary.task != "unlabelled"

    @property
    def can_evaluate(self) -> bool:
        """Whether the network predicts a target or forms clusters."""
        return can_evaluate(self.model, self.supervised)

    def evaluate(self) -> Evaluation:
        """Return the scores and plots of the network as it is now, on all the rows."""
        return evaluate(self.model, self.supervised)

    def importance(self, chosen: Selection | None = None, progress: Progress | None = None) -> Importance:
        """Return the permutation importance of each input column, by default on the test rows."""
        if not self.supervised:
            raise UserError(tr("This needs a network that predicts a target."))
        chosen = chosen or Selection("test" if len(self.data.test) else "train")
        return permutation_importance(
            self.model, parts_of(self.model)[chosen.part], chosen.part, chosen.target, progress
        )

    @property
    def curves(self) -> dict[str, Array]:
        """Rows of (epoch, value) for each metric."""
        return self.curves_to(self.measured)

    def curves_to(self, now: Mapping[str, float]) -> dict[str, Array]:
        """Return the curves, ending in these metrics if this step is past their last point."""
        curves = self.timeline.history.curves()
        if self.step > self.timeline.history.last:
            for key, value in now.items():
                curves[key] = np.vstack([curves.get(key, np.empty((0, 2))), [self.step, value]])
        return {key: curve / (self.model.steps_per_epoch, 1) for key, curve in curves.items()}

    @property
    def why_stopped(self) -> str:
        """A sentence on why training stopped, or nothing while it can go on."""
        if self.stopped is Stop.DIVERGED:
            return stopping.divergence_in_words(self.kind, self.model, self.step, self.unscaled)
        return stopping.in_words(self.stopped, self.model, self.step) if self.stopped else ""

    # Moving

    def train(self, epochs: int | None = None) -> Self:
        """Train until a stop rule holds. `epochs` is the total, counting those already done."""
        if epochs is not None:
            self.apply(Retune({EPOCHS.key: epochs}))
        self.advance()
        return self

    def advance(
        self, until: float = inf, time_left: Callable[[], float] = endless, rules: bool = True, settle: bool = True
    ) -> None:
        """Train to step `until`, to a stop rule, or while there are seconds left.

        Without `settle`, call that method before using any metric.
        """
        if rules and self.stopped in stopping.VERDICTS and stopping.verdict(self.model, self.rules):
            return
        began, end = perf_counter(), self.final_step if rules else inf
        self.stopped = None  # in case training is interrupted
        self.stopped = self.timeline.advance(min(until, end), time_left, self.rules if rules else None)
        if settle or self.stopped or self.step >= end:
            self.settle()
        if not self.stopped and self.step >= end:
            self.stopped = Stop.EPOCHS
        elif self.step == self.timeline.diverges_at and until > self.step:
            self.stopped = Stop.DIVERGED
        self.seconds += perf_counter() - began

    def settle(self) -> None:
        """Measure the model, and step back if its numbers have overflowed."""
        self.stopped = self.timeline.settle() or self.stopped

    def seek(self, step: int) -> None:
        """Go to this step, or to the nearest that has been reached."""
        step = min(max(step, 0), self.timeline.reached)
        if step != self.step:
            self.timeline.seek(step)
            self.stopped = None

    # Changing

    def is_live(self, settings: Iterable[str]) -> bool:
        """Return whether all these settings may change in the middle of a run."""
        return set(settings) <= {setting.key for setting in self.kind.settings if setting.live}

    def apply(self, change: Change) -> None:
        """Change the run from this step on. Any later steps are dropped."""
        if isinstance(change, Retune):
            change = Retune(self._take_rules(change.settings))
            if not change.settings:
                return
        self.timeline.fork(change)
        self.stopped = None

    def _take_rules(self, given: Settings) -> Settings:
        """Take the stop rules, which are no part of the timeline, and return the other settings that differ."""
        settings = {k: v for k, v in checked(self.kind.settings, given).items() if v != self.settings[k]}
        for key in settings:
            if not self.is_live([key]):
                raise UserError(tr("“{key}” cannot change in the middle of a run.", key=key))
        rules = {key: settings.pop(key) for key in STOP_RULES if key in settings}
        if rules:
            self.rules |= rules
            self.experiment = self.experiment.with_settings(rules)
        return settings

    def take_bookmarks(self, other: "Run") -> None:
        """Take those of another run's bookmarks whose moments this run has passed through too."""

        def past(run: Run, step: int) -> object:
            start = run.experiment
            events = [event for event in run.timeline.events if event.step <= step]
            return start.model, start.data, start.table, start.seed, start.parameters, run._first_settings, events

        reached = (each for each in other.timeline.bookmarks if each.step <= self.timeline.reached)
        self.timeline.bookmarks = tuple(each for each in reached if past(self, each.step) == past(other, each.step))

    # Taking it away

    def as_experiment(self) -> Experiment:
        """Return what Reset starts from: the settings as they are now, and weights set by hand before training."""
        experiment, first = self.experiment, self.timeline.checkpoints.before(0).state
        for step, change in self.timeline.events:
            if isinstance(change, Retune):
                experiment = experiment.with_settings(change.settings)
            elif step == 0 and isinstance(change, Assign):
                by_hand = {name: first[name].tolist() for name in (*experiment.parameters, change.name)}
                experiment = replace(experiment, parameters=by_hand)
        return experiment

    def record(self, phase: int | None = None) -> Record:
        """Return the run as a value, with the phase that is showing."""
        timeline = self.timeline
        timeline.checkpoints.add(checkpoint := timeline.stepper.checkpoint())
        count = min(_RECORD_BYTES // checkpoint.size, _RECORD_CHECKPOINTS)
        return Record(
            experiment=self.experiment,
            split=self.prepared.rows,
            settings=self._first_settings | self.rules,
            events=tuple(timeline.events),
            checkpoints=tuple(timeline.checkpoints.thinned(count, self.step)),
            curves=timeline.history.curves(),
            former=timeline.former,
            step=self.step,
            phase=phase,
            reached=timeline.reached,
            stopped=self.stopped,
            diverges_at=timeline.diverges_at,
            seconds=self.seconds,
            clock=timeline.clock.readings(),
            bookmarks=timeline.bookmarks,
        )

    def save(self, path: str | PathLike[str], row_names: bool = False) -> None:
        """Save the run with the columns that it uses, and with its row names if they are asked for."""
        check_outputs([path], files_of(self.experiment))
        check_suffix(path, run_file.SUFFIX)
        run_file.write(self.record(), path, row_names)

    def prediction(self, rows: Any, reading: Settings | None = None) -> Prediction:
        """Return the answers for a file, data frame or array, with the notes on reading it and any scores."""
        answers = prediction.predict(self.model, self.prepared, rows, self.experiment.data, reading)
        if not self.supervised or self.experiment.table is None:
            return answers
        return scored(answers, self.model, self.prepared, self.experiment.table)

    def predict(self, rows: Any, **reading: Any) -> Array:
        """Return the main answer for each row, and give the notes as warnings."""
        return prediction.predict(self.model, self.prepared, rows, self.experiment.data, reading).main(warn=True)
