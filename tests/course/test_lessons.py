import pytest

from nnviz.core.errors import UserError
from nnviz.core.presenter import View
from nnviz.course import lessons
from nnviz.engine.cursor import Cursor
from nnviz.engine.frame import frame_of
from nnviz.engine.run import Run

PAGES = {f"{name}-{n}": page for name, lesson in lessons.course().items() for n, page in enumerate(lesson.pages, 1)}
CLAIMS = [
    # The first lesson is the product's main job, so its claims are in the quick suite.
    pytest.param(page, claim, id=f"{name}-{n}", marks=[] if name.startswith(lessons.FIRST) else [pytest.mark.slow])
    for name, page in PAGES.items()
    for n, claim in enumerate(page.claims, 1)
]


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_each_page_is_in_both_languages_and_opens_its_panel(page):
    for words in (page.title, page.text, page.watch, page.attempt, page.then):
        assert set(words.versions) == {"en", "zh"}
    assert page.panel in ("", *frame_of(Cursor(Run(page.experiment)), View()).offered)


@pytest.mark.parametrize(("page", "claim"), CLAIMS)
def test_each_claim_holds_of_the_pages_run(page, claim):
    run = Run(page.experiment.with_settings(claim.get("set", {}))).train()
    assert claim.keys() & {"stopped", "at_least", "at_most"}
    assert run.stopped == claim.get("stopped", run.stopped)
    if "metric" in claim:
        value = (run.metrics | {"epochs": run.epochs})[claim["metric"]]
        assert claim.get("at_least", value) <= value <= claim.get("at_most", value)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("title = 'x'\npages = []", "first page"),
        ("[[pages]]\ntxet = 'x'\nexperiment = {model = 'mlp'}", "Did you mean “text”"),
        ("[[pages]]\ntext = 3\nexperiment = {model = 'mlp'}", "should be text"),
        ("format = 2\n[[pages]]", "newer"),
    ],
)
def test_a_teachers_mistake_is_named(tmp_path, text, complaint):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UserError, match=complaint):
        lessons.read(tmp_path / "mine.toml")


def test_a_lesson_in_one_language_serves_both(tmp_path):
    (tmp_path / "mine.toml").write_text("[[pages]]\ntext.zh = '你好'\nexperiment = {model = 'mlp'}", "utf-8")
    assert str(lessons.read(tmp_path / "mine.toml").pages[0].text) == "你好"
