"""A study chooses by the metric given, and says only what is true of the runs that it made."""

from dataclasses import replace

import numpy as np
import pytest

import nnviz
from nnviz.cli.studies import as_data, as_text
from nnviz.core.errors import UserError
from nnviz.core.kind import Chart
from nnviz.core.text import Phrase
from nnviz.engine import own_networks
from nnviz.engine.experiment import Experiment, kinds
from nnviz.engine.run import Run
from nnviz.studies import table
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from nnviz.studies.study_file import bundled


@pytest.mark.parametrize(
    ("metric", "criterion", "choose"),
    [
        ("test_free_energy", "test_free_energy", np.argmin),
        ("train_free_energy", "test_free_energy", np.argmin),
        ("test_log_likelihood", "test_log_likelihood", np.argmax),
        ("test_reconstruction_error", "test_reconstruction_error", np.argmin),
    ],
)
def test_cross_validation_chooses_by_the_metric_given(metric, criterion, choose):
    results = nnviz.study("rbm", "iris", sweep=("hidden", [2, 6]), folds=2, metric=metric, epochs=5)
    means = [np.mean([Run(run.experiment).train().metrics[criterion] for run in arm.outcomes]) for arm in results.arms]
    assert (results.criterion, results.best) == (criterion, results.arms[choose(means)])


def test_a_metric_with_no_better_end_cannot_choose():
    with pytest.raises(UserError, match="neither high nor low"):
        nnviz.study("hebb", "cloud", sweep=("learning_rate", [0.001, 0.002]), folds=2, metric="test_response")


def test_a_kind_declares_which_values_are_good_and_guesses_nothing():
    charts = Chart.of("timing_error", Phrase("Own")), Chart.of("loss", Phrase("Own"), better="high")
    own = replace(kinds()["mlp"], charts=charts)
    scores = ("error_rate", "accuracy", "timing_error", "loss")
    assert [own.better(f"test_{score}") for score in scores] == ["low", "high", None, "high"]
    assert Experiment("mlp").better("test_timing_error") == "neither"


def test_a_users_network_that_declares_nothing_goes_by_the_metrics_name(monkeypatch):
    own = replace(kinds()["mlp"], charts=(Chart.of("margin_error", Phrase("Own"), better="high"),))
    monkeypatch.setitem(own_networks._kinds, "own", own)
    scores = ("timing_error", "log_likelihood", "spread", "margin_error")
    assert [Experiment("own").better(f"test_{score}") for score in scores] == ["low", "high", "neither", "high"]


def asking(question, **fields):
    return Study.of({"a": Experiment("mlp")}, question=question, finding="So it is.", **fields)


@pytest.mark.parametrize(
    ("question", "fields", "change", "shown"),
    [
        ("From {seeds} starts {a}?", {"seeds": 25}, {"seeds": 3}, "From 3 starts {a}?"),
        ("From 25 starts?", {"seeds": 25}, {"seeds": 3}, ""),
        ("从25组初始值？", {"seeds": 25}, {"seeds": 3}, ""),
        ("With η = 0.25 or 250?", {"seeds": 25}, {"seeds": 3}, "With η = 0.25 or 250?"),
        ("In {folds} folds?", {"folds": 5}, {"folds": 3}, "In 3 folds?"),
        ("In {folds} folds?", {"folds": 5}, {"folds": 0}, ""),
        ("On 30 test rows?", {}, {"folds": 3}, ""),
        ("Whose error is lowest?", {"folds": 5}, {"metric": "test_accuracy"}, ""),
    ],
)
def test_a_varied_study_keeps_only_text_that_still_holds(question, fields, change, shown):
    study = asking(question, **fields)
    assert study.varied(**fields).finding_text == "So it is."
    assert (study.varied(**change).question_text, study.varied(**change).finding_text) == (shown, "")


@pytest.mark.parametrize("name", bundled())
def test_a_bundled_question_can_be_asked_of_other_seeds(name):
    question = bundled()[name].varied(seeds=2).question_text
    assert question and "{" not in question


def test_a_median_of_100_percent_does_not_hide_the_runs_that_stuck():
    results = run_study(bundled()["local-minima"], cores=1)
    worst = min(results.arms[0].finals("train_accuracy"))
    accuracy = next(column for column in table.columns(results) if column.key == "train_accuracy")
    assert worst < 1 and accuracy.cells[0] == f"{100 * worst:.1f}–100.0%"
    assert [arm.hides_failures for arm in results.arms] == [True, False]


def test_a_study_says_what_was_learnt_from_what():
    results = nnviz.study("mlp", "iris", arms={"one": {}, "other": {"data": "wine"}}, epochs=1)
    one, other = table.notes(results)[:2]
    assert "“one”" in one and "setosa" in one and "120 training rows, and 30 test" in one and "33.3%" in one
    assert "“other”" in other and "142 training rows" in other and other in as_text(results)
    data = as_data(results)
    assert [arm["data"]["train_rows"] for arm in data["arms"]] == [120, 142]
    assert data["data"]["task"] == "classification"


def test_folds_of_dated_rows_train_only_on_earlier_ones(tmp_path):
    values = np.random.default_rng(0).normal(size=(90, 2)).cumsum(0)
    rows = [f"{np.datetime64('2020-01-01') + day},{x:.3f},{y:.3f}" for day, (x, y) in enumerate(values)]
    (tmp_path / "walk.csv").write_text("\n".join(["date,x,y", *rows]))
    results = run_study(
        Study.of({"a": Experiment("lms", {"file": str(tmp_path / "walk.csv")}, {"epochs": 1})}, folds=3)
    )
    for outcome in results.outcomes:
        data = Run(outcome.experiment).data
        assert data.train.numbers.max() < data.test.numbers.min()
    assert "3 folds, in time order" in table.notes(results)[0]


def test_under_cross_validation_the_rows_are_those_of_all_the_folds():
    results = nnviz.study("mlp", "iris", folds=3, epochs=1)
    assert "120 training rows are cut into 3 folds" in table.notes(results)[0]
