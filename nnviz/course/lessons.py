"""Lessons are TOML files: a few short pages, each with an experiment and what to watch and try."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from nnviz.core.diagnosis import FAULTS
from nnviz.core.errors import UserError, unknown
from nnviz.core.files import stamp_of
from nnviz.core.resources import RESOURCES
from nnviz.core.settings import checked
from nnviz.core.text import Phrase, tr
from nnviz.core.words import Words
from nnviz.course import lesson_archive
from nnviz.course.lesson_names import check_names
from nnviz.course.questions import ConceptQuestion
from nnviz.course.rich_text import RichText
from nnviz.data.builtin import builtin
from nnviz.data.source import checked_data
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.opening import is_experiment
from nnviz.session.difference import check_changes, read_changes
from nnviz.session.script import Beat, Cue, Script, check_keys, check_look
from nnviz.studies import study_file

FORMAT = 2  # added scripts, questions, and formulas, lists and pictures in texts
FIRST = "backprop"
CHAPTERS = {
    "neurons": Phrase("Neurons and perceptrons"),
    "backpropagation": Phrase("Backpropagation"),
    "growing": Phrase("Kernels and growing networks"),
    "maps": Phrase("Competition and maps"),
    "memory": Phrase("Memory and energy"),
    "depth": Phrase("Sequences and depth"),
    "exercises": Phrase("The book's exercises"),
    "after": Phrase("After the chapter"),
    "own": Phrase("Your lessons"),
}
_FOLDER = RESOURCES / "lessons"
_PAGE_TEXTS = ("title", "text", "watch", "try", "then")
_PAGE_VALUES = {
    "experiment": dict,
    "versus": dict,
    "panel": str,
    "stage": str,
    "chart": str,
    "formulas": bool,
    "wide": bool,
    "start": str | dict | list,
    "beats": list,
    "speed": str,
    "claims": list,
    "questions": list,
    "look": dict,
    "reveals": list,
    "study": str,
}


@dataclass(frozen=True)
class Page:
    title: Words
    text: RichText
    watch: RichText
    attempt: RichText
    then: RichText  # what happened; shown on request, after the learner has tried
    questions: tuple[ConceptQuestion, ...]
    experiment: Experiment  # the same object as the page before's, where the run carries on
    versus: Mapping[str, Any]  # the changes of a second run, side by side with it
    panel: str
    stage: str  # the panel at the centre, or "network"; the network's own choice if empty
    chart: str  # a metric, whose chart is shown
    formulas: bool  # False folds them away, until a step or a click asks for them
    wide: bool  # while they are folded, the state panels and the curves are put aside too
    speed: str  # "slow", "medium" or "fast"
    claims: tuple[Mapping[str, Any], ...]
    look: Mapping[str, Any]  # sets the choices on the figures
    reveals: tuple[str, ...]  # faults that the page is about, and that are not announced before `then` is read
    study: str  # one to offer: a bundled name, or a file
    script: Script | None  # what Page Down plays
    warning: str = ""  # a misspelt name, which does not keep the lesson from opening

    @property
    def pictures(self) -> list[Path]:
        asked = (text for question in self.questions for text in question.texts)
        return [path for text in (self.text, self.watch, self.attempt, self.then, *asked) for path in text.pictures]


@dataclass(frozen=True)
class Lesson:
    name: str
    key: str  # that progress is kept under: a bundled lesson's name, or the file's path
    title: Words
    chapter: str
    order: float
    pages: tuple[Page, ...]
    document: Path  # the TOML file; that of a packed lesson lies where it was unpacked
    stamps: tuple[object, ...] = ()  # of its file and pictures, when they were read

    def stamps_now(self) -> tuple[object, ...]:
        """Return the stamps of its files as they are now, which differ once one has been edited."""
        return tuple(map(stamp_of, (Path(self.key), *(path for page in self.pages for path in page.pictures))))

    @property
    def warnings(self) -> list[str]:
        return [page.warning for page in self.pages if page.warning]


def _beat(number: int, given: Any) -> Beat:
    try:
        return Beat.read(given)
    except UserError as error:
        raise UserError(tr("Beat {number}: {message}", number=number, message=str(error))) from None


def _script(page: Mapping[str, Any], experiment: Experiment, versus: Mapping[str, Any], earlier: list[Page]) -> Script:
    """Return the page's script, which ends by showing what happened unless a beat has done so."""
    beats = [_beat(number, given) for number, given in enumerate(page.get("beats", ()), 1)]
    given = page.get("start") or {}
    *leading, start = map(Beat.read, given if isinstance(given, list) else [given])
    if page.get("then") and not any(beat.reveal for beat in (start, *beats)):
        beats.append(Beat(reveal=True))
    panel = ""
    before: tuple[Beat, ...] = ()
    for each in earlier:
        panel = each.panel or panel
        if script := each.script:
            panel = Cue(script, len(script.beats), finished=True).shown("panel")
            before = script.up_to(len(script.beats)) if each.experiment is experiment else ()
    opening = replace(
        start,
        panel=start.panel or page.get("panel", panel),
        stage=start.stage or page.get("stage", ""),
        chart=start.chart or page.get("chart", ""),
        look={**page.get("look", {}), **start.look},
    )
    return Script(experiment, (*before, *leading), opening, tuple(beats), versus)


def _question(number: int, given: Any, folder: Path | None) -> ConceptQuestion:
    try:
        return ConceptQuestion.read(given, folder)
    except UserError as error:
        raise UserError(tr("Question {number}: {message}", number=number, message=str(error))) from None


def _page(page: Mapping[str, Any], path: Path, earlier: list[Page], version: int, former: list[Experiment]) -> Page:
    check_keys(page, _PAGE_TEXTS, _PAGE_VALUES)
    if (speed := page.get("speed", "").lower()) not in ("", "slow", "medium", "fast"):
        raise unknown(tr("speed"), page["speed"], ("slow", "medium", "fast"))
    for fault in page.get("reveals", ()):
        if str(fault) not in FAULTS:
            raise unknown(tr("fault"), fault, FAULTS)
    look, study = page.get("look", {}), page.get("study", "")
    check_look(look)
    own = "experiment" in page
    experiment = experiment_file.parse(page["experiment"], path.parent) if own else earlier[-1].experiment
    versus = read_changes(page.get("versus", {})) if own or "versus" in page else earlier[-1].versus
    if own and experiment in former and not versus:
        experiment = former.pop(former.index(experiment))
    if "versus" in page:
        experiment = replace(experiment)  # a run of its own, which does not carry on the last page's
    folder = path.parent if version > 1 else None
    text, watch, attempt, then = (RichText.of_lesson(key, page.get(key, ""), folder) for key in _PAGE_TEXTS[1:])
    made = Page(
        Words.read("title", page.get("title", "")),
        text,
        watch,
        attempt,
        then,
        tuple(_question(number, given, folder) for number, given in enumerate(page.get("questions", ()), 1)),
        experiment,
        versus=versus,
        panel=page.get("panel", ""),
        stage=page.get("stage", ""),
        chart=page.get("chart", ""),
        formulas=page.get("formulas", not (versus or page.get("wide"))),
        wide=page.get("wide", False),
        speed=speed,
        claims=tuple(page.get("claims", ())),
        look=look,
        reveals=tuple(page.get("reveals", ())),
        study=str(path.parent.absolute() / study) if study.lower().endswith(".toml") else study.lower(),
        script=_script(page, experiment, versus, earlier) if "beats" in page or "start" in page else None,
    )
    for beat in (made.script.opening, *made.script.beats) if made.script else ():
        if (number := max(beat.ask, beat.answer)) > len(made.questions):
            raise UserError(tr("A beat names question {number}, which the page does not have.", number=number))
    if path.parent == _FOLDER:  # the bundled ones have tests, and checking them would import every network
        return made
    checked(experiment.kind.settings, experiment.settings)
    if versus:
        check_changes(experiment, versus)
    try:
        _check_page_names(made)
    except UserError as error:
        return replace(made, warning=_on_page(len(earlier) + 1, error))
    return made


def _on_page(number: int, error: UserError) -> str:
    return tr("Page {number}: {message}", number=number, message=str(error))


def _check_page_names(page: Page) -> None:
    experiment = page.experiment
    for picture in page.pictures:
        if not os.path.isfile(picture):  # noqa: PTH113 (a name that is too long is only missing)
            raise UserError(tr("The picture “{name}” is missing.", name=picture.name))
    if name := checked_data(experiment.data).get("name"):
        builtin(name)
    if page.study and not is_experiment(page.study) and page.study not in (*study_file.bundled(), *course()):
        raise unknown(tr("study"), page.study, study_file.bundled())
    usual = {name for lesson in course().values() for each in lesson.pages for name in (each.panel, each.chart)}
    shown = [Beat(page.panel, page.stage, page.chart, look=page.look)]
    if page.script:
        shown += [page.script.opening, *page.script.beats]
    for beat in shown:
        checked(experiment.kind.settings, experiment.with_settings(beat.set).settings)
        check_names(experiment, beat.panel or "", beat.chart or "", beat.look, usual)
        if beat.stage not in ("network", "curves"):
            check_names(experiment, beat.stage or "", "", {}, usual)


def parse(document: Mapping[str, Any], path: Path, former: Lesson | None = None) -> Lesson:
    """Return a lesson. An experiment that is as in its `former` reading stays the same object, and so keeps its run."""
    alone = [page.experiment for page in former.pages if not page.versus] if former else []
    kept = list({id(experiment): experiment for experiment in alone}.values())
    version = document.get("format", 1)  # the first format could leave its number out
    experiment_file.check_format(version, FORMAT)
    check_keys(document, ("format", "title"), {"chapter": str, "order": int | float, "pages": list})
    given = document.get("pages", [])
    if not given or not all(isinstance(page, dict) for page in given) or "experiment" not in given[0]:
        raise UserError(tr("A lesson needs [[pages]], and its first page needs a [pages.experiment]."))
    chapter = document.get("chapter", "own").lower()
    if chapter not in CHAPTERS:
        raise unknown(tr("chapter"), chapter, CHAPTERS)
    pages: list[Page] = []
    for number, page in enumerate(given, 1):
        try:
            pages.append(_page(page, path, pages, version, kept))
        except UserError as error:
            raise UserError(_on_page(number, error)) from None
    title = Words.read("title", document.get("title", path.stem))
    key = path.stem if path.parent == _FOLDER else str(path.resolve())
    lesson = Lesson(path.stem, key, title, chapter, document.get("order", 0), tuple(pages), path)
    return lesson if path.parent == _FOLDER else replace(lesson, stamps=lesson.stamps_now())


def read(path: str | PathLike[str], former: Lesson | None = None) -> Lesson:
    """Return the lesson in a TOML file, or in a packed one."""
    path = Path(path)
    if not lesson_archive.is_packed(path):
        return parse(experiment_file.read_toml(path), path, former)
    document = lesson_archive.unpacked(path)
    lesson = parse({"title": path.stem} | experiment_file.read_toml(document), document, former)
    lesson = replace(lesson, name=path.stem, key=str(path.resolve()))
    return replace(lesson, stamps=lesson.stamps_now())


class _Course(Mapping[str, Lesson]):
    """Reads a lesson when it is first wanted, so that the window can start on one without reading all."""

    def __init__(self) -> None:
        self._files = {path.stem: path for path in _FOLDER.glob("*.toml")}
        self._read: dict[str, Lesson] = {}

    def __getitem__(self, name: str) -> Lesson:
        return self._read.get(name) or self._read.setdefault(name, read(self._files[name]))

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __len__(self) -> int:
        return len(self._files)

    def __iter__(self) -> Iterator[str]:
        def place(name: str) -> tuple[int, float, str]:
            return list(CHAPTERS).index(self[name].chapter), self[name].order, name

        return iter(sorted(self._files, key=place))


@cache
def course() -> Mapping[str, Lesson]:
    """Return the bundled lessons, in teaching order."""
    return _Course()
