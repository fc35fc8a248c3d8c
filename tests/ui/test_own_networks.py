"""The manual's networks in the window."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QUrl

from nnviz.core.markup import plain
from nnviz.engine.experiment import Experiment
from tests import internal
from tests.test_own_networks import MEAN, TRAP, WINNOW


@pytest.fixture(autouse=True)
def installed(networks):
    for name, source in (("winnow", WINNOW), ("mean", MEAN), ("broken", "x = 1\nx +")):
        (networks / f"{name}.py").write_text(source, "utf-8")


def working(app):
    return " ".join(plain(line.whole) for line in app.frame.walkthrough.lines)


def test_winnow_is_chosen_stepped_rewound_trained_and_saved(app, answers, tmp_path):
    app.window.sidebar.turn_to("setup")
    setup = app.window.sidebar.setup
    assert setup.broken.isVisible() and "broken.py”, line 2: SyntaxError" in setup.broken.text()
    app.choose(setup.model, "winnow")
    app.choose(setup.data, "or")
    assert (setup.model.currentText(), app.frame.position.titles) == ("Winnow", ("Sample", "Output", "Update"))
    app.press("Right", times=5)
    app.click(app.canvas, app.weight("weights_1", (1, 0)))
    assert "w_21 ← w_21λ^" in working(app) and working(app).endswith("= 2")
    app.press("Right")
    assert app.frame.parameters["weights_1"].tolist() == [[1], [2]]
    app.press("Left", times=3)
    assert app.frame.parameters["weights_1"].tolist() == [[1], [1]]

    app.press("A")
    app.press("Right", times=2)
    (rule,) = app.frame.walkthrough.listing.rule
    assert (rule.file, rule.lines[rule.paused - rule.first].strip()) == ("winnow.py", "yield Update(error)")

    speed = app.window.transport.speed
    speed.setValue(speed.maximum())
    app.press("Space")
    app.until(lambda: app.frame.ending)
    assert app.frame.scores.curves["train_accuracy"][[0, -1], 1].tolist() == [0.5, 1]
    answers.append(tmp_path / "winnow.nnviz")
    app.documents.save()
    app.settle()
    np.testing.assert_equal(internal.load(tmp_path / "winnow.nnviz").parameters, app.frame.parameters)


def test_the_quiz_asks_for_its_numbers(start):
    app = start(Experiment("winnow", {"name": "or"}))
    app.press("Right", times=4)
    app.press("Q")
    assert app.window.quiz.isVisible()
    app.type("1")
    assert app.window.quiz.score.text() == "1 of 1 right"


def test_a_presenter_that_only_explains_gets_titles_and_tables(start):
    app = start(Experiment("mean"))
    assert (app.frame.position.titles, app.frame.offered) == (("Look", "Move"), {"w": "w"})
    app.press("Right")
    assert working(app).startswith("w_1 ←")
    table = app.window.network.view.views[0]
    box = table._box()[0]
    app.click(table, (box.center() + box.bottomLeft()) / 2)
    assert working(app).startswith("w_2 ←")


def test_a_dropped_program_is_not_run(app, tmp_path, monkeypatch, networks):
    monkeypatch.chdir(tmp_path)
    Path("trap.py").write_text(TRAP, "utf-8")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(tmp_path / "trap.py")])
    app.documents.open_mime(dropped)
    app.settle()
    assert "was not run" in app.complaint and str(networks) in app.complaint
    assert app.frame.setup.experiment.model == "mlp" and not Path("ran").exists()
