"""Processes that train a study's trials on the other cores.

They are loky's, which start afresh. Those of `multiprocessing` would first run the user's script again.
"""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from multiprocessing import Pipe
from threading import Thread
from typing import Any

import psutil

from nnviz.core.errors import UserError
from nnviz.core.text import language, set_language, tr
from nnviz.core.windows import children_ignoring_ctrl_c
from nnviz.studies.results import Outcome
from nnviz.studies.study import Trial
from nnviz.studies.training import train

_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_reports: Any = None  # in a worker, its end of the pipe for progress


class Pool:
    """Workers that each train one task's trials at a time. A task is known by its number."""

    def __init__(self, size: int) -> None:
        from loky import ProcessPoolExecutor

        self.size = size
        self.started = False  # whether any worker has begun to train
        self.futures: dict[int, Future[list[Outcome]]] = {}
        self._reader, self._writer = Pipe(duplex=False)
        with _safe_path():
            self._executor = ProcessPoolExecutor(
                size, initializer=_start_worker, initargs=(self._writer, language(), os.getpid()), env=_ONE_THREAD
            )

    def submit(self, number: int, trials: Sequence[Trial]) -> None:
        """Give a task to the next free worker."""
        with _safe_path(), children_ignoring_ctrl_c(), _reporting_lost_workers():
            self.futures[number] = self._executor.submit(_train_in_worker, number, trials)

    def shares(self) -> dict[int, float]:
        """Return the share done of each task that has reported since the last call."""
        shares = {}
        while self._reader.poll():
            number, share = self._reader.recv()
            shares[number], self.started = share, True
        return shares

    def finished(self) -> dict[int, list[Outcome]]:
        """Return the outcomes of each task that has finished since the last call, or raise what it raised."""
        done = [number for number, future in self.futures.items() if future.done()]
        with _reporting_lost_workers():
            return {number: self.futures.pop(number).result() for number in done}

    def close(self) -> None:
        """End the workers, even in the middle of a task."""
        self._executor.shutdown(kill_workers=True)
        self._reader.close()
        self._writer.close()


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keep the processes that start meanwhile from importing, say, a `random.py` in the working folder."""
    former = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        if former is None:
            os.environ.pop("PYTHONSAFEPATH", None)
        else:
            os.environ["PYTHONSAFEPATH"] = former


@contextmanager
def _reporting_lost_workers() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise UserError(tr("A process that was training for the study has ended. Memory may have run out.")) from None


def _start_worker(reports: Any, code: str, parent: int) -> None:
    global _reports
    _reports = reports
    set_language(code)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the study's process, which then ends its workers
    sys.stdout = sys.stderr  # standard output is for results
    Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """End this worker when the study's process ends, which may be killed with no chance to close its pool."""
    try:
        psutil.Process(parent).wait()
    finally:
        os._exit(0)


def _train_in_worker(number: int, trials: Sequence[Trial]) -> list[Outcome]:
    return list(train(trials, lambda share: _reports.send((number, share))))
