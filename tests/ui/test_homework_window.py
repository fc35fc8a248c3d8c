import shutil
from pathlib import Path

import pytest

from nnviz.cli import main
from nnviz.core.text import in_language
from nnviz.course.homework.answer_book import answer_book, open_paper
from nnviz.course.homework.key import read_key
from nnviz.course.homework.results import mark_files
from nnviz.course.homework.setting import HomeworkFiles
from nnviz.course.misses import PREFERENCE, Misses
from nnviz.course.practice import today
from nnviz.course.templates import templates_named
from nnviz.engine.experiment import Experiment
from nnviz.ui.dialogs.answering import AnswerDialog
from nnviz.ui.dialogs.marking import MarkingDialog
from nnviz.ui.dialogs.worksheet import WorksheetDialog
from nnviz.ui.export.homework import save_homework
from nnviz.ui.features.documents import Documents
from nnviz.ui.features.quiz import QuizMode


@pytest.fixture
def roster(tmp_path):
    (tmp_path / "r.csv").write_text("学号,姓名\n01,甲\n02,乙", "utf-8")
    return tmp_path / "r.csv"


def test_homework_is_set_answered_and_marked_in_the_window(start, answers, roster, tmp_path):
    app = start(Experiment("hebb"))
    app.exports.save_worksheet()
    answers += [roster, tmp_path / "hw.pdf"]
    setting = app.dialog(WorksheetDialog)
    setting.open_roster()
    setting.save()
    app.settle()
    assert sorted(path.name for path in (tmp_path / "hw").iterdir()) == [
        "01_甲.pdf",
        "01_甲.xlsx",
        "02_乙.pdf",
        "02_乙.xlsx",
    ]

    book, key = tmp_path / "hw" / "01_甲.xlsx", tmp_path / "hw-key.nnkey"
    app.app.feature(Documents).open_path(book)
    app.settle()
    answering = app.dialog(AnswerDialog)
    for field, blank in zip(answering.fields, read_key(key)[0].keys[0].blanks, strict=True):
        field.setText(f"{blank.entry.value:.4f}")
        assert answering.save()
    assert open_paper(book).answers == answering.answers

    app.app.feature(Documents).open_path(key)
    app.settle()
    marking = app.dialog(MarkingDialog)
    marking.answers = sorted(book.parent.glob("*.xlsx"))
    answers.append(tmp_path / "marks.xlsx")
    marking.mark()
    app.settle()
    table = marking.tabs.widget(0)
    assert [table.item(row, 4).text() for row in (0, 1)] == ["100", ""]


def test_homework_never_replaces_a_key_or_hands_one_out(qapp, roster, tmp_path):
    def run(name, *more):
        return main(["worksheet", "hebb", "--roster", str(roster), "--out", str(tmp_path / name), *map(str, more)])

    assert run("a") == run("b.pdf") == 0
    first, second = (read_key(tmp_path / f"{name}-key.nnkey")[0].paper for name in "ab")
    assert first.code != second.code
    assert run("a") == run("c", "--seed", 1) == run("c", "--key", tmp_path / "c" / "k.nnkey") == 2
    assert read_key(tmp_path / "a-key.nnkey")[0].paper.code == first.code


def test_practice_remembers_a_miss_in_the_quiz(start):
    app = start(Experiment("perceptron"))
    quiz = app.app.feature(QuizMode)
    quiz.toggle()
    for _ in range(4):
        app.settle()
        if quiz.quiz.question:
            break
        app.app.session.step(1)
    letter = quiz.quiz.question.formula.result.symbol.base
    app.window.quiz.answered.emit("12345")
    assert Misses(app.app.session.preferences.value(PREFERENCE, "")).due(today()) == {"perceptron": [letter]}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_handed_out_pdfs_do_not_change_the_marks(qapp, roster, tmp_path, language):
    with in_language(language):
        save_homework(templates_named("hebb"), 1, "zhou", roster, places := HomeworkFiles.named(tmp_path / "hw"))
    first = read_key(places.key)[0]
    for book in places.folder.glob("*.xlsx"):
        book.unlink()
    answers = {number: f"{blank.entry.value:.4f}" for number, blank in enumerate(first.keys[0].blanks, 1)}
    (book := places.folder / "renamed.xlsx").write_bytes(answer_book(first.paper, answers))

    def outcome(*paths):
        marks = mark_files(places.key, paths, tmp_path / "marks.xlsx")
        return [result.status for result in marks.results], [issue.kind for issue in marks.issues]

    archive = Path(shutil.make_archive(tmp_path / "all", "zip", places.folder))
    assert outcome(book) == (["marked", "missing"], ["missing"])
    assert outcome(places.folder, places.papers, places.printed_key) == outcome(book)
    assert outcome(*places.folder.iterdir()) == outcome(archive) == outcome(book)

    written_on = places.folder / "02_乙.pdf"
    written_on.write_bytes(written_on.read_bytes() + b"99 0 obj\n<< /Type /Annot >>\nendobj\n%%EOF\n")
    assert outcome(places.folder) == (["marked", "unreadable"], ["unreadable"])
