"""Working a run as far as a problem asks, and stating what was found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from nnviz.core import numbers
from nnviz.core.edits import Assign, Retune
from nnviz.core.errors import UserError
from nnviz.core.hand_problem import CONVERGENCE, FIND, MOST_STEPS, OUTPUT, PASSES, UPDATES, Goal
from nnviz.core.kind import Kind
from nnviz.core.model import Stop
from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.settings import EPOCHS, TARGET_ERROR, Settings
from nnviz.core.text import shown, tr
from nnviz.course.documents.blocks import Block, RichText, tables
from nnviz.course.worked import WorkedStep, worked_steps
from nnviz.engine.run import Run
from nnviz.engine.stopping import VERDICTS
from nnviz.session.cursor import Cursor

MOST_WRITTEN, MOST_LINES = 60, 2000  # steps and their formulas, where the user did not say how many


class Working(NamedTuple):
    steps: list[WorkedStep]
    unwritten: int = 0  # steps taken after those
    outcome: str = ""  # how far the run got


def offered(kind: Kind, settings: Settings) -> list[str]:
    """Return what can be asked of this network."""
    can_stop = kind.model.can_finish or bool(settings.get(TARGET_ERROR.key))
    possible = {OUTPUT: bool(kind.problem.after_output), CONVERGENCE: can_stop}
    return [find for find in FIND.options if possible.get(find, True)]


def check(run: Run, goal: Goal) -> None:
    if goal.find in offered(run.kind, run.settings):
        return
    if goal.find == OUTPUT:
        raise UserError(tr("This network has no forward pass of its own to work out. Ask for some steps."))
    raise UserError(tr("This rule has no end of its own. Ask for some steps or passes, or set an error to stop at."))


def question(goal: Goal) -> str:
    if goal.find == OUTPUT:
        return tr("Find the network's output for each row. The weights do not change.")
    if goal.find == CONVERGENCE:
        return tr("Apply the rule until it converges, and give the result.")
    if goal.times == 1:
        one_step, one_pass = (
            tr("Carry out one step, and give the result."),
            tr("Carry out one pass, and give the result."),
        )
        return one_step if goal.find == UPDATES else one_pass
    if goal.find == UPDATES:
        return tr("Carry out {count} steps, and give the result.", count=goal.times)
    return tr("Carry out {count} passes, and give the result.", count=goal.times)


def work(run: Run, view: View, goal: Goal, progress: Progress) -> Working:
    """Take the run as far as the goal asks. To find the output leaves it where it is."""
    if goal.find == OUTPUT:
        passes = list(_within_lines(_forward_passes(run, view, progress)))
        if len(passes) < run.model.steps_per_epoch:
            return Working(passes, outcome=tr("There are too many rows to work by hand, so these are only the first."))
        return Working(passes)
    start, (count, verdict) = run.step, _length(run, goal)
    written = count if goal.find == UPDATES else min(count, MOST_WRITTEN)
    steps, coming = [], worked_steps(run, view, written)
    for step in coming if goal.find == UPDATES else _within_lines(coming):
        steps.append(step)
        progress(len(steps) / written)
    if run.step < start + count and run.stopped is not Stop.DIVERGED:
        run.advance(start + count, rules=False)
    if run.step < start + count:
        outcome = run.why_stopped
    else:
        outcome = verdict or tr("This is the network after step {step}.", step=run.step)
    return Working(steps, run.step - start - len(steps), outcome)


def _within_lines(steps: Iterator[WorkedStep]) -> Iterator[WorkedStep]:
    """Yield steps until their formulas are more than anyone would read."""
    lines = 0
    for step in steps:
        yield step
        lines += sum(len(phase.lines) for phase in step.phases)
        if lines > MOST_LINES:
            return


def _length(run: Run, goal: Goal) -> tuple[int, str]:
    """Return how many steps the goal takes, and whether the rule then has converged, if that was asked."""
    lead_in = run.kind.problem.lead_in(run.model)
    if goal.find == UPDATES:
        # A problem's own count leaves out the steps that set it up, such as storing patterns. --count does not.
        return goal.times + (lead_in if goal is run.experiment.goal else 0), ""
    if goal.find == PASSES:
        count = lead_in + goal.times * run.model.steps_per_epoch
        if count > 100 * MOST_STEPS:
            raise UserError(
                tr("That is more than {most} steps. Train the network instead.", most=f"{100 * MOST_STEPS:,}")
            )
        return count, ""
    twin = Run(run.record())
    twin.apply(Retune({EPOCHS.key: run.epochs + MOST_STEPS + 1}))
    twin.advance(run.step + MOST_STEPS)
    count = twin.step - run.step
    if twin.stopped is Stop.DIVERGED:
        return count, twin.why_stopped
    if twin.stopped is Stop.CONVERGED:
        return count, tr("The rule has converged. This is the network after step {step}.", step=twin.step)
    if twin.stopped in VERDICTS:
        return count, twin.why_stopped
    return count, tr("The rule has not converged. This is the network after step {step}.", step=twin.step)


def _forward_passes(run: Run, view: View, progress: Progress) -> Iterator[WorkedStep]:
    """Yield each step of a pass up to its output, on a twin whose parameters are put back after every step."""
    twin, count = Run(run.record()), min(run.model.steps_per_epoch, MOST_WRITTEN)
    ends = run.kind.problem.after_output
    cursor = Cursor(twin, 0)
    forward = list(takewhile(lambda phase: phase.name not in ends, cursor.outline()))
    used = cursor.presenter(view, max(len(forward) - 1, 0)).model.parameters
    if not all(np.allclose(used[name], values) for name, values in run.parameters.items()):
        raise UserError(tr("With these settings, the network sets its weights before it answers. Ask for some steps."))
    for done in range(count):
        step = next(worked_steps(twin, view, 1), None)
        if step is None:
            raise UserError(twin.why_stopped)
        phases = takewhile(lambda phase: phase.name not in ends, step.phases)
        # The phase that presents a row would name its target. An image is shown there, though.
        kept = (phase for phase in phases if phase.results or phase.name not in ("sample", "samples"))
        yield replace(step, phases=tuple(kept))
        for name, values in run.parameters.items():
            if values.size:
                twin.apply(Assign(name, (), values.tolist()))
        progress((done + 1) / count)


def outputs(run: Run, steps: Sequence[WorkedStep], decimals: int) -> list[Block]:
    """Return the network's answer for each row that the steps present."""
    model, rows = run.model, run.data.train
    used = [number for step in steps for number in step.rows]
    rows = rows.take(np.flatnonzero(np.isin(rows.numbers, used))[:MOST_WRITTEN] if used else slice(MOST_WRITTEN))
    columns = model.answer(rows.inputs) if not run.data.clock else None
    if columns is None and run.kind.problem.targets == "class":
        columns = {tr("Class"): np.array([shown(run.data.classes[place]) for place in model.classify(rows.inputs)])}
    elif columns is None:
        values = model.predict_rows(rows).reshape(len(rows), -1)
        columns = {tr("Output {number}", number=place): column for place, column in enumerate(values.T, 1)}
    cells = [[_text(value, decimals) for value in column] for column in columns.values()]
    lines = [[str(number), *line] for number, *line in zip(rows.numbers, *cells, strict=True)]
    return tables(tr("The output for each row"), [tr("Row"), *columns], lines)


def results(run: Run, decimals: int) -> list[Block]:
    """Return what the network's problems ask for beside its parameters, such as its state."""
    rows: list[list[RichText]] = []
    for name, values in run.kind.problem.results(run.model).items():
        lines = (", ".join(_text(value, decimals) for value in line) for line in np.atleast_2d(values))
        text = "; ".join(lines)
        rows.append([tr(name), (f"({text})" if np.size(values) > 1 else text,)])
    return tables(tr("The result"), [tr("Quantity"), tr("Value")], rows)


def _text(value: object, decimals: int) -> str:
    return value if isinstance(value, str) else numbers.show(float(np.asarray(value)), decimals)
