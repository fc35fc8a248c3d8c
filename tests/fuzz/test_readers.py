"""A short run of what `python -m tools.fuzz` does at length."""

import json
from pathlib import Path

import pytest

from nnviz.core.errors import UserError
from nnviz.course.equations import Quantities
from nnviz.course.homework.answer_book import open_paper
from nnviz.course.homework.key import read_key
from nnviz.course.homework.paper import stored_paper
from tests.data.samples import xlsx
from tools.fuzz.cases import CASES, attempt

KEY = Path(__file__).parents[1] / "course" / "homework-format-1.nnkey"
COSTLY = {"template": 0.2, "lesson": 0.5, "table_of_numbers": 0.3, "saved_state": 0.5}


@pytest.mark.parametrize("count", [10, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", CASES)
def test_a_spoilt_file_is_used_or_refused_with_a_message(kind, count, tmp_path):
    accepted = []
    for seed in range(int(count * COSTLY.get(kind, 1))):
        (folder := tmp_path / str(seed)).mkdir()
        accepted.append(attempt(kind, seed, folder))
    if count > 10:
        assert any(accepted)


def test_a_paper_in_an_unknown_language_is_refused(tmp_path):
    stored = {"format": 1, **stored_paper(read_key(KEY)[0].paper)}
    for language in ("en", "9" * 400):
        text = json.dumps(stored | {"language": language})
        (tmp_path / f"{language[:2]}.xlsx").write_bytes(xlsx(**{"a": [["Q1"]], "nnviz-paper": [[f"|{text}"]]}))
    assert open_paper(tmp_path / "en.xlsx").paper.language == "en"
    with pytest.raises(UserError, match="damaged"):
        open_paper(tmp_path / "99.xlsx")


def test_a_template_whose_letter_is_blank_prints_the_name():
    assert str(Quantities({}, {"b": " "}).symbol("b", 1)) == "b_1"
