import shutil
import subprocess

import pytest

from nnviz.cli.arguments import parse, run_command
from nnviz.core.errors import UserError
from nnviz.core.resources import RESOURCES
from nnviz.course.templates import bundled
from nnviz.course.worksheets import draw
from nnviz.engine.experiment import Experiment
from nnviz.ui.dialogs.worksheet import WorksheetDialog
from nnviz.ui.export.worksheet import save_worksheet
from nnviz.ui.kit.jobs import Cancelled


def pages(path):
    if not shutil.which("pdftotext"):
        pytest.skip("reading a PDF needs Poppler's pdftotext")
    text = subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, check=True, encoding="utf-8").stdout
    return ["".join(page.split()) for page in text.split("\f")[:-1]]


def run(*arguments):
    return run_command(parse(["worksheet", *map(str, arguments)]))


def test_problems_have_a_page_each_and_the_key_starts_on_the_next(tmp_path):
    assert run("--count", 2, "--seed", 41, "--out", tmp_path / "a.pdf") == 0
    first, second, answers, working, *_ = pages(tmp_path / "a.pdf")
    for number, page in enumerate((first, second), 1):
        assert all(words in page for words in ("Yourname", "Date", f"Problem{number}", "Backpropagation"))
        assert "Answerkey" not in page
        assert "Seed" not in page
    assert "Seed41" in answers
    assert "Answerkey" in answers
    assert "Fullworking" in working
    problem = draw([bundled()["bp"]], 1, 41).problems[0]
    for blank in problem.parts[0].blanks:
        assert blank.shown.text.lstrip("−") in answers
        assert blank.shown.text.lstrip("−") in working
        assert blank.shown.text.lstrip("−") not in first


def test_every_kind_fits_one_page_and_the_key_can_stand_apart(tmp_path):
    run("mixed", "--notation", "duda", "--out", tmp_path / "a.pdf", "--key", tmp_path / "k.pdf", "--answers-only")
    papers, key = pages(tmp_path / "a.pdf"), "".join(pages(tmp_path / "k.pdf"))
    assert ["Yourname" in page for page in papers] == [True] * len(bundled())
    assert "AnElmannetwork" in key
    assert "Fullworking" not in key


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["perceptorn"], "Did you mean “perceptron”"),
        (["missing.toml"], "Cannot read"),
        (["--count", 201], "limit is 200"),
        (["--seed", -1], "seed"),
        (["--key", "a.pdf"], "its own name"),
        (["--key", "a.md"], "end in .pdf"),
        (["--key", "nowhere/k.pdf"], "Cannot write"),
    ],
)
def test_a_refused_command_writes_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        run(*arguments, "--out", "a.pdf")
    assert not list(tmp_path.glob("*.pdf"))


def test_cancelling_while_the_key_is_written_leaves_neither_file(tmp_path):
    def progress(share):
        if share > 0.8:
            raise Cancelled

    with pytest.raises(Cancelled):
        save_worksheet([bundled()["hebb"]], 2, 0, "zhou", tmp_path / "a.pdf", tmp_path / "k.pdf", progress=progress)
    assert not list(tmp_path.glob("*.pdf"))


def test_the_dialog_offers_the_networks_kind_and_takes_a_teachers_template(start, answers, tmp_path):
    app = start(Experiment("perceptron"))
    app.exports.save_worksheet()
    dialog = app.dialog(WorksheetDialog)
    assert dialog.kind.value == "perceptron"

    own = tmp_path / "own.toml"
    own.write_text("steps = 1")
    answers.append(own)
    dialog.open_template()
    assert "“question”" in dialog.error_label.text()

    own.write_text((RESOURCES / "problems" / "hebb.toml").read_text("utf-8").replace("Hebb's", "<b>Our"), "utf-8")
    answers += [own, tmp_path / "a.pdf", tmp_path / "k.pdf"]
    dialog.open_template()
    dialog.count.setValue(2)
    dialog.seed.setText("5")
    dialog.apart.setChecked(True)
    dialog.save()
    app.settle()
    assert ["<b>Our" in page and "Seed" not in page for page in pages(tmp_path / "a.pdf")] == [True, True]
    assert all(words in "".join(pages(tmp_path / "k.pdf")) for words in ("Fullworking", "Seed5"))
