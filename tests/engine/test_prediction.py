"""What comes back with the answers: the user's own cells, and marks on those that are not to be trusted."""

import csv
from datetime import date, datetime
from io import StringIO

import numpy as np
import pytest

from nnviz.core.errors import UserError
from nnviz.engine import export, prediction
from tests import internal
from tests.data.test_formats import number, ods, word, xlsx


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def trained(folder, header="rate", cell="{}%", under="", **options):
    rows = "".join(f"{cell.format(7 * k % 40 + 1)},{k % 7 / 4},{'ab'[k % 2]}\n" for k in range(40))
    path = saved(folder, "train.csv", f"{header},a,label\n{under}{rows}")
    return internal.train("logistic", data=path, epochs=1, use=[header], **options)


def answered(run, path):
    export.print_csv(export.prediction_rows(run.prediction(path)), text := StringIO())
    return list(csv.reader(StringIO(text.getvalue())))


@pytest.mark.parametrize("copies", [1, 2000])
def test_cells_come_back_as_they_were_written(tmp_path, copies):
    rows = [
        ["900000000000000001", "00417", "15%", "0.50", "31/01/2024", "Yes"],
        ["900000000000000002", "01234", "-3%", "N/A", "1/2/2024", "yes "],
        ["900000000000000003", "+8", "-", "-1e-2", "", 'a, "b"'],
    ] * copies
    csv.writer(text := StringIO()).writerows([["ticket", "locker", "rate", "a", "day", "ok"], *rows])
    assert [row[:6] for row in answered(trained(tmp_path), saved(tmp_path, "new.csv", text.getvalue()))[1:]] == rows


@pytest.mark.parametrize("cell", ["=1+1", "@SUM(A1)", "-2+3", "+A1", " =A1", "-1%+A1", "＝1", "-cmd|x"])
def test_a_formula_comes_back_as_text(tmp_path, cell):
    assert answered(trained(tmp_path), saved(tmp_path, "new.csv", f"rate,a,note\n5%,1,{cell}\n"))[1][2] == "'" + cell


def test_cells_of_an_xlsx_come_back_as_they_are_displayed(tmp_path):
    row = ["900000000000000001", 417, 1.5, 0.125, date(2024, 1, 31), datetime(2024, 2, 3, 4, 5), True, "#N/A", 1234.5]
    codes = {"C": "00000", "D": "0%", "E": "0.0", "F": "dd/mm/yyyy", "G": 'yyyy"年"m"月"d"日" h:mm', "J": '"$"#,##0.00'}
    rows = [[], [None, "ticket", "locker", "rate", "a", "day", "at", "ok", "gap", "fee"], [None, *row]]
    path = saved(tmp_path, "new.xlsx", xlsx(rows, formats={f"{letter}3": code for letter, code in codes.items()}))
    wanted = [row[0], "00417", "150%", "0.125", "31/01/2024", "2024年2月3日 4:05", "TRUE", "#N/A", "$1,234.50"]
    assert answered(trained(tmp_path), path)[1][:9] == wanted


@pytest.mark.parametrize(
    ("value", "code", "wanted"),
    [(0.125, "General", "0.125"), (9e17, "General", "9" + "0" * 17), (24, '0"%"', "24%"), (0.0725, "0%", "7.25%")],
)
def test_a_number_of_an_xlsx_is_neither_padded_nor_rounded(tmp_path, value, code, wanted):
    path = saved(tmp_path, "new.xlsx", xlsx([["rate", "a", "b"], [0.1, 1, value]], formats={"C2": code}))
    assert answered(trained(tmp_path), path)[1][2] == wanted


def test_cells_of_an_ods_come_back_as_they_are_displayed(tmp_path):
    row = [number(417, "00417"), number(0.153, "15%", "percentage"), number(0.5, "0.50")]
    path = saved(tmp_path, "new.ods", ods([word("locker"), word("rate"), word("a")], row))
    assert answered(trained(tmp_path), path)[1][:3] == ["00417", "15.3%", "0.50"]


@pytest.mark.parametrize(
    ("header", "cell", "under", "new"),
    [
        ("rate", "{}%", "", "rate,a\n24,1\n"),
        ("rate", "{}", "", "rate,a\n24%,1\n"),
        ("weight", "{} kg", "", "weight,a\n5 g,1\n"),
        ("weight", "{}", "", "weight,a\n5000 g,1\n"),
        ("price", "${}", "", "price,a\n€5,1\n"),
        ("weight (kg)", "{}", "", "weight (g),a\n5,1\n"),
        ("weight (kg)", "{}", "", "weight (kg),a\n5 g,1\n"),
        ("weight_kg", "{}", "", "weight_lb,a\n5,1\n"),
        ("体重（公斤）", "{}", "", "体重（克）,a\n5,1\n"),
        ("weight", "{}", "kg,cm,\n", "weight,a\ng,cm\n5,1\n6,1\n"),
    ],
)
def test_a_unit_unlike_that_of_training_is_refused_by_name(tmp_path, header, cell, under, new):
    with pytest.raises(UserError, match=f"(?i)column “{header[:2]}.* in "):
        trained(tmp_path, header, cell, under).prediction(saved(tmp_path, "new.csv", new))


def test_a_saved_run_remembers_its_units(tmp_path):
    trained(tmp_path).save(tmp_path / "run.nnviz")
    with pytest.raises(UserError, match="Write 24%"):
        internal.load(tmp_path / "run.nnviz").prediction(saved(tmp_path, "new.csv", "rate,a\n24,1\n"))


def test_a_test_file_in_another_unit_is_refused(tmp_path):
    test = saved(tmp_path, "test.csv", "weight,a,label\n500 g,1,a\n")
    with pytest.raises(UserError, match="is in g, but in training it was in kg"):
        trained(tmp_path, "weight", "{} kg", test_file=str(test))


@pytest.mark.parametrize(("cell", "new", "value"), [("{} kg", "5公斤", 5), ("{} kg", "5", 5), ("{}%", "0.24", 0.24)])
def test_the_same_unit_may_be_spelt_otherwise_or_left_out(tmp_path, cell, new, value):
    found = trained(tmp_path, "x", cell).prediction(saved(tmp_path, "new.csv", f"x,a\n{new},1\n"))
    assert found.table.values(0) == [value]


def test_answers_far_outside_the_training_range_are_marked(tmp_path):
    x = np.arange(20.0)[:, None]
    run = internal.train("mlp", data=(x, 2 * x[:, 0] + 0.5), epochs=1, test_fraction=0)
    header, *rows = answered(run, [[10], [21], [40], [-400]])
    assert header[-1] == "far outside the training range"
    assert [row[-1] for row in rows] == ["", "", *(f"“x” is {v}; training had 0 to 19" for v in (40, -400))]
    assert len(answered(run, [[10]])[0]) == 2
    with pytest.warns(UserWarning, match="Row 2 is far outside"):
        run.predict([[10], [400]])


def test_a_forecast_from_a_value_far_outside_is_marked(tmp_path):
    series = saved(tmp_path, "s.csv", "sales\n" + "".join(f"{np.sin(k):.2f}\n" for k in range(40)))
    run = internal.train("elman", data=series, epochs=1, learn="values")
    found = run.prediction(saved(tmp_path, "new.csv", "sales\n0.1\n50\n0.2\n0.3\n"))
    assert list(map(bool, found.outside)) == [False, False, True, False]


def test_prediction_takes_reading_options_and_no_others(tmp_path):
    run, path = trained(tmp_path), saved(tmp_path, "new.csv", "rate,a,who\n5%,1,陳\n".encode("big5"))
    assert prediction.predict(run.model, run.prepared, path, {}, {"encoding": "big5"}).given(2) == ["陳"]
    with pytest.raises(UserError, match="“target” does not apply"):
        prediction.predict(run.model, run.prepared, path, {}, {"target": "a"})
