"""Results in words: the table, and the notes that say how to read it. The window and the terminal share them."""

from collections.abc import Callable
from typing import NamedTuple

from nnviz.core.figures import Sheet
from nnviz.core.kind import Chart
from nnviz.core.text import Phrase, tr
from nnviz.engine.summary import DataSummary, listed
from nnviz.studies.results import ArmSummary, Results
from nnviz.studies.study import Study


class ResultColumn(NamedTuple):
    """One figure for every arm, as numbers and as text."""

    key: str
    heading: str
    values: list[float | None]  # for each arm
    cells: list[str]


def chart_of(study: Study, metric: str) -> Chart | None:
    """Return the chart on which the window draws this metric."""
    return next((chart for arm in study.arms for chart in arm.experiment.kind.charts if metric in chart.series), None)


def metric_title(study: Study, metric: str) -> str:
    chart = chart_of(study, metric)
    return metric if chart is None else chart_title(chart, metric)


def chart_title(chart: Chart, metric: str) -> str:
    """Return the name of one of a chart's metrics."""
    legend = chart.series[metric]
    return (
        tr(chart.title)
        if legend.lower() == chart.title.lower()
        else tr("{title} ({part})", title=chart.title, part=legend)
    )


def _converged(arm: ArmSummary) -> int | None:
    """Return how many runs converged, or None for an arm that had no target to reach."""
    return arm.converged if arm.converged or arm.arm.experiment.settings.get("target_error") else None


def _range(results: Results, arm: ArmSummary, metric: str) -> str:
    """Return a share from the worst run to the best, where its median would speak for runs that fell short."""
    chart, finals = chart_of(results.study, metric), arm.finals(metric)
    if not (chart and chart.share and finals) or min(finals) == max(finals):
        return ""
    if arm.median(metric) != 1 and not arm.hides_failures:
        return ""
    return f"{100 * min(finals):.1f}–{max(finals):.1%}"


def _table_metrics(results: Results) -> list[str]:
    """Return the metrics whose medians the table gives."""
    wanted = dict.fromkeys([results.metric, "train_accuracy", "test_accuracy", *results.study.columns])
    return [metric for metric in wanted if metric in results.metrics and metric != results.criterion]


def columns(results: Results) -> list[ResultColumn]:
    """Return the columns after the arms' labels. One with nothing to say is left out."""
    study, arms = results.study, results.arms

    def column(key: str, heading: str, values: list[float | None], text: Callable[[float], str]) -> ResultColumn:
        return ResultColumn(key, heading, values, ["–" if value is None else text(value) for value in values])

    def tally(key: str, heading: str, count: Callable[[ArmSummary], int | None]) -> ResultColumn:
        texts = ["–" if count(arm) is None else f"{count(arm)}/{arm.runs}" for arm in arms]
        return ResultColumn(key, heading, list(map(count, arms)), texts)

    def style(metric: str) -> Callable[[float], str]:
        chart = chart_of(study, metric)
        return ("{:.1%}" if chart and chart.share else "{:.4g}").format

    table = [
        column("epochs", tr("Epochs"), [arm.epochs for arm in arms], _count),
        column("updates", tr("Updates made"), [arm.updates for arm in arms], _count),
        column("seconds_alone", tr("Seconds alone"), [arm.seconds_alone for arm in arms], _seconds),
    ]
    if any(arm.together for arm in arms):
        shares = [arm.seconds if arm.together else None for arm in arms]
        table.append(column("seconds", tr("Seconds shared"), shares, _seconds))
    for metric in _table_metrics(results):
        medians = column(metric, metric_title(study, metric), [arm.median(metric) for arm in arms], style(metric))
        cells = [_range(results, arm, metric) or cell for arm, cell in zip(arms, medians.cells, strict=True)]
        table.append(medians._replace(cells=cells))
    if results.criterion:
        heading = tr("{title}, mean", title=metric_title(study, results.criterion))
        table.append(column("held_out", heading, list(map(results.held_out, arms)), style(results.criterion)))
    if any(_converged(arm) is not None for arm in arms):
        table.append(tally("converged", tr("Converged"), _converged))
    if any(arm.diverged for arm in arms):
        table.append(tally("diverged", tr("Diverged"), lambda arm: arm.diverged))
    return table


def _rows_line(summary: DataSummary, folds: int) -> str:
    """Return the sentence on the rows. Under cross-validation, the summary has those of the first fold."""
    if not folds:
        return summary.rows_line()
    if summary.split == "time":
        return tr("The training rows are cut into {folds} folds, in time order.", folds=folds)
    rows = summary.train_rows + summary.test_rows
    return tr("{rows} training rows are cut into {folds} folds at random.", rows=rows, folds=folds)


def _baseline_line(summary: DataSummary, folds: int) -> str:
    """Return the sentence on always guessing. Folds differ in their classes, so it then uses the training rows."""
    on_test = summary.test_rows and not folds
    text = summary.baseline_text("test_accuracy" if on_test else "train_accuracy")
    message = Phrase("On the test rows, {baseline}.") if on_test else Phrase("On the training rows, {baseline}.")
    return text and tr(message, baseline=text)


def _task_lines(results: Results) -> list[str]:
    """Return what was learnt from what. Where the arms differ in that, each line names its arms."""
    arms: dict[str, list[str]] = {}
    for arm, summary in zip(results.arms, results.summaries, strict=False):
        folds = results.study.folds
        parts = summary.task_line(), _rows_line(summary, folds), _baseline_line(summary, folds)
        arms.setdefault(" ".join(filter(None, parts)), []).append(arm.label)
    if len(arms) == 1:
        return list(arms)
    return [tr("{names}: {text}", names=listed(labels), text=line) for line, labels in arms.items()]


def notes(results: Results, curves: bool = True) -> list[str]:
    """Return the sentences under the table. `curves` says whether any curves are shown."""
    study, said = results.study, [*_task_lines(results), *results.notes]
    if (each := study.count // len(study.arms)) > 1:
        said.append(tr("Figures are medians of {count} runs, whether or not they converged.", count=each))
        if any(_range(results, arm, metric) for arm in results.arms for metric in _table_metrics(results)):
            said.append(tr("Where a median would hide runs that fell short, the lowest and highest are given."))
        if curves:
            said.append(tr("A band holds the middle half of the runs. One that has stopped keeps its last value."))
    if any(arm.together for arm in results.arms):
        said.append(tr("“Shared” is a run's part of the time when all train at once; “alone” is one run by itself."))
    if results.best:
        said.append(tr("{folds}-fold cross-validation chooses “{label}”.", folds=study.folds, label=results.best.label))
        high = study.better(results.criterion) == "high"
        why = (
            Phrase("It has the highest mean of: {metric}.") if high else Phrase("It has the lowest mean of: {metric}.")
        )
        said.append(tr(why, metric=metric_title(study, results.criterion)))
    return said


def _count(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _seconds(value: float) -> str:
    return f"{value:.3f}" if value < 10 else f"{value:,.1f}"


def summary_sheet(results: Results) -> Sheet:
    """Return the table with a row for each arm, and the best one marked."""
    figures = columns(results)
    rows = [[arm.label, *(column.cells[k] for column in figures)] for k, arm in enumerate(results.arms)]
    best = tuple(k for k, arm in enumerate(results.arms) if arm is results.best)
    return Sheet([tr("Variant"), *(column.heading for column in figures)], rows, best)
