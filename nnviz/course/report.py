"""The report of a run or a study. It states what was done and measured, and leaves the discussion to its reader."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from nnviz.core import numbers
from nnviz.core.errors import UserError
from nnviz.core.figures import Axis, Figure, Network, Path, Plot, Points, Prose
from nnviz.core.presenter import View
from nnviz.core.progress import Progress
from nnviz.core.text import tr
from nnviz.course import setup_blocks
from nnviz.course.algorithms import pseudocode
from nnviz.course.documents.blocks import (
    Block,
    Document,
    Heading,
    Illustration,
    Paragraph,
    Room,
    TextTable,
    figure_blocks,
    sentences,
    tables,
)
from nnviz.course.pseudocode_table import pseudocode_table
from nnviz.course.solution import phase_blocks
from nnviz.course.worked import worked_steps
from nnviz.engine.experiment import SEED
from nnviz.engine.history import Curves
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import Frame
from nnviz.session.pages import curve_pages, frame_with
from nnviz.studies import table as study_table
from nnviz.studies.charts import VIEWS, ChartOptions, measures, plot_of, views
from nnviz.studies.results import Results

SUFFIXES = (".docx", ".pdf")
_SMALL_NETWORK, _MOST_PHASES, _MOST_NETWORKS, _MOST_TARGETS, _WORST_ROWS = 12, 16, 4, 4, 5
_FIGURE_SIZES = {"fit": (11.0, 7.5), "roc": (11.0, 7.5), "pr": (11.0, 7.5), "residuals": (13.0, 6.5)}


def run_report(
    record: Record,
    view: View,
    compared: Mapping[str, Curves] | None = None,
    progress: Progress = lambda _: None,
) -> Document:
    """Return the report of a run as it stands. `compared` has the curves of pinned runs and then its own, by name."""
    run, view = Run(record), View(view.notation, view.decimals, options=view.options)
    progress(0.2)
    frame = setup_blocks.snapshot(run, view)
    setup = [Heading(tr("Data")), *setup_blocks.data_blocks(run)]
    setup += [Heading(tr("Network")), *_network(run, frame, tr("The network after step {step}", step=run.step))]
    setup += setup_blocks.parameter_table(frame, tr("The parameters after step {step}", step=run.step))
    setup += [Heading(tr("Settings")), *setup_blocks.settings_blocks(run)]
    setup += [Heading(tr("Learning rule")), *_rule(run, view, tr(run.kind.title))]
    progress(0.4)
    results = [
        Heading(tr("Progress of training")),
        *_training(run, frame),
        Heading(tr("Scores")),
        *_scores(run, view.decimals),
    ]
    if compared:
        results += [Heading(tr("Comparison")), *_comparison(run, compared, view.decimals)]
    progress(0.7)
    blocks = (*setup, *_worked_step(run, view), *results, *_discussion())
    title = tr("{model} on “{data}”", model=run.kind.title, data=run.summary.title)
    return Document(title, _name_line(), blocks, numbered=True)


def study_report(
    results: Results, view: View, chart: ChartOptions | None = None, progress: Progress = lambda _: None
) -> Document:
    """Return the report of a study, beginning its results with this chart. Any stated finding is left out."""
    study = results.study.loaded()
    firsts = {trial.arm: trial.experiment for trial in reversed(study.trials())}
    data: dict[object, list[Block]] = {}
    networks: dict[object, list[Block]] = {}
    rules: dict[object, list[Block]] = {}
    settings = {}
    for place, arm in enumerate(study.arms):
        progress(place / len(study.arms))
        run, label = Run(firsts[place]), str(arm.label)
        settings[label] = setup_blocks.settings_rows(run) | setup_blocks.data_rows(run)
        if study.seeds > 1:
            settings[label][tr(SEED.label)] = f"{run.experiment.seed}–{run.experiment.seed + study.seeds - 1}"
        data.setdefault((run.summary.title, run.summary.targets), setup_blocks.data_blocks(run, in_study=True))
        shape = arm.experiment.model, *(values.shape for values in run.model.parameters.values())
        if shape not in networks:
            networks[shape] = []
            if len(networks) <= _MOST_NETWORKS:
                frame = setup_blocks.snapshot(run, view)
                networks[shape] = _network(run, frame, tr("The network of “{label}”, before training", label=label))
        rule = _rule(run, view, f"{tr(run.kind.title)} · {label}" if len(study.arms) > 1 else tr(run.kind.title))
        rules.setdefault(repr([block.rows for block in rule if isinstance(block, TextTable)]), rule)

    blocks: list[Block] = []
    if study.question_text:
        blocks += [Heading(tr("Question")), Paragraph(study.question_text)]
    blocks += [Heading(tr("Data")), *(block for each in data.values() for block in each)]
    blocks += [Heading(tr("Network")), *_first_few(networks)]
    blocks += [Heading(tr("Settings")), *_compared_settings(settings)]
    blocks += [Heading(tr("Learning rule")), *_first_few(rules)]
    heading, *working = _worked_step(Run(firsts[0]), view)
    blocks += [heading, Paragraph(tr("This is the first run of “{label}”.", label=str(study.arms[0].label))), *working]
    blocks += [Heading(tr("Results")), *_findings(results, chart or ChartOptions.first(results)), *_discussion()]
    return Document(str(study.title) or tr("Study"), _name_line(), tuple(blocks), numbered=True)


def _name_line() -> str:
    return f"{tr('Your name')} {'_' * 22}      {tr('Date')} {'_' * 14}"


def _discussion() -> list[Block]:
    return [Heading(tr("Discussion")), Room(6)]


def _network(run: Run, frame: Frame, caption: str) -> list[Block]:
    summary = Paragraph(tr("{names}: {text}", names=run.kind.title, text=run.kind.summary))
    count = sum(values.size for values in frame.parameters.values())
    size = Paragraph(tr("Number of parameters: {count}.", count=f"{count:,}"), "note")
    return [summary, *setup_blocks.diagram(_at_rest(frame.network), caption), size]


def _at_rest(figure: Figure) -> Figure:
    """Return a diagram with its parameters, and without the signals of the sample that it last saw."""
    if not isinstance(figure, Network):
        return figure
    groups = []
    for group in figure.groups:
        notes = tuple(note for note in group.notes if note.parameter)
        groups.append(replace(group, value=None, notes=notes, focus=None, marked=()))
    links = tuple(replace(each, flow="", signal=None, focus=None) for each in figure.links)
    return replace(figure, groups=tuple(groups), links=links)


def _rule(run: Run, view: View, caption: str) -> list[Block]:
    if lines := pseudocode(run.experiment.model, run.settings):
        notation = Paragraph(tr("Notation: {name}", name=run.kind.notation_title(view.notation)), "note")
        return [pseudocode_table(caption, lines, view.notation), notation]
    return [Paragraph(tr("This network has no pseudocode. Describe its rule here."), "note"), Room(4)]


def _units_shown(run: Run, view: View) -> int:
    """Return how many units or weights of each phase are worked, so that a step takes about two pages."""
    cursor = Cursor(run, 0)
    if len(cursor.outline()) > _MOST_PHASES / 2:
        return 1
    is_small = sum(values.size for values in run.model.parameters.values()) <= _SMALL_NETWORK
    return _SMALL_NETWORK if is_small and len(cursor.presenter(view, 0).batch()) <= 1 else 2


def _worked_step(run: Run, view: View) -> list[Block]:
    """Take the run back to its start, and return its first step with the real numbers."""
    run.seek(0)
    blocks: list[Block] = [Heading(tr("One worked step"))]
    step = next(worked_steps(run, view, 1, _units_shown(run, view)), None)
    if step is None:
        return [*blocks, Paragraph(run.why_stopped)]
    blocks.append(Paragraph(tr("The first step is worked here with its real numbers ({step}).", step=step.heading)))
    blocks.append(Paragraph(tr("Where a phase has many lines of one form, only the first few are shown."), "note"))
    names = [phase.name for phase in step.phases]
    firsts = {name: [place for place, each in enumerate(names) if each == name][:2] for name in set(names)}

    def is_repeat(place: int) -> bool:
        return len(names) > _MOST_PHASES and place not in firsts[names[place]]

    for repeats, places in groupby(range(len(names)), is_repeat):
        phases = [step.phases[place] for place in places]
        if repeats:
            blocks.append(Paragraph(tr("Phases of the same form that are left out here: {count}.", count=len(phases))))
        else:
            blocks += [block for phase in phases for block in phase_blocks(step, phase)]
    return blocks


def _training(run: Run, frame: Frame) -> Iterator[Block]:
    """Yield how long the run trained, its curves, and the picture that shows best what it learnt."""
    done = tr("Epochs done: {epochs}. Steps done: {steps}.", epochs=run.epochs, steps=run.step)
    yield sentences(done, run.why_stopped)
    for page in curve_pages(frame).values() if run.step else ():
        yield Illustration(tr("{title} during training", title=page.title), page.figure, (14.0, 6.0))
    if frame.scores.curve_rows:
        yield Paragraph(tr("Measured on {count} of the rows.", count=frame.scores.curve_rows), "note")
    if run.can_evaluate:
        yield from _final_values(run, frame.view.decimals)
    if key := run.companion or next(iter(frame.offered), ""):
        figure = frame_with(run, key, frame.view).panels[key]
        if not isinstance(figure, Prose):
            yield from figure_blocks(frame.offered[key], figure, (13.0, 8.0))
        if isinstance(figure, Plot):
            yield from _plot_note(figure)


def _plot_note(plot: Plot) -> Iterator[Block]:
    """Yield how to read a plot. The note of one that can be pressed or dragged is a hint for the window."""
    is_draggable = any(isinstance(mark, Points) and mark.on_drag for mark in plot.marks)
    if plot.note and not (plot.on_press or is_draggable):
        yield Paragraph(plot.note, "note")


def _final_values(run: Run, decimals: int) -> Iterator[Block]:
    """Yield what each curve measures, on all the rows."""
    metrics = run.metrics
    rows = [
        [study_table.chart_title(chart, key), numbers.show(metrics[key], decimals)]
        for chart in run.kind.charts
        for key in chart.series
        if key in metrics
    ]
    yield from tables(
        tr("The measures of the curves after step {step}", step=run.step), [tr("Quantity measured"), tr("Value")], rows
    )
    if run.summary.task == "regression" and run.prepared.scale != "none":
        yield Paragraph(tr("The loss is measured on the scaled targets, and not in the table's units."), "note")


def _scores(run: Run, decimals: int) -> Iterator[Block]:
    """Yield the tables and plots of the evaluation, or the curves' measures for a network that has none."""
    if not run.can_evaluate:
        yield from _final_values(run, decimals)
        return
    try:
        evaluation = run.evaluate()
    except UserError as error:
        yield Paragraph(str(error))
        return
    for key, scores in evaluation.tables().items():
        shown = replace(scores, rows=scores.rows[:_WORST_ROWS]) if key == "worst" else scores
        yield from figure_blocks(shown.title, shown.sheet(decimals))
    targets = run.summary.targets if run.summary.task == "regression" else ()
    for each in [evaluation.at(target=name) for name in targets[:_MOST_TARGETS]] or [evaluation]:
        for key, (title, figure) in each.figures().items():
            if key in _FIGURE_SIZES and isinstance(figure, Plot):
                yield Illustration(title, figure, _FIGURE_SIZES[key])
                yield from _plot_note(figure)


def _comparison(run: Run, compared: Mapping[str, Curves], decimals: int) -> Iterator[Block]:
    """Yield a plot of the runs together for each score that several have, and a table of their last values."""
    now, own = run.step / run.model.steps_per_epoch, list(compared)[-1]
    compared = {**compared, own: {key: curve[curve[:, 0] <= now] for key, curve in compared[own].items()}}
    compared = {name: {key: xy for key, xy in curves.items() if len(xy)} for name, curves in compared.items()}
    scored = [chart for place, chart in enumerate(run.kind.charts) if not place or chart.readout]
    charts = {key: chart for chart in scored for key in chart.series}
    shared = [key for key in charts if sum(key in curves for curves in compared.values()) > 1]
    titles = [study_table.chart_title(charts[key], key) for key in shared]
    rows = []
    for name, curves in compared.items():
        epochs = max((curve[-1, 0] for curve in curves.values()), default=0.0)
        last = (numbers.show(curves[key][-1, 1], decimals) if key in curves else "–" for key in shared)
        rows.append([name, numbers.show(epochs, 1), *last])
    yield from tables(tr("The last point of each run's curves"), ["", tr("Epochs"), *titles], rows)
    for key, title in zip(shared, titles, strict=True):
        drawn = [(name, curves[key]) for name, curves in compared.items() if key in curves]
        paths = tuple(Path(curve, name=name, ink=place, pattern=place) for place, (name, curve) in enumerate(drawn))
        log = charts[key].log and all((path.xy[:, 1] > 0).all() for path in paths)
        plot = Plot(Axis(tr(run.kind.epoch_name)), Axis(title, log=log), paths)
        yield Illustration(tr("{title} of each run", title=title), plot, (14.0, 7.0))


def _first_few(variants: Mapping[object, Sequence[Block]]) -> Iterator[Block]:
    """Yield the blocks of the first few variants, with no paragraph said twice."""
    said = set()
    for blocks in list(variants.values())[:_MOST_NETWORKS]:
        for block in blocks:
            if not isinstance(block, Paragraph):
                yield block
            elif block not in said:
                said.add(block)
                yield block
    if len(variants) > _MOST_NETWORKS:
        yield Paragraph(
            tr("Only {shown} of the {count} variants are shown.", shown=_MOST_NETWORKS, count=len(variants)), "note"
        )


def _compared_settings(arms: Mapping[str, Mapping[str, str]]) -> list[Block]:
    """Return a table of the settings that all the arms share, and one of those in which they differ."""
    names = dict.fromkeys(name for settings in arms.values() for name in settings)
    values = {name: [settings.get(name, "–") for settings in arms.values()] for name in names}
    shared = {name: each[0] for name, each in values.items() if len(set(each)) == 1}
    differing = [[name, *each] for name, each in values.items() if name not in shared]
    grid = [[tr("Setting"), *arms], *differing]
    if differing and len(arms) > len(differing):
        grid = [list(column) for column in zip([tr("Variant"), *arms], *differing, strict=True)]
    blocks = setup_blocks.settings_table(tr("The settings that all the runs share"), shared)
    return blocks + tables(tr("The settings that differ"), grid[0], grid[1:])


def _findings(results: Results, first: ChartOptions) -> Iterator[Block]:
    """Yield the study's table, its notes, and its chart in each view."""
    study = results.study
    if not results.complete:
        yield Paragraph(tr("Only {done} of {count} runs have finished.", done=len(results.outcomes), count=study.count))
    yield from figure_blocks(tr("Summary"), study_table.summary_sheet(results))
    if results.complete:
        yield from (Paragraph(note, "note") for note in study_table.notes(results))
    others = [ChartOptions.of(results, view, first.metric) for view in views(study) if view != first.view]
    for options in [first, *others]:
        if options is first or options.view != "curves" or len(study.arms) <= 8:
            plot = plot_of(results, options)
            height = min(max(7.5, 0.5 * len(study.arms)), 22) if options.view == "runs" else 7.5
            caption = tr(
                "{names}: {text}", names=VIEWS[options.view], text=measures(results, options.view)[options.metric]
            )
            yield Illustration(caption, plot, (15.0, height))
