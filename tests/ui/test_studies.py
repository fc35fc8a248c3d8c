import csv
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from nnviz.cli import main
from nnviz.core.figures import Axis, Band, Path, Plot, Points
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.studies import study_file
from nnviz.studies.charts import ChartOptions, measures, plot_of, swept_axis, views
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from nnviz.ui.dialogs.figure import FigureDialog
from nnviz.ui.export.pictures import image_of
from nnviz.ui.kit.jobs import Job
from nnviz.ui.kit.theme import PAPER, theme
from nnviz.ui.views.plot import PlotView
from tools.driver import LEFT, PLAIN

BP = Experiment("mlp", settings={"epochs": 6})
FAST = BP.with_settings({"learning_rate": 3.0})
PAIR = Study.of(
    {"<b>slow</b>": BP, "fast": FAST}, seeds=3, title="<i>Rates</i>", question="<u>Which</u>?", finding="This."
)
ENDLESS = Study.of({"brief": BP, "endless": BP.with_settings({"epochs": 10**8})}, seeds=1, finding="Never seen.")
FOLDED = Study.of(
    {"iris": Experiment("logistic", {"name": "iris"}, {"epochs": 3})},
    sweep=("learning_rate", [0.001, 0.01, 0.1]),
    folds=3,
)


class User:
    def __init__(self, app):
        self.app, self.studies = app, app.studies

    def open(self, study=None):
        self.studies.open(study)
        self.dialog = self.studies.dialog
        self.composer, self.findings = self.dialog.composer, self.dialog.findings
        self.app.until(self.dialog.isActiveWindow)
        return self.dialog

    def click(self, widget, point=None):
        assert widget.isVisible()
        QTest.mouseClick(widget, LEFT, PLAIN, widget.rect().center() if point is None else point)
        QApplication.processEvents()

    def click_row(self, grid, row):
        self.click(grid.viewport(), grid.visualRect(grid.cells.index(row, 1)).center())

    def type(self, entry, text):
        entry.selectAll()
        QTest.keyClick(entry, Qt.Key.Key_Delete)
        QTest.keyClicks(entry, text)

    def run(self):
        self.click(self.dialog.start)
        return self.wait()

    def wait(self):
        self.app.until(lambda: self.dialog.job is None)
        QApplication.processEvents()
        return self.findings.results

    def export(self, place):
        self.dialog.export.menu().actions()[place].trigger()

    def marks(self, kind):
        return [mark for mark in self.findings.chart.figure.marks if isinstance(mark, kind)]

    def trained_in_the_window(self):
        self.app.until(lambda: self.app.frame.ending)
        return self.app.frame.setup.experiment.seed, self.app.frame.scores.measured["train_loss"]


@pytest.fixture
def user(app):
    user = User(app)
    yield user
    user.studies.shut_down(agreed=True)


@pytest.fixture
def bundle(monkeypatch):
    monkeypatch.setattr(study_file, "bundled", lambda: {"pair": replace(PAIR, name="pair"), "endless": ENDLESS})


def last_error(experiment, seed):
    return Run(replace(experiment, seed=seed)).train().metrics["train_loss"]


def test_a_band_is_painted_between_its_curves_and_nowhere_else(qtbot):
    qtbot.addWidget(view := PlotView())
    view.resize(300, 200)
    view.show()
    view.display(Plot(Axis("x"), Axis("y", (0, 10)), (Band(np.array([0, 1]), np.array([3, 3]), np.array([7, 7])),)), 2)
    image = image_of(view)
    colours = [image.pixelColor(QPointF(*view.to_pixels(np.array([0.5, y]))).toPoint()) for y in (2.6, 3.4, 6.6, 7.4)]
    assert [colour == theme().ink("card") for colour in colours] == [True, False, False, True]


@pytest.mark.parametrize(
    ("values", "log", "ticks"),
    [
        ([0.01, 0.1, 1, 10], True, ()),
        ([[1], [2], [4], [16]], True, ()),
        ([2, 6, 10, 14, 18, 22], False, ()),
        ([0, 0.001, 0.01, 0.1], False, ("0", "0.001", "0.01", "0.1")),
        ([0.9, 0.99, 0.999, 1], False, ("0.9", "0.99", "0.999", "1")),
        (["relu", "tanh"], False, ("relu", "tanh")),
    ],
)
def test_a_swept_axis_is_spaced_as_its_values_are(values, log, ticks):
    axis, _ = swept_axis("x", values)
    assert (axis.log, axis.ticks) == (log, ticks)


def test_a_sweep_marks_the_value_with_the_best_mean_over_the_folds():
    results = run_study(FOLDED)
    scores = np.reshape([Run(trial.experiment).train().metrics["test_accuracy"] for trial in FOLDED.trials()], (3, 3))
    ring = next(
        mark for mark in plot_of(results, ChartOptions.first(results)).marks if getattr(mark, "style", "") == "ring"
    )
    assert ring.xy[0] == pytest.approx([[0.001, 0.01, 0.1][scores.mean(1).argmax()], scores.mean(1).max()])


def test_every_view_draws_diverging_runs_and_networks_that_measure_different_things(qtbot):
    wild = Experiment("lms", settings={"learning_rate": 1000.0})
    results = run_study(Study.of({"wild": wild, "map": Experiment("som"), "bp": BP}, sweep=("epochs", [0, 8])))
    assert results.arm("wild", 8).diverged
    qtbot.addWidget(view := PlotView())
    for name in views(results.study):
        for metric in measures(results, name):
            for log in (False, True):
                plot = plot_of(results, ChartOptions(name, metric, log, log))
                view.display(plot, 4)
                assert plot.x.name and plot.y.name and np.isfinite(view.spans).all()


@pytest.mark.parametrize("name", study_file.bundled())
def test_a_bundled_study_opens_on_a_chart_with_something_in_it(name):
    study = study_file.bundled()[name]
    arms = tuple(replace(arm, experiment=arm.experiment.with_settings({"epochs": 1})) for arm in study.arms)
    results = run_study(replace(study, arms=arms, seeds=1))
    plot = plot_of(results, ChartOptions.first(results))
    assert plot.x.name and plot.y.name and any(len(mark.xy) for mark in plot.marks)


def test_the_finding_waits_for_the_run_and_the_curves_are_medians(user):
    dialog = user.open(PAIR)
    assert dialog.question.text() == "<u>Which</u>?"
    assert not dialog.finding.isVisible() and not dialog.export.isEnabled()
    user.run()
    assert dialog.finding.isVisible() and dialog.finding.text() == "This."
    slow, fast = user.marks(Path)
    assert fast.xy[-1] == pytest.approx([6, np.median([last_error(FAST, seed) for seed in range(3)])])
    assert slow.pattern != fast.pattern and len(user.marks(Band)) == 2
    assert user.findings.arms.cells.text(0, 0) == "<b>slow</b>" and dialog.title.text() == "<i>Rates</i>"
    assert {label.textFormat() for label in dialog.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    assert dialog.width() <= 1280 and dialog.height() <= 650

    user.click(user.findings.log)
    user.click_row(user.findings.arms, 1)
    assert not user.findings.chart.figure.y.log and len(user.marks(Band)) == 1
    user.app.choose(user.findings.measure, "train_accuracy")
    assert user.findings.chart.figure.y.name == "Accuracy (training)"


def test_a_clicked_row_or_dot_is_trained_in_the_window_to_the_same_end(user):
    user.open(PAIR)
    user.run()
    findings = user.findings
    user.click(findings.tabs.buttons["runs"])
    user.click_row(findings.runs, 1)
    assert user.trained_in_the_window() == (1, pytest.approx(last_error(BP, 1)))
    assert user.app.window.transport.speed.value() == user.app.window.transport.speed.maximum()

    user.click(findings.views.buttons["runs"])
    user.click(findings.chart, QPointF(*findings.chart.to_pixels(findings.chart._xy[0][5])).toPoint())
    user.app.settle()
    assert user.trained_in_the_window() == (2, pytest.approx(last_error(FAST, 2)))

    QTest.keyClick(findings.runs, Qt.Key.Key_Up)
    QTest.keyClick(findings.runs, Qt.Key.Key_Return)
    user.app.settle()
    assert user.trained_in_the_window() == (0, pytest.approx(last_error(BP, 0)))
    user.click(findings.tabs.buttons["arms"])
    assert findings.arms.isVisible() and not findings.runs.isVisible()


def test_a_study_is_composed_from_the_window_saved_and_opened_again(user, answers, tmp_path):
    dialog, composer = user.open(), user.composer
    user.click(composer.add)
    assert "a variant already" in dialog.error_label.text() and len(composer.rows) == 1
    for model in ("logistic", "lms"):
        user.app.session.choose_model(model)
        user.click(composer.add)
    user.click(composer.rows[1].remove)
    user.type(composer.rows[0].name, "=BP")
    user.type(composer.seeds, "2")
    user.app.choose(composer.swept, "epochs")
    user.type(composer.values, "0,1, 2")
    assert dialog.plan.text() == "6 variants × 2 seeds = 12 runs"
    results = user.run()
    assert [(run.experiment.model, run.epochs) for run in results.outcomes[::2]] == [
        (model, epochs) for model in ("mlp", "lms") for epochs in (0, 1, 2)
    ]
    answers += [tmp_path / "mine.toml"] * 2
    user.click(composer.save)
    user.click(dialog.open_file)
    assert dialog.title.text() == "mine" and not composer.isVisible()
    assert [run.metrics for run in user.run().outcomes] == [run.metrics for run in results.outcomes]


def test_mistakes_are_explained_in_the_dialog(user, tmp_path):
    dialog, composer = user.open(), user.composer
    user.app.choose(composer.swept, "learning_rate")
    for entry, wrong, right, said in [
        (composer.seeds, "many", "1", "“seeds” should be a whole number"),
        (composer.values, "0.1, big", "0.1", "“learning_rate” should be a number"),
        (composer.rows[0].name, " ", "BP", "needs a name"),
        (composer.folds, "500", "", "too few for 500 folds"),
    ]:
        user.type(entry, wrong)
        assert user.run() is None and said in dialog.error_label.text()
        user.type(entry, right)
    assert "Unknown study" in user.open("no-such-study").error_label.text()
    assert "Cannot read" in user.open(str(tmp_path / "missing.toml")).error_label.text()


def test_a_bundled_study_starts_by_its_name_and_waits_when_chosen_from_the_list(bundle, user):
    dialog = user.open("pair")
    results = user.wait()
    assert results.complete
    user.app.choose(dialog.chooser, "endless")
    assert dialog.job is None and user.findings.results is None
    user.open("pair")
    assert dialog.job is None and user.findings.results is results


def test_cancelling_keeps_the_finished_runs_and_the_window_answers_meanwhile(user):
    dialog = user.open(ENDLESS)
    user.click(dialog.start)
    user.app.until(lambda: user.findings.results)
    phase = user.app.frame.position.phase
    user.app.session.step(1)
    user.app.until(lambda: user.app.frame.position.phase != phase)
    assert dialog.progress.isVisible() and not dialog.start.isVisible()
    user.click(dialog.stop)
    user.app.until(lambda: not any(job.running for job in dialog.findChildren(Job)))
    assert dialog.status.text() == "Stopped after 1 of 2 runs" and not dialog.finding.isVisible()


@pytest.mark.parametrize("how", ["escape", "with the window"])
def test_closing_in_the_middle_of_a_run_leaves_no_thread(bundle, user, how):
    def workers():
        return {thread for thread in threading.enumerate() if type(thread) is threading.Thread}

    before, dialog = workers(), user.open("endless")
    user.app.until(lambda: dialog.progress.value())
    assert workers() - before
    if how == "escape":
        QTest.keyClick(dialog, Qt.Key.Key_Escape)
        user.app.until(lambda: workers() <= before)
    else:
        user.studies.shut_down(agreed=True)
    assert workers() <= before and not dialog.isVisible()


def test_results_are_exported_as_a_table_and_as_pictures(user, answers, tmp_path):
    user.open(PAIR)
    user.run()
    answers += [tmp_path / name for name in ("runs.csv", "a.png", "a.svg", "a.pdf", "missing/a.png")]
    answers.append("Cancel")
    user.export(1)
    rows = list(csv.DictReader((tmp_path / "runs.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["train_loss"]) for row in rows[3:]] == pytest.approx([last_error(FAST, k) for k in range(3)])
    for _ in range(4):
        user.export(0)
        page = next(
            each for each in QApplication.topLevelWidgets() if isinstance(each, FigureDialog) and each.isVisible()
        )
        page.sides[0].setValue(25.4)
        page.save.click()
    assert QImage(str(tmp_path / "a.png")).width() == 3000
    assert "<path" in (tmp_path / "a.svg").read_text("utf-8") and (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert "Cannot write" in answers.question


def test_a_study_whose_medians_hide_stuck_runs_opens_on_the_single_runs(user):
    dialog = user.open(study_file.bundled()["local-minima"])
    user.wait()
    assert user.findings.chart_options.view == "runs" and "from 35 sets" in dialog.question.text()


def test_the_summary_can_be_copied(user):
    user.open(PAIR)
    user.run()
    for key in (Qt.Key.Key_A, Qt.Key.Key_C):
        QTest.keyClick(user.findings.arms, key, Qt.KeyboardModifier.ControlModifier)
    heading, *rows = QApplication.clipboard().text().splitlines()
    QApplication.clipboard().clear()  # or the offscreen platform frees it after Python has gone
    assert heading.startswith("Variant\tEpochs") and len(rows) == 2


def test_language_theme_and_size_change_while_it_is_open(user):
    dialog = user.open(FOLDED)
    user.run()
    user.app.appearance.set_language("zh")
    user.app.appearance.set_theme("dark")
    user.app.settle()
    chart = user.findings.chart
    assert dialog.start.text() == "运行" and chart.figure.x.name.startswith("学习率")
    assert any(mark.name == "交叉验证选出的取值" for mark in user.marks(Points))
    assert dialog.grab().toImage().pixelColor(2, 2) == theme().ink("page")
    dialog.resize(1920, 1080)
    user.app.until(lambda: chart.zoom == 1.5)
    dialog.resize(1260, 610)
    user.app.until(lambda: chart.zoom == 1 and dialog.height() == 610)


def test_the_command_draws_a_study(tmp_path, qapp):
    study_file.write(PAIR, tmp_path / "pair.toml")
    assert main(["study", str(tmp_path / "pair.toml"), "--out", str(tmp_path / "pair.png")]) == 0
    image = QImage(str(tmp_path / "pair.png"))
    seen = {image.pixelColor(image.width() // 2 + x, y).name() for x in range(0, 30, 3) for y in range(image.height())}
    assert {PAPER.positive, PAPER.negative} <= seen
