"""What a notebook is shown."""

import subprocess
import sys
from pathlib import Path

import nnviz


def test_drawing_loads_no_qt_into_the_caller(tmp_path):
    code = f"""
import sys, nnviz
run = nnviz.train("mlp", "iris", epochs=2)
assert run._repr_html_().count("data:image/png") == 3
run.figure("roc", size=(10, 8)).save({str(tmp_path / "a.pdf")!r})
assert not any(name.startswith(("PySide6", "pyqtgraph")) for name in sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_an_evaluation_shows_users_text_as_text():
    run = nnviz.train("logistic", ([[0], [1], [2], [3]], ["<i>", "<i>", "$a$", "$a$"]), epochs=2)
    shown = run.evaluate().at("train")._repr_html_()
    assert "&lt;i&gt;" in shown and "<i>" not in shown and "<span>$</span>a" in shown and "<img" in shown


def test_a_users_own_network_is_drawn():
    file = str(Path(__file__).parents[1] / "docs" / "examples" / "winnow.py")
    code = f"import nnviz; assert b'PNG' in nnviz.train({file!r}, epochs=1).figure('network')._repr_png_()[0][:4]"
    subprocess.run([sys.executable, "-c", code], check=True)  # here, other tests would find the network too
