"""A study that sweeps the file of its data."""

from pathlib import Path

import pytest

import nnviz
from nnviz.cli import main
from nnviz.course.sources import files_outside
from nnviz.studies import study_file

STUDY = "[experiment]\nmodel = 'lms'\nsettings.epochs = 1\n[sweep]\ndata.file = {}\n"


def write_table(name, rows):
    Path(name).write_text("a,b\n" + "".join(f"{k}.5,{k * k % 7}.25\n" for k in range(rows)))


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sent").mkdir()
    write_table("sent/own.csv", 11)
    write_table("own.csv", 12)
    write_table("diary.csv", 13)


def rows_read(results):
    return [summary.train_rows + summary.test_rows for summary in results.summaries]


def test_a_swept_file_is_taken_from_the_studys_folder_and_keeps_its_short_label():
    Path("sent/s.toml").write_text(STUDY.format(["own.csv"]))
    results = nnviz.study("sent/s.toml")
    assert rows_read(results) == [11] and results.arms[0].label == "File = own.csv"


@pytest.mark.parametrize("name", ["../diary.csv", "..\\\\diary.csv", "diary.csv"])
def test_one_from_outside_is_named_and_one_only_in_the_working_folder_is_still_found(name, capsys):
    Path("sent/s.toml").write_text(STUDY.format(f'["own.csv", "{name}"]'))
    assert files_outside(study_file.read("sent/s.toml"), Path("sent/s.toml")) == [Path("diary.csv").absolute()]
    with pytest.warns(UserWarning, match="diary.csv”, which is outside"):
        assert rows_read(nnviz.study("sent/s.toml")) == [11, 13]
    assert main(["study", "sent/s.toml", "--lang", "en"]) == 0
    said = capsys.readouterr().err
    assert "diary.csv”, which is outside" in said and f"Reading “{Path('sent/own.csv').absolute()}”" in said


def test_the_results_cannot_replace_a_swept_file():
    Path("sent/s.toml").write_text(STUDY.format(["own.csv"]))
    before = Path("sent/own.csv").read_text("utf-8")
    assert main(["study", "sent/s.toml", "--out", "sent/own.csv"]) == 2
    assert Path("sent/own.csv").read_text("utf-8") == before


def test_written_to_another_folder_the_study_reads_the_same_files():
    Path("sent/s.toml").write_text(STUDY.format(["own.csv", "../diary.csv"]))
    study_file.write(study_file.read("sent/s.toml"), "copy.toml")
    assert rows_read(nnviz.study("copy.toml")) == [11, 13]


def test_only_a_study_of_format_1_looks_in_the_working_folder():
    for version, folder in ((1, "."), (2, "sent")):
        Path("sent/s.toml").write_text(f"format = {version}\n" + STUDY.format(["diary.csv"]))
        (arm,) = study_file.read("sent/s.toml").arms
        assert Path(arm.experiment.data["file"]) == Path(folder, "diary.csv").absolute()
