"""The bundled studies, and what their findings say.

A claim holds a `figure` between `at_least` and `at_most`, for each arm that has its `arm` name and swept `value`.
A figure is a key of `FIGURES`, or a metric summed up as `of` says. With `over`, it is divided by the figure that
those changes to the claim give.
"""

import numpy as np
import pytest

from nnviz.course import lessons
from nnviz.engine.experiment import model_names
from nnviz.engine.run import Run
from nnviz.studies.running import run_study
from nnviz.studies.study_file import bundled

STUDIES = bundled()
each_study = pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
FIGURES = {
    "epochs": lambda arm, _: arm.epochs,
    "updates": lambda arm, _: arm.updates,
    "converged": lambda arm, _: arm.converged / arm.runs,
    "chosen": lambda arm, results: arm is results.best,
    "parameters": lambda arm, _: sum(values.size for values in Run(arm.arm.experiment).parameters.values()),
}
OF = {
    "median": lambda arm, metric: arm.median(metric),
    "mean": lambda arm, metric: arm.mean(metric),
    "min": lambda arm, metric: min(arm.finals(metric)),
    "max": lambda arm, metric: max(arm.finals(metric)),
    "first": lambda arm, metric: arm.band(metric).median[0],
    "lowest": lambda arm, metric: arm.band(metric).median.min(),
}
BOUNDS = {"at_least", "at_most"}


def is_about(claim, arm):
    return claim.get("arm") in (None, arm.name.versions["en"]) and claim.get("value") in (None, arm.value)


def figures(results, claim):
    figure, arms = claim["figure"], [arm for arm in results.arms if is_about(claim, arm.arm)]
    if figure in FIGURES:
        return np.array([FIGURES[figure](arm, results) for arm in arms], float)
    return np.array([OF[claim.get("of", "median")](arm, figure) for arm in arms], float)


def claimed(results, claim):
    return figures(results, claim) / (figures(results, claim | claim["over"]) if "over" in claim else 1)


def holds(claim, found):
    return ((claim.get("at_least", -np.inf) <= found) & (found <= claim.get("at_most", np.inf))).all()


def test_no_study_has_the_name_of_a_lesson_or_a_model():
    assert STUDIES
    assert not STUDIES.keys() & {*lessons.course(), *model_names()}


@each_study
def test_each_study_is_in_both_languages(study):
    for words in (study.title, study.question, study.finding, *(arm.label for arm in study.arms)):
        assert set(words.versions) == {"en", "zh"}


@each_study
def test_each_arm_starts_and_measures_the_studys_metric(study):
    for trial in study.loaded().trials()[:: study.count // len(study.arms)]:
        run = Run(trial.experiment)
        run.advance(1)
        assert run.step == 1
        assert study.metric in run.measured


@each_study
def test_each_claim_bounds_a_figure_of_some_arm(study):
    assert study.claims
    for claim in study.claims:
        assert claim.keys() & BOUNDS
        for side in (claim, claim | claim.get("over", {})):
            assert side.keys() <= {"arm", "value", "figure", "of", "over", *BOUNDS}
            assert any(is_about(side, arm) for arm in study.arms), claim


@pytest.mark.slow
@each_study
def test_each_finding_holds_of_the_studys_runs(study):
    results = run_study(study, cores=1)
    found = [(claim, claimed(results, claim)) for claim in study.claims]
    assert [pair for pair in found if not holds(*pair)] == []
