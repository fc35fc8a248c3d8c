"""A study's results as plots: its curves, its sweep and its single runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Axis, Band, Mark, Path, Plot, Points
from nnviz.core.numbers import round_step
from nnviz.core.picks import Part
from nnviz.core.settings import Number, Several
from nnviz.core.text import Phrase, tr
from nnviz.studies.results import ArmSummary, Outcome, Results
from nnviz.studies.study import Study, swept_setting, value_text
from nnviz.studies.table import chart_of, metric_title

VIEWS = {"curves": Phrase("Curves"), "sweep": Phrase("Sweep"), "runs": Phrase("Single runs")}
COSTS = {"epochs": Phrase("Epochs"), "updates": Phrase("Updates made"), "seconds": Phrase("Seconds")}
_MOST_CURVES = 5  # past this, a sweep is easier to read than its curves
_MOST_UNSWEPT = 8  # and past this, so are the runs' ends
_MOST_TRACES = 50
_LARGEST = 1e100  # what a diverging run is drawn up to


@dataclass(frozen=True)
class ChartOptions:
    """What the chart shows."""

    view: str
    metric: str  # or one of COSTS
    log: bool
    log_time: bool = False
    singled: frozenset[int] = frozenset()  # arms whose curves stand out

    @classmethod
    def first(cls, results: Results) -> Self:
        study = results.study
        if study.sweep and (study.folds or len(study.arms) > _MOST_CURVES):
            return cls.of(results, "sweep", results.criterion or results.metric)
        if any(arm.hides_failures for arm in results.arms):
            return cls.of(results, "runs", results.metric)
        experiments, chart = [arm.experiment for arm in study.arms], chart_of(study, results.metric)
        if len(experiments) > _MOST_UNSWEPT:
            racing = all(experiment.settings.get("target_error") for experiment in experiments)
            return cls.of(results, "runs", "epochs" if racing else results.metric)
        # Different networks that are scored alike have their ends in common, but not their epochs.
        rivals = chart and chart.share and len({experiment.model for experiment in experiments}) > 1
        return cls.of(results, "runs" if rivals else "curves", results.metric)

    @classmethod
    def of(cls, results: Results, view: str, metric: str) -> Self:
        metric = metric if metric in measures(results, view) else results.metric
        chart = chart_of(results.study, metric)
        return cls(view, metric, bool(chart and chart.log))


def views(study: Study) -> list[str]:
    return [view for view in VIEWS if view != "sweep" or study.sweep]


def measures(results: Results, view: str) -> dict[str, str]:
    """Return the metrics that a view can draw, with their titles."""
    metrics = {key: metric_title(results.study, key) for key in results.metrics}
    return metrics if view == "curves" else metrics | {key: tr(name) for key, name in COSTS.items()}


def final(run: Outcome, metric: str) -> float | None:
    return getattr(run, metric) if metric in COSTS else run.metrics.get(metric)


def dotted(results: Results, metric: str) -> list[Outcome]:
    """Return the runs that have a dot, in the order of the dots."""
    return [run for run in results.outcomes if final(run, metric) is not None]


def plot_of(results: Results, chart_options: ChartOptions) -> Plot:
    return {"curves": _curves, "sweep": _sweep, "runs": _runs}[chart_options.view](results, chart_options)


def _series(results: Results) -> list[list[ArmSummary]]:
    """Return the arms in groups that differ only in the swept value."""
    names = [str(summary.arm.name) for summary in results.arms]
    return [[s for s in results.arms if str(s.arm.name) == name] for name in dict.fromkeys(names)]


def _ink(place: int) -> int:
    """Return an arm's colour. Blue comes first, as on the window's curves."""
    return place ^ 1 if place < 2 else place


def _line_styles(results: Results) -> list[tuple[int, int]]:
    """Return each arm's colour and dashes. In a sweep of several series, dashes tell the value."""
    series = _series(results)
    if len(series) in (1, len(results.arms)):
        return [(_ink(place), place) for place in range(len(results.arms))]
    return [(_ink(number), place) for number, arms in enumerate(series) for place in range(len(arms))]


def _bounded(values: Any) -> Array:
    return np.clip(np.nan_to_num(values, nan=_LARGEST), -_LARGEST, _LARGEST)


def _axis(name: str, marks: Sequence[Any], log: bool, side: int = 1) -> Axis:
    values = np.concatenate([np.empty(0), *(mark.xy[:, side] for mark in marks)])
    positive = values[values > 1 / _LARGEST]
    if not log or (values < 0).any() or not len(positive):
        return Axis(name)
    # Out to a 1, 2 or 5 at each end. Zeros sit at the foot, well below the rest.
    low = 1 / round_step(1 / positive.min()) / (1.05 if len(positive) == len(values) else 10)
    return Axis(name, (low, 1.05 * round_step(positive.max())), log=True)


def _curves(results: Results, chart_options: ChartOptions) -> Plot:
    spreads: list[Mark] = []
    lines: list[Path] = []
    ends: list[Points] = []
    for place, (arm, (ink, pattern)) in enumerate(zip(results.arms, _line_styles(results), strict=True)):
        if (band := arm.band(chart_options.metric)) is None:
            continue
        epochs, median, low, high = _bounded(band)[:, band.epochs > 0 if chart_options.log_time else slice(None)]
        xy = np.column_stack([epochs, median])
        if chart_options.singled and place not in chart_options.singled:
            spreads.insert(0, Path(xy, ink="muted", style="faint"))
            continue
        if len(results.arms) == 1 or len(chart_options.singled) == 1:
            curves = [
                run.curves[chart_options.metric]
                for run in arm.outcomes[:_MOST_TRACES]
                if chart_options.metric in run.curves
            ]
            traces = [_bounded(c[c[:, 0] > 0] if chart_options.log_time else c) for c in curves if len(curves) > 1]
            spreads += [Path(xy, ink=ink, style="faint") for xy in traces]
        spreads.append(Band(epochs, low, high, ink=ink))
        lines.append(Path(xy, name=arm.label, ink=ink, pattern=pattern))
        end = xy[epochs >= (arm.epochs or 0)][:1]  # where the median run stopped
        ends.append(Points(end, classes=np.full(len(end), ink)))
    marks = (*spreads, *lines, *ends)
    units = {arm.experiment.kind.epoch_name for arm in results.study.arms}
    unit = units.pop() if len(units) == 1 else Phrase("Epoch")
    time = Axis(tr(unit), log=chart_options.log_time)
    if chart_options.log_time and (reach := [epoch for line in lines for epoch in line.xy[:, 0]]):
        time = time._replace(span=(min(reach) / 1.1, max(reach) * 1.2))
    elif last := max((line.xy[-1, 0] for line in lines if len(line.xy)), default=0):
        time = time._replace(span=(-0.01 * last, 1.02 * last))
    return Plot(time, _axis(metric_title(results.study, chart_options.metric), marks, chart_options.log), marks)


def swept_axis(name: str, values: Sequence[Any]) -> tuple[Axis, Array]:
    """Return the axis, and where each value stands on it. Values that no scale suits stand evenly."""
    plain = [value[0] if isinstance(value, list) and len(value) == 1 else value for value in values]
    evenly = Axis(name, ticks=tuple(map(value_text, plain))), np.arange(len(plain), dtype=float)
    if len(plain) < 2 or any(isinstance(value, bool) or not isinstance(value, int | float) for value in plain):
        return evenly
    places = np.array(plain, dtype=float)
    ordered = np.unique(places)
    positive = ordered[ordered > 0]

    def unevenness(along: Array) -> float:
        return float(np.diff(along).std() / np.diff(along).mean())

    log = len(positive) > 2 and positive[-1] >= 4 * positive[0] and unevenness(np.log(positive)) < unevenness(positive)
    if log and ordered[0] <= 0:
        return evenly
    along = np.log10(ordered) if log else ordered
    low, high = along[[0, -1]]
    if len(along) <= 10 and np.diff(along).min() < 0.03 * (high - low):  # such as 0.9, 0.99 and 0.999
        return evenly
    span = np.array([low, high]) + np.array([-0.04, 0.04]) * (high - low)
    low, high = (10**span if log else span).tolist()
    return Axis(name, (low, high), bool(log), at=tuple(ordered.tolist())), places


def _finals(arm: ArmSummary, metric: str) -> Array:
    return _bounded([value for run in arm.outcomes if (value := final(run, metric)) is not None])


def _middle(results: Results, arm: ArmSummary, metric: str) -> float:
    """Return the mean of what cross-validation chooses by, and otherwise the median, as the table does."""
    return float((np.mean if metric == results.criterion else np.median)(_finals(arm, metric)))


def _sweep(results: Results, chart_options: ChartOptions) -> Plot:
    study, series = results.study, _series(results)
    setting, values = swept_setting(study.arms[0].experiment, study.sweep), [each.arm.value for each in series[0]]
    x, places = swept_axis(tr(setting.label), values)
    if isinstance(setting, Several) and isinstance(setting.item, Number):
        # Or one layer of 8 units would be read as 8 layers.
        x = x._replace(name=tr("{title} ({part})", title=setting.label, part=setting.item.label))
    title = measures(results, chart_options.view).get(chart_options.metric, "")
    chart = chart_of(study, chart_options.metric)
    lines = [(str(arms[0].arm.name) if len(series) > 1 else "", arms, chart_options.metric) for arms in series]
    if len(series) == 1 and chart and len(together := [key for key in chart.series if key in results.metrics]) == 2:
        # The gap between training and held-out rows is what such a sweep is for.
        title, lines = tr(chart.title), [(tr(chart.series[key]), series[0], key) for key in together]
    spreads: list[Mark] = []
    marks: list[Mark] = []
    for number, (name, arms, metric) in enumerate(lines):
        drawn = [k for k in np.argsort(places).tolist() if len(_finals(arms[k], metric))]
        if not drawn:
            continue
        xy, ink = np.array([(places[k], _middle(results, arms[k], metric)) for k in drawn]), _ink(number)
        low, high = np.array([np.quantile(_finals(arms[k], metric), (0.25, 0.75)) for k in drawn]).T
        tips = [
            f"{arms[k].label}\n{measures(results, chart_options.view)[metric]}: {y:.4g}"
            for k, y in zip(drawn, xy[:, 1], strict=True)
        ]
        name = tr("{title}, mean", title=name or title) if metric == results.criterion else name
        spreads.append(Band(xy[:, 0], low, high, ink=ink))
        marks.append(Path(xy, name=name, ink=ink, pattern=number))
        marks.append(Points(xy, classes=np.full(len(xy), ink), describe=tips.__getitem__))
        if metric == chart_options.metric and (best := [at for at, k in enumerate(drawn) if arms[k] is results.best]):
            marks.append(Points(xy[best], name=tr("chosen by cross-validation"), ink="text", style="ring"))
    return Plot(x, _axis(title, [*spreads, *marks], chart_options.log), (*spreads, *marks))


def _runs(results: Results, chart_options: ChartOptions) -> Plot:
    runs, styles, top = dotted(results, chart_options.metric), _line_styles(results), len(results.arms) - 1
    title = measures(results, chart_options.view).get(chart_options.metric, "")
    arms = np.array([run.arm for run in runs], dtype=int)
    # Spread across their arm's row in the order of their seeds, so that equal results do not hide each other.
    count, rank = np.bincount(arms)[arms], np.arange(len(arms)) - np.searchsorted(arms, arms)
    heights = top - arms - ((rank + 0.5) / count - 0.5) * 0.66
    values = _bounded([final(run, chart_options.metric) for run in runs])

    def describe(k: int) -> str:
        run = runs[k]
        which = tr("seed {seed}, fold {fold}", seed=run.seed, fold=run.fold) if run.fold else ""
        lines = results.arms[run.arm].label, which or tr("seed {seed}", seed=run.seed), f"{title}: {values[k]:.6g}"
        return "\n".join([*lines, tr("Click to open this run")])

    dots = Points(
        np.column_stack([values, heights]),
        classes=np.array([styles[arm][0] for arm in arms], dtype=int),
        style="faint" if len(runs) > 300 else "small" if len(runs) > 80 or top >= 8 else "solid",
        describe=describe,
        part=Part("run"),
    )
    middles = [
        (_middle(results, arm, chart_options.metric), top - place + end)
        for place, arm in enumerate(results.arms)
        for end in (-0.42, 0.42)
        if len(_finals(arm, chart_options.metric))
    ]
    middle = tr("mean") if chart_options.metric == results.criterion else tr("median")
    line = Path(np.reshape(middles, (-1, 2)), name=middle, ink="text", join="pairs", style="thin")
    y = Axis(tr("Variant"), ticks=tuple(arm.label for arm in reversed(results.arms)))
    return Plot(_axis(title, [dots], chart_options.log, 0), y, (dots, line))
