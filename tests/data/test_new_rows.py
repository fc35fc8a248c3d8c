"""Rows read like a training table, and rows from Python."""

import numpy as np
import pandas as pd
import pytest

from nnviz.core.dataset import Needs
from nnviz.core.errors import UserError
from nnviz.data import builtin
from nnviz.data.preparation import prepare
from nnviz.data.reading import from_python
from tests.data.samples import CLEAN, NAMES, ROWS, names, plan, read, rows

FRAME = pd.DataFrame(ROWS, columns=NAMES)
X = np.arange(12.0).reshape(6, 2)


def encoded(table, given):
    prepared = prepare(table, None, {}, Needs(tasks=("classification", "regression")), 0)
    new = (read if isinstance(given, str) else from_python)(given, like=prepared.table)
    return prepared.encoder.encode(new)[0].tolist()


@pytest.mark.parametrize(
    "given",
    [
        "height,income,colour\n1.5,900,blue",
        "My rows\n\nCOLOUR;extra;Income;height\nBlue;inf;900;1,5",
        "ｈｅｉｇｈｔ,income,colour,kind\n1.5,900,blue,",
        "1.5,900,blue",
        "7 1.5 900 blue",
        "7,1.5,900,blue,no",
        "7,1.5,900,blue,",
        [1.5, 900, "blue"],
        [[7, 1.5, 900, "blue", "no"]],
        {"colour": "blue", "income": 900, "height": 1.5},
        pd.DataFrame({"colour": ["blue"], "income": [900], "height": [1.5]}),
        pd.Series({"colour": "blue", "income": 900, "height": 1.5}),
    ],
    ids=lambda given: repr(given)[:30],
)
def test_one_new_row_reads_the_same_however_it_is_given(given):
    assert encoded(read(CLEAN), given) == [[1.5, 900, 0, 0, 1]]


def test_extra_columns_are_kept_and_ignored():
    table = read("who,height,income,colour\nAnn,1.5,900,blue", like=read(CLEAN))
    assert (plan(table), rows(table)) == ("-nnc", [["Ann", 1.5, 900, "blue"]])


def test_bundled_names_match_in_either_language():
    table = builtin.load("watermelon-3.0", {})
    chinese = "色泽,根蒂,敲声,纹理,脐部,触感,密度,含糖率\n青绿,蜷缩,浊响,清晰,凹陷,硬滑,0.697,0.46"
    first = encoded(table, [[table.values(place)[0] for place in range(8)]])
    assert encoded(table, chinese) == encoded(table, chinese.split("\n")[1]) == first


@pytest.mark.parametrize("given", ["x\n0\n30", "0\n30", [0, 30], np.array([[0], [30]]), pd.Series([0, 30], name="t")])
def test_one_column_is_many_rows(given):
    assert encoded(read("x,y\n0,1\n10,2\n20,4\n30,8"), given) == [[0], [30]]


def test_new_rows_of_words_lose_no_row_to_a_header():
    table = read("sky,air,play\nsunny,hot,no\nrain,mild,yes")
    assert encoded(table, "rain,hot\nsunny,mild") == [[0, 1, 1, 0], [1, 0, 0, 1]]


def test_digits_stay_categories_if_they_were_in_training():
    table = read("g,kind\n1,p\n2,q\n3,p", as_category=["g"])
    assert encoded(table, "g\n2.0") == encoded(table, [2]) == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("height,colour\n1.5,blue", "no column “income”"),
        ("1.5,900", "2 columns and no names.*height, income, colour"),
        ("height,income,colour\ntall,900,blue", "Line 2: “tall”"),
        ([[1.5, np.inf, "blue"]], "Row 1: “inf”"),
    ],
)
def test_new_rows_that_do_not_fit_get_a_message(given, message):
    with pytest.raises(UserError, match=message):
        encoded(read(CLEAN), given)


@pytest.mark.parametrize("frame", [FRAME, FRAME.convert_dtypes(), FRAME.astype({"colour": "category"})])
def test_a_bare_frame_is_read_as_its_file_is(frame):
    table = from_python(frame)
    assert (names(table), plan(table), rows(table), table.exact) == (NAMES, "-nncC", ROWS, False)


def test_with_targets_or_a_bare_array_no_role_is_guessed():
    assert plan(from_python(FRAME[NAMES[:4]], FRAME["kind"])) == "nnncC"
    assert plan(from_python(np.c_[np.arange(6), X, np.arange(6) % 2])) == "nnnn"
    assert plan(from_python(np.c_[X, np.arange(6) % 2], options={"target": 3})) == "nnC"


@pytest.mark.parametrize(
    ("targets", "wanted"),
    [
        (list("ababab"), "C"),
        ([True, False] * 3, "C"),
        (np.arange(6) % 3, "C"),
        ([[1.0], [-1.0]] * 3, "C"),
        (np.arange(6), "N"),
        (np.arange(6) % 2 + 0.5, "N"),
        (np.eye(2)[np.arange(6) % 2], "NN"),
    ],
)
def test_targets_are_classes_if_they_are_words_or_a_few_whole_numbers(targets, wanted):
    assert plan(from_python(X, targets)) == "nn" + wanted


def test_three_dimensions_are_images():
    images = np.arange(24).reshape(4, 2, 3)
    table = from_python(images, [0, 1, 0, 1])
    assert (table.image, rows(table)[1]) == ((2, 3), [6, 7, 8, 9, 10, 11, "1"])
    assert encoded(table, images[1]) == encoded(table, images[1:2]) == [[6, 7, 8, 9, 10, 11]]


def test_the_table_does_not_change_with_the_users_array():
    given = X.copy()
    table = from_python(given[:, :1])
    given[:] = 0
    assert table.values(0) == X[:, 0].tolist()


@pytest.mark.parametrize(
    ("inputs", "targets", "message"),
    [
        ([[1, 2], [3]], None, "all of one length"),
        ([], None, "should be an array"),
        (5, None, "should be an array"),
        (X * 1j, None, "real numbers"),
        (np.zeros((2, 2, 2, 2)), None, "too many dimensions"),
        (X, [0, 1], "y has 2 rows, but X has 6"),
        (pd.DataFrame(), None, "should be an array"),
    ],
)
def test_a_wrong_shape_gets_a_message(inputs, targets, message):
    with pytest.raises(UserError, match=message):
        from_python(inputs, targets)
