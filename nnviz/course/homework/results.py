"""Marking from files to files: a workbook of marks, and each student's feedback."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from nnviz.core.files import check_outputs, check_suffix, writing
from nnviz.core.markup import plain
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, tr
from nnviz.course.homework.answer_book import blank_name
from nnviz.course.homework.books import Book, saved_book
from nnviz.course.homework.class_sheet import question_heads
from nnviz.course.homework.collecting import RESULT_SHEET, Collection, Issue, files_among
from nnviz.course.homework.grading import STATUSES, VERDICTS, ClassMarks, Result, check_share, mark_class
from nnviz.course.homework.key import read_key
from nnviz.course.homework.roster import file_stems

_OUTCOMES = [
    Phrase("Student ID"),
    Phrase("Full name"),
    Phrase("Marks earned"),
    Phrase("Out of"),
    Phrase("Percent"),
    Phrase("Status"),
]


def feedback_folder(out: Path) -> Path:
    return out.with_name(f"{out.stem}-feedback")


def _whose(marks: ClassMarks, issue: Issue) -> str:
    return "" if issue.paper is None else str(marks.results[issue.paper].assignment.paper.student)


def outcome_heads() -> list[str]:
    return list(map(tr, _OUTCOMES))


def outcome(marks: ClassMarks, result: Result) -> list[str | float | None]:
    paper, total = result.assignment.paper, marks.total(result)
    percent = None if total is None else round(100 * total / len(paper.blanks), 1)
    return [*paper.student, total, len(paper.blanks), percent, tr(STATUSES[result.status])]


def summary(marks: ClassMarks) -> str:
    message = Phrase("Students marked: {marked} of {count}. Things to check: {matters}.")
    marked = sum(bool(result.answers) for result in marks.results)
    return tr(message, marked=marked, count=len(marks.results), matters=len(marks.issues))


def issue_rows(marks: ClassMarks) -> list[list[str]]:
    return [[_whose(marks, issue), issue.where, issue.what] for issue in marks.issues]


def mistake_rows(marks: ClassMarks) -> list[list[Any]]:
    return [[why, students, ", ".join(f"Q{k}" for k in numbers)] for why, students, numbers in marks.mistakes()]


def _write_marks(book: Book, marks: ClassMarks) -> None:
    heads = question_heads([result.assignment.paper for result in marks.results])
    book.sheet(tr("Marks"), [16, 14, 14, 8, 9, 32, *(len(head) + 2 for head in heads), 40])
    book.header([*outcome_heads(), *heads, tr("File")], 2)
    for result in marks.results:
        credits = [None if answer.verdict == "unclear" else marks.credit(answer) for answer in result.answers]
        book.row([*outcome(marks, result), *credits, *[None] * (len(heads) - len(credits)), result.where])
    book.sheet(tr("To check"), [24, 44, 90])
    book.header([tr("Student"), tr("File"), tr("What to check")])
    for row in issue_rows(marks):
        book.row(row)
    book.sheet(tr("Commonest mistakes"), [70, 10, 40])
    book.header([tr("Mistake"), tr("Students"), tr("Questions")])
    for row in mistake_rows(marks):
        book.row(row)
    book.sheet(tr("Questions"), [26, *[16] * len(VERDICTS)])
    book.header([tr("Questions"), *map(tr, VERDICTS.values())])
    for place, head in enumerate(heads):
        counts = Counter(result.answers[place].verdict for result in marks.results if place < len(result.answers))
        book.row([head, *(counts[verdict] for verdict in VERDICTS)])
    book.hidden_sheet(RESULT_SHEET, ["1"])


def _write_feedback(book: Book, marks: ClassMarks, result: Result) -> None:
    """Write one student's own answers and working. Unmarked work gets no answers, so it can still be done."""
    paper, keys = result.assignment
    book.sheet(tr("Feedback"), [14, 20, 16, 16, 16, 44, 80])
    for head, value in zip(outcome_heads(), outcome(marks, result), strict=True):
        book.row([head, value], "bold", "line" if isinstance(value, str) else "number")
    blanks = [(key, number) for key in keys for number in range(len(key.blanks))]
    if result.answers:
        book.row([])
        heads = (tr("Your answer"), tr("Right answer"), tr("Verdict"), tr("Comment"), tr("The working"))
        book.row(["", tr("To find"), *heads], "bold")
    for place, answer in enumerate(result.answers):
        key, number = blanks[place]
        right = plain(key.blanks[number].entry.shown)
        working = "" if answer.verdict == "right" else ";  ".join(plain(line.whole) for line in key.working(number))
        name, verdict = blank_name(*paper.blanks[place]), tr(VERDICTS[answer.verdict])
        book.row([f"Q{place + 1}", name, answer.typed, right, verdict, answer.comment, working])
    book.hidden_sheet(RESULT_SHEET, ["1"])


def mark_files(
    key: Path,
    answers: Sequence[Path],
    out: Path,
    share: float = 1,
    progress: Progress = lambda _: None,
) -> ClassMarks:
    """Mark the answers, and write the marks to `out` and the feedback to a folder beside it."""
    check_share(share)
    check_suffix(out, ".xlsx")
    check_outputs([out], [key])
    assignments, files = read_key(key), files_among(answers)
    collection, inputs = Collection([each.paper for each in assignments]), list[Path]()
    for place, (path, where) in enumerate(files.items()):
        collection.add_file(path, where, partial(progress, 0.4 * place / len(files)))
        inputs += [] if where in collection.results[-1:] else [path]
    folder = feedback_folder(out)
    check_outputs([out], inputs)
    marks = mark_class(assignments, collection, share, lambda part: progress(0.4 + 0.3 * part))
    with writing(folder):
        folder.mkdir(exist_ok=True)
    paths = [folder / f"{stem}.xlsx" for stem in file_stems([each.paper.student for each in assignments])]
    for path in paths:
        check_outputs([path], [path] if path.resolve() in inputs else [])
    for place, (path, result) in enumerate(zip(paths, marks.results, strict=True)):
        progress(0.7 + 0.3 * place / len(paths))
        with saved_book(path) as book:
            _write_feedback(book, marks, result)
    with saved_book(out) as book:
        _write_marks(book, marks)
    return marks


def as_data(marks: ClassMarks) -> dict[str, Any]:
    students = [
        result.assignment.paper.student._asdict()
        | {"status": result.status, "mark": marks.total(result), "out_of": len(result.assignment.paper.blanks)}
        | {"verdicts": [answer.verdict for answer in result.answers]}
        for result in marks.results
    ]
    issues = [{"kind": m.kind, "student": _whose(marks, m), "file": m.where, "text": m.what} for m in marks.issues]
    mistakes = [{"mistake": why, "students": count, "questions": numbers} for why, count, numbers in marks.mistakes()]
    return {"students": students, "to_check": issues, "mistakes": mistakes}
