"""No answer leaks from the training rows into the test, validation or fold rows."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from nnviz.core.errors import UserError
from nnviz.data.reading import from_python
from nnviz.engine.experiment import Experiment
from tests import internal
from tests.data.samples import read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, 60)).round(3)
MONTHS = pd.date_range("2015-01-01", periods=60, freq="MS")


def prepared(frame, model="mlp", seed=0, validation=False, **options):
    table = read(pd.DataFrame(frame).to_csv(index=False))
    return Experiment(model, options, {"early_stopping": validation}, seed, table=table).loaded().prepared()


def parts(made):
    """Return the table's rows that are fitted, that validate and that test."""
    data = made.data
    aside = [] if data.aside is None else data.aside
    return np.setdiff1d(data.train.numbers, aside) - 1, np.array(aside, int) - 1, data.test.numbers - 1


def copied(seed):
    """Return a table whose rows have up to six copies, and each row's original."""
    rng = np.random.default_rng(seed)
    source = rng.permutation(np.repeat(np.arange(60), rng.integers(1, 7, 60)))
    labels = rng.choice(["p", "q", "r"], 60) if seed % 2 else B
    columns = {"id": range(len(source)), "a": A[source], "b": np.where(B > 1, np.nan, B)[source], "y": labels[source]}
    return pd.DataFrame(columns), source


@pytest.mark.parametrize("seed", range(10))
def test_copies_stay_on_one_side_of_every_split_and_fold(seed):
    frame, source = copied(seed)
    plain = prepared(frame, seed=seed, validation=True)
    folds = [prepared(frame, seed=seed, validation=True, folds=4, fold=k) for k in range(1, 5)]
    for made in [plain, *folds]:
        fitted, aside, test = (set(source[part]) for part in parts(made))
        assert aside and test and not (fitted & aside or fitted & test or aside & test)
    assert len(plain.held) == pytest.approx(len(frame) / 5, abs=9)
    assert sorted(np.concatenate([made.held for made in [plain, *folds]])) == list(range(len(frame)))
    assert "Copies of a row are on one side" in " ".join(plain.notes)


def test_copies_can_be_split_like_any_row():
    frame, source = copied(0)
    made = prepared(frame, copies="apart")
    assert set(source[parts(made)[0]]) & set(source[made.held]) and "too good" in " ".join(made.notes)


def test_one_very_common_row_does_not_swallow_the_test_set():
    source = np.append(np.zeros(100, int), np.arange(60))
    for seed in range(10):
        assert len(prepared({"a": A[source], "y": B[source]}, seed=seed).held) == 32


@pytest.mark.parametrize(
    "rows",
    [
        [(*x, sum(x) % 2) for x in product((0, 1), repeat=2)] * 100,
        [(*x, sum(x) % 2) for x in product((0, 1), repeat=5)] * 3,
        [(*row, k) for k, row in enumerate(np.eye(10, dtype=int))] * 10,
        np.column_stack([RNG.integers(18, 60, 400), RNG.integers(0, 2, 400)]),
    ],
)
def test_natural_repeats_are_split_like_any_row(rows):
    frame = pd.DataFrame(rows).add_prefix("c")
    made = prepared(frame)
    assert made.held.tolist() == prepared(frame, copies="apart").held.tolist() and len(made.held)
    assert "natural" in made.notes[-1]


def spelt(form, dates=MONTHS):
    return {"when": dates.strftime(form)}


QUARTERS = pd.period_range("2005Q1", periods=60, freq="Q")
DATINGS = {
    **{form: spelt(form) for form in ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y-%m", "%m/%Y", "%b %Y", "%b-%y", "%YM%m")},
    "days, day first": spelt("%d/%m/%Y", pd.date_range("2020-01-01", periods=60)),
    "hours": spelt("%Y/%m/%d %H:%M", pd.date_range("2020-01-01", periods=60, freq="h")),
    "weeks": spelt("%G-W%V", pd.date_range("2020-01-01", periods=60, freq="W")),
    "Chinese months": {"月份": [f"{day.year}年{day.month}月" for day in MONTHS]},
    "quarters": {"when": QUARTERS.astype(str)},
    "quarter first": {"when": [f"Q{each.quarter} {each.year}" for each in QUARTERS]},
    "Chinese quarters": {"季度": [f"{each.year}年第{'一二三四'[each.quarter - 1]}季度" for each in QUARTERS]},
    "year and month": {"year": MONTHS.year, "month": MONTHS.month},
    "month's name and year": {"Month": MONTHS.strftime("%b"), "Year": MONTHS.year},
    "Chinese year and month": {"年": MONTHS.year, "月": [f"{month}月" for month in MONTHS.month]},
    "year and quarter": {"year": QUARTERS.year, "quarter": [f"Q{k}" for k in QUARTERS.quarter]},
    "years": {"year": np.arange(1961, 2021)},
    "numbered months": {"month": MONTHS.year * 100 + MONTHS.month},
    "blank dates": {"when": np.where(np.isin(np.arange(60), (0, 20, 59)), "", MONTHS.strftime("%Y-%m-%d"))},
}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("dating", DATINGS)
def test_dated_rows_are_scored_on_the_latest_and_read_earliest_first(dating, step):
    frame, age = pd.DataFrame({**DATINGS[dating], "a": A, "sales": B})[::step], np.arange(60)[::step]
    made = prepared(frame, validation=True)
    fitted, aside, test = (age[part] for part in parts(made))
    assert made.split == "time" and sorted(test) == list(range(48, 60))
    assert fitted.max() < aside.min() and aside.max() == 47
    assert prepared(frame, "elman").data.train.raw[:, 0].tolist() == B[:47].tolist()


def test_a_series_may_stand_before_its_dates():
    frame = pd.DataFrame({"sales": B, **DATINGS["year and month"]})[::-1]
    assert prepared(frame, "elman").data.train.raw[:, 0].tolist() == B[:47].tolist()


def test_a_series_of_several_rows_a_day_is_turned_round_whole():
    frame = pd.DataFrame({"when": MONTHS[np.arange(60) // 3], "sales": B})[::-1]
    assert prepared(frame, "elman").data.train.raw[:, 0].tolist() == B[:47].tolist()


def test_folds_train_on_the_past_alone_and_keep_a_date_whole():
    day = np.tile(np.arange(30), 2)  # two shops, one after the other
    frame, tested = {"when": MONTHS[day], "a": A, "sales": B}, []
    for fold in (1, 2, 3):
        fitted, aside, test = (day[part] for part in parts(prepared(frame, validation=True, folds=3, fold=fold)))
        assert fitted.max() < aside.min() and aside.max() + 1 == test.min()
        tested += test.tolist()
    assert sorted(tested) == np.repeat(np.arange(6, 24), 2).tolist()
    with pytest.raises(UserError, match="24 different times are too few"):
        prepared(frame, folds=24)


@pytest.mark.parametrize(
    "column",
    [
        {"date of birth": MONTHS},
        {"出生日期": MONTHS},
        {"when": RNG.permutation(MONTHS)},
        {"time": np.arange(60) / 10},
        {"year": np.repeat(np.arange(2000, 2020), 3)},
        {"depth": np.sort(A * B)},
    ],
)
def test_other_rows_are_split_at_random(column):
    made = prepared({**column, "a": A, "y": B})
    assert made.split == "random" and made.held.tolist() == prepared({"a": A, "y": B}).held.tolist()


def test_the_kind_of_split_can_be_set():
    age = RNG.permutation(60)
    assert sorted(age[prepared({"when": MONTHS[age], "a": A, "y": B}, split="time").held]) == list(range(48, 60))
    assert prepared({"a": A, "y": B}, split="time").held.tolist() == list(range(48, 60))
    made = prepared({"when": MONTHS, "a": A, "y": B}, split="random")
    assert made.split == "random" and made.held.min() < 30


def test_a_frames_index_of_dates_counts():
    frame = pd.DataFrame({"a": A, "y": B}, MONTHS)[::-1]
    for table in (from_python(frame), from_python(frame[["a"]], frame["y"])):
        made = Experiment("mlp", table=table).prepared()
        assert made.held.tolist() == list(range(12)) and len(made.data.features) == 1


@pytest.mark.parametrize("options", [{}, {"folds": 3, "fold": 2}])
@pytest.mark.parametrize("frame", [copied(1)[0], pd.DataFrame({**DATINGS["quarters"], "a": A, "y": B})[::-1]])
def test_a_saved_run_keeps_its_split(frame, options, tmp_path):
    run = internal.train("mlp", frame, epochs=2, early_stopping=True, **options)
    run.save(tmp_path / "run.nnviz")
    again = internal.load(tmp_path / "run.nnviz")
    np.testing.assert_equal(parts(again.prepared), parts(run.prepared))
    assert again.metrics == run.metrics and again.prepared.notes[-2:] == run.prepared.notes[-2:]


def test_the_baseline_guesses_the_commonest_class_of_training():
    frame = {"when": MONTHS, "a": A, "label": ["ok"] * 36 + ["fraud"] * 21 + ["ok"] * 3}
    assert prepared(frame).baseline == ("ok", 36 / 48, 3 / 12)
    assert prepared(frame, test_fraction=0).baseline == ("ok", 39 / 60, None)
    assert prepared({"a": A, "y": B}).baseline is None
