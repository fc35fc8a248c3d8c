"""One sheet with a row for each student, as a teacher types it or a survey form gives it."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from unicodedata import normalize

from nnviz.core.errors import UserError
from nnviz.core.text import Phrase, tr
from nnviz.course.homework.answer_book import Submission, blank_name
from nnviz.course.homework.books import saved_book
from nnviz.course.homework.cells import Row, Sheet, cell, folded
from nnviz.course.homework.paper import Paper
from nnviz.course.homework.roster import columns_of, header_of

_FORMS_NUMBER = re.compile(r"^\s*q?\d+\s*[\W_]+(?=\S)")
_QUESTION = re.compile(r"(?<![a-z])(?:q|question|answer|答案|问题|第)\s*(\d{1,4})(?!\d)")
_SKIPPED = ("(空)", "(跳过)")  # what a form writes for no answer


def question_names(papers: Sequence[Paper]) -> list[str]:
    """Return what each question asks for, or nothing where the papers differ."""
    lists = [[blank_name(*blank) for blank in paper.blanks] for paper in papers]
    asked = (set(names) - {None} for names in zip_longest(*lists))
    return [names.pop() if len(names) == 1 else "" for names in asked]


def question_heads(papers: Sequence[Paper]) -> list[str]:
    return [f"Q{number} {name}".strip() for number, name in enumerate(question_names(papers), 1)]


def write_class_sheet(papers: Sequence[Paper], path: Path) -> None:
    heads = question_heads(papers)
    with saved_book(path) as book:
        book.sheet(tr("Answers"), [16, 14, *(len(head) + 4 for head in heads)])
        book.header([tr("Student ID"), tr("Full name"), *heads], 2)
        for paper in papers:
            book.row([*paper.student, *[None] * len(paper.blanks)], "line", "line", "answer")


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name))


def _question_columns(header: Row, who: list[int], names: list[str]) -> dict[int, int]:
    """Return each question's column: by Q1, Q2…, or else by a bare number or the quantity's name."""
    labels = [normalize("NFKC", label).casefold().strip() for label in header.shown]
    if _FORMS_NUMBER.match(labels[who[0]]):  # the form has numbered its own items, from the ID on
        labels = [_FORMS_NUMBER.sub("", label, count=1) for label in labels]
    bare = list(map(_bare, names))
    numbered = [(int(found[-1]), k) for k, label in enumerate(labels) if (found := _QUESTION.findall(label))]
    named = [(bare.index(name) + 1, k) for k, name in enumerate(map(_bare, labels)) if name and bare.count(name) == 1]
    counted = [(int(label), k) for k, label in enumerate(labels) if label.isdecimal() and len(label) < 5]
    pairs = max(numbered, named, counted, key=len)
    if not pairs or len(dict(pairs)) < len(pairs) or not all(1 <= number <= len(names) for number, _ in pairs):
        message = Phrase("Its columns do not match the questions. Head them Q1 to Q{count}, each once.")
        raise UserError(tr(message, count=len(names)))
    return dict(pairs)


def submissions_in(sheet: Sheet, where: str, names: list[str]) -> Iterator[Submission]:
    """Yield a submission for each row that has an answer."""
    if not (header := header_of(sheet.rows)):
        raise UserError(tr("It is neither a student's workbook nor a sheet with a column of student IDs or names."))
    who = columns_of(header)[0]
    columns = _question_columns(header, [place for place in (who.id, *who.name) if place is not None], names)
    for row in sheet.rows:
        answers = {number: cell(row.values, place) for number, place in columns.items()}
        answers = {number: "" if folded(text) in _SKIPPED else text for number, text in answers.items()}
        if row.line > header.line and row.shown != header.shown and any(answers.values()):
            place = tr("{file}, line {line}", file=where, line=row.line)
            # More cells than the header has: a comma within an answer has moved those after it.
            moved = not sheet.name and "".join(row.values[len(header.values) :]).strip()
            yield Submission(place, who.student(row), "", {} if moved else answers)
