"""Processes that train a study's trials on the other cores.

They start afresh from this module. Those of `multiprocessing` would first run the user's script again.
"""

import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any, Literal, NamedTuple

from nnviz.core.errors import UserError
from nnviz.core.text import language, set_language, tr
from nnviz.studies.study import Trial
from nnviz.studies.training import train

_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
Topic = Literal["share", "outcome", "idle", "failed"]


class Message(NamedTuple):
    worker: "Worker"
    topic: Topic
    value: Any


class Worker:
    """It says "idle" once it has started, and again after each task."""

    def __init__(self, trials: Sequence[Trial], inbox: SimpleQueue[Message]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent, which then ends its workers
        )
        self._listener = Thread(target=self._listen, args=(trials, inbox), daemon=True)
        self._listener.start()

    def _listen(self, trials: Sequence[Trial], inbox: SimpleQueue[Message]) -> None:
        assert self._process.stdout
        self.send((language(), trials))
        try:
            while True:
                inbox.put(Message(self, *pickle.load(self._process.stdout)))
        except Exception:
            lost = UserError(tr("A process that was training for the study has ended. Memory may have run out."))
            inbox.put(Message(self, "failed", lost))

    def send(self, value: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # it has ended, which its listener reports
            _write(self._process.stdin, value)

    def close(self) -> None:
        self._process.kill()
        self._listener.join()
        with suppress(OSError), self._process:
            pass


def _write(pipe: IO[bytes], value: object) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pipe, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        _serve(lambda topic, value: _write(pipe, (topic, value)))
    os._exit(0)  # the parent has gone, and there is nobody to flush the pipe to


def _serve(say: Callable[[Topic, Any], None]) -> None:
    code, trials = pickle.load(sys.stdin.buffer)
    set_language(code)
    while True:
        say("idle", None)
        places = pickle.load(sys.stdin.buffer)
        try:
            for outcome in train([trials[place] for place in places], lambda share: say("share", share)):
                say("outcome", replace(outcome, experiment=None))  # type: ignore[arg-type]  # the parent has its rows
        except UserError as error:
            say("failed", error)
        except Exception:
            say("failed", RuntimeError(traceback.format_exc()))
