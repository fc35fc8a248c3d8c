import re
import shlex
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import nnviz
from nnviz.cli import main
from nnviz.course.manual import anchor_of
from nnviz.engine.experiment import Experiment, model_names
from tools import reference

ROOT = Path(__file__).parents[1]
ENGLISH, CHINESE = ROOT / "docs" / "en", ROOT / "docs" / "zh"
NAMES = sorted({page.relative_to(top).as_posix() for top in (ENGLISH, CHINESE) for page in top.rglob("*.md")})


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", reference.PAGES)
def test_a_generated_page_is_what_the_source_declares(name):
    assert (reference.DOCS / name).read_text("utf-8") == reference.PAGES[name]()


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def links(page):
    """The targets of a page's links and pictures. Code holds none."""
    return re.findall(r"\]\((?!http)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    return [anchor_of(heading) for heading in re.findall(r"(?m)^#+ (.*)", prose(page))]


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]:
        for link in links(page):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert not broken, "\n".join(broken)


def test_every_network_has_a_page():
    listed = links(ENGLISH / "networks" / "index.md")
    assert [name for name in model_names() if f"{name}.md" not in listed] == []


@pytest.mark.parametrize("name", NAMES)
def test_the_two_languages_are_in_step(name):
    """The same levels of headings, the same code but for its comments, and links to the same pages."""

    def facts(page):
        code = re.findall(r"(?s)```(\w*)\n(.*?)```", page.read_text("utf-8"))
        run = [re.sub(r"(?m)\s*#.*$", "", text) for language, text in code if language in ("", "sh", "python", "toml")]
        targets = {re.sub(r"#.*|-(en|zh)(?=\.png)", "", link) for link in links(page)}
        return re.findall(r"(?m)^#+(?= )", prose(page)), [language for language, _ in code], run, targets

    assert facts(CHINESE / name) == facts(ENGLISH / name)


def examples(page):
    """The commands and the Python of a page, in order."""
    for language, text in re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            yield text
        elif language in ("", "sh"):
            yield from (shlex.split(line, comments=True) for line in text.splitlines() if line.startswith("nnviz "))


def furnish(folder):
    """The files of their own that the manual imagines its readers to have."""
    rng = np.random.default_rng(0)
    named = {"by-hand": "files.md", "xor": "lessons.md", "rates": "studies.md", "my-own": "worksheets.md"}
    for name, page in named.items():
        (folder / f"{name}.toml").write_text(blocks(f"en/reference/{page}", "toml")[0], "utf-8")
    (folder / "new.csv").write_text("petal length,petal width,sepal length,sepal width\n1.4,0.2,5.1,3.5\n")
    marks = pd.DataFrame(
        {"teacher": "a", "room": 1, "maths": rng.random(40), "art": rng.random(40), "grade": [*"AB"] * 20}
    )
    marks.assign(final=rng.random(40)).to_csv(folder / "marks.csv", index=False)
    pd.DataFrame(rng.random((30, 4)), columns=["shoulder", "elbow", "x", "y"]).to_csv(folder / "arm.csv", index=False)
    with pd.ExcelWriter(folder / "marks.xlsx") as book:
        for sheet in ("spring", "autumn"):
            marks.to_excel(book, sheet_name=sheet, index=False)
    for name in ("sales", "next-week"):
        columns = {"price": rng.random(60), "weather": rng.choice(["sun", "rain"], 60), "units": rng.random(60)}
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    pd.DataFrame({"town": [*"ABCDE"], "x": rng.random(5), "y": rng.random(5)}).to_csv(folder / "towns.csv", index=False)
    np.savetxt(folder / "X.csv", rng.random((30, 3)), delimiter=",")
    np.savetxt(folder / "y.csv", np.arange(30) % 2, "%d")
    for name in ("saved", "iris"):
        nnviz.train("mlp", "iris").save(folder / f"{name}.nnviz")
    (folder / "book.txt").write_text("The cat sat on the mat, and the dog sat on the cat. " * 100)
    (folder / "class.csv").write_text("Student ID,Name\n001,A\n002,B\n")
    (folder / "handed-in").mkdir()
    (folder / "words.txt").write_text("cat\ndog\n")
    for name in ("photos/cat", "photos/dog", "new", "new-photos", "mnist"):
        (folder / name).mkdir(parents=True)
        for number in range(6 * (name != "mnist")):
            Image.fromarray(rng.integers(0, 255, (28, 28), np.uint8)).save(folder / name / f"{number}.png")
    for part in ("train", "t10k"):
        images = struct.pack(">4i", 0x803, 20, 28, 28) + rng.bytes(20 * 784)
        (folder / "mnist" / f"{part}-images-idx3-ubyte").write_bytes(images)
        (folder / "mnist" / f"{part}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2i", 0x801, 20) + bytes(range(10)) * 2
        )


PAGES = [page for page in sorted(ENGLISH.rglob("*.md")) if any(examples(page))]
PAGES = [page for page in PAGES if page.stem not in ("extending", "install")]  # they have tests of their own


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, id=page.stem, marks=[pytest.mark.slow] * (page.stem != "command-line")) for page in PAGES],
)
def test_the_manuals_commands_and_examples_run(page, tmp_path, monkeypatch, qapp):
    """For two epochs only: what they learn is tested with each network."""
    resolved = Experiment.resolved
    monkeypatch.setattr(Experiment, "resolved", lambda *given: resolved(*given) | {"epochs": 2})
    monkeypatch.setattr(nnviz, "show", lambda run: None)
    monkeypatch.chdir(tmp_path)
    furnish(tmp_path)
    names = {"nnviz": nnviz}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            assert main(example[1:]) == 0, example


def test_the_two_readmes_give_the_same_commands_and_links():
    def facts(name):
        text = (ROOT / name).read_text("utf-8").replace("docs/zh/", "docs/en/")
        return re.findall(r"```.*?```|\]\((?!README)[^)]+\)", text, re.DOTALL)

    assert facts("README.md") == facts("README.zh.md")
