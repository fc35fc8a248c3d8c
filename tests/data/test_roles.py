"""Which columns are the target, the inputs and neither."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from nnviz.core.errors import UserError
from nnviz.data.notes import changes_data, fact_of
from nnviz.data.reading import from_python
from nnviz.data.reading.dates import is_date
from nnviz.engine.experiment import Experiment
from tests import internal
from tests.data.samples import plan, read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, 90)).round(3)
CLASS = np.repeat([0, 1, 2], 30)
KIND = np.array(["cat", "dog", "fox"])[CLASS]
HOT = {f"kind_{name}": (name == KIND).astype(int) for name in ("cat", "dog", "fox")}
CITY = {f"city_{k}": (np.arange(90) % 3 == k).astype(int) for k in range(3)}


def as_file(columns, header=True, **options):
    return read(pd.DataFrame(columns).to_csv(index=False, header=header), **options)


def as_frame(columns, **options):
    return from_python(pd.DataFrame(columns), None, options)


@pytest.fixture(params=[as_file, as_frame])
def table(request):
    return request.param


SERIALS = {
    "rising": np.arange(1001, 1091),
    "from any number": np.arange(357, 447),
    "falling": np.arange(90, 0, -1),
    "shuffled": RNG.permutation(90) + 5001,
    "with rows removed": np.sort(RNG.choice(120, 90, replace=False)) + 1,
    "in blocks": 20230101 + 100 * CLASS + np.arange(90) % 30,
    **{form: [form.format(k) for k in range(1, 91)] for form in ("P{:03}", "No.{}", "#{}", "S-{}", "{}号", "{:04}")},
}


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("form", SERIALS)
def test_serial_numbers_are_an_id_anywhere(table, form, place):
    columns = [("a", A), ("b", B), ("kind", KIND)]
    columns.insert(place, ("Tag", SERIALS[form]))
    found = table(dict(columns))
    assert plan(found) == "nnC"[:place] + "-" + "nnC"[place:]
    assert "“Tag” looks like an id" in found.notes[0] and "“use”" not in fact_of(found.notes[0])


def test_a_serial_number_that_was_copied_with_its_row_is_an_id():
    frame = pd.DataFrame({"a": A, "Tag": SERIALS["rising"], "b": B, "kind": KIND})
    assert plan(as_file(pd.concat([frame, frame]))) == "n-nC"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("reading", np.sort(RNG.choice(5000, 90, replace=False))),
        ("paid", RNG.choice(900, 90, replace=False) * 1000),
        ("price", np.arange(100, 190)),
        ("built", np.arange(1931, 2021)),
        ("年份", np.arange(2001, 2091)),
        ("old", np.sort(RNG.integers(18, 60, 90))),
        ("setting", np.arange(90) * 5),
        ("level", np.arange(90) % 30),
        ("Größe", np.arange(170, 182)),
    ],
)
def test_whole_measurements_are_inputs(table, name, values):
    rows = len(values)
    assert plan(table({name: values, "a": A[:rows], "b": B[:rows], "kind": np.resize(["p", "q"], rows)})) == "nnnC"


@pytest.mark.parametrize(
    "twin", [CLASS, 7 - 2 * CLASS, np.array(["猫", "狗", "狐"])[CLASS], np.where(A > 1, None, KIND)]
)
def test_an_input_that_renames_the_classes_is_set_aside(table, twin):
    columns = {"a": A, "twin": twin, "b": B, "kind": KIND}
    found = table(columns)
    assert plan(found) == "n-nC" and "only repeats" in found.notes[0] and changes_data(found.notes[0])
    assert plan(table(columns, target="twin")) == "nCn-"
    assert "-" not in plan(table(columns, use=["twin"]))


def test_a_one_hot_copy_of_the_target_is_set_aside(table):
    assert plan(table({"a": A, **HOT, "kind": KIND})) == "n---C"


def test_an_input_that_settles_the_class_stays_where_it_is_no_copy(table):
    assert plan(table({"a": A[::6], "twin": CLASS[::6], "kind": KIND[::6]})) == "nnC"  # a table for hand calculation
    assert plan(table({"twin": CLASS, "kind": KIND})) == "nC"
    assert plan(table({"a": A, "purrs": HOT["kind_cat"], "kind": KIND})) == "nnC"
    assert plan(table({"a": A, "finer": CLASS * 2 + (A > 0), "kind": KIND})) == "nnC"
    found = table({"a": A, "sex": np.where(B > 0, "男", "女"), "label": np.where(B > 0, "yes", "no")})
    assert plan(found) == "ncC"


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(("bits", "times"), [(2, 1), (2, 100), (3, 100), (6, 1)])
@pytest.mark.parametrize("rule", [lambda x: x[0], lambda x: 1 - x[-1], lambda x: sum(x) % 2, lambda x: 1 - max(x)])
def test_a_truth_table_keeps_all_its_inputs(rule, bits, times, header):
    rows = [(*x, rule(x)) for x in product((0, 1), repeat=bits)] * times
    assert plan(as_file(pd.DataFrame(rows, columns=[*"abcdef"[:bits], "out"]), header)) == "n" * bits + "C"


def test_the_columns_of_x_stay_inputs_with_a_warning():
    found = from_python(pd.DataFrame({"a": A, "Tag": SERIALS["rising"], "twin": CLASS}), KIND)
    assert plan(found) == "nnnC"
    assert [note.split("”")[0] for note in found.notes if changes_data(note)] == ["The input “Tag", "The input “twin"]


@pytest.mark.parametrize("kind", [int, float, bool])
def test_a_closing_one_hot_block_is_one_target(table, kind):
    found = table({"a": A, "b": B} | {name: values.astype(kind) for name, values in HOT.items()})
    data = Experiment("logistic", table=found).prepared().data
    assert [feature.name for feature in data.features] == ["a", "b"] and data.classes == ("cat", "dog", "fox")
    assert (data.train.labels == CLASS[data.train.numbers - 1]).all()


def test_a_one_hot_block_without_names_serves_a_test_file_and_a_saved_run(tmp_path):
    frame = pd.DataFrame({"a": CLASS + A / 20, "b": B, **HOT})
    frame[::2].to_csv(train := tmp_path / "train.txt", sep=" ", index=False, header=False)
    frame[1::2].to_csv(test := tmp_path / "test.txt", sep=" ", index=False, header=False)
    run = internal.train("mlp", train, test_file=str(test), epochs=100)
    assert (run.data.test.labels == CLASS[1::2]).all() and run.metrics["test_accuracy"] == 1
    run.save(tmp_path / "run.nnviz")
    again = internal.load(tmp_path / "run.nnviz")
    assert again.metrics == run.metrics
    assert again.predict(test).tolist() == ["V3"] * 15 + ["V4"] * 15 + ["V5"] * 15


def test_a_one_hot_block_that_is_called_the_label_is_the_target_anywhere(table):
    labels = {name.replace("kind", "label"): values for name, values in HOT.items()}
    assert plan(table({**labels, "a": A, "b": B})) == "CCCnn"
    assert plan(table({"price": A, **labels, **CITY})) == "nCCCnnn"


def test_naming_part_of_a_one_hot_block_sets_the_rest_aside(table):
    columns = {"a": A, **CITY, **HOT}
    assert plan(table(columns)) == "nnnnCCC"
    assert plan(table(columns, target="kind_dog")) == plan(table(columns).with_target("kind_dog")) == "nnnn-C-"
    assert plan(table(columns, target="city_2")) == "n--Cnnn"
    assert plan(table(columns, target=["kind_cat", "kind_dog"])) == "nnnnNN-"
    assert plan(table(columns, target=list(HOT))) == "nnnnCCC"


@pytest.mark.parametrize("name", ["y", "target", "price", "房价"])
def test_dummy_coded_inputs_stay_inputs(table, name):
    assert plan(table({"a": A, name: B, **CITY})) == "nNnnn"
    assert plan(table({"a": A, **CITY, "kind": KIND})) == "nnnnC"
    assert plan(table({"a": A, **CITY, "ill": (B > 0).astype(int)})) == "nnnnC"


def test_the_column_that_is_blank_at_its_end_is_the_target(table):
    ending = np.where(np.arange(90) < 85, A, np.nan)
    found = table({"hardness": ending, "b": B, "kind": KIND})
    assert plan(found) == "Nnc"
    prepared = Experiment("mlp", table=found).prepared()
    assert prepared.unanswered.tolist() == [85, 86, 87, 88, 89]
    assert len(prepared.data.train) + len(prepared.data.test) == 85
    assert plan(table({"hardness": ending, "b": B, "label": KIND})) == "nnC"
    assert plan(table({"hardness": np.where(B > 1, np.nan, ending), "b": B, "kind": KIND})) == "nnC"
    assert plan(table({"hardness": np.append(A[:-1], np.nan), "b": B, "kind": KIND})) == "nnC"


def test_several_targets_are_fitted_from_a_file_an_experiment_and_a_frame(tmp_path):
    frame = pd.DataFrame({"sum": A + B, "a": A, "b": B, "gap": 100 * (A - B)})
    frame.to_csv(tmp_path / "two.csv", index=False)
    (tmp_path / "two.toml").write_text('model = "lms"\n[data]\nfile = "two.csv"\ntarget = ["sum", "gap"]')
    runs = [internal.train("lms", data, target=["sum", 4]) for data in (tmp_path / "two.csv", frame)]
    for run in [*runs, internal.train(tmp_path / "two.toml")]:
        np.testing.assert_allclose(run.predict([[1, 2]]), [[3, -100]], rtol=0.02)


@pytest.mark.parametrize("model", ["logistic", "svm", "lvq", "elman"])
def test_a_network_that_cannot_take_several_targets_says_so(model):
    with pytest.raises(UserError, match="cannot take several"):
        internal.train(model, {"a": A, "p": B, "q": A * B}, target=["p", "q"])


def test_versions_and_impossible_times_are_not_dates():
    assert not any(map(is_date, ["1.2.10", "1.3.11", "10.2.14", "2024-01-31 25:99", "2024-01-31 12:60", "25:99"]))
    assert all(map(is_date, ["01.02.10", "1.2.2010", "1/2/10", "2024-01-31 23:59:59", "2024-01-31 24:00"]))
    assert plan(as_file({"version": np.resize(["1.2.10", "1.3.11"], 90), "a": A, "kind": KIND})) == "cnC"


def numbered(values, **options):
    """Return the values in the order of the numbers that the network gets for them."""
    found = as_file({"level": values, "a": A[: len(values)], "y": B[: len(values)]}, as_category=["level"])
    prepared = Experiment("mlp", {"categories": "ordinal", **options}, table=found).loaded().prepared()
    order = [values[row] for row in np.argsort(prepared.data.train.raw[:, 0])]
    assert " < ".join(order) in prepared.notes[-1]
    return order


@pytest.mark.parametrize(
    "words",
    [
        "low,medium,high",
        "Very Low,Low,High,Very High",
        "S,M,L,XL",
        "poor,fair,good,excellent",
        "低,中,高",
        "差,中,良,优",
        "小学,初中,本科,博士",
        "一级,二级,三级",
        "<18,18-25,26-40,100+",
        "2,4,more",
        "Jan,Feb,Oct",
    ],
)
def test_ordered_words_are_numbered_in_their_usual_order(words):
    order = words.split(",")
    assert numbered(order[1:][::-1] + order[:1]) == order


def test_the_order_of_categories_can_be_set():
    assert numbered(["pine", "oak", "ash"]) == ["pine", "oak", "ash"]
    for order in (["ash", "elm", "Pine", "oak"], "ash < pine < oak", {"level": ["ash", "pine", "oak"]}):
        assert numbered(["pine", "oak", "ash"], order=order) == ["ash", "pine", "oak"]
    with pytest.raises(UserError, match="“level” has: pine, oak, ash"):
        numbered(["pine", "oak", "ash"], order=["ash", "pine"])
