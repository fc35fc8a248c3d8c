"""Plays a page's script on the workspace.

What a beat leaves on the screen depends on the script alone: each starts from where the one before it ended.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, inf
from time import perf_counter
from typing import NamedTuple

from nnviz.core.edits import Assign, Edit, Retune
from nnviz.core.errors import UserError, unknown
from nnviz.core.figures import Button, Figure, Network, Stack
from nnviz.core.presenter import View
from nnviz.core.text import in_every_language, tr
from nnviz.engine.record import Record
from nnviz.engine.run import lasting
from nnviz.session.cursor import Cursor
from nnviz.session.frame import SIDES, panels_of
from nnviz.session.moments import Approach, Moment, phases_named
from nnviz.session.pacing import FRAME
from nnviz.session.pair import Playhead
from nnviz.session.script import Beat, Cue, Script
from nnviz.session.workspace import Workspace, playhead_of

Pauses = Iterator[float]  # work that stops for each frame, and yields the seconds for which to show it
_HOLD = 0.8  # seconds for which a phase is shown, and at most a step
_AT_ONCE = 0.25  # seconds of hurried work that are done before any frame is shown
_AT_OPENING = 0.03  # and before a page is shown
_SCOUTING = 1.5  # seconds that may be spent on finding how far away a moment is
_MOST_PHASES = 2000  # that are stepped through in search of one


class _Outcome(NamedTuple):
    """What a beat left behind."""

    record: Record
    view: View
    fault: str


def _buttons(figure: Figure) -> Iterator[Button]:
    yield from figure.buttons
    if isinstance(figure, Network):
        yield from (button for group in figure.groups for button in (group.fewer, group.more) if button)
    if isinstance(figure, Stack):
        for _, part in figure.figures:
            yield from _buttons(part)


def _edit_of_button(cursor: Cursor, view: View, name: str, panel: str) -> Edit:
    """Return what the button with this label or tip does. The network's come first, and then those of `panel`."""
    presenter, names, labels = cursor.presenter(view, cursor.phase), in_every_language(name), []
    panels = panels_of(cursor, presenter)
    for draw in (presenter.network, *(panels[key].draw for key in sorted(panels, key=lambda key: key != panel))):
        for button in _buttons(draw()):
            if button.label in names or button.tip in names:
                return button.edit
            labels.append(button.label)
    raise unknown(tr("button"), name, dict.fromkeys(labels))


class Performer:
    """Moves through a script. The workspace's player gives it its turns, and the workspace's cue says where it is."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._player = workspace, workspace.player
        self._outcomes: dict[Beat, _Outcome] = {}
        self._opened: Script | None = None
        self._work: Pauses = iter(())
        self._hurried = False
        self._left: object = None  # the run as the script last left it
        self._after: Beat | None = None  # the beat at whose end it was left, if it was at the end of one

    def open(self, script: Script | None, at_end: bool = False) -> None:
        """Begin a page whose run has just been visited. Work of the user's own is left until a beat is played."""
        workspace = self._workspace
        workspace.cue, self._player.task = None, None
        if script is None:
            return
        self._keep_only(self._opened or script, script)
        self._opened = script
        if workspace.place in workspace.unsaved:
            workspace.cue = Cue(script, 0, finished=True)
        else:
            self._go_to(script, len(script.beats) if at_end else 0, hurried=True, unseen=_AT_OPENING)

    def _keep_only(self, *scripts: Script) -> None:
        """Free the memory of other pages' beats, which can be played again."""
        kept = {beat for script in scripts for beat in script.up_to(len(script.beats))}
        for beat in set(self._outcomes) - kept:
            del self._outcomes[beat]

    def click(self, direction: int) -> bool:
        """Play the next beat, complete the one that is playing, or go back one. Return False if there is none."""
        cue = self._workspace.cue
        if cue is None:
            return False
        if direction < 0:
            if cue.number > 0:
                self._go_to(cue.script, cue.number - 1, hurried=True)
            return cue.number > 0
        if self._player.task:
            self._start(hurried=True)
        elif not cue.finished and self._is_untouched():
            self._start(self._hurried)
        elif not cue.finished:
            self._go_to(cue.script, cue.number, hurried=cue.number == 0)
        elif cue.number < len(cue.script.beats):
            self._go_to(cue.script, cue.number + 1, hurried=False)
        else:
            return False
        return True

    def finish(self) -> None:
        """Complete the beat that is playing, however long that takes."""
        while self._player.task:
            self._start(hurried=True)

    # Taking turns

    def _state(self) -> object:
        workspace, run = self._workspace, self._workspace.run
        return (
            workspace.revision,
            self._player.cursor,
            self._player.playhead.done,
            self._player.cursor.phase,
            run.timeline.reached,
            dict(run.rules),
        )

    def _is_untouched(self) -> bool:
        return self._left == self._state()

    def _go_to(self, script: Script, number: int, hurried: bool, unseen: float = _AT_ONCE) -> None:
        self._player.pause()
        self._workspace.cue = Cue(script, number, finished=False)
        if not self._is_untouched():
            self._after = None
        self._left, self._work = self._state(), self._perform_up_to(script, number)
        self._start(hurried, unseen)

    def _start(self, hurried: bool, unseen: float = _AT_ONCE) -> None:
        self._hurried, time_left = hurried, lasting(unseen)
        self._player.take_turn(self._turn)
        while hurried and self._player.task and time_left() > 0:
            self._player.take_turn(self._turn)

    def _turn(self) -> float | None:
        """Work up to the next frame, and return the seconds to show it for; or None to stop."""
        if not self._is_untouched():
            return None
        with self._workspace.scripted():
            pause = next(self._work, None)
        self._left = self._state()
        return 0.0 if pause and self._hurried else pause

    # Beats

    def _perform_up_to(self, script: Script, number: int) -> Pauses:
        """Play beat `number`, after hurrying through those before it whose outcome is not known."""
        beats = script.up_to(number)
        usable = beats if self._hurried else beats[:-1]
        known = next((k for k in range(len(usable), 0, -1) if usable[k - 1] in self._outcomes), 0)
        self._return_to(script, beats[known - 1] if known else None)
        for place, beat in enumerate(beats[known:], known):
            self._after, fault = None, ""
            panel = next((each.panel for each in beats[place::-1] if each.panel is not None), "")
            try:
                yield from self._perform(beat if beat is beats[-1] else replace(beat, seconds=0), panel)
            except UserError as error:
                fault = str(error)
            self._after, self._outcomes[beat] = beat, _Outcome(self._workspace.record(), self._player.view, fault)
        self._workspace.cue = Cue(script, number, finished=True, fault=self._outcomes[beats[-1]].fault)

    def _return_to(self, script: Script, beat: Beat | None) -> None:
        """Put the run and the choices on its figures as this beat left them, or else as the experiment starts."""
        workspace = self._workspace
        if beat is None and not workspace.is_as_started:
            workspace.put_back(script.experiment, script.versus)
        elif beat is not None and beat is not self._after:
            workspace.put_back(self._outcomes[beat].record)
        view = self._outcomes[beat].view if beat else View()
        workspace.set_view(picks=view.picks, inspecting=view.inspecting, options=view.options)
        self._after = beat

    def _perform(self, beat: Beat, panel: str) -> Pauses:
        workspace, player = self._workspace, self._player
        if beat.follow:
            workspace.follow(SIDES.index(beat.follow))
        if beat.set:
            workspace.edit(Retune(beat.set))
        if beat.reset and workspace.run.timeline.reached:  # a new run would lose the curves of the one before it
            workspace.reset(keep_curves=True)
        if beat.parameters:
            workspace.apply([Assign(name, (), values) for name, values in beat.parameters.items()])
        try:
            if beat.edits:
                workspace.apply(list(beat.edits))
        except (LookupError, TypeError, ValueError, NotImplementedError) as error:  # a network trusts its own figures
            raise UserError(tr("This network cannot take these edits ({reason}).", reason=str(error)[:120])) from None
        workspace.set_options(beat.look)
        for time in range(beat.times):
            if time:
                yield min(_HOLD, beat.seconds)
            if beat.press:
                workspace.edit(_edit_of_button(player.cursor, player.view, beat.press, panel))
            if beat.until or beat.step:
                workspace.set_view(inspecting=False)
                if beat.reset or beat.set or beat.parameters or beat.edits or beat.press:
                    yield min(_HOLD, beat.seconds)  # to see what has changed, before it moves
            if beat.until:
                yield from self._run_until(beat.until, beat.seconds / beat.times)
            if beat.step:
                yield from self._step(beat.step, min(_HOLD, beat.seconds))
        if beat.pick:
            player.pick(beat.pick)

    def _step(self, goal: int | str, hold: float) -> Pauses:
        cursor = self._player.cursor
        for count in range(1, _MOST_PHASES):
            self._player.playhead.forward("phase")
            if count == goal or (isinstance(goal, str) and cursor.index in phases_named(cursor, goal)):
                return
            if isinstance(goal, str) and count == 1:
                self._check_ahead(goal)
            yield hold

    def _check_ahead(self, name: str) -> None:
        """Refuse a phase that does not come soon, since stepping in search of it would seem to go on for ever."""
        cursor = self._player.cursor
        if any(place > cursor.index for place in phases_named(cursor, name)):
            return
        scout, titles = self._copy().followed, dict[str, None]()
        for _ in range(_MOST_PHASES // 10):
            scout.forward("step")
            if scout.step > cursor.step and phases_named(scout, name):
                return
            presenter = scout.presenter(View(), scout.phase)
            titles |= dict.fromkeys(map(presenter.title, presenter.phases))
        raise unknown(tr("phase"), name, titles)

    def _copy(self) -> Playhead:
        return playhead_of(self._workspace.record())

    def _run_until(self, moment: Moment, seconds: float) -> Pauses:
        """Train up to a moment in about so many seconds. A copy of the run goes ahead, to find how far that is."""
        scout = Approach(self._copy(), moment) if seconds and not self._hurried else None
        playhead = self._player.playhead
        approach = Approach(playhead, moment)
        start, elapsed, scouted, pause, turn = playhead.done, 0.0, 0.0, FRAME, FRAME
        while not approach.ended:
            began, limit = perf_counter(), inf
            if scout and not self._hurried and (scout.ended or scouted < _SCOUTING):
                scout.advance(inf, lasting(FRAME / 2))
                scouted += perf_counter() - began
                steps = max(scout.playhead.done - start, 1)
                lasts = min(seconds, steps * _HOLD)
                limit = max(start + ceil(steps * elapsed / lasts), playhead.done + 1)
                pause = max(lasts / steps, FRAME) if scout.ended else FRAME
            time_left = lasting(FRAME / 2 if limit < inf else turn)
            approach.advance(limit, time_left)
            if self._hurried:  # each turn ends by measuring the run, which must not take most of the time
                turn = min(max(-5 * time_left(), FRAME), _AT_ONCE)
            if not approach.ended:
                yield pause if limit < inf else 0.0
            elapsed += min(perf_counter() - began, pause + 4 * FRAME)  # a pause by the user does not count
        approach.check_arrival()
