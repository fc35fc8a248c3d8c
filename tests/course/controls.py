"""A page's experiment over many seeds, and whether one variant of it beats another."""

from dataclasses import replace

import numpy as np
from scipy.stats import binomtest

from nnviz.engine.run import Run
from nnviz.studies.running import run_study
from nnviz.studies.study import Study
from nnviz.studies.study_file import bundled
from tests.course.runs import PAGES

_outcomes = {}


def variant(page, settings):
    """Return the experiment of a page, or of a study's first arm, with these settings, `data` or `parameters`."""
    settings = dict(settings)
    experiment = PAGES[page].experiment if page in PAGES else bundled()[page].arms[0].experiment
    parameters = settings.pop("parameters", experiment.parameters)
    if "data" in settings:
        experiment = experiment.with_data(settings.pop("data"))
    return replace(experiment.with_settings({"seed": 0, **settings}), parameters=parameters)


def outcomes(page, seeds, settings):
    """Return the outcome of each seed from 0. As in a study, the runs train together where their model can."""
    experiment = variant(page, settings)
    key = repr(experiment), seeds
    if key not in _outcomes:
        _outcomes[key] = run_study(Study.of({page: experiment}, seeds=seeds), cores=1).outcomes
    return _outcomes[key]


def figures(page, figure, seeds, settings):
    """Return a figure for each seed: a metric, `epochs`, `solved`, or a function of a run that has not yet trained."""
    if callable(figure):
        return np.array([figure(Run(variant(page, {**settings, "seed": seed}))) for seed in range(seeds)], float)
    ends = [
        {"epochs": end.epochs, "solved": end.stopped in ("target_error", "converged"), **end.metrics}
        for end in outcomes(page, seeds, settings)
    ]
    return np.array([end[figure] for end in ends], float)


def exceeds(more, less, times=1):
    """Return whether a one-sided sign test at 5% finds `more` above `times` × `less`, seed by seed."""
    more, less = np.asarray(more), np.asarray(less)
    differ = more != less
    wins = np.count_nonzero((more > times * less) & differ)
    return bool(differ.any()) and binomtest(wins, np.count_nonzero(differ), alternative="greater").pvalue < 0.05
