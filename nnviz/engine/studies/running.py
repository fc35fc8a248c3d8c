"""Running a study."""

from collections.abc import Callable
from time import perf_counter

from nnviz.core.errors import UserError, unknown
from nnviz.core.text import tr
from nnviz.engine.run import Run, lasting
from nnviz.engine.studies.results import Outcome, Results
from nnviz.engine.studies.study import Study, about


def run_study(
    study: Study, progress: Callable[[float], object] | None = None, partial: Callable[[Results], object] | None = None
) -> Results:
    """`progress` gets the share done, several times a second, and may raise to cancel. `partial` gets the
    results so far, whenever runs have finished."""
    began, study, measured = perf_counter(), study.loaded(), []
    trials = study.trials()
    for trial in trials[:: study.count // len(study.arms)]:
        with about(study.arms[trial.arm].label):
            measured.append(list(Run(trial.experiment).measured))
    metric, criterion = _metrics(study, measured)
    outcomes: list[Outcome] = []
    for trial in trials:
        run = Run(trial.experiment)
        while not run.stopped:
            run.advance(time_left=lasting(0.05), settle=False)
            if progress:
                progress((len(outcomes) + run.epochs / max(run.rules["epochs"], 1)) / len(trials))
        outcomes.append(Outcome(*trial, run.curves, run.epochs, run.step, run.seconds, run.stopped, run.metrics))
        results = Results(study, tuple(outcomes), metric, criterion, {}, perf_counter() - began)
        if partial:
            partial(results)
    return results


def _metrics(study: Study, measured: list[list[str]]) -> tuple[str, str]:
    """The metric to draw, and the one that cross-validation chooses by."""
    charted = [key for arm in study.arms for chart in arm.experiment.kind.charts for key in chart.series]
    known = list(dict.fromkeys(key for keys in measured for key in keys))
    for key in filter(None, (study.metric, *study.columns)):
        if key not in known and key not in charted:
            raise unknown(tr("metric"), key, known)
    common = [key for key in known if all(key in keys for keys in measured)]
    metric = study.metric or next(iter(common + known), "")
    if not study.folds:
        return metric, ""
    held_out = [key for key in common if key.startswith("test_")]
    for key in ("test_" + study.metric.partition("_")[2], "test_accuracy", *held_out):
        if key in held_out:
            return metric, key
    raise UserError(tr("Cross-validation needs a score on held-out rows that every arm measures."))
