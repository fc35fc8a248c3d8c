"""Asks a network's checks what is wrong with a run, and makes the experiment that a fix starts."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnviz.core.diagnosis import Case, Diagnosis, Fix
from nnviz.core.edits import Retune
from nnviz.core.frozen import FROZEN
from nnviz.core.model import Stop
from nnviz.core.text import tr
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run


def diagnose(run: Run) -> Diagnosis | None:
    """Return the most fundamental fault of the run at its present step, and change nothing."""
    found = None
    if run.kind.checks and not run.model.forward_only:  # they are about learning
        case = _case(run)
        with np.errstate(all="ignore"):
            found = next(filter(None, (check(case) for check in run.kind.checks)), None)
    if found is None and run.stopped is Stop.DIVERGED:
        return Diagnosis(fault="divergence", line=run.why_stopped, fix=None)
    return found


def _case(run: Run) -> Case[Any]:
    events = [event for event in run.timeline.events if event.step <= run.step]
    edited = events[-1].step if events else 0
    curves = run.timeline.history.curves()
    return Case(
        model=run.model,
        sample=run.sample,
        step=run.step,
        settings=run.settings,
        usual=lambda key: run.experiment.with_settings({key: None}).resolved(run.prepared)[key],
        first={key: float(curve[0, 1]) for key, curve in curves.items()},
        now=run.measured,
        since=edited,
        curves={key: c[(edited <= c[:, 0]) & (c[:, 0] <= run.step)] for key, c in curves.items()},
        by_hand=bool(run.experiment.parameters) or any(event.by_hand for event in events),
        unscaled=run.unscaled,
        diverged=_why_diverged(run) if run.stopped is Stop.DIVERGED else "",
    )


def _why_diverged(run: Run) -> str:
    """Return why the run diverged. A model's own account is long, so it gets a shorter lead."""
    cause = run.model.instability()
    return tr("Diverged. {cause}", cause=cause) if cause else run.why_stopped


def fixed(run: Run, fix: Fix) -> Experiment:
    """Return the experiment that a restarting fix starts.

    Another network keeps the rows and their split, and has its own defaults.
    """
    experiment = run.as_experiment()
    if fix.model:
        experiment = replace(experiment, model=fix.model, settings={}, parameters={})
    elif fix.fresh:
        experiment = replace(experiment, parameters={}).with_settings({FROZEN.key: None})
    for change in fix.changes:
        assert isinstance(change, Retune)
        experiment = experiment.with_settings(change.settings)
    return experiment
