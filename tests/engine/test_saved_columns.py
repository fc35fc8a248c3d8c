"""A saved run holds what it uses and no more, and runs of format 1 open as their release had them."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import nnviz
from nnviz.engine import experiment_file, run_file, trimming
from nnviz.engine.experiment import FileNeeded
from nnviz.engine.run import Run
from tests import internal

RELEASED = Path(__file__).parent / "saved" / "format-1-tables"
EXPECTED = json.loads((RELEASED / "expected.json").read_text("utf-8"))
SECRETS = ("Pupil", "13800", "absent")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def everything_in(path):
    """The file's text and all its numbers, read without nnviz."""
    with zipfile.ZipFile(path) as archive:
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in archive.namelist() if "table" in name]
        return archive.read("run.json").decode() + " ".join(f"{v:.0f}" for array in arrays for v in array.flat)


@pytest.fixture
def marks(tmp_path):
    hours = np.random.default_rng(0).uniform(0, 9, 60).round(2)
    rows = [
        f"Pupil {k},{h},{13800100000 + 7919 * k * k},{k % 3},{'pass' if h > 4 else 'fail'}" for k, h in enumerate(hours)
    ]
    path = tmp_path / "class" / "marks.csv"
    path.parent.mkdir()
    path.write_text("\n".join(["Pupil 99 was absent", "name,hours,phone,group,result", *rows]))
    return path


def train(path, **options):
    return internal.train("mlp", path, epochs=2, **{"ignore": ["phone"]} | options)


def test_a_saved_run_holds_no_unused_cell_and_no_folder(marks, tmp_path):
    run = train(marks, test_file=str(marks))
    assert trimming.left_out(run.record()) == ["name", "phone"]
    (tmp_path / "runs").mkdir()
    run.save(tmp_path / "runs" / "r.nnviz")
    held = everything_in(tmp_path / "runs" / "r.nnviz")
    assert [secret for secret in (*SECRETS, tmp_path.name, "class/") if secret in held] == []
    np.testing.assert_equal(internal.load(tmp_path / "runs" / "r.nnviz").train(4).parameters, run.train(4).parameters)


def test_row_names_are_kept_on_request_and_a_complete_copy_keeps_all(marks, tmp_path):
    run, path = train(marks), tmp_path / "r.nnviz"
    run.save(path, row_names=True)
    assert internal.load(path).data.row_names[7] == "Pupil 7" and "13800" not in everything_in(path)
    run_file.write(run.record(), path, complete=True)
    assert all(secret in everything_in(path) for secret in (*SECRETS, tmp_path.name))


def test_typed_rows_and_options_hold_no_unused_cell(tmp_path):
    data = "columns = ['who', 'x', 'y']\ninputs = [['Pupil a', 0], ['Pupil b', 1]]\ntargets = [0, 1]\nignore = ['who']"
    (tmp_path / "e.toml").write_text(f"model = 'lms'\n[data]\n{data}\norder.who = ['Pupil b', 'Pupil a']")
    run = internal.train(tmp_path / "e.toml", epochs=2)
    run.save(tmp_path / "r.nnviz")
    assert "Pupil" not in everything_in(tmp_path / "r.nnviz")
    experiment_file.write(internal.load(tmp_path / "r.nnviz").as_experiment(), tmp_path / "again.toml")
    np.testing.assert_equal(internal.train(tmp_path / "again.toml").parameters, run.parameters)


@pytest.mark.parametrize("model", ["mlp", "elman"])
def test_dated_rows_keep_their_dates_and_their_split(tmp_path, model):
    values = np.random.default_rng(0).normal(size=(60, 2)).cumsum(0).round(2)
    rows = [f"Pupil {k},{np.datetime64('2020-03-01') - k},{a},{b}" for k, (a, b) in enumerate(values)]
    (tmp_path / "t.csv").write_text("\n".join(["name,date,other,sales", *rows]))
    run = internal.train(model, tmp_path / "t.csv", epochs=2, early_stopping=True)
    run.save(tmp_path / "r.nnviz")
    again = internal.load(tmp_path / "r.nnviz")
    assert "Pupil" not in everything_in(tmp_path / "r.nnviz")
    assert again.summary.split == "time" and again.summary.inputs == run.summary.inputs
    np.testing.assert_equal(again.train(4).parameters, run.train(4).parameters)
    np.testing.assert_equal(again.predict(tmp_path / "t.csv").tolist(), run.predict(tmp_path / "t.csv").tolist())
    np.testing.assert_equal(Run(again.as_experiment()).train(4).parameters, run.parameters)


@pytest.mark.parametrize(
    "text",
    [
        "group,name,hours\n1,Ann,0.5\n2,Bo,8.5",
        "0.5,1\n8.5,2",
        "Ann,0.5,555,1\nBo,8.5,556,2",
        "Ann,0.5,555,1,fail\nBo,8.5,556,2,pass",
    ],
)
def test_new_rows_still_match_by_name_and_by_position(marks, tmp_path, text):
    run = train(marks).train(60)
    run.save(tmp_path / "r.nnviz")
    (tmp_path / "new.csv").write_text(text)
    assert internal.load(tmp_path / "r.nnviz").predict(tmp_path / "new.csv").tolist() == ["fail", "pass"]


@pytest.mark.parametrize("target", ["hours", "group"])
def test_the_target_changes_after_the_file_has_moved(marks, tmp_path, target):
    train(marks).save(tmp_path / "r.nnviz")
    fresh = train(marks, target=target)
    marks.unlink()
    changed = Run(internal.load(tmp_path / "r.nnviz").experiment.with_data({"target": target})).train()
    assert changed.summary.as_data()["data"] == fresh.summary.as_data()["data"]
    np.testing.assert_equal(changed.parameters, fresh.parameters)


@pytest.mark.parametrize("change", [{"target": "name"}, {"use": ["name"]}, {"ignore": []}, {"encoding": "gbk"}])
def test_what_needs_the_moved_file_says_so_and_works_once_it_is_found(marks, tmp_path, change):
    train(marks).save(tmp_path / "r.nnviz")
    moved = marks.rename(tmp_path / "moved.csv")
    experiment = internal.load(tmp_path / "r.nnviz").experiment
    with pytest.raises(FileNeeded) as caught:
        experiment.with_data(change)
    assert Path(caught.value.path) == marks
    assert experiment.with_file(moved).with_data(change).loaded().table.values(0)[0] == "Pupil 0"


def test_a_run_finds_its_table_after_both_have_moved(marks, tmp_path):
    train(marks).save(marks.with_name("r.nnviz"))
    folder = marks.parent.rename(tmp_path / "elsewhere")
    assert Path(internal.load(folder / "r.nnviz").experiment.data["file"]) == folder / "marks.csv"


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_run_keeps_its_split_order_and_columns_and_goes_on_the_same(name, saved_again, tmp_path):
    """The release wrote these files, and what is expected of them. Never write them again."""
    run, expected = internal.load(RELEASED / f"{name}.nnviz"), EXPECTED[name]
    if saved_again:
        run.save(tmp_path / "r.nnviz")
        run = internal.load(tmp_path / "r.nnviz")
    data = run.data
    assert [feature.name for feature in data.features] == expected["features"]
    assert [output.name for output in data.outputs] == expected["outputs"]
    assert (len(data.train), data.test.numbers.tolist()) == (expected["train_rows"], expected["test"])
    assert (None if data.aside is None else data.aside.tolist()) == expected["validation"]
    assert data.train.raw[:3].tolist() == expected["first_inputs"]
    assert {key: run.metrics[key] for key in expected["metrics"]} == pytest.approx(expected["metrics"])
    for key, values in run.train(4).parameters.items():
        np.testing.assert_allclose(values, expected["after_4_epochs"][key], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("dated", [False, True])
def test_rows_without_a_file_keep_their_guessed_split_in_an_experiment(tmp_path, dated):
    a, b = np.random.default_rng(0).normal(size=(2, 60)).round(3)
    days = {"date": [str(np.datetime64("2020-03-01") - k) for k in range(60)]}
    frame = days | {"a": a, "y": b} if dated else {"a": np.tile(a, 2), "b": np.tile(b, 2), "y": np.tile(a + b, 2)}
    run = internal.train("lms", frame, epochs=0)
    experiment_file.write(run.as_experiment(), tmp_path / "e.toml")
    again = internal.train(tmp_path / "e.toml")
    assert again.summary.split == run.summary.split == ("time" if dated else "random")
    assert sorted(again.data.test.raw[:, 0]) == sorted(run.data.test.raw[:, 0])


def test_a_released_run_still_knows_its_percentages():
    run = internal.load(RELEASED / "percentages.nnviz")
    assert [column.unit for column in run.experiment.table.columns] == ["%", "", ""]
    with pytest.raises(nnviz.UserError, match="Write 24%"):
        run.predict({"rate": [24], "a": [0.5]})
