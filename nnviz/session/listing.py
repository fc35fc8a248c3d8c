"""The source that a step runs through and the lines behind each phase, found by tracing the cursor's twin."""

import inspect
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from textwrap import dedent
from tokenize import TokenError
from types import CodeType, FrameType, GeneratorType
from typing import Any

from nnviz.core.model import Phase
from nnviz.engine.stepper import Stepper
from nnviz.session.cursor import Cursor

MOST_CALLED, LONGEST_CALLED = 4, 24  # functions shown under the rule, and lines in one
_PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True)
class Excerpt:
    """The source of one function, and the lines of it that ran."""

    name: str
    file: str
    first: int  # the number of its first line
    lines: tuple[str, ...]  # none, if its source cannot be read
    lit: frozenset[int]  # the numbers of those that ran in this phase
    paused: int | None  # the line that yielded this phase


@dataclass(frozen=True)
class Listing:
    """The source behind one phase of a step."""

    model: str
    phases: tuple[str, ...]  # the names of all the step's phases
    index: int
    rule: tuple[Excerpt, ...]  # the same functions all through a step, the outermost first
    called: tuple[Excerpt, ...]  # by the lit lines

    @property
    def phase(self) -> str:
        return self.phases[self.index]


@dataclass(eq=False)
class _Call:
    code: CodeType
    caller: "_Call | None"
    distance: int  # in calls, from the nearest generator
    resumed: int = 0  # the line that it is carrying on from
    ran: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # lines, by phase


class _Trace:
    """The calls and lines of one step, phase by phase.

    A function is part of the rule if a phase came out of it, or if it returned a generator that is.
    """

    def __init__(self, twin: Stepper) -> None:
        self.phases: list[Phase] = []
        self.pauses: list[list[tuple[_Call, int]]] = []  # for each phase, the innermost yield, if there is one
        self._calls: dict[FrameType, _Call] = {}
        self._yields: list[tuple[_Call, int, Phase]] = []
        self._makers: list[tuple[_Call, FrameType]] = []
        self._rule: set[_Call] = set()
        self._step = getattr(twin.model.step, "__code__", None)
        before = sys.gettrace()
        sys.settrace(self._enter)  # on this thread alone
        try:
            for phase in twin.phases():
                self._end_phase(phase)
        finally:
            sys.settrace(before)
        self._rule.update(call for call, frame in self._makers if self._calls.get(frame) in self._rule)
        self.rule = [call for call in self._calls.values() if call in self._rule]
        self.called = [call for call in self._calls.values() if call.caller in self._rule and call not in self._rule]
        self.names = tuple(phase.name for phase in self.phases)

    def _enter(self, frame: FrameType, event: str, value: Any) -> Any:
        code = frame.f_code
        if code.co_name.startswith("<"):  # a comprehension is part of the line that holds it
            return None
        if frame not in self._calls:
            above = frame.f_back
            while above and above.f_code.co_name.startswith("<"):
                above = above.f_back
            caller = self._calls.get(above) if above else None
            if code is self._step or code.co_flags & inspect.CO_GENERATOR:
                self._calls[frame] = _Call(code, caller, 0)
            elif caller and caller.distance < 2:
                self._calls[frame] = _Call(code, caller, caller.distance + 1)
            else:
                return None
        self._calls[frame].resumed = frame.f_lineno if self._calls[frame].ran else 0
        return self._follow

    def _follow(self, frame: FrameType, event: str, value: Any) -> Any:
        call, line = self._calls[frame], frame.f_lineno
        if event == "line" and line != call.resumed:
            call.resumed = 0
            call.ran[len(self.phases)].add(line)
        elif event == "return" and isinstance(value, Phase) and frame.f_code.co_flags & inspect.CO_GENERATOR:
            self._yields.append((call, line, value))
        elif event == "return" and isinstance(value, GeneratorType) and value.gi_frame:
            self._makers.append((call, value.gi_frame))
        return self._follow

    def _end_phase(self, phase: Phase) -> None:
        chain = [(call, line) for call, line, value in self._yields if value is phase]
        for call, line in chain:
            call.ran[len(self.phases)].add(line)
            self._rule.add(call)
        if not chain:  # `step` returned some other iterator
            first = next(iter(self._calls.values()), None)
            self._rule.update([first] if first else [])
        self.pauses.append(chain[:1])
        self.phases.append(phase)
        self._yields.clear()


@lru_cache(maxsize=256)
def _source(code: CodeType, file: str) -> tuple[str, ...]:
    """Return a function's lines. Equal code may lie in different files, so `file` is part of the cache's key."""
    try:
        lines, first = inspect.getsourcelines(code)
    except (OSError, SyntaxError, TokenError):
        return ()
    last = max(line or 0 for *_, line in code.co_lines())
    if first != code.co_firstlineno or last >= first + len(lines) or f"def {code.co_name}" not in "".join(lines):
        return ()  # the file has changed since it was imported
    return tuple(dedent("".join(lines).expandtabs(4)).rstrip().split("\n"))


def _lit_lines(code: CodeType, ran: set[int]) -> frozenset[int]:
    """Return the lines that ran, less the head of a loop that only found itself finished."""
    source = dict(enumerate(_source(code, code.co_filename), code.co_firstlineno))

    def indent(number: int) -> int:
        return len(source[number]) - len(source[number].lstrip())

    def is_spent(head: int) -> bool:
        if not re.fullmatch(r" *for .*:", source.get(head, "")):
            return False
        below = (number for number in source if number > head and source[number].strip())
        body = set(takewhile(lambda number: indent(number) > indent(head), below))
        return not body & ran

    return frozenset(number for number in ran if not is_spent(number))


def _excerpts(calls: list[_Call], trace: _Trace, index: int) -> list[Excerpt]:
    """Return an excerpt for each function, however often it was called."""
    lit: dict[CodeType, set[int]] = {}
    for call in calls:
        lit.setdefault(call.code, set()).update(call.ran.get(index, ()))
    paused = {call.code: line for call, line in trace.pauses[index]}
    return [
        Excerpt(
            code.co_qualname,
            _file_name(Path(code.co_filename)),
            code.co_firstlineno,
            _source(code, code.co_filename),
            _lit_lines(code, lines),
            paused.get(code),
        )
        for code, lines in lit.items()
    ]


def _file_name(path: Path) -> str:
    return path.relative_to(_PACKAGE.parent).as_posix() if path.is_relative_to(_PACKAGE) else path.name


def listing_of(cursor: Cursor) -> Listing:
    """Return the listing of the showing phase. Any earlier presenter is then no longer valid."""
    index = cursor.index
    trace = cursor.replayed(_Trace)
    folders = {Path(call.code.co_filename).parent for call in trace.rule}

    def is_ours(path: Path) -> bool:
        return path.is_relative_to(_PACKAGE) or path.parent in folders

    calls = [call for call in trace.called if index in call.ran and is_ours(Path(call.code.co_filename))]
    called = [each for each in _excerpts(calls, trace, index) if 0 < len(each.lines) <= LONGEST_CALLED]
    rule = _excerpts(trace.rule, trace, index)
    return Listing(cursor.run.experiment.model, trace.names, index, tuple(rule), tuple(called[:MOST_CALLED]))
