"""Every result says what was learnt from what."""

import csv
import warnings
from collections import Counter

import numpy as np
import pytest

import nnviz
from nnviz.cli import main


def write_table(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n", "utf-8")
    return path


@pytest.fixture
def frauds(tmp_path):
    numbers = np.random.default_rng(0).normal(size=(200, 2)).round(3)
    rows = [(*row, "fraud" if k % 20 == 0 else "ok") for k, row in enumerate(numbers)]
    return write_table(tmp_path / "frauds.csv", "a,b,label", rows)


@pytest.fixture
def two_targets(tmp_path):
    rows = [(a, b, a + b, a - b) for a, b in np.random.default_rng(0).normal(size=(12, 2)).round(2)]
    return write_table(tmp_path / "two.csv", "x1,x2,y1,y2", rows)


@pytest.mark.parametrize("command", ["train", "steps"])
def test_json_names_the_task_targets_classes_rows_and_split(run, frauds, command):
    result = run(f"{command} mlp --data frauds.csv --epochs 1 --json")
    assert result["data"] == {
        "task": "classification", "inputs": ["a", "b"], "targets": ["label"], "classes": ["fraud", "ok"],
        "train_rows": 160, "test_rows": 40, "split": "random",
    }  # fmt: skip
    assert result["baseline"] == {"train_accuracy": 0.95, "test_accuracy": 0.95}
    assert isinstance(result["notes"], list)


def test_the_text_of_every_command_names_them_too(run, frauds, tmp_path, capsys):
    (tmp_path / "s.toml").write_text("[experiment]\nmodel = 'mlp'\ndata.file = 'frauds.csv'\nsettings.epochs = 1")
    texts = [run("train mlp --data frauds.csv --epochs 1 --save r.nnviz"), run("steps r.nnviz"), run("study s.toml")]
    assert main(["predict", "r.nnviz", "frauds.csv", "--lang", "en"]) == 0
    for text in (*texts, capsys.readouterr().err):
        assert "Classification of “label” into 2 classes: “fraud”, “ok”." in text
        assert "160 training rows, and 40 test rows chosen at random." in text
    accuracies = [line for line in texts[0].splitlines() if "accuracy" in line]
    assert len(accuracies) == 2 and all("always guessing “ok” scores 0.95" in line for line in accuracies)
    assert run("study s.toml --json")["arms"][0]["data"]["targets"] == ["label"]


@pytest.mark.parametrize("seed", range(5))
def test_the_baseline_is_the_share_of_trainings_commonest_class(seed):
    rng = np.random.default_rng(seed)
    y = rng.choice(list("abc"), 90, p=rng.dirichlet([4, 4, 4]))
    run = nnviz.train("mlp", (rng.normal(size=(90, 2)), y), epochs=0, seed=seed)
    train, test = y[run.data.train.numbers - 1], y[run.data.test.numbers - 1]
    assert Counter(train)[run.summary.commonest] == max(Counter(train).values())
    assert run.summary.baseline["test_accuracy"] == np.mean(test == run.summary.commonest)


@pytest.mark.parametrize(
    ("line", "task", "targets", "split"),
    [
        ("mlp --data xor", "classification", 1, "none"),
        ("elman --data sunspots", "regression", 1, "time"),
        ("som --data iris", "unlabelled", 0, "none"),
        ("mlp --data frauds.csv --set data.test_file=frauds.csv", "classification", 1, "file"),
    ],
)
def test_each_kind_of_task_and_split_is_named(run, frauds, line, task, targets, split):
    data = run(f"train {line} --epochs 0 --json")["data"]
    assert (data["task"], len(data["targets"]), data["split"]) == (task, targets, split)


def test_target_may_be_given_twice(run, two_targets):
    both = "--target y1 --target y2 --json"
    assert [column["role"] for column in run(f"data two.csv {both}")["columns"]] == ["input"] * 2 + ["target"] * 2
    for command in ("train", "steps"):
        data = run(f"{command} mlp --data two.csv --epochs 1 {both}")["data"]
        assert (data["task"], data["inputs"], data["targets"]) == ("regression", ["x1", "x2"], ["y1", "y2"])
    assert nnviz.train("mlp", two_targets, target=["y1", "y2"], epochs=1).predict([[0, 1]]).shape == (1, 2)


def test_rows_with_a_blank_target_get_predictions(run, tmp_path):
    inputs = np.random.default_rng(0).random((12, 2)).round(2)
    rows = [(50 + 3 * a + b if k < 9 else "", a, b) for k, (a, b) in enumerate(inputs)]
    trained = nnviz.train("mlp", write_table(tmp_path / "t.csv", "hardness,a,b", rows), target="hardness", epochs=20)
    expected = trained.predict(inputs[9:]).tolist()
    assert trained.predict_blanks() == pytest.approx(dict(zip((10, 11, 12), expected, strict=True)))
    line = "train mlp --data t.csv --target hardness --epochs 20"
    found = run(f"{line} --json")["predictions"]
    assert [(each["row"], *each["answers"]) for each in found] == list(zip((10, 11, 12), expected, strict=True))
    assert f"row 12: {expected[2]:.6g}" in run(line)


def test_a_note_that_changes_the_data_is_a_warning_at_the_callers_line(tmp_path):
    path = write_table(tmp_path / "t.csv", "a,b,label", [(0.5, "", "x"), (1.5, 2.5, "y"), (2.5, 3.5, "x")])
    with pytest.warns(UserWarning, match="Missing cells filled") as caught:
        run = nnviz.train("mlp", path, epochs=1)
    assert {warning.filename for warning in caught} == {__file__}
    assert {str(warning.message) for warning in caught} <= set(run.notes)


def test_clean_data_gives_no_warning(frauds):
    with warnings.catch_warnings(action="error"):
        assert str(nnviz.train("mlp", frauds, epochs=1).summary).startswith("Classification of “label”")


def test_predict_takes_the_options_of_reading(run, tmp_path):
    write_table(tmp_path / "t.csv", "size,label", [("大", "x"), ("細", "y")] * 4)
    run("train mlp --data t.csv --save r.nnviz")
    (tmp_path / "new.csv").write_text("size\n細\n大\n", "big5")
    rows = csv.DictReader(run("predict r.nnviz new.csv --set data.encoding=big5").splitlines())
    assert [row["predicted label"] for row in rows] == ["y", "x"]
    assert nnviz.load("r.nnviz").predict("new.csv", encoding="big5").tolist() == ["y", "x"]
    assert "encodng" in run("predict r.nnviz new.csv --set data.encodng=big5", 2)


def test_a_blank_row_far_outside_the_training_range_is_marked_by_its_own_number(run, tmp_path):
    write_table(tmp_path / "t.csv", "a,y", [(0.5, 1.5), (1.5, 2.25), (2.5, 3.75), (1.25, ""), (90.5, "")])
    assert [bool(each["outside"]) for each in run("train lms --data t.csv --json")["predictions"]] == [False, True]
    assert "far outside" in run("train lms --data t.csv").splitlines()[-1]
    trained = nnviz.train("lms", "t.csv")
    with pytest.warns(UserWarning, match="row 5, which is far outside"):
        trained.predict_blanks()


def test_save_says_what_it_leaves_out_and_keeps_row_names_on_request(run, tmp_path, capsys):
    write_table(tmp_path / "t.csv", "name,a,label", [("Ann", 0.5, "x"), ("Bo", 1.5, "y"), ("Cy", 2.5, "x")])
    assert main(["train", "mlp", "--data", "t.csv", "--epochs", "1", "--save", "r.nnviz", "--lang", "en"]) == 0
    assert "leaves out the unused columns “name”" in capsys.readouterr().err
    assert nnviz.load("r.nnviz").data.row_names == ()
    run("train mlp --data t.csv --epochs 1 --save r.nnviz --keep-row-names")
    assert nnviz.load("r.nnviz").data.row_names == ("Ann", "Bo", "Cy")
