"""nnviz from Python. Only `show` imports Qt."""

from dataclasses import replace
from os import PathLike, fspath
from typing import Any

from nnviz.data.reading import from_python
from nnviz.data.source import DATA_SETTINGS, checked_data, named_source
from nnviz.engine import experiment_file
from nnviz.engine.experiment import Experiment
from nnviz.engine.opening import is_experiment, open_run
from nnviz.engine.run import Run


def train(model: str | PathLike[str], data: Any = None, *, parameters: Any = None, **settings: Any) -> Run:
    """Train a model, or an experiment file, until a stop rule holds.

    `data` is a bundled set's name, a file, a data frame, an array or `(X, y)`. The keywords are the
    model's settings, `seed`, and the options of `[data]` such as `target` and `test_fraction`.
    """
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
    return Run(experiment.with_data(options).with_settings(settings)).train()


def load(path: str | PathLike[str]) -> Run:
    """Open a saved run, where it was left."""
    return open_run(path)[0]


def show(run: Run | None = None) -> None:
    """Open the window on a copy of the run, and return when it is closed."""
    from nnviz.ui.launch import launch

    launch(run.record() if run else None)
