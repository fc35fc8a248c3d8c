import os

import pytest

from nnviz.core.errors import UserError
from nnviz.core.files import replacing
from nnviz.core.settings import checked, from_text
from nnviz.engine.experiment import kinds

DECLARED = kinds()["mlp"].settings


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.5", 0.5),
        (".5", 0.5),
        ("[5, 3]", [5, 3]),
        ("5，3", [5, 3]),
        ("[tanh,relu]", ["tanh", "relu"]),
        ("all", "all"),
    ],
)
def test_typed_values_mean_what_a_person_meant(text, value):
    assert from_text(text) == value


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"learning_rte": 1}, "Did you mean “learning_rate”"),
        ({"learning_rate": float("nan")}, "a number from 0 to 1000"),
        ({"learning_rate": from_text("0,5")}, "a number from 0 to 1000"),
        ({"batch_size": 2.5}, 'whole number from 1 to 1000000 or "all"'),
        ({"hidden": [4, 0]}, "“hidden” should be a list"),
        ({"epochs": True}, "“epochs” should be a whole number"),
    ],
)
def test_a_bad_setting_is_named_with_what_was_expected(given, complaint):
    with pytest.raises(UserError, match=complaint):
        checked(DECLARED, given)


def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "work").write_text("earlier")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(UserError, match="No space left"), replacing(tmp_path / "work") as draft:
        draft.write_text("later")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["earlier"]
