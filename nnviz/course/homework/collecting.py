"""Finds the submissions in files, folders and zip archives, and says whose each one is."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from nnviz.core.errors import UserError
from nnviz.core.files import opening
from nnviz.core.limits import Limit
from nnviz.core.text import Phrase, spellings, tr
from nnviz.course.homework.answer_book import Submission, submission_in
from nnviz.course.homework.cells import FILE_BYTES, folded, read_sheets
from nnviz.course.homework.class_sheet import question_names, submissions_in
from nnviz.course.homework.key import SUFFIX
from nnviz.course.homework.paper import Paper
from nnviz.data.reading.decoding import file_bytes
from nnviz.data.reading.grid import excerpt

FILES = Limit(5_000, Phrase("files of answers"))
ARCHIVE_BYTES = Limit(500_000_000, Phrase("bytes in an archive of answers"))
RESULT_SHEET = "nnviz-marks"  # marks a workbook that marking wrote, so that it is never read as answers
_DEEPEST = 3  # archives within archives
_LITTER = re.compile(r"(^|/)(__MACOSX/|(~\$|\.~|\._|\.nnviz-)[^/]*$|(\.DS_Store|Thumbs\.db|desktop\.ini)$)", re.I)
_UTF8_NAME = 0x800
_PDF_TITLES = (Phrase("Worksheet"), Phrase("Answer key"))


class Issue(NamedTuple):
    """Something for the teacher to look at."""

    kind: Literal["unreadable", "missing", "doubled", "unknown", "empty", "answer", "name"]
    paper: int | None  # the student's place in the key
    where: str
    what: str


def files_among(paths: Sequence[Path]) -> dict[Path, str]:
    """Return each file once, with the name under which it is reported."""
    found: dict[Path, str] = {}
    for path in paths:
        with opening(path):
            path.stat()
            for file in path.rglob("*") if path.is_dir() else [path]:
                name = file.relative_to(path.parent).as_posix()
                if file.is_file() and not _LITTER.search(name) and file.suffix != SUFFIX:
                    if path.is_dir() and file.suffix == ".pdf" and file.with_suffix(".xlsx").exists():
                        continue  # the question paper, which came back with its answers
                    found.setdefault(file.resolve(), name.encode(errors="replace").decode())
                    FILES.check(len(found))
    return dict(sorted(found.items()))


def _member_name(member: zipfile.ZipInfo) -> str:
    """Return a name in an archive. Windows writes Chinese ones in GBK, and does not say so."""
    if member.flag_bits & _UTF8_NAME:
        return member.filename
    raw = member.filename.encode("cp437", "replace")
    return utf8 if "\ufffd" not in (utf8 := raw.decode(errors="replace")) else raw.decode("gb18030", "replace")


def _is_archive(raw: bytes) -> bool:
    if not (raw.startswith(b"PK") and zipfile.is_zipfile(BytesIO(raw))):
        return False
    return not {"[Content_Types].xml", "mimetype"} & set(zipfile.ZipFile(BytesIO(raw)).namelist())


def _is_own_pdf(raw: bytes) -> bool:
    """Return whether this is a paper or a key just as nnviz printed it. One that was written on may hold answers."""

    def has(field: bytes, text: str) -> bool:
        return b"\n/%s (\xfe\xff%s" % (field, text.encode("utf-16-be")) in raw[:1000]

    # An editor either appends its changes, with a second end mark, or writes the file again in its own way.
    unchanged = has(b"Creator", "nnviz") and has(b"Producer", "Qt") and raw.count(b"%%EOF") == 1
    return unchanged and any(has(b"Title", text) for title in _PDF_TITLES for text in spellings(title))


class Collection:
    """What was handed in for these papers."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self.submissions: list[list[Submission]] = [[] for _ in papers]
        self.issues: list[Issue] = []
        self.results: list[str] = []  # files that an earlier marking wrote
        self._names = question_names(papers)
        self._codes = {folded(paper.code): place for place, paper in enumerate(papers)}
        self._students = [(folded(paper.student.id), folded(paper.student.name)) for paper in papers]
        self._unpacked = self._members = 0

    def add_file(self, path: Path, where: str, pause: Callable[[], object]) -> None:
        """Read a file, or all that an archive holds. `pause` is called before each, and may cancel."""
        self._add(lambda: file_bytes(path, ARCHIVE_BYTES), where, pause, 0)

    def _add(self, read: Callable[[], bytes], where: str, pause: Callable[[], object], depth: int) -> None:
        pause()
        members: list[tuple[Callable[[], bytes], str]] = []
        try:
            raw = read()
            if depth < _DEEPEST and _is_archive(raw):
                members = list(self._members_of(raw, where))
            elif not _is_own_pdf(raw):
                self._add_table(raw, where)
        except UserError as error:
            self.issues.append(Issue("unreadable", self._named_in(where), where, str(error)))
        except Exception:  # damage can surface from any of the decoders, as almost anything
            what = tr("It is damaged, or locked with a password.")
            self.issues.append(Issue("unreadable", self._named_in(where), where, what))
        for member in members:
            self._add(*member, pause, depth + 1)

    def _members_of(self, raw: bytes, where: str) -> Iterator[tuple[Callable[[], bytes], str]]:
        archive = zipfile.ZipFile(BytesIO(raw))
        self._unpacked += sum(member.file_size for member in archive.infolist())
        self._members += len(archive.infolist())
        ARCHIVE_BYTES.check(self._unpacked)
        FILES.check(self._members)
        papers = {name.removesuffix(".xlsx") + ".pdf" for name in archive.namelist() if name.endswith(".xlsx")}
        for member in archive.infolist():
            if not (member.is_dir() or member.filename in papers or _LITTER.search(name := _member_name(member))):
                yield (lambda m=member: archive.open(m).read(m.file_size)), f"{where}/{name}"  # type: ignore[misc]

    def _add_table(self, raw: bytes, where: str) -> None:
        FILE_BYTES.check(len(raw))
        sheets = read_sheets(raw, PurePosixPath(where).name)
        if any(sheet.name == RESULT_SHEET for sheet in sheets):
            self.results.append(where)
            return
        sheets = [sheet for sheet in sheets if sheet.visible and sheet.rows]
        if not sheets:
            raise UserError(tr("It is empty."))
        found = [each for sheet in sheets if (each := submission_in(sheet, where))]
        for sheet in () if found else sheets:
            place = f"{where} [{sheet.name}]" if len(sheets) > 1 else where
            try:
                found += list(submissions_in(sheet, place, self._names))
            except UserError as error:
                self.issues.append(Issue("unreadable", self._named_in(where), place, str(error)))
        for submission in found:
            self._file(submission)

    def _named_in(self, where: str) -> int | None:
        """Return whose ID a file's name holds. That only says whom to ask about it."""
        words = set(re.findall(r"[a-z0-9]+", where.casefold()))
        places = [place for place, (number, _) in enumerate(self._students) if number in words]
        return places[0] if len(places) == 1 else None

    def _with_id(self, number: str) -> list[int]:
        """Return who has this ID, or would have it without the zeros that a spreadsheet drops."""
        ids = [each for each, _ in self._students]
        if number in ids:
            return [ids.index(number)]
        return [place for place, each in enumerate(ids) if each and each.lstrip("0") == number.lstrip("0")]

    def _file(self, submission: Submission) -> None:
        """Put a submission with its student's, unless there is doubt about whose it is."""
        number, name = map(folded, submission.student)
        by_id = self._with_id(number) if number else []
        by_name = [place for place, (_, each) in enumerate(self._students) if name and each == name]
        owners = by_id if number and any(each for each, _ in self._students) else by_name
        if submission.code:
            owners = [self._codes[code]] if (code := folded(submission.code)) in self._codes else []
        owner = owners[0] if len(owners) == 1 else None

        def note(kind: Literal["unknown", "name", "unreadable"], paper: int | None, message: Phrase) -> None:
            what = tr(message, who=excerpt(str(submission.student)))
            self.issues.append(Issue(kind, paper, submission.where, what))

        if owner is None and submission.code:
            note("unknown", None, Phrase("The paper of “{who}” is not in this key. It may be from other homework."))
        elif owner is None:
            note("unknown", None, Phrase("“{who}” is not on the roster, or could be several students."))
        elif any(places and owner not in places for places in (by_id, by_name)):
            note("unknown", None, Phrase("It says “{who}”, but its ID, name and paper are not all one student's."))
        elif not submission.answers:
            note("unreadable", owner, Phrase("Its answers do not line up with the questions."))
        else:
            if (name and not by_name and self._students[owner][1]) or (number and not by_id and submission.code):
                note("name", owner, Phrase("It was marked, but it says “{who}”, which differs from the roster."))
            self.submissions[owner].append(submission)
