"""The run's curves. Dragging along them moves through time."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from html import escape

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QStackedLayout

from nnviz.core.kind import AGAINST, Chart
from nnviz.core.page import Page
from nnviz.core.text import Phrase, tr
from nnviz.engine.history import Curves
from nnviz.engine.record import Bookmark
from nnviz.session.curves import (
    PIN_INKS,
    UNTIMED,
    Pin,
    chart_page,
    charts_of,
    curves_plot,
    errors_note,
    present_scores,
    rows_note,
    run_names,
)
from nnviz.session.frame import Frame
from nnviz.ui.kit.widgets import ToolButton, container, hbox, label, set_or_hide, vbox
from nnviz.ui.panes.cards import Card, Tabs, swap_button
from nnviz.ui.panes.flags import Flags
from nnviz.ui.panes.starting_scores import StartingScores
from nnviz.ui.views.any import plot_zoom
from nnviz.ui.views.base import Hit
from nnviz.ui.views.plot import PlotView

_AXIS_ROOM = 72  # pixels for the axis's button with its whole name, and the card's margins


class CurvesView(PlotView):
    sought = Signal(float)
    bookmark_clicked = Signal(object)
    longest_name = math.inf

    def __init__(self) -> None:
        super().__init__()
        self.flags = Flags(self)

    def press(self, point: QPointF, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (bookmark := self.flags.at(point)):
            self.bookmark_clicked.emit(bookmark)
        elif event.button() == Qt.MouseButton.LeftButton and point.y() < self.area.bottom() + 16:
            self.sought.emit(self.to_values(point)[0])

    def hit(self, point: QPointF) -> Hit | None:
        bookmark = self.flags.at(point)
        return Hit(escape(bookmark.name)) if bookmark else super().hit(point)

    def drag(self, start: QPointF, point: QPointF, held: Hit | None, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.sought.emit(self.to_values(point)[0])


class CurvesCard(Card):
    sought = Signal(object)  # a step
    swapped = Signal()  # they are wanted on the stage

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
        self.own: Curves = {}  # of the student's program
        self.bookmarks: tuple[Bookmark, ...] = ()  # shown from the next frame on
        self.axis = ToolButton(Phrase("x-axis"), "tab", tip=Phrase("Curves against epochs, updates or seconds"))
        self.axis.setMenu(QMenu(self.axis))
        self.axis.menu().aboutToShow.connect(self._list_axes)
        self._against, self._staged = "epochs", False
        self.swap = swap_button(self.swapped.emit, Phrase("Move to the centre"))
        header = hbox(self.tabs, self.axis, self.log, self.pin, self.unpin, self.swap, gap=0)
        header.setStretch(0, 1)
        self.start, self._start_note = StartingScores(), label(variant="small")
        self._start_note.hide()
        self._pages = QStackedLayout(self)
        opening = hbox(label(Phrase("At the start"), "title"), None, self._start_note)
        for parts in ((header, self.plot, self.note), (opening, self.start)):
            self._pages.addWidget(container(layout := vbox(*parts, margin=(10, 6, 10, 6), gap=2)))
            layout.setStretch(1, 1)
        self.setMinimumSize(220, 150)
        self.tabs.chosen.connect(self._choose)
        self.plot.sought.connect(self._seek)
        self._frame: Frame | None = None
        self._chosen, self._logs = "", dict[str, bool]()  # a chart's title, or one of its metrics

    def set_staged(self, staged: bool) -> None:
        """Lose the frame and grow with the room while on the stage."""
        self._staged = staged
        self.swap.setVisible(not staged)
        self.setStyleSheet("QFrame#card { border: none; }" if staged else "")

    def resizeEvent(self, event: QResizeEvent) -> None:
        zoom = plot_zoom(self.size()) if self._staged else 1.0
        if zoom != self.plot.zoom:
            self.plot.zoom = zoom
            self._redraw()
        self._fit_header()

    def _fit_header(self) -> None:
        """Shorten the axis's button where the chart's title needs the room."""
        others = (self.tabs.title, self.log, self.pin, self.unpin, self.swap)
        taken = sum(each.sizeHint().width() for each in others if not each.isHidden())
        self.axis.set_text(tr("x-axis") if self.width() - taken >= _AXIS_ROOM else "x")

    def _choose(self, name: str) -> None:
        self._chosen = name
        self._redraw()

    def _list_axes(self) -> None:
        self.axis.menu().clear()
        for key, name in AGAINST.items():
            action = self.axis.menu().addAction(tr(name), partial(self.run_against, key))
            action.setCheckable(True)
            action.setChecked(key == self._against)

    def run_against(self, against: str) -> None:
        self._against = against
        self._redraw()

    @property
    def against(self) -> str:
        """The chosen axis, or epochs for a run that lacks it."""
        return self._against if self._frame and Pin.of(self._frame).has(self._against) else "epochs"

    @property
    def shown_metric(self) -> str:
        """Return a metric of the chart that is shown."""
        return next(iter(self._chart(self._frame)[0].series)) if self._frame else ""

    def show_metric(self, metric: str) -> None:
        """Show the chart that has this metric, or else the first."""
        self._choose(metric)

    def show_own(self, curves: Curves) -> None:
        """Draw the curves of the student's program over the run's."""
        if curves or self.own:
            self.own = curves
            self._redraw()

    def _pin(self) -> None:
        if self._frame and self._frame.position.reached:
            self.pinned = [*self.pinned, Pin.of(self._frame)][-len(PIN_INKS) :]
            self._redraw()

    def pinned_curves(self, against: str = "epochs") -> dict[str, Curves]:
        """Return the curves of each pinned run and of a pair's other run, by its name in the legend."""
        names = run_names(self.pinned, self._frame) if self._frame else []
        runs = list(zip(names, self.pinned, strict=False))
        if pair := self._frame and self._frame.pair:
            runs.append((pair.titles[1 - pair.side], Pin.of(pair.other)))
        return {name: run.along(against) for name, run in runs if run.has(against)}

    def page_maker(self) -> Callable[[Frame], Page]:
        """Return a function that makes a page of a frame's curves, with the chart, axes and pins chosen now."""
        assert self._frame
        chart, log = self._chart(self._frame)
        return partial(chart_page, chart=chart, log=log, pinned=self.pinned, against=self.against, own=self.own)

    def _unpin(self) -> None:
        self.pinned = []
        self._redraw()

    def _toggle_log(self) -> None:
        self._logs[self.tabs.current] = self.log.isChecked()
        self._redraw()

    def _seek(self, place: float) -> None:
        if self._frame:
            run = Pin.of(self._frame)
            # Where an epoch is under a pixel or two wide, whole ones are what is meant.
            whole = run.per_epoch if run.step_at(self.plot.spans[0][1], self.against) > 100 * run.per_epoch else 1
            self.sought.emit(round(run.step_at(place, self.against) / whole) * whole)

    def display(self, frame: Frame) -> None:
        self._frame = frame
        self._redraw()

    def _chart(self, frame: Frame) -> tuple[Chart, bool]:
        """Return the chosen chart, and whether its axis is logarithmic."""
        offered = charts_of(frame)
        chosen = (title for title, chart in offered.items() if self._chosen == title or self._chosen in chart.series)
        title = next(chosen, next(iter(offered)))
        return offered[title], self._logs.get(title, offered[title].log)

    def _notes(self, frame: Frame) -> Iterator[str]:
        if frame.scores.curve_rows:
            yield rows_note(frame)
        if note := errors_note(frame, self._chart(frame)[0]):
            yield note
        if self.against != self._against:
            yield tr(UNTIMED)
        elif not all(run.has(self._against) for run in self.pinned):
            yield tr("A pinned run that has no training times is left out.")

    def _redraw(self) -> None:
        frame = self._frame
        if frame is None:
            return
        offered, (chart, log), against = charts_of(frame), self._chart(frame), self.against
        title = next(title for title, each in offered.items() if each is chart)
        self.tabs.set_options({key: tr(each.title) for key, each in offered.items()}, title)
        self.log.setVisible(not chart.share)
        self.log.setChecked(log)
        self.plot.setAccessibleName(tr(chart.title))
        set_or_hide(self.note, " ".join(self._notes(frame)))
        self.pin.setEnabled(frame.position.reached > 0)
        self.unpin.setVisible(bool(self.pinned))
        self._fit_header()
        fresh = not (frame.position.reached or frame.scores.former or self.pinned or self.own)
        self.start.display(present_scores(frame, chart) if fresh and not self._staged else [])
        set_or_hide(self._start_note, rows_note(frame))
        self._pages.setCurrentIndex(bool(self.start.scores))
        plot = curves_plot(frame, chart, log, self.pinned, against=against, own=self.own)
        self.plot.display(plot, frame.view.decimals)
        run = Pin.of(frame) if self.bookmarks else None
        self.plot.flags.display({each: run.place(each.step / run.per_epoch, against) for each in self.bookmarks if run})
