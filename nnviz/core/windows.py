"""What a process has to tell Windows. On other systems each function does nothing."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

APPLICATION_ID = "nnviz"  # the installer gives the Start menu's entry the same one
_SEARCH_SYSTEM32 = 0x800


def load_system_icu() -> None:
    """Load Windows' own icuuc.dll, which Qt needs, before Anaconda's library of the same name can hide it."""
    if sys.platform == "win32":
        with suppress(OSError):  # Qt before 6.10 does without it
            ctypes.WinDLL("icuuc.dll", winmode=_SEARCH_SYSTEM32)


def claim_taskbar_button() -> None:
    """Give the window a button and an icon of its own, in place of Python's."""
    if sys.platform == "win32":
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(APPLICATION_ID)


@contextmanager
def fine_timers() -> Iterator[None]:
    """Make timed waits exact to a millisecond. Otherwise they are rounded up to 15.6 ms, a whole frame."""
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
    try:
        yield
    finally:
        if sys.platform == "win32":
            ctypes.windll.winmm.timeEndPeriod(1)


@contextmanager
def children_ignoring_ctrl_c() -> Iterator[None]:
    """Make the processes that start meanwhile ignore Ctrl-C from their first moment."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
    try:
        yield
    finally:
        if sys.platform == "win32":
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
