"""The transport: moves a cursor at a chosen speed, and makes a frame when one is wanted."""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from time import perf_counter
from typing import Literal

from nnviz.core.edits import Retune
from nnviz.core.picks import MEMBER, ROW, Pick
from nnviz.core.presenter import View
from nnviz.engine.run import lasting
from nnviz.session.cursor import Cursor, Stride
from nnviz.session.frame import Frame, OnFault, frame_of
from nnviz.session.pacing import FRAME, Holding, Ration

FLAT_OUT = 100
SPEEDS = {"slow": 8, "medium": 75, "fast": FLAT_OUT}
_BY_PHASE = 25  # below this speed, playing shows every phase
_LEAST_SLICE = 0.012  # seconds
_TICK_EVERY = 0.12


class Player:
    def __init__(self, cursor: Cursor, view: View, speed: int = SPEEDS["medium"]) -> None:
        self.cursor, self.view, self.speed = cursor, view, speed
        self.playing = False
        self.played = 0.0  # seconds spent playing whole steps, at any speed; the desk reads and clears it
        self._goal: int | None = None  # a stride too long to finish within one frame
        self._owed = 0.0  # steps, at a set speed
        self._moving = False  # a figure is animated while paused
        # A pause from speed is answered with one more quick frame, and the detailed one follows it.
        self._gear: Literal["slow", "racing", "braking", "braked"] = "slow"
        self._ticked = self._worked = -inf
        # While racing, panels take turns with the curves.
        self._panels, self._metrics, self._picture = Ration(10, pause=1.6 * FRAME), Ration(15), Holding()
        self._recent = dict[str, float]()  # the metrics, as last measured
        self._last: Frame | None = None
        self._explained: tuple[str, tuple[str, ...], float] = "", (), -inf  # the last formulas' stage, phases and time

    @property
    def busy(self) -> bool:
        return self.playing or self._goal is not None

    def play(self) -> None:
        run = self.cursor.run
        if run.step >= run.rules["epochs"] * run.model.steps_per_epoch and run.epochs < 5e8:
            run.apply(Retune({"epochs": max(2 * run.epochs, 1)}))  # Play at the end means "more"
        self.playing, self._owed, self._ticked = True, 1.0, perf_counter() - self._interval()
        self._moved()

    def pause(self) -> None:
        self.playing, self._goal = False, None

    def take_up(self, cursor: Cursor) -> None:
        self.pause()
        self.cursor, self._gear = cursor, "slow"

    def _settle(self) -> None:
        self.cursor.settle()
        if self.cursor.run.stopped == "diverged":
            self.pause()

    def halt(self) -> None:
        """After a failure: nothing more happens until the user asks for it."""
        self.pause()
        self._moving, self._gear = False, "slow"

    def toggle(self) -> None:
        if self._gear == "racing" and self.busy:
            self._gear = "braking"
        self.pause() if self.busy else self.play()

    def _moved(self) -> None:
        if self._gear == "braking":
            self._gear = "slow"
        self.view = replace(self.view, inspecting=False)

    def forward(self, stride: Stride) -> None:
        self.playing = False
        self._moved()
        if stride == "epoch":
            per_epoch = self.cursor.run.model.steps_per_epoch
            self._goal = ((self._goal or self.cursor.run.step) // per_epoch + 1) * per_epoch
        else:
            self._goal = None
            self.cursor.forward(stride)

    def back(self, stride: Stride) -> None:
        self.pause()
        self._moved()
        self.cursor.back(stride)

    def seek(self, step: int) -> None:
        self.pause()
        self._moved()
        self.cursor.seek(step)

    def go_to_phase(self, index: int) -> None:
        self.pause()
        self._moved()
        self.cursor.go_to_phase(index)

    def pick(self, pick: Pick) -> None:
        if pick.part == ROW:
            self.pause()
            pick = Pick(MEMBER, (self.cursor.go_to_row(pick.at[0]) or 0,))
        picks = (pick, *(other for other in self.view.picks if other.part != pick.part))
        self.view = replace(self.view, picks=picks[:12], inspecting=pick.part != MEMBER)

    def _steps_a_second(self) -> float:
        """From two a second, through the whole run in twelve seconds at "medium", to about one."""
        run = self.cursor.run
        medium = min(max(run.rules["epochs"] * run.model.steps_per_epoch / 12, 4), 5000)
        above = self.speed - SPEEDS["medium"]
        return medium * (10 ** (above / 24) if above > 0 else (medium / 2) ** (above / (SPEEDS["medium"] - _BY_PHASE)))

    def _interval(self) -> float:
        if self.speed < _BY_PHASE:
            return 2 ** (1 - self.speed / 7)
        return 0.0 if self.speed == FLAT_OUT else max(1 / self._steps_a_second(), FRAME)

    def wait(self) -> float | None:
        """Seconds until `tick` has something to do; None for never."""
        if self._goal is not None or self._gear == "braked":
            return 0.0
        if not (self.playing or self._moving):
            return None
        return max(self._ticked + (self._interval() if self.playing else _TICK_EVERY) - perf_counter(), 0.0)

    def tick(self, wanted: Callable[[], bool] = bool) -> None:
        """Training gives way as soon as the player is `wanted` for something else."""
        now, cursor = perf_counter(), self.cursor
        elapsed, self._ticked = now - self._ticked, now
        if self.playing and self.speed >= _BY_PHASE:
            self.played += min(elapsed, 1)
        # Train for what the next frame will leave of a frame's time.
        flat_out = self._interval() == 0 or self._goal is not None
        spent = self._picture.plan(now - self._worked) if flat_out else 0.4 * FRAME
        length = min(max(FRAME - spent, _LEAST_SLICE), 0.8 * FRAME)
        remaining = lasting(length)

        def time_left() -> float:
            return 0.0 if wanted() else remaining()

        if self._goal is not None:
            cursor.play(self._goal, time_left, rules=False)
            if cursor.run.step >= self._goal:
                self._goal = None
        elif not self.playing:
            self.view = replace(self.view, tick=self.view.tick + 1)
        elif self.speed < _BY_PHASE:
            cursor.forward("phase", rules=True)
        elif self.speed == FLAT_OUT:
            cursor.play(time_left=time_left, settle=False)
        else:
            owed = self._owed + min(elapsed, 2 * self._interval()) * self._steps_a_second()
            cursor.play(cursor.run.step + max(int(owed), 1), time_left)
            self._owed = owed % 1
        if cursor.run.stopped:
            self.pause()
        self._worked = min(perf_counter(), now + length)  # measuring afterwards is part of the frame

    def _held_over(self, last: Frame) -> Frame:
        run, now = self.cursor.run, self._recent
        place = replace(last, step=self.cursor.step, done=run.step, reached=run.reached)
        return replace(place, panels={}, measured=now, metrics=now, curves=run.curves_to(now))

    def _formulas_are_stale(self, frame: Frame, now: float) -> bool:
        """Return whether the stage has moved on. One that keeps its phases is followed only once a second."""
        stage, titles, when = self._explained
        return frame.stage != stage and (frame.titles != titles or now - when > 1)

    def frame(self, full: bool = True, on_fault: OnFault = None) -> Frame:
        """One that need not be `full` leaves out, while racing, whatever training does not change."""
        now = perf_counter()
        racing = self._goal is not None or (self.playing and self._interval() < 0.12)
        braking = self._gear == "braking" and not racing
        hurried = braking or (racing and self._gear == "racing" and not full)
        skip = braking or (hurried and not self._panels.due(now))
        stale = braking or (hurried and not self._metrics.due(now))
        if not stale:
            self._settle()
            self._metrics.spent(now, perf_counter() - now)
            self._recent = self.cursor.run.measured
            if self.cursor.run.stopped:
                racing = hurried = skip = False
        if self._last and self._picture.holds(hurried and not braking and self._last.hurried):
            return self._held_over(self._last)
        self._gear = "braked" if braking else "racing" if racing else "slow"
        frame = frame_of(self.cursor, self.view, hurried, self._recent if stale else None, on_fault, not skip)
        if not hurried:
            self._explained = frame.stage, frame.titles, now
        elif not braking and self._formulas_are_stale(frame, now):
            return self.frame(True, on_fault)
        if not skip:
            self._panels.spent(now, frame.panel_seconds)
            self._moving = any(figure.moving for figure in (frame.network, *frame.panels.values()))
        self._last = replace(frame, playing=self.busy, racing=racing or braking)
        return self._last
