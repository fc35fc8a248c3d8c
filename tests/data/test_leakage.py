"""Tables as students have them, which could give a score that is too good, and ordinary ones that must not change."""

from datetime import date, timedelta

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.data.notes import changes_data
from nnviz.data.preparation import prepare
from nnviz.engine.experiment import Experiment
from tests.data.samples import plan, read, rows

RNG = np.random.default_rng(0)
A, B, C = RNG.normal(size=(3, 90)).round(4)
CODE = np.repeat([0, 1, 2], 30)
KIND = np.array(["cat", "dog", "fox"])[CODE]
SPARSE = np.cumsum(RNG.integers(1, 40, 90))
MIXED = RNG.permutation(90)
DAYS = [date(2023, 11, 20) + timedelta(k) for k in range(90)]


def csv(**columns):
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)])


def prepared(text, test=None):
    table = read(text)
    return prepare(table, test and read(test, table), {}, Experiment("mlp").kind.needs, 0)


@pytest.mark.parametrize("name", ["ref", "weight", "x1", "成绩"])
@pytest.mark.parametrize(
    "numbers", [SPARSE, SPARSE[::-1], np.arange(90) + 50, [*SPARSE[:89], SPARSE[88]], [*SPARSE[:40], "", *SPARSE[41:]]]
)
def test_numbers_in_row_order_are_an_id_where_the_rows_are_sorted_by_class(name, numbers):
    text = csv(a=A, **{name: numbers}, kind=KIND)
    assert plan(read(text)) == "n-C"
    assert plan(read(text, use=[name])) == "nnC"


def test_a_sorted_measurement_stays_an_input():
    assert plan(read(csv(weight=SPARSE, a=A, kind=KIND[MIXED]))) == "nnC"
    assert plan(read(csv(weight=np.sort(B), a=A, kind=KIND))) == "nnC"
    assert plan(read(csv(weight=SPARSE, kind=KIND))) == "nC"
    assert plan(read(csv(hours=range(1, 13), a=A[:12], passed=[0] * 6 + [1] * 6))) == "nnC"


@pytest.mark.parametrize(
    ("name", "values", "target"),
    [
        ("sex", CODE, KIND),
        ("sex", np.arange(90) < 4, np.where(np.arange(90) < 4, "ill", "well")),
        ("city", np.arange(90) % 30, [f"c{k % 30}" for k in range(90)]),
        ("mistyped", np.r_[1, CODE[1:]], KIND),
        ("finer", CODE * 2 + (B > 0), KIND),
        ("shuffled", SPARSE, KIND),
        ("dollars", (C / 7).round(4), C),
    ],
)
def test_an_input_that_gives_the_answer_alone_is_named_in_a_warning(name, values, target):
    notes = prepared(csv(a=A, **{name: np.array(values)[MIXED]}, y=np.array(target)[MIXED])).notes
    assert any(f"“{name}” alone gives “y”" in note and changes_data(note) for note in notes)


def test_noise_is_never_said_to_give_the_answer():
    rng = np.random.default_rng(1)
    for most in (2, 5, 30, 1000):
        columns = {f"c{k}": rng.integers(most, size=90) for k in range(20)}
        assert not any("alone" in note for y in (KIND, C) for note in prepared(csv(**columns, y=y)).notes)


def test_the_rows_of_a_test_file_that_repeat_training_rows_are_counted():
    train = csv(a=A[:60], b=B[:60], y=C[:60])
    assert "inputs: 10 of 40" in prepared(train, csv(b=B[50:], a=A[50:], y=C[50:])).notes[-1]
    assert not prepared(train, csv(b=B[60:], a=A[60:], y=C[60:])).notes


@pytest.mark.parametrize(("off", "on"), [("否", "是"), ("No", "Yes"), (-1, 1)])
def test_a_one_hot_block_may_be_spelt_otherwise(off, on):
    made = prepared(csv(a=A, b=B, **{name: np.where(name == KIND, on, off) for name in ("cat", "dog", "fox")}))
    assert [feature.column for feature in made.data.features] == ["a", "b"]
    assert np.array_equal(made.data.train.labels, CODE[made.data.train.numbers - 1])


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("交易日", "{0.year}{0.month:02}{0.day:02}"),
        ("日期", "{0.year}.{0.month}.{0.day}"),
        ("日期", "{0.month}月{0.day}日"),
        ("日期", "{0} 星期一"),
        ("时间", "{0.year}年{0.month}月{0.day}日 8时"),
        ("时间", "{0} 下午 3:05"),
        ("时间", "{1}:{2:02}"),
        ("Date", "{0:%d-%b}"),
        ("Date", "{0:%b %d}"),
    ],
)
@pytest.mark.parametrize("newest_first", [False, True])
def test_the_latest_rows_are_the_test_set(name, spelling, newest_first):
    times = [spelling.format(day, (23 + k // 60) % 24, k % 60) for k, day in enumerate(DAYS)]
    made = prepared(csv(**{name: times[::-1] if newest_first else times}, a=A, b=B, y=C))
    assert made.held.tolist() == list(range(18) if newest_first else range(72, 90))


def test_chinese_units_are_numbers_and_must_match_training():
    like = read(csv(price=[f"{k}万元" for k in SPARSE], area=[f"{k}㎡" for k in MIXED], y=C))
    assert rows(read("price,area\n3万元,80平方米\n", like)) == [[3, 80]]
    with pytest.raises(UserError, match="“price” is in 元"):
        read("price,area\n30000元,80\n", like)


def test_rows_marked_as_yet_to_be_predicted_have_no_target():
    assert prepared(csv(a=A, b=B, label=[*KIND[:88], "待预测", "待预测"])).unanswered.tolist() == [88, 89]


@pytest.mark.parametrize(
    "order",
    [
        "大一 大二 大三",
        "freshman senior",
        "II IV IX",
        "一线 二线 三线",
        "5000以下 5000-1万 1-2万 2万以上",
    ],
)
def test_more_scales_are_put_in_order(order):
    words = order.split()
    table = read(csv(level=[words[-k % len(words)] for k in range(1, 91)], y=C))
    made = prepare(table, None, {"categories": "ordinal"}, Experiment("mlp").kind.needs, 0)
    assert list(made.encoder.columns[0].categories) == words
