"""The manual's tables of commands, limits, formats and problems say what the source does."""

import re

import pytest

from nnviz.course import lessons, templates
from nnviz.course.homework import answer_book, key
from nnviz.engine import experiment_file, migration
from nnviz.studies import study_file
from tools import manual_tables


def test_the_generated_tables_are_up_to_date():
    for path, text in manual_tables.refilled().items():
        assert path.read_text("utf-8") == text, "run python -m tools.manual_tables"


def test_no_limit_is_declared_where_the_table_would_miss_it():
    source = "".join(path.read_text("utf-8") for path in (manual_tables.ROOT / "nnviz").rglob("*.py"))
    assert len(manual_tables.limits()) == len(re.findall(r"(?<!class )\bLimit\(", source))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_format_has_its_present_number(language):
    page = (manual_tables.ROOT / "docs" / language / "reference" / "files.md").read_text("utf-8")
    numbers = re.findall(r"(?m)^\| \[.*?\| `\.\w+` \|.*?\| (\d+) \|", page)
    in_order = (experiment_file, migration, lessons, study_file, templates, key, answer_book)
    assert [int(number) for number in numbers] == [module.FORMAT for module in in_order]
