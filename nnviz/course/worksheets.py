"""Different problems from a seed. Each is the same whatever the count, the notation and the language."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from math import isfinite
from random import Random

import numpy as np

from nnviz.core.errors import UserError
from nnviz.core.expression import Best, Binary, Expr, Var, within
from nnviz.core.formula import Formula
from nnviz.core.limits import Limit
from nnviz.core.notation import DEFAULT_NOTATION
from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.text import Phrase, tr
from nnviz.course.problems import DECIMALS, Problem, formulas_of, problem_of
from nnviz.course.templates import Template
from nnviz.course.worked import WorkedStep, worked_steps
from nnviz.course.written import copy_in, written_problem
from nnviz.engine.experiment import SEED, Experiment
from nnviz.engine.run import Run

PROBLEMS = Limit(200, Phrase("problems"))
MOST_TRIES = 300  # for each problem
_CLEAR = 0.001  # a smaller difference could be lost in a student's rounding


@dataclass(frozen=True)
class Worksheet:
    problems: tuple[Problem, ...]
    seed: int
    notation: str


def _is_tie(part: Expr) -> bool:
    if isinstance(part, Best):
        ranked = np.sort(np.atleast_1d(part.term.evaluate()) * (1 if part.kind.endswith("min") else -1))
        return len(ranked) > 1 and bool(ranked[1] - ranked[0] < _CLEAR)
    if isinstance(part, Binary) and part.sign in ">≥" and isinstance(part.left, Var) and isinstance(part.right, Var):
        return bool(np.any(np.abs(part.left.value - part.right.value) < _CLEAR))
    return False


def _is_clear(template: Template, formula: Formula) -> bool:
    """Return whether a line is free of ties, and of results that the template rules out."""
    letter, value = formula.result.symbol.base, formula.value
    vanishes = letter in template.nonzero and abs(value) < _CLEAR
    rounded = letter in template.exact and abs(value - round(value, DECIMALS)) > 1e-9
    return isfinite(value) and not (vanishes or rounded or any(map(_is_tie, within(formula.expression))))


def _is_varied(template: Template, formulas: list[Formula]) -> bool:
    varied = ({round(f.value, 9) for f in formulas if f.result.symbol.base == letter} for letter in template.varied)
    return all(len(values) > 1 for values in varied)


def _telling_steps(template: Template, experiment: Experiment) -> list[WorkedStep] | None:
    """Return a problem's working, if it is worth setting. One notation decides, so that all set the same problems."""
    run, steps = Run(experiment), []
    if template.distinct_rows and len(np.unique(run.data.train.inputs, axis=0)) < len(run.data.train):
        return None
    for step in worked_steps(run, View(DEFAULT_NOTATION, DECIMALS), template.steps):
        steps.append(step)
        if not all(_is_clear(template, formula) for formula in formulas_of([step])):
            return None
    phases = {phase.name for step in steps for phase in step.phases}
    telling = len(steps) == template.steps and _is_varied(template, formulas_of(steps)) and phases >= {*template.needs}
    return steps if telling else None


def _attempt(template: Template, rng: Random, notation: str) -> Problem | None:
    """Draw a problem's numbers once, and return the problem if it is worth setting."""
    if not template.working:
        experiment = template.experiment(rng)
        if (steps := _telling_steps(template, experiment)) is None:
            return None
        return problem_of(template, experiment, notation, steps if notation == DEFAULT_NOTATION else ())
    givens = template.givens(rng)
    known = copy_in(givens, template, DEFAULT_NOTATION)
    formulas = [formula for part in template.working for line in part.equations for formula in known.work(line)]
    clear = all(_is_clear(template, formula) for formula in formulas) and _is_varied(template, formulas)
    if not (clear and all(np.all(known.evaluate(condition)) for condition in template.require)):
        return None
    return written_problem(template, givens, template.experiment(rng, givens) if template.outline else None, notation)


def drawn(template: Template, seed: int, notation: str, pause: Callable[[], object], least: int) -> Iterator[Problem]:
    """Yield different problems until no more are found, which is an error if there were fewer than `least`."""
    rng, seen, tries = Random(f"{template.model} {seed}"), set(), 0
    if not template.working:
        problem_of(template, template.experiment(Random(0)), notation)  # a fault of the template's is told at once
    while tries < MOST_TRIES:
        pause()
        tries += 1
        problem = _attempt(template, rng, notation)
        if problem and problem.numbers not in seen:
            seen.add(problem.numbers)
            tries = 0
            yield problem
    if len(seen) < least:
        message = Phrase("“{name}” gave only {count} different problems. Widen its ranges, or loosen its conditions.")
        raise UserError(tr(message, name=template.name, count=len(seen)))


def fresh_seed() -> int:
    """Return a seed that no student can guess. Whoever knows a sheet's seed can print its key."""
    return secrets.randbelow(2**53)


def check_count(count: int) -> None:
    PROBLEMS.check(count)
    if count < 1:
        raise UserError(tr("A worksheet needs at least one problem."))


def draw(
    templates: Sequence[Template],
    count: int,
    seed: int,
    notation: str = DEFAULT_NOTATION,
    progress: Progress = lambda _: None,
) -> Worksheet:
    """Return a worksheet of `count` different problems, for which the templates take turns."""
    check_count(count)
    seed = SEED.check(seed)
    problems: list[Problem] = []
    sources = {each: drawn(each, seed, notation, lambda: progress(len(problems) / count), count) for each in templates}
    for template in islice(cycle(templates), count):
        problems.append(next(sources[template]))
    return Worksheet(tuple(problems), seed, notation)
