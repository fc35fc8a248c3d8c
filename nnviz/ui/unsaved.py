"""Work that is not saved: asking before it is lost, and bringing it back after a crash."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer

from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.text import Phrase, shown, tr
from nnviz.engine.opening import open_run
from nnviz.engine.record import Record
from nnviz.session.desk import Desk, Recovered
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.questions import DISCARD, YES, ask
from nnviz.ui.recovery import Recovery

if TYPE_CHECKING:
    from nnviz.ui.controller import Controller

_KEEP_EVERY, _KEEP_TRAINING_EVERY = 2000, 15  # milliseconds, and how many of those


class Unsaved(QObject):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.controller, self.window = controller, controller.window
        self.recovery = Recovery()
        self.offered = self.recovery.abandoned()
        self._recovered: list[Path] = []  # copies that may go once this window has made its own
        self._keeping: Job | None = None
        self._kept: tuple[Any, int] = (None, 0)
        self._ticks = 0
        self.timer = QTimer(self, interval=_KEEP_EVERY)
        self.timer.timeout.connect(self.keep)
        self.timer.start()
        if self.offered:
            self._offer(tr("nnviz did not close properly. Runs that were not saved: {count}.", count=len(self.offered)))

    # Asking

    def names(self) -> dict[Hashable, str]:
        """Return a name for each unsaved run. No two are the same."""
        records = self.controller.trainer.ask(lambda desk: {place: desk.record_of(place) for place in desk.unsaved})
        names, seen = {}, Counter[str]()
        for place, record in records.items():
            name = self._name(place, record)
            seen[name] += 1
            names[place] = name if seen[name] == 1 else f"{name} ({seen[name]})"
        return names

    def _name(self, place: Hashable, record: Record) -> str:
        if found := self.controller.course.page_at(place):
            where = tr("{lesson}, page {number}", lesson=str(found[0].title), number=found[1] + 1)
        elif isinstance(place, Recovered):
            where = tr("Recovered run {number}", number=place.number)
        else:
            where = tr("Your own experiment")
        table = record.experiment.table
        return " · ".join([where, tr(record.experiment.kind.title), *([shown(table.title)] if table else [])])

    def may_discard(self, *places: Hashable) -> bool:
        """Ask about those of these runs that are not saved, or about all, and return whether to go on."""
        names = {place: name for place, name in self.names().items() if place in places or not places}
        if not names:
            return True
        text = tr("This work is not saved. It holds data or weights that you entered, or a long training.")
        save = tr("Save…") if len(names) == 1 else tr("Save each…")
        answer = ask(self.window, text, names.values(), {YES: save, DISCARD: tr("Discard")})
        if answer == YES:
            return all(self.controller.documents.save_now(place, name) for place, name in names.items())
        return answer == DISCARD

    def go_to(self, place: Hashable) -> None:
        course = self.controller.course
        if found := course.page_at(place):
            course.open(*found)
        else:
            self.controller.send(lambda desk: desk.visit(place), lambda _: course.enter(None, 0))

    # Copies in case of a crash

    def keep(self) -> None:
        """Copy the unsaved runs soon after an edit, and now and then while training."""
        showing, self._ticks = self.controller.showing, self._ticks + 1
        edits, step = (showing.revision, showing.unsaved, len(self._recovered)), showing.frame.position.done
        moved = step != self._kept[1] and (not showing.frame.playing or self._ticks % _KEEP_TRAINING_EVERY == 0)
        if (edits != self._kept[0] or moved) and not (self._keeping and self._keeping.running):
            self._kept = edits, step
            self.controller.trainer.send(Desk.worth_keeping, partial(self._keep, [*self._recovered]), quiet=True)

    def _keep(self, replaced: list[Path], records: dict[int, Record]) -> None:
        def work(_: object) -> None:
            with opening(self.recovery.folder):
                self.recovery.keep(records)
            self.recovery.discard(replaced)

        if self._keeping and self._keeping.running:
            self._kept = None, 0  # so that it is tried again
        elif self.timer.isActive() and (records or replaced or self.recovery.folder.exists()):
            self._keeping = self.controller.job("", work)

    def _offer(self, message: str) -> None:
        self.window.banner.show_message(
            message, "recovery", {tr("Recover"): self.recover, tr("Discard"): self._decline}
        )

    def _decline(self) -> None:
        self.recovery.discard(self.offered)
        self.offered = []

    def recover(self) -> None:
        """Open every copy that can be read. The others stay on offer."""
        copies, complaints = [*self.offered], []
        self.window.banner.hide_topic("recovery")

        def read(_: object) -> dict[Path, Record]:
            records = {}
            for path in copies:
                try:
                    records[path] = open_run(path)[1]
                except UserError as error:
                    complaints.append(str(error))
            return records

        def take_up(records: dict[Path, Record]) -> None:
            self.controller.send(lambda desk: desk.recover(records.values()), lambda _: taken_up([*records]))

        def taken_up(paths: list[Path]) -> None:
            self._recovered += paths
            self.offered = [path for path in self.offered if path not in paths]
            if paths:
                self.controller.course.enter(None, 0)
            if complaints:
                message = Phrase("Runs that could not be recovered: {count}. {reason}")
                self._offer(tr(message, count=len(complaints), reason=complaints[0]))
            elif len(paths) > 1:
                message = Phrase("{count} runs were recovered. Choose among them under File ▸ Unsaved runs.")
                self.window.banner.show_message(tr(message, count=len(paths)), "recovery")

        self.controller.job(tr("Opening…"), read, take_up)

    def stop_keeping(self) -> None:
        self.timer.stop()
        if self._keeping:
            self._keeping.join()

    def remove_copies(self) -> None:
        """Remove this window's copies, once the user has saved or discarded every run."""
        self.recovery.discard(self._recovered)
        self.recovery.close()
