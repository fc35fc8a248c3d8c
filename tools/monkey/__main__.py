"""python -m tools.monkey MOVES [FIRST SEED]: each sitting has a new window and the next seed."""

import gc
import os
import sys
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from PySide6.QtCore import QEvent, QStandardPaths, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from nnviz.ui.app.main import App
from nnviz.ui.kit.application import application
from tools.driver import Driver
from tools.monkey.monkey import Monkey
from tools.monkey.sitting import sitting

SITTING = 2000  # moves in one window
_NOTICES = ("plugin does not support", "OpenType support missing")  # Qt goes on, and takes a font of the system's


def troubles_of(seed, moves, extremes):
    """Return the faults, warnings and leaks of one sitting."""
    troubles, trail = [], []

    def note_warning(kind, _, message):
        if kind != QtMsgType.QtDebugMsg and not any(notice in message for notice in _NOTICES):
            troubles.append(f"{message} after {trail[-8:]}")

    def note_exception(_, error, __):
        troubles.append(f"{''.join(traceback.format_exception(error))}after {trail[-20:]}")

    with TemporaryDirectory() as folder:
        QStandardPaths.writableLocation = lambda _: folder
        os.environ.update(dict.fromkeys(("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), folder))
        qInstallMessageHandler(note_warning)
        sys.excepthook = note_exception
        app = Driver(App(None, "en"))
        monkey = Monkey(app, Path(folder), seed, extremes=extremes)
        trail = monkey.trail
        try:
            if leaked := sitting(monkey, moves):
                troubles.append(f"left behind: {leaked}")
        except Exception:
            note_exception(*sys.exc_info())
            troubles[:0] = ["".join(fault.args) for fault in monkey.faults[:1]]
        app.app.shut_down(agreed=True)
        app.window.deleteLater()
        app.app.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        QApplication.clipboard().clear()  # offscreen, Qt would free what Python put there after Python has ended
    return troubles


def main(moves, first_seed=0):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application()
    gc.disable()  # as in the application, only this thread may collect
    failed = False
    for seed, done in enumerate(range(0, moves, SITTING), first_seed):
        began, count = process_time(), min(SITTING, moves - done)
        troubles = troubles_of(seed, count, extremes=seed % 10 == 9)
        failed |= bool(troubles)
        outcome = (
            "\n".join(troubles[:3]) or f"no fault, {count / (process_time() - began):.0f} moves a processor second"
        )
        print(f"seed {seed}: {outcome}", flush=True)
    return failed


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main(*map(int, sys.argv[1:])))
