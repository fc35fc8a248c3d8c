"""A model and the number of steps it has taken. It can be put back to a checkpoint and replayed."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.edits import Act, Assign, Change, Retune
from nnviz.core.errors import UserError, unknown
from nnviz.core.model import Model, Phase, State
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr

# A run has diverged once a number passes this: the next few products would overflow.
HUGE = 1e30


def all_finite(metrics: Iterable[float]) -> bool:
    """Return whether none of the numbers has overflowed, or is about to."""
    return all(abs(value) < HUGE for value in metrics)


class Event(NamedTuple):
    """A change made when `step` steps were done."""

    step: int
    change: Change

    @property
    def by_hand(self) -> bool:
        return not isinstance(self.change, Retune)

    def overwrites(self, earlier: "Event") -> bool:
        """Return whether both set the same weights at the same step."""
        new, old = self.change, earlier.change
        if not (isinstance(new, Assign) and isinstance(old, Assign)):
            return False
        return (self.step, new.name, new.index) == (earlier.step, old.name, old.index)


class Checkpoint(NamedTuple):
    """All state once `step` steps, and the events at that step, are done."""

    step: int
    state: State
    rng: dict[str, Any]

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        return 1000 + sum(values.nbytes + 200 for values in self.state.values())

    def is_finite(self) -> bool:
        """Return whether none of the state has overflowed, or is about to."""
        floats = (values for values in self.state.values() if values.dtype.kind == "f" and values.size)
        return all(values.min() > -HUGE and values.max() < HUGE for values in floats)


class Stepper:
    """Takes a model through its steps, and makes each event's change as its step is reached."""

    def __init__(self, model: Model, events: Sequence[Event], step: int = 0) -> None:
        self.model, self.events, self.step = model, events, step
        self._first_settings = model.settings

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.step, self.model.state(), dict(self.model.rng.bit_generator.state))

    def restore(self, checkpoint: Checkpoint) -> None:
        """Put the model back to a checkpoint, with the settings that it had then."""
        self.step = checkpoint.step
        self.model.restore(checkpoint.state)
        self.model.rng.bit_generator.state = checkpoint.rng
        if (settings := self._settings_at(self.step)) != self.model.settings:
            self.model.retune(settings)

    def _settings_at(self, step: int) -> Settings:
        settings = dict(self._first_settings)
        for event in self.events:
            if event.step <= step and isinstance(event.change, Retune):
                settings.update(event.change.settings)
        return settings

    def run_to(self, until: int) -> None:
        """Take the steps up to `until` at full speed, through the same generator that slow motion pauses in."""
        step = self.model.step
        for event in self.events:
            if self.step < event.step < until:
                self.run_to(event.step)
        if until > self.step:
            deque(chain.from_iterable(map(step, range(self.step, until))), maxlen=0)  # a loop that runs in C
            self._reach(until)

    def finish(self, phases: Iterator[Phase]) -> None:
        """Take the rest of a step that was begun with `phases`."""
        for _ in phases:
            pass
        self._reach(self.step + 1)

    def _reach(self, step: int) -> None:
        self.step = step
        for event in self.events:
            if event.step == step:
                self.apply(event.change)

    def phases(self) -> Iterator[Phase]:
        """Return the next step's phases. `finish` them or restore a checkpoint before doing anything else."""
        return self.model.step(self.step)

    def apply(self, change: Change) -> None:
        """Make a change to the model, without recording it."""
        match change:
            case Retune(settings):
                self.model.retune({**self.model.settings, **settings})
            case Assign(name, index, value):
                _assign(self.model.parameters, name, index, value)
            case Act(name, detail):
                self.model.act(name, detail)


def _assign(parameters: State, name: str, index: tuple[int, ...], value: Any) -> None:
    if name not in parameters:
        raise unknown(tr("parameter"), name, parameters)
    if any(place >= size for place, size in zip(index, parameters[name].shape, strict=False)):
        raise UserError(tr("“{name}” has no such entry now.", name=name))  # a network that grows has been rewound
    shape = parameters[name][index].shape
    try:
        values = np.array(value)
    except ValueError:
        values = np.array(None)
    if values.dtype.kind not in "iuf" or not np.all(np.abs(values) < HUGE):
        message = Phrase("“{name}” should hold finite numbers only, in rows of equal length (shape {shape}).")
        raise UserError(tr(message, name=name, shape=_shape(shape)))
    if len(shape) == 4 and values.squeeze().shape == tuple(size for size in shape if size > 1):
        values = values.reshape(shape)  # a lone kernel is typed as a plain matrix
    if values.shape != shape:
        message = Phrase("“{name}” should have shape {expected}, not {shape}.")
        raise UserError(tr(message, name=name, expected=_shape(shape), shape=_shape(values.shape)))
    parameters[name][index] = values


def _shape(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape)) or tr("one number")
