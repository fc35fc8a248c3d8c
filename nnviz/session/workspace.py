"""The runs that the window has open: the current one, those put aside, and undo for each."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from math import inf
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from nnviz.core.dataset import Dataset
from nnviz.core.diagnosis import Diagnosis, Fix
from nnviz.core.edits import Act, Change, Edit, Retune, SetOption
from nnviz.core.errors import UserError
from nnviz.core.frozen import FROZEN, frozen_masks
from nnviz.core.presenter import View
from nnviz.core.settings import Settings
from nnviz.core.text import Phrase, tr
from nnviz.data.preparation import Prepared
from nnviz.data.source import SOURCES
from nnviz.data.table import Table
from nnviz.engine.diagnosis import diagnose, fixed
from nnviz.engine.experiment import Experiment
from nnviz.engine.record import Bookmark, Record
from nnviz.engine.run import Run
from nnviz.session import difference
from nnviz.session.clicker import Clicker
from nnviz.session.cursor import Cursor
from nnviz.session.frame import Frame, OnFault, try_or_report
from nnviz.session.pair import Pair, Playhead
from nnviz.session.player import Player
from nnviz.session.script import Cue

OWN = "own"  # the place of work that belongs to no lesson
_UNDO_DEPTH, _UNDO_BYTES = 200, 256_000_000
# Training counts as work after this many seconds of computing, or of playing at any pace.
_LONG_COMPUTING, _LONG_PLAYING = 5, 20
_KEPT_WITH_EDITED_ROWS = {"categories", "order", "test_fraction", "test_file", "test_target_file", "split", "copies"}


@dataclass(frozen=True)
class Recovered:
    """The place of a run that was brought back after a crash."""

    number: int


@dataclass
class OpenRun:
    """What the workspace keeps for one place: its undo history, and how much of it is saved."""

    record: Record | None = None  # while it is put aside
    undo: list[Record] = field(default_factory=list)
    redo: list[Record] = field(default_factory=list)
    unsaved: bool = False  # holds something entered by hand since it was last saved
    saved_seconds: float = 0.0  # of the run's computing, those that a file already holds
    played: float = 0.0  # seconds of playing since then, counted up to when it was last put aside


@dataclass(frozen=True)
class Snapshot:
    """A frame, and the state of the workspace when it was made."""

    frame: Frame
    place: Hashable
    revision: int  # counts edits, so that an unchanged run need not be written out again
    run_id: int  # new for each run that is loaded, so that a click on one is not applied to the next
    can_undo: bool
    can_redo: bool
    unsaved: frozenset[Hashable]
    has_own: bool
    diagnosis: Diagnosis | None
    cue: Cue | None
    bookmarks: tuple[Bookmark, ...]


class RunCopy(NamedTuple):
    """A run as it stood when it was asked for."""

    record: Record
    experiment: Experiment  # what Reset would start from
    prepared: Prepared
    step: int  # whose phase is showing


@contextmanager
def _refused_for_both() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        message = Phrase(
            "The two runs cannot both take this change. To make it, keep one of them under Run ▸ Side by side. {reason}"
        )
        raise UserError(tr(message, reason=str(error)).strip()) from None


def _cursor(source: Experiment | Record) -> Cursor:
    return Cursor(Run(source), source.phase if isinstance(source, Record) else None)


def _start_keeping_weights(experiment: Experiment) -> Cursor:
    """Start the experiment, keeping the weights set by hand wherever its new shape has room for them."""
    frozen = experiment.settings.get(FROZEN.key, ())
    if not (experiment.parameters or frozen):
        return _cursor(experiment)
    fresh = Run(replace(experiment, parameters={}).with_settings({FROZEN.key: None})).parameters
    kept = {}
    for name in experiment.parameters.keys() & fresh.keys():
        old = np.array(experiment.parameters[name])
        if old.ndim == fresh[name].ndim:
            common = tuple(map(slice, np.minimum(old.shape, fresh[name].shape)))
            fresh[name][common] = old[common]
            kept[name] = fresh[name].tolist()

    def exists(entry: str) -> bool:
        try:
            return bool(frozen_masks(fresh, [entry]))
        except UserError:
            return False

    return _cursor(replace(experiment, parameters=kept).with_settings({FROZEN.key: [*filter(exists, frozen)] or None}))


def _with_first_edits(cursor: Cursor, former: Run) -> Cursor:
    """Repeat what was drawn or placed before the former run's training began, as far as the new run can take it."""
    first = [event.change for event in former.timeline.events if event.step == 0 and event.by_hand]
    # Values set before the first act are in the experiment already; later ones must follow it.
    for change in dropwhile(lambda change: not isinstance(change, Act), first):
        with suppress(UserError, IndexError):
            cursor.apply(change)
    return cursor


def _paired(cursor: Cursor, second: Experiment, keys: tuple[str, ...], side: int = 0) -> Pair:
    """Start a second run beside one that is at its start, with no default left to make another difference."""
    other = _start_keeping_weights(second)
    if drifted := difference.matched(other.run, cursor.run, keys):
        try:
            other = _start_keeping_weights(second.with_settings(drifted))
        except UserError:
            for key, value in drifted.items():
                with suppress(UserError):  # it does not suit this run, and is then named as a further difference
                    other = _start_keeping_weights(other.run.experiment.with_settings({key: value}))
    if other.run.kind is cursor.run.kind and difference.DATA not in keys:
        _with_first_edits(other, cursor.run)
    return Pair(cursor, other, keys, side)


def _versus(cursor: Cursor, changes: Settings) -> Pair:
    return _paired(cursor, difference.varied(cursor.run.experiment, changes), tuple(changes))


def playhead_of(source: Experiment | Record, versus: Settings | None = None) -> Playhead:
    """Resume a record's run or pair, or start an experiment, side by side with one that has the changes `versus`."""
    cursor = _cursor(source)
    if isinstance(source, Experiment):
        return _versus(cursor, versus) if versus else cursor
    if source.pairing:
        return Pair(cursor, _cursor(source.pairing.other), source.pairing.keys, source.pairing.side)
    return cursor


def paired_record(record: Record, versus: Settings) -> Record:
    """Return the record with a second run that has these changes, and has trained for as long."""
    pair = _versus(_cursor(record.experiment), versus)
    pair.play(pair.final_step if record.stopped else record.step)
    if record.phase is not None:
        pair.go_to_phase(record.phase)
    return pair.record()


def _settings_kept(run: Run, now: Experiment, edited: Dataset) -> Settings:
    """Return the run's settings, less a count that took in every row and should go on doing so."""
    counts = len(run.data.train), len(edited.train)
    suggested = now.kind.suggest(edited, now.settings)
    following = {key for key in suggested.keys() - now.settings.keys() if (run.settings[key], suggested[key]) == counts}
    return {key: value for key, value in run.settings.items() if key not in following}


class Workspace:
    """Each run has a place: a lesson's page, the user's own work, or a recovered run."""

    def __init__(
        self, place: Hashable, source: Experiment | Record, view: View, versus: Settings | None = None
    ) -> None:
        self.player = Player(playhead_of(source, versus), view)
        self.clicker = Clicker(self.player)
        self.cue: Cue | None = None  # on a page that has a script
        self.place, self.open_runs = place, {place: OpenRun(saved_seconds=self._seconds)}
        self.revision = self.run_id = 0
        self._gesture: Hashable = None
        self._diagnosed: tuple[object, float, Diagnosis | None] = None, -inf, None  # of what, when, and what it was

    @property
    def run(self) -> Run:
        return self.player.cursor.run

    @property
    def current(self) -> OpenRun:
        return self.open_runs[self.place]

    def record(self) -> Record:
        return self.player.playhead.record()

    @property
    def _seconds(self) -> float:
        return sum(cursor.run.seconds for cursor in self.player.playhead.cursors)

    def record_of(self, place: Hashable) -> Record:
        record = self.record() if place == self.place else self.open_runs[place].record
        assert record
        return record

    def trained_long(self, place: Hashable) -> bool:
        """Return whether the run has had a long training since it was last saved."""
        entry = self.open_runs[place]
        if place == self.place:
            seconds, played = self._seconds, entry.played + self.player.played
        else:
            seconds, played = self.record_of(place).total_seconds, entry.played
        if seconds >= entry.saved_seconds:  # otherwise undo has gone back to before the save
            seconds -= entry.saved_seconds
        return seconds > _LONG_COMPUTING or (seconds > 0 and played > _LONG_PLAYING)

    @property
    def unsaved(self) -> list[Hashable]:
        """Return the places of the runs that would be a loss."""
        return [place for place, entry in self.open_runs.items() if entry.unsaved or self.trained_long(place)]

    def _count_training_from(self, place: Hashable, seconds: float) -> None:
        self.open_runs[place].saved_seconds, self.open_runs[place].played = seconds, 0.0
        if place == self.place:
            self.player.played = 0.0

    def is_current(self, target: int | str) -> bool:
        """Return whether what a command was aimed at, a run's id or a network's name, is still open."""
        return target in (self.run_id, self.run.experiment.model)

    def snapshot(self, full: bool = True, on_fault: OnFault = None) -> Snapshot:
        frame = self.player.frame(full, on_fault)
        return Snapshot(
            frame=frame,
            place=self.place,
            revision=self.revision,
            run_id=self.run_id,
            can_undo=bool(self.current.undo),
            can_redo=bool(self.current.redo),
            unsaved=frozenset(self.unsaved),
            has_own=OWN in self.open_runs,
            diagnosis=self._diagnosis(frame, on_fault),
            cue=self.cue,
            bookmarks=self.run.timeline.bookmarks,
        )

    def copy(self) -> RunCopy:
        """Return the current run as values that another thread may keep."""
        return RunCopy(self.record(), self.run.as_experiment(), self.run.prepared, self.player.cursor.step)

    def record_to_save(self, place: Hashable) -> tuple[Record, int]:
        """Return a run's record, and the revision to give `mark_saved` once it is written."""
        return self.record_of(place), self.revision

    def unsaved_records(self) -> dict[Hashable, Record]:
        return {place: self.record_of(place) for place in self.unsaved}

    def _diagnosis(self, frame: Frame, on_fault: OnFault) -> Diagnosis | None:
        """Return the run's diagnosis, which is renewed only once a second while the run races."""
        (known, when, found), now = self._diagnosed, perf_counter()
        state = self.revision, self.run.step, self.run.stopped
        if known is None or (
            state != known and not (frame.racing and now - when < 1) and self.run.timeline.is_finite()
        ):
            self._diagnosed = state, now, (found := try_or_report(lambda: diagnose(self.run), on_fault))
        return found

    def fix(self, fix: Fix) -> None:
        """Make the fix as one edit, which undo takes back, and play."""
        if fix.restart:
            with self._undoable():
                self._start_again(_start_keeping_weights(fixed(self.run, fix)), fix.fresh)
        else:
            self.apply(list(fix.changes))
        self.player.play()

    def set_quiz(self, asking: bool) -> None:
        """Start or end a quiz. One that would begin on the presenting of a sample begins after it."""
        self.player.pause()
        self.set_view(quiz=asking)
        if asking and self.player.cursor.index == 0 and not self._has_question():
            self.player.forward("phase")

    def _has_question(self) -> bool:
        walkthrough = self.player.frame().walkthrough
        return walkthrough is not None and walkthrough.earlier is not None

    def set_view(self, **changes: Any) -> None:
        self.player.view = replace(self.player.view, **changes)

    def set_options(self, options: Mapping[str, Any]) -> None:
        """Choose among the figures' menus, leaving the other choices as they are."""
        self.set_view(options={**self.player.view.options, **options})

    def retranslate(self) -> None:
        """Word the diagnosis and the notes on the data again, in the current language."""
        self._diagnosed = None, -inf, None
        for run in (cursor.run for cursor in self.player.playhead.cursors):
            if run.prepared.notes:
                run.prepared = replace(run.prepared, notes=run.experiment.prepared(run.prepared.rows).notes)

    def _load(self, playhead: Playhead) -> None:
        former = self.run
        self.player.load(playhead)
        if former.experiment.model != self.run.experiment.model or former.data.name != self.run.data.name:
            self.set_view(options={})
        self.set_view(picks=(), inspecting=False)
        self._diagnosed = None, -inf, None
        self.revision, self.run_id = self.revision + 1, self.run_id + 1

    def _replace_run(self, playhead: Playhead) -> None:
        self._load(playhead)
        self._count_training_from(self.place, 0.0)

    @contextmanager
    def _undoable(self, by_hand: bool = False, gesture: Hashable = None) -> Iterator[None]:
        """Record an edit for undo. Those of one `gesture` are undone together. A refused one leaves no trace."""
        before = None if gesture is not None and gesture == self._gesture else self.record()
        yield
        self._gesture, entry = gesture, self.current
        entry.unsaved |= by_hand
        entry.redo.clear()
        self.revision += 1
        if before is not None:
            entry.undo.append(before)
            size = sum(checkpoint.size for run in before.runs for checkpoint in run.checkpoints)
            del entry.undo[: -min(max(_UNDO_BYTES // size, 2), _UNDO_DEPTH)]

    def undo(self) -> None:
        self._restore(self.current.undo, self.current.redo)

    def redo(self) -> None:
        self._restore(self.current.redo, self.current.undo)

    def _restore(self, source: list[Record], destination: list[Record]) -> None:
        if source:
            playhead = playhead_of(source[-1])
            destination.append(self.record())
            self._load(playhead)
            self.current.unsaved |= source.pop().by_hand
            self._gesture = None

    def visit(self, place: Hashable, experiment: Experiment | None = None, versus: Settings | None = None) -> None:
        """Put this run aside, and load the one kept for `place`, or else start its experiment."""
        if place != self.place:
            source = self.open_runs.get(place, OpenRun()).record or experiment
            assert source is not None
            self._move(place, playhead_of(source, versus))
        self.clicker.restart()

    def _move(self, place: Hashable, playhead: Playhead) -> None:
        self.current.record = self.record()
        self.current.played, self.player.played = self.current.played + self.player.played, 0.0
        self._load(playhead)
        self.place, self.cue = place, None
        self.open_runs.setdefault(place, OpenRun())

    def open(self, source: Experiment | Record, by_hand: bool = False) -> None:
        """Open a run as the user's own work. What it replaces there can be had back with undo."""
        self._open(playhead_of(source), by_hand)

    def _open(self, playhead: Playhead, by_hand: bool) -> None:
        previous = self.record() if self.place == OWN else self.open_runs.get(OWN, OpenRun()).record
        self._move(OWN, playhead)
        if previous:
            self.current.undo.append(previous)
        self.current.redo.clear()
        self.current.unsaved = by_hand
        self._count_training_from(OWN, self._seconds)

    def recover(self, records: Iterable[Record]) -> None:
        """Give each run a place of its own, and make the last one current."""
        for record in records:
            count = sum(isinstance(place, Recovered) for place in self.open_runs)
            self._move(Recovered(count + 1), playhead_of(record))
            self.current.unsaved = True

    def play_unless_stopped(self) -> None:
        if not self.player.playhead.stopped:
            self.player.play()

    def change_model(self, model: str) -> None:
        """Open another network with its own defaults, on the same data where that suits it."""
        now, fresh = self.run.experiment, Experiment(model, seed=self.run.experiment.seed)
        if "name" in now.data:
            stays = now.data["name"] in fresh.kind.datasets or self._differs_in(difference.MODEL)
            self._open_anew(replace(fresh, data={"name": now.data["name"]}) if stays else fresh, False)
            return
        old, new = now.kind.needs, fresh.kind.needs
        if old.text and new.text and bool(old.context) != bool(new.context):  # words and characters are read apart
            now = replace(now, table=None)
        self._open_anew(replace(fresh, data=now.data, table=now.table, test_table=now.test_table), self.current.unsaved)

    def change_data(self, data: Settings, table: Table | None = None, by_hand: bool = False) -> None:
        """Open the same network on other data, with the defaults that suit that data."""
        now = self.run.experiment
        self._open_anew(Experiment(now.model, data, seed=now.seed, table=table), by_hand)

    def _open_anew(self, experiment: Experiment, by_hand: bool) -> None:
        """Open an experiment that has its own defaults. A pair keeps its difference, or refuses."""
        if (pair := self.player.pair) is None:
            self.open(experiment, by_hand)
            return
        mine, theirs = (difference.own_side(each.run, pair.keys) for each in (pair.followed, pair.other))
        theirs = replace(theirs, parameters={}, settings={k: v for k, v in theirs.settings.items() if k in pair.keys})
        kept = [] if difference.MODEL in pair.keys else [key for key in pair.keys if key != difference.DATA]
        with _refused_for_both():
            cursor = _cursor(difference.like(experiment, replace(mine, parameters={}), kept))
            second = difference.like(cursor.run.experiment, theirs, pair.keys)
            playhead = _paired(cursor, second, pair.keys, pair.side)
        self._open(playhead, by_hand)

    def edit_rows(self, table: Table, fresh: bool = False) -> None:
        """Start again on the edited rows. The settings stay as they are, unless the table is `fresh`."""
        run = self.run
        experiment = Experiment(run.experiment.model, seed=run.experiment.seed, table=table)
        if not fresh:
            now = run.as_experiment()
            data = {key: now.data[key] for key in now.data.keys() & _KEPT_WITH_EDITED_ROWS}
            experiment = replace(
                now, data=data | {"scale": run.prepared.scale, "shuffle": run.data.shuffle}, table=table
            )
            edited = experiment.prepared().data
            # What was suggested for the first row of a blank table must not stick.
            has_source = bool(now.data.keys() & set(SOURCES))
            if has_source and (edited.task, len(edited.outputs)) == (run.data.task, len(run.data.outputs)):
                experiment = replace(experiment, settings=_settings_kept(run, now, edited))
        with self._undoable(by_hand=True):
            self._replace_run(self._with_partner(_start_keeping_weights(experiment)))

    def reset(self, keep_curves: bool = False) -> None:
        """Go back to the start, keeping what was entered by hand before training began."""
        with self._undoable():
            cursor = _cursor(self.run.as_experiment())
            if keep_curves:
                self._start_again(cursor)
            else:
                self._replace_run(self._with_partner(_with_first_edits(cursor, self.run)))

    def _start_again(self, cursor: Cursor, fresh: bool = False) -> None:
        """Start a changed experiment, with the last run's curves beside its own."""
        now, run = self.run, cursor.run
        alike = run.experiment.model == now.experiment.model
        same_rows = alike and run.experiment.table is now.experiment.table
        former = now.curves if alike and not self.player.pair else {}
        self._replace_run(self._with_partner(_with_first_edits(cursor, now) if same_rows and not fresh else cursor))
        run.timeline.former = {
            key: curve * (run.model.steps_per_epoch, 1) for key, curve in former.items() if len(curve) > 1
        }

    def restart(self, experiment: Experiment, versus: Settings | None = None) -> None:
        self.put_back(experiment, versus)
        self.run.timeline.bookmarks = ()
        self.current.unsaved = False

    def put_back(self, source: Experiment | Record, versus: Settings | None = None) -> None:
        """Replace the run in its place. Undo brings it back."""
        with self._undoable():
            before = self.run
            self._replace_run(playhead_of(source, versus))
            self.run.take_bookmarks(before)

    def set_bookmark(self, bookmark: Bookmark) -> None:
        """Add or rename the bookmark at a moment. One with no name is removed."""
        timeline = self.run.timeline
        kept = [each for each in timeline.bookmarks if each.moment != bookmark.moment]
        if bookmark.name and bookmark.step <= timeline.reached:
            kept.append(bookmark)
        with self._undoable(by_hand=True):
            timeline.bookmarks = tuple(sorted(kept, key=lambda each: each.moment))

    @property
    def is_as_started(self) -> bool:
        """Return whether nothing has been done to the run in this place."""
        cursors = self.player.playhead.cursors
        moved = self.player.cursor is not cursors[0] or any(each.run.timeline.reached or each.phase for each in cursors)
        return not (self.current.undo or self.current.redo or moved)

    @contextmanager
    def scripted(self) -> Iterator[None]:
        """Count nothing that is done meanwhile as unsaved work, since a script can do it again."""
        unsaved = self.current.unsaved
        yield
        self.current.unsaved = unsaved
        self._count_training_from(self.place, self._seconds)

    def edit(self, edit: Edit, gesture: Hashable = None) -> None:
        if isinstance(edit, SetOption):
            self.set_options({edit.key: edit.value})
        elif isinstance(edit, Retune) and not self.run.is_live(edit.settings):
            playing = self.player.playing
            with self._undoable():
                self._start_again(_start_keeping_weights(self.run.as_experiment().with_settings(edit.settings)))
            if playing:
                self.player.play()
        else:
            self.apply([edit], gesture)

    def retune_from(self, file: Path, settings: Settings) -> None:
        """Start again with these settings, reading the table from where it has moved to."""
        with self._undoable():
            self._start_again(_start_keeping_weights(self.run.as_experiment().with_file(file).with_settings(settings)))

    def apply(self, changes: list[Change], gesture: Hashable = None) -> None:
        with self._undoable(any(not isinstance(change, Retune) for change in changes), gesture):
            if pair := self.player.pair:
                self._apply_to_both(pair, changes)
            else:
                for change in changes:
                    self.player.cursor.apply(change)

    # Side by side

    def compare(self, changes: Settings) -> None:
        """Start the run again, side by side with a second that has these changes."""
        with self._undoable():
            self._replace_run(_versus(_with_first_edits(_cursor(self.run.as_experiment()), self.run), changes))

    def follow(self, side: int) -> None:
        """Explain and edit this run of the pair from now on."""
        self.player.follow(side)
        self._diagnosed = None, -inf, None

    def keep(self, side: int) -> None:
        """Go on with this run of the pair alone. Undo brings the other back."""
        if pair := self.player.pair:
            with self._undoable():
                self._load(pair.cursors[side])

    def _differs_in(self, key: str) -> bool:
        return self.player.pair is not None and key in self.player.pair.keys

    def _with_partner(self, cursor: Cursor) -> Playhead:
        """Return the followed run's new start, and beside it the other's if there is a pair."""
        if (pair := self.player.pair) is None:
            return cursor
        second = difference.like(cursor.run.experiment, difference.own_side(pair.other.run, pair.keys), pair.keys)
        with _refused_for_both():
            return _paired(cursor, second, pair.keys, pair.side)

    def _apply_to_both(self, pair: Pair, changes: list[Change]) -> None:
        """Change both runs or neither. A setting that they differ in changes only in the followed one."""
        theirs = [
            Retune(difference.shared_settings(change.settings, pair.keys)) if isinstance(change, Retune) else change
            for change in changes
        ]
        with _refused_for_both():
            pair.try_on_other(theirs)
        for mine, other in zip(changes, theirs, strict=True):
            pair.apply(mine, other)

    def mark_saved(self, place: Hashable, revision: int, seconds: float) -> None:
        """Note that the run was saved as it stood at this revision, after so many seconds of computing."""
        if revision == self.revision:
            self.open_runs[place].unsaved = False
            self._count_training_from(place, seconds)

    def records_to_back_up(self) -> dict[int, Record]:
        """Return what a crash would cost: the unsaved runs, each under a number that it keeps."""
        unsaved = self.unsaved
        return {number: self.record_of(place) for number, place in enumerate(self.open_runs) if place in unsaved}
