"""Sets a class its homework, from a secret that nothing handed out holds."""

import hmac
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from nnviz.core.errors import UserError
from nnviz.core.files import check_outputs, check_suffix, opening
from nnviz.core.limits import Limit
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, language, tr
from nnviz.course.answers import AnswerKey
from nnviz.course.homework.key import SUFFIX, Assignment
from nnviz.course.homework.paper import Paper, Statement, Student
from nnviz.course.problems import Problem
from nnviz.course.templates import Template
from nnviz.course.worksheets import check_count, drawn

CLASS_PROBLEMS = Limit(5_000, Phrase("problems for a class"))
SECRET_BITS = 128


class HomeworkFiles(NamedTuple):
    """Where homework is written. Only the folder and the papers are for the students."""

    folder: Path
    papers: Path
    key: Path
    printed_key: Path
    class_sheet: Path

    @classmethod
    def named(cls, out: Path, key: Path | None = None) -> "HomeworkFiles":
        folder = out.resolve().with_suffix("") if out.suffix.lower() == ".pdf" else out.resolve()
        check_suffix(key, SUFFIX, ".pdf")
        key = key or Path(f"{folder}-key{SUFFIX}")
        sheet = Path(f"{folder}-class.xlsx")
        return cls(folder, Path(f"{folder}.pdf"), key.with_suffix(SUFFIX), key.with_suffix(".pdf"), sheet)

    def check(self, inputs: Sequence[str | Path]) -> None:
        """Refuse to replace earlier homework, which could then never be marked, or to hand out its key."""
        if self.folder in self.key.resolve().parents:
            raise UserError(tr("The key must not be in the folder that is handed out."))
        check_outputs(self[1:], inputs)
        with opening(self.folder):
            in_use = self.folder.is_file() or (self.folder.is_dir() and any(self.folder.iterdir()))
        for path in (self.folder,) * in_use + tuple(path for path in (self.key, self.class_sheet) if path.exists()):
            message = Phrase("“{path}” exists already, and may belong to homework that is out. Choose another name.")
            raise UserError(tr(message, path=str(path)))


def _code(secret: int, place: int) -> str:
    digits = hmac.digest(str(secret).encode(), str(place).encode(), "sha256").hex().upper()
    return f"P-{digits[:5]}-{digits[5:10]}"


def draw_class(
    templates: Sequence[Template],
    count: int,
    students: int,
    secret: int,
    notation: str,
    progress: Progress = lambda _: None,
) -> tuple[list[list[Problem]], list[str]]:
    """Return each student's problems, and a note for each kind that has too few to go round."""
    check_count(count)
    CLASS_PROBLEMS.check(count * students)
    kinds, pools, notes = list(islice(cycle(templates), count)), dict[Template, list[Problem]](), []

    def pause() -> None:
        progress(sum(map(len, pools.values())) / (count * students))

    for kind in dict.fromkeys(kinds):
        pool, wanted = pools.setdefault(kind, []), kinds.count(kind) * students
        for problem in islice(drawn(kind, secret, notation, pause, kinds.count(kind)), wanted):
            pool.append(problem)
        if len(pool) < wanted:
            message = Phrase("“{name}” gave only {count} different problems, so some students have the same one.")
            notes.append(tr(message, name=kind.name, count=len(pool)))
    turns = {kind: cycle(pool) for kind, pool in pools.items()}
    return [[next(turns[kind]) for kind in kinds] for _ in range(students)], notes


def assigned(students: Sequence[Student], problems: Sequence[Sequence[Problem]], secret: int) -> list[Assignment]:
    return [
        Assignment(
            Paper(student, _code(secret, place), language(), list(map(Statement.of, own))), list(map(AnswerKey.of, own))
        )
        for place, (student, own) in enumerate(zip(students, problems, strict=True))
    ]
