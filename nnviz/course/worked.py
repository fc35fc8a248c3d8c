"""A worked solution: every line of the next few steps, in symbols and in numbers."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.formula import Formula, Line
from nnviz.core.markup import latex
from nnviz.core.matrices import MATRICES, MatrixEquation
from nnviz.core.presenter import Presenter, View, shortened_lists
from nnviz.core.text import tr
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor


@dataclass(frozen=True)
class WorkedPhase:
    name: str
    title: str
    sentence: str
    lines: tuple[tuple[Line, float], ...]
    members: tuple[int, ...]  # for each line, its sample's place in the batch
    formulas: tuple[Formula, ...]  # what each line prints
    results: Mapping[str, Array | str] = field(default_factory=dict, compare=False)  # see `Presenter.results`
    matrices: tuple[tuple[Line, MatrixEquation], ...] = ()  # for whole layers, if the view has that panel open
    matrix_member: int = 0  # the sample whose columns they show


@dataclass(frozen=True)
class WorkedStep:
    number: int
    rows: tuple[int, ...]
    stage: str
    phases: tuple[WorkedPhase, ...]

    @property
    def heading(self) -> str:
        rows = tr("Row {row}", row=self.rows[0]) if len(self.rows) == 1 else ""
        return " · ".join(filter(None, [tr("Step {number}", number=self.number), rows, self.stage]))

    def label(self, phase: WorkedPhase, line: int) -> str:
        """Return the sample's name, where a batch's lines move on to the next one."""
        member = phase.members[line]
        in_turn = list(phase.members) == sorted(phase.members)
        if len(self.rows) < 2 or not in_turn or (line and phase.members[line - 1] == member):
            return ""
        return tr("Sample {member} of the batch (row {row})", member=member + 1, row=self.rows[member])


def _worked_phase(cursor: Cursor, view: View, index: int, most: int | None) -> WorkedPhase:
    presenter = cursor.presenter(view, index)
    lines: dict[Any, tuple[Line, Formula, int]] = {}
    sentences = []
    with shortened_lists() as shortened:
        subjects = list(presenter.subjects())
    for picks in subjects[:most]:
        look = replace(presenter, view=replace(view, picks=picks))
        explanation = look.explain()
        sentences.append(explanation.sentence)
        for place, formula in enumerate(explanation.formulas):
            line = formula.line(view.decimals)
            # What every subject's working ends in, such as a batch's total or the winner, stands once, after them all.
            key = (line.in_symbols, formula.value, look.member if place == 0 else None)
            if place and (len(look.batch()) > 1 or formula is explanation.formulas[-1]):
                lines.pop(key, None)
            lines[key] = line, formula, look.member
    found = tuple((line, formula.value) for line, formula, _ in lines.values())
    members = tuple(member for *_, member in lines.values())
    formulas = tuple(formula for _, formula, _ in lines.values())
    sentence = sentences[0]
    if shortened and most is None:
        sentence += " " + tr("Of this large layer or batch, only a few evenly spaced members are shown.")
    results = deepcopy(dict(presenter.results()))
    name, title = presenter.phase.name, presenter.title(presenter.phase)
    matrices = _matrices(cursor, presenter)
    return WorkedPhase(name, title, sentence, found, members, formulas, results, matrices, presenter.member)


def _matrices(cursor: Cursor, presenter: Presenter[Any]) -> tuple[tuple[Line, MatrixEquation], ...]:
    write, view = cursor.run.kind.matrices, presenter.view
    if write is None or MATRICES not in (view.stage, *view.panels):
        return ()
    return tuple((equation.line(view.decimals), equation) for equation in write(presenter))


def worked_steps(run: Run, view: View, count: int, most: int | None = None) -> Iterator[WorkedStep]:
    """Work out the run's next `count` steps, or as many as stay finite, for at `most` so many units in a phase."""
    cursor = Cursor(run, 0)
    for _ in range(count):
        if len(cursor.outline()) == 1:
            run.advance(run.step + 1, rules=False)
            return
        with np.errstate(all="ignore"):
            phases = tuple(_worked_phase(cursor, view, index, most) for index in range(len(cursor.outline())))
            presenter = cursor.presenter(view, None)
        rows = tuple(run.data.train.numbers[list(presenter.batch())].tolist())
        step = WorkedStep(run.step + 1, rows, presenter.stage(), phases)
        run.advance(run.step + 1, rules=False)
        yield step


def _matrix_data(line: Line, equation: MatrixEquation) -> dict[str, Any]:
    return {"symbols": latex(equation.in_symbols), "numbers": latex(line.whole), "value": equation.result.values}


def as_data(step: WorkedStep) -> dict[str, Any]:
    return {
        "step": step.number,
        "rows": step.rows,
        "phases": [
            {
                "name": phase.name,
                "title": phase.title,
                "sentence": phase.sentence,
                **(
                    {"results": {title: np.asarray(each).tolist() for title, each in phase.results.items()}}
                    if phase.results
                    else {}
                ),
                "lines": [
                    {"symbols": latex(line.in_symbols), "numbers": latex(line.in_numbers), "value": value}
                    for line, value in phase.lines
                ],
            }
            | ({"matrices": [_matrix_data(*each) for each in phase.matrices]} if phase.matrices else {})
            for phase in step.phases
        ],
    }
