"""Long work off the window's thread, with progress and a way to cancel."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from threading import Event, Thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from nnviz.core.progress import Progress
from nnviz.core.text import tr

T = TypeVar("T")


class Cancelled(Exception):
    pass


def reporting(items: Iterable[T], count: int, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(min(done / max(count, 1), 1))
        yield item


class Job(QObject):
    """Work on a thread of its own. With a title, it shows a progress dialog once it has run for a moment.

    A job that `writes` a file says so, and the window then asks before it closes.
    """

    progressed = Signal(float)
    _ended = Signal(object, object)

    def __init__(
        self,
        parent: QWidget,
        title: str,
        work: Callable[[Progress], Any],
        done: Callable[[Any], object],
        failed: Callable[[Exception], object],
        writes: Path | None = None,
    ) -> None:
        super().__init__(parent)
        self.writes = writes
        self._finished = self._abandoned = False
        self._done, self._failed, self._cancelled = done, failed, Event()
        self._dialog = QProgressDialog(title, tr("Cancel"), 0, 0, parent) if title else None
        if self._dialog:
            self._dialog.setWindowModality(Qt.WindowModality.NonModal)
            # It comes up unasked, and would take the keys that are meant for the window: Space would cancel it.
            self._dialog.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
            self._dialog.setMinimumDuration(400)
            self._dialog.setValue(0)
            self._dialog.canceled.connect(self.cancel)
        self.progressed.connect(self._show)
        self._ended.connect(self._finish)
        self._share = 0.0
        # A daemon, so that a library call that cannot be interrupted does not hold up closing.
        self._thread = Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancelled.set()

    def abandon(self) -> None:
        """Cancel it for good: its thread will not call into Qt again, which may be shutting down."""
        self._abandoned = True
        self.cancel()
        if self._dialog and not self._finished:
            self._dialog.reset()

    @property
    def pending(self) -> bool:
        """Return whether its result is still wanted, and has not been handed over."""
        return not (self._finished or self._cancelled.is_set())

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def join(self) -> None:
        self._thread.join()

    def _progress(self, share: float) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        if abs(share - self._share) >= 0.01:
            self._share = share
            self.progressed.emit(share)

    def _run(self, work: Callable[[Progress], Any]) -> None:
        result, error = None, None
        try:
            result = work(self._progress)
        except Exception as raised:
            error = raised
        try:
            if not self._abandoned:
                self._ended.emit(result, error)
        except RuntimeError:  # the window has gone
            return

    def _show(self, share: float) -> None:
        if self._dialog and not self._cancelled.is_set():
            self._dialog.setMaximum(101)
            self._dialog.setValue(int(100 * share))

    def _finish(self, result: Any, error: Exception | None) -> None:
        self._finished = True
        self.deleteLater()
        if self._dialog:
            self._dialog.reset()
            self._dialog.deleteLater()
        if self._cancelled.is_set():
            return
        if error is None:
            self._done(result)
        else:
            self._failed(error)
