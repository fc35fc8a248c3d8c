"""A model is parameters and one learning rule, written as a generator of phases."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.draws import DRAWS, GivenDraws
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase

State = dict[str, Array]
# The name under which each piece of state is saved, and the attribute that holds it. A dotted path reaches into
# a part of the model. The names are in users' files and must stay; the attributes can be renamed freely.
Memory = Mapping[str, str]


def held_by(attribute: str, memory: Memory) -> dict[str, str]:
    """Return the memory of a part of a model, as the model that keeps it in `attribute` lists it."""
    return {name: f"{attribute}.{path}" for name, path in memory.items()}


class Stop(StrEnum):
    """Why a run stopped. The words are in users' files and in the JSON."""

    EPOCHS = "epochs"
    TARGET_ERROR = "target_error"
    EARLY_STOPPING = "early_stopping"
    CONVERGED = "converged"
    DIVERGED = "diverged"
    INTERRUPTED = "interrupted"


class Phase:
    """A pause in a step. Subclasses are dataclasses that hold references to what was just computed."""

    __slots__ = ()
    housekeeping = False  # it comes after the rule's own work, and may change what that was done with

    @property
    def name(self) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", type(self).__name__).lower()


class Clusters(NamedTuple):
    """Where a map or a clustering puts some rows."""

    winners: Array  # each row's unit, or −1 for none
    distances: Array | None = None  # to that unit's prototype
    adjacent: Array | None = None  # on a map: whether the two nearest units are neighbours


class Model(ABC):
    """A network's parameters and its learning rule.

    The engine restores and replays a model freely, so a step may depend only on its number, the
    settings, `rng`, `parameters` and the attributes named in `memory`.
    """

    # State beside the parameters: arrays or numbers. A tuple of attributes saves each under its own name.
    memory: Memory = {}
    # Those of the memory that always hold the same numbers, in some order. Opening a saved run checks that they do.
    orders: tuple[str, ...] = ("row_order",)
    # The parameters and memory whose shapes may change. `is_consistent` answers for those shapes.
    resizable: tuple[str, ...] = ()
    # Curves are measured on at most this many rows, so that measuring stays cheaper than training.
    curve_rows = 1000
    # Whether `verdict` can end a run. Asking costs time, so only such models are asked.
    can_finish = False
    # Whether a step ends after its forward pass, so that no rule is applied.
    forward_only = False
    # A lone output at or above this means the second class.
    midpoint = 0.5
    # What `decision_function` returns, for a classifier that has one.
    decision_name: Phrase | None = None

    def __init__(self, data: Dataset, settings: Settings, rng: np.random.Generator) -> None:
        self.data = data
        self.settings = settings
        self.rng = rng
        self.steps_per_epoch = len(data.train)

    def remember(self, memory: Memory) -> None:
        """Add to the state that checkpoints and saved runs hold."""
        self.memory = {**self._paths, **memory}

    def use_given_draws(self) -> None:
        """Set up `draws`, through whose `replace` the rule passes its random numbers. The kind offers `DRAWS`."""
        self.draws = GivenDraws(self.settings[DRAWS.key])
        if self.draws.numbers:
            self.remember({"draws_used": "draws.used"})

    @property
    def _paths(self) -> Memory:
        return {path: path for path in self.memory} if isinstance(self.memory, tuple | list) else self.memory

    @property
    @abstractmethod
    def parameters(self) -> State:
        """The live arrays, under the names that files use. Writing into one changes the model."""

    @abstractmethod
    def step(self, number: int) -> Iterator[Phase]:
        """Take step `number`, from 0. The first phase changes no parameter; nothing follows the last."""

    @abstractmethod
    def predict(self, inputs: Array) -> Array:
        """Return a row of outputs for each row of scaled inputs, and change nothing."""

    @abstractmethod
    def score(self, rows: Rows) -> dict[str, float]:
        """Return the metrics on these rows, the error first, and change nothing."""

    def fitting(self, rows: Rows) -> Rows:
        """Return these training rows, less any set aside for validation."""
        return rows

    def measure(self, data: Dataset) -> dict[str, float]:
        """Return `scores` as plain numbers."""
        return {key: float(value) for key, value in self.scores(data).items()}

    def scores(self, data: Dataset) -> dict[str, Any]:
        """Return the metrics on the training and the test rows, each named after its rows."""
        parts = {"train": data.train, "test": data.test}
        return {
            f"{part}_{key}": value
            for part, rows in parts.items()
            if len(rows)
            for key, value in self.score(rows).items()
        }

    @property
    def measure_every(self) -> int:
        """Steps between points of the curves, and between checks of the stop rules."""
        return self.steps_per_epoch

    def error(self) -> float:
        """Return the mean error of a training sample, which `target_error` applies to."""
        return next(iter(self.score(self.data.train).values()), np.inf)

    def verdict(self) -> str | None:
        """Return `Stop.CONVERGED` or `Stop.EARLY_STOPPING`, or its word, once the rule has nothing left to do."""
        return None

    def instability(self) -> str | None:
        """Return why training diverged, where the model knows better than "the learning rate is too large"."""
        return None

    def classify(self, inputs: Array) -> Array:
        """Return the place of each row's class in `data.classes`."""
        return self.data.classify(self.predict(inputs), self.midpoint)

    def predict_rows(self, rows: Rows) -> Array:
        """Return the outputs for rows of the model's own data, which in a series follow the rows before them."""
        return self.predict(rows.inputs)

    def decision_function(self, inputs: Array) -> Array:
        """Return continuous scores, where the outputs are too coarse to rank rows by. See `decision_name`.

        There is a column for each class, or one column in which a value above 0 speaks for the second of two.
        """
        raise NotImplementedError

    def clusters(self, inputs: Array) -> Clusters | None:
        """Return each row's cluster, if the network forms any."""
        return None

    def answer(self, inputs: Array) -> dict[str, Array] | None:
        """Return named result columns for new rows. None leaves it to the task: a class, or the target's value."""
        return None

    def continuation(self, prompt: str) -> tuple[str, str]:
        """Return what a network that reads characters writes after a prompt, and any note on that prompt."""
        raise NotImplementedError

    def derive_from(self, given: Collection[str]) -> None:  # noqa: B027
        """Derive whatever follows from the parameters that were `given` before the first step."""

    def retune(self, settings: Settings) -> None:
        """Use changed `live` settings."""
        self.settings = settings

    def act(self, name: str, detail: Any) -> None:
        """Carry out an `Act` that one of the model's own figures declared."""
        raise LookupError(name)

    @property
    def cohort_size(self) -> int:
        """How many like this are worth training at once. Above 1, it has `stack` and `unstack`, and no `verdict`."""
        return 1

    def stack(self, members: Sequence[Self]) -> Self:
        """Return one model whose step is a step of every member, each on its own rows and with its own `rng`.

        The members have this model's settings and numbers of rows, and are all at the same step.
        The stack's `error` and `scores` give a value for each member.
        """
        raise NotImplementedError

    def unstack(self) -> None:
        """Bring the members of this stack up to date with what it has learnt."""
        raise NotImplementedError

    def state(self) -> State:
        """Return a copy of the parameters and the memory."""
        live = self.parameters | {name: attrgetter(path)(self) for name, path in self._paths.items()}
        return {name: np.array(value) for name, value in live.items()}

    def is_consistent(self) -> bool:
        """Return whether the counts, indices and sizes in the state agree. Opening a saved run asks."""
        return True

    def answer_as(self, other: Self) -> None:
        """Take another's state, so that a step's forward pass here gives the answers that the other predicts."""
        self.restore(other.state())

    def restore(self, state: State) -> None:
        """Write in place, which keeps views valid. A model that grows resizes itself, then calls this."""
        for name, values in self.parameters.items():
            values[...] = state[name]
        for name, path in self._paths.items():
            part, _, attribute = path.rpartition(".")
            owner = attrgetter(part)(self) if part else self
            now, saved = getattr(owner, attribute), state[name]
            if not isinstance(now, np.ndarray):
                setattr(owner, attribute, saved.item())
            elif now.shape == saved.shape:
                now[...] = saved
            else:
                setattr(owner, attribute, saved.copy())
