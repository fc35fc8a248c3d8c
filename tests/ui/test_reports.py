"""Reports from the command line, from Python and from the window."""

import shutil
import subprocess
import sys

import docx
import pytest

import nnviz
from nnviz.cli import main
from nnviz.core.text import language
from nnviz.engine.experiment import Experiment
from nnviz.studies.study import Study
from nnviz.ui.kit.jobs import Job


def words(path):
    if path.suffix == ".docx":
        return " ".join(docx.Document(path).element.xpath("//w:t/text()"))
    if not shutil.which("pdftotext"):
        pytest.skip("reading a PDF needs Poppler's pdftotext")
    return subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True, encoding="utf-8").stdout


def command(*arguments):
    return main([*map(str, arguments), "--lang", "en"])


@pytest.mark.parametrize("suffix", [".docx", ".pdf"])
def test_a_saved_run_is_reported_as_it_stands(tmp_path, suffix):
    nnviz.train("logistic", "iris", epochs=2).save(tmp_path / "a.nnviz")
    assert command("report", tmp_path / "a.nnviz", "--out", tmp_path / f"a{suffix}") == 0
    text = words(tmp_path / f"a{suffix}")
    assert all(each in text for each in ("Epochs done: 2.", "Fisher", "Confusion matrix", "Discussion"))


def test_a_report_replaces_no_input_and_refuses_what_it_cannot_use(tmp_path):
    (table := tmp_path / "marks.csv").write_text(cells := "x,y\n1,2\n2,4\n3,7\n")
    (tmp_path / "a.docx").hardlink_to(table)
    assert command("report", "lms", "--data", table, "--out", tmp_path / "a.docx") == 2
    assert command("report", "lms", "--out", tmp_path / "a.doc") == 2
    assert command("report", "lms", "--seeds", 3, "--out", tmp_path / "b.pdf") == 2
    with pytest.raises(nnviz.UserError):
        nnviz.report(nnviz.train("lms", table, epochs=1), tmp_path / "a.docx")
    assert table.read_text("utf-8") == cells and len(list(tmp_path.iterdir())) == 2


def test_a_worked_solution_goes_to_word(tmp_path):
    assert command("steps", "perceptron", "--out", tmp_path / "a.docx") == 0
    file = docx.Document(tmp_path / "a.docx")
    assert len(file.inline_shapes) == 1 and file.element.xpath("//m:oMathPara")


def test_python_compares_runs_in_another_language_and_keeps_its_own(tmp_path):
    slow, fast = (nnviz.train("lms", epochs=2, learning_rate=rate) for rate in (0.001, 0.01))
    nnviz.report(fast, tmp_path / "a.docx", compare={"<slow>": slow}, language="zh")
    assert language() == "en"
    assert all(each in words(tmp_path / "a.docx") for each in ("<slow>", "对比"))


def test_python_starts_no_qt_in_the_callers_process(tmp_path):
    script = (
        "import sys, nnviz; nnviz.report(nnviz.train('lms', epochs=1), sys.argv[1]); print('PySide6' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "a.pdf"], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "False"
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_the_window_reports_its_pinned_runs(start, answers, tmp_path):
    app = start(nnviz.train("mlp", "xor", epochs=3)._run.record())
    app.click(app.window.curves.pin)
    answers.append(tmp_path / "a.docx")
    app.exports.save_report()
    app.until((tmp_path / "a.docx").exists)
    assert all(each in words(tmp_path / "a.docx") for each in ("Comparison", "pin 1", "this run"))


def test_a_cancelled_report_ends_without_the_windows_help_and_writes_nothing(app, answers, tmp_path):
    answers.append(tmp_path / "a.pdf")
    app.exports.save_report()
    (job,) = (job for job in app.window.findChildren(Job) if job.writes)
    job.cancel()
    job.join()
    app.settle()
    assert not (tmp_path / "a.pdf").exists()


def test_the_window_of_studies_writes_a_report(app, answers, tmp_path):
    app.studies.open(Study.of({"<one>": Experiment("mlp", {"name": "xor"}, {"epochs": 2})}, seeds=2))
    dialog = app.studies.dialog
    dialog.run()
    app.until(lambda: dialog.job is None)
    answers.append(tmp_path / "a.docx")
    next(action for action in dialog.export.menu().actions() if action.text() == "Report…").trigger()
    app.until((tmp_path / "a.docx").exists)
    assert "<one>" in words(tmp_path / "a.docx")
