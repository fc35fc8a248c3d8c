"""`nnviz-gui` as Windows starts it, with no standard streams."""

import sys

import pytest
from PySide6.QtWidgets import QMessageBox

from nnviz.cli import gui, window


@pytest.fixture
def said(monkeypatch):
    def said(*arguments):
        boxes = []
        with monkeypatch.context() as patch:
            patch.setattr(QMessageBox, "exec", lambda box: boxes.append(box.text() + box.detailedText()))
            patch.setattr(sys, "stdout", None)
            patch.setattr(sys, "stderr", None)
            status = gui.main([*arguments, "--lang", "en"])
            sys.stdout.close(), sys.stderr.close()
        return status, boxes

    return said


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["absent.nnviz"], 2, "Cannot read “absent.nnviz”"),
        (["--colour"], 2, "--colour"),
        (["train", "mlp"], 2, "only opens the window"),
        (["--help"], 0, "nnviz train"),
    ],
)
def test_what_a_console_would_show_is_in_one_box(said, arguments, status, words):
    ended, (box,) = said(*arguments)
    assert ended == status and words in box


def test_a_crash_is_in_a_box_with_its_traceback(said, monkeypatch):
    monkeypatch.setattr(window, "launch", lambda *_: 1 / 0)
    status, (box,) = said()
    assert status == 1 and "could not be opened (ZeroDivisionError" in box and "Traceback" in box


def test_a_window_that_closes_normally_leaves_no_box(said, monkeypatch):
    monkeypatch.setattr(window, "launch", lambda *_: print("closed") or 0)
    assert said("backprop") == (0, [])
