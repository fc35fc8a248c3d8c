"""A worked solution as a document: the givens and a diagram, the working, and the results."""

from collections.abc import Iterator, Sequence

import numpy as np

from nnviz.core import numbers
from nnviz.core.notation import NOTATIONS
from nnviz.core.presenter import View
from nnviz.core.text import shown, tr
from nnviz.course import setup_blocks
from nnviz.course.documents.blocks import Block, Document, Equation, Heading, Paragraph, Progress, RichText, tables
from nnviz.course.setup_blocks import HAND_SIZED, parameter_arrays
from nnviz.course.worked import WorkedPhase, WorkedStep, worked_steps
from nnviz.engine.run import Run
from nnviz.session.frame import Frame
from nnviz.studies.table import chart_title

_MOST_ROWS, _MOST_INPUTS, _LARGEST_CHANGES = 20, 16, 12


def worked_solution(
    run: Run, view: View, count: int, progress: Progress = lambda _: None
) -> tuple[Document, list[WorkedStep]]:
    """Take the run's next `count` steps, and return their document and their working."""
    before = setup_blocks.snapshot(run, view, 0)
    data, settings = setup_blocks.data_paragraphs(run), setup_blocks.settings_blocks(run)
    metrics = run.metrics
    steps = []
    for step in worked_steps(run, view, count):
        steps.append(step)
        progress(len(steps) / count)
    after = setup_blocks.snapshot(run, view)

    blocks = [
        Heading(tr("Given")),
        *data,
        *setup_blocks.diagram(before.network, tr("The network before the first step shown")),
    ]
    blocks += _rows_table(run, steps)
    blocks += setup_blocks.parameter_table(before, tr("The parameters before the first step shown"))
    blocks += settings
    for step in steps:
        blocks.append(Heading(step.heading))
        for phase in step.phases:
            blocks += phase_blocks(step, phase)
    blocks.append(Heading(tr("Results")))
    if len(steps) < count:
        blocks.append(Paragraph(run.why_stopped))
    blocks += _changes(before, after)
    rows = [
        [chart_title(chart, key), *(numbers.show(each[key], view.decimals) for each in (metrics, run.metrics))]
        for chart in run.kind.charts
        for key in chart.series
        if key in metrics and key in run.metrics
    ]
    blocks += tables(
        tr("The scores before and after these steps"), [tr("Quantity measured"), tr("Before"), tr("After")], rows
    )
    title = tr("Worked solution: {model}", model=run.kind.title)
    return Document(title, tr("Notation: {name}", name=NOTATIONS[view.notation].title), tuple(blocks)), steps


def phase_blocks(step: WorkedStep, phase: WorkedPhase) -> Iterator[Block]:
    yield Heading(phase.title, 2)
    if phase.sentence:
        yield Paragraph(phase.sentence, "note")
    for place, (line, _) in enumerate(phase.lines):
        if label := step.label(phase, place):
            yield Paragraph(label, "label")
        yield Equation(line)


def _rows_table(run: Run, steps: Sequence[WorkedStep]) -> list[Block]:
    """Return the rows that the steps present, as they were read, where they are few enough to work by hand."""
    table, used = run.prepared.table, list(dict.fromkeys(number for step in steps for number in step.rows))
    places = [*table.having("input"), *(table.having("target") if run.summary.targets else ())]
    if len(used) > _MOST_ROWS or len(places) > _MOST_INPUTS or run.data.clock or run.data.words:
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
        return setup_blocks.parameter_table(after, tr("The parameters after these steps"))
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
