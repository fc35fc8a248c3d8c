"""nnviz from Python. Only `show` and `report` import Qt."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from dataclasses import fields as dataclass_fields
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nnviz import notebook
from nnviz.core.arrays import Array
from nnviz.core.dataset import Dataset
from nnviz.core.errors import UserError, unknown
from nnviz.core.figures import Sheet
from nnviz.core.files import check_outputs, check_suffix
from nnviz.core.model import Model
from nnviz.core.notation import DEFAULT_NOTATION, NOTATIONS
from nnviz.core.page import Page, Size
from nnviz.core.presenter import View
from nnviz.core.text import LANGUAGES, in_language, shown, tr
from nnviz.course.sources import files_read
from nnviz.data.notes import changes_data
from nnviz.data.reading import from_python
from nnviz.data.source import DATA_SETTINGS, checked_data, named_source
from nnviz.engine import experiment_file, export, own_networks
from nnviz.engine.blank_targets import predict_blank_targets
from nnviz.engine.data_files import (
    check_embedding,
    files_of,
    named_by_document,
    outside_note,
    paths_among,
    with_changes,
)
from nnviz.engine.data_rows import encoded_rows, read_rows
from nnviz.engine.experiment import Experiment
from nnviz.engine.labelled_rows import with_targets
from nnviz.engine.opening import is_experiment, open_run
from nnviz.engine.run import Run
from nnviz.engine.summary import DataSummary
from nnviz.evaluation.evaluation import Evaluation
from nnviz.evaluation.importance import Importance
from nnviz.session import pages
from nnviz.studies import table as study_table
from nnviz.studies.pages import study_page
from nnviz.studies.results import Results
from nnviz.studies.study import Study, Sweep

if TYPE_CHECKING:
    from nnviz.studies.cross_validation import CrossValidation

FileName = str | PathLike[str]


@dataclass(frozen=True, repr=False)
class PublicEvaluation(Evaluation):
    """An evaluation that a notebook can show, and whose figures and tables can be saved."""

    inputs: tuple[Path, ...] = ()

    def figure(
        self, name: str, *, title: str | None = None, size: Size | None = None, dpi: int | None = None
    ) -> notebook.Picture:
        """Return one of `figures()` made for a page. `size` is in centimetres."""
        page = _named(tr("panel"), name, pages.evaluation_pages(self))
        return notebook.Picture(page.changed(title, size, dpi), self.inputs)

    def save_table(self, name: str, path: FileName) -> None:
        """Write one of `tables()` as CSV or xlsx."""
        _save_table(_named(tr("table"), name, self.tables()).values(), path, self.inputs)

    def _repr_html_(self) -> str:
        tables = [(table.title, table.sheet()) for table in self.tables().values()]
        return notebook.html(tr("Evaluation"), [], tables, list(pages.evaluation_pages(self).values()))


class PublicResults(Results):
    """A study's results, which a notebook can show, and whose chart and runs can be saved."""

    def figure(self, *, title: str | None = None, size: Size | None = None, dpi: int | None = None) -> notebook.Picture:
        """Return the chart over the table, made for a page. `size` is in centimetres."""
        return notebook.Picture(study_page(self).changed(title, size, dpi), files_read(self.study))

    def save_table(self, path: FileName) -> None:
        """Write a row for each run, as CSV or xlsx."""
        _save_table(self.rows(), path, files_read(self.study))

    def _repr_html_(self) -> str:
        page = study_page(self)
        lines = [self.study.question_text, *page.caption.splitlines()]
        chart = Page(page.figure.chart, size=(16, 9))  # type: ignore[attr-defined]
        return notebook.html(page.title, lines, [("", study_table.summary_sheet(self))], [chart])


class PublicRun:
    """A network and its training so far. `nnviz.train` and `nnviz.load` return one, and its public name is `Run`."""

    def __init__(self, experiment: Experiment | Run) -> None:
        """Start an untrained run of an experiment, such as that of a study's outcome."""
        self._run = experiment if isinstance(experiment, Run) else Run(experiment)
        self._inputs = tuple(files_of(self._run.experiment))
        self._reading = self._run.experiment.data

    def __repr__(self) -> str:
        run = self._run
        facts = {"model": run.experiment.model, "data": shown(run.summary.title), "epochs": run.epochs}
        facts |= {"step": run.step, "stopped": run.stopped and str(run.stopped)}
        words = [f"{key}={value!r}" for key, value in facts.items()]
        words += [f"{key}={value:.4g}" for key, value in run.metrics.items() if key.startswith(("train_", "test_"))]
        return f"<nnviz.Run {' '.join(words)}>"

    def _repr_html_(self) -> str:
        run = self._run
        metrics = Sheet([tr("metric"), tr("value")], [[key, f"{value:.4g}"] for key, value in run.metrics.items()])
        title = f"{tr(run.kind.title)} · {shown(run.summary.title)}"
        return notebook.html(title, [*run.summary.lines(), run.why_stopped], [("", metrics)], pages.summary_pages(run))

    def figure(
        self,
        name: str = "curves",
        *,
        title: str | None = None,
        size: Size | None = None,
        dpi: int | None = None,
        against: str = "epochs",
    ) -> notebook.Picture:
        """Return a figure made for a page, by the name that `nnviz render --panel` takes. `size` is in centimetres."""
        return notebook.Picture(pages.run_page(self._run, name, against).changed(title, size, dpi), self._inputs)

    def save_table(self, name: str, path: FileName, *, against: str = "epochs") -> None:
        """Write "data" (as read), "encoded", "curves" or "weights" as CSV or xlsx."""
        run = self._run
        tables = {
            "data": read_rows(run.experiment.table or run.prepared.table, self._reading),
            "encoded": encoded_rows(run.data),
            "curves": export.curve_rows(pages.curves_along(run, against), against=against),
            "weights": export.weight_rows(run.model.parameters),
        }
        if name == "weights":
            export.check_fits(path, sum(values.size for values in run.model.parameters.values()))
        _save_table(_named(tr("table"), name, tables), path, self._inputs)

    def save_predictions(self, rows: Any, path: FileName, **reading: Any) -> None:
        """Write the rows that `predict` takes, with their answers, as CSV or xlsx."""
        prediction = self._run.prediction(rows, reading)
        _warn(prediction.notes)
        _save_table(export.prediction_rows(prediction, path), path, [*self._inputs, *paths_among([rows])])

    @property
    def metrics(self) -> dict[str, float]:
        """The network's scores as it is now, on all the rows."""
        return self._run.metrics

    @property
    def curves(self) -> dict[str, Array]:
        """Rows of (epoch, value) for each metric."""
        return self._run.curves

    @property
    def parameters(self) -> dict[str, Array]:
        """A copy of the weights, by name."""
        return self._run.parameters

    @property
    def summary(self) -> DataSummary:
        """What is learnt from what: the task, targets, classes, rows and split."""
        return self._run.summary

    @property
    def notes(self) -> list[str]:
        """What was assumed, left out or filled in when the data was read and prepared."""
        return self._run.notes

    @property
    def data(self) -> Dataset:
        """The training and test rows, and the names of the classes."""
        return self._run.data

    @property
    def model(self) -> Model:
        """The network itself."""
        return self._run.model

    def train(self, epochs: int | None = None) -> Self:
        """Train on until a stop rule holds. `epochs` is the total, counting those already done."""
        self._run.train(epochs)
        return self

    def seek(self, step: int) -> None:
        """Go to any step already reached. Training on from there gives the same weights again."""
        self._run.seek(step)

    def predict(self, rows: Any, **reading: Any) -> Array:
        """Return answers for a file, data frame or array, in the user's own labels and units.

        The keywords are the options of reading a file, such as `encoding` and `sheet`.
        """
        return self._run.predict(rows, **reading)

    def evaluate(self, rows: Any = None, **reading: Any) -> PublicEvaluation:
        """Return the scores and plots of the network as it is now.

        They are for all its own rows, or else for a labelled file, data frame or `(X, y)`.
        """
        if rows is None:
            return PublicEvaluation(**_fields_of(self._run.evaluate()), inputs=self._inputs)
        if not self._run.supervised:
            raise UserError(tr("This needs a network that predicts a target."))
        files = paths_among(rows if isinstance(rows, tuple) else [rows])
        if isinstance(rows, tuple) and len(rows) == 2:
            rows = with_targets(self._run.prediction(rows[0], reading).table, rows[1], self._run.prepared)
        found = self._run.prediction(rows, reading)
        _warn(found.notes)
        if found.evaluation is None:
            raise UserError(tr("These rows have no true values of the network's target, so they cannot be scored."))
        return PublicEvaluation(**_fields_of(found.evaluation), inputs=(*self._inputs, *files))

    def importance(self, part: str | None = None, target: str | None = None) -> Importance:
        """Return the permutation importance of each input column, by default on the test rows."""
        return self._run.importance(self._run.evaluate().at(part, target=target).selection)

    def cross_validate(self, folds: int = 5) -> "CrossValidation":
        """Train the same experiment again for each fold of the training rows, and return the folds' scores."""
        from nnviz.studies.cross_validation import cross_validate

        return cross_validate(self._run, folds)

    def predict_blanks(self) -> dict[int, Any]:
        """Return the answer for each row of the table whose target is blank, by its number from 1."""
        prediction = predict_blank_targets(self._run)
        if prediction is None:
            return {}
        numbers = self._run.prepared.unanswered + 1
        return dict(zip(numbers.tolist(), prediction.main(warn=True).tolist(), strict=True))

    def save(self, path: FileName, row_names: bool = False, *, files: FileName | Iterable[FileName] = ()) -> None:
        """Save the run with the columns that it uses, and with its row names if they are asked for.

        A file that only a document named, outside that document's folder, is saved only if it is among `files`.
        """
        named = paths_among([files] if isinstance(files, str | PathLike) else files)
        check_embedding(self._run.experiment, named, lambda _, name: f"run.save(…, files=[{name!r}])")
        self._run.save(path, row_names)


def train(model: FileName, data: Any = None, *, parameters: Any = None, **settings: Any) -> PublicRun:
    """Train a model, a network's own file (.py) or an experiment file, until a stop rule holds.

    `data` is a bundled set's name, a file, a data frame, an array or `(X, y)`. The keywords are the
    model's settings, `seed`, and the options of `[data]` such as `target` and `test_fraction`.
    Each of the run's notes that tells of a change to the data is also given as a warning.
    """
    experiment = _experiment(model, data, parameters=parameters, **settings)
    _warn(_outside_notes([experiment]))
    run = PublicRun(experiment)
    _warn(filter(changes_data, run.notes))
    return run.train()


def study(
    source: FileName,
    data: Any = None,
    *,
    arms: Mapping[str, Mapping[str, Any]] | None = None,
    sweep: Sweep | None = None,
    seeds: int | None = None,
    folds: int | None = None,
    metric: str | None = None,
    **settings: Any,
) -> PublicResults:
    """Run a bundled study or a study's file; or study a model or an experiment file, given as to `train`.

    `arms` gives each label its own keywords, which may include `model` and `data`. `sweep` is `(key, values)`.
    """
    from nnviz.course.sources import names_an_experiment, study_named
    from nnviz.studies.running import run_study

    fields: dict[str, Any] = {"seeds": seeds, "folds": folds, "metric": metric}
    fields = {key: value for key, value in fields.items() if value is not None}
    if names_an_experiment(fspath(source)):
        shared = {"model": source, "data": data, **settings}
        experiments = {name: _experiment(**shared | dict(own)) for name, own in (arms or {fspath(source): {}}).items()}
        chosen = Study.of(experiments, sweep=sweep, **fields)
    else:
        chosen = study_named(fspath(source)).varied(**fields)
        if data is not None or arms or sweep or settings:
            raise UserError(tr("A ready-made study takes only “seeds”, “folds” and “metric”."))
        if is_experiment(source):
            marked = (replace(arm, experiment=named_by_document(arm.experiment, Path(source))) for arm in chosen.arms)
            chosen = replace(chosen, arms=tuple(marked))
    _warn(_outside_notes(arm.experiment for arm in chosen.arms))
    results = run_study(chosen)
    _warn(filter(changes_data, results.notes))
    return PublicResults(**_fields_of(results))


def load(path: FileName) -> PublicRun:
    """Open a saved run, where it was left."""
    run = PublicRun(open_run(path)[0])
    run._reading = {}  # a saved run may name any file, so its table is not read again
    return run


def show(run: PublicRun | None = None) -> None:
    """Open the window on a copy of the run, and return when it is closed."""
    from nnviz.ui.app.launch import launch

    launch(run._run.record() if run else None)


def report(
    subject: PublicRun | Results,
    path: FileName,
    *,
    compare: Mapping[str, PublicRun] | None = None,
    language: str | None = None,
    notation: str = DEFAULT_NOTATION,
    decimals: int = 4,
) -> None:
    """Write the report of a run or of a study's results, for Word (.docx) or as PDF. It needs no display.

    `compare` names other runs, whose curves are set beside this run's. `language` is "en" or "zh".
    """
    from nnviz.course.report import SUFFIXES, run_report, study_report

    check_suffix(path, *SUFFIXES)
    if notation not in NOTATIONS:
        raise unknown(tr("notation"), notation, NOTATIONS)
    if decimals not in range(1, 13):
        raise UserError(tr("“decimals” should be a whole number from 1 to 12."))
    if language not in (None, *LANGUAGES):
        raise unknown(tr("language"), str(language), LANGUAGES)
    view = View(notation, int(decimals))
    with in_language(language):
        if isinstance(subject, Results):
            if compare:
                raise UserError(tr("“compare” is for a run. A study compares its own variants."))
            check_outputs([path], files_read(subject.study))
            document = study_report(subject, view)
        else:
            check_outputs([path], files_read(subject._run.experiment))
            compared = {str(name): run.curves for name, run in (compare or {}).items()}
            if compared:
                compared[tr("this run")] = subject.curves
            document = run_report(subject._run.record(), view, compared)
        notebook.save_document(document, Path(path))


def _experiment(model: FileName, data: Any = None, *, parameters: Any = None, **settings: Any) -> Experiment:
    """Return the experiment that the arguments of `train` describe."""
    if own_networks.is_program(model):
        model = own_networks.adopt(model)
    experiment = experiment_file.read(model) if is_experiment(model) else Experiment(fspath(model))
    own = {setting.key for setting in experiment.kind.settings}
    options = {s.key: settings.pop(s.key) for s in DATA_SETTINGS if s.key in settings and s.key not in own}
    if isinstance(data, str | PathLike):
        options |= named_source(fspath(data))
    elif data is not None:
        inputs, targets = data if isinstance(data, tuple) and len(data) == 2 else (data, None)
        experiment = replace(experiment, data={}, table=from_python(inputs, targets, checked_data(options)))
    if parameters is not None:
        experiment = replace(experiment, parameters=parameters)
    changes = {f"data.{key}": value for key, value in options.items()} | settings
    return with_changes(experiment, changes, Path(model)) if is_experiment(model) else experiment.with_settings(changes)


def _outside_notes(experiments: Iterable[Experiment]) -> list[str]:
    """Return a sentence for each file that a document reads from outside its folder."""
    notes = (outside_note(file.path, file.document) for each in experiments for file in each.outside_files)
    return list(dict.fromkeys(notes))


def _fields_of(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclass_fields(value)}


def _named(what: str, name: str, choices: Mapping[str, Any]) -> Any:
    if name not in choices:
        raise unknown(what, name, choices)
    return choices[name]


def _save_table(rows: Iterable[export.Row], path: FileName, inputs: Iterable[Path]) -> None:
    check_outputs([path], inputs)
    check_suffix(path, *export.TABLES)
    export.write_table(rows, path)


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)
