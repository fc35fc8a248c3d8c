"""A class's homework on disk: a workbook and a PDF for each student, and the teacher's own files."""

import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nnviz.core.files import writing
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, tr
from nnviz.course.homework.answer_book import answer_book
from nnviz.course.homework.class_sheet import write_class_sheet
from nnviz.course.homework.key import write_key
from nnviz.course.homework.roster import file_stems, read_roster
from nnviz.course.homework.setting import SECRET_BITS, HomeworkFiles, assigned, draw_class
from nnviz.course.templates import Template
from nnviz.ui.export.pages import PRINT, a4
from nnviz.ui.export.worksheet import write_own_key, write_own_papers

_DRAWING_SHARE = 0.3  # of the progress bar


def save_homework(
    templates: Sequence[Template],
    count: int,
    notation: str,
    roster: Path,
    places: HomeworkFiles,
    working: bool = True,
    progress: Progress = lambda _: None,
) -> list[str]:
    """Write the homework, and return what the teacher should be told. A cancelled job writes nothing."""
    places.check([roster])
    (students, notes), secret = read_roster(roster), secrets.randbits(SECRET_BITS)
    problems, shared = draw_class(
        templates, count, len(students), secret, notation, lambda share: progress(_DRAWING_SHARE * share)
    )
    assignments = assigned(students, problems, secret)
    papers = [each.paper for each in assignments]
    with (
        TemporaryDirectory() as drafts,
        a4(places.papers, tr("Worksheet"), PRINT) as everyone,
        a4(places.printed_key, tr("Answer key"), PRINT) as back,
    ):
        for place, (paper, own, stem) in enumerate(zip(papers, problems, file_stems(students), strict=True)):
            progress(_DRAWING_SHARE + (1 - _DRAWING_SHARE) * place / len(papers))
            with writing(stem):
                Path(drafts, f"{stem}.xlsx").write_bytes(answer_book(paper, {}))
            with a4(Path(drafts, f"{stem}.pdf"), tr("Worksheet"), PRINT) as page:
                write_own_papers(page, paper, own, notation)
            write_own_papers(everyone, paper, own, notation)
            write_own_key(back, paper, own, working)
        write_key(assignments, secret, places.key)  # first, since papers without their key could not be marked
        write_class_sheet(papers, places.class_sheet)
        with writing(places.folder):
            places.folder.mkdir(exist_ok=True)
            for file in Path(drafts).iterdir():
                shutil.copyfile(file, places.folder / file.name)
    message = Phrase("The papers of {count} students are in “{folder}”. Keep “{key}” and “{printed}” to yourself.")
    names = {"folder": places.folder.name, "key": places.key.name, "printed": places.printed_key.name}
    return [tr(message, count=len(students), **names), *notes, *shared]
