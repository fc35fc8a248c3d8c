"""A run: an experiment and its timeline. It trains, stops, rewinds and takes edits, always between steps."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from math import inf
from os import PathLike
from time import perf_counter
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.edits import Assign, Change, Retune
from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.model import Model, State
from nnviz.core.settings import STOP_RULES, Settings, checked
from nnviz.core.text import tr
from nnviz.engine import prediction, run_file, stopping
from nnviz.engine.checkpoints import Checkpoints
from nnviz.engine.data_files import files_of
from nnviz.engine.experiment import Experiment
from nnviz.engine.history import Curves, History, next_point
from nnviz.engine.prediction import Prediction
from nnviz.engine.record import Record
from nnviz.engine.stepper import HUGE, Event, Stepper
from nnviz.engine.summary import DataSummary

_BLOCK_SECONDS = 0.006  # between looks at the clock, and between checkpoints unless they are costly
_TRAINING_PER_CHECKPOINT = 15  # at least this many times as long as the checkpoint took
_LARGE_INPUT = 20
_RECORD_BYTES = 16_000_000


def endless() -> float:
    return inf


def lasting(seconds: float) -> Callable[[], float]:
    deadline = perf_counter() + seconds
    return lambda: deadline - perf_counter()


class Run:
    def __init__(self, source: Experiment | Record) -> None:
        record = source if isinstance(source, Record) else None
        self.experiment = source.experiment if isinstance(source, Record) else source.loaded()
        self.kind = self.experiment.kind
        self.prepared = self.experiment.prepared(record.split if record else None)
        self.data = self.prepared.data
        settings = self.experiment.resolved(self.prepared) | dict(record.settings if record else {})
        self.rules = {key: settings.pop(key) for key in STOP_RULES if key in settings}
        self._first_settings = settings
        self.events: list[Event] = list(record.events) if record else []
        self.stepper = self.new_stepper()
        self.sample = self.data.thinned(self.model.curve_rows)
        self._pace = inf  # seconds a step
        self._checkpoint_due = -inf
        self._measured: dict[str, float] | None = None
        self._on_all_rows: tuple[object, dict[str, float]] = None, {}
        self._summary = self.prepared, DataSummary.of(self.prepared, self.kind.needs)
        self.edits = 0
        if record:
            self._resume(record)
        else:
            self._begin()

    def _begin(self) -> None:
        for name, values in self.experiment.parameters.items():
            self.stepper.apply(Assign(name, (), values))
        self.checkpoints, self.history = Checkpoints([self.stepper.checkpoint()]), History()
        self.former: Curves = {}  # the curves that the last fork left behind
        self.reached, self.seconds = 0, 0.0
        self.stopped: str | None = None
        self.diverges_at: int | None = None  # the step that cannot be taken
        if not self.sound():
            raise UserError(tr("The numbers are too large to compute with. Scale the data, or use smaller weights."))
        self.history.add(0, self.measured)

    def _resume(self, record: Record) -> None:
        self.checkpoints, self.history = Checkpoints(record.checkpoints), History(record.curves)
        self.former, self.reached, self.seconds = record.former, record.reached, record.seconds
        self.diverges_at = record.diverges_at
        self.place(self.stepper, record.step)
        self.stopped = record.stopped

    def new_stepper(self) -> Stepper:
        rng = np.random.default_rng([self.experiment.seed, 0])
        with np.errstate(all="ignore"):
            return Stepper(self.kind.model(self.data, self._first_settings, rng), self.events)

    @property
    def model(self) -> Model:
        return self.stepper.model

    @property
    def step(self) -> int:
        """Steps done."""
        return self.stepper.step

    @property
    def epochs(self) -> int:
        """Whole epochs done."""
        return self.step // self.model.steps_per_epoch

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.model.settings, **self.rules}

    @property
    def summary(self) -> DataSummary:
        """What is learnt from what: the task, targets, classes, rows and split."""
        if self._summary[0] is not self.prepared:  # which is replaced when the language changes
            self._summary = self.prepared, DataSummary.of(self.prepared, self.kind.needs)
        return self._summary[1]

    @property
    def notes(self) -> list[str]:
        """What was assumed, left out or filled in when the data was read and prepared."""
        return list(self.prepared.notes)

    @property
    def parameters(self) -> State:
        return {name: values.copy() for name, values in self.model.parameters.items()}

    @property
    def metrics(self) -> dict[str, float]:
        """Now, on all the rows."""
        if self._on_all_rows[0] is not self.measured:  # which is replaced whenever the model changes
            metrics = self.measured
            if len(self.sample.train) + len(self.sample.test) < len(self.data.train) + len(self.data.test):
                with np.errstate(all="ignore"):
                    metrics = {key: value for key, value in self.model.measure(self.data).items() if np.isfinite(value)}
            self._on_all_rows = self.measured, metrics
        return dict(self._on_all_rows[1])

    @property
    def measured(self) -> dict[str, float]:
        """Now, on the rows that the curves use."""
        if self._measured is None:
            with np.errstate(all="ignore"):
                self._measured = self.model.measure(self.sample)
        return self._measured

    @property
    def curves(self) -> dict[str, Array]:
        """For each metric, rows of (epoch, value)."""
        return self.curves_to(self.measured)

    def curves_to(self, now: Mapping[str, float]) -> dict[str, Array]:
        curves = self.history.curves()
        if self.step > self.history.last:
            for key, value in now.items():
                curves[key] = np.vstack([curves.get(key, np.empty((0, 2))), [self.step, value]])
        return {key: curve / (self.model.steps_per_epoch, 1) for key, curve in curves.items()}

    # Moving

    def train(self, epochs: int | None = None) -> "Run":
        """Until a stop rule holds. `epochs` is the total, counting those already done."""
        if epochs is not None:
            self.apply(Retune({"epochs": epochs}))
        self.advance()
        return self

    def advance(
        self, until: float = inf, time_left: Callable[[], float] = endless, rules: bool = True, settle: bool = True
    ) -> None:
        """Train to step `until`, to a stop rule, or while there are seconds left.

        Without `settle`, call that method before using any metric.
        """
        began, per_epoch = perf_counter(), self.model.steps_per_epoch
        end = self.rules["epochs"] * per_epoch if rules else inf
        if not (rules and self.stopped in ("converged", "early_stopping", "target_error") and self._verdict()):
            self.stopped = None
        try:
            with np.errstate(all="ignore"):
                while not self.stopped and self.step < (limit := min(until, end, self._last_possible)):
                    left = time_left()
                    # The last block is one step, which leaves a checkpoint for showing that step's phases.
                    if left <= self._pace or perf_counter() >= self._checkpoint_due:
                        self._keep()
                    if not self.stopped:
                        steps = max(min(_BLOCK_SECONDS, left) // self._pace, 1)
                        self._block(int(min(self.step + steps, limit)), rules)
                    if left <= self._pace:
                        break
                self._keep()
            if settle or self.stopped or self.step >= end:
                self.settle()
        except BaseException:
            self._restore(self.step)
            raise
        finally:
            self.reached = max(self.reached, self.step)
        if not self.stopped and self.step >= end:
            self.stopped = "epochs"
        elif self.step == self.diverges_at and until > self.step:
            self.stopped = "diverged"
        self.seconds += perf_counter() - began

    def arrive(self, step: int, stopped: str) -> None:
        """The model has been trained to this step in a `Cohort`."""
        self.stepper.step = self.reached = step
        self._measured, self.stopped = None, stopped

    @property
    def _last_possible(self) -> float:
        return inf if self.diverges_at is None else self.diverges_at

    def _block(self, end: int, rules: bool) -> None:
        began, start, every = perf_counter(), self.step, self.model.measure_every
        watching = rules and (self.rules.get("target_error") or self.model.can_finish)
        point, sound = next_point(max(start, self.history.last), every), True
        while self.step < end and sound and not self.stopped:
            self.stepper.drain(min(end, point, (self.step // every + 1) * every if watching else end))
            self._measured = None
            if self.step == point and (sound := self.sound()):
                self.history.add(point, self.measured)
                point = next_point(point, every)
            if watching and self.step % every == 0:
                self.stopped = self._verdict()
        self._pace = (perf_counter() - began) / max(self.step - start, 1)
        if not sound:
            self._stop_before_divergence()

    def _keep(self) -> None:
        """Takes a checkpoint here if there is none, and steps back if its numbers have overflowed."""
        if self.checkpoints.before(self.step).step == self.step:
            return
        began = perf_counter()
        if (checkpoint := self.stepper.checkpoint()).bounded:
            self.checkpoints.add(checkpoint)
            self._checkpoint_due = began + (1 + _TRAINING_PER_CHECKPOINT) * (perf_counter() - began)
        else:
            self._stop_before_divergence()

    def _verdict(self) -> str | None:
        target = self.rules.get("target_error")
        return "target_error" if target and self.model.error() < target else self.model.verdict()

    def sound(self) -> bool:
        return all(abs(value) < HUGE for value in self.measured.values())

    def settle(self) -> None:
        """Measures the model, and steps back if its numbers have overflowed."""
        if not self.sound():
            with np.errstate(all="ignore"):
                self._stop_before_divergence()

    def _stop_before_divergence(self) -> None:
        """Back to a checkpoint that is sound, then on a step at a time to find the one that is not."""
        broken = self.step
        self._restore(broken - 1)
        while self.step and not self.sound():
            self._restore(self.step - 1)
        good = self.stepper.checkpoint()
        while self.step < broken:
            self.stepper.drain(self.step + 1)
            self._measured = None
            if not ((checkpoint := self.stepper.checkpoint()).bounded and self.sound()):
                break
            good = checkpoint
        self._cut(good.step)
        self.checkpoints.add(good)
        self._restore(good.step)
        self.diverges_at, self.stopped = good.step, "diverged"

    def _restore(self, step: int) -> None:
        self.stepper.restore(self.checkpoints.before(step))
        self._measured = None

    def _cut(self, step: int) -> None:
        self.checkpoints.drop_after(step)
        self.history.drop_after(step)
        self.events[:] = [event for event in self.events if event.step <= step]
        self.reached, self.diverges_at = step, None

    def place(self, stepper: Stepper, step: int) -> None:
        """Replay to a step already reached, leaving checkpoints that make nearby steps quick too."""
        stepper.restore(self.checkpoints.before(step))
        with np.errstate(all="ignore"):
            for back in (4096, 512, 64, 8, 1, 0):
                if step - back > stepper.step:
                    stepper.drain(step - back)
                    self.checkpoints.add(stepper.checkpoint())

    def seek(self, step: int) -> None:
        """Go to any step already reached. Going on from there gives the same weights, bit for bit."""
        step = min(max(step, 0), self.reached)
        if step != self.step:
            self.place(self.stepper, step)
            self._measured, self.stopped = None, None

    # Changing

    def is_live(self, settings: Iterable[str]) -> bool:
        return set(settings) <= {setting.key for setting in self.kind.settings if setting.live}

    def apply(self, change: Change) -> None:
        """Change the run from this step on. Any later steps are dropped, and their curves kept as `former`."""
        if isinstance(change, Retune):
            change = Retune(self._retuned(change.settings))
            if not change.settings:
                return
        before = self.stepper.checkpoint()
        try:
            with np.errstate(all="ignore"):
                self.stepper.apply(change)
            self._measured = None
            if not self.sound():
                raise UserError(
                    tr("The numbers are too large to compute with. Scale the data, or use smaller weights.")
                )
        except BaseException:
            self.stepper.restore(before)
            self._measured = None
            raise
        if self.reached > self.step:
            self.former = self.history.curves()
        self._cut(self.step)
        if self.history.last == self.step:
            self.history.drop_after(self.step - 1)
            self.history.add(self.step, self.measured)
        # Of a drag's many values for one weight, the last is enough.
        if isinstance(change, Assign) and self.events and self.events[-1].step == self.step:
            last = self.events[-1].change
            if isinstance(last, Assign) and (last.name, last.index) == (change.name, change.index):
                self.events.pop()
        self.events.append(Event(self.step, change))
        self.checkpoints.add(self.stepper.checkpoint())
        self.stopped = None
        self.edits += 1

    def _retuned(self, given: Settings) -> Settings:
        """Takes the stop rules, which are no part of the timeline, and returns what else differs."""
        settings = {k: v for k, v in checked(self.kind.settings, given).items() if v != self.settings[k]}
        for key in settings:
            if not self.is_live([key]):
                raise UserError(tr("“{key}” cannot change in the middle of a run.", key=key))
        rules = {key: settings.pop(key) for key in STOP_RULES if key in settings}
        if rules:
            self.rules |= rules
            self.experiment = self.experiment.with_settings(rules)
        return settings

    def as_experiment(self) -> Experiment:
        """What Reset starts from: the settings as they are now, and weights set by hand before training."""
        experiment, first = self.experiment, self.checkpoints.before(0).state
        for step, change in self.events:
            if isinstance(change, Retune):
                experiment = experiment.with_settings(change.settings)
            elif step == 0 and isinstance(change, Assign):
                by_hand = {name: first[name].tolist() for name in (*experiment.parameters, change.name)}
                experiment = replace(experiment, parameters=by_hand)
        return experiment

    @property
    def why_stopped(self) -> str:
        if not self.stopped:
            return ""
        return stopping.in_words(self.stopped, self.model, self.step, self.stopped == "diverged" and self.unscaled)

    @property
    def unscaled(self) -> bool:
        """Whether the inputs are large, and used as they are."""
        as_given = self.prepared.scale == "none" and not self.data.words
        return as_given and bool(np.abs(self.sample.train.inputs).max() > _LARGE_INPUT)

    # Taking it away

    def record(self, phase: int | None = None) -> Record:
        self.checkpoints.add(checkpoint := self.stepper.checkpoint())
        kept = self.checkpoints.thinned(min(_RECORD_BYTES // checkpoint.size, 200), self.step)
        return Record(
            self.experiment,
            self.prepared.rows,
            self._first_settings | self.rules,
            tuple(self.events),
            tuple(kept),
            self.history.curves(),
            self.former,
            self.step,
            phase,
            self.reached,
            self.stopped,
            self.diverges_at,
            self.seconds,
        )

    def save(self, path: str | PathLike[str], row_names: bool = False) -> None:
        """Save the run with the columns that it uses, and with its row names if they are asked for."""
        check_outputs([path], files_of(self.experiment))
        check_suffix(path, run_file.SUFFIX)
        run_file.write(self.record(), path, row_names)

    def predict(self, rows: Any, **reading: Any) -> Array:
        """Return answers for a file, data frame or array, in the user's own labels and units.

        The keywords are the options of reading a file, such as `encoding` and `sheet`.
        """
        return self.prediction(rows, reading).main(warn=True)

    def prediction(self, rows: Any, reading: Settings | None = None) -> Prediction:
        return prediction.predict(self.model, self.prepared, rows, self.experiment.data, reading)
