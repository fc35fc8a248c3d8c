"""Offering the four methods in a kind of network."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nnviz.core.diagnosis import Case, Check, Diagnosis
from nnviz.core.kind import Kind
from nnviz.core.matrices import MatrixEquation
from nnviz.core.settings import LEARNING_RATE, REDUCTION, Choice, Setting
from nnviz.core.text import Phrase
from nnviz.parts.checks.overfitting import overfitting
from nnviz.parts.descent.settings import OPTIMISER
from nnviz.parts.layers.checks import inseparable, out_of_range
from nnviz.parts.layers.settings import BATCH_SIZE
from nnviz.parts.search import settings
from nnviz.parts.search.presenter import SearchPresenter

_OF_DESCENT = LEARNING_RATE.key, BATCH_SIZE.key, REDUCTION.key
_ABOUT_ANY_METHOD = out_of_range, inseparable, overfitting


def _widened(setting: Setting) -> tuple[Setting, ...]:
    """Add the methods and their settings to the optimisers, and hide under them what only descent reads."""
    if setting.key == OPTIMISER.key and isinstance(setting, Choice):
        help = Phrase("How the weights are changed. The last four use all the rows in each step, for small networks.")
        options = {**setting.options, **settings.TITLES}
        return (replace(setting, help=help, options=options, synonyms=settings.SYNONYMS),)
    if setting.key in _OF_DESCENT:
        setting = replace(setting, only_if=(OPTIMISER.key, tuple(OPTIMISER.options)))
    return (setting, *settings.SETTINGS) if setting.key == REDUCTION.key else (setting,)


def _under_descent(check: Check, case: Case[Any]) -> Diagnosis | None:
    return None if case.model.method else check(case)


def _matrices(usual: Callable[[Any], Sequence[MatrixEquation]], presenter: SearchPresenter) -> Sequence[MatrixEquation]:
    account = presenter.account
    return account.matrices(presenter.phase) if account and account.describe(presenter.phase) else usual(presenter)


def searchable(kind: Kind) -> Kind:
    """Return the kind with the four methods among its optimisers. Its presenter is a `SearchPresenter`."""
    assert kind.matrices
    return replace(
        kind,
        settings=tuple(each for setting in kind.settings for each in _widened(setting)),
        suggest=partial(settings.suggest, kind.suggest),
        matrices=partial(_matrices, kind.matrices),
        checks=tuple(check if check in _ABOUT_ANY_METHOD else partial(_under_descent, check) for check in kind.checks),
    )
