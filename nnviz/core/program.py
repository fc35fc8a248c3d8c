"""A network's rule as the text of a stand-alone NumPy program, and the rule's own value of each name in that text."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields
from itertools import count
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Rows
from nnviz.core.model import Model, Phase
from nnviz.core.picks import MEMBER, NO_PART, Part, Pick
from nnviz.core.settings import TARGET_ERROR, Settings
from nnviz.core.text import tr

M = TypeVar("M", bound=Model)
P = TypeVar("P", bound=Phase)
# The settings that a program expresses, each with the values that it can take, or with None for any.
Claims = Mapping[str, Collection[Any] | None]
DOUBLE_TOLERANCE, SINGLE_TOLERANCE = 1e-9, 1e-4


class Line(NamedTuple):
    """One formula, `target = code`, which a blank program leaves to the student. Spaces before the target indent it."""

    target: str
    code: str
    hint: str = ""


class Function(NamedTuple):
    """A function of the program. Plain text in its body is given in a blank program too."""

    name: str
    arguments: Sequence[str]
    about: str
    body: Sequence[str | Line]


class Constant(NamedTuple):
    name: str
    value: float
    about: str


class Place(NamedTuple):
    """Where nnviz shows one number: a phase of the step, from 0, and the clicks that bring up its formula."""

    phase: int
    picks: tuple[Pick, ...] = ()


Index = tuple[int, ...]
Locate = Callable[[Index], Place]
Picking = Part | Callable[[Index], Pick]  # a part that has the indices of a value, or the click for each index


class Observed(NamedTuple):
    """The rule's own value of a name in the program, with the shape and the sign that it has there."""

    name: str
    value: Array
    locate: Locate  # given an index of the value


@dataclass(frozen=True)
class Call:
    """One step of the rule, as the call that the program makes for it."""

    function: str
    arguments: Mapping[str, Any]  # in the order of the function's own
    quantities: Sequence[Observed]  # the function's temporaries, in the order of their computation
    returns: Sequence[Observed]  # a tuple of these, or the only one bare


class Step:
    """A step that the model has taken: a copy of each phase, and the weights before and after."""

    def __init__(self, number: int, before: Mapping[str, Array], memory: Any, phases: Iterator[Phase]) -> None:
        self.number, self.before, self.memory = number, before, memory
        self.phases = [_kept(phase) for phase in phases]

    def all(self, kind: type[P], **having: int) -> list[P]:
        """Return the phases of this kind whose fields have these values."""
        found = (phase for phase in self.phases if isinstance(phase, kind))
        return [phase for phase in found if all(getattr(phase, key) == value for key, value in having.items())]

    def one(self, kind: type[P], **having: int) -> P:
        return self.all(kind, **having)[0]

    def number_of(self, phase: Phase) -> int:
        return next(number for number, each in enumerate(self.phases) if each is phase)

    def observed(self, name: str, value: Any, phase: Phase, part: Picking = NO_PART, batch: bool = False) -> Observed:
        """Return a value that this phase computed. If it is of a `batch`, its first index is the sample's."""
        number = self.number_of(phase)

        def locate(index: Index) -> Place:
            member, at = ((Pick(MEMBER, index[:1]),), index[1:]) if batch else ((), index)
            if callable(part):
                return Place(number, (part(at), *member))
            return Place(number, (Pick(part, at), *member) if part and at else member)

        return Observed(name, np.array(value), locate)


def _kept(phase: Any) -> Phase:
    """Return a phase with copies of its arrays, which the rest of the step may overwrite."""
    kept = copy(phase)
    for field in fields(phase):
        if isinstance(value := getattr(phase, field.name), np.ndarray):
            setattr(kept, field.name, value.copy())
    return kept


class Program(ABC, Generic[M]):
    """The program of a model that stands at step 0. Its texts are in the current language.

    In the program, `train` calls `step` once for each step of the rule, and `score` once for each epoch.
    """

    claims: ClassVar[Claims] = {}  # any other setting must have its default
    metric = "loss"  # the key of `score` that the learning curve follows
    scores_rows = True  # its metrics are those of the training or the test rows

    def __init__(self, model: M, rules: Settings) -> None:
        self.model, self.rules = model, rules

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @property
    def tolerance(self) -> float:
        """How far rounding may move a number in one step, as a share of the largest in its array or of 1."""
        return SINGLE_TOLERANCE if self.settings.get("precision") == "single" else DOUBLE_TOLERANCE

    def obstacle(self) -> str | None:
        """Return what the program cannot express of this model, beyond the settings that it does not claim."""
        return None

    # The text

    @abstractmethod
    def weights(self) -> dict[str, Array]:
        """Return a copy of what the model has learnt so far, with the program's names, shapes and signs."""

    def result(self) -> dict[str, Array]:
        """Return the weights that `train` would return, were it to stop now."""
        return self.weights()

    def table(self, rows: Rows) -> dict[str, Array]:
        """Return the arrays that the program has for the training or the test rows. `score` takes them first."""
        return {"X": rows.inputs}

    def arrays(self) -> dict[str, Array]:
        """Return all of the program's data."""
        data = self.model.data
        test = self.table(data.test) if len(data.test) else {}
        return self.table(data.train) | {f"{name}_TEST": values for name, values in test.items()}

    def constants(self) -> list[Constant]:
        found = [Constant("EPOCHS", self.rules["epochs"], tr("the most epochs"))]
        if target := self.rules.get(TARGET_ERROR.key):
            found.append(Constant("TARGET_ERROR", target, tr("training stops below this error")))
        return found

    @abstractmethod
    def functions(self) -> list[Function]:
        """Return `step`, `score`, `train` and whatever they call."""

    @property
    def names(self) -> str:
        """The weights' names, between commas."""
        return ", ".join(self.weights())

    def learning_rate(self) -> Constant:
        return Constant("ETA", self.settings["learning_rate"], tr("Learning rate η"))

    def weight_update(self) -> Line:
        return Line("w", "w + delta_w", tr("Only now do the weights change: add its change to each."))

    def batch_size(self, size: int) -> Constant:
        return Constant("BATCH_SIZE", size, tr("rows in a batch"))

    def scoring(self, *body: str) -> Function:
        """Return the function `score` with this body."""
        arguments = [*self.table(self.model.data.train), *self.weights()]
        return Function("score", arguments, tr("Measure the network on some rows."), body)

    def training(
        self, epoch: Sequence[str], before: Sequence[str] = (), after: Sequence[str] = (), prefix: str = ""
    ) -> Function:
        """Return the function `train`, given the lines of an epoch, those before the first, and those after each.

        The weights that it scores and returns have this `prefix` before their names.
        """
        arguments = ", ".join([*self.table(self.model.data.train), *(prefix + name for name in self.weights())])
        measure = f'score({arguments})["{self.metric}"]'
        stop = ["if curve[-1] < TARGET_ERROR:", "    break"] if self.rules.get(TARGET_ERROR.key) else []
        loop = [*epoch, f"curve.append({measure})", *after, *stop]
        body = [
            f"{self.names} = initial_weights()",
            *(["rng = random_numbers()"] if any("rng" in line for line in loop) else []),
            *before,
            f"curve = [{measure}]",
            "for epoch in range(EPOCHS):",
            *(f"    {line}" for line in loop),
            f"return dict({', '.join(f'{name}={prefix}{name}' for name in self.weights())}), curve",
        ]
        about = tr("Return the trained weights, and the learning curve: a point for the start and for each epoch.")
        return Function("train", (), about, body)

    def stepping(self, *arguments: str) -> str:
        """Return the line that calls `step`, and takes the new weights from it."""
        return f"{self.names} = step({', '.join(arguments)})"

    def dealing(self, shuffle: bool, batched: bool = False) -> tuple[list[str], list[str]]:
        """Return the lines before the first epoch, and those that open a loop in which `k` is each row or batch."""
        shuffled = ["rng.shuffle(order)"] if shuffle else []
        if not batched:
            return ["order = np.arange(len(X))"], [*shuffled, "for k in order:"]
        loop = ["for start in range(0, len(X), BATCH_SIZE):", "    k = order[start : start + BATCH_SIZE]"]
        return ["order = np.arange(len(X))"], [*shuffled, *loop]

    # The rule's own numbers

    def memory(self) -> Any:
        """Return a copy of whatever `call` needs, beside the weights, of the model as a step begins."""
        return None

    @abstractmethod
    def call(self, step: Step) -> Call:
        """Return the call that stands for the step that the model has just taken."""

    def calls(self) -> Iterator[Call]:
        """Take the model through its steps without end, and yield the call for each."""
        for number in count():
            with np.errstate(all="ignore"):
                call = self.call(Step(number, self.weights(), self.memory(), self.model.step(number)))
            yield call
