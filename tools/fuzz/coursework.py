"""Spoilt files of the course: problems, packed lessons, homework, tables of numbers and the record of misses."""

import json
import tomllib
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import tomli_w
from PIL import Image
from scipy.io import savemat

from nnviz.core.hand_problem import Goal
from nnviz.core.presenter import View
from nnviz.course import lesson_packing, lessons, templates
from nnviz.course.checking.table import check_numbers
from nnviz.course.homework.answer_book import answer_book, open_paper
from nnviz.course.homework.key import write_key
from nnviz.course.homework.paper import Student, stored_paper
from nnviz.course.homework.results import mark_files
from nnviz.course.homework.roster import file_stems, read_roster
from nnviz.course.homework.setting import assigned, draw_class
from nnviz.course.misses import Misses
from nnviz.course.practice import MIXED, Practice
from nnviz.course.problem_form import ProblemForm
from nnviz.course.programs.start import MARK, run_named_in
from nnviz.course.programs.writer import write_program
from nnviz.course.solution import worked_solution
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.performer import Performer
from nnviz.session.workspace import Workspace
from tests.data.samples import CLEAN, xlsx, zipped
from tools.fuzz.spoiling import ODD, spoilt_array, spoilt_bytes, spoilt_document
from tools.fuzz.using import exercise, packed, parts_of, written

PROBLEMS = sorted((Path(__file__).parents[2] / "docs" / "examples" / "problems").glob("*.toml"))
JSON_ODD = [*ODD[:-1], None]
CELLS = [
    "",
    " ",
    "x",
    "1e999",
    "nan",
    "1/0",
    "1/3",
    "−0.5",
    "５",
    "50%",
    "=1+1",
    "9" * 400,
    "Q1",
    "学号",
    1e308,
    -1,
    True,
]
LESSON = """format = 2
[[pages]]
text = "![p](p.png) $x^2$"
experiment = { model = "mlp", data.file = "t.csv" }
beats = [{ step = 1 }]
"""
NUMBERS = [
    "step,quantity,values\n1,b,0.5,0.4\n1,w,0.1,-0.2\n1,theta,0.3\n2,w,0.1,-0.2\n",
    "step,w(1,1),w(2,1),theta(1,1)\n1,0.1,0.2,0.3\n2,0.1,0.2,0.3\n",
    "w[0][0] = 0.25\nw[1][0] = -1e-3\n第2步 theta＝0.5\n",
    "\nv =\n\n   1.0e-02 *\n\n  Columns 1 through 2\n    0.1000    0.2000\n    0.3000    0.4000\n",
    "0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9\n" * 3,
]


def perform(page):
    """Open a page's script, and play its first beats."""
    workspace = Workspace(0, page.experiment, View(), page.versus)
    performer = Performer(workspace)
    performer.open(page.script)
    for _ in range(2 if page.script else 0):
        performer.finish()
        workspace.snapshot()
        performer.click(1)


def _spoilt_inside(raw, rng, *words):
    """Spoil one part of an archive, whose checksums would otherwise catch it."""
    parts = parts_of(raw)
    name = rng.choice([name for name in parts if any(word in name for word in words)])
    return zipped(parts | {name: spoilt_bytes(parts[name], rng)})


def _table(rows, rng, folder, stem):
    """Write rows as CSV or xlsx, with a cell or the bytes spoilt."""
    if spoils_cell := rng.random() < 0.6:
        rows = [row if isinstance(row, list) else [row] for row in spoilt_document(rows, rng, CELLS)]
        rows = [[str(cell) if isinstance(cell, list) else cell for cell in row] for row in rows]
    if rng.random() < 0.5:
        raw = xlsx(a=rows)
        return written(folder / f"{stem}.xlsx", raw if spoils_cell else _spoilt_inside(raw, rng, "sheet", "Str"))
    raw = "\n".join(",".join(map(str, row)) for row in rows).encode(rng.choice(["utf-8", "gb18030", "utf-16"]))
    return written(folder / f"{stem}.csv", raw if spoils_cell else spoilt_bytes(raw, rng))


def problem(rng, folder):
    document = tomllib.loads(rng.choice(PROBLEMS).read_text("utf-8"))
    if rng.random() < 0.4:
        goal = {"find": rng.choice(["output", "updates", "passes", "convergence"]), "count": 2}
        document["problem"] = rng.choice([goal, spoilt_document(goal, rng)])
    else:
        document = spoilt_document(document, rng)
    experiment = experiment_file.read(written(folder / "problem.toml", tomli_w.dumps(document).encode()))
    run = Run(experiment)
    if ProblemForm.can_hold(experiment):
        ProblemForm.of(experiment, View()).layout()
    worked_solution(run, View(), experiment.goal or Goal())


@cache
def _packed_lesson():
    with TemporaryDirectory() as name:
        written(Path(name, "t.csv"), CLEAN.encode())
        Image.new("RGB", (4, 4)).save(Path(name, "p.png"))
        lesson = lessons.read(written(Path(name, "mine.toml"), LESSON.encode()))
        lesson_packing.write(lesson, path := Path(name, "mine.nnlesson"))
        return path.read_bytes()


def packed_lesson(rng, folder):
    parts = parts_of(raw := _packed_lesson())
    name = rng.choice([*parts, *(name for name in parts if not name.endswith((".toml", ".png")))])
    if (how := rng.random()) < 0.1:
        raw = spoilt_bytes(raw, rng)
    elif how < 0.25:
        parts[rng.choice(["a/b.toml", "p.png/q.png", "LESSON.toml", "a.py", "a/"])] = parts.pop(name)
        raw = zipped(parts)
    elif name.endswith(".toml"):
        raw = zipped(parts | {name: tomli_w.dumps(spoilt_document(tomllib.loads(parts[name].decode()), rng))})
    else:
        spoilt = (
            _spoilt_inside(parts[name], rng, "") if parts[name].startswith(b"PK") else spoilt_bytes(parts[name], rng)
        )
        raw = zipped(parts | {name: spoilt})
    page = lessons.read(written(folder / "mine.nnlesson", raw)).pages[0]
    exercise(Run(page.experiment))
    perform(page)


def roster(rng, folder):
    rows = [["2024 级名单"], ["序号", "学号", "姓名"], [1, "0012", "张三"], [2, 2024013, "Ann Lee"], ["共 2 人"]]
    students, _ = read_roster(_table(rows, rng, folder, "roster"))
    assert len(set(file_stems(students))) == len(students)


@cache
def _homework(kind):
    """Return two students' assignments, and the text of their key."""
    problems, _ = draw_class(templates.templates_named(kind), 1, 2, 1, "zhou")
    assignments = assigned([Student("001", "甲"), Student("002", "Ann")], problems, 1)
    with TemporaryDirectory() as name:
        write_key(assignments, 1, path := Path(name, "key.nnkey"))
        return assignments, path.read_text("utf-8")


def _any_homework(rng):
    """Return a key's text, a paper, and answers to it that are mostly right."""
    assignments, key = _homework(rng.choice(["bp", "perceptron", "som", "hopfield", "cnn-sizes"]))
    paper, keys = assignments[0]
    right = [f"{blank.entry.value:.4f}" for each in keys for blank in each.blanks]
    return key, paper, {k: rng.choice([text, text, str(rng.choice(CELLS))]) for k, text in enumerate(right, 1)}


def _mark(key, answers, folder):
    mark_files(written(folder / "key.nnkey", key), [answers], folder / "marks.xlsx")


def homework_key(rng, folder):
    key, paper, answers = _any_homework(rng)
    spoilt = json.dumps(spoilt_document(json.loads(key), rng, JSON_ODD)).encode()
    handed_in = written(folder / "001.xlsx", answer_book(paper, answers))
    _mark(spoilt if rng.random() < 0.9 else spoilt_bytes(key.encode(), rng), handed_in, folder)


def answer_workbook(rng, folder):
    key, paper, answers = _any_homework(rng)
    if rng.random() < 0.5:
        raw = _spoilt_inside(answer_book(paper, answers), rng, "sheet", "book", "Str")
    else:  # the hidden copy of the paper
        stored = spoilt_document({"format": 1, **stored_paper(paper)}, rng, JSON_ODD)
        raw = xlsx(**{"Answers": [["Q1", "", "1"]], "nnviz-paper": [["|" + json.dumps(stored)]]})
    path = written(folder / "001.xlsx", raw)
    _mark(key.encode(), path, folder)
    if opened := open_paper(path):
        answer_book(opened.paper, opened.answers)


def class_sheet(rng, folder):
    key, _, answers = _any_homework(rng)
    rows = [["学号", "姓名", *(f"Q{k}" for k in answers)], ["001", "甲", *answers.values()], ["002", "Ann", 1]]
    _mark(key.encode(), _table(rows, rng, folder, "class"), folder)


def archive_of_answers(rng, folder):
    key, paper, answers = _any_homework(rng)
    raw = zipped({"班级/001.xlsx": answer_book(paper, answers), "__MACOSX/._001.xlsx": b"", "002.txt": b"late"})
    at = rng.choice([0, raw.index(b"PK\1\2", len(raw) - 300)])  # or from the list of its files
    raw = raw[:at] + spoilt_bytes(raw[at:], rng)
    _mark(key.encode(), written(folder / "all.zip", rng.choice([raw, zipped({"inner.zip": raw})])), folder)


def program_origin(rng, folder):
    """The comment that names a program's run. The program itself is not run."""
    write_program(Run(Experiment(rng.choice(["perceptron", "mlp"]), {"name": "xor"})), path := folder / "program.py")
    lines = path.read_text("utf-8").splitlines()
    origin = "".join(line.removeprefix(MARK) for line in lines if line.startswith(MARK))
    if rng.random() < 0.7:
        document = json.loads(origin) | rng.choice([{}, {}, {"run": rng.choice(JSON_ODD)}])
        origin = json.dumps(spoilt_document(document, rng, JSON_ODD))
    else:
        origin = spoilt_bytes(origin.encode(), rng).decode(errors="replace")
    exercise(run_named_in(MARK + origin, path))


def table_of_numbers(rng, folder):
    if (how := rng.random()) < 0.6:
        path = written(folder / "n.txt", spoilt_bytes(rng.choice(NUMBERS).encode(), rng))
    elif how < 0.8:
        path = _table([line.split(",") for line in NUMBERS[0].splitlines()], rng, folder, "n")
    else:
        path = written(folder / "n.mat", packed(savemat, {"w": spoilt_array(np.ones((2, 1, 3)), rng)}))
    check_numbers(Run(Experiment("mlp", {"name": "xor"}, {"hidden": [2], "epochs": 2})), path).sentences()


def misses(rng, folder):
    saved = "0 1 bp w\n2 5 perceptron θ\n3 9999999 gone x\n"
    practice = Practice(Misses(spoilt_bytes(saved.encode(), rng).decode(errors="replace")), Random(0))
    assert str(Misses(str(practice.misses))) == str(practice.misses)
    assert practice.next_kind(MIXED) in templates.bundled()


CASES = (
    *(problem, packed_lesson, roster, homework_key, answer_workbook, class_sheet, archive_of_answers),
    *(program_origin, table_of_numbers, misses),
)
