"""Every network's page has its picture and the same headings."""

import re

import pytest

from nnviz.models.catalogue import CATALOGUE
from tools.reference import DOCS, picture

HEADINGS = {
    "en": [
        "What it does",
        "The rule",
        "What you see",
        "Your own data",
        "A hand exercise",
        "Parameters",
        "Limits",
        "How it is checked",
    ],
    "zh": ["用途", "规则", "窗口中的图", "使用自己的数据", "手算练习", "参数", "限制", "验证方法"],
}


@pytest.mark.parametrize("language", HEADINGS)
def test_every_page_has_its_picture_and_text_under_the_same_headings(language):
    for name in CATALOGUE:
        top, *parts = re.split(r"(?m)^## (.*)$", (DOCS / language / "networks" / f"{name}.md").read_text("utf-8"))
        assert picture(name) in top, name
        assert parts[::2] == HEADINGS[language], name
        assert all(text.strip() for text in parts[1::2]), name
