"""The thread that owns the workspace. Commands go in through a queue; snapshots come out, one at a time."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import zip_longest
from queue import Empty, SimpleQueue
from time import sleep
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QThread, QTimer, Signal

from nnviz.core.errors import UserError
from nnviz.session.workspace import Snapshot, Workspace

T = TypeVar("T")
_PAINTED, _CLOSE = object(), object()


@dataclass(frozen=True)
class Command:
    """An `action` for the trainer's thread. `done` and `refused` are called on the window's."""

    action: Callable[[], Any]
    done: Callable[[Any], object] | None = None
    refused: Callable[[UserError], object] | None = None  # without one, a refusal is reported like a fault
    target: int | str | None = None  # the command is dropped if this run, or this network, is no longer open
    merge_key: str = ""  # of several in a row with the same key, only the last is carried out
    quiet: bool = False  # changes nothing on the screen


class TrainerThread(QThread):
    """Once it has started, only a command's action may touch the workspace."""

    painted = Signal()
    _posted = Signal(object, object)

    def __init__(
        self, workspace: Workspace, show: Callable[[Snapshot], None], fail: Callable[[Exception], None], parent: QObject
    ) -> None:
        super().__init__(parent)
        self.workspace, self._show = workspace, show
        self._queue: SimpleQueue[Any] = SimpleQueue()
        self._loop = _Loop(workspace, self._queue, self._posted.emit, self._receive, fail)
        self._painting = QTimer(self, singleShot=True, interval=0)
        self._painting.timeout.connect(self._paint)
        self._posted.connect(self._deliver)
        self.setStackSize(8 << 20)  # macOS's default is too small for BLAS

    def run(self) -> None:
        self._loop.run()

    def send(self, command: Command) -> None:
        self._queue.put(command)

    def ask(self, question: Callable[..., T], *arguments: Any) -> T:
        """Call a function on the trainer's thread and wait for its result, which comes within one frame."""
        answer: Future[T] = Future()

        def find() -> None:
            try:
                answer.set_result(question(*arguments))
            except Exception as error:
                answer.set_exception(error)

        self.send(Command(find, quiet=True))
        return answer.result()

    def close(self) -> None:
        self._queue.put(_CLOSE)
        self.wait()

    def _deliver(self, callback: Callable[[Any], object], value: Any) -> None:
        callback(value)

    def _receive(self, snapshot: Snapshot) -> None:
        self._painting.start()
        self._show(snapshot)

    def _paint(self) -> None:
        """Paint the snapshot, and release the trainer, which has left the interpreter to the window meanwhile."""
        try:
            QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
        finally:  # a fault in painting comes out here, and the trainer would wait for ever
            self._queue.put(_PAINTED)
        self.painted.emit()


@dataclass
class _Loop:
    """All that runs on the trainer's thread. It reaches the window only through `post`."""

    workspace: Workspace
    queue: SimpleQueue[Any]
    post: Callable[[Callable[[Any], object], Any], None]  # calls a function with a value, on the window's thread
    show: Callable[[Snapshot], None]
    fail: Callable[[Exception], None]
    in_flight: bool = False  # a snapshot has yet to be painted
    dirty: bool = True  # a command has changed something since the last snapshot

    def run(self) -> None:
        while _CLOSE not in (messages := self._wait()):
            if _PAINTED in messages:
                self.in_flight = False
            commands = [message for message in messages if message is not _PAINTED]
            for command, following in zip_longest(commands, commands[1:]):
                if not (command.merge_key and following and following.merge_key == command.merge_key):
                    self._guarded(self._execute, command)
            if not self.in_flight:
                self._guarded(self._next_snapshot)

    def _wait(self) -> list[Any]:
        """Wait until there is a message or something to do, and return all the messages."""
        timeout = None
        if not self.in_flight:
            timeout = 0.0 if self.dirty else self.workspace.player.wait()
        messages = []
        try:
            messages.append(self.queue.get(timeout=timeout))
            while True:
                messages.append(self.queue.get_nowait())
        except Empty:
            return messages

    def _execute(self, command: Command) -> None:
        if not command.quiet:
            self.dirty = True
        if command.target is not None and not self.workspace.is_current(command.target):
            return
        try:
            result = command.action()
        except UserError as refusal:  # it changed nothing, so training goes on
            self.post(command.refused or self.fail, refusal)
            return
        if command.done:
            self.post(command.done, result)

    def _next_snapshot(self) -> None:
        """Train for a frame's time and show the result. A command is answered at once, before any more training."""
        dirty, self.dirty, player = self.dirty, False, self.workspace.player
        if player.wait() == 0 and not (dirty and (player.playing or player.task)):
            player.tick(self._wanted)
            if not self.queue.empty():
                self.dirty = True  # the frame can wait, and show what the command does too
                return
        elif not dirty:
            return
        self.post(self.show, self.workspace.snapshot(dirty, self._report))
        self.in_flight = True

    def _wanted(self) -> bool:
        # A rule that drops the interpreter's lock only for instants would keep the window from ever taking it.
        sleep(2e-5)
        return not self.queue.empty()

    def _report(self, error: Exception) -> None:
        self.post(self.fail, error)

    def _guarded(self, work: Callable[..., None], *arguments: Any) -> None:
        try:
            work(*arguments)
        except Exception as error:
            self.workspace.player.halt()
            self._report(error)
