"""What a name on the command line, or a file dropped on the window, stands for."""

from pathlib import Path

from nnviz.core.errors import unknown
from nnviz.core.text import tr
from nnviz.course import lessons
from nnviz.course.lessons import Lesson
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment, model_names
from nnviz.engine.opening import is_experiment, is_run, open_run
from nnviz.engine.record import Record

Source = Lesson | Experiment | Record | Path  # a path is a table


def source_named(name: str, lesson_first: bool = False) -> Source:
    """A lesson may share its network's name; `lesson_first` says which is meant."""
    path, word = Path(name), name.lower()
    if word in model_names() and not (lesson_first and word in lessons.course()):
        return Experiment(word)
    if is_run(path):
        return open_run(path)[1]
    if is_experiment(path):
        document = experiment_file.read_toml(path)
        return lessons.parse(document, path) if "pages" in document else experiment_file.parse(document, path.parent)
    if word in lessons.course():
        return lessons.course()[word]
    if path.exists() or path.suffix or len(path.parts) > 1:
        return path
    raise unknown(tr("model or lesson"), name, dict.fromkeys([*model_names(), *lessons.course()]))
