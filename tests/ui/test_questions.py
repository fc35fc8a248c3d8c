"""A page's formulas, pictures and questions in the real window."""

import pytest
from PIL import Image
from PySide6.QtCore import QPointF

from nnviz.course import lessons
from nnviz.ui.panes.rich_text import Enlargement

LESSON = r"""format = 2
[[pages]]
text = '''![red](red.png)

$\Delta w = -\eta \frac{\partial E}{\partial w}$'''
experiment = { model = "mlp" }
beats = BEATS
questions = [
  { text = "First?", choices = ["a", "b", "$c^2$"], answer = 2, why = "Because." },
  { text = "Second?", choices = ["a", "b"], answer = 1, why = "So." },
]
[[pages]]
"""


@pytest.fixture
def opened(start, tmp_path):
    def opened(beats="[]"):
        Image.new("RGB", (900, 300), "red").save(tmp_path / "red.png")
        (path := tmp_path / "mine.toml").write_text(LESSON.replace("BEATS", beats))
        app = start(lessons.read(path))
        return app, app.window.sidebar.lesson

    return opened


def shown(pane):
    return pane.page, pane.asked, pane.card.explanation.isVisible()


def test_a_picture_fits_the_pane_and_a_click_enlarges_it_until_the_next_key(opened):
    app, pane = opened()
    image = pane.text.grab().toImage()
    assert image.pixelColor(image.width() - 3, 20).name() == "#ff0000"
    app.click(pane.text, QPointF(50, 20))
    assert app.window.findChild(Enlargement).isVisible()
    app.press("PageDown")
    assert not app.window.findChild(Enlargement) and shown(pane) == (0, None, False)


def test_a_question_is_answered_by_key_or_click_and_only_the_first_choice_counts(opened):
    app, pane = opened()
    app.press("2")
    app.press("C")
    assert shown(pane) == (0, 0, False) and not pane.text.isVisible()
    app.press("3")
    app.press("2")
    assert pane.card.verdict.text() == "NO, THE ANSWER IS 2"
    assert [choice.ink for choice in pane.card.choices[:3]] == ["border", "accent", "alarm"]
    app.click(pane.to_next)
    app.click(pane.card.choices[0])
    assert pane.card.verdict.text() == "YES, THE ANSWER IS 1"
    app.press("C")
    assert pane.text.isVisible()


def test_page_down_asks_and_answers_each_question_before_it_turns_the_page(opened):
    app, pane = opened()
    app.press("F5")
    seen = []
    for key in ["PageDown"] * 2 + ["PageUp"] + ["PageDown"] * 4:
        app.press(key)
        seen.append(shown(pane))
    asked, answered = (0, 0, False), (0, 0, True)
    assert seen == [asked, answered, asked, answered, (0, 1, False), (0, 1, True), (1, None, False)]


def test_a_script_asks_before_it_runs_and_answers_after(opened):
    app, pane = opened('[{ ask = 2 }, { until = "step 3", seconds = 0 }, { answer = 2 }]')
    seen = []
    for key in ["PageDown"] * 3 + ["PageUp"] * 2:
        app.press(key)
        seen.append(shown(pane)[1:])
    assert seen == [(1, False), (None, False), (1, True), (None, False), (1, False)]
