"""A lesson that is saved as one file."""

import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from nnviz.core import limits
from nnviz.core.errors import UserError
from nnviz.course import lesson_packing, lessons
from nnviz.course.sources import files_outside, source_named, study_named
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run

LESSON = """format = 2
# a private remark
[[pages]]
text = "![p](art/p.png)"
study = "s.toml"
experiment = { model = "mlp", data = { file = "../t.csv", target = "y", ignore = ["name", "salary", "c"] } }
beats = [{ set = { "data.ignore" = ["name", "salary"] } }]
[[pages]]
experiment = { model = "mlp", data = { file = "../t.csv", target = "y", use = ["a"], ignore = ["name", "salary"], test_file = "../t.csv" } }
[[pages]]
experiment = { model = "mlp", data = { inputs = [[0, "typed secret"], [1, "x"]], targets = [0, 1], ignore = ["x₂"] } }
[[pages]]
experiment = { model = "word2vec", data = { file = "words.txt" } }
[[pages]]
experiment = { model = "mlp", data = { file = "images" } }
"""  # noqa: E501
STUDY = """experiment = { model = "mlp", data = { file = "../t.csv", target = "y", ignore = ["name", "salary"] } }
sweep = { learning_rate = [0.1, 0.2] }
"""


@pytest.fixture
def lesson(tmp_path):
    folder, rng = tmp_path / "teacher" / "lesson", np.random.default_rng(0)
    (folder / "art").mkdir(parents=True)
    rows = (
        f"Secret{k},{987654 + k % 7},{rng.random()},{'甲乙丙'[k % 3]},{rng.random()},{'pq'[k % 2]}\n" for k in range(60)
    )
    (folder.parent / "t.csv").write_text("name,salary,a,b,c,y\n" + "".join(rows), "gbk")
    Image.new("RGB", (4, 4), "red").save(folder / "art" / "p.png")
    for k in range(8):
        (folder / "images" / "ab"[k % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 255, (6, 6), np.uint8)).save(folder / "images" / "ab"[k % 2] / f"{k}.png")
    for name, text in {"a.toml": LESSON, "s.toml": STUDY, "words.txt": "The cat sat on the mat. " * 30}.items():
        (folder / name).write_text(text, "utf-8")
    return lessons.read(folder / "a.toml")


def trained(experiment):
    return Run(experiment).train(2).parameters


def test_it_trains_alike_elsewhere_and_holds_only_the_columns_in_use(lesson, tmp_path):
    def results(lesson, study):
        experiments = [*(page.experiment for page in lesson.pages), *(arm.experiment for arm in study.arms)]
        return list(map(trained, [*experiments, experiments[0].with_settings({"data.ignore": ["name", "salary"]})]))

    expected, path = results(lesson, study_named(lesson.key)), tmp_path / "课.nnlesson"
    assert lesson_packing.write(lesson, path) == ["name", "salary", "x₂", "file"]
    shutil.rmtree(tmp_path / "teacher")
    packed = source_named(str(path))
    np.testing.assert_equal(results(packed, study_named(str(path))), expected)
    assert (packed.key, str(packed.title), packed.warnings, files_outside(packed, path)) == (str(path), "a", [], [])
    with zipfile.ZipFile(path) as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    for secret in (b"Secret", b"typed secret", np.float64(987654).tobytes(), b"private", b"teacher"):
        assert secret not in contents
    lesson_packing.write(packed, again := tmp_path / "again.nnlesson")
    np.testing.assert_equal(trained(lessons.read(again).pages[0].experiment), expected[0])


def archive_of(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in entries.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize("name", ["../a.png", "/a.png", "a/../../b.toml", "..\\a.png", "C:a.png", ".. /a.png", "n.py"])
def test_an_entry_that_leaves_the_folder_or_is_a_program_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="may not hold"):
        lessons.read(archive_of(tmp_path / "a.nnlesson", {"lesson.toml": "", name: ""}))


@pytest.mark.parametrize("limit", ["LESSON_BYTES", "LESSON_FILES"])
def test_one_that_is_too_large_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, getattr(limits, limit)._replace(most=1))
    with pytest.raises(UserError, match="Too many"):
        lessons.read(archive_of(tmp_path / "a.nnlesson", {"lesson.toml": "# long", "a.png": ""}))


def test_damage_is_named(tmp_path):
    (path := tmp_path / "a.nnlesson").write_text("no archive")
    (table := tmp_path / "a.nntable").write_text('{"single": false, "columns": [1]}\n')
    with pytest.raises(UserError, match="damaged"):
        lessons.read(path)
    with pytest.raises(UserError, match="damaged"):
        Run(Experiment("mlp", {"file": str(table)}))


def test_a_file_that_it_names_outside_itself_is_asked_about(tmp_path):
    text = f"[[pages]]\nexperiment = {{ model = 'mlp', data.file = '{tmp_path / 'beside.csv'}' }}"
    path = archive_of(tmp_path / "a.nnlesson", {"lesson.toml": text})
    assert files_outside(lessons.read(path), path) == [tmp_path / "beside.csv"]
