import pytest
from PySide6.QtWidgets import QFileDialog

from nnviz.core.figures import Path
from nnviz.engine.experiment import Experiment
from nnviz.ui.features.checking import Checking
from tests.course.student_programs import written

pytestmark = pytest.mark.slow
HIDDEN_TERM = "e = b * (1 - b) * (w @ g)"


def outcome(app, feature, wanted):
    app.until(lambda: feature.checked and feature.checked.verdict.outcome == wanted)
    app.settle()
    app.settle()
    return feature.checked.verdict


def test_a_program_is_shown_where_it_differs_and_checked_again_when_saved(start, tmp_path, monkeypatch):
    _, source = written("bp", tmp_path)
    path, app = tmp_path / "mine.py", start(Experiment("som"))
    feature, card = app.app.feature(Checking), app.window.network
    late = "e = b * (1 - b) * (w @ g) * (1 if y[0] == Y[0, 0] else 3)"
    path.write_text(source.replace(HIDDEN_TERM, late), "utf-8")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    assert not card.algorithm.check.isVisible()
    card.turn(True)
    card.algorithm.check.menu().actions()[0].trigger()
    difference = outcome(app, feature, "differs").difference
    assert app.frame.position.step == difference.step > 0
    assert app.frame.walkthrough.formulas[0].value == pytest.approx(difference.expected)
    assert late in card.verdict.message.text() and not card.shows_code

    path.write_text(source.replace(HIDDEN_TERM, "e = <b>"), "utf-8")
    line, shown = outcome(app, feature, "syntax").line, card.algorithm.source
    assert card.shows_code and [shown.rows[k].number for k in shown.lit] == [line]

    path.write_text(source, "utf-8")
    outcome(app, feature, "agrees")
    app.until(lambda: app.frame.ending)
    marks = app.window.curves.page_maker()(app.frame).figure.marks
    curves = {mark.name: mark.xy for mark in marks if isinstance(mark, Path)}
    assert list(curves) == ["nnviz", "your program"]
    assert curves["your program"][-1] == pytest.approx(curves["nnviz"][-1])

    app.session.choose_model("som")
    app.settle()
    assert not app.window.curves.own
    card.verdict.dismissed.emit()
    assert feature.path is None


def test_a_verdict_does_not_stay_under_another_kind_of_network(start, tmp_path):
    run, _ = written("bp", tmp_path)
    app = start(run.experiment)
    feature = app.app.feature(Checking)
    feature.follow(tmp_path / "mine.py")
    outcome(app, feature, "agrees")
    app.session.open_run(Experiment("som"))
    app.settle()
    assert not app.window.network.verdict.isVisible() and feature.path is None


def test_the_run_on_the_screen_is_kept_and_an_endless_program_is_cancelled(start, tmp_path):
    run, source = written("bp", tmp_path)
    path, app = tmp_path / "mine.py", start(run.experiment)
    feature, run_id = app.app.feature(Checking), app.session.state.snapshot.run_id
    feature.follow(path)
    outcome(app, feature, "agrees")
    assert app.session.state.snapshot.run_id == run_id

    path.write_text(source.replace(HIDDEN_TERM, "while True: open('beat', 'w').close()"), "utf-8")
    app.until((tmp_path / "beat").exists)
    app.window.network.verdict.offers.itemAt(0).widget().click()
    app.until(lambda: not feature.job.running)
    assert "Cancelled" in app.window.network.verdict.heading.text()
