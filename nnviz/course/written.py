"""A problem whose template writes out its own working, because it asks for something other than a training step."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from nnviz.core.formula import Formula, Mistake
from nnviz.core.text import Phrase
from nnviz.course.equations import Quantities
from nnviz.course.mistakes import distinct, usual_mistakes
from nnviz.course.problems import DECIMALS, Entry, Problem, ProblemStep, check_solvable, given_entry
from nnviz.course.templates import Section, Template
from nnviz.course.wording import in_notation, wording
from nnviz.course.worked import WorkedPhase, WorkedStep
from nnviz.engine.experiment import Experiment


def copy_in(givens: Quantities, template: Template, notation: str) -> Quantities:
    """Return a copy of the givens to work on, which prints in a notation's letters."""
    letters = {name: in_notation(letter, notation) for name, letter in template.letters.items()}
    return Quantities(givens.sizes, letters, {name: dict(values) for name, values in givens.values.items()})


def _printed(template: Template, givens: Quantities) -> Iterator[tuple[Entry, ...]]:
    """Yield a row for each row of an array, and then one of all the single numbers."""
    single = []
    for name, values in givens.values.items():
        if name in template.omit:
            continue
        entries = {place: given_entry(givens.symbol(name, *place), value) for place, value in values.items()}
        if () in entries:
            single.append(entries[()])
        else:
            yield from (tuple(entries[place] for place in row) for _, row in groupby(entries, lambda at: at[:-1]))
    if single:
        yield tuple(single)


def _left_side(equation: str) -> str:
    return "".join(equation.replace("←", "=").partition("=")[0].split())


def _formulas(section: Section, known: Quantities) -> Iterator[Formula]:
    """Work a section's equations, each with the answers that its wrong versions give."""
    for equation in section.equations:
        versions = [(line, why) for line, why in section.mistakes if _left_side(line) == _left_side(equation)]
        wrong = [(known.formulas(line), Phrase(str(why))) for line, why in versions]
        for place, formula in enumerate(known.work(equation)):
            named = (Mistake(each[place].value, why) for each, why in wrong)
            own = distinct(formula, named)
            yield replace(formula, mistakes=(*own, *usual_mistakes(formula)) if own else ())


def written_problem(template: Template, givens: Quantities, experiment: Experiment | None, notation: str) -> Problem:
    known = copy_in(givens, template, notation)
    printed = tuple(_printed(template, known))
    asked = {known.symbol(name).base for name in (*template.ask, *template.ask_at_end)}
    phases, blanks = [], []
    for section in template.working:
        formulas = tuple(_formulas(section, known))
        lines = tuple((formula.line(DECIMALS), formula.value) for formula in formulas)
        phases.append(WorkedPhase("", str(section.title), "", lines, (0,) * len(lines), formulas))
        for formula, (line, value) in zip(formulas, lines, strict=True):
            if formula.result.symbol.base in asked:
                blanks.append(Entry(formula.result.symbol, value, line.result, formula.relation == "←", formula))
    part = ProblemStep((), tuple(blanks), WorkedStep(1, (), "", tuple(phases)))
    problem = Problem(template, experiment, wording(str(template.question), notation), printed, (part,), None)
    check_solvable(problem)
    return problem
