"""Formulas, lists, pictures and questions, as a lesson's file gives them."""

import random
from html import unescape
from pathlib import Path

import pytest

from nnviz.core.errors import UserError
from nnviz.core.markup import latex
from nnviz.course import lessons
from nnviz.course.rich_text import SLOT, Picture, RichText, upgraded
from nnviz.course.wording import maths
from tests.links import link

QUESTION = {"text": "?", "choices": ["a", "b"], "answer": 2, "why": "!"}


def page(folder, version=2, **keys):
    document = {"pages": [{"experiment": {"model": "mlp"}, **keys}]} | ({"format": version} if version else {})
    return lessons.parse(document, folder / "mine.toml").pages[0]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r"\Delta w=-\eta\frac{\partial E}{\partial w_{ij}}", r"\Delta w = -\eta \frac{\partial E}{\partial w_{ij}}"),
        (r"x^2_i", "x_{i}^{2}"),
        (r"\sqrt{e^{-x_{1}^{2}}}", r"\sqrt{e^{-x_{1}^{2}}}"),
        (r"\hat{y}_j - y", r"\hat{y}_{j} - y"),
        (r"w_\alpha f'(net)", r"w_{\alpha}f'(\mathrm{net})"),
        (r"\text{好瓜 a}", r"\text{好瓜 a}"),
    ],
)
def test_a_formula_is_read_as_latex_reads_it(typed, meant):
    assert latex(maths(typed)) == meant


@pytest.mark.parametrize("version", [1, None])
def test_a_released_lesson_has_no_formulas_lists_or_pictures(tmp_path, version):
    markup = page(tmp_path, version, text="$x$ **b**\n- one\n\n![a](../b.png)").text.markup
    assert markup == ("$x$ <b>b</b>\n- one<br><br>![a](../b.png)", ())


def test_prices_html_and_links_stay_text(tmp_path):
    text = r"$5 or $10, \$x$ <img src='a.png'> [a](http://b)"
    markup = page(tmp_path, text=text).text.markup
    assert not markup.insets and "<img" not in markup.html
    assert text.replace("\\", "") in unescape(markup.html)


def test_a_star_in_a_formula_is_no_emphasis_and_a_picture_lies_beside_the_lesson(tmp_path):
    markup = page(tmp_path, text=f"$w^*$ {SLOT}and $b^*$ ![c](art/p (1).png)").text.markup
    assert "<i>" not in markup.html and markup.html.count(SLOT) == 3
    assert markup.insets[2] == Picture(tmp_path / "art" / "p (1).png", "c")


@pytest.mark.parametrize("name", ["../a.png", "/a.png", "https://example.invalid/a.png", "a.svg", "link.png"])
def test_a_picture_from_elsewhere_is_refused(tmp_path, name):
    (folder := tmp_path / "lesson").mkdir()
    if name == "link.png":
        link(folder / name, tmp_path / "a.png")
    with pytest.raises(UserError, match="in the lesson's folder"):
        page(folder, questions=[QUESTION | {"why": {"en": "", "zh": f"![]({name})"}}])


def test_a_missing_picture_is_named_and_the_lesson_opens(tmp_path):
    assert "“gone.png” is missing" in page(tmp_path, text="![](gone.png)").warning


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"questions": [QUESTION | {"answer": 3}]}, "Question 1: “answer” should be from 1 to 2"),
        ({"questions": [QUESTION, QUESTION | {"choices": ["a"]}]}, "Question 2: .* from 2 to 6"),
        ({"questions": [{"text": "?", "choises": []}]}, "choices"),
        ({"questions": ["?"]}, "needs “text”"),
        ({"questions": [QUESTION], "beats": [{"ask": 2}]}, "question 2"),
    ],
)
def test_a_mistake_in_a_question_is_named(tmp_path, keys, complaint):
    with pytest.raises(UserError, match=complaint):
        page(tmp_path, **keys)


def test_an_upgraded_text_shows_no_formula_list_or_picture():
    rng, pieces = random.Random(0), ["$", "x", "\\", "\n", "- ", "1. ", "![a](b.png)", " ", "$$", "."]
    for _ in range(500):
        text = "a" + "".join(rng.choices(pieces, k=8))
        markup = RichText({"en": upgraded(text)}, Path()).markup
        assert not markup.insets and "text-indent" not in markup.html
        assert RichText({"en": upgraded(text)}, Path()).spoken.replace("\N{WORD JOINER}", "") == text.strip()
