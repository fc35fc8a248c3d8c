import csv
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from nnviz.core import limits
from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.data import editing
from nnviz.engine import experiment_file, export
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.opening import open_run
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal

SAVED = Path(__file__).parent / "saved"
MARKS = "姓名,学习时间,小组,是否及格\n" + "".join(
    f"p{k},{k / 3:.2f},{'ab'[k % 2]},{'是' if k > 9 else '否'}\n" for k in range(20)
)


@pytest.fixture
def saved(tmp_path):
    internal.train("mlp", "xor", epochs=3).save(tmp_path / "run.nnviz")
    return tmp_path / "run.nnviz"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        entries = {entry: archive.read(entry) for entry in archive.namelist()}
    entries[name] = change(entries[name])
    with zipfile.ZipFile(path, "w") as archive:
        for entry, content in entries.items():
            archive.writestr(entry, content)


@pytest.mark.parametrize(
    "model, folder",
    [(model, "format-1") for model in json.loads((SAVED / "format-1" / "expected.json").read_text("utf-8"))]
    + [(model, "format-2") for model in model_names()],
)
def test_each_models_saved_file_still_opens_whole(model, folder):
    """These files were written by a release. Never write them again: add a migration instead."""
    expected = json.loads((SAVED / folder / "expected.json").read_text("utf-8"))[model]
    run, record = open_run(SAVED / folder / f"{model}.nnviz")
    assert run.step == expected["step"]
    assert {key: run.metrics[key] for key in expected["metrics"]} == pytest.approx(
        expected["metrics"], rel=1e-4, abs=1e-6
    )
    assert {name: float(np.abs(run.parameters[name]).sum()) for name in expected["sums"]} == pytest.approx(
        expected["sums"]
    )
    assert frame_of(Cursor(run, record.phase), View(panels=("",))).walkthrough.sentence
    run.seek(1)
    run.advance(expected["step"] + 2, rules=False)
    assert run.step == expected["step"] + 2


def test_a_run_reopens_with_its_edits_and_place_after_its_data_has_moved(tmp_path):
    (tmp_path / "成绩 表.csv").write_text(MARKS, "gbk")
    run = internal.train("mlp", tmp_path / "成绩 表.csv", epochs=3)
    run.apply(Retune({"learning_rate": 0.2}))
    run.apply(Assign("bias_2", (0,), 1.5))
    run.train(9).seek(77)
    run.save(tmp_path / "run.nnviz")
    (tmp_path / "成绩 表.csv").unlink()
    reopened = internal.load(tmp_path / "run.nnviz")
    assert (reopened.step, reopened.timeline.reached) == (77, 180)
    np.testing.assert_equal(reopened.curves, run.curves)
    reopened.seek(3)
    np.testing.assert_equal(reopened.train(12).parameters, run.train(12).parameters)
    assert reopened.predict([[6.0, "a"]]).tolist() == ["是"]


def test_a_damaged_run_gives_a_message_and_nothing_else(saved):
    whole, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    for trial in range(150):
        damaged = bytearray(whole[: rng.integers(len(whole))] if trial % 5 == 0 else whole)
        for place in rng.integers(len(damaged) or 1, size=3 * bool(damaged)):
            damaged[place] = rng.integers(256)
        saved.write_bytes(damaged)
        try:
            assert internal.load(saved).epochs == 3
        except UserError:
            refused += 1
    assert refused > 100


def test_a_run_with_any_field_wrong_opens_or_gives_a_message(saved):
    whole = saved.read_bytes()
    keys = json.loads(zipfile.ZipFile(saved).read("run.json"))
    for key, value in ((key, value) for key in keys for value in (None, -1, "x", [], {}, [{}], 2.5)):
        saved.write_bytes(whole)
        rewrite(saved, "run.json", lambda text, change={key: value}: json.dumps(json.loads(text) | change))
        try:
            run, record = open_run(saved)
        except UserError:
            continue
        assert frame_of(Cursor(run.train(4), record.phase), View()).position.done == 16


def test_a_newer_run_says_so(saved):
    rewrite(saved, "run.json", lambda text: json.dumps(json.loads(text) | {"format": 99}))
    with pytest.raises(UserError, match="newer nnviz"):
        internal.load(saved)


def test_a_pickle_inside_a_run_is_never_loaded(saved, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    pickled = io.BytesIO()
    np.save(pickled, np.array([Touch()]), allow_pickle=True)
    rewrite(saved, "table.npy", lambda _: pickled.getvalue())
    with pytest.raises(UserError, match="damaged"):
        internal.load(saved)
    assert not (tmp_path / "ran").exists()


def test_a_run_past_the_size_limit_is_refused_before_it_is_unpacked(saved, monkeypatch):
    monkeypatch.setattr(limits, "RUN_BYTES", limits.RUN_BYTES._replace(most=1000))
    with pytest.raises(UserError, match="the limit is 1,000"):
        internal.load(saved)


def test_an_experiment_with_painted_rows_and_set_weights_round_trips(tmp_path):
    table = editing.empty_plane()
    for k in range(70):
        table = editing.with_row(table, {0: k / 10, 1: k * 7 % 5, 2: k % 2})
    run = Run(Experiment("mlp", settings={"hidden": [2]}, seed=4, table=table))
    run.apply(Assign("weights_1", (0, 1), -0.75))
    experiment_file.write(run.as_experiment(), tmp_path / "mine.toml")
    np.testing.assert_equal(internal.train(tmp_path / "mine.toml", epochs=2).parameters, run.train(2).parameters)


def test_an_experiment_moves_with_its_table(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "marks.csv").write_text(MARKS, "utf-8")
    experiment_file.write(
        internal.train("mlp", tmp_path / "a" / "marks.csv", epochs=1).as_experiment(), tmp_path / "a" / "e.toml"
    )
    (tmp_path / "a").rename(tmp_path / "b")
    assert len(internal.train(tmp_path / "b" / "e.toml").data.train) == 20


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[setings]", "Did you mean “settings”"),
        ("[data]\nnmae = 'iris'", "Did you mean “name”"),
        ("[parameters]\nweights_1 = [[1, 2]]", "“weights_1” should have shape 2 × 6, not 1 × 2"),
        ("[parameters]\nweights_1 = [[1, 2], [3]]", "rows of equal length"),
        ("[parameters]\nbias_2 = [nan]", "finite numbers"),
        ("[parameters]\nweight_1 = 1", "Did you mean “weights_1”"),
        ("settings = 3", "should be a section"),
        ("seed = -1", "“seed” should be"),
        ("x = = 1", "line 2"),
    ],
)
def test_a_mistake_in_an_experiment_is_named(tmp_path, text, complaint):
    (tmp_path / "e.toml").write_text(f"model = 'mlp'\n{text}")
    with pytest.raises(UserError, match=complaint):
        internal.train(tmp_path / "e.toml")


def test_a_csv_is_marked_as_utf8_and_its_text_is_no_formula(tmp_path):
    export.write_csv([["密度", "=1+1", "@x", "-a", "-1.5", -2.5]], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["密度", "'=1+1", "'@x", "'-a", "-1.5", "-2.5"]]
