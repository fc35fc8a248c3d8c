"""A student's workbook: their problems, and a cell for each answer. A hidden sheet repeats the problems for nnviz."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from nnviz.core.errors import UserError
from nnviz.core.files import stamp_of
from nnviz.core.markup import Node, plain
from nnviz.core.text import Phrase, in_language, spellings, tr
from nnviz.course.homework.books import Book
from nnviz.course.homework.cells import FILE_BYTES, Sheet, cell, folded, read_sheets
from nnviz.course.homework.key import damage_reported
from nnviz.course.homework.paper import Paper, Student, as_text, restored_paper, stored_paper
from nnviz.course.homework.roster import Columns, is_id_label, is_name_label
from nnviz.course.problems import DECIMALS
from nnviz.data.reading.decoding import file_bytes
from nnviz.data.reading.workbook import is_workbook
from nnviz.engine.experiment_file import check_format

FORMAT = 1
_HIDDEN, _CHUNK = "nnviz-paper", 8_000
_CODE = Phrase("Paper code")
_DAMAGED = Phrase("The problems in “{name}” are damaged. Answer in a spreadsheet program, or ask for the file again.")


class Submission(NamedTuple):
    where: str  # its file, and its line in a sheet of many students
    student: Student
    code: str
    answers: dict[int, str]  # by question, from 1; one that is absent has no cell


class OpenPaper(NamedTuple):
    path: Path
    paper: Paper
    answers: dict[int, str]


def blank_name(heading: str, name: Node) -> str:
    return plain(name).strip(" =") + f" ({heading})" * bool(heading)


def answer_book(paper: Paper, answers: Mapping[int, str]) -> bytes:
    book, numbers = Book(), count(1)
    with in_language(paper.language):
        book.sheet(tr("Answers"), [20, 26, 20, 20, 20])
        for label, text in zip(
            (tr("Student ID"), tr("Full name"), tr(_CODE)), (*paper.student, paper.code), strict=True
        ):
            book.row([label, text], "bold", "line")
        advice = Phrase(
            "Type your answers into the yellow cells, or open this file in nnviz. Keep {decimals} decimals."
        )
        book.paragraph(tr(advice, decimals=DECIMALS))
        for place, statement in enumerate(paper.statements, 1):
            book.row([])
            book.row([tr("Problem {number}", number=place) + f" · {statement.title}"], "bold")
            book.paragraph("".join(part if isinstance(part, str) else as_text(part) for part in statement.question))
            book.row([tr("Given")], "bold")
            for nodes in filter(None, statement.givens):
                book.row(list(map(plain, nodes)), "line")
            book.row([tr("To find")], "bold")
            for blank in statement.blanks:
                number = next(numbers)
                book.row([f"Q{number}", blank_name(*blank), answers.get(number)], "line", "line", "answer")
    # Without spaces, which a spreadsheet may trim from the ends of a cell.
    text = json.dumps({"format": FORMAT, **stored_paper(paper)}, separators=(",", ":")).replace(" ", "\\u0020")
    book.hidden_sheet(_HIDDEN, (f"|{text[start : start + _CHUNK]}" for start in range(0, len(text), _CHUNK)))
    return book.closed()


def submission_in(sheet: Sheet, where: str) -> Submission | None:
    """Read a sheet by its labels, so that rows and columns may have been added round them."""
    code, number, name, answers = "", "", "", dict[int, str]()
    codes = set(map(folded, spellings(_CODE)))
    for row in sheet.rows:
        first = next((place for place, text in enumerate(row.shown) if text.strip()), 0)
        label, beside = cell(row.shown, first), Columns(first + 1, [first + 1]).student(row)
        if question := re.fullmatch(r"q(\d{1,4})", folded(label)):
            # A decimal comma cuts an answer in two in a CSV file, and some type beside the yellow cell.
            own, further = cell(row.values, first + 2), cell(row.values, first + 3)
            cut = not sheet.name and re.fullmatch(r"-?\d+,\d+", f"{own},{further}")
            answer, earlier = cut[0] if cut else own or further, answers.get(int(question[1]))
            answers[int(question[1])] = f"{earlier} | {answer}" if earlier and answer != earlier else answer
        elif folded(label) in codes or re.fullmatch(r"P(-[0-9A-F]{5}){2}", beside.name):
            code = beside.name
        elif is_id_label(label):
            number = beside.id
        elif is_name_label(label):
            name = beside.name
    is_one_paper = code or (answers and (number or name) and not is_name_label(number) and not is_id_label(name))
    return Submission(where, Student(number, name), code, answers) if is_one_paper else None


def _names_the_hidden_sheet(raw: bytes) -> bool:
    """Look for the sheet's name alone, since every table that is opened passes this way."""
    if not raw.startswith(b"PK"):
        return is_workbook(raw) and any(_HIDDEN.encode(code) in raw for code in ("ascii", "utf-16-le"))
    with suppress(Exception), ZipFile(BytesIO(raw)) as archive:  # the reader of tables reports any damage
        parts = {"xl/workbook.xml", "content.xml"} & set(archive.namelist())
        return any(_HIDDEN.encode() in archive.open(part).read(FILE_BYTES.most) for part in parts)
    return False


def open_paper(path: Path) -> OpenPaper | None:
    """Return the paper in a handed-out workbook, or None for any other file."""
    stamp = stamp_of(path) if path.suffix.lower() in (".xlsx", ".xls", ".ods") else None
    if not stamp or stamp[1] > FILE_BYTES.most or not _names_the_hidden_sheet(raw := file_bytes(path, FILE_BYTES)):
        return None
    sheets = read_sheets(raw, path.name)
    hidden = next((sheet for sheet in sheets if sheet.name == _HIDDEN), None)
    if hidden is None:
        return None
    with damage_reported(_DAMAGED, path.name):
        stored = json.loads("".join("".join(row.values)[1:] for row in hidden.rows))
        check_format(stored["format"], FORMAT)
        paper = restored_paper(stored)
    if not (paper.statements and all(each.blanks for each in paper.statements)):
        raise UserError(tr(_DAMAGED, name=path.name))
    found = next(filter(None, (submission_in(sheet, path.name) for sheet in sheets if sheet.visible)), None)
    return OpenPaper(path, paper, found.answers if found else {})
