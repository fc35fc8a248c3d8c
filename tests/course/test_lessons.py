import re

import pytest

from nnviz.core.errors import UserError
from nnviz.core.figures import Stack
from nnviz.core.presenter import View
from nnviz.core.resources import RESOURCES
from nnviz.core.settings import STOP_RULES
from nnviz.course import lessons
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.studies import study_file
from tests.course.runs import PAGES, check, faults, fresh, trained

CLAIMS = [
    # The first lesson is the product's main job, so its claims are in the quick suite.
    pytest.param(name, claim, id=f"{name}-{n}", marks=[] if name.startswith(lessons.FIRST) else [pytest.mark.slow])
    for name, page in PAGES.items()
    for n, claim in enumerate(page.claims, 1)
]


def carries_on(name):
    lesson, _, number = name.rpartition("-")
    before = PAGES.get(f"{lesson}-{int(number) - 1}")
    return before is not None and before.experiment is PAGES[name].experiment


@pytest.mark.parametrize("name", PAGES)
def test_each_page_is_in_both_languages_and_its_panel_shows_something(name):
    page = PAGES[name]
    for words in (page.title, page.text, page.watch, page.attempt, page.then):
        assert set(words.versions) == {"en", "zh"}
    run = fresh(name)
    if carries_on(name) and run.kind.model.can_finish:  # it opens on the run as the page before left it
        run = trained(name)
    elif page.script.opening.step:  # or within its first step
        run.advance(1)
    frame = frame_of(Cursor(run), View(panels=(page.panel,), options=page.look))
    assert page.panel in ("", "network", *frame.offered)
    assert page.chart in ("", *frame.scores.measured)
    for figure in frame.panels.values():
        assert figure.figures if isinstance(figure, Stack) else getattr(figure, "marks", True)


def test_lessons_have_short_titles_and_places_of_their_own():
    course = lessons.course().values()
    assert [title for lesson in course for title in lesson.title.versions.values() if len(title) > 30] == []
    assert len({(lesson.chapter, lesson.order) for lesson in course}) == len(course)


def test_every_study_offered_exists_and_every_study_is_offered_under_a_name_of_its_own():
    studies = study_file.bundled().keys()
    assert {page.study for page in PAGES.values() if page.study} == studies
    assert not studies & lessons.course().keys()
    assert {f"exercise-{number}" for number in range(1, 11)} <= {*studies, *lessons.course()}


def test_a_page_that_compares_a_live_setting_from_the_start_says_to_reset():
    """Such a setting changes the run in hand, so without R the learner would see something else."""
    for name, page in PAGES.items():
        live = {setting.key for setting in page.experiment.kind.settings if setting.live} - set(STOP_RULES)
        changes = [claim.get("set", {}).keys() - set(STOP_RULES) for claim in page.claims]
        if not page.versus and any(keys and keys <= live for keys in changes):
            assert all("**R**" in text for text in page.attempt.versions.values()), name


@pytest.mark.parametrize(("name", "claim"), CLAIMS)
def test_each_claim_holds_of_the_pages_run_and_no_diagnosis_gives_it_away(name, claim):
    check(name, claim)
    assert "presses" in claim or faults(name, claim) <= set(PAGES[name].reveals)


@pytest.mark.parametrize(
    "claim",
    [
        {"metric": "train_accuracy"},
        {"metric": "train_accuracy", "at_mots": 1},
        {"metric": "train_accuracy", "equals": 0.9},
        {"metric": "train_accuracy", "of": "lowest", "at_least": 1},
        {"metric": "mistakes", "above": {"times": 2}},
        {"metric": "mistakes", "below": {"set": {"epochs": 0}}},
        {"stopped": "epochs"},
        {"presses": 1, "phase": "Update"},
    ],
)
def test_a_false_or_empty_claim_fails(claim):
    with pytest.raises(AssertionError):
        check("perceptron-1", claim)


def test_the_guides_example_opens_and_learns(tmp_path):
    guide = (RESOURCES.parent / "docs/en/reference/lessons.md").read_text("utf-8")
    (tmp_path / "xor.toml").write_text(re.findall(r"```toml\n(.*?)```", guide, re.DOTALL)[0], "utf-8")
    first, second, third = lessons.read(tmp_path / "xor.toml").pages
    assert third.experiment is second.experiment
    assert [Run(page.experiment).train().metrics["train_accuracy"] == 1 for page in (first, second)] == [False, True]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("title = 'x'\npages = []", "first page"),
        ("[[pages]]\ntxet = 'x'\nexperiment = {model = 'mlp'}", "Did you mean “text”"),
        ("[[pages]]\ntext = 3\nexperiment = {model = 'mlp'}", "should be text"),
        ("format = 3\n[[pages]]", "newer"),
        ("[[pages]]\nexperiment.model = 'mlp'\n[[pages]]\nexperiment = {model = 'lms', settings.rate = 1}", "Page 2: "),
    ],
)
def test_a_teachers_mistake_is_named(tmp_path, text, complaint):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UserError, match=complaint):
        lessons.read(tmp_path / "mine.toml")


def test_a_lesson_in_one_language_serves_both(tmp_path):
    (tmp_path / "mine.toml").write_text("[[pages]]\ntext.zh = '你好'\nexperiment = {model = 'mlp'}", "utf-8")
    assert str(lessons.read(tmp_path / "mine.toml").pages[0].text) == "你好"
