"""What a name on the command line, or a file dropped on the window, stands for."""

from pathlib import Path

from nnviz.core.errors import UserError, unknown
from nnviz.core.text import Phrase, tr
from nnviz.course import lessons
from nnviz.course.lesson_archive import is_packed
from nnviz.course.lessons import Lesson
from nnviz.engine import experiment_file, own_networks
from nnviz.engine.data_files import files_of, outside
from nnviz.engine.experiment import Experiment, model_named, model_names
from nnviz.engine.opening import is_experiment, is_run, open_run
from nnviz.engine.record import Record
from nnviz.studies import study_file
from nnviz.studies.study import Study

Source = Lesson | Study | Experiment | Record | Path  # a path is a table


def source_typed(name: str, lesson_first: bool = False) -> Source:
    """Return what a name on the command line stands for. Only there may it be a network's own file."""
    return Experiment(own_networks.adopt(name)) if own_networks.is_program(name) else source_named(name, lesson_first)


def source_named(name: str, lesson_first: bool = False) -> Source:
    """Return what a name stands for. `lesson_first` decides between a lesson and a network of one name."""
    path, word = Path(name), name.lower()
    if own_networks.is_program(path):
        message = Phrase(
            "“{name}” is a program, so it was not run. If it is a network that you trust, put it in “{folder}”."
        )
        raise UserError(tr(message, name=path.name, folder=str(own_networks.folder())))
    model = model_named(name)
    if model and not (lesson_first and word in lessons.course()):
        return Experiment(model)
    if is_run(path):
        return open_run(path)[1]
    if is_packed(path):
        return lessons.read(path)
    if is_experiment(path):
        document = experiment_file.read_toml(path)
        if study_file.is_study(document):
            return study_file.parse(document, path)
        return lessons.parse(document, path) if "pages" in document else experiment_file.parse(document, path.parent)
    if word in lessons.course():
        return lessons.course()[word]
    if word in study_file.bundled():
        return study_file.bundled()[word]
    if path.exists() or path.suffix or len(path.parts) > 1:
        return path
    raise unknown(
        tr("model or lesson"), name, dict.fromkeys([*model_names(), *lessons.course(), *study_file.bundled()])
    )


def files_read(source: Source) -> list[Path]:
    """Return the files and folders that a document names, or that a saved run's rows came from."""
    if isinstance(source, Path):
        return [source]
    if isinstance(source, Lesson):
        found = [path for page in source.pages for path in files_of(page.experiment)]
        found += [Path(page.study) for page in source.pages if is_experiment(page.study)]
    elif isinstance(source, Study):
        found = [path for arm in source.arms for path in files_of(arm.experiment)]
    elif isinstance(source, Record):
        found = [path for run in source.runs for path in files_of(run.experiment)]
    else:
        found = files_of(source)
    return list(dict.fromkeys(found))


def files_outside(source: Source, document: Path) -> list[Path]:
    """Return what `source`, which was read from `document`, would read from outside that document's folder."""
    return outside(files_read(source), (source.document if isinstance(source, Lesson) else document).parent)


def names_an_experiment(name: str) -> bool:
    """Return whether this is a model, or a file that is neither a study nor a lesson."""
    if own_networks.is_program(name):
        return True
    return (name in model_names() or is_experiment(name)) and isinstance(source_named(name), Experiment)


def study_named(name: str) -> Study:
    """Return a bundled study, a study's file, or the study that a lesson offers."""
    word, bundled = name.lower(), study_file.bundled()
    if word in bundled:
        return bundled[word]
    if word not in lessons.course() and not (is_experiment(name) or is_packed(Path(name))):
        raise unknown(tr("study"), name, bundled)
    source = source_named(name, lesson_first=True)
    if isinstance(source, Study):
        return source
    if not isinstance(source, Lesson):
        raise UserError(tr("A study needs an [experiment], or [[arms]] that each name a model."))
    for offered in (page.study for page in source.pages if page.study):
        if is_experiment(offered):
            return study_file.read(offered)
        if offered not in bundled:
            raise unknown(tr("study"), offered, bundled)
        return bundled[offered]
    raise UserError(tr("“{name}” is a lesson, not a study. Open it with: nnviz {name}", name=name))
