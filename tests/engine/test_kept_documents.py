"""Experiments, lessons, studies and templates of each format give the numbers that their release gave."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from nnviz.core.errors import UserError
from nnviz.course import lessons, templates, worksheets
from nnviz.engine import experiment_file
from nnviz.engine.run import Run
from nnviz.studies import study_file

SAVED = Path(__file__).parent / "saved"
READERS = {"experiment": experiment_file, "lesson": lessons, "study": study_file, "template": templates}


def trained(experiment):
    run = Run(experiment)
    run.advance(6, rules=False)
    return sum(float(np.abs(values).sum()) for values in run.parameters.values())


def numbers_from(kind, path):
    found = READERS[kind].read(path)
    if kind == "template":
        return [
            blank.value for part in worksheets.draw([found], 1, 1, "zhou").problems[0].parts for blank in part.blanks
        ]
    if kind == "experiment":
        return [trained(found)]
    return [trained(each.experiment) for each in (found.arms if kind == "study" else found.pages)]


@pytest.mark.parametrize("kind", READERS)
def test_every_format_has_a_kept_example_that_still_gives_its_numbers(kind):
    for number in range(1, READERS[kind].FORMAT + 1):
        path = SAVED / f"format-{number}-documents" / f"{kind}.toml"
        assert tomllib.loads(path.read_text("utf-8"))["format"] == number
        expected = json.loads(path.with_name("expected.json").read_text("utf-8"))[kind]
        assert numbers_from(kind, path) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("kind", ["experiment", "study"])
def test_one_of_format_1_is_saved_again_in_the_newest_format_with_its_meaning(kind, tmp_path):
    reader, old, new = READERS[kind], SAVED / "format-1-documents" / f"{kind}.toml", tmp_path / "new.toml"
    reader.write(reader.read(old), new)
    assert tomllib.loads(new.read_text("utf-8"))["format"] == reader.FORMAT > 1
    assert numbers_from(kind, new) == numbers_from(kind, old)


@pytest.mark.parametrize("kind", READERS)
def test_a_later_format_is_named_before_any_key_that_is_unknown(kind, tmp_path):
    (path := tmp_path / "later.toml").write_text(tomli_w.dumps({"format": READERS[kind].FORMAT + 1, "novel": 1}))
    with pytest.raises(UserError, match="from a newer nnviz"):
        READERS[kind].read(path)
