"""nnviz from Python. Only `show` imports Qt."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from nnviz.core.errors import UserError
from nnviz.core.text import tr
from nnviz.data.notes import changes_data
from nnviz.data.reading import from_python
from nnviz.data.source import DATA_SETTINGS, checked_data, named_source
from nnviz.engine import experiment_file, own_networks
from nnviz.engine.data_files import files_of, outside, outside_note, unnamed
from nnviz.engine.experiment import PATHS, Experiment
from nnviz.engine.opening import is_experiment, open_run
from nnviz.engine.run import Run
from nnviz.studies.results import Results
from nnviz.studies.study import Study, Sweep


def train(model: str | PathLike[str], data: Any = None, *, parameters: Any = None, **settings: Any) -> Run:
    """Train a model, a network's own file (.py) or an experiment file, until a stop rule holds.

    `data` is a bundled set's name, a file, a data frame, an array or `(X, y)`. The keywords are the
    model's settings, `seed`, and the options of `[data]` such as `target` and `test_fraction`.
    Each of the run's notes that tells of a change to the data is also given as a warning.
    """
    experiment = _experiment(model, data, parameters=parameters, **settings)
    if is_experiment(model):
        _warn(_outside_notes(unnamed(files_of(experiment), _paths(data, settings)), Path(model)))
    run = Run(experiment)
    _warn(filter(changes_data, run.notes))
    return run.train()


def _paths(data: Any, settings: Mapping[str, Any]) -> list[Path]:
    """Return the files that the caller named."""
    return [Path(name) for name in (data, *map(settings.get, PATHS)) if isinstance(name, str | PathLike)]


def _outside_notes(paths: list[Path], document: Path) -> list[str]:
    return [outside_note(path, document) for path in outside(paths, document.parent)]


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)


def _experiment(model: str | PathLike[str], data: Any = None, *, parameters: Any = None, **settings: Any) -> Experiment:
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
    return experiment.with_data(options).with_settings(settings)


def study(
    source: str | PathLike[str],
    data: Any = None,
    *,
    arms: Mapping[str, Mapping[str, Any]] | None = None,
    sweep: Sweep | None = None,
    seeds: int | None = None,
    folds: int | None = None,
    metric: str | None = None,
    **settings: Any,
) -> Results:
    """Run a bundled study or a study's file; or study a model or an experiment file, given as to `train`.

    `arms` gives each label its own keywords, which may include `model` and `data`. `sweep` is `(key, values)`.
    """
    from nnviz.course.sources import files_read, names_an_experiment, study_named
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
        _warn(_outside_notes(unnamed(files_read(chosen), _paths(data, settings)), Path(source)))
    results = run_study(chosen)
    _warn(filter(changes_data, results.notes))
    return results


def load(path: str | PathLike[str]) -> Run:
    """Open a saved run, where it was left."""
    return open_run(path)[0]


def show(run: Run | None = None) -> None:
    """Open the window on a copy of the run, and return when it is closed."""
    from nnviz.ui.app.launch import launch

    launch(run.record() if run else None)
