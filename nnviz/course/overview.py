"""The networks arranged by what they are for. One may serve several tasks."""

from pathlib import Path
from typing import NamedTuple

from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase
from nnviz.course.lessons import Lesson, course
from nnviz.models.catalogue import CATALOGUE, PURPOSES


class Task(NamedTuple):
    title: Phrase
    question: Phrase
    models: tuple[str, ...]


TASKS = tuple(
    Task(*purpose, tuple(name for name, entry in CATALOGUE.items() if purpose in entry.purposes))
    for purpose in PURPOSES
    if any(purpose in entry.purposes for entry in CATALOGUE.values())
)


def picture(model: str, theme: str) -> Path:
    return RESOURCES / "gallery" / f"{model}-{theme}.png"


def lesson_on(model: str) -> Lesson:
    """Return the lesson of a network's name, or else its first in the chapter that has most of it."""
    lessons = course()
    opening = [lesson for lesson in lessons.values() if lesson.pages[0].experiment.model == model]
    chapters = [lesson.chapter for lesson in opening]
    return lessons.get(model) or max(opening, key=lambda lesson: chapters.count(lesson.chapter))
