"""How a model's phases are worded and drawn, kept apart from its rule."""

from abc import ABC
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from functools import partial
from math import prod
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset, Rows
from nnviz.core.figures import Chooser, Figure, Matrix, Quantity, Scale, Stack
from nnviz.core.formula import Formula
from nnviz.core.markup import Symbol
from nnviz.core.model import Model, Phase, State
from nnviz.core.notation import DEFAULT_NOTATION, NOTATIONS, Notation
from nnviz.core.picks import MEMBER, Part, Pick

M = TypeVar("M", bound=Model)
T = TypeVar("T")
NETWORK = "network"  # names the wiring diagram where a panel could be named
Subjects = Iterable[tuple[Pick, ...]]
_shortened: ContextVar[list[int] | None] = ContextVar("shortened", default=None)


@dataclass(frozen=True)
class View:
    """What the user is looking at. None of it affects training."""

    notation: str = DEFAULT_NOTATION  # a key of NOTATIONS
    decimals: int = 4
    picks: tuple[Pick, ...] = ()  # the latest first
    inspecting: bool = False  # explain the latest pick, even if another phase of the step computes it
    panels: tuple[str, ...] = ()
    stage: str = NETWORK  # the panel in the centre of the window; "" is the kind's own
    options: Mapping[str, Any] = field(default_factory=dict)
    tick: int = 0
    quiz: bool = False
    code: bool = False  # the Algorithm tab is open


@dataclass(frozen=True)
class Explanation:
    formulas: tuple[Formula, ...]
    sentence: str


class Panel(NamedTuple):
    title: str
    draw: Callable[[], Figure]


class Concern(IntEnum):
    """What a phase has to do with a picked unit or weight."""

    NONE = 0
    USES = 1
    COMPUTES = 2

    @classmethod
    def of(cls, pick: Pick, own: Iterable[str], used: Iterable[str]) -> "Concern":
        """Return the concern of a phase that computes the parts `own` from the parts `used`."""
        if pick.part in own:
            return cls.COMPUTES
        return cls.USES if pick.part in used else cls.NONE


@dataclass(frozen=True)
class PhaseInfo:
    """One row of a presenter's table of phases."""

    title: str  # a word or two
    explain: Callable[[Any], Explanation]  # given the phase, for the picked unit or weight or else a telling one
    _: KW_ONLY
    computes: Collection[Part] = ()  # a click on one of these parts leads to this phase
    uses: Collection[Part] = ()  # a click on one of these stays in it
    subjects: Subjects = ((),)  # the clicks that a worked solution goes through; see `each`


@dataclass
class Presenter(ABC, Generic[M]):
    """Words and draws a model that is paused in a step. It reads the model and never changes it."""

    model: M
    step: int
    phases: Sequence[Phase]  # of this step so far
    before: State  # the model as the step began
    view: View
    sample: Dataset  # the rows that the curves are measured on; few enough to use in every frame
    scratch: dict[Hashable, Any]  # lasts as long as the run
    # Where the run has stopped on this phase, a key for that state. There is then time to look at all the rows.
    stop: Hashable = field(default=None, kw_only=True)
    # Gives rows of (step, value) for each metric. After a rewind, they run on past this step.
    curves: Callable[[], Mapping[str, Array]] = field(default=dict, kw_only=True)

    def describe(self, phase: Phase) -> PhaseInfo:
        """Return the phase's row in this network's table of phases.

        It is also asked of phases that the step has yet to reach, so it reads none of their arrays.
        """
        return PhaseInfo(phase.name.replace("_", " ").capitalize(), lambda _: Explanation((), ""))

    def title(self, phase: Phase) -> str:
        return self.describe(phase).title

    def explain(self) -> Explanation:
        """Return the formulas and the sentence of the current phase."""
        return self.describe(self.phase).explain(self.phase)

    def concern(self, phase: Phase, pick: Pick) -> Concern:
        """Return what a phase has to do with a click, which decides the phase that answers it."""
        info = self.describe(phase)
        return Concern.of(pick, info.computes, info.uses)

    def subjects(self) -> Subjects:
        """Return each set of clicks that a worked solution explains in the current phase."""
        return self.describe(self.phase).subjects

    def results(self) -> Mapping[str, Array | str]:
        """Return the hand-sized vectors, matrices or words that the current phase has arrived at, by title.

        A worked solution prints them after the phase's lines. Those of any phase but the first end its answer too.
        """
        return {}

    def network(self) -> Figure:
        """Return the wiring diagram."""
        return Stack(tuple((name, self.matrix(name)) for name in self.model.parameters))

    def panels(self) -> dict[str, Panel]:
        """Return the state panels on offer, the most telling first."""
        return {name: Panel(name, partial(self.matrix, name)) for name in self.model.parameters}

    def matrix(self, name: str) -> Matrix:
        """Return a parameter as a table. A vector is a column, and further axes run on along a row."""
        values = self.model.parameters[name]
        cells = values.reshape(len(values) if values.ndim else 1, -1).copy()

        def symbol(*at: int) -> Symbol:
            return Symbol(name, *(index + 1 for index in at[: values.ndim]))

        quantity = Quantity(symbol, cells, part=Part(name), parameter=name if values.ndim == 2 else "")
        return Matrix(quantity, Scale.signed(cells), "", "")

    def batch(self) -> Sequence[int]:
        """Return the training rows in this step. Where there are several, `member` is the one explained."""
        return ()

    def spare_row(self, row: Rows) -> int | None:
        """Where steps present no rows: return a training row that this one can replace, with no answer changed."""
        return None

    def answer_view(self, row: int) -> View:
        """Where steps present no rows: return the clicks and choices that explain the answer for a training row."""
        return View()

    def stage(self) -> str:
        """Return the name of the current stage, for a model that trains in stages."""
        return ""

    @property
    def phase(self) -> Phase:
        return self.phases[-1]

    @property
    def notation(self) -> Notation:
        return NOTATIONS[self.view.notation]

    @property
    def data(self) -> Dataset:
        return self.model.data

    @property
    def member(self) -> int:
        return self.picked(MEMBER, max(len(self.batch()), 1))[0]

    def passed(self, kind: type[T]) -> T | None:
        """Return the latest phase of this kind in the step so far."""
        return next((phase for phase in reversed(self.phases) if isinstance(phase, kind)), None)

    def earlier(self, kind: type[T]) -> T:
        """Return the latest phase of this kind, which the step must have reached."""
        phase = self.passed(kind)
        assert phase is not None
        return phase

    def latest(self, *parts: Part) -> Pick | None:
        """Return the latest click on any of these parts."""
        for pick in self.view.picks:
            if pick.part in parts:
                return Pick(parts[parts.index(pick.part)], pick.at)
        return None

    def picked(self, part: Part, *shape: int, default: tuple[int, ...] = ()) -> tuple[int, ...]:
        """Return where `part` was last clicked, if within `shape`; else the default, or the first place."""
        pick = self.latest(part)
        if pick and len(pick.at) >= len(shape) and all(i < n for i, n in zip(pick.at, shape, strict=False)):
            return pick.at[: len(shape)]
        return default or (0,) * len(shape)

    def chooser(self, key: str, label: str, options: Mapping[Any, str], default: Any = None) -> Chooser:
        current = self.view.options.get(key, default)
        return Chooser(key, label, options, current if current in options else next(iter(options)))

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return a value that depends on the data alone, made once. Keep text out: the language can change."""
        if key not in self.scratch:
            self.scratch[key] = make()
        return self.scratch[key]


def listed(count: int, most: int = 64) -> range:
    """Return the places that a worked solution shows: all of a hand-sized count, a few spread over a large one."""
    if count <= most:
        return range(count)
    if (counts := _shortened.get()) is not None:
        counts.append(count)
    return range(0, count, -(-count // 4))


@contextmanager
def shortened_lists() -> Iterator[list[int]]:
    """Collect the counts of which `listed` gives only a few places, so that a worked solution can say so."""
    counts: list[int] = []
    token = _shortened.set(counts)
    try:
        yield counts
    finally:
        _shortened.reset(token)


def listed_places(shape: tuple[int, ...], most: int = 64) -> list[tuple[int, ...]]:
    """Return the entries of an array that a worked solution shows."""
    return [tuple(map(int, np.unravel_index(place, shape))) for place in listed(prod(shape), most)]


def each(part: Part, *shape: int, most: int = 64) -> Subjects:
    """Yield a click on each place of a part that a worked solution shows."""
    for place in listed_places(shape, most):
        yield (Pick(part, place),)


def listed_entries(parameters: Mapping[str, Array], most: int = 64) -> list[Pick]:
    """Return the entries of several parameters that a worked solution shows, as picks."""
    return [Pick(Part(name), at) for name, values in parameters.items() for at in listed_places(values.shape, most)]
