"""What the window's features talk to: named commands in, and one signal out."""

from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nnviz.core.diagnosis import Fix
from nnviz.core.edits import Change, Edit, Retune
from nnviz.core.errors import UserError
from nnviz.core.picks import Pick
from nnviz.core.presenter import View
from nnviz.core.program import Place
from nnviz.core.settings import Settings
from nnviz.core.text import language
from nnviz.course.lessons import Lesson, course
from nnviz.course.sources import Source, files_read
from nnviz.data.table import Table
from nnviz.engine.experiment import Experiment, FileNeeded
from nnviz.engine.record import Bookmark, Record
from nnviz.session.cursor import Stride
from nnviz.session.difference import DATA
from nnviz.session.frame import Frame
from nnviz.session.performer import Performer
from nnviz.session.player import FLAT_OUT, SPEEDS
from nnviz.session.workspace import OWN, RunCopy, Snapshot, Workspace
from nnviz.studies.study import Study
from nnviz.ui.dialogs.choosing import may_read
from nnviz.ui.kit.banner import Banner
from nnviz.ui.kit.preferences import Preferences
from nnviz.ui.kit.theme import theme
from nnviz.ui.session.inputs import InputFiles
from nnviz.ui.session.reporter import Reporter
from nnviz.ui.session.saving import Saver
from nnviz.ui.session.state import OpenPage, SessionState, StudyRequest
from nnviz.ui.session.trainer import Command, TrainerThread

Answered = Callable[[UserError | None], object]  # takes the refusal of an edit, or None if it was made


def _nothing() -> None:
    pass


class Session(QObject):
    """A command returns at once, and its effect comes later through `changed`. It all lives on the window's thread."""

    changed = Signal(object)  # a SessionState
    homework_opened = Signal(object)  # a student's OpenPaper, or the path of a class's key

    def __init__(self, start: OpenPage | Experiment | Record, window: QWidget, banner: Banner) -> None:
        """Open a page or a run. Questions are asked over `window`, and errors are shown in `banner`."""
        super().__init__()
        self.preferences, self.reporter = Preferences(), Reporter(window, banner)
        view = View(self.preferences.notation, self.preferences.decimals)
        if isinstance(start, OpenPage):
            self._workspace, page = Workspace(start.place, start.content.experiment, view, start.content.versus), start
        else:
            self._workspace, page = Workspace(OWN, start, view), None
        self._player, self._performer = self._workspace.player, Performer(self._workspace)
        if page:
            self._begin(page)
        self.state = SessionState(self._workspace.snapshot(), None, SPEEDS["medium"], None, (language(), theme().name))
        # It also keeps alive each page's experiment, whose run the workspace knows by its `id`.
        self._pages: dict[Hashable, OpenPage] = {}
        self._opening: OpenPage | None = None
        self.trainer = TrainerThread(self._workspace, self._show, self.reporter.report, self)
        self.inputs = InputFiles(self.reporter, lambda: self.frame.setup.experiment)
        self.saver = Saver(self.trainer, self.reporter, self.inputs, self._pages)
        self._enter(page)

    # Following

    @property
    def frame(self) -> Frame:
        return self.state.frame

    def refresh(self) -> None:
        """Have everything shown again, after a change that the trainer has no part in."""
        self.changed.emit(self.state)

    def watch(self, aspect: Callable[[SessionState], object], react: Callable[[], object]) -> None:
        """Call `react` now, and again whenever that aspect of the state has changed."""
        last = aspect(self.state)

        def compare(_: SessionState) -> None:
            nonlocal last
            before, last = last, aspect(self.state)
            if last != before:
                react()

        self.changed.connect(compare)
        react()

    def copy_run(self) -> RunCopy:
        """Return the current run as it is now, for work in the background."""
        return self.trainer.ask(self._workspace.copy)

    def _show(self, snapshot: Snapshot) -> None:
        self.state = replace(self.state, snapshot=snapshot)
        self.refresh()

    def _send(self, action: Callable[[], Any], done: Callable[[Any], object] | None = None, **options: Any) -> None:
        """Send a command that the user gave, which takes their last mistake off the screen."""
        self.reporter.clear()
        self.trainer.send(Command(action, done, **options))

    def _decline(self) -> None:
        """Ask for a full frame, which puts back the control whose change did not go ahead."""
        self.trainer.send(Command(_nothing))

    @property
    def _run_id(self) -> int:
        return self.state.snapshot.run_id

    # Playing

    def toggle_playing(self) -> None:
        self._send(self._player.toggle)

    def pause(self) -> None:
        self._send(self._player.pause)

    def step(self, direction: int, stride: Stride = "phase") -> None:
        self._send(partial(self._player.forward if direction > 0 else self._player.back, stride))

    def seek(self, step: int) -> None:
        self._send(partial(self._player.rewind, step), merge_key="seek")

    def go_to_phase(self, index: int) -> None:
        self._send(partial(self._player.go_to_phase, index))

    def go_to_bookmark(self, bookmark: Bookmark) -> None:
        self._send(partial(self._player.go_to, bookmark.step, bookmark.phase), target=self._run_id)

    def go_to_next_bookmark(self, direction: int) -> None:
        self._send(partial(self._player.go_to_next_bookmark, direction))

    def show_place(self, step: int, place: Place, done: Callable[[tuple[int, int]], object]) -> None:
        """Bring up one number of a step, training up to it if need be. `done` is told the run's id and revision."""

        def go() -> tuple[int, int]:
            self._player.seek(step)
            self._player.playhead.play(step, rules=False)
            self._player.go_to(step, place.phase)
            self._workspace.set_view(picks=place.picks)
            return self._workspace.run_id, self._workspace.revision

        self._send(go, done)

    def race(self, done: Callable[[tuple[int, int]], object] | None = None) -> None:
        """Train flat out, unless the run has stopped. `done` is told the run's id and revision."""

        def go() -> tuple[int, int]:
            self._workspace.play_unless_stopped()
            return self._workspace.run_id, self._workspace.revision

        self.set_speed(FLAT_OUT)
        self._send(go, done)

    def set_bookmark(self, bookmark: Bookmark) -> None:
        self._send(partial(self._workspace.set_bookmark, bookmark), target=self._run_id)

    def reset(self) -> None:
        self._send(self._workspace.reset)

    def set_speed(self, speed: int) -> None:
        if speed != self.state.speed:
            self.state = replace(self.state, speed=speed)
            self.trainer.send(Command(partial(self._player.set_speed, speed), merge_key="speed"))

    def click(self, direction: int, done: Callable[[bool], object]) -> None:
        """Press a clicker's key. `done` is told whether the run moved."""
        page = self.latest_page
        if page and page.content.script:
            self._send(partial(self._performer.click, direction), done)
        else:
            may_train = bool(page and page.ends_its_run)
            self._send(partial(self._workspace.clicker.click, direction, bool(page), may_train), done)

    def restart_clicker(self) -> None:
        self.trainer.send(Command(self._workspace.clicker.restart, quiet=True))

    # Looking

    def pick(self, pick: Pick) -> None:
        self._send(partial(self._player.pick, pick), target=self._run_id)

    def set_view(self, **changes: Any) -> None:
        """Change fields of the `View` that frames are made for."""
        self.trainer.send(Command(partial(self._workspace.set_view, **changes)))

    def set_quiz(self, asking: bool) -> None:
        self._send(partial(self._workspace.set_quiz, asking))

    def note_appearance(self) -> None:
        """Have everything worded and coloured again, after a change of language or theme."""
        self.state = replace(self.state, appearance=(language(), theme().name))
        self._send(self._workspace.retranslate)

    # Editing

    def edit(self, edit: Edit, gesture: Hashable = None) -> None:
        """Edit the run on the screen. The edits of one `gesture`, such as a drag, are undone together."""
        action, merge_key = partial(self._workspace.edit, edit, gesture), f"drag {gesture}" if gesture else ""
        if not isinstance(edit, Retune):
            self._send(action, target=self._run_id, merge_key=merge_key)
        elif self._may_retune(edit):
            # A change of settings may itself start a new run, and must not cancel the one made just after it.
            model = self.frame.setup.experiment.model
            self._send(action, refused=partial(self._retune_refused, edit), target=model, merge_key=merge_key)
        else:
            self._decline()

    def _may_retune(self, edit: Retune) -> bool:
        experiment = self.frame.setup.experiment
        if not self.inputs.has_unconfirmed(experiment):
            return True
        with suppress(UserError):  # the trainer reports it
            if experiment.with_settings(edit.settings).table is None:
                return self.inputs.may_read_again([experiment])
        return True

    def _retune_refused(self, edit: Retune, error: UserError) -> None:
        run_id = self._run_id

        def found(file: Path) -> None:
            self._send(partial(self._workspace.retune_from, file, edit.settings), target=run_id)

        if isinstance(error, FileNeeded):
            self.inputs.offer_to_find(error, found)
        else:
            self.reporter.report(error)

    def edit_parameters(self, changes: list[Change], answered: Answered) -> None:
        self._send(partial(self._workspace.apply, changes), answered, refused=answered, target=self._run_id)

    def edit_rows(self, table: Table, fresh: bool, answered: Answered) -> None:
        self._send(partial(self._workspace.edit_rows, table, fresh), answered, refused=answered)

    def fix(self, fix: Fix) -> None:
        self._send(partial(self._workspace.fix, fix), target=self._run_id)

    def undo(self) -> None:
        self._send(self._workspace.undo)

    def redo(self) -> None:
        self._send(self._workspace.redo)

    # Side by side

    def compare(self, changes: Settings, answered: Answered) -> None:
        """Start the run again, side by side with a second that has these changes."""
        if self._may_retune(Retune({key: value for key, value in changes.items() if key != DATA})):
            self._send(partial(self._workspace.compare, changes), answered, refused=answered)

    def follow(self, side: int) -> None:
        self.trainer.send(Command(partial(self._workspace.follow, side), target=self._run_id))

    def keep(self, side: int) -> None:
        self._send(partial(self._workspace.keep, side), target=self._run_id)

    # Work of the user's own

    def open_run(self, source: Experiment | Record, path: Path | None = None, by_hand: bool = False) -> None:
        """Open a run in place of the user's own. It was read from `path`, or holds rows entered `by_hand`."""
        then = partial(self.note_opened, path, source) if path else _nothing
        self._replace_own(partial(self._workspace.open, source, by_hand), then)

    def open_and_race(self, experiment: Experiment) -> None:
        """Open an experiment in place of the user's own, and train it flat out."""
        self._replace_own(partial(self._workspace.open, experiment), self.race)

    def open_then(self, record: Record, then: Callable[[], object]) -> None:
        """Open a run in place of the user's own, and go on with `then` unless they refuse."""
        self._replace_own(partial(self._workspace.open, record), then)

    def choose_model(self, model: str) -> None:
        setup, place = self.frame.setup, self.state.snapshot.place
        if model != setup.experiment.model:
            keeps_rows = place == OWN and not setup.edited and "name" not in setup.experiment.data
            loses_work = not keeps_rows or self.trainer.ask(self._workspace.trained_long, place)
            self._replace_own(partial(self._workspace.change_model, model), ask=loses_work)

    def choose_data(self, name: str) -> None:
        self._replace_own(partial(self._workspace.change_data, {"name": name}))

    def note_opened(self, path: Path, source: Source) -> None:
        """Remember the file that what is now open was read from."""
        self.preferences.remember(str(path))
        self.inputs.note_opened(path, source)
        if isinstance(source, Record):
            self.saver.note_opened(path, source)

    def _replace_own(self, action: Callable[[], None], then: Callable[[], object] = _nothing, ask: bool = True) -> None:
        def replaced(_: None) -> None:
            if self.state.page:
                self._enter(None)
            self.saver.forget_file()
            then()

        if not ask or self.saver.may_discard(OWN):
            self._send(action, replaced)
        else:
            self._decline()

    # Lessons and studies

    @property
    def latest_page(self) -> OpenPage | None:
        """Return the page that is being opened, or else the open one."""
        return self._opening or self.state.page

    def open_lesson(self, lesson: Lesson, number: int = 0, at_end: bool = False) -> bool:
        """Open a page, at the start of its script or `at_end`.

        Return False if the user does not let a lesson of their own read outside its folder.
        """
        if lesson.key not in course() and not any(lesson is page.lesson for page in self._pages.values()):
            readings = (page.lesson for page in self._pages.values() if page.lesson.key == lesson.key)
            agreed = {file for reading in readings for file in files_read(reading)}
            if not (agreed.issuperset(files_read(lesson)) or may_read(self.reporter.window, lesson, Path(lesson.key))):
                return False
            self.note_opened(Path(lesson.key), lesson)
        page = self._opening = OpenPage(lesson, number)

        def answered(error: UserError | None) -> None:
            if self._opening is page:
                self._opening = None
            if error:
                self.reporter.report(error)
            else:
                self._enter(page)

        self._send(partial(self._begin, page, at_end), answered, refused=answered)
        return True

    def _begin(self, page: OpenPage, at_end: bool = False) -> None:
        """Set the workspace up for a page. This runs on the trainer's thread."""
        self._workspace.visit(page.place, page.content.experiment, page.content.versus)
        self._workspace.set_options(page.content.look)
        self._performer.open(page.content.script, at_end)

    def visit(self, place: Hashable) -> None:
        """Go back to a run that was put aside."""
        if page := self._pages.get(place):
            self.open_lesson(page.lesson, page.number)
        else:
            self._send(partial(self._workspace.visit, place), lambda _: self._enter(None))

    def restart_page(self) -> None:
        page = self.state.page
        if page and self.saver.may_discard(page.place):
            self._send(
                partial(self._workspace.restart, page.content.experiment, page.content.versus), target=self._run_id
            )
            self.open_lesson(page.lesson, page.number)

    def open_study(self, study: Study | str) -> None:
        self.preferences.note_read(study if isinstance(study, str) else study.name, 0)
        self.state = replace(self.state, study=StudyRequest(study))
        self.refresh()

    def _enter(self, page: OpenPage | None) -> None:
        """Take a page whose run the workspace has just loaded. The next frame announces both together."""
        former, self.state = self.state.page, replace(self.state, page=page)
        if page and page.content.speed:
            self.set_speed(SPEEDS[page.content.speed])
        elif not (page and former and page.lesson is former.lesson and page.number):
            self.set_speed(SPEEDS["medium"])
        if page:
            self._pages[page.place] = page
            self.trainer.send(Command(_nothing))

    # In case of a crash

    def collect_backups(self, done: Callable[[dict[int, Record]], object]) -> None:
        """Hand `done` the unsaved runs, each under a number that it keeps."""
        self.trainer.send(Command(self._workspace.records_to_back_up, done, quiet=True))

    def recover(self, records: Iterable[Record], done: Callable[[], object]) -> None:
        """Open each run in a place of its own."""

        def recovered(_: None) -> None:
            self._enter(None)
            done()

        self._send(partial(self._workspace.recover, list(records)), recovered)
