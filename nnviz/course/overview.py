"""The networks arranged by what they are for. One may serve several tasks."""

from pathlib import Path
from typing import NamedTuple

from nnviz.core.resources import RESOURCES
from nnviz.core.text import Phrase
from nnviz.course.lessons import Lesson, course


class Task(NamedTuple):
    title: Phrase
    question: Phrase
    models: tuple[str, ...]


TASKS = (
    Task(
        Phrase("Classify"),
        Phrase("Which class is this?"),
        (
            "mp-neuron",
            "perceptron",
            "lms",
            "logistic",
            "mlp",
            "rbf",
            "cascade-correlation",
            "svm",
            "lvq",
            "elman",
            "dbn",
            "cnn",
        ),
    ),
    Task(
        Phrase("Fit"),
        Phrase("What number goes with this?"),
        ("lms", "mlp", "rbf", "cascade-correlation", "elman", "dbn"),
    ),
    Task(Phrase("Cluster"), Phrase("Which of these belong together?"), ("competitive", "som", "art")),
    Task(Phrase("Represent"), Phrase("Which features describe this?"), ("oja", "boltzmann", "rbm", "cnn", "word2vec")),
    Task(Phrase("Remember"), Phrase("What does this bring to mind?"), ("hebb", "hopfield", "elman")),
    Task(Phrase("Optimise"), Phrase("Which arrangement is best?"), ("hopfield-tank",)),
)


def picture(model: str, theme: str) -> Path:
    return RESOURCES / "gallery" / f"{model}-{theme}.png"


def lesson_on(model: str) -> Lesson:
    """The one of its name, or else the first that opens with it in the chapter that has most such."""
    lessons = course()
    opening = [lesson for lesson in lessons.values() if lesson.pages[0].experiment.model == model]
    chapters = [lesson.chapter for lesson in opening]
    return lessons.get(model) or max(opening, key=lambda lesson: chapters.count(lesson.chapter))
