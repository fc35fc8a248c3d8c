"""The run's curves. Dragging along them moves through time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from nnviz.core.figures import Axis, Ink, Mark, Path, Plot, Points
from nnviz.core.frozen import FROZEN
from nnviz.core.kind import Chart, Kind
from nnviz.core.numbers import round_step
from nnviz.core.settings import STOP_RULES, Settings, as_shown
from nnviz.core.text import Phrase, shown, tr
from nnviz.data.preparation import PREPARATION
from nnviz.data.sets.entry import NOISE, SIZE
from nnviz.data.splitting import SPLIT
from nnviz.engine.experiment import SEED
from nnviz.engine.history import Curves
from nnviz.session.frame import Frame
from nnviz.session.parameter_names import frozen_in_words
from nnviz.ui.kit.widgets import ToolButton, hbox, label, set_or_hide, vbox
from nnviz.ui.panes.cards import Card, Tabs
from nnviz.ui.views.base import Hit
from nnviz.ui.views.plot import PlotView

_INKS: tuple[Ink, ...] = ("positive", "negative", 2, 3, 4, 5)
_PIN_INKS: tuple[Ink, ...] = (6, 8, 7, 9)
_PIN_STYLES: tuple[Literal["dashed", "thin"], ...] = ("dashed", "thin")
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
    curves: Curves

    @classmethod
    def of(cls, frame: Frame) -> Self:
        experiment, prepared = frame.setup.experiment, frame.setup.prepared
        values = {setting.key: experiment.data.get(setting.key, setting.default) for setting in _DATA}
        values |= {"scale": prepared.scale, "shuffle": prepared.data.shuffle}
        values |= {**frame.setup.settings, SEED.key: experiment.seed}
        frozen = frozen_in_words(frame) if values.get(FROZEN.key) else FROZEN.empty
        return cls(experiment.kind, prepared.table.title, values, frozen, frame.scores.curves)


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
    return [
        tr("{run}: {difference}", run=title, difference=difference) if difference else title
        for title, difference in zip(titles, differences, strict=True)
    ]


def curves_plot(frame: Frame, chart: Chart, log: bool, pinned: Sequence[Pin] = ()) -> Plot:
    """Return the chart's curves: solid up to now, faint beyond, and grey for the run that this one replaced."""
    now = frame.position.done / frame.position.per_epoch
    keys = [key for key in chart.series if key in frame.scores.curves]
    former = [frame.scores.former[key] for key in keys[:1] if key in frame.scores.former and not pinned]
    marks: list[Mark] = [Path(curve, name=tr("before"), ink="muted", style="faint") for curve in former]
    *pin_names, own_name = run_names(pinned, frame) if pinned else [tr("this run") if former else ""]
    for ink, run, name in zip(_PIN_INKS, pinned, pin_names, strict=False):
        for place, key in enumerate(key for key in keys[:2] if key in run.curves):
            marks.append(Path(run.curves[key], name="" if place else name, ink=ink, style=_PIN_STYLES[place]))
    if len(keys) > 1 and any(keys[1] in run.curves for run in pinned):
        thin = [Path(np.empty((0, 2)), name=tr("thin: {name}", name=chart.series[keys[1]]), ink="muted", style="thin")]
    else:
        thin = []
    dots: list[Mark] = []
    for place, key in enumerate(keys):
        curve, ink = frame.scores.curves[key], _INKS[place % len(_INKS)]
        here = np.array([[now, frame.scores.measured[key]]] if key in frame.scores.measured else []).reshape(-1, 2)
        name = tr(chart.series[key]) if len(keys) > 1 else own_name
        if pinned and len(keys) > 1 and not place:
            name = f"{own_name} · {name}"
        marks.append(Path(np.vstack([here, curve[curve[:, 0] > now]]), ink=ink, style="faint"))
        marks.append(Path(np.vstack([curve[curve[:, 0] < now], here]), name=name, ink=ink))
        if not frame.racing:
            dots.append(Points(here, ink=ink))
    everything = np.concatenate([mark.xy for mark in marks if isinstance(mark, Path)] or [np.zeros((1, 2))])
    end = max(everything[:, 0].max(), frame.position.reached / frame.position.per_epoch, 1)
    step = round_step(end / (2 if frame.playing else 6))
    end = math.ceil(end / step) * step
    x = Axis(tr("epochs done (drag to rewind)"), (-0.02 * end, 1.02 * end))
    y = _value_axis(chart, everything[:, 1], log and not (everything[:, 1] < 0).any())
    if not frame.racing and keys:
        reach = y.span or (everything[:, 1].min(), everything[:, 1].max())
        marks.append(Path(np.column_stack([[now, now], reach]), ink="text", join="pairs", style="thin"))
    return Plot(x, y, (*marks, *thin, *dots))


class CurvesView(PlotView):
    sought = Signal(float)
    longest_name = math.inf

    def __init__(self) -> None:
        super().__init__()
        self.invitation = label(
            Phrase("The curve grows here as the network runs. Press Space to play."), "plate", wrap=True
        )
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.graph.setLayout(vbox(None, self.invitation, None, margin=(24, 0, 8, 0)))

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and point.y() < self.area.bottom() + 16:
            self.sought.emit(self.to_values(point)[0])

    def drag(self, start: QPointF, point: QPointF, held: Hit | None, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.sought.emit(self.to_values(point)[0])


class CurvesCard(Card):
    sought = Signal(object)  # a step

    def __init__(self) -> None:
        super().__init__()
        self.tabs, self.plot, self.note = Tabs(), CurvesView(), label(variant="small", wrap=True)
        self.log = ToolButton(Phrase("Log"), "tab", self._toggle_log, Phrase("Logarithmic or linear axis"))
        self.log.setCheckable(True)
        self.note.hide()
        self.pin = ToolButton(
            Phrase("Pin"), "tab", self._pin, Phrase("Keep this run's curves, to compare with the next")
        )
        self.unpin = ToolButton(None, "tab", self._unpin, Phrase("Remove the pinned curves")).set_text("×")
        self.unpin.hide()
        self.pinned: list[Pin] = []
        header = hbox(self.tabs, self.log, self.pin, self.unpin, gap=0)
        header.setStretch(0, 1)
        self.setLayout(vbox(header, self.plot, self.note, margin=(10, 6, 10, 6), gap=2))
        self.setMinimumSize(220, 150)
        self.tabs.chosen.connect(self._choose)
        self.plot.sought.connect(self._seek)
        self._frame: Frame | None = None
        self._chosen, self._logs = "", dict[str, bool]()  # a chart's title, or one of its metrics

    def _choose(self, name: str) -> None:
        self._chosen = name
        self._redraw()

    def show_metric(self, metric: str) -> None:
        """Show the chart that has this metric, or else the first."""
        self._choose(metric)

    def _pin(self) -> None:
        if self._frame and self._frame.position.reached:
            self.pinned = [*self.pinned, Pin.of(self._frame)][-len(_PIN_INKS) :]
            self._redraw()

    def pinned_curves(self) -> dict[str, Curves]:
        """Return the curves of each pinned run, by its name in the legend."""
        names = run_names(self.pinned, self._frame) if self._frame else []
        return {name: run.curves for name, run in zip(names, self.pinned, strict=False)}

    def _unpin(self) -> None:
        self.pinned = []
        self._redraw()

    def _toggle_log(self) -> None:
        self._logs[self.tabs.current] = self.log.isChecked()
        self._redraw()

    def _seek(self, epoch: float) -> None:
        if self._frame:
            steps = epoch * self._frame.position.per_epoch
            # Where an epoch is under a pixel or two wide, whole ones are what is meant.
            whole = self._frame.position.per_epoch if self.plot.spans[0][1] > 100 else 1
            self.sought.emit(round(steps / whole) * whole)

    def display(self, frame: Frame) -> None:
        self._frame = frame
        self._redraw()

    def _redraw(self) -> None:
        frame = self._frame
        if frame is None:
            return
        charts = frame.setup.experiment.kind.charts
        offered = {str(c.title): c for c in charts if c.series.keys() & frame.scores.curves.keys()} or {"": charts[0]}
        chosen = (title for title, chart in offered.items() if self._chosen == title or self._chosen in chart.series)
        title = next(chosen, next(iter(offered)))
        chart = offered[title]
        self.tabs.set_options({key: tr(each.title) for key, each in offered.items()}, title)
        log = self._logs.get(title, chart.log)
        self.log.setVisible(not chart.share)
        self.log.setChecked(log)
        self.plot.setAccessibleName(tr(chart.title))
        set_or_hide(
            self.note,
            tr("Measured on {count} of the rows.", count=frame.scores.curve_rows) if frame.scores.curve_rows else "",
        )
        plot = curves_plot(frame, chart, log, self.pinned)
        self.pin.setEnabled(frame.position.reached > 0)
        self.unpin.setVisible(bool(self.pinned))
        if frame.setup.experiment.kind.epoch_name != "Epoch":
            name = tr("{unit} (drag to rewind)", unit=frame.setup.experiment.kind.epoch_name)
            plot = replace(plot, x=plot.x._replace(name=name))
        self.plot.invitation.setVisible(not (frame.position.reached or frame.scores.former or self.pinned))
        self.plot.display(plot, frame.view.decimals)
