"""A worked solution as an exam answer: what is given, what is to be found, the working, and the answer."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from nnviz.core import numbers
from nnviz.core.hand_problem import MOST_PARAMETERS, OUTPUT, UPDATES, Goal
from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.settings import as_shown
from nnviz.core.text import shown, tr
from nnviz.course import goals, setup_blocks
from nnviz.course.documents.blocks import Block, Document, Equation, Heading, Paragraph, RichText, tables
from nnviz.course.setup_blocks import HAND_SIZED, parameter_arrays
from nnviz.course.worked import WorkedPhase, WorkedStep
from nnviz.engine.run import Run
from nnviz.session.frame import Frame
from nnviz.studies.table import chart_title

_MOST_ROWS, _MOST_INPUTS, _LARGEST_CHANGES = 30, 32, 12


def worked_solution(
    run: Run, view: View, goal: Goal | int, progress: Progress = lambda _: None
) -> tuple[Document, list[WorkedStep]]:
    """Take the run on to the goal, or by that many steps, and return the document and the steps written out."""
    goal = Goal(UPDATES, goal) if isinstance(goal, int) else goal
    goals.check(run, goal)
    before, metrics, start = setup_blocks.snapshot(run, view, 0), run.metrics, run.step
    data, settings = setup_blocks.data_paragraphs(run), setup_blocks.settings_blocks(run)
    question = goals.question(goal)
    working = goals.work(run, view, goal, progress)

    blocks: list[Block] = [Heading(tr("Given"))]
    is_posed = run.experiment.goal is not None and not start and not run.timeline.events
    most = MOST_PARAMETERS if is_posed else HAND_SIZED
    if not is_posed:
        blocks += data
    elif isinstance(text := run.experiment.data.get("inputs"), str):
        blocks.append(Paragraph(tr("The text is “{text}”.", text=text)))
    blocks += setup_blocks.diagram(before.network, tr("The network before the first step shown"))
    blocks += _rows_table(run, working.steps, with_targets=goal.find != OUTPUT)
    rows_make_weights = run.settings.get(run.kind.problem.rows_setting) and not run.experiment.parameters
    if not (is_posed and rows_make_weights):
        blocks += setup_blocks.parameter_table(before, tr("The parameters before the first step shown"), most)
    blocks += _stated_settings(run, goal) if is_posed else settings
    blocks += [Heading(tr("To find")), Paragraph(question), Heading(tr("Solution, step by step"))]
    for step in working.steps:
        blocks.append(Heading(step.heading, 2))
        for phase in step.phases:
            blocks += phase_blocks(step, phase, 3)
            blocks += _result_tables([phase], view.decimals)
    if working.unwritten:
        note = tr(
            "Further steps that were taken in the same way, and are not written out: {count}.", count=working.unwritten
        )
        blocks.append(Paragraph(note))

    last = [phase for step in working.steps[-1:] for phase in step.phases if phase.name != "sample"]
    if run.model.forward_only and (found := _result_tables(last, view.decimals)):
        blocks += [Heading(tr("Answer")), *found]
    elif goal.find == OUTPUT:
        blocks += [Heading(tr("Answer")), *goals.outputs(run, working.steps, view.decimals)]
        blocks += [Paragraph(working.outcome)] if working.outcome else []
    else:
        after = setup_blocks.snapshot(run, view)
        blocks += [Heading(tr("Summary"), 2), *_changes(before, after), *_scores(run, metrics, view.decimals)]
        blocks += [Heading(tr("Answer")), Paragraph(working.outcome)]
        blocks += setup_blocks.parameter_table(after, tr("The parameters after these steps"), most)
        blocks += [] if working.unwritten else _result_tables(last, view.decimals)
        blocks += goals.results(run, view.decimals)
    title = tr("Worked solution: {model}", model=run.kind.title)
    notation = tr("Notation: {name}", name=run.kind.notation_title(view.notation))
    return Document(title, notation, tuple(blocks)), working.steps


def _stated_settings(run: Run, goal: Goal) -> list[Block]:
    """Return the settings that a problem states: its own numbers and choices, and any that are not the usual ones."""
    problem, stated = run.kind.problem, {}
    for setting in setup_blocks.settings_in_use(run):
        key, value = setting.key, run.settings[setting.key]
        is_unusual = key in run.experiment.settings and value != problem.assumed([setting]).get(key, setting.default)
        is_idle = goal.find == OUTPUT and key == run.kind.rate_setting
        is_size = key in (problem.rows_setting, problem.outputs_setting)
        if (key in (*problem.givens, *problem.choices) or is_unusual) and not (is_idle or is_size):
            stated[tr(setting.label)] = as_shown(setting, value)
    return setup_blocks.settings_table(tr("The settings"), stated) if stated else []


def _scores(run: Run, before: Mapping[str, float], decimals: int) -> list[Block]:
    rows = [
        [chart_title(chart, key), *(numbers.show(each[key], decimals) for each in (before, run.metrics))]
        for chart in run.kind.charts
        for key in chart.series
        if key in before and key in run.metrics and not key.startswith("gradient_")  # no exercise asks for these
    ]
    header = [tr("Quantity measured"), tr("Before"), tr("After")]
    return tables(tr("The scores before and after these steps"), header, rows)


def phase_blocks(step: WorkedStep, phase: WorkedPhase, level: int = 2) -> Iterator[Block]:
    yield Heading(phase.title, level)
    if phase.sentence:
        yield Paragraph(phase.sentence, "note")
    for place, (line, _) in enumerate(phase.lines):
        if label := step.label(phase, place):
            yield Paragraph(label, "label")
        yield Equation(line)
    if phase.matrices:
        of_batch = tr(
            "As matrices, where a single sample is sample {member} of the batch", member=phase.matrix_member + 1
        )
        yield Paragraph(of_batch if len(step.rows) > 1 else tr("As matrices"), "label")
        yield from (Equation(line) for line, _ in phase.matrices)
        if notes := dict.fromkeys(equation.note for _, equation in phase.matrices if equation.note):
            yield Paragraph(" ".join(notes), "note")


def _result_tables(phases: Sequence[WorkedPhase], decimals: int) -> list[Block]:
    """Return the vectors and matrices that these phases have finished, with numbered rows and columns."""
    blocks: list[Block] = []
    for phase in phases:
        for title, values in phase.results.items():
            if isinstance(values, str):
                blocks.append(Paragraph(tr("{title}: {text}", title=title, text=values)))
                continue
            cells = [[numbers.show(value, decimals) for value in line] for line in np.atleast_2d(values).tolist()]
            rows = [[str(number) if values.ndim > 1 else "", *line] for number, line in enumerate(cells, 1)]
            blocks += tables(title, ["", *map(str, range(1, len(cells[0]) + 1))], rows)
    return blocks


def _rows_table(run: Run, steps: Sequence[WorkedStep], with_targets: bool) -> list[Block]:
    """Return the rows that the steps present, as they were read, where they are few enough to work by hand."""
    table, used = run.prepared.table, list(dict.fromkeys(number for step in steps for number in step.rows))
    if run.experiment.goal and len(table) <= _MOST_ROWS:  # a problem states all its rows
        used = list(range(1, len(table) + 1)) if run.settings.get(run.kind.problem.rows_setting) != 0 else []
    places = [*table.having("input"), *(table.having("target") if with_targets and run.summary.targets else ())]
    if len(used) > _MOST_ROWS or len(places) > _MOST_INPUTS or run.data.clock or run.data.words:
        return []
    if any(step.phases[0].results for step in steps if step.phases) and run.data.image:  # they are shown as pictures
        return []
    rows = []
    for number in used:
        cells = (table.values(place, slice(number - 1, number))[0] for place in places)
        rows.append(
            [
                str(number),
                *(f"{cell:.12g}".replace("-", "−") if isinstance(cell, float) else cell or "–" for cell in cells),
            ]
        )
    header = [tr("Row"), *(shown(table.columns[place].name) for place in places)]
    return tables(tr("The rows that these steps use, before any scaling"), header, rows)


def _changes(before: Frame, after: Frame) -> list[Block]:
    """Return the parameters that have changed, or those of a large network that have changed most."""
    old = {array.key: array.values for array in parameter_arrays(before)}
    arrays = parameter_arrays(after)
    if {array.key: array.values.shape for array in arrays} != {key: values.shape for key, values in old.items()}:
        return []
    sizes = [np.abs(array.values - old[array.key]).ravel() for array in arrays]
    count = sum(np.count_nonzero(size) for size in sizes)
    if not count:
        return [Paragraph(tr("These steps changed no parameter."))]
    most = HAND_SIZED if count <= HAND_SIZED else _LARGEST_CHANGES
    changed = [(-size[k], place, k) for place, size in enumerate(sizes) for k in np.argsort(-size)[:most] if size[k]]
    rows: list[list[RichText]] = []
    for place, entry in sorted(each[1:] for each in sorted(changed)[:most]):
        array = arrays[place]
        at = tuple(map(int, np.unravel_index(entry, array.values.shape)))
        first, last = float(old[array.key][at]), float(array.values[at])
        values = (numbers.show(value, after.view.decimals) for value in (first, last - first, last))
        rows.append([array.title, (array.symbol(at),), *values])
    caption = tr("The parameters that changed")
    if count > most:
        caption = tr("The {most} largest of the {count} changes to parameters", most=most, count=count)
    return tables(caption, [tr("Parameters"), tr("Symbol"), tr("Before"), tr("Change"), tr("After")], rows)
