"""Starting the window, or saying plainly why it cannot start."""

import builtins
import ctypes
import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.core.windows import claim_taskbar_button, fine_timers

if TYPE_CHECKING:
    from nnviz.course.sources import Source
    from nnviz.ui.app.main import App

_PACKAGES = (
    "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-image0 libxcb-render-util0 "
    "libxkbcommon-x11-0 libegl1 libgl1 libfontconfig1 libdbus-1-3"
)
_OTHER_BINDINGS = ("PyQt6", "PyQt5", "PySide2")


def _missing(error: Exception) -> UserError:
    if sys.platform != "linux":
        message = Phrase(
            "The window's library, Qt, could not be loaded ({reason}). Another program's copy of Qt may be in the way. "
            "Install nnviz in a new, empty environment or, on Windows, use its installer."
        )
        return UserError(tr(message, reason=str(error)))
    message = Phrase("The window needs a system library that is missing ({reason}). On Debian or Ubuntu, run:")
    return UserError(f"{tr(message, reason=str(error))}\n  sudo apt install {_PACKAGES}")


def check_qt() -> None:
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise _missing(error) from None


def check_display() -> None:
    """Refuse to start without a display or its libraries, on which Qt would abort the process."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    if sys.platform != "linux" or platform not in ("", "xcb") or (not platform and os.environ.get("WAYLAND_DISPLAY")):
        return
    no_display = Phrase(
        "There is no display to open the window on. Run nnviz on a desktop, or over “ssh -X”. "
        "“nnviz train”, “nnviz steps” and “nnviz render” need none."
    )
    if not os.environ.get("DISPLAY"):
        raise UserError(tr(no_display))
    spec = find_spec("PySide6")
    assert spec and spec.origin
    plugin = Path(spec.origin).parent / "Qt" / "plugins" / "platforms" / "libqxcb.so"
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        raise _missing(error) from None
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    refused = xcb.xcb_connection_has_error(connection)
    # Left open: a server whose last client goes resets itself, and would refuse Qt meanwhile.
    if refused:
        raise UserError(tr(no_display))


@contextmanager
def sharing_the_interpreter() -> Iterator[None]:
    """Set the process up for a painter and a trainer side by side, and afterwards put it back."""
    from PySide6.QtCore import QTimer

    # The collector could free a Qt object from the trainer's thread, so only this thread runs it.
    gc.freeze()
    gc.disable()
    collector = QTimer(interval=1000)
    collector.timeout.connect(lambda: gc.collect(2 if gc.get_count()[2] > 30 else 1))
    collector.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.001)
    try:
        with fine_timers(), threadpool_limits(1):  # more would slow small products, and take the painter's core
            yield
    finally:
        collector.stop()
        sys.setswitchinterval(interval)
        gc.unfreeze()
        gc.enable()


@contextmanager
def _plain_imports() -> Iterator[None]:
    """Take out PySide's import hook meanwhile. It reads each module's source again, for an option that we never use."""
    hook = builtins.__import__
    builtins.__import__ = getattr(builtins, "__orig_import__", hook)
    try:
        yield
    finally:
        builtins.__import__ = hook


def _check_screen() -> None:
    check_qt()
    from PySide6.QtWidgets import QApplication

    if QApplication.instance() is None:
        check_display()


def tell(message: str, details: str = "", mistake: bool = True) -> None:
    """Show a message in a box, for when there is neither a window nor a console."""
    _check_screen()
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QMessageBox

    from nnviz.ui.kit.application import translate_qt

    translate_qt()
    box = QMessageBox(QMessageBox.Icon.Warning if mistake else QMessageBox.Icon.NoIcon, "nnviz", message)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(details)
    box.addButton(tr("Close"), QMessageBox.ButtonRole.RejectRole)
    box.exec()


def assemble(source: "Source | None", language: str | None, path: Path | None) -> "App":
    """Import the window's parts, and put them together."""
    with _plain_imports():
        from nnviz.ui.app.main import App

        app = App(source, language, path.absolute() if path and path.is_file() else None)
    gc.freeze()
    return app


def launch(source: "Source | None" = None, language: str | None = None, path: Path | None = None) -> int:
    """Open the window, and return the exit status once it has closed."""
    if any(f"{binding}.QtCore" in sys.modules for binding in _OTHER_BINDINGS):
        return _launch_apart(source, language, path)
    _check_screen()
    from PySide6.QtCore import QEvent, QEventLoop

    from nnviz.ui.kit.application import application

    claim_taskbar_button()
    qt = application()
    with sharing_the_interpreter():
        app = assemble(source, language, path)  # here, where the collector does not slow its imports
        # A loop of its own ends with this window, whatever other windows the caller has open.
        loop = QEventLoop()
        app.window.closed.connect(loop.quit)
        hook, sys.excepthook = sys.excepthook, lambda _, error, __: app.session.reporter.report(error)
        interrupt = signal.signal(signal.SIGINT, lambda *_: app.window.close())
        try:
            app.window.show()
            status = loop.exec()
        finally:
            sys.excepthook = hook
            signal.signal(signal.SIGINT, interrupt)
        app.shut_down()  # in case the caller's program ended the loop
        app.window.deleteLater()
        app.deleteLater()
        qt.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return status


def _launch_apart(*arguments: object) -> int:
    """Run `launch` in a new process. Each binding brings its own Qt, and a process can hold only one."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYQTGRAPH_QT_LIB": "PySide6"}
    with TemporaryDirectory() as folder:
        request, refusal = Path(folder, "request"), Path(folder, "refusal")
        request.write_bytes(pickle.dumps(arguments))
        with subprocess.Popen([*command, str(request), str(refusal)], env=environment) as process:
            while process.poll() is None:
                _serve_other_windows()
                sleep(0.02)
        if refusal.exists():
            raise UserError(refusal.read_text("utf-8"))
    return process.returncode


def _serve_other_windows() -> None:
    for binding in _OTHER_BINDINGS:
        if (core := sys.modules.get(f"{binding}.QtCore")) and (app := core.QCoreApplication.instance()):
            app.processEvents()


def serve() -> None:
    """Open the window that `_launch_apart` asked for."""
    request, refusal = map(Path, sys.argv[1:])
    try:
        sys.exit(launch(*pickle.loads(request.read_bytes())))
    except UserError as error:
        refusal.write_text(str(error), "utf-8")
