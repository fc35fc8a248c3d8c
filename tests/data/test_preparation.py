import numpy as np
import pytest

from nnviz.core.dataset import Needs
from nnviz.core.errors import UserError
from nnviz.data import builtin
from nnviz.data.preparation import prepare
from nnviz.data.reading import from_python
from nnviz.data.source import checked_data, load_table
from nnviz.data.splitting import Split, split
from nnviz.data.typed import typed_table
from tests.data.samples import plan, read, rows

SUPERVISED = Needs(tasks=("classification", "regression"))


def prepared(table, needs=None, held=None, test=None, **options):
    return prepare(table, test, options, needs or Needs(), 0, None if held is None else Split(held))


def scaled(preparation, given):
    return preparation.inputs(from_python(given, like=preparation.table))[0].ravel()


@pytest.mark.parametrize("scale", ["standard", "unit", "symmetric"])
def test_rounding_dust_is_constant_but_tiny_numbers_still_scale(scale):
    dust = prepared(from_python([0.3, 0.3, 0.30000000000000004, 0.3]), scale=scale)
    assert np.abs(dust.data.train.inputs).max() < 1e-12
    assert scaled(dust, [0.4]) == pytest.approx([0.1])
    assert np.ptp(prepared(from_python([1e-12, 2e-12, 3e-12]), scale=scale).data.train.inputs) >= 0.999


def test_large_and_small_columns_are_scaled_by_default():
    preparation = prepared(from_python([[20_000, 0.1], [50_000, 0.4], [90_000, 0.2]]))
    assert preparation.data.train.inputs.std(0) == pytest.approx([1, 1])
    assert preparation.scale == "standard"


def test_a_row_alone_gets_the_training_scaling():
    preparation = prepared(from_python([0, 10, 20, 30]))
    assert [*scaled(preparation, [0]), *scaled(preparation, [30])] == pytest.approx([-15 / 125**0.5, 15 / 125**0.5])


def test_a_held_out_row_changes_neither_scaling_nor_filling():
    preparation = prepared(from_python([0, 1, 2, 3, np.nan, 1000]), held=np.array([5]))
    assert preparation.data.train.raw.ravel().tolist() == [0, 1, 2, 3, 1.5]
    assert [*preparation.data.scaling.centre, *preparation.data.scaling.spread] == pytest.approx([1.5, 1])
    assert "Missing cells filled from the training rows: 1" in preparation.notes


@pytest.mark.parametrize("counts", [(8, 2), (9, 1), (1, 1, 1)])
@pytest.mark.parametrize("fraction", [0.3, 0.9])
def test_every_class_stays_in_training(counts, fraction):
    labels = np.repeat(np.arange(len(counts)), counts)
    for seed in range(50):
        assert set(np.delete(labels, split(labels, fraction, np.random.default_rng(seed)))) == set(labels)


def test_each_class_gives_its_share_of_the_held_out_rows():
    labels = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [100, 50, 10]))
    first, again, other = (split(labels, 0.2, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert np.bincount(labels[first]).tolist() == [20, 10, 2]
    assert first.tolist() == again.tolist() != other.tolist()


def test_one_class_is_refused_by_a_classifier_alone():
    table = read("a,kind\n.1,p\n.2,p\n.3,p")
    with pytest.raises(UserError, match="at least two classes"):
        prepared(table, SUPERVISED)
    assert len(prepared(table).data.train) == 3


def test_an_unseen_category_gets_an_answer_and_a_note():
    preparation = prepared(read("colour,kind\nred,p\nblue,q"))
    inputs, notes = preparation.inputs(read("colour\npink", like=preparation.table))
    assert inputs.tolist() == [[0, 0]]
    assert "“pink” in column “colour”" in notes[0]


def test_a_network_that_needs_0_to_1_gets_it_and_says_so():
    preparation = prepared(typed_table([[5.1, -3], [7.0, 2]]), Needs(bounded=True))
    assert preparation.data.train.inputs.tolist() == [[0, 0], [1, 1]]
    assert "rescaled" in preparation.notes[0]


def test_a_last_column_of_numbers_is_the_target_only_for_a_supervised_network():
    for text in ("0,0\n1,1\n2,2", "x,y\n0,0\n1,1\n2,2"):
        assert [prepared(read(text), needs).data.task for needs in (SUPERVISED, Needs())] == [
            "regression",
            "unlabelled",
        ]


def test_targets_given_from_python_never_become_inputs():
    assert prepared(from_python([0.1, 0.2, 0.3], [1.5, 2.5, 3.5])).data.train.inputs.shape == (3, 1)


def test_a_row_with_no_label_is_left_out_and_counted():
    preparation = prepared(read("a,kind\n.1,p\n.2,\n.3,q"), SUPERVISED)
    assert preparation.data.train.numbers.tolist() == [1, 3]
    assert preparation.notes[-1].endswith("missing or unknown: 1")


def test_a_second_file_is_held_out_through_the_training_encoding():
    table = read("a,kind\n0,p\n2,q")
    test = prepared(table, SUPERVISED, test=read("KIND,a\nq,4", like=table)).data.test
    assert (test.inputs.tolist(), test.labels.tolist()) == ([[3]], [1])


def test_two_spirals_has_wielands_194_points():
    cells = builtin.load("two-spirals", {}).cells
    ones, zeros = cells[cells[:, 2] == 1, :2], cells[cells[:, 2] == 0, :2]
    assert len(np.unique(cells[:, :2], axis=0)) == 194
    assert ones[[0, 1, 8, 96]] == pytest.approx(np.array([(0, 6.5), (1.255894, 6.313805), (6, 0), (0, 0.5)]), abs=1e-6)
    assert (zeros == -ones).all()


@pytest.mark.parametrize(("side", "count"), [(3, 14), (4, 30)])
def test_bars_and_stripes_has_each_image_once(side, count):
    images = builtin.load("bars-and-stripes", {"size": side}).cells.reshape(-1, side, side)
    assert len(images) == len(np.unique(images, axis=0)) == count
    assert all((image == image[0]).all() or (image.T[0] == image.T).all() for image in images)


@pytest.mark.parametrize("name", builtin.BUILTIN)
def test_a_bundled_set_is_finite_and_the_same_every_time(name):
    cells = builtin.load(name, {}).cells
    assert np.isfinite(cells).all() and (cells == builtin.load(name, {}).cells).all()


def test_typed_rows_are_used_as_they_stand():
    table = typed_table([[10, "a"], [30, ""]], [0.2, 0.9])
    assert (plan(table), rows(table)) == ("ncN", [[10, "a", 0.2], [30, None, 0.9]])
    data = prepared(table, SUPERVISED).data
    assert (data.train.inputs[:, 0].tolist(), data.train.targets.ravel().tolist()) == ([10, 30], [0.2, 0.9])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"inputs": 3}, "“inputs” should be a list of rows"),
        ({"inputs": []}, "“inputs” should be a list of rows"),
        ({"inputs": [[1, 2], [3]]}, "Row 2 of “inputs” has 1 values"),
        ({"inputs": [[float("nan")]]}, "Row 1 of “inputs” holds nan"),
        ({"inputs": [[1]], "targets": [[[1]]]}, "Row 1 of “targets” holds"),
        ({"inputs": [[1], [2]], "targets": [1]}, "“targets” has 1 rows"),
        ({"inputs": [[1, 2]], "columns": ["a", "a"]}, "2 different names"),
        ({"targets": [1]}, "no “inputs”"),
        ({"name": "iris", "inputs": [1]}, "only one of"),
        ({"nmae": "iris"}, "Did you mean “name”"),
        ({"name": "iris", "noise": 0.1}, "only to generated"),
        ({"name": "iris", "separator": ";"}, "only to a file"),
    ],
)
def test_a_mistake_in_the_data_section_is_named(given, message):
    with pytest.raises(UserError, match=message):
        load_table(checked_data(given))
