import re
from datetime import date

import pytest

from nnviz.core.errors import UserError
from nnviz.data.reading import ColumnError, read_bytes, read_table
from tests.data.samples import ARFF, CLEAN, NAMES, ROWS, names, ods, plan, read, rows, xlsx, zipped

HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
LINES = [line.split(",") for line in CLEAN.splitlines()]
SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "european": EUROPEAN,
    "thousands points": re.sub(r"(\d)(\d{3})\b", r"\1.\2", EUROPEAN),
    "thousands spaces": re.sub(r"(\d)(\d{3})\b", "\\1\u00a0\\2", EUROPEAN),
    "thousands commas": re.sub(r"(\d+)(\d{3}\b(\.5)?)", r'"\1,\2"', CLEAN),
    "currency": re.sub(r"(\d{3,})", r"$\1", CLEAN),
    "accountant": CLEAN.replace("-0.5", "(0.5)"),
    "full-width commas": CLEAN.replace(",", "，"),
    "one full-width comma": CLEAN.replace("950,", "950，"),
    "full-width cells": CLEAN.replace("1.55", "１．５５").replace("-", "−").replace("41000,green", "41000,ｇｒｅｅｎ"),
    "label case": CLEAN.replace("950,blue,no", "950, blue ,No "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quoted": "\n".join(",".join(f'"{cell}" ' for cell in line) for line in LINES),
    "spaces": CLEAN.replace(",,", ",?,").replace(",", "  "),
    "spaces and decimal commas": EUROPEAN.replace(";;", ";?;").replace(";", " "),
    "ruled": "\n".join("".join(cell.ljust(10) for cell in line) for line in LINES),
    "markdown": "```\n" + "".join(f"| {' | '.join(line)} |\n" for line in [LINES[0], ["---"] * 5, *LINES[1:]]) + "```",
    "aligning tabs": CLEAN.replace(",", "\t").replace("950", "950\t"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "padding": "".join(f",{line},,\n" for line in CLEAN.splitlines()) + ",,,,,,,\n",
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n \n,,,,\n"),
    **{
        f"missing as {gap}": CLEAN.replace(",,", f",{gap},") for gap in ["?", "NA", "n/a", "NULL", "-", "#DIV/0!", "无"]
    },
    "xlsx": xlsx(empty=[], data=[[], [None, *NAMES], *([None, *row] for row in ROWS)]),
    "ods": ods([NAMES, *ROWS]),
}
NOTED = {
    "title": ("My data, 2024\n\n" + CLEAN, 1),
    "padded title": ("My data,,,,\n" + CLEAN, 1),
    "details": ("Exported:,2024-01-31\nRows:,6\n" + CLEAN, 2),
    "comments": ("# a, b, c\n" + CLEAN.replace("4,1.55", "# later\n4,1.55"), 6),
    "groups": (",body,money,,\n" + CLEAN, 1),
    "units": (f"{HEADER}\n,(m),EUR,,\n{BODY}", 2),
    "no units": (f"{HEADER}\n-,-,-,-,-\n{BODY}", 2),
    "header again": (CLEAN.replace("4,1.55", f"{HEADER}\n4,1.55"), 5),
    "total": (CLEAN + "Total,6.26,100700.5,,\n", 8),
    "unnamed total": (CLEAN + ",6.26,100700.5,,\n", 8),
    "mean": (CLEAN + "平均,1.25,16783.4,,\n", 8),
    "footnote": (CLEAN + "\nSource: a survey, 2024\n", 9),
    "title of five words": ("the data for my homework\n\n" + SAME["spaces"], 1),
    "workbook": (xlsx(data=[["My data"], [], NAMES, *ROWS, ["合计", 6.26, 100700.5]]), 10),
}


@pytest.mark.parametrize("variant", SAME)
def test_an_ordinary_variant_reads_as_the_clean_file_does(variant):
    table = read(SAME[variant])
    assert (names(table), plan(table), rows(table)) == (NAMES, "-nncC", ROWS)


@pytest.mark.parametrize("variant", NOTED)
def test_a_line_that_is_no_data_is_skipped_and_noted(variant):
    content, line = NOTED[variant]
    table = read(content)
    assert (names(table), plan(table), rows(table)) == (NAMES, "-nncC", ROWS)
    assert any(note.startswith(f"Line {line} is not a row") for note in table.notes)


@pytest.mark.parametrize("variant", [*SAME, *NOTED])
def test_what_was_found_reads_the_same_when_chosen(variant):
    content = SAME.get(variant) or NOTED[variant][0]
    raw = content.encode() if isinstance(content, str) else content
    found = vars(read_bytes(raw, "", {}))
    assert rows(read(raw, **found)) == ROWS


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("0,0\n1,1\n2,2", "nn"),
        ("x,y\n0,0\n1,1\n2,2", "nN"),
        ("a,b\n0,.5\n10,.7\n20,.1\n30,.2", "nn"),
        ("1,.5\n2,.7\n3,.1\n4,.2\n5,.9\n6,.4", "nn"),
        ("1,a\n2,b\n3,a\n4,b\n5,a\n6,b", "nC"),
        ("1,.5,.1\n2,.7,.2\n3,.1,.3\n4,.2,.6\n5,.9,.8", "-nn"),
        ("t,a,b\n1,.5,.1\n2,.7,.2\n3,.1,.3\n4,.2,.6\n5,.9,.8", "nnn"),
        ("0 0 0\n0 1 1\n1 0 1\n1 1 0", "nnC"),
        ("0,1\n1,0", "nC"),
        ("0,1,2\n0.5,0.1,0\n0.7,0.2,1\n0.3,0.9,1", "nnC"),
        ("1\n2\n3\n4\n5\n6", "n"),
        (",a,b\n7,.5,.1\n2,.7,.2\n4,.1,.3", "-nn"),
        ('"a","b"\n"1",.5,.1\n"2",.7,.2\n"3",.1,.3', "-nn"),
        ("name,2019,2020\nAnn,.5,.1\nBo,.7,.2\nCy,.1,.3", "-nn"),
        ("a,b,Name\n.5,.1,p\n.7,.2,p\n.1,.3,q\n.2,.2,q", "nnC"),
        ("PassengerId,Survived,age,port\n1,0,22,S\n2,1,38,C\n3,1,26,S", "-Cnc"),
        ("x,y,z\n.5,.1,.3\n.7,.2,.9\n.1,.3,.4", "nnn"),
        ("colour,size,price\nred,.1,.3\nblue,.2,.9\nred,.3,.4\nblue,1,2", "cnn"),
        ("target,a\n.5,.1\n.7,.2", "Nn"),
        ("NO,index,b\n.5,.1,.2\n.7,.2,.3", "nnn"),
        ("a,kind,Remarks\n.5,p,late\n.7,q,\n.1,p,", "nC-"),
        ("a,empty,b\n.5,,1.5\n.7,,2.5", "n-n"),
        ("sunny,hot,no\nsunny,mild,no\nrain,hot,yes\nrain,mild,yes", "ccC"),
        ("sepal length  kind\n5.1  a b\n4.9  c", "nC"),
        ("sky,air,play\nsunny,hot,no\nrain,mild,yes", "ccC"),
    ],
)
def test_roles_and_kinds_are_what_a_person_would_expect(text, wanted):
    table = read(text)
    assert plan(table) == wanted
    named = not re.match(r"[\d. ]+([,\n]|$)(?!1,2\n)|sunny", text)
    assert len(table) == len(text.split("\n")) - named


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"target": "none"}, "-nncc"),
        ({"target": "HEIGHT"}, "-Nncc"),
        ({"target": 4}, "-nnCc"),
        ({"target": "id"}, "Nnncc"),
        ({"use": ["id"], "ignore": [2]}, "n-ncC"),
        ({"ignore": ["kind"]}, "-nnC-"),
        ({"as_category": ["height"]}, "-cncC"),
    ],
)
def test_the_users_choice_beats_every_guess(options, wanted):
    assert plan(read(CLEAN, **options)) == wanted


def test_a_chosen_target_of_few_whole_numbers_is_classes_unless_called_a_number():
    text = "g,a\n1,.5\n2,.6\n1,.7\n2,.8"
    assert [plan(read(text, target="g", as_number=listed)) for listed in ([], ["g"])] == ["Cn", "Nn"]
    assert plan(read("0,0\n1,1\n2,2", target=2)) == "nN"


def test_the_header_can_be_forced_either_way():
    assert names(read("1,2\n3,4\n5,6", header=True)) == ["1", "2"]
    assert rows(read("a,b\nc,d", header=False)) == [["a", "b"], ["c", "d"]]


def test_names_are_kept_as_written_and_made_distinct():
    table = read("<b>x</b>,a_b^{c}$,=1+1,a,a,,x₁\n.1,.2,.3,.4,.5,.6,.7\n.2,.3,.4,.5,.6,.7,.8")
    assert names(table) == ["<b>x</b>", "a_b^{c}$", "=1+1", "a", "a (2)", "V6", "x₁"]


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["12%", "7.5 %"], [0.12, 0.075]),
        (["1,5", "2,25"], [1.5, 2.25]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["5 kg", "6.5kg", "1e1"], [5, 6.5, 10]),
        (["none", "soft", "hard"], ["none", "soft", "hard"]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["2", "4", "more", "more"], ["2", "4", "more", "more"]),
    ],
)
def test_cells_mean_what_they_say(cells, wanted):
    assert read("a;b\n" + "".join(f"{cell};p\n" for cell in cells)).values(0) == wanted


def test_one_column_with_decimal_commas_is_one_column():
    assert rows(read("mass\n1,5\n2,25\n3,0")) == [[1.5], [2.25], [3]]


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", '"%B %d, %Y"', "%Y年%m月%d日", "%Y%m%d"]
)
def test_dates_are_set_aside_in_any_spelling_and_count_days_if_used(spelling):
    text = "date,a\n" + "".join(f"{date(2024, 1, day).strftime(spelling)},.{day}\n" for day in (2, 31))
    assert (plan(read(text)), read(text).values(0)) == ("-n", ["2024-01-02", "2024-01-31"])
    assert read(text, use=["date"]).values(0) == [19724, 19753]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("1.55", "tall"), {}, "Line 5: “tall” in column “height” is not a number.*as_number"),
        (CLEAN.replace("1.62", "tall"), {}, "Line 2: “tall”"),
        (BODY.replace("1.62", "tall"), {}, "Line 1: “tall”"),
        (CLEAN.replace("1.55", "-inf"), {}, "Line 5: “-inf”.*infinite"),
        (CLEAN.replace("1.55", "1e999"), {}, "Line 5: “1e999”.*too large"),
        (CLEAN.replace("1.55", "1,55"), {}, "Line 5 .* has 6 cells, but the table has 5"),
        (CLEAN.replace("blue", '"blue', 1), {}, "Line 5 has a quotation mark"),
        ("1 2 3\n4 5\n6 7 8", {}, r"Line 2 .*Write \?"),
        ("a;b\n1,234;p\n2,345;q", {}, "Line 2: “1,234”.*“decimal”"),
        ("a,b\n5 kg,p\n600 g,q", {}, "Line 3: “600 g”.*unit"),
        ("a,b\n5%,p\n60,q", {}, "Line 3: “60”.*unit"),
        ("d,b\n01/02/2024,p\n03/04/2024,q", {"use": ["d"]}, "Line 2: the date “01/02/2024”"),
        (HEADER, {}, "no rows"),
        ("", {}, "no rows"),
        (CLEAN, {"target": "hieght"}, "Did you mean “height”"),
        (CLEAN, {"use": ["id"], "ignore": [1]}, "in both"),
        (CLEAN, {"separator": "::"}, "one character"),
        (CLEAN, {"encoding": "klingon"}, "klingon"),
        (SAME["xlsx"], {"sheet": "date"}, "Did you mean “data”"),
        (SAME["xlsx"][:900], {}, "damaged"),
        (zipped({"a.txt": "a"}), {}, "not a workbook"),
        (b"%PDF-1.4\n1 0 obj", {}, "not a table"),
        (bytes(range(256)) * 4, {}, "not a table"),
        (ARFF.replace("0.5,1", "0.5,9"), {}, "not valid ARFF.*line 8"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_a_fault_is_named_with_its_line_and_value(content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, **options)


def test_each_fix_that_a_stray_words_message_offers_works():
    text = CLEAN.replace("1.55", "tall")
    with pytest.raises(ColumnError) as caught:
        read(text)
    listed = [caught.value.column]
    assert read(text, as_number=listed).values(1)[3] is None
    assert "“tall”" in read(text, as_number=listed).notes[-1]
    assert read(text, as_category=listed).values(1)[3] == "tall"
    assert plan(read(text, ignore=listed)) == "--ncC"


def test_the_decimal_option_settles_an_unclear_number():
    assert [read("a;b\n1,234;p", decimal=mark).values(0) for mark in ("comma", ".")] == [[1.234], [1234]]


def test_a_short_row_is_kept_and_noted():
    table = read(CLEAN.replace("950,blue,no", "950"))
    assert rows(table)[3] == [4, 1.55, 950, None, None]
    assert any(note.startswith("Line 5 is short") for note in table.notes)


def test_an_id_keeps_its_digits():
    ids = ["007", "110101200001011234"]
    assert read(f"id,a\n{ids[0]},.5\n{ids[1]},.7").values(0) == ids


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16", "utf-16-le"])
def test_chinese_text_is_read_in_its_usual_encodings(encoding):
    table = read("编号,色泽,密度,好瓜\n1,青绿,0.697,是\n2,乌黑,0.774,否\n3,青绿,0.6,是\n".encode(encoding))
    assert (plan(table), table.columns[3].categories) == ("-cnC", ("否", "是"))


def test_a_workbook_opens_at_its_first_table_and_names_the_others():
    raw = xlsx(about=[["Read me"]], first=[["a", "b"], [1.234, "1,5"]], second=[["c", "d"], [date(2024, 1, 31), True]])
    reading = read_bytes(raw, "", {})
    assert (reading.sheets, reading.sheet) == (("about", "first", "second"), "first")
    assert rows(reading.table) == [[1.234, 1.5]]
    assert "second" in reading.table.notes[0]
    assert rows(read(raw, sheet=3)) == [["2024-01-31", "True"]]


def test_arff_keeps_its_declared_categories():
    table = read(ARFF)
    assert (names(table), plan(table)) == (["a b", "grade", "seen", "class"], "nc-C")
    assert (table.values(0), table.values(1)) == ([0.5, None, 2.125], ["1", "3", "2"])


@pytest.mark.parametrize(
    ("make", "what"),
    [
        (lambda: "1,2\n" * 1_000_200, "rows"),
        (lambda: "1," * 5001, "columns"),
        (lambda: xlsx(far={"A1": 1, "XFD1048576": 2}), "columns"),
        (lambda: xlsx(far={"A1": 1, "ZZ900000": 2}), "values"),
        (lambda: ods([[1, 2]], repeats=10**9), "rows"),
    ],
)
def test_a_table_past_a_limit_is_refused(make, what):
    with pytest.raises(UserError, match=f"Too many {what}"):
        read(make())


def test_too_many_bytes_are_refused_packed_or_not(tmp_path, monkeypatch):
    from nnviz.core import limits

    monkeypatch.setattr(limits, "TABLE_BYTES", limits.TABLE_BYTES._replace(most=10_000))
    for raw in (b"1\n" * 6000, zipped({"xl/worksheets/sheet1.xml": " " * 20_000})):
        (tmp_path / "big").write_bytes(raw)
        with pytest.raises(UserError, match="Too many bytes"):
            read_table(tmp_path / "big", {})


def test_a_missing_file_is_reported(tmp_path):
    with pytest.raises(UserError, match="Cannot read"):
        read_table(tmp_path / "absent.csv", {})
