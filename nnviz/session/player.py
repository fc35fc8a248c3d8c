"""The transport: moves a cursor, or a pair of them, at a chosen speed, and makes a frame when one is wanted."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from math import inf
from time import perf_counter
from typing import Any

from nnviz.core.picks import MEMBER, ROW, Pick
from nnviz.core.presenter import View
from nnviz.engine.record import Bookmark
from nnviz.engine.run import lasting
from nnviz.session import difference
from nnviz.session.cursor import Cursor, Stride
from nnviz.session.frame import Detail, Frame, OnFault, Position, SideBySide, frame_of
from nnviz.session.pacing import FRAME, Pacer, Throttle
from nnviz.session.pair import Pair, Playhead
from nnviz.session.shared_axes import scaled_like

FLAT_OUT = 100
SPEEDS = {"slow": 8, "medium": 75, "fast": FLAT_OUT}
_BY_PHASE = 25  # below this speed, playing shows every phase
_PANELS_PAUSE = 0.12  # seconds between turns of the panels and the curves, while a run races
_AT_ONCE = 0.08  # seconds of replaying that are done before any frame is shown
_TICK_EVERY = 0.12
_RACING_INTERVAL = 0.12  # steps that come faster than this are not animated


class Player:
    def __init__(self, playhead: Playhead, view: View, speed: int = SPEEDS["medium"]) -> None:
        self.playhead, self.view, self.speed = playhead, view, speed
        self._other_options: Mapping[str, Any] = {}  # on the figures of a pair's other run, if they are unlike
        self.playing = False
        self.played = 0.0  # seconds spent playing whole steps, at any speed; the workspace reads and clears it
        self._goal: int | None = None  # a stride too long to finish within one frame
        # A script that moves the cursor. Each turn returns the seconds until the next, or None after the last.
        self.task: Callable[[], float | None] | None = None
        self._task_pause = 0.0
        self._owed = 0.0  # steps, at a set speed
        self._animated = False  # a figure is animated while paused
        self._braking = False  # a pause from speed is answered with one more quick frame, and a full one follows it
        self._ticked = self._worked = -inf
        self._panels, self._metrics = Throttle(15, _PANELS_PAUSE), Throttle(15, _PANELS_PAUSE)
        self._pacer = Pacer()
        self._measured: dict[Cursor, dict[str, float]] = {}
        self._last: Frame | None = None
        self._explained: tuple[str, tuple[str, ...], float] = "", (), -inf  # the last formulas' stage, phases and time

    @property
    def pair(self) -> Pair | None:
        return self.playhead if isinstance(self.playhead, Pair) else None

    @property
    def cursor(self) -> Cursor:
        """The cursor of the run that is followed. Move the `playhead`, which may hold another."""
        return self.playhead.followed

    @property
    def busy(self) -> bool:
        return self.playing or self._goal is not None or self.task is not None

    @property
    def _racing(self) -> bool:
        if self.task:
            return self._task_pause < _RACING_INTERVAL
        return self._goal is not None or (self.playing and self._interval() < _RACING_INTERVAL)

    @property
    def _shown_racing(self) -> bool:
        return self._last is not None and self._last.racing and self._last.playing

    def play(self) -> None:
        self.playhead.allow_more_epochs()
        self.playing, self._owed, self._ticked = True, 1.0, perf_counter() - self._interval()
        self._moved()

    def pause(self) -> None:
        self.playing, self._goal, self.task = False, None, None

    def halt(self) -> None:
        """Stop after a failure, so that nothing more happens until the user asks for it."""
        self.pause()
        self._animated, self._braking, self._last = False, False, None

    def load(self, playhead: Playhead) -> None:
        """Pause, and move this cursor or pair from now on."""
        self.halt()
        self.playhead, self._other_options, self._measured = playhead, {}, {}
        self._pacer = Pacer()

    def follow(self, side: int) -> None:
        """Explain this run of the pair from now on, and count in its steps."""
        if self.pair and side != self.pair.side:
            self.view, self._other_options = self._other_view(self.pair), self.view.options
            self.pair.follow(side)
            self._goal = self._last = None

    def _other_view(self, pair: Pair) -> View:
        unlike = difference.MODEL in pair.keys or difference.DATA in pair.keys
        options = self._other_options if unlike else self.view.options
        return replace(self.view, picks=(), inspecting=False, options=options)

    def toggle(self) -> None:
        if self.busy:
            self._braking = self._shown_racing
            self.pause()
        else:
            self.play()

    def set_speed(self, speed: int) -> None:
        self.speed = speed

    def take_turn(self, task: Callable[[], float | None]) -> None:
        """Give a task a turn now, and more turns until it ends or the player is moved in any other way."""
        self.pause()
        self._ticked = perf_counter()
        if (pause := task()) is not None:
            self.task, self._task_pause = task, pause

    def _moved(self) -> None:
        self._braking, self.task = False, None
        self.view = replace(self.view, inspecting=False)

    def forward(self, stride: Stride) -> None:
        self.playing = False
        self._moved()
        if stride == "epoch":
            per_epoch = self.cursor.run.model.steps_per_epoch
            self._goal = ((self._goal or self.playhead.done) // per_epoch + 1) * per_epoch
        else:
            self._goal = None
            self.playhead.forward(stride)

    def back(self, stride: Stride) -> None:
        self.pause()
        self._moved()
        self.playhead.back(stride)

    def seek(self, step: int) -> None:
        self.pause()
        self._moved()
        self.playhead.seek(step)

    def rewind(self, step: int) -> None:
        """Seek. Where that takes long, show the nearest checkpoint at once, and then some moments on the way."""
        way = self.cursor.run.timeline.way_to(step, _AT_ONCE)
        self.seek(way.pop(0))

        def go_on() -> float | None:
            self.playhead.seek(way.pop(0))
            return 0.0 if way else None

        if way:  # after a pause, in which a drag may ask for another step
            self.task, self._task_pause, self._ticked = go_on, 2 * FRAME, perf_counter()

    def go_to(self, step: int, phase: int | None) -> None:
        """Go to where `step` steps are done, and then to a phase of the next."""
        self.seek(step)
        if phase is not None:
            if self.cursor.phase is None:
                self.playhead.forward("phase")
            self.playhead.go_to_phase(phase)

    def go_to_next_bookmark(self, direction: int) -> None:
        """Go to the nearest bookmark after this moment, or before it, if there is one."""
        run = self.cursor.run
        now = Bookmark(run.step, self.cursor.phase, "").moment
        if direction > 0:
            found = [each for each in run.timeline.bookmarks if each.moment > now]
        else:
            found = [each for each in reversed(run.timeline.bookmarks) if each.moment < now]
        if found:
            self.go_to(found[0].step, found[0].phase)

    def go_to_phase(self, index: int) -> None:
        self.pause()
        self._moved()
        self.playhead.go_to_phase(index)

    def pick(self, pick: Pick) -> None:
        if pick.part == ROW:
            self.pause()
            pick = Pick(MEMBER, (self.playhead.go_to_row(pick.at[0]) or 0,))
        picks = (pick, *(other for other in self.view.picks if other.part != pick.part))
        self.view = replace(self.view, picks=picks[:12], inspecting=pick.part != MEMBER)

    def _steps_a_second(self) -> float:
        """Return the pace: from two steps a second, through the run in twelve seconds at "medium", to in about one."""
        medium = min(max(self.playhead.final_step / 12, 4), 5000)
        above = self.speed - SPEEDS["medium"]
        if above > 0:
            return medium * 10 ** (above / 24)
        return medium * (medium / 2) ** (above / (SPEEDS["medium"] - _BY_PHASE))

    def _interval(self) -> float:
        if self.speed < _BY_PHASE:
            return 2 ** (1 - self.speed / 7)
        return 0.0 if self.speed == FLAT_OUT else max(1 / self._steps_a_second(), FRAME)

    def wait(self) -> float | None:
        """Return the seconds until `tick` has something to do, or None for never."""
        owes_full_frame = self._last is not None and self._last.hurried and not self._last.playing
        if self._goal is not None or owes_full_frame:
            return 0.0
        if self.task:
            return max(self._ticked + self._task_pause - perf_counter(), 0.0)
        if not (self.playing or self._animated):
            return None
        return max(self._ticked + (self._interval() if self.playing else _TICK_EVERY) - perf_counter(), 0.0)

    def tick(self, wanted: Callable[[], bool] = bool) -> None:
        """Train for one frame's time, or until the player is `wanted` for something else."""
        if self.task:
            self.take_turn(self.task)
            return
        now, playhead = perf_counter(), self.playhead
        elapsed, self._ticked = now - self._ticked, now
        if self.playing and self.speed >= _BY_PHASE:
            self.played += min(elapsed, 1)
        flat_out = self._interval() == 0 or self._goal is not None
        if flat_out and self._last and self._last.hurried and self._last.playing:
            self._pacer.shown_in(now - self._worked)
        length = self._pacer.training_time if flat_out else 0.6 * FRAME
        remaining = lasting(length)

        def time_left() -> float:
            return 0.0 if wanted() else remaining()

        if self._goal is not None:
            playhead.play(self._goal, time_left, rules=False)
            if playhead.done >= self._goal:
                self._goal = None
        elif not self.playing:
            self.view = replace(self.view, tick=self.view.tick + 1)
        elif self.speed < _BY_PHASE:
            playhead.forward("phase", rules=True)
        elif self.speed == FLAT_OUT:
            playhead.play(time_left=time_left, settle=False)
        else:
            owed = self._owed + min(elapsed, 2 * self._interval()) * self._steps_a_second()
            playhead.play(playhead.done + max(int(owed), 1), time_left)
            self._owed = owed % 1
        if playhead.stopped:
            self.pause()
        self._worked = min(perf_counter(), now + length)  # measuring afterwards is part of the frame

    def frame(self, full: bool = True, on_fault: OnFault = None) -> Frame:
        """Return the next frame. While racing, one that need not be `full` has as much detail as there is time for."""
        now = perf_counter()
        detail = self._detail(full, now)
        braking, self._braking = self._braking, False
        if detail == Detail.FULL or (detail == Detail.PANELS and self._metrics.due(now)):
            self._measure(now)
            if self.playhead.stopped:
                detail = Detail.FULL
        frame = frame_of(self.cursor, self.view, detail, self._measured.get(self.cursor), on_fault)
        if detail == Detail.FULL:
            self._explained = frame.position.stage, frame.position.titles, now
        elif not braking and self._formulas_are_stale(frame.position, now):
            return self.frame(True, on_fault)
        racing = frame.hurried or (self._racing and not self.playhead.stopped)
        frame = self._last = self._with_other(replace(frame, playing=self.busy, racing=racing), detail, on_fault)
        if detail >= Detail.PANELS:
            self._panels.spent(now, sum(side.panel_seconds for side in frame.sides))
            figures = (figure for side in frame.sides for figure in (side.network, *side.panels.values()))
            self._animated = any(figure.moving for figure in figures)
        return frame

    def _with_other(self, frame: Frame, detail: Detail, on_fault: OnFault) -> Frame:
        """Return the frame with that of a pair's other run, which is shown but not explained."""
        if (pair := self.pair) is None:
            return frame
        view, measured = self._other_view(pair), self._measured.get(pair.other)
        other = frame_of(pair.other, replace(view, panels=()), min(detail, Detail.PANELS), measured, on_fault)
        frame, other = scaled_like(frame, other), scaled_like(other, frame)
        a, b = pair.cursors
        beside = SideBySide(
            other=replace(other, playing=frame.playing, racing=frame.racing),
            side=pair.side,
            titles=difference.titles(a.run, b.run, pair.keys),
            difference=difference.in_words(a.run, b.run, pair.keys),
            waiting=(pair.waits(a), pair.waits(b)),
        )
        return replace(frame, pair=beside)

    def _detail(self, full: bool, now: float) -> Detail:
        if self._braking:
            return Detail.STAGE
        if full or not (self._racing and self._shown_racing):
            return Detail.FULL
        return Detail.PANELS if self._panels.due(now) else Detail.STAGE

    def _measure(self, now: float) -> None:
        self.playhead.settle()
        if all(cursor.diverged for cursor in self.playhead.cursors):
            self.pause()
        self._metrics.spent(now, perf_counter() - now)
        self._measured = {cursor: cursor.run.measured for cursor in self.playhead.cursors}

    def _formulas_are_stale(self, position: Position, now: float) -> bool:
        """Return whether the stage has moved on. One that keeps its phases is followed only once a second."""
        stage, titles, when = self._explained
        return position.stage != stage and (position.titles != titles or now - when > 1)
