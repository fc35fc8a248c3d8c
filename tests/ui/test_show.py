"""`nnviz.show` inside someone else's program."""

import os
import subprocess
import sys
from pathlib import Path

import nnviz

BESIDE_ANOTHER_WINDOW = """
import gc, nnviz
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLabel
from nnviz.ui.app.main import App
from nnviz.ui.panes.window import MainWindow
app, other = QApplication([]), QLabel("the caller's own")
other.show()
for _ in range(2):
    QTimer.singleShot(0, lambda: [w.close() for w in app.topLevelWidgets() if isinstance(w, MainWindow)])
    nnviz.show(nnviz.train("mlp", epochs=1))
gc.collect()
print(app.topLevelWidgets() == [other], other.isVisible(), any(type(o) is App for o in gc.get_objects()))
"""
AFTER_ANOTHER_BINDING = """
import sys, types, nnviz
sys.modules["PyQt6"] = sys.modules["PyQt6.QtCore"] = core = types.ModuleType("PyQt6")
core.QCoreApplication = types.SimpleNamespace(instance=lambda: None)
nnviz.show(nnviz.train("mlp", epochs=3))
print("PySide6" in sys.modules)
"""
CLOSE_AT_ONCE = """
import sys
if sys.flags.safe_path:
    from PySide6.QtCore import QTimer
    from nnviz.ui.panes.window import MainWindow
    display = MainWindow.display
    def close_soon(window, frame):
        MainWindow.display = display
        print(frame.position.done, flush=True)
        QTimer.singleShot(0, window.close)
    MainWindow.display = close_soon
"""


def output(script, tmp_path):
    folders = {name: str(tmp_path) for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "HOME")}
    path = os.pathsep.join([str(Path(nnviz.__file__).parents[1]), str(tmp_path)])
    environment = os.environ | folders | {"QT_QPA_PLATFORM": "offscreen", "PYTHONPATH": path}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True, timeout=120).split()


def test_it_returns_while_another_window_is_open_and_leaves_nothing_behind(tmp_path):
    assert output(BESIDE_ANOTHER_WINDOW, tmp_path) == ["True", "True", "False"]


def test_after_another_binding_of_qt_the_run_opens_in_a_process_of_its_own(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(CLOSE_AT_ONCE)
    assert output(AFTER_ANOTHER_BINDING, tmp_path) == [str(3 * 17), "False"]
