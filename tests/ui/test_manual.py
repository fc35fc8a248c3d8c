import re

import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest

from nnviz.core.text import LANGUAGES, in_language
from nnviz.course import manual
from nnviz.ui.dialogs.manual_page import ManualPage
from tools import manual_pictures


def opened(app):
    assert app.help.dialog is None
    app.press("F1")
    app.until(app.help.dialog.isActiveWindow)
    return app.help.dialog


def name_of(page):
    return page.path.relative_to(manual.DOCS).as_posix()


def heading_at_top(page):
    return page.document().findBlock(page.top).text()


def click_link(app, page, text):
    assert page.find(text)
    app.click(page.viewport(), page.cursorRect().center() - QPoint(8, 0))


def test_links_lead_to_pages_and_headings_and_back(app, monkeypatch):
    dialog = opened(app)
    page = dialog.page
    assert name_of(page) == "en/index.md" and not dialog.back.isEnabled()
    click_link(app, page, "Give a lecture")
    assert name_of(page) == "en/tasks/lecture.md"
    assert page.horizontalScrollBar().maximum() == 0
    dialog.follow(QUrl("../reference/window.md#side-by-side"))
    assert heading_at_top(page) == "Side by side"
    dialog.follow(QUrl("../../examples/problems"))
    click_link(app, page, "bam-two-pairs.toml")
    assert 'model = "bam"' in page.toPlainText()
    app.click(dialog.back)
    app.press("Left", Qt.KeyboardModifier.AltModifier)
    assert heading_at_top(page) == "Side by side"

    visited = []
    monkeypatch.setattr(QDesktopServices, "openUrl", visited.append)
    dialog.follow(QUrl("../../../pyproject.toml"))
    assert "pyproject.toml" in dialog.error_label.text()
    dialog.follow(QUrl("https://example.org"))
    assert visited == [QUrl("https://example.org")] and name_of(page) == "en/reference/window.md"


def test_a_search_lights_its_words_and_the_language_follows_the_window(app):
    dialog = opened(app)
    app.type("smartscreen SIGNED")
    assert name_of(dialog.page) == "en/reference/install.md"
    assert {mark.cursor.selectedText() for mark in dialog.page.extraSelections()} == {"SmartScreen", "signed"}
    QTest.keyClicks(dialog.query, " <b>(")
    app.press("Return")
    assert dialog.entries.count() == 1 and "Nothing was found" in dialog.entries.item(0).text()

    app.click(app.window.transport.language)
    assert name_of(dialog.page) == "zh/reference/install.md"
    dialog.query.setText("书签")
    assert dialog.entries.item(0).text() == "窗口 › 书签"


def items(menu, path=()):
    for action in filter(lambda action: action.text(), menu.actions()):
        here = (*path, re.sub(r"\(&.\)|&|…", "", action.text()))
        yield " ▸ ".join(here)
        if action.menu():
            yield from items(action.menu(), here)


@pytest.mark.parametrize("code", LANGUAGES)
def test_the_menu_items_that_the_manual_names_are_in_the_window(start, code):
    known = set(items(start(None, code).window.menuBar()))
    menus = "|".join(name for name in known if "▸" not in name)
    wrong = []
    for page in (manual.DOCS / code).rglob("*.md"):
        text = " ".join(re.sub(r"[*…]", "", page.read_text("utf-8")).split())
        for found in re.finditer(f"(?:{menus}) ▸ ", text):
            rest = text[found.start() :]
            if not any(rest.startswith(name) and "▸" in name and rest[len(name) :][:2] != " ▸" for name in known):
                wrong.append(f"{page.name}: {rest[:50]}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.slow
@pytest.mark.parametrize("code", LANGUAGES)
def test_every_page_is_set_whole_and_fits(qtbot, code):
    """Markdown leaves ** as it is between a Chinese stop and a letter."""
    with in_language(code):
        page, wrong = ManualPage(), []
        qtbot.addWidget(page)
        page.resize(900, 600)
        page.show()
        for path in sorted((manual.DOCS / code).rglob("*.md")):
            page.display(path)
            text, source = page.toPlainText(), path.read_text("utf-8")
            for anchor in map(manual.anchor_of, re.findall(r"(?m)^##+ (.*)", source)):
                assert page.position_of(anchor), (path, anchor)
            code_spans = "".join(re.findall(r"(?s)```.*?```|`[^`\n]*`", source))
            if any(text.count(sign) > code_spans.count(sign) for sign in ("**", "](", "|---")):
                wrong.append(f"{path.name} shows Markdown")
            if text.count("\ufffc") != source.count("![") - code_spans.count("!["):
                wrong.append(f"{path.name} lacks a picture")
            if (excess := page.horizontalScrollBar().maximum()) > 0:
                wrong.append(f"{path.name} is {excess} pixels too wide")
    assert not wrong, "\n".join(wrong)


@pytest.mark.slow
@pytest.mark.parametrize("task", manual_pictures.TASKS)
def test_a_task_can_be_walked_and_its_page_has_its_pictures(start, answers, task, tmp_path, monkeypatch):
    kept = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(manual_pictures, "keep", lambda widget, name: kept.append(name))
    manual_pictures.TASKS[task](start(None, "zh"), answers)
    page = manual.DOCS / "zh" / "tasks" / f"{task.replace('_', '-')}.md"
    assert kept == re.findall(r"pictures/(\w+)-zh", page.read_text("utf-8"))
