import io
import json
import math
import zipfile
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from nnviz.cli import main
from nnviz.core.errors import UserError
from nnviz.course.homework import results
from nnviz.course.homework.answer_book import answer_book, open_paper
from nnviz.course.homework.grading import marked_answers
from nnviz.course.homework.key import read_key, write_key
from nnviz.course.homework.paper import Student
from nnviz.course.homework.roster import file_stems, read_roster
from nnviz.course.homework.setting import assigned, draw_class
from nnviz.course.homework.typed import number_in
from nnviz.course.templates import bundled

STUDENTS = [Student("007", "张伟"), Student("008", "张伟"), Student("009", "=1+1"), Student("010", "Li Na")]
SECRET = 0x5EC4E7_0123456789ABCDEF


@pytest.fixture(scope="module")
def problems():
    return draw_class([bundled()["bp"]], 1, len(STUDENTS), SECRET, "zhou")[0]


@pytest.fixture(scope="module")
def key(problems, tmp_path_factory):
    path = tmp_path_factory.mktemp("key") / "class.nnkey"
    write_key(assigned(STUDENTS, problems, SECRET), SECRET, path)
    return path


def right(assignment):
    blanks = [blank for key in assignment.keys for blank in key.blanks]
    return {number: f"{blank.entry.value:.4f}" for number, blank in enumerate(blanks, 1)}


def hand_in(folder, name, assignment, answers=None):
    (folder / name).write_bytes(answer_book(assignment.paper, right(assignment) if answers is None else answers))
    return folder / name


def marked(key, folder, *answers):
    return results.as_data(results.mark_files(key, answers or [folder], folder / "marks.xlsx"))


def outcomes(data):
    return [(each["status"], each["mark"]) for each in data["students"]]


def cells(path):
    return [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row if cell.value is not None]


def bp_by_hand(problem, threshold_sign):
    """Zhou's equations 5.3 to 5.15, in the order of the blanks."""
    entries = [*(entry for entries in problem.givens for entry in entries), *problem.parts[0].sample]
    n = {str(entry.symbol): entry.value for entry in entries}
    x, y, rate = [n["x_1"], n["x_2"]], n["y_1"], n["η"]
    alpha = [x[0] * n[f"v_1{h}"] + x[1] * n[f"v_2{h}"] for h in (1, 2)]
    b = [1 / (1 + math.exp(-alpha[h] + n[f"γ_{h + 1}"])) for h in (0, 1)]
    w = [n["w_11"], n["w_21"]]
    beta = w[0] * b[0] + w[1] * b[1]
    out = 1 / (1 + math.exp(-beta + threshold_sign * n["θ_1"]))
    g = out * (1 - out) * (y - out)
    e = [b[h] * (1 - b[h]) * w[h] * g for h in (0, 1)]
    found = [alpha[0], b[0], alpha[1], b[1], beta, out, (out - y) ** 2 / 2, g, *e]
    found += [n[f"v_{i + 1}{h + 1}"] + rate * e[h] * x[i] for i in (0, 1) for h in (0, 1)]
    found += [n[f"γ_{h + 1}"] - rate * e[h] for h in (0, 1)]
    found += [w[0] + rate * g * b[0], w[1] + rate * g * b[1], n["θ_1"] - rate * g]
    return {number: f"{value:.4f}" for number, value in enumerate(found, 1)}


def test_one_mistake_costs_one_mark_and_is_named(problems, key, tmp_path):
    assert len({own[0].numbers for own in problems}) == len(STUDENTS)
    for place, assignment in enumerate(read_key(key)):
        hand_in(tmp_path, f"{place}.xlsx", assignment, bp_by_hand(problems[place][0], -1 if place else 1))
    data = marked(key, tmp_path)
    assert outcomes(data) == [("marked", 19), *[("marked", 18)] * 3]
    assert all(each["verdicts"][5:8] == ["wrong", "follows", "follows"] for each in data["students"][1:])
    assert [(each["students"], each["questions"]) for each in data["mistakes"]] == [(3, [6])]
    assert "threshold" in data["mistakes"][0]["mistake"]
    assert outcomes(marked(key, tmp_path)) == outcomes(data)  # its own results are not taken for answers


def test_one_number_throughout_earns_no_follow_through(key):
    verdicts = {answer.verdict for answer in marked_answers(read_key(key)[0], dict.fromkeys(range(1, 20), "0"))}
    assert "follows" not in verdicts


def test_what_cannot_be_marked_is_listed_and_gets_no_mark(key, tmp_path):
    a, b, c, _ = read_key(key)
    hand_in(tmp_path, "a.xlsx", a)
    hand_in(tmp_path, "a again.xlsx", a, right(a) | {1: "9"})
    (tmp_path / "008 张伟.xlsx").write_bytes(answer_book(b.paper, right(b))[:900])
    hand_in(tmp_path, "c.xlsx", c, {})
    hand_in(tmp_path, "borrowed.xlsx", c._replace(paper=c.paper._replace(student=STUDENTS[3])))
    hand_in(tmp_path, "last week.xlsx", a._replace(paper=a.paper._replace(code="P-1")))
    data = marked(key, tmp_path)
    assert outcomes(data) == [("doubled", None), ("unreadable", None), ("empty", None), ("missing", None)]
    kinds = sorted(each["kind"] for each in data["to_check"])
    assert kinds == ["doubled", "doubled", "empty", "missing", "unknown", "unknown", "unreadable"]
    assert len(cells(tmp_path / "marks-feedback" / "010_Li_Na.xlsx")) < 12


def test_an_archive_of_edited_workbooks_and_private_feedback(key, tmp_path):
    a, _, c, _ = read_key(key)
    book = openpyxl.load_workbook(hand_in(tmp_path, "draft", c).open("rb"))
    book.active.insert_rows(1, 2)
    boxes = {row[0].value: row[2] for row in book.active}
    boxes["Q17"].value, boxes["Q18"].value, boxes["Q19"].value = "=1+2", date(2026, 1, 2), "#DIV/0!"
    boxes["Q2"].value, boxes["Q2"].number_format = float(right(c)[2]), "h:mm"
    book.save(edited := io.BytesIO())
    with zipfile.ZipFile(inner := io.BytesIO(), "w") as archive:
        archive.writestr("新建 工作表", edited.getvalue())
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("../009.zip", inner.getvalue())
        archive.writestr("010.xlsx", answer_book(a.paper, right(a)))
        archive.writestr("__MACOSX/._010.xlsx", "x")
    data = marked(key, tmp_path, tmp_path / "all.zip")
    assert outcomes(data) == [("marked", 19), ("missing", None), ("check", 16), ("missing", None)]
    assert data["students"][2]["verdicts"][16:] == ["unclear"] * 3
    feedback = cells(tmp_path / "marks-feedback" / "009_=1+1.xlsx")
    assert not any(cell.data_type == "f" for cell in [*feedback, *cells(tmp_path / "marks.xlsx")])
    assert {"=1+1", "=1+2", "009"} <= {cell.value for cell in feedback}
    assert not any("张伟" in str(cell.value) for cell in feedback)


@pytest.mark.parametrize("head", ["Q{k}", "{n}、Q{k} 的值", "{n}、第{k}空"])
def test_a_forms_sheet(key, tmp_path, head):
    a, b, c, d = read_key(key)
    lines = [["序号", "提交答卷时间", "1、您的学号：", "2、姓名", *(head.format(k=k, n=k + 2) for k in range(1, 20))]]
    for who, own in ((("7", "张伟"), a), (("", "张伟"), b), (("099", "王五"), c), (("", "li na"), d)):
        lines.append(["1", "2026/3/4 10:00", *who, *right(own).values()])
    (tmp_path / "form.csv").write_text("\n".join(map(",".join, lines)), "gbk")
    data = marked(key, tmp_path)
    assert outcomes(data) == [("marked", 19), ("missing", None), ("missing", None), ("marked", 19)]
    assert [each["file"][-6:] for each in data["to_check"] if each["kind"] == "unknown"] == ["line 3", "line 4"]


def test_marks_never_replace_a_submission(key, tmp_path, capsys):
    path = hand_in(tmp_path, "a.xlsx", read_key(key)[0])
    before = path.read_bytes()
    assert main(["mark", str(key), str(tmp_path), "--out", str(path)]) == 2
    assert path.read_bytes() == before
    assert main(["mark", str(path), str(tmp_path), "--out", str(tmp_path / "m.xlsx")]) == 2
    assert "not a class's key" in capsys.readouterr().err


def test_a_handed_out_workbook_has_the_problem_and_no_answer(key, tmp_path):
    assignment = read_key(key)[0]
    path = hand_in(tmp_path, "a.xlsx", assignment, {})
    with zipfile.ZipFile(path) as archive:
        content = "".join(archive.read(name).decode() for name in archive.namelist() if "theme" not in name)
    telling = [text.lstrip("-") for text in right(assignment).values() if not text.endswith("0")]
    assert len(telling) > 8
    assert not [text for text in (*telling, f"{SECRET:x}", str(SECRET), "Li Na") if text in content]
    assert open_paper(path).paper.statements[0][:4] == assignment.paper.statements[0][:4]


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        *[
            (text, -0.42)
            for text in ("−０．４２", "-0,42", "≈ -.42", "w₁ = -0.42。", "-42%", "-4.2×10⁻¹", "负0.42", "-21/50")
        ],
        *[(text, 12) for text in ("12 个", "约12", "12 bits", "3×4=12", "1.2E+01", "'12")],
        *[(text, None) for text in ("1 1/2", "1½", "0.4或0.5", "0.4 0.5", "2π", "3万", "=A1*2", "1/0", "nan", "(0.4)")],
    ],
)
def test_answers_as_people_type_them(typed, value):
    found = number_in(typed)
    assert (found and float(found)) == value


@pytest.mark.parametrize(
    "text",
    [
        "2026级名单,,\n\n序号,学 号,姓名\n1,007,张伟\n2,008,张伟\n,合计,2\n任课教师：,,",
        "Name;Student ID\n张伟;007\n张伟;'008",
        "学号,姓名,学号,姓名\n007,张伟,008,张伟",
        "007\t张伟\n008\t张伟",
    ],
)
def test_rosters(text, tmp_path):
    (tmp_path / "r.csv").write_text(text, "gbk")
    assert read_roster(tmp_path / "r.csv")[0] == STUDENTS[:2]


def test_a_rosters_zeros_may_be_a_cells_format(tmp_path):
    book = openpyxl.Workbook()
    for row in (["名单"], ["学号", "姓名"], [7, "张伟"], [202610301234, "Li Na"]):
        book.active.append(row)
    book.active["A3"].number_format = "000"
    book.save(tmp_path / "r.xlsx")
    assert read_roster(tmp_path / "r.xlsx")[0] == [STUDENTS[0], ("202610301234", "Li Na")]


@pytest.mark.parametrize(
    ("text", "message"),
    [("name\nA\nA", "own ID"), ("id,name\n2.02E+11,A", "lost digits"), ("id,name\n,A", "no student ID"), ("", "")],
)
def test_a_roster_in_doubt_is_refused(text, message, tmp_path):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(UserError, match=message or None):
        read_roster(tmp_path / "r.csv")


def test_a_student_called_max_is_no_row_of_statistics(tmp_path):
    (tmp_path / "r.csv").write_text("id,name\n01,Max\n02,Min\nTotal,2")
    assert read_roster(tmp_path / "r.csv")[0] == [("01", "Max"), ("02", "Min")]


def test_a_sheets_columns_may_come_in_any_order(key, tmp_path):
    answers = right(read_key(key)[0])
    lines = [[*(f"Q{k}" for k in reversed(answers)), "学号"], [*reversed(answers.values()), "007"]]
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, lines)), "utf-8")
    assert outcomes(marked(key, tmp_path))[0] == ("marked", 19)


def test_file_names_are_safe_and_differ():
    students = [Student("", name) for name in ("../a", "A", "con", "?")]
    assert file_stems(students) == ["a", "A_2", "con_3", "_4"]


def test_a_key_of_format_1_marks_without_any_template(tmp_path):
    key = Path(__file__).with_name("homework-format-1.nnkey")
    data = marked(key, tmp_path, key.with_suffix(".csv"))
    assert outcomes(data) == [("marked", 19), ("marked", 18)]
    (tmp_path / "new.nnkey").write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="newer nnviz"):
        read_key(tmp_path / "new.nnkey")


@pytest.mark.slow
@pytest.mark.parametrize("kind", bundled())
def test_a_stored_key_marks_as_the_drawn_one_does(kind, tmp_path):
    drawn = assigned(STUDENTS[:2], draw_class([bundled()[kind]], 1, 2, SECRET, "duda")[0], SECRET)
    write_key(drawn, SECRET, tmp_path / "k.nnkey")
    for before, after in zip(drawn, read_key(tmp_path / "k.nnkey"), strict=True):
        assert {answer.verdict for answer in marked_answers(after, right(before))} == {"right"}
        given = {place: blank.entry.value + 0.3 for place, blank in enumerate(before.keys[0].blanks)}
        for place in given:
            old, new = (each.keys[0].followed_through(place, given).value for each in (before, after))
            assert new == pytest.approx(old, nan_ok=True)
            assert before.keys[0].formula(place).mistakes == after.keys[0].formula(place).mistakes
        assert open_paper(hand_in(tmp_path, "a.xlsx", after)).answers == right(before)
