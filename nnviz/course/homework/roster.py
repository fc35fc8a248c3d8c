"""Who is in a class, from a list as a school's office gives it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nnviz.core.errors import UserError
from nnviz.core.limits import Limit
from nnviz.core.text import Phrase, tr
from nnviz.course.homework.cells import FILE_BYTES, Row, cell, folded, read_sheets
from nnviz.course.homework.paper import Student
from nnviz.data.reading.decoding import file_bytes
from nnviz.data.reading.grid import excerpt
from nnviz.data.reading.heading import is_summary

STUDENTS = Limit(1_000, Phrase("students"))
_ASKING = r"(?:q?\d+[\W_]*)?\W*(?:请?(?:输入|填写))?(?:[你您]的|your)?"  # as a form words it
_AFTER = r"(?:是|[(\[【/].*)?\W*"
_ID = re.compile(
    rf"{_ASKING}(?:(?:学生)?(?:学号|學號|学籍号|学工号)|考号|准考证号|学生(?:编号|证号|id)"
    rf"|student[\W_]?(?:id|no|number)|id|sid|idnumber|sisuserid){_AFTER}"
)
_NAME = re.compile(rf"{_ASKING}(?:(?:学生)?姓名|名字|学生|(?:student|full)?[\W_]?name|student){_AFTER}")
_NAME_PART = re.compile(r"姓|名|(?:first|last|given|family|sur)[\W_]?name")
_ROUNDED = re.compile(r"\d[.,]?\d*e\+\d+", re.I)


class Columns(NamedTuple):
    """Where a table says who a row is."""

    id: int | None
    name: list[int]

    def student(self, row: Row) -> Student:
        number = re.sub(r"^['‘’]|^=\"|\"$|(?<=\d)\.0+$", "", cell(row.shown, self.id))
        return Student(number, " ".join(cell(row.shown, place) for place in self.name).strip())


def is_id_label(text: str) -> bool:
    return bool(_ID.fullmatch(folded(text)))


def is_name_label(text: str) -> bool:
    return bool(_NAME.fullmatch(folded(text)))


def columns_of(row: Row) -> list[Columns]:
    """Return the columns that a header names. Two lists may stand side by side."""
    labels = list(map(folded, row.shown))
    ids = [place for place, label in enumerate(labels) if _ID.fullmatch(label)]
    ids = [place for place in ids if labels[place] != "id"] or ids  # a form numbers its replies under "ID"
    names = [place for place, label in enumerate(labels) if _NAME.fullmatch(label)]
    if len(ids) == len(names) > 1 and len({labels[place] for place in ids}) == 1:
        return [Columns(number, [name]) for number, name in zip(ids, names, strict=True)]
    name = names[-1:] or [place for place, label in enumerate(labels) if _NAME_PART.fullmatch(label)]
    return [Columns(ids[0] if ids else None, name)] if ids or name else []


def header_of(rows: list[Row]) -> Row | None:
    """Return the first row that names both an ID and a name, or else the first that names either."""
    found = [(row, columns[0]) for row in rows[:30] if (columns := columns_of(row))]
    return min(found, key=lambda each: each[1].id is None or not each[1].name)[0] if found else None


def _unheaded(rows: list[Row]) -> list[Columns]:
    """Return the columns of a list with no header, if each row is just an ID and a name."""
    for number, name in ((0, 1), (1, 0)):
        if all(re.search(r"\d", cell(row.shown, number)) and not "".join(row.shown[2:]) for row in rows):
            return [Columns(number, [name])]
    return []


def _listed(rows: list[Row], notes: list[str]) -> Iterator[tuple[int, Student]]:
    header = header_of(rows)
    for columns in columns_of(header) if header else _unheaded(rows):
        for row in rows:
            student = columns.student(row)
            if (header and row.line <= header.line) or not any(student) or (header and row.shown == header.shown):
                continue
            is_remark = any(is_summary(text) or re.search(r"[:：]|^#|共.*人", text) for text in student)
            is_heading = is_id_label(student.id) or is_name_label(student.name)
            if re.fullmatch(r"[A-Za-z]*\d[\w-]*", student.id, re.ASCII):  # even if the name is Max or Min
                yield row.line, student
            elif is_remark or is_heading or (not student.name and columns.name and not student.id.isascii()):
                message = Phrase("Line {line} of the roster was not taken for a student: {text}")
                notes.append(tr(message, line=row.line, text=excerpt(str(student))))
            elif columns.id is not None and not student.id:
                raise UserError(tr("Line {line} of the roster has a name but no student ID.", line=row.line))
            else:
                yield row.line, student


def read_roster(path: Path) -> tuple[list[Student], list[str]]:
    """Return the students on all the visible sheets, and a note for each line that was passed over."""
    notes: list[str] = []
    students: dict[str, tuple[int, Student]] = {}
    sheets = [sheet for sheet in read_sheets(file_bytes(path, FILE_BYTES), path.name) if sheet.visible]
    headed = [sheet for sheet in sheets if header_of(sheet.rows)]
    for line, student in (each for sheet in headed or sheets[:1] for each in _listed(sheet.rows, notes)):
        if _ROUNDED.fullmatch(student.id):
            message = Phrase("Line {line} of the roster has the ID {id}, which has lost digits. Save the IDs as text.")
            raise UserError(tr(message, line=line, id=student.id))
        first, same = students.setdefault(folded(student.id or student.name), (line, student))
        if same is not student:
            message = Phrase(
                "Lines {first} and {line} of the roster both have “{who}”. Give each student their own ID."
            )
            raise UserError(tr(message, first=first, line=line, who=excerpt(student.id or student.name)))
        STUDENTS.check(len(students))
    if not students:
        message = Phrase(
            "No students were found in “{name}”. Head its columns “Student ID” and “Name”, or 学号 and 姓名."
        )
        raise UserError(tr(message, name=path.name))
    return [student for _, student in students.values()], notes


def file_stems(students: list[Student]) -> list[str]:
    """Return a different name for each student's file, which Windows allows too."""
    stems: dict[str, str] = {}
    for place, student in enumerate(students, 1):
        stem = re.sub(r'[<>:"/\\|?*\s.~\x00-\x1f]+', "_", str(student))[:60].strip("_")
        while not stem or folded(stem) in stems or re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", stem, re.I):
            stem = f"{stem}_{place}"
        stems[folded(stem)] = stem
    return list(stems.values())
