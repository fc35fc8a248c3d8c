"""Checks the student's own program, or a table of its numbers, and again whenever that file is saved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog

from nnviz.core.errors import UserError
from nnviz.core.files import stamp_of
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, tr
from nnviz.course.checking.verdict import OUTCOMES, Verdict
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.ui.dialogs.choosing import ask_open, last_folder
from nnviz.ui.features import WindowFeature
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.menus import Menus
from nnviz.ui.panes.algorithm import OwnProgram

_POLL = 300  # milliseconds. Editors save by replacing the file, which a watcher of the file would lose.


class Checked(NamedTuple):
    verdict: Verdict
    start: Record  # of the run that it was checked against
    is_open: bool  # whether that was the run on the screen


def _check(path: Path, on_screen: Record, against: Record | None, progress: Progress) -> Checked:
    """Check a program against the run that it names, or a table against the given one."""
    from nnviz.course.checking.process import check_program
    from nnviz.course.checking.student import read_source
    from nnviz.course.checking.table import check_numbers
    from nnviz.course.programs.start import at_start, program_of, run_named_in, start_alike

    if against:
        program_of(run := Run(against))  # refuses a run with changes that its start does not show
        run = at_start(run)
        verdict = check_numbers(run, path)
    else:
        source = read_source(path)
        run = run_named_in(source, path)
        verdict = check_program(source, path, run, waiting=partial(progress, 0.0))
    return Checked(verdict, run.record(), start_alike(run, Run(on_screen)))


class Checking(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.path: Path | None = None  # the file that the user has asked for, and the only one that is ever run
        self.checked: Checked | None = None
        self.job: Job | None = None
        self._against: Record | None = None  # for a table
        self._stamps: list[object] = []  # of the file as it was checked, and as it was last seen
        self._run: object = None  # the one on the screen that is known to be the checked one
        self._banner, self._timer = self.window.network.verdict, QTimer(self, interval=_POLL)
        self._timer.timeout.connect(self._poll)
        self._banner.dismissed.connect(self.stop)
        menu = menus["exercises"].add_menu(Phrase("Check my program"))
        menu.add(Phrase("A Python file…"), self.ask_program)
        menu.add_separator()
        menu.add(Phrase("Export the data for MATLAB or C…"), self.export)
        menu.add(Phrase("A table of its numbers…"), self.ask_table)
        self.window.network.algorithm.check.setMenu(menu.menu)
        self.session.watch(lambda _: self._identity(), self._show_curve)
        self.session.watch(lambda state: state.frame.setup.experiment.model, self._leave_behind)

    def _leave_behind(self) -> None:
        """Take a verdict away once another kind of network is opened, which it would seem to be about."""
        if self.checked and self.checked.start.experiment.model != self.session.frame.setup.experiment.model:
            self.stop()

    def _identity(self) -> object:
        """Return what changes when another run is opened, or this one is edited."""
        return self.session.state.snapshot.run_id, self.session.state.snapshot.revision

    # Asking

    def ask_program(self) -> None:
        from nnviz.course.programs.writer import SUFFIX

        if path := ask_open(
            self.window, tr("Run and check a program that you trust"), f"Python (*{SUFFIX})", self.path
        ):
            self.follow(path)

    def ask_table(self) -> None:
        if path := ask_open(self.window, tr("Check a table of numbers against this run"), start=self.path):
            self.follow(path, self.session.copy_run().record)

    def export(self) -> None:
        from nnviz.course.checking.starter import GUIDE, write_starter

        record, reporter = self.session.copy_run().record, self.session.reporter
        if name := QFileDialog.getExistingDirectory(self.window, tr("Choose an empty folder"), str(last_folder())):
            guide = Path(name, GUIDE)
            done = partial(reporter.inform, tr("Begin with “{path}”.", path=str(guide)))
            reporter.job(tr("Saving…"), lambda _: write_starter(Run(record), guide.parent), lambda _: done(), guide)

    # Checking

    def follow(self, path: Path, against: Record | None = None) -> None:
        """Check a program, or with `against` a table, now and whenever it is saved."""
        self.path, self._against = path, against
        self._timer.start()
        self._start(asked=True)

    def stop(self) -> None:
        """Forget the file, so that it is not run again."""
        self._cancel()
        self._timer.stop()
        self.path = self.checked = None
        self._banner.hide()
        self.window.network.algorithm.show_own(None)
        self._show_curve()

    def shut_down(self, agreed: bool) -> None:
        self._timer.stop()
        if self.job and self.job.running and not self._against:
            self.job.cancel()
            self.job.join()  # which ends the program's process

    def _cancel(self) -> None:
        if self.job and self.job.pending:
            self.job.cancel()

    def _poll(self) -> None:
        stamp = self.path and stamp_of(self.path)
        settled, self._stamps[1] = stamp == self._stamps[1], stamp
        if stamp and settled and stamp != self._stamps[0]:
            self._start(asked=False)

    def _start(self, asked: bool) -> None:
        assert self.path
        self._cancel()
        self._stamps, self.checked = [stamp_of(self.path)] * 2, None
        self._show_curve()
        work = partial(_check, self.path, self.session.copy_run().record, self._against)
        self.job = Job(self.window, "", work, partial(self._finished, asked, self._identity()), self._failed)
        self._say(tr("Checking…"), "", {tr("Cancel"): self._cancelled})

    def _say(self, heading: str, text: str, offers: dict[str, Callable[[], object]] | None = None) -> None:
        assert self.path
        self._banner.heading.setText(f"{self.path.name} · {heading}")
        self._banner.show_message("", offers=offers or {tr("Check again"): partial(self._start, True)}, lasting=True)
        self._banner.message.setText(text)

    def _cancelled(self) -> None:
        self._cancel()
        self._say(tr("Cancelled"), tr("Saving the file checks it again."))

    def _failed(self, error: Exception) -> None:
        self.window.network.algorithm.show_own(None)
        self._say(tr("Not checked"), str(error) if isinstance(error, UserError) else "")
        if not isinstance(error, UserError):
            self.session.reporter.report(error)

    def _finished(self, asked: bool, identity: object, checked: Checked) -> None:
        assert self.path
        self.checked, verdict = checked, checked.verdict
        self._run = identity if checked.is_open else None
        has_picture = verdict.difference or verdict.curves
        offers: dict[str, Callable[[], object]] = {tr("Show me"): self.show} if has_picture else {}
        sentences = [*verdict.sentences(), *([] if verdict.agrees else [tr("Saving the file checks it again.")])]
        lead = 2 if verdict.code else 1  # the student's line stands by itself
        text = "\n".join(filter(None, [*sentences[:lead], " ".join(sentences[lead:])]))
        self._say(tr(OUTCOMES[verdict.outcome]), text, offers)
        own = OwnProgram(self.path.name, tuple(verdict.source.split("\n")), verdict.line)
        self.window.network.algorithm.show_own(own if verdict.source and not verdict.agrees else None)
        # A save in the editor does not take the window away from other work.
        if asked or self._run == self._identity():
            self.show()

    # Showing

    def show(self) -> None:
        """Bring up the checked run at the number that differs, or with both curves."""
        if self.checked is None:
            return
        verdict = self.checked.verdict
        if not (verdict.difference or verdict.curves):
            if verdict.code:
                self.window.network.turn(True)
        elif self._run == self._identity():
            self._go(self.checked)
        else:
            self.session.open_then(self.checked.start, partial(self._go, self.checked))

    def _go(self, checked: Checked) -> None:
        def arrived(identity: object) -> None:
            self._run = identity
            self._show_curve()

        self.window.network.turn(False)
        if difference := checked.verdict.difference:
            self.session.show_place(difference.step, difference.place, arrived)
        else:
            self.window.docks["curves"].show()
            self.window.curves.show_metric(next(iter(checked.verdict.curves)))
            self.session.race(arrived)

    def _show_curve(self) -> None:
        is_shown = self.checked is not None and self._run == self._identity()
        self.window.curves.show_own(self.checked.verdict.curves if self.checked and is_shown else {})
