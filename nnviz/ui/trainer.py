"""The thread that owns the run. Commands go in through a queue; frames come out, one at a time."""

from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from time import sleep
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, QThread, Signal

from nnviz.core.errors import UserError
from nnviz.session.desk import Desk

T = TypeVar("T")
Command = Callable[[Desk], Any]


class _Order(NamedTuple):
    command: Command
    reply: Callable[[Any], object] | None
    replaces: str  # of several like it in a row, only the last is carried out
    quiet: bool  # changes nothing on the screen


_PAINTED, _CLOSE = object(), object()


class Trainer(QThread):
    frame = Signal(object)
    failed = Signal(object)
    _answered = Signal(object, object)

    def __init__(self, desk: Desk, parent: QObject) -> None:
        super().__init__(parent)
        self._desk = desk
        self._orders: SimpleQueue[Any] = SimpleQueue()
        self._in_flight, self._stale = False, True
        self.setStackSize(8 << 20)  # macOS's default is too small for BLAS
        self._answered.connect(self._reply)

    def send(
        self, command: Command, reply: Callable[[Any], object] | None = None, replaces: str = "", quiet: bool = False
    ) -> None:
        """`command` runs on this thread. `reply` gets its result, on the window's."""
        self._orders.put(_Order(command, reply, replaces, quiet))

    def ask(self, question: Callable[[Desk], T]) -> T:
        """Waits for the answer, which comes within one slice of training."""
        answer: Future[T] = Future()

        def find(desk: Desk) -> None:
            try:
                answer.set_result(question(desk))
            except Exception as error:
                answer.set_exception(error)

        self.send(find, quiet=True)
        return answer.result()

    def painted(self) -> None:
        """Until the window says so, the trainer stays parked and leaves it the interpreter."""
        self._orders.put(_PAINTED)

    def close(self) -> None:
        self._orders.put(_CLOSE)
        self.wait()

    def _reply(self, reply: Callable[[Any], object], result: Any) -> None:
        reply(result)

    def _waiting(self) -> list[Any]:
        wait = None if self._in_flight else 0.0 if self._stale else self._desk.player.wait()
        orders = []
        try:
            orders.append(self._orders.get(timeout=wait))
            while True:
                orders.append(self._orders.get_nowait())
        except Empty:
            return orders

    def run(self) -> None:
        while _CLOSE not in (waiting := self._waiting()):
            self._in_flight &= _PAINTED not in waiting
            orders = [order for order in waiting if order is not _PAINTED]
            for order, following in zip(orders, [*orders[1:], None], strict=False):
                if not (order.replaces and following and following.replaces == order.replaces):
                    self._guarded(self._carry_out, order)
                    self._stale |= not order.quiet
            if not self._in_flight:
                self._guarded(self._next_frame)

    def _carry_out(self, order: _Order) -> None:
        try:
            result = order.command(self._desk)
        except UserError as refusal:  # it changed nothing, so training goes on
            self.failed.emit(refusal)
            return
        if order.reply:
            self._answered.emit(order.reply, result)

    def _next_frame(self) -> None:
        """An order is answered at once, before any more training."""
        stale, self._stale, player = self._stale, False, self._desk.player
        if player.wait() == 0 and not (stale and player.playing):
            player.tick(self._wanted)
            if not self._orders.empty():
                self._stale = True  # the frame can wait, and show what the order does too
                return
        elif not stale:
            return
        self.frame.emit(self._desk.showing(stale, self.failed.emit))
        self._in_flight = True

    def _wanted(self) -> bool:
        # A rule that drops the interpreter's lock only for instants would keep the window from ever taking it.
        sleep(2e-5)
        return not self._orders.empty()

    def _guarded(self, work: Callable[..., None], *arguments: Any) -> None:
        try:
            work(*arguments)
        except Exception as error:
            self._desk.player.halt()
            self.failed.emit(error)
