"""Arrays, target files, transposed tables, stacked headers, libsvm, TSPLIB and drawn patterns."""

import struct
import zlib
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

import nnviz
from nnviz.core.errors import UserError
from nnviz.data.reading import read_bytes, read_held_out, read_table
from nnviz.data.reading.numerals import plain_numbers
from nnviz.engine.experiment import Experiment
from nnviz.engine.opening import open_run
from tests.data.samples import names, plan, rows, xlsx, zipped

X = np.random.default_rng(0).random((12, 3)).round(2)
Y = np.array([0, 1, 2, 2, 1, 0, 0, 2, 1, 1, 0, 2])
HOT = np.eye(3)[Y]
WORDS = np.array(["cat", "dog", "fox"])[Y]


def packed(save, *arrays, **named):
    save(file := BytesIO(), *arrays, **named)
    return file.getvalue()


def mat(**arrays):
    return packed(savemat, arrays, do_compression=True)


def npz(**arrays):
    return packed(np.savez_compressed, **arrays)


def csv(*lines):
    return "\n".join(",".join(map(str, np.atleast_1d(line).tolist())) for line in lines).encode()


def read(raw, like=None, **options):
    return read_bytes(raw.encode() if isinstance(raw, str) else raw, "file", options, like).table


def written(path, raw):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(raw.encode() if isinstance(raw, str) else raw)
    return str(path)


def assert_is_the_data(table):
    assert np.array_equal(table.cells[:, table.having("input")], X)
    (target,) = table.having("target")
    assert table.columns[target].categories and table.cells[:, target].tolist() == Y.tolist()


@pytest.mark.parametrize("save", [mat, npz])
@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "y": Y},
        {"y": Y[:, None], "X": X, "rate": 0.1},
        {"P": X.T, "T": Y[None]},
        {"P": X.T, "T": HOT.T},
        {"irisInputs": X.T, "irisTargets": HOT.T},
        {"data": X, "labels": HOT * 2 - 1, "feature_names": np.array(["a", "b", "c"])},
        {"arr_0": X, "arr_1": Y},
        {"meas": X, "species": WORDS},
        {"data": np.column_stack([X, Y])},
        {"data": np.column_stack([X, Y]).T},
    ],
)
def test_inputs_and_targets_pair_up_either_way_round(save, arrays):
    assert_is_the_data(read(save(**arrays)))


@pytest.mark.parametrize(
    "arrays",
    [
        {"set": {"X": X, "y": Y}},
        {"X": sparse.csc_array(X), "y": Y},
        {"X": X, "y": WORDS.astype(object)[:, None], "z": np.array([1j, 2j])},
        {"raw": np.array([["a", "b", "c", "kind"], *([*x, str(w)] for x, w in zip(X, WORDS, strict=True))], object)},
    ],
)
@pytest.mark.parametrize("compressed", [False, True])
def test_matlab_structs_sparse_matrices_and_cell_arrays(arrays, compressed):
    assert_is_the_data(read(packed(savemat, arrays, do_compression=compressed)))


def test_arrays_are_offered_as_sheets():
    raw = mat(X=X, y=Y, other=X[:, :2] * 2)
    assert read_bytes(raw, "f", {}).sheets == ("X + y", "other + y", "X", "other", "y")
    assert read(raw, sheet="other").cells.shape == (12, 2)
    assert plan(read(raw, sheet="X+other")) == "nnnNN"
    with pytest.raises(UserError, match="nothing"):
        read(raw, sheet="nothing")


def test_arrays_of_other_lengths_do_not_pair():
    with pytest.raises(UserError, match="11 targets, but there are 12"):
        read(mat(X=X, y=Y[:11]))
    assert np.array_equal(read(mat(data=X, w=X[0])).cells, X)


def test_years_along_the_top_are_samples():
    assert rows(read("年份,2001,2002,2003,2004\n人口,5,6,8,7\n"))[2] == [2003, 8]


def test_images_are_along_the_axis_that_the_labels_match():
    images = np.random.default_rng(0).integers(256, size=(12, 4, 5))
    for raw in (npz(x=images[..., None], y=Y), mat(x=np.moveaxis(images, 0, -1), y=Y)):
        table = read(raw)
        assert table.image == (4, 5) and np.array_equal(table.cells[:, :20], images.reshape(12, 20))


def test_test_arrays_are_held_out_and_predicted(tmp_path):
    file = written(tmp_path / "d.npz", npz(x_test=X[:5], y_test=Y[:5], x_train=X[5:], y_train=Y[5:]))
    loaded = Experiment("mlp", {"file": file}).loaded()
    assert np.array_equal(loaded.table.cells[:, :3], X[5:]) and np.array_equal(loaded.test_table.cells[:, :3], X[:5])
    assert len(read_table(Path(file), {}, loaded.table)) == 5


@pytest.mark.parametrize("new", [X[:5], X[:5].T, X[0]])
def test_new_rows_come_from_an_array_either_way_round(new):
    assert rows(read(packed(np.save, new), like=read(npz(X=X, y=Y))))[0] == X[0].tolist()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


def test_objects_are_never_unpickled():
    objects = np.array([Trap(), Trap()])
    with pytest.raises(UserError, match="never loaded"):
        read(packed(np.save, objects))
    assert "extra" in read(npz(X=X, y=Y, extra=objects)).notes[0]


def test_sizes_are_checked_before_anything_is_expanded():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**5)}
    huge = packed(np.lib.format.write_array_header_1_0, header)
    plain = packed(savemat, {"X": X})
    wide = plain.replace(struct.pack("<2i", 12, 3), struct.pack("<2i", 10**6, 10**5))
    zeros = zlib.compress(bytes(200_000_100), 1)
    inflating = plain[:128] + struct.pack("<2I", 15, len(zeros)) + zeros
    for raw in (huge, zipped({"X.npy": huge}), wide, inflating, "1 1:1 900000000:1\n0 2:1\n"):
        with pytest.raises(UserError, match="Too many"):
            read(raw)


def test_other_matlab_versions_are_refused_with_the_way_to_save_them():
    with pytest.raises(UserError, match="-v7"):
        read(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(384) + b"\x89HDF")
    with pytest.raises(UserError, match="-v7"):
        read(packed(savemat, {"X": X}, format="4"))


@pytest.mark.parametrize("inputs", [csv(*X), csv(list("abc"), *X), csv(*X.T), packed(np.save, X), mat(X=X.T)])
@pytest.mark.parametrize(
    "targets",
    [
        csv(*Y),
        csv("y", *Y),
        csv(Y),
        csv(*WORDS),
        csv("kind", *WORDS),
        csv(*HOT),
        csv(*HOT.T),
        packed(np.save, Y),
    ],
)
def test_a_target_file_gives_each_row_its_target(inputs, targets, tmp_path):
    assert_is_the_data(read(inputs, target_file=written(tmp_path / "y", targets)))


def test_a_first_target_is_a_header_only_where_pandas_numbered_the_inputs_too(tmp_path):
    file = written(tmp_path / "y", csv(0, *Y))
    assert_is_the_data(read(csv([0, 1, 2], *X), target_file=file))
    with pytest.raises(UserError, match="13 targets"):
        read(csv(*X), target_file=file)


def test_targets_are_matched_by_their_ids(tmp_path):
    inputs = csv(["id", *"abc"], *([f"s{k}", *x] for k, x in enumerate(X)))
    labels = [[f"s{k}", y] for k, y in enumerate(Y)][::-1]
    assert_is_the_data(read(inputs, target_file=written(tmp_path / "y", csv(["id", "kind"], *labels))))
    with pytest.raises(UserError, match="same rows"):
        read(inputs, target_file=written(tmp_path / "y", csv(["id", "kind"], ["other", 0], *labels[1:])))
    with pytest.raises(UserError, match="9 targets, but there are 12"):
        read(inputs, target_file=written(tmp_path / "y", csv(*Y[:9])))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_documents_target_file_is_named_checked_and_kept_private(tmp_path):
    written(tmp_path / "work" / "X.csv", csv(*X))
    secret = written(tmp_path / "private" / "y.csv", csv(*Y))
    data = (
        'file = "X.csv"\ntest_file = "X.csv"\ntarget_file = "../private/y.csv"\ntest_target_file = "../private/y.csv"'
    )
    with pytest.warns(UserWarning, match="outside its folder"):
        run = nnviz.train(written(tmp_path / "work" / "e.toml", f'model = "mlp"\n[data]\n{data}'), epochs=1)
    assert run.metrics["test_accuracy"] == run.metrics["train_accuracy"]
    with pytest.raises(UserError, match="outside its folder"):
        run.save(saved := tmp_path / "work" / "r.nnviz")
    run.save(saved, files=[secret])
    Path(secret).unlink()
    assert "private" not in str(open_run(saved)[1].experiment.data["target_file"]).removeprefix(str(tmp_path))


TURNED = [["a", *X[:, 0]], ["b", *X[:, 1]], ["c", *X[:, 2]], ["kind", *Y]]


@pytest.mark.parametrize(
    "raw",
    [
        csv(*TURNED),
        csv(["id", *range(1, 13)], *TURNED),
        csv("Results", *TURNED, ["Total", *X.sum(1)]),
        csv(["label", *WORDS], *TURNED[:3]),
        csv(*X.T, Y),
        csv(*TURNED).replace(b",", b" "),
        xlsx(one=[[row[0], *map(float, row[1:])] for row in TURNED]),
    ],
)
def test_samples_in_columns_are_found(raw):
    assert_is_the_data(read(raw))


def test_transpose_overrides_the_guess_and_new_rows_follow_their_names():
    assert len(read(csv(*TURNED), transpose=False)) == 4
    assert np.array_equal(read(csv(*TURNED[:3]), transpose=True).cells, X)
    assert rows(read("c,3\na,1\nb,2", like=read(csv(*TURNED)))) == [[3, 1, 2]]


@pytest.mark.parametrize("seed", range(40))
def test_an_ordinary_wide_table_is_not_transposed(seed):
    rng = np.random.default_rng(seed)
    count, width = rng.integers(2, 9), rng.integers(3, 40)
    values = rng.choice([rng.random((count, width)).round(2), rng.integers(0, rng.choice([2, 5]), (count, width))])
    body = [[f"row{k}"] * (seed % 2) + row for k, row in enumerate(values.tolist())]
    header = [[f"c{k}" for k in range(len(body[0]) - 1)] + ["y"]] * (seed % 4 > 1)
    assert read_bytes(csv(*header, *body), "f", {}).transpose is False


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (",X1,X2,Y\nID,income,age,late", "ID income age late"),
        ("id,weather,,power\n,heat,damp,", "id heat damp power"),
        ("id,am,,pm\n,heat,damp,heat", "id am_heat damp pm_heat"),
        (",am,,pm\nid,heat,damp,heat", "id am_heat damp pm_heat"),
        ("id,heat,damp,power\n编号,温度,湿度,功率", "id heat damp power"),
        ("Readings,,,\nid,heat,damp,power", "id heat damp power"),
    ],
)
def test_a_header_of_two_rows_gives_one_name_to_each_column(header, expected):
    text = header + "\n" + csv(*([k, *x] for k, x in enumerate(X))).decode()
    table = read(text)
    assert [name.replace(" ", "_") for name in names(table)] == expected.split()
    assert np.array_equal(table.cells[:, 1:], X) and np.array_equal(read(text, like=table).cells[:, 1:], X)


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_agrees_with_scikit_learn(zero_based):
    values = np.where(X > 0.4, X, 0)
    raw = packed(lambda file: dump_svmlight_file(values, Y, file, zero_based=zero_based, comment="a", query_id=Y))
    table = read(raw)
    assert np.allclose(table.cells, np.column_stack([values, Y])) and plan(table) == "nnnC"
    assert rows(read(f"1 {2 - zero_based}:5\n", like=table)) == [[0, 5, 0, "1"]]


def test_times_of_day_are_not_libsvm():
    assert names(read("1 08:30\n0 12:45\n1 17:05\n")) == ["V1", "V2"]


def test_tsplib_gives_the_cities():
    text = (
        "NAME : a\nTYPE : TSP\nDIMENSION : 3\nEDGE_WEIGHT_TYPE : GEO\nNODE_COORD_SECTION\n 1 0 0\n 2 4e1 5\n 3 5.5 3\n"
    )
    assert rows(table := read(text + "EOF\n")) == [[0, 0], [40, 5], [5.5, 3]] and "GEO" in table.notes[0]
    with pytest.raises(UserError, match="DIMENSION is 4"):
        read(text.replace(": 3", ": 4"))
    with pytest.raises(UserError, match="NODE_COORD_SECTION"):
        read("DIMENSION: 2\nEDGE_WEIGHT_SECTION\n0 1\n1 0\n")


T_AND_L = [[1, 1, 1, 0, 1, 0, 0, 1, 0], [1, 0, 0, 1, 0, 0, 1, 1, 1]]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("***\n.*.\n.*.\n\n*..\n*..\n***\n", None),
        ("###\n #\n #\n\n#\n#\n###", None),
        ("1 1 1\n-1 1 -1\n-1 1 -1\n\n1 -1 -1\n1 -1 -1\n1 1 1\n", None),
        ("■■■\r\n□■□\r\n□■□\r\n\r\n■□□\r\n■□□\r\n■■■\r\n", None),
        ("T:\nXXX\nOXO\nOXO\n\nL:\nXOO\nXOO\nXXX\n", ["T", "L"]),
        ("111\n010\n010\n 1\n100\n100\n111\n 0\n", ["1", "0"]),
        ("T   L\n### #..\n.#. #..\n.#. ###\n", ["T", "L"]),
    ],
)
def test_patterns_drawn_in_text(text, labels):
    table = read(text)
    assert table.image == (3, 3) and table.cells[:, :9].tolist() == T_AND_L
    assert labels is None or table.values(9) == labels


@pytest.mark.parametrize(
    "text",
    ["0 0 0\n0 1 1\n1 0 1\n1 1 0\n", "0,0,0\n0,1,0\n1,0,0\n1,1,1\n\n0,0,0\n0,1,1\n1,0,1\n1,1,1", "code\n101\n110\n011"],
)
def test_tables_of_bits_stay_tables(text):
    assert read(text).image is None


def test_a_folder_of_patterns_takes_its_classes_from_the_file_names(tmp_path):
    for part in ("trainingDigits", "testDigits"):
        written(tmp_path / part / "T_0.txt", "111\n010\n010\n")
        written(tmp_path / part / "L_12.txt", "1 0 0\n1 0 0\n1 1 1\n")
    written(tmp_path / "trainingDigits" / "about.txt", "Two letters.")
    table = read_table(tmp_path, {})
    assert table.cells[:, :9].tolist() == T_AND_L[::-1] and table.values(9) == ["L", "T"]
    assert "about.txt" in table.notes[-1] and len(read_held_out(tmp_path, {}, table)) == 2


def test_classes_that_are_split_within_themselves_hold_out_their_test_pictures(tmp_path):
    for name in ("cat/train/1", "cat/train/2", "cat/val/3", "cat/test/4", "dog/train/5", "dog/test/6"):
        written(tmp_path / f"{name}.png", packed(Image.new("L", (4, 4), int(name[-1])).save, "png"))
    table = read_table(tmp_path, {})
    test = read_held_out(tmp_path, {}, table)
    assert table.values(0) == [1, 2, 3, 5] and test.values(0) == [4, 6] and test.values(16) == ["cat", "dog"]


def test_heic_and_huge_photographs_are_read_and_the_rest_are_each_named(tmp_path):
    written(tmp_path / "a" / "1.HEIC", (Path(__file__).parent / "grey.heic").read_bytes())
    written(tmp_path / "a" / "2.jpg", packed(Image.new("L", (12_000, 9_000), 200).save, "jpeg"))
    for name in ("3.heic", "4.dng"):
        written(tmp_path / "b" / name, "no picture")
    table = read_table(tmp_path, {})
    assert table.values(0) == pytest.approx([100, 200], abs=2) and "b/3.heic, b/4.dng" in table.notes[-1]


def test_a_column_read_at_once_agrees_with_each_cell_read_alone():
    rng = np.random.default_rng(0)
    gaps = ["", "NA", "-", ".", "na", " ", "?"]
    pool = [
        *gaps,
        "1",
        "-2.5",
        ".5",
        "5.",
        "1e3",
        "1e",
        "1-2",
        "+3",
        "e",
        "1.2.3",
        "1,5",
        " 4",
        "nan1",
        "0." + "3" * 200,
    ]
    for _ in range(2000):
        cells = [str(cell) for cell in rng.choice(pool, rng.integers(1, 5))]
        try:
            expected = [np.nan if cell in gaps else float(cell) for cell in cells]
        except ValueError:
            assert plain_numbers("\0".join(cells), ".") is None, cells
        else:
            assert np.array_equal(plain_numbers("\0".join(cells), "."), expected, equal_nan=True), cells
