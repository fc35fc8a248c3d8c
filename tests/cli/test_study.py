import csv
import unicodedata
from pathlib import Path

import pytest

import nnviz
from nnviz.cli import main
from tests import internal

STUDY = """
finding = "Both learn."
seeds = 2
[experiment]
model = "mlp"
data.name = "xor"
settings.epochs = 4
[[arms]]
name = "标准 BP"
[[arms]]
name = "=accumulated"
settings.batch_size = "all"
"""


@pytest.fixture(autouse=True)
def study_file(run):
    Path("two.toml").write_text(STUDY, "utf-8")


def test_json_holds_the_runs_that_python_trains(run):
    standard, accumulated = run("study two.toml --json --seeds 3")["arms"]
    assert (standard["runs"], standard["updates"], accumulated["updates"]) == (3, 16, 4)
    same = internal.train("mlp", "xor", epochs=4, batch_size="all", seed=2)
    assert accumulated["outcomes"][2]["metrics"] == same.metrics
    assert (
        nnviz.study("two.toml", seeds=3).arm("标准 BP").band("train_loss").median.tolist()
        == standard["curve"]["median"]
    )


def test_the_table_lines_up_in_chinese(capsys):
    assert main(["study", "two.toml", "--lang", "zh"]) == 0
    lines = capsys.readouterr().out.split("\n\n")[1].splitlines()
    widths = [sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line) for line in lines]
    assert len(widths) == 3 and len(set(widths)) == 1


def test_a_finding_is_shown_only_beside_the_runs_that_it_was_written_of(run):
    assert "Both learn." in run("study two.toml") and "Both learn." not in run("study two.toml --seeds 1")


def test_csv_has_a_row_for_each_run_and_names_stay_text(run):
    run("study two.toml --out runs.csv")
    rows = list(csv.DictReader(Path("runs.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["arm"], row["seed"]) for row in rows] == [(a, s) for a in ("标准 BP", "'=accumulated") for s in "01"]


def test_a_study_is_drawn(run):
    run("study two.toml --out study.png")
    assert Path("study.png").read_bytes().startswith(b"\x89PNG")


def test_a_lesson_runs_the_study_that_it_offers(run):
    Path("lesson.toml").write_text('[[pages]]\nstudy = "two.toml"\nexperiment.model = "mlp"')
    assert run("study lesson.toml --json")["name"] == "two"


def test_list_names_the_bundled_studies(run):
    assert "exercise-5" in [entry["name"] for entry in run("list --json")["studies"]] and "exercise-5" in run("list")


def test_python_compares_arms_of_different_models():
    results = nnviz.study("mlp", "xor", epochs=2, arms={"net": {"hidden": [2]}, "line": {"model": "perceptron"}})
    assert [(arm.label, arm.arm.experiment.model) for arm in results.arms] == [("net", "mlp"), ("line", "perceptron")]
    with pytest.raises(nnviz.UserError, match="takes only"):
        nnviz.study("two.toml", epochs=3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("study by-hand", "is a lesson, not a study. Open it with: nnviz by-hand"),
        ("study exercise5", "Did you mean “exercise-5”"),
        ("study two.toml --seeds 5000", "from 1 to 2000"),
        ("study two.toml --out runs.txt", "should end in"),
        ("study two.toml --out absent/runs.csv", "Cannot write"),
        ("study absent.toml", "Cannot read"),
        ("train two.toml", "nnviz study two.toml"),
    ],
)
def test_a_mistake_is_one_message(run, line, message):
    assert message in run(line, 2)
