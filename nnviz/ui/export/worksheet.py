"""A worksheet as PDF, in black and white: a page for each problem, and then the key."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from itertools import count as counting
from pathlib import Path

from PySide6.QtCore import QRectF

from nnviz.core.errors import UserError
from nnviz.core.files import check_writable
from nnviz.core.markup import Node, Written, row, word
from nnviz.core.notation import NOTATIONS
from nnviz.core.progress import Progress
from nnviz.core.text import tr
from nnviz.course.homework.paper import Paper
from nnviz.course.problems import DECIMALS, Entry, Problem, name_of
from nnviz.course.templates import Template
from nnviz.course.worksheets import Worksheet, draw
from nnviz.ui.export.pages import PRINT, Pages, a4
from nnviz.ui.export.sketch import draw_sketch, sketch_height
from nnviz.ui.kit.theme import metrics
from nnviz.ui.kit.typeset import typeset

_SIZE = 15
_DRAWING_SHARE = 0.65  # of the progress bar


def _grid(page: Pages, entries: Sequence[Entry], columns: int, pitch: float, width: float, blank: bool = False) -> None:
    boxes = [typeset(name_of(entry) if blank else row(name_of(entry), entry.shown), _SIZE) for entry in entries]
    columns = max(min(columns, int(width / (max((box.width for box in boxes), default=0) + 8))), 1)
    for first in range(0, len(boxes), columns):
        baseline = page.reserve(pitch) + pitch - 7
        for place, box in enumerate(boxes[first : first + columns]):
            left = place * width / columns
            box.draw(page.painter, left, baseline)
            if blank:
                page.rule(left + box.width, left + width / columns - 12, baseline + 3)


def _samples(page: Pages, problem: Problem, width: float) -> None:
    samples = {part.working.number: part.sample for part in problem.parts if part.sample}
    if len(samples) < 2:
        for part in problem.parts:
            batch = len(part.working.rows)
            _grid(page, part.sample, len(part.sample) // batch if batch > 1 else 4, 26, width)
        return
    head = [word(tr("Row")), *(entry.symbol.node for entry in next(iter(samples.values())))]
    body = [[Node("mn", str(number)), *(entry.shown for entry in sample)] for number, sample in samples.items()]
    cell = min(width / len(head), 58)
    page.reserve(6, 22 * (len(body) + 1))
    for nodes in (head, *body):
        top = page.reserve(22)
        for place, node in enumerate(nodes):
            box = typeset(node, _SIZE)
            box.draw(page.painter, (place + 0.5) * cell - box.width / 2, top + 15)
        if nodes is head:
            page.rule(0, cell * len(head), top + 22)
    page.reserve(4)


def _heading(number: int, problem: Problem) -> str:
    return tr("Problem {number}", number=number) + f" · {problem.template.title}"


def _name_line(page: Pages) -> None:
    baseline = page.reserve(30) + 18
    for text, left, right in ((tr("Your name"), 0, 0.6), (tr("Date"), 0.65, 1)):
        page.write(text, left * page.width, baseline, 13)
        page.rule(left * page.width + metrics(13).horizontalAdvance(text) + 8, right * page.width, baseline + 2)


def _numbered(entry: Entry, number: int) -> Entry:
    name = row(word(f"Q{number}  "), *name_of(entry).children[:-1])
    return entry._replace(symbol=Written(name), new=False)


def _answers(page: Pages, problem: Problem, blank: bool, numbers: Iterator[int] | None = None) -> None:
    pitch = 32 if blank else 22
    for part in problem.parts:
        if len(problem.parts) > 1 and part.blanks:
            page.reserve(0, 24 + pitch)
            page.text(part.heading, 12, "muted", before=8 if blank else 3)
        entries = [(entry.new, _numbered(entry, next(numbers)) if numbers else entry) for entry in part.blanks]
        for wanted in (False, True):
            _grid(
                page, [entry for new, entry in entries if new == wanted], 3 if numbers else 4, pitch, page.width, blank
            )


def _paper(page: Pages, number: int, problem: Problem, numbers: Iterator[int] | None = None) -> None:
    page.text(_heading(number, problem), 19, bold=True, before=10)
    page.paragraph(problem.question, 13)
    height = sketch_height(problem.sketch) if problem.sketch else 0
    page.reserve(0, height + 40)
    page.text(tr("Given"), 14, bold=True, before=10)
    width, top = page.width * (0.54 if problem.sketch else 1), page.y
    if problem.sketch:
        draw_sketch(page.painter, problem.sketch, QRectF(width + 8, top, page.width - width - 14, height))
    _samples(page, problem, width)
    for entries in problem.givens:
        _grid(page, entries, 4 if problem.sketch else 6, 26, width)
    if page.y >= top:  # on the drawing's page still
        page.y = max(page.y, top + height)
    page.text(tr("To find"), 14, bold=True, before=10)
    advice = tr("Round to {decimals} decimal places where needed, and carry more as you work.", decimals=DECIMALS)
    page.text(advice, 11, "muted")
    _answers(page, problem, True, numbers)


def _working(page: Pages, number: int, problem: Problem) -> None:
    page.text(_heading(number, problem), 16, bold=True, before=18)
    for part in problem.parts:
        if len(problem.parts) > 1:
            page.text(part.heading, 13, bold=True, before=10)
        for phase in part.working.phases:
            page.reserve(0, 70)
            page.text(phase.title, 12, "muted", before=7)
            if not phase.lines:
                page.text(phase.sentence, 12)
            for place, (line, _) in enumerate(phase.lines):
                if sample := part.working.label(phase, place):
                    page.text(sample, 11, "muted")
                page.formula(line)


def _footer(notation: str, *about: str) -> str:
    return " · ".join([*about, tr("Notation: {name}", name=NOTATIONS[notation].title)])


def _key_answers(page: Pages, number: int, problem: Problem, numbers: Iterator[int] | None = None) -> None:
    page.text(_heading(number, problem), 14, bold=True, before=14)
    _answers(page, problem, False, numbers)


def write_own_papers(page: Pages, paper: Paper, problems: Sequence[Problem], notation: str) -> None:
    """Write one student's problems, with their blanks numbered as in the student's workbook."""
    numbers = counting(1)
    for number, problem in enumerate(problems, 1):
        page.new_page()
        page.footer = _footer(notation, tr("Problem {number}", number=number), paper.code)
        page.text(str(paper.student), 14)
        _paper(page, number, problem, numbers)


def write_own_key(page: Pages, paper: Paper, problems: Sequence[Problem], working: bool) -> None:
    """Write one student's key on pages of its own."""
    page.new_page()
    page.footer, numbers = f"{tr('Answer key')} · {paper.code}", counting(1)
    page.text(f"{tr('Answer key')} · {paper.student}", 19, bold=True)
    for number, problem in enumerate(problems, 1):
        _key_answers(page, number, problem, numbers)
    for number, problem in enumerate(problems if working else (), 1):
        _working(page, number, problem)


def _papers(page: Pages, sheet: Worksheet) -> Iterator[None]:
    for number, problem in enumerate(sheet.problems, 1):
        page.new_page()
        page.footer = _footer(sheet.notation, tr("Problem {number}", number=number))
        _name_line(page)
        _paper(page, number, problem)
        yield


def _key(page: Pages, sheet: Worksheet, working: bool) -> Iterator[None]:
    page.new_page()
    page.footer = _footer(sheet.notation, tr("Answer key"), tr("Seed {seed}", seed=sheet.seed))
    page.text(tr("Answer key"), 21, bold=True)
    for number, problem in enumerate(sheet.problems, 1):
        _key_answers(page, number, problem)
        yield
    if working:
        page.new_page()
        page.text(tr("Full working"), 21, bold=True)
        for number, problem in enumerate(sheet.problems, 1):
            _working(page, number, problem)
            yield


def save_worksheet(
    templates: Sequence[Template],
    count: int,
    seed: int,
    notation: str,
    path: Path,
    key: Path | None = None,
    working: bool = True,
    progress: Progress = lambda _: None,
) -> None:
    """Write the problems and then the key, which may have a file of its own. A cancelled job writes neither."""
    if key and key.resolve() == path.resolve():
        raise UserError(tr("The key needs a file of its own, or none."))
    check_writable(str(path), str(key or ""))
    sheet = draw(templates, count, seed, notation, lambda share: progress(_DRAWING_SHARE * share))
    with ExitStack() as files:
        page = files.enter_context(a4(path, tr("Worksheet"), PRINT))
        back = files.enter_context(a4(key, tr("Answer key"), PRINT)) if key else page
        sections = chain(_papers(page, sheet), _key(back, sheet, working))
        for done, _ in enumerate(sections):
            progress(_DRAWING_SHARE + (1 - _DRAWING_SHARE) * done / (count * (2 + working)))
