"""What a file or a name stands for."""

from os import PathLike
from pathlib import Path

import numpy as np

from nnviz.core.edits import Retune
from nnviz.core.errors import UserError
from nnviz.core.model import Model, State
from nnviz.engine import run_file
from nnviz.engine.history import next_point
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.models.catalogue import CATALOGUE


def open_run(path: str | PathLike[str]) -> tuple[Run, Record]:
    """Return a saved run and its record, once it is sure that the run can be replayed."""
    record = run_file.read(path)
    try:
        with np.errstate(all="ignore"):
            runs = [Run(each) for each in record.runs]
            for run, each in zip(runs, record.runs, strict=True):
                _check_timeline(run)
                _check_checkpoints(run, each)
                _check_events(run)
    except Exception as error:
        raise run_file.damaged(path, error) from None
    return runs[0], record


def _check_timeline(run: Run) -> None:
    """Refuse a count of steps that the curves do not bear out, since seeking could then take for ever."""
    if not run.timeline.is_finite():
        raise ValueError("numbers")
    last, every = run.timeline.history.last, max(run.model.measure_every, run.model.steps_per_epoch, 100)
    if run.measured and last >= 0 and run.timeline.reached > 2 * next_point(last, every):
        raise ValueError("timeline")


def _form(state: State) -> dict[str, tuple[str, tuple[int, ...]]]:
    """Return the kind and shape of each array."""
    return {name: (values.dtype.kind, values.shape) for name, values in state.items()}


def _check_state(model: Model, state: State, first: State) -> None:
    """Refuse a state of a bundled network that no run could have reached from the `first`, or could go on from."""
    for name, start in first.items():
        values = state[name]
        shaped = values.ndim == start.ndim if name in model.resizable else values.shape == start.shape
        lone = "" if start.ndim else start.dtype.kind
        typed = values.dtype.kind == start.dtype.kind or (lone, values.dtype.kind) == ("f", "i")
        if not (shaped and typed) or (lone == "i" and values < 0):
            raise ValueError(name)
    if not model.is_consistent():
        raise ValueError("state")


def _check_checkpoints(run: Run, record: Record) -> None:
    """Refuse a checkpoint that the model cannot use. One of a new shape has to take a step."""
    twin = run.timeline.new_stepper()
    first = twin.model.state()
    fitting = [_form(first)]
    orders = {name: np.sort(values) for name, values in first.items() if name in twin.model.orders}
    for checkpoint in record.checkpoints:
        twin.restore(checkpoint)
        state = checkpoint.state
        if any(state[name].shape != values.shape for name, values in twin.model.parameters.items()):
            raise ValueError("parameters")
        if not all(np.array_equal(np.sort(state[name]), rows) for name, rows in orders.items()):
            raise ValueError("order")
        if any(values.dtype.kind == "i" and values.min(initial=0) < -(2**53) for values in state.values()):
            raise ValueError("counts")
        if run.experiment.model in CATALOGUE:  # a network of the user's own need not say what may grow
            _check_state(twin.model, state, first)
        if (form := _form(state)) not in fitting:
            twin.model.measure(run.sample)
            list(twin.phases())
            fitting.append(form)


def _check_events(run: Run) -> None:
    """Refuse an event that cannot be applied, which replay would find long after the file was opened."""
    twin = run.timeline.new_stepper()
    first = twin.model.state()
    for step, change in run.timeline.events:
        if isinstance(change, Retune) and not run.is_live(change.settings):
            raise ValueError("events")
        twin.restore(run.timeline.checkpoints.before(max(step - 1, 0)))
        try:
            twin.apply(change)
        except Exception:  # it may fit only what the network had grown into by then, which replay settles
            twin.restore(run.timeline.checkpoints.before(max(step - 1, 0)))
            try:
                twin.run_to(step)
            except UserError as error:  # a refused edit is never recorded
                raise ValueError(error) from None
        if run.experiment.model in CATALOGUE:
            _check_state(twin.model, twin.model.state(), first)


def is_run(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() == run_file.SUFFIX


def is_experiment(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".toml"
