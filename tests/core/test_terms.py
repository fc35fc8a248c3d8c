"""Users read the terms that they can look up, and will meet in the exam."""

import re

import pytest

from nnviz.core.resources import RESOURCES
from nnviz.core.text import translations

UNWANTED = {
    r"\bheld.out\b": "test set",
    r"\bflat out\b": "full speed",
    r"\bfirst weights\b": "initial weights",
    r"(?<![\[{])\barms?\b(?! =)": "variant",  # [[arms]] and `arm =` are keys of a study's file
    r"\bslips?\b|\bmy misses\b": "mistake",
    r"\b(the|its|squared|mean|forecast) miss\b": "error",
    "留出(集|误差|样本|比例|的)": "测试集",
    "平均误差": "损失",
    "网络的回答": "预测值",
    "预测新的行": "预测新样本",
    "手写数据": "手动输入的数据",
    "回忆": "联想",
    "线索": "初始输入",
    "某个记忆": "已存模式",
    "小山包": "高斯基函数",
    "犯错": "误分类",
}


@pytest.fixture(scope="module")
def lines():
    folders = ("lessons", "studies", "problems", "algorithms")
    files = [path for folder in folders for path in (RESOURCES / folder).glob("*.toml")]
    written = [line for path in files for line in path.read_text("utf-8").splitlines()]
    return [*translations("zh").keys(), *translations("zh").values(), *written]


@pytest.mark.parametrize("pattern", UNWANTED, ids=range(len(UNWANTED)))
def test_the_usual_term_is_used(lines, pattern):
    unwanted = re.compile(pattern, re.IGNORECASE)
    assert [line for line in lines if unwanted.search(line)] == [], f"write “{UNWANTED[pattern]}”"
