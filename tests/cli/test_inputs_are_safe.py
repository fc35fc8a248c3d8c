"""No command destroys an input, and no document has a file read or saved without its being named."""

from pathlib import Path
from random import Random

import pytest
from PIL import Image

import nnviz
from nnviz.cli import main, runs
from nnviz.course import templates
from nnviz.course.sources import files_outside, source_named
from nnviz.engine.data_files import files_of
from tests import internal
from tests.links import link

TABLE = "a,b,label\n0.5,1.5,x\n1.5,0.25,y\n2.5,3.5,x\n0.75,2.25,y\n"
EXPERIMENT = "model = 'mlp'\nsettings.epochs = 1\n"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def files(run, tmp_path):
    for name in ("d.csv", "test.csv", "new.csv"):
        Path(name).write_text(TABLE)
    Path("e.toml").write_text(EXPERIMENT + "data.file = 'd.csv'\ndata.test_file = 'test.csv'")
    Path("s.toml").write_text("[experiment]\n" + EXPERIMENT + "data.file = 'd.csv'")
    for name in ("cat", "dog"):
        Path("pics", name).mkdir(parents=True)
        Image.new("L", (8, 8), len(name)).save(f"pics/{name}/1.png")
    run("train e.toml --save m.nnviz")
    Path("hard.csv").hardlink_to("d.csv")


def make_links_named_in(line):
    """Only a case that needs a link is skipped on a system that makes none."""
    for name, target in {"link.csv": "d.csv", "run.csv": "m.nnviz", "here": "."}.items():
        if name in line:
            link(name, target)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        *((f"train mlp --data d.csv --curves {name}", "destroy") for name in (
            "d.csv", "./d.csv", "pics/../d.csv", "D.CSV", "link.csv", "hard.csv", "here/d.csv",
        )),
        ("train mlp --data link.csv --weights d.csv", "destroy"),
        ("train mlp --data d.csv --save d.csv", "destroy"),
        ("train mlp --data d.csv --set data.test_file=test.csv --curves test.csv", "destroy"),
        ("train e.toml --curves test.csv", "destroy"),
        ("train e.toml --data new.csv --curves d.csv", "destroy"),
        ("train m.nnviz --curves d.csv", "destroy"),
        ("train m.nnviz --curves run.csv", ".csv"),
        ("train mlp --curves c.csv --weights here/C.csv", "Two outputs"),
        ("train mlp --curves c.xls", "should end in .csv"),
        ("train mlp --save run.toml", "should end in .nnviz"),
        ("steps e.toml --out e.toml", "should end in .md"),
        ("steps mlp --out solution.odt", "should end in .md"),
        ("steps e.toml --save e.toml", "destroy"),
        ("predict m.nnviz new.csv --out m.nnviz", "destroy"),
        ("predict m.nnviz new.csv --out new.csv", "destroy"),
        ("predict m.nnviz new.csv --out d.csv", "destroy"),
        ("predict m.nnviz new.csv --out answers.xls", "should end in .csv"),
        ("study s.toml --out d.csv", "destroy"),
        ("study s.toml --out s.toml", "should end in .csv"),
        ("render cnn --data pics --out pics/cat/1.png", "destroy"),
        ("worksheet bp --out a.pdf --key A.pdf", "Two outputs"),
    ],
)  # fmt: skip
def test_a_harmful_output_is_refused_before_any_work(run, files, tmp_path, monkeypatch, line, complaint):
    make_links_named_in(line)
    before = contents(tmp_path)
    monkeypatch.setattr(runs, "Run", lambda _: pytest.fail("the run was made"))
    assert complaint in run(line, 2)
    assert contents(tmp_path) == before


def test_a_run_that_goes_on_may_be_saved_over_itself(run, files):
    run("train m.nnviz --epochs 3 --save m.nnviz")
    nnviz.load("m.nnviz").train(5).save("m.nnviz")
    assert internal.load("m.nnviz").epochs == 5


@pytest.mark.parametrize("name", ["d.csv", "link.csv", "e.toml", "notes.txt"])
def test_python_saves_over_no_input(files, tmp_path, name):
    make_links_named_in(name)
    before = contents(tmp_path)
    with pytest.raises(nnviz.UserError):
        nnviz.train("e.toml").save(name)
    assert contents(tmp_path) == before


@pytest.fixture
def course(run):
    for folder in ("private", "course/tables"):
        Path(folder).mkdir(parents=True)
    for name in ("private/diary.csv", "course/tables/own.csv"):
        Path(name).write_text(TABLE)


OUTSIDE = [
    ("data.file = '../private/diary.csv'", "--data private/diary.csv"),
    ("data.file = 'link.csv'", "--data private/diary.csv"),
    ("data.file = 'tables/own.csv'\ndata.test_file = '../private/diary.csv'", "--set data.test_file=private/diary.csv"),
]


@pytest.mark.parametrize("heading", ["", "[[pages]]\n[pages.experiment]\n"])
@pytest.mark.parametrize(("data", "naming"), OUTSIDE)
def test_an_outside_file_is_named_and_is_saved_only_if_asked_for(run, course, capsys, heading, data, naming):
    if "link.csv" in data:
        link("course/link.csv", "../private/diary.csv")
    Path("course/e.toml").write_text(f"{heading}{EXPERIMENT}data.ignore = ['a']\n{data}")
    assert main(["train", "course/e.toml", "--lang", "en"]) == 0
    assert f"“{Path('private/diary.csv').resolve()}”, which is outside" in capsys.readouterr().err
    for command in ("train", "steps"):
        assert "diary.csv" in run(f"{command} course/e.toml --save r.nnviz", 2)
    assert not Path("r.nnviz").exists()
    assert run(f"train course/e.toml --save r.nnviz {naming} --json")["data"]["inputs"] == ["b"]


def test_a_file_within_the_folder_is_named_and_saved(run, course, capsys):
    Path("course/e.toml").write_text(EXPERIMENT + "data.file = 'tables/own.csv'")
    assert main(["train", "course/e.toml", "--save", "r.nnviz", "--lang", "en"]) == 0
    assert f"Reading “{Path('course/tables/own.csv').absolute()}”." in capsys.readouterr().err


def test_a_study_and_python_name_an_outside_file(run, course, capsys):
    Path("course/s.toml").write_text("[experiment]\n" + EXPERIMENT + OUTSIDE[0][0])
    Path("course/e.toml").write_text(EXPERIMENT + OUTSIDE[0][0])
    assert main(["study", "course/s.toml", "--lang", "en"]) == 0
    assert "diary.csv”, which is outside" in capsys.readouterr().err
    for call, name in ((nnviz.train, "course/e.toml"), (nnviz.study, "course/s.toml")):
        with pytest.warns(UserWarning, match="diary.csv”, which is outside"):
            call(name)


def test_a_link_deep_in_a_folder_of_pictures_counts_as_outside(course):
    link("course/link.csv", "../private/diary.csv")
    link("course/tables/cats", "../../private")
    link("course/tables/again", "..")
    Path("course/e.toml").write_text("model = 'cnn'\ndata.file = 'tables'")
    found = files_outside(source_named("course/e.toml"), Path("course/e.toml"))
    assert set(found) == {Path("private").resolve(), Path("private/diary.csv").resolve()}


def test_a_worksheet_template_reads_no_file(course):
    head = "question = 'q'\nask = ['w']\n[experiment]\nmodel = 'lms'\n"
    Path("t.toml").write_text(head + "data = {inputs = [[1]], targets = [[2]], test_file = 'private/diary.csv'}")
    assert files_of(templates.read("t.toml").experiment(Random(0))) == []
