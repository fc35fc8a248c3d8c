"""The runs that the lessons speak of, each trained once, and the `claims` made of them."""

from dataclasses import replace

import numpy as np

from nnviz.core.edits import Retune
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.diagnosis import diagnose
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of

PAGES = {f"{name}-{n}": page for name, lesson in course().items() for n, page in enumerate(lesson.pages, 1)}
_RUN = {"set", "parameters", "later"}
_VALUE = {"metric", "of"}
_CHECKS = {"at_least", "at_most", "equals", "above", "below"}
_trained = {}


def _experiment(page, settings, parameters):
    experiment = PAGES[page].experiment.with_settings(settings)
    return replace(experiment, parameters={**experiment.parameters, **parameters})


def fresh(page, parameters=None, **settings):
    return Run(_experiment(page, settings, parameters or {}))


def trained(page, parameters=None, **settings):
    """Shared between tests, so only to be read. `resumed` gives one to change."""
    experiment = _experiment(page, settings, parameters or {})
    if repr(experiment) not in _trained:
        _trained[repr(experiment)] = Run(experiment).train()
    return _trained[repr(experiment)]


def resumed(page, **settings):
    return Run(trained(page, **settings).record())


def played_on(run, *edits):
    """As the learner does: make the edits, and press Space."""
    for edit in edits:
        run.apply(edit)
    return run.train(run.epochs + run.rules["epochs"])


def _run(page, claim):
    run = trained(page, claim.get("parameters"), **claim.get("set", {}))
    return played_on(Run(run.record()), Retune(claim["later"])) if "later" in claim else run


def _value(page, claim, run=None):
    run, metric, of = run or _run(page, claim), claim["metric"], claim.get("of", "end")
    if of != "end":
        return {"lowest": np.min, "highest": np.max}[of](run.curves[metric][:, 1])
    counts = {"epochs": run.epochs, "steps": run.step, "size": sum(each.size for each in run.parameters.values())}
    return (run.parameters | run.metrics | counts)[metric]


def _other(page, claim, other):
    assert other.keys() <= _RUN | _VALUE | {"page", "times"}
    if "page" in other:
        page = f"{page.rpartition('-')[0]}-{other['page']}"
    return other.get("times", 1) * _value(page, {"metric": claim["metric"], **other})


def _phase_after(page, presses):
    cursor = Cursor(fresh(page))
    for _ in range(presses):
        cursor.forward("phase")
    return _phase(cursor)


def _phase(cursor):
    frame = frame_of(cursor, View())
    return frame.position.titles[frame.position.phase]


def faults(page, claim):
    """What a diagnosis would announce along the way, in the run that a claim is about."""
    run, found = Run(_run(page, claim).record()), set()
    for share in (1, 0.5, 0.1):
        run.seek(round(share * run.timeline.reached))
        found.add(getattr(diagnose(run), "fault", None))
    return found - {None}


def check(page, claim):
    """docs/en/reference/lessons.md describes the keys."""
    if claim.keys() == {"presses", "phase"}:
        assert _phase_after(page, claim["presses"]) == claim["phase"]
        return
    assert claim.keys() <= _RUN | _VALUE | _CHECKS | {"stopped", "within"}
    assert claim.keys() & _CHECKS if "metric" in claim else claim.keys() - _RUN == {"stopped"}
    _check_run(page, claim, _run(page, claim))


def check_beat(page, claim, cursor):
    """A beat's claim is about the run on the screen."""
    assert claim and claim.keys() <= _VALUE | _CHECKS | {"stopped", "within", "phase"}
    assert bool(claim.keys() & _CHECKS) == ("metric" in claim)
    if "phase" in claim:
        assert _phase(cursor) == claim["phase"]
    _check_run(page, claim, cursor.run)


def _check_run(page, claim, run):
    if "stopped" in claim:
        assert run.stopped == claim["stopped"]
    if "metric" in claim:
        value = _value(page, claim, run)
        assert np.all(claim.get("at_least", -np.inf) <= value) and np.all(value <= claim.get("at_most", np.inf)), value
        if "equals" in claim:
            np.testing.assert_allclose(value, claim["equals"], rtol=0, atol=claim.get("within", 1e-9))
        if "above" in claim:
            assert value > _other(page, claim, claim["above"])
        if "below" in claim:
            assert value < _other(page, claim, claim["below"])
