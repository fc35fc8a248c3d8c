"""The course's lessons and studies, in teaching order."""

from collections.abc import Iterable

from nnviz.core.text import Phrase
from nnviz.course.lessons import CHAPTERS, Lesson
from nnviz.studies import study_file
from nnviz.studies.study import Study

Contents = dict[Phrase, list[Lesson | Study]]
_STUDIES, _EXERCISE = Phrase("More studies"), "exercise-"


def contents(lessons: Iterable[Lesson]) -> Contents:
    """Return lessons and studies by chapter. An exercise stands at its number, whichever it is."""
    chapters: Contents = {title: [] for title in CHAPTERS.values()}
    chapters |= {_STUDIES: [], CHAPTERS["own"]: chapters.pop(CHAPTERS["own"])}
    for lesson in lessons:
        chapters[CHAPTERS[lesson.chapter]].append(lesson)
    for study in study_file.bundled().values():
        chapters[CHAPTERS["exercises"] if study.name.startswith(_EXERCISE) else _STUDIES].append(study)
    chapters[CHAPTERS["exercises"]].sort(key=lambda entry: entry.order)
    return chapters
