import re
import shlex
from pathlib import Path

import pytest

from nnviz.cli import main
from nnviz.course import lessons
from nnviz.engine.experiment import model_names
from nnviz.engine.run import Run
from tests import reference

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def test_the_settings_page_is_what_the_source_declares():
    assert reference.PAGE.read_text("utf-8") == reference.page()


def test_every_link_leads_somewhere_and_every_network_has_a_page():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#\s]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    assert all((ROOT / "docs" / "networks" / f"{name}.md").exists() for name in model_names())


def test_the_manuals_commands_and_examples_run(tmp_path, monkeypatch, qapp):
    monkeypatch.chdir(tmp_path)
    experiment, lesson = blocks("files.md", "toml")
    Path("by-hand.toml").write_text(experiment, "utf-8")
    Path("lesson.toml").write_text(lesson, "utf-8")
    Path("new.csv").write_text("petal length,petal width,sepal length,sepal width\n1.4,0.2,5.1,3.5\n")
    for line in blocks("command-line.md", "sh")[0].splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0, line
    found = {}
    exec(blocks("command-line.md", "python")[0].replace("nnviz.show(run)", ""), found)
    assert found["run"].epochs == 300
    assert Run(lessons.read("lesson.toml").pages[0].experiment).train().metrics["train_accuracy"] == pytest.approx(1)
