"""Keeping copies of unsaved runs, and bringing them back after a crash."""

from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu

from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.text import Phrase, tr
from nnviz.engine import run_file
from nnviz.engine.opening import open_run
from nnviz.engine.record import Record
from nnviz.ui.features import WindowFeature, menu_text
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.menus import Menus
from nnviz.ui.kit.questions import DISCARD, ask
from nnviz.ui.session.backups import Backups
from nnviz.ui.session.saving import describe_run

_KEEP_EVERY, _KEEP_TRAINING_EVERY = 2000, 15  # milliseconds, and how many of those
_MOST_NAMED = 4  # runs, in the banner


def _describe_copy(path: Path) -> str:
    """Return a line that tells the run in this copy from others."""
    try:
        record = run_file.read(path)
        saved = datetime.fromtimestamp(path.stat().st_mtime)
    except (UserError, OSError):
        return tr("A copy that cannot be read")
    return f"{describe_run(record)} · {saved:%Y-%m-%d %H:%M}"


class Recovery(WindowFeature):
    def set_up(self, menus: Menus) -> None:
        self.backups = Backups()
        self._offered = {path: _describe_copy(path) for path in self.backups.abandoned()}
        self._recovered: list[Path] = []  # copies that may go once this window has made its own
        self._keeping: Job | None = None
        self._kept: tuple[object, int] = (None, 0)  # the edits and the step that the copies hold
        self._ticks = 0
        self._timer = QTimer(self, interval=_KEEP_EVERY)
        self._timer.timeout.connect(self.keep)
        self._timer.start()
        self.menu = menus["open"].add_list(Phrase("Unsaved runs"), self._list_unsaved)
        if self._offered:
            self._announce()

    def shut_down(self, agreed: bool) -> None:
        self._timer.stop()
        if self._keeping:
            self._keeping.join()
        if agreed:
            self.backups.discard(self._recovered)
            self.backups.close()

    def _list_unsaved(self, menu: QMenu) -> None:
        for place, name in self.session.saver.unsaved_names().items():
            action = menu.addAction(menu_text(name), partial(self.session.visit, place))
            action.setCheckable(True)
            action.setChecked(place == self.session.state.snapshot.place)
        if self._offered:
            menu.addAction(tr("Recover the runs from before the crash"), self.recover)

    def keep(self) -> None:
        """Copy the unsaved runs soon after an edit, and now and then while training."""
        snapshot, self._ticks = self.session.state.snapshot, self._ticks + 1
        edits, step = (snapshot.revision, snapshot.unsaved, len(self._recovered)), snapshot.frame.position.done
        moved = step != self._kept[1] and (not snapshot.frame.playing or self._ticks % _KEEP_TRAINING_EVERY == 0)
        if (edits != self._kept[0] or moved) and not (self._keeping and self._keeping.running):
            self._kept = edits, step
            self.session.collect_backups(partial(self._keep, [*self._recovered]))

    def _keep(self, replaced: list[Path], records: dict[int, Record]) -> None:
        def work(_: object) -> None:
            with opening(self.backups.folder):
                self.backups.keep(records)
            self.backups.discard(replaced)

        if self._keeping and self._keeping.running:
            self._kept = None, 0  # so that it is tried again
        elif self._timer.isActive() and (records or replaced or self.backups.folder.exists()):
            self._keeping = self.session.reporter.job("", work)

    def _announce(self) -> None:
        lines = [f"• {name}" for name in self._offered.values()]
        if len(lines) > _MOST_NAMED:
            lines[_MOST_NAMED:] = [tr("and {count} more", count=len(lines) - _MOST_NAMED)]
        heading = tr("nnviz did not close properly. Runs that were not saved: {count}.", count=len(self._offered))
        self._offer("\n".join([heading, *lines]))

    def _offer(self, message: str) -> None:
        offers = {tr("Recover"): self.recover, tr("Discard"): self._discard}
        self.window.banner.show_message(message, "recovery", offers)

    def _discard(self) -> None:
        """Delete the copies on offer. Several are listed first, and go only if the user agrees."""
        if len(self._offered) > 1:
            question = tr("Discard all these runs? They cannot be brought back.")
            if ask(self.window, question, self._offered.values(), {DISCARD: tr("Discard")}) != DISCARD:
                self._announce()
                return
        self.backups.discard(self._offered)
        self._offered = {}

    def recover(self) -> None:
        """Open every copy that can be read. The others stay on offer."""
        copies, errors = [*self._offered], []
        self.window.banner.hide_topic("recovery")

        def read(_: object) -> dict[Path, Record]:
            records = {}
            for path in copies:
                try:
                    records[path] = open_run(path)[1]
                except UserError as error:
                    errors.append(error)
            return records

        def load(records: dict[Path, Record]) -> None:
            conclude = partial(self._conclude, [*records], errors)
            if records:
                self.session.recover(records.values(), conclude)
            else:
                conclude()

        self.session.reporter.job(tr("Opening…"), read, load)

    def _conclude(self, recovered: list[Path], errors: list[UserError]) -> None:
        self._recovered += recovered
        self._offered = {path: name for path, name in self._offered.items() if path not in recovered}
        if errors:
            message = Phrase("Runs that could not be recovered: {count}. {reason}")
            self._offer(tr(message, count=len(errors), reason=str(errors[0])))
        elif len(recovered) > 1:
            message = Phrase("{count} runs were recovered. Choose among them under File ▸ Unsaved runs.")
            self.window.banner.show_message(tr(message, count=len(recovered)), "recovery")
