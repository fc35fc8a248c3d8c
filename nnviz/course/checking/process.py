"""Checks a program in a process of its own, which has a time limit and can be cancelled.

The two processes talk through files, since a windowed Python has no standard streams. Nothing here forks or signals.
"""

import faulthandler
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from threadpoolctl import threadpool_limits

from nnviz.core.text import language, set_language, tr
from nnviz.course.checking.examiner import Allowance, examine
from nnviz.course.checking.student import FILE, Student
from nnviz.course.checking.verdict import Verdict
from nnviz.engine.run import Run

SECONDS = 10.0  # for which the program may run without finishing a step
_SPARE, _POLL, _RESET_EVERY = 120.0, 0.05, 0.25  # seconds
_REQUEST, _VERDICT, _STACK = "request", "verdict", "stack"
# A ._pth file makes Python ignore PYTHONPATH, so the package's folder goes as an argument.
_START = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve(sys.argv[2])"


def check_program(
    source: str, path: Path, run: Run, seconds: float = SECONDS, waiting: Callable[[], object] = lambda: None
) -> Verdict:
    """Run the text of a program beside a run at step 0. `waiting` is called often, and cancels by raising."""
    with TemporaryDirectory(prefix="nnviz-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / _REQUEST).write_bytes(pickle.dumps((source, path.absolute(), run.record(), seconds, language())))
        with subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[3]), name],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "MPLBACKEND": "agg"},  # or a plot's window would wait to be closed
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            try:
                ended = _wait(process, monotonic() + 5 * seconds + _SPARE, waiting)
            finally:
                process.kill()
        if (folder / _VERDICT).exists():
            verdict: Verdict = pickle.loads((folder / _VERDICT).read_bytes())
            return verdict
        stack = (folder / _STACK).read_text("ascii", "replace") if (folder / _STACK).exists() else ""
    return replace(_unfinished(source, path, stack, seconds, ended), source=source)


def _wait(process: subprocess.Popen[bytes], end: float, waiting: Callable[[], object]) -> bool:
    """Return whether the process ends by itself in time."""
    while monotonic() < end:
        waiting()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL)
            return True
    return False


def _unfinished(source: str, path: Path, stack: str, seconds: float, ended: bool) -> Verdict:
    lines = [int(line) for line in re.findall(rf'File "{FILE}", line (\d+)', stack)]
    if ended and not stack.startswith("Timeout"):
        message = tr("The program's process ended before the check was over.")
        return Verdict("exception", message, line=next(iter(lines), None))
    message = tr(
        "It ran for {seconds} seconds without finishing a step, and was stopped. Look for a loop that never ends.",
        seconds=f"{seconds:g}",
    )
    return Verdict("timeout", message, line=Student(source, path).loop_around(lines) if lines else None)


def serve(name: str) -> None:
    """Answer the request in a folder. This is the other process."""
    folder = Path(name)
    source, path, record, seconds, chosen = pickle.loads((folder / _REQUEST).read_bytes())
    set_language(chosen)
    run, last_reset = Run(record), -_RESET_EVERY
    with (folder / _STACK).open("w") as stack, Path(os.devnull).open("w", encoding="utf-8", errors="replace") as sink:

        def alive() -> None:
            """Reset the watchdog. It needs no lock of Python's, so it also ends a loop inside NumPy."""
            nonlocal last_reset
            if monotonic() - last_reset > _RESET_EVERY:
                faulthandler.dump_traceback_later(seconds + _RESET_EVERY, file=stack, exit=True)
                last_reset = monotonic()

        faulthandler.enable(stack)
        sys.stdout = sys.stderr = sink
        sys.argv, sys.dont_write_bytecode = [str(path)], True
        sys.path.append(str(path.parent))
        os.chdir(path.parent)
        with threadpool_limits(1):
            verdict = examine(source, path, run, Allowance(0.3 * seconds, seconds, 0.3 * seconds), alive)
        faulthandler.cancel_dump_traceback_later()
        (folder / _VERDICT).write_bytes(pickle.dumps(verdict))
    os._exit(0)  # a thread that the program has started must not keep it alive
