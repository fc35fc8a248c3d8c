"""Saving runs, and asking before an unsaved one is lost."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from nnviz.core.errors import UserError
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, shown, tr
from nnviz.engine import run_file, trimming
from nnviz.engine.experiment import Experiment
from nnviz.engine.record import Record
from nnviz.session.workspace import OWN, Recovered
from nnviz.ui.dialogs.choosing import last_folder
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.preferences import Preferences
from nnviz.ui.kit.questions import CANCEL, DISCARD, NO, YES, ask
from nnviz.ui.session.inputs import InputFiles
from nnviz.ui.session.reporter import Reporter
from nnviz.ui.session.state import OpenPage
from nnviz.ui.session.trainer import Command, TrainerThread


class _SavedFile(NamedTuple):
    """Where a run was saved, or opened from."""

    path: Path
    experiment: Experiment
    row_names: bool | None = None  # whether to keep them, once the user has been asked


def _free_stem(model: str) -> str:
    """Return a name to suggest that no saved run has, so that several can be saved in a row."""
    stems = chain([model], (f"{model}-{number}" for number in count(2)))
    return next(stem for stem in stems if not (last_folder() / f"{stem}{run_file.SUFFIX}").exists())


def describe_run(record: Record) -> str:
    """Return the names of a run's network and data."""
    table = record.experiment.table
    network = tr(record.experiment.kind.title)
    return f"{network} · {shown(table.title)}" if table else network


class Saver:
    """Writes the workspace's runs to files. `pages` has the page that each run was last seen on."""

    def __init__(
        self, trainer: TrainerThread, reporter: Reporter, inputs: InputFiles, pages: Mapping[Hashable, OpenPage]
    ) -> None:
        self._trainer, self._workspace, self._pages = trainer, trainer.workspace, pages
        self._reporter, self._window, self._inputs = reporter, reporter.window, inputs
        self._files: dict[Hashable, _SavedFile] = {}
        self._opened_columns: set[str] = set()  # of the opened run's file, until the user agrees to lose them
        self._writing: Job | None = None

    def note_opened(self, path: Path, record: Record) -> None:
        """Remember the file that the user's own run was opened from."""
        self._files[OWN] = _SavedFile(path, record.experiment)
        table = record.experiment.table
        self._opened_columns = {column.name for column in table.columns} if table else set()

    def forget_file(self) -> None:
        """Part the user's own run from its file, now that another has replaced it."""
        self._files.pop(OWN, None)
        self._opened_columns = set()

    def save(self, place: Hashable, now: Experiment) -> None:
        """Save to the same file as before while the network and the rows are the same, or else ask where."""
        file = self._files.get(place)
        if file and (file.experiment.model, file.experiment.table) == (now.model, now.table):
            self._write(file.path, place, file.row_names)
        else:
            self.save_as(place, now)

    def save_as(self, place: Hashable, now: Experiment) -> None:
        if path := self._inputs.ask_save(now.model, run_file.SUFFIX):
            self._write(path, place)

    def start_writing(self, path: Path, write: Callable[[Progress], None], done: Callable[[None], object]) -> None:
        """Write a file in the background, once any earlier save has ended and so cannot replace it."""
        self.finish_writing()
        self._writing = self._reporter.job(tr("Saving…"), write, done, writes=path)

    def finish_writing(self) -> None:
        if self._writing:
            self._writing.join()

    def unsaved_names(self) -> dict[Hashable, str]:
        """Return a name for each unsaved run. No two are the same."""
        names, seen = {}, Counter[str]()
        for place, record in self._trainer.ask(self._workspace.unsaved_records).items():
            name = f"{self._place_name(place)} · {describe_run(record)}"
            seen[name] += 1
            names[place] = name if seen[name] == 1 else f"{name} ({seen[name]})"
        return names

    def may_discard(self, *places: Hashable) -> bool:
        """Ask about those of these runs that are not saved, or about all, and return whether to go on."""
        names = {place: name for place, name in self.unsaved_names().items() if place in places or not places}
        if not names:
            return True
        text = tr("This work is not saved. It holds data or weights that you entered, or a long training.")
        save = tr("Save…") if len(names) == 1 else tr("Save each…")
        answer = ask(self._window, text, names.values(), {YES: save, DISCARD: tr("Discard")})
        if answer == YES:
            return all(self._save_and_wait(place, name) for place, name in names.items())
        return answer == DISCARD

    def _place_name(self, place: Hashable) -> str:
        if page := self._pages.get(place):
            return tr("{lesson}, page {number}", lesson=str(page.lesson.title), number=page.number + 1)
        if isinstance(place, Recovered):
            return tr("Recovered run {number}", number=place.number)
        return tr("Your own experiment")

    def _save_and_wait(self, place: Hashable, name: str) -> bool:
        """Ask where to save the run of this name, wait until it is written, and return whether it was."""
        model = self._trainer.ask(self._workspace.record_of, place).experiment.model
        path = self._inputs.ask_save(_free_stem(model), run_file.SUFFIX, title=name)
        try:
            return path is not None and self._write(path, place, wait=True)
        except UserError as error:
            self._reporter.report(error)
            return False

    def _ask_about_columns(self, place: Hashable, record: Record, row_names: bool | None) -> tuple[bool, bool | None]:
        """Ask about the columns that saving leaves out. Return whether to go on, and whether to keep row names."""
        left_out, names = trimming.left_out(record), trimming.row_names_column(record)
        if names and row_names is None:
            message = Phrase(
                "The run does not use these columns, so their contents are not saved. "
                "Keep “{column}” as the names of the rows? Anyone who gets the file can read them."
            )
            answers = {NO: tr("Leave the names out"), YES: tr("Keep the names")}
            answer = ask(self._window, tr(message, column=names), map(shown, left_out), answers, NO)
            return answer != CANCEL, answer == YES
        lost = [name for name in left_out if name in self._opened_columns and not (row_names and name == names)]
        if place == OWN and lost:
            text = tr("The file that you opened holds these columns. The run does not use them, so they are not saved.")
            return ask(self._window, text, map(shown, lost), {YES: tr("Save without them")}, CANCEL) == YES, row_names
        return True, row_names

    def _write(self, path: Path, place: Hashable, row_names: bool | None = None, wait: bool = False) -> bool:
        """Save the run, unless the user cancels a question about its columns. Return whether it went ahead."""
        record, revision = self._trainer.ask(self._workspace.record_to_save, place)
        agreed, row_names = self._ask_about_columns(place, record, row_names)
        if not agreed:
            return False

        def write(_: object) -> None:
            run_file.write(record, path, row_names=bool(row_names))

        def written(_: object) -> None:
            self._files[place] = _SavedFile(path, record.experiment, row_names)
            if place == OWN:
                self._opened_columns -= set(trimming.left_out(record))
            Preferences().remember(str(path))
            self._reporter.clear()
            self._trainer.send(Command(partial(self._workspace.mark_saved, place, revision, record.total_seconds)))

        if wait:
            write(None)
            written(None)
        else:
            self.start_writing(path, write, written)
        return True
