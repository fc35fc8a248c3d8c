"""A run's curves as a plot, against epochs, updates or seconds, and beside those of pinned runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.errors import UserError, unknown
from nnviz.core.figures import Axis, Ink, Mark, Path, Plot, Points
from nnviz.core.frozen import FROZEN
from nnviz.core.kind import AGAINST, Chart, Kind
from nnviz.core.model import Stop
from nnviz.core.numbers import round_step
from nnviz.core.page import Page
from nnviz.core.settings import STOP_RULES, Settings, as_shown
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.preparation import PREPARATION
from nnviz.data.sets.entry import NOISE, SIZE
from nnviz.data.splitting import SPLIT
from nnviz.engine.experiment import SEED
from nnviz.engine.history import Curves
from nnviz.session.frame import SIDES, Frame
from nnviz.session.parameter_names import frozen_in_words

_INKS: tuple[Ink, ...] = ("positive", "negative", 2, 3, 4, 5)
PIN_INKS: tuple[Ink, ...] = (6, 8, 7, 9)
SIDE_INKS: tuple[Ink, Ink] = (2, 4)  # of two runs side by side; not the colours of the first two classes
_SIDE_STYLES: tuple[Literal["solid", "dashed", "thin"], ...] = ("solid", "dashed", "thin")
_PIN_STYLES: tuple[Literal["dashed", "thin"], ...] = ("dashed", "thin")
UNTIMED = Phrase("This run was saved without its training times, so it has no curves against seconds.")
_NOTHING = np.empty((0, 2))
_DATA = (*PREPARATION, SPLIT, SIZE, NOISE)


def _value_axis(chart: Chart, values: np.ndarray, log: bool) -> Axis:
    name = tr(chart.title)
    if chart.share:
        return Axis(name, (-0.03, 1.03))
    if not log:
        return Axis(name)
    positive = values[values > 0] if (values > 0).any() else np.ones(1)
    low, high = math.floor(np.log10(positive.min()) - 0.01), math.ceil(2 * np.log10(positive.max()) + 0.01) / 2
    return Axis(name, (10.0 ** (max(low, -300) - (values <= 0).any()), 10.0**high), log=True)


@dataclass(frozen=True)
class Pin:
    """A run's curves, and as much of its set-up as tells it from other runs."""

    kind: Kind
    data_title: str
    values: Settings  # of the network's settings, the seed and the data's options
    frozen: str  # in words
    curves: Curves  # against epochs
    per_epoch: int
    clock: Array

    @classmethod
    def of(cls, frame: Frame) -> Self:
        experiment, prepared = frame.setup.experiment, frame.setup.prepared
        values = {setting.key: experiment.data.get(setting.key, setting.default) for setting in _DATA}
        values |= {"scale": prepared.scale, "shuffle": prepared.data.shuffle}
        values |= {**frame.setup.settings, SEED.key: experiment.seed}
        frozen = frozen_in_words(frame) if values.get(FROZEN.key) else FROZEN.empty
        return cls(
            kind=experiment.kind,
            data_title=prepared.table.title,
            values=values,
            frozen=frozen,
            curves=frame.scores.curves,
            per_epoch=frame.position.per_epoch,
            clock=frame.scores.clock,
        )

    def has(self, against: str) -> bool:
        """Return whether the curves can run against this."""
        return against != "seconds" or len(self.clock) > 0

    def place(self, epochs: Any, against: str) -> Any:
        """Return where these epochs lie on an axis of epochs, updates or seconds."""
        if against not in AGAINST:
            raise unknown(tr("axis"), against, AGAINST)
        if not self.has(against):
            raise UserError(tr(UNTIMED))
        if against == "epochs":
            return epochs
        steps = np.round(epochs * self.per_epoch)
        return steps if against == "updates" else np.interp(steps, *self.clock.T)

    def step_at(self, place: float, against: str) -> float:
        """Return the step at a place on the axis."""
        if against == "seconds":
            return float(np.interp(place, self.clock[:, 1], self.clock[:, 0]))
        return place * self.per_epoch if against == "epochs" else place

    def along(self, against: str, curves: Curves | None = None) -> dict[str, Array]:
        """Return the run's curves, or others that are against its epochs, on this axis."""
        curves = self.curves if curves is None else curves
        return {key: np.column_stack([self.place(xy[:, 0], against), xy[:, 1]]) for key, xy in curves.items()}


def _difference(run: Pin, others: Sequence[Pin]) -> str:
    """Return what a run does differently from the others, or nothing if they are all set alike."""
    alike = [other for other in others if other.kind is run.kind]
    parts = [tr(run.kind.title)] if len(alike) < len(others) else []
    if any(other.data_title != run.data_title for other in others):
        parts.append(shown(run.data_title))
    for setting in (*run.kind.settings, SEED, *_DATA):
        value = run.values[setting.key]
        if setting.key not in STOP_RULES and any(other.values[setting.key] != value for other in alike):
            parts.append(f"{tr(setting.label)} {shown(run.frozen) if setting is FROZEN else as_shown(setting, value)}")
    return ", ".join(parts[:2])


def run_names(pinned: Sequence[Pin], frame: Frame) -> list[str]:
    """Return a different name for each pinned run, and last for the current one."""
    runs = [*pinned, Pin.of(frame)]
    titles = [*(tr("pin {number}", number=k + 1) for k in range(len(pinned))), tr("this run")]
    differences = [_difference(run, runs) for run in runs]
    names = [
        tr("{run}: {difference}", run=title, difference=difference) if difference else title
        for title, difference in zip(titles, differences, strict=True)
    ]
    return [*names[:-1], frame.pair.titles[frame.pair.side]] if frame.pair else names


def charts_of(frame: Frame) -> dict[str, Chart]:
    """Return the charts that the run has curves for, by their English titles."""
    charts = frame.setup.experiment.kind.charts
    return {str(c.title): c for c in charts if c.series.keys() & frame.scores.curves.keys()} or {"": charts[0]}


class Score(NamedTuple):
    """One metric of a run, or of both runs of a pair."""

    name: str
    curve: str  # which of its chart's, where there are several
    texts: tuple[str, ...]
    shares: tuple[float, ...]  # from 0 to 1, if it is a share of the rows


def present_scores(frame: Frame, first: Chart) -> list[Score]:
    """Return the present value of the first curve of this chart, and of each other that says how well a run does."""
    scores = []
    telling = (each for each in charts_of(frame).values() if each.readout or each.better in ("high", "low"))
    for chart in (first, *(each for each in telling if each is not first)):
        keys = [key for key in chart.series if all(key in side.scores.measured for side in frame.sides)]
        if keys:
            values = tuple(side.scores.measured[keys[0]] for side in frame.sides)
            texts = tuple(f"{value:.0%}" if chart.share else f"{value:.4g}".replace("-", "−") for value in values)
            curve = tr(chart.series[keys[0]]) if len(keys) > 1 else ""
            name = chart.readout or chart.title
            if chart.title.lower() not in name.lower():  # the transport's name serves only where it says more
                name = chart.title
            scores.append(Score(tr(name), curve, texts, values if chart.share else ()))
    return scores


def _axis_name(kind: Kind, against: str) -> str:
    if against == "epochs":
        return tr("epochs done") if kind.epoch_name == "Epoch" else tr(kind.epoch_name)
    return tr("updates done") if against == "updates" else tr("seconds of training")


def _pinned_paths(frame: Frame, chart: Chart, pinned: Sequence[Pin], against: str, live: bool) -> list[Path]:
    """Return the first two curves of each pinned run. The window's legend has room for only one word on the second."""
    keys, paths = [key for key in chart.series if key in frame.scores.curves][:2], []
    for ink, run, name in zip(PIN_INKS, pinned, run_names(pinned, frame), strict=False):
        curves = run.along(against) if run.has(against) else {}
        for place, key in enumerate(key for key in keys if key in curves):
            label = "" if place else name
            if not live and len(keys) > 1:
                label = f"{name} · {tr(chart.series[key])}"
            paths.append(Path(curves[key], name=label, ink=ink, style=_PIN_STYLES[place]))
    if live and any(path.style == "thin" for path in paths):
        name = tr("thin: {name}", name=chart.series[keys[1]])
        paths.append(Path(np.empty((0, 2)), name=name, ink="muted", style="thin"))
    return paths


def _now(frame: Frame, against: str) -> float:
    return float(Pin.of(frame).place(frame.position.done / frame.position.per_epoch, against))


def _trace(frame: Frame, key: str, against: str, live: bool, look: Path) -> tuple[list[Mark], list[Mark]]:
    """Return a metric's curve up to now, which is drawn as `look` is, and the dot at its end."""
    now, curve = _now(frame, against), Pin.of(frame).along(against, {key: frame.scores.curves[key]})[key]
    here = np.array([[now, frame.scores.measured[key]]] if key in frame.scores.measured else []).reshape(-1, 2)
    paths: list[Mark] = []
    if live:
        paths.append(Path(np.vstack([here, curve[curve[:, 0] > now]]), ink=look.ink, style="faint"))
    paths.append(replace(look, xy=np.vstack([curve[curve[:, 0] < now], here])))
    return paths, [Points(here, ink=look.ink)] if (live and not frame.racing) or not now else []


def _lowest_validation(frame: Frame, against: str, ink: Ink) -> list[Mark]:
    """Return a mark where the validation error has been lowest, which is where early stopping goes back to."""
    key, now = "validation_loss", _now(frame, against)
    curve = Pin.of(frame).along(against, {key: frame.scores.curves[key]})[key]
    curve = curve[curve[:, 0] < now]
    if key in frame.scores.measured and not (frame.ending and frame.ending.reason == Stop.EARLY_STOPPING):
        curve = np.vstack([curve, [now, frame.scores.measured[key]]])
    if not len(curve):
        return []
    lowest = curve[curve[:, 1].argmin()]
    return [
        Path(np.array([lowest, [now, lowest[1]]]), ink=ink, join="pairs", style="dashed"),
        Points(lowest[None], name=tr("lowest validation error"), ink=ink, style="star", sizes=18),
    ]


def _pair_looks(frame: Frame, chart: Chart, live: bool) -> list[tuple[Frame, str, Path]]:
    """Return the curves of both runs, each run in its colour. Of many curves, it takes the first and the last."""
    assert frame.pair
    looks = []
    for side, letter, title, ink in zip(frame.sides, SIDES, frame.pair.titles, SIDE_INKS, strict=True):
        keys = [key for key in chart.series if key in side.scores.curves]
        keys = [keys[0], keys[-1]] if len(keys) > len(_SIDE_STYLES) else keys
        for key, style in zip(keys, _SIDE_STYLES, strict=False):
            name = title
            if len(keys) > 1:  # the window has the titles over the pictures, and little room here
                name = f"{letter if live else title} · {tr(chart.series[key])}"
            looks.append((side, key, Path(_NOTHING, name=name, ink=ink, style=style)))
    return looks


def curves_plot(
    frame: Frame,
    chart: Chart,
    log: bool,
    pinned: Sequence[Pin] = (),
    *,
    against: str = "epochs",
    live: bool = True,
    own: Curves | None = None,
) -> Plot:
    """Return the chart's curves up to now.

    A `live` plot also has a cursor, the faint curves beyond it, and in grey the run that this one replaced.
    The curves of the student's `own` program go on top.
    """
    run, position = Pin.of(frame), frame.position
    now = max(_now(side, against) for side in frame.sides) if against == "epochs" else _now(frame, against)
    keys = [key for key in chart.series if any(key in side.scores.curves for side in frame.sides)]
    marks: list[Mark] = []
    if live and not (pinned or frame.pair) and against != "seconds":  # the clock has forgotten the replaced run
        former = run.along(against, frame.scores.former)
        marks += [Path(former[key], name=tr("before"), ink="muted", style="faint") for key in keys[:1] if key in former]
    own_name = run_names(pinned, frame)[-1] if pinned or marks else ""
    marks += _pinned_paths(frame, chart, pinned, against, live) if pinned else []
    looks = _pair_looks(frame, chart, live) if frame.pair else []
    for place, key in enumerate([] if frame.pair else keys):
        name = tr(chart.series[key]) if len(keys) > 1 else own_name
        if pinned and len(keys) > 1 and not (place and live):
            name = f"{own_name} · {name}"
        looks.append((frame, key, Path(_NOTHING, name=name, ink=_INKS[place % len(_INKS)])))
    theirs = run.along(against, {key: own[key] for key in keys if key in own}) if own and against != "seconds" else {}
    if theirs:
        looks = [(side, key, replace(look, name=look.name or "nnviz")) for side, key, look in looks]
    dots: list[Mark] = []
    for side, key, look in looks:
        paths, dot = _trace(side, key, against, live, look)
        marks, dots = marks + paths, dots + dot
        if key == "validation_loss" and not frame.pair:
            dots += _lowest_validation(frame, against, look.ink)
    marks += [Path(curve, name=tr("your program"), ink="text", style="dashed") for curve in theirs.values()]
    everything = np.concatenate([mark.xy for mark in marks if isinstance(mark, Path)] or [np.zeros((1, 2))])
    reached = run.place(position.reached / position.per_epoch, against) if live else now
    end = max(everything[:, 0].max(), reached, 0.001 if against == "seconds" else 1)
    step = round_step(end / (2 if live and frame.playing else 6))
    end = math.ceil(end / step) * step
    name = _axis_name(run.kind, against)
    x = Axis(tr("{unit} (drag to rewind)", unit=name) if live else name, (-0.02 * end, 1.02 * end))
    y = _value_axis(chart, everything[:, 1], log and not (everything[:, 1] < 0).any())
    if live and not frame.racing and keys:
        reach = y.span or (everything[:, 1].min(), everything[:, 1].max())
        marks.append(Path(np.column_stack([[now, now], reach]), ink="text", join="pairs", style="thin"))
    return Plot(x, y, (*marks, *dots))


def rows_note(frame: Frame) -> str:
    """Return a sentence on the rows that the curves use, where those are not all."""
    return tr("Measured on {count} of the rows.", count=frame.scores.curve_rows) if frame.scores.curve_rows else ""


def errors_note(frame: Frame, chart: Chart) -> str:
    """Return a warning if the chart has two runs' errors, and they may be measured differently."""
    ways = {(side.setup.experiment.model, side.setup.settings.get("loss")) for side in frame.sides}
    return tr("Each run has its own measure of error.") if len(ways) > 1 and "train_loss" in chart.series else ""


def chart_page(
    frame: Frame, chart: Chart, log: bool, pinned: Sequence[Pin], against: str, own: Curves | None = None
) -> Page:
    plot = curves_plot(frame, chart, log, pinned, against=against, live=False, own=own)
    return Page(plot, tr(chart.title), caption=f"{rows_note(frame)} {errors_note(frame, chart)}".strip())
