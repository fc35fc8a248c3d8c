"""A lesson page's script: the beats that Page Down plays, as they are written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from nnviz.core.edits import Act, Assign
from nnviz.core.errors import UserError, unknown
from nnviz.core.picks import Part, Pick
from nnviz.core.text import tr
from nnviz.engine.experiment import PATHS, SEED, Experiment
from nnviz.session.difference import flat_changes, value_in_words
from nnviz.session.frame import SIDES
from nnviz.session.moments import Moment

_KEYS: dict[str, Any] = {
    "panel": str,
    "stage": str,
    "chart": str,
    "formulas": bool,
    "follow": str,
    "reset": bool,
    "set": dict,
    "parameters": dict,
    "edits": list,
    "look": dict,
    "press": str,
    "until": str,
    "step": int | str,
    "pick": str,
    "times": int,
    "seconds": int | float,
    "reveal": bool,
    "ask": int,
    "answer": int,
    "claims": list,
}
_RANGES = {"step": (1, 1000), "times": (1, 1000), "seconds": (0, 600), "ask": (1, 1000), "answer": (1, 1000)}


def check_keys(table: Mapping[str, Any], texts: tuple[str, ...], values: Mapping[str, Any]) -> None:
    """Refuse a key of a lesson that is not among `texts` or `values`, or whose value is not of the type given."""
    for key, value in table.items():
        if key not in (*texts, *values):
            raise unknown(tr("key"), key, (*texts, *values))
        if key in values and not isinstance(value, values[key]):
            raise UserError(
                tr("“{key}” in this lesson has the wrong kind of value: {value}", key=key, value=repr(value)[:40])
            )


def check_look(look: Mapping[str, Any]) -> None:
    check_keys(look, (), dict.fromkeys(look, str | int | float))


def _changes(table: Mapping[str, Any]) -> dict[str, Any]:
    """Read a beat's settings. They name no file, since the user is asked only about those of the experiments."""
    changes = flat_changes(table)
    if any(f"data.{key}" in changes for key in PATHS):
        raise UserError(tr("A beat cannot name a file. Give the page an experiment that reads it."))
    return changes


def _pick(text: str) -> Pick:
    """Read a part and a place in it, which is counted from 1 as on the screen."""
    match = re.fullmatch(r"([a-zA-Z_]+?)(?:_(\d{1,4}))?((?: +[1-9]\d{0,8})+)", text.strip())
    if not match:
        raise UserError(tr("“pick” should be a part and its number, such as “unit_1 2” or “weights_2 3 1”."))
    part = Part(match[1], int(match[2]) if match[2] else None)
    return Pick(part, tuple(int(number) - 1 for number in match[3].split()))


def _edits(given: list[Any]) -> tuple[Assign | Act, ...]:
    """Read weights that are set one by one, and what is done on a figure."""
    edits: list[Assign | Act] = []
    for edit in given:
        match edit:
            case {"parameter": str(name), "at": list(at), "value": value} if all(type(k) is int and k > 0 for k in at):
                edits.append(Assign(name, tuple(place - 1 for place in at), value))
            case {"action": str(name)}:
                edits.append(Act(name, edit.get("detail")))
            case _:
                raise UserError(tr("An edit needs “parameter”, “at” and “value”, or else “action”."))
    return tuple(edits)


@dataclass(frozen=True, eq=False)
class Beat:
    """What one press does, in the order of these fields."""

    panel: str | None = None
    stage: str | None = None
    chart: str | None = None
    formulas: bool | None = None  # whether a page that folds them shows them; if None, stepping and picking do
    follow: str = ""  # which of two runs side by side
    set: Mapping[str, Any] = field(default_factory=dict)
    reset: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)
    edits: tuple[Assign | Act, ...] = ()
    look: Mapping[str, Any] = field(default_factory=dict)
    press: str = ""
    until: Moment | None = None
    step: int | str = 0  # so many phases, or up to the one of this name
    pick: Pick | None = None
    times: int = 1  # that `press`, `until` and `step` are done
    seconds: float = 5  # that `until` takes, if the computer is quick enough
    reveal: bool = False
    ask: int = 0  # the question that is shown, counted from 1
    answer: int = 0  # the question whose answer is shown, counted from 1
    claims: tuple[Mapping[str, Any], ...] = ()

    @classmethod
    def read(cls, given: Any) -> Self:
        """Read a table; or a text, which is "reveal" or a moment to run until."""
        if not isinstance(given, dict):
            given = {"reveal": True} if given == "reveal" else {"until": given}
        check_keys(given, (), _KEYS)
        check_look(given.get("look", {}))
        for key, (low, high) in _RANGES.items():
            if isinstance(value := given.get(key), int | float) and not low <= value <= high:
                raise UserError(tr("“{key}” should be from {low} to {high}.", key=key, low=low, high=high))
        if given.get("follow", SIDES[0]) not in SIDES:
            raise unknown(tr("run"), given["follow"], SIDES)
        readers: dict[str, Any] = {
            "set": _changes,
            "until": Moment.read,
            "pick": _pick,
            "edits": _edits,
            "claims": tuple,
        }
        return cls(**{key: readers[key](value) if key in readers else value for key, value in given.items()})


@dataclass(frozen=True, eq=False)
class Script:
    """A page's beats, and all that leads up to them from the start of its experiment."""

    experiment: Experiment
    before: tuple[Beat, ...]  # of the earlier pages whose run this one carries on
    opening: Beat  # done at once, as the page opens
    beats: tuple[Beat, ...]
    versus: Mapping[str, Any] = field(default_factory=dict)  # the changes of a second run, side by side

    def up_to(self, count: int) -> tuple[Beat, ...]:
        """Return everything that has been done once `count` of the page's beats have been played."""
        return *self.before, self.opening, *self.beats[:count]


@dataclass(frozen=True, eq=False)
class Cue:
    """Where a script stands, and so what is shown around the run."""

    script: Script
    number: int  # of the latest beat, counted from 1; 0 is the opening
    finished: bool
    fault: str = ""  # why the beat could not be done as it is written

    def shown(self, key: str) -> str:
        """Return the "panel", "stage" or "chart" that was named last. An empty name is the network's own choice."""
        names = (getattr(beat, key) for beat in reversed(self.script.up_to(self.number)))
        return next((name for name in names if name is not None), "")

    @property
    def calculating(self) -> bool:
        """Return whether a beat has asked for the formulas since the page opened or the network last ran."""
        for beat in reversed(self.script.beats[: self.number]):
            if beat.formulas is not None:
                return beat.formulas
            if beat.step or beat.pick or beat.until:
                return bool(beat.step or beat.pick)
        return False

    @property
    def changes(self) -> str:
        """Return in words the settings that the page's beats have changed so far, since their form is out of sight."""
        values = {key: value for beat in self.script.beats[: self.number] for key, value in beat.set.items()}
        words = []
        for setting in (*self.script.experiment.kind.settings, SEED):
            if (value := setting.accept(values.get(setting.key))) is not None:
                words.append(tr("{setting}: {value}", setting=setting.label, value=value_in_words(setting, value)))
        return " · ".join(words)

    @property
    def _played(self) -> tuple[Beat, ...]:
        beats = self.script.opening, *self.script.beats[: self.number]
        return beats if self.finished else beats[:-1]

    @property
    def revealed(self) -> bool:
        return any(beat.reveal for beat in self._played)

    @property
    def question(self) -> int:
        """Return the number of the question that the latest beat asks or answers, or 0."""
        latest = self.script.up_to(self.number)[-1]
        return latest.answer or latest.ask

    @property
    def answered(self) -> frozenset[int]:
        return frozenset(beat.answer for beat in self._played if beat.answer)
