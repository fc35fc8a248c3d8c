"""The lessons against the window: a page fits its column, and names controls as the window words them."""

import re
from dataclasses import fields, is_dataclass

import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication

from nnviz.core.presenter import View
from nnviz.core.text import LANGUAGES, set_language, tr
from nnviz.course.lessons import course
from nnviz.data.builtin import BUILTIN
from nnviz.engine.experiment import SEED
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from nnviz.ui.export.render import hidden_window
from nnviz.ui.kit.application import application, apply_theme
from nnviz.ui.kit.theme import THEMES
from tests.course.runs import PAGES, fresh

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("language", LANGUAGES)]

KEYS = {"→", "←", "R", "W", "Space", "空格"}
# Parts of the window that belong to no network.
FIXED = (
    *("Set-up", "More settings ▾", "Log", "&View", "Notation", "Zhou", "Haykin / Duda", "Modern (W, b)"),
    "Freeze or free all like it in the layer",
    *("Compare many runs", "Other panels ▾"),
)


def named(words):
    return set(re.findall(r"\*\*(.+?)\*\*", str(words)))


def texts_in(value):
    if isinstance(value, str):
        yield value
    elif is_dataclass(value) and not isinstance(value, type):
        for field in fields(value):
            yield from texts_in(getattr(value, field.name))
    elif isinstance(value, tuple | list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def settings_words(setting):
    choices = getattr(setting, "item", setting)
    return {tr(word) for word in (setting.label, *texts_in(getattr(choices, "options", getattr(choices, "named", ()))))}


def window_words(name):
    """More and more of what the window shows for this page, as its run goes on."""
    run = fresh(name)
    yield {re.sub(r"\(&.\)|&| ▾", "", tr(word)) for word in FIXED} | {tr(chart.title) for chart in run.kind.charts}
    yield {tr(run.kind.step_name or "")}
    entry = BUILTIN.get(run.experiment.data.get("name"))
    settings = (*run.kind.settings, SEED, *(entry.controls if entry else ()))
    yield {word for setting in settings for word in settings_words(setting)}
    for step in (0, *(2**power for power in range(10)), *range(513, 540)):
        run.advance(step, rules=False)
        frame = frame_of(Cursor(run), View())
        yield {*frame.position.titles, *texts_in([dict(frame.offered), frame.network])}
        yield set(texts_in(dict(frame_of(Cursor(run), View(panels=tuple(frame.offered))).panels)))


@pytest.mark.parametrize("name", PAGES)
def test_what_a_page_puts_in_bold_is_in_the_window(name, language):
    set_language(language)
    page = PAGES[name]
    missing = {word for words in (page.text, page.watch, page.attempt, page.then) for word in named(words)} - KEYS
    shown = window_words(name)
    while missing and (words := next(shown, None)) is not None:
        missing -= words
    assert not missing


def test_a_page_says_when_a_setting_is_under_more_settings(language):
    set_language(language)
    more = tr("More settings ▾").removesuffix(" ▾")
    for name, page in PAGES.items():
        hidden = {tr(setting.label) for setting in (*page.experiment.kind.settings, SEED) if not setting.basic}
        assert more in named(page.attempt) or not hidden & named(page.attempt), name


def test_every_page_fits_a_small_window_without_scrolling(language):
    set_language(language)
    application()
    apply_theme(THEMES["light"])
    window, overflow = hidden_window(QSize(1280, 650), None, 0), {}
    for lesson in course().values():
        for number in range(len(lesson.pages)):
            window.show_lesson(lesson, number)
            for _ in range(3):  # the layout settles over a few rounds
                QApplication.processEvents()
            if pixels := window.sidebar.lesson.area.verticalScrollBar().maximum():
                overflow[f"{lesson.name}-{number + 1}"] = pixels
    window.close()
    window.deleteLater()
    assert overflow == {}
