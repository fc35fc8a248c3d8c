"""Tables written as xlsx, read back by another library."""

import numpy as np
import pytest
from openpyxl import load_workbook

import nnviz
from nnviz.cli import main
from nnviz.engine import export

pytestmark = pytest.mark.filterwarnings("ignore:Column")
NAMES = ["=1+1", "<r>a</r>", "http://a.b", "{=A1}"]


def cells(path):
    sheet = load_workbook(path).active
    assert all(cell.data_type != "f" and not cell.hyperlink for row in sheet for cell in row)
    return list(sheet.values)


@pytest.fixture
def marks(tmp_path):
    rows = [
        (f"{k:04}", f"1101051990010{k:05}", f"2024/3/{k}", NAMES[k % 4], k * 7 % 11 / 4, k % 2) for k in range(1, 29)
    ]
    lines = ["id,card,day,name,x,y", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "marks.csv").write_text("\n".join(lines))
    return tmp_path / "marks.csv", rows


def test_the_data_as_read_keeps_text_and_numbers(marks, tmp_path):
    assert main(["data", str(marks[0]), "--out", str(tmp_path / "a.xlsx")]) == 0
    assert cells(tmp_path / "a.xlsx") == [("id", "card", "day", "name", "x", "y"), *marks[1]]


def test_predictions_keep_text_and_numbers(marks, tmp_path):
    nnviz.train("logistic", marks[0], epochs=2).save_predictions(marks[0], tmp_path / "a.xlsx")
    assert [row[:6] for row in cells(tmp_path / "a.xlsx")[1:]] == marks[1]


def test_the_encoded_data_is_what_the_network_is_given(tmp_path):
    run = nnviz.train("mlp", "iris", epochs=1)
    run.save_table("encoded", tmp_path / "a.xlsx")
    assert main(["data", "iris", "--encoded", "--out", str(tmp_path / "b.xlsx")]) == 0
    rows = cells(tmp_path / "a.xlsx")
    assert rows == cells(tmp_path / "b.xlsx")
    tested = [row[2:] for row in rows if row[1] == "test"]
    assert np.allclose(tested, np.hstack([run.data.test.inputs, run.data.test.targets]))


def test_no_table_replaces_its_input(marks):
    before = marks[0].read_bytes()
    assert main(["data", str(marks[0]), "--out", str(marks[0])]) == 2
    run = nnviz.train("logistic", marks[0], epochs=1)
    for save in (lambda: run.save_table("curves", marks[0]), lambda: run.evaluate().save_table("scores", marks[0])):
        with pytest.raises(nnviz.UserError, match="destroy"):
            save()
    assert marks[0].read_bytes() == before


@pytest.mark.parametrize(("rows", "count"), [([], 1_048_576), ([[1] * 16_385], 0), ([["a" * 32_768]], 0)])
def test_what_a_workbook_cannot_hold_is_refused(tmp_path, rows, count):
    with pytest.raises(nnviz.UserError, match="xlsx"):
        export.write_table(rows, tmp_path / "a.xlsx", count)
    assert not list(tmp_path.iterdir())
