"""A study's results: a chart above, and the tables below."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QStackedLayout

from nnviz.core.figures import Sheet
from nnviz.core.picks import Pick
from nnviz.core.text import Phrase, tr
from nnviz.studies.charts import VIEWS, ChartOptions, dotted, measures, plot_of, views
from nnviz.studies.results import Results
from nnviz.studies.table import summary_sheet
from nnviz.ui.dialogs.studies.tables import StudyTable, runs_sheet
from nnviz.ui.kit.widgets import Combo, Segments, ToolButton, container, hbox, label, translatable, vbox
from nnviz.ui.views.plot import PlotView

_MARGIN = (10, 7, 10, 7)
_TABLE_SHARE = 0.42  # of the height, at most, until the user drags the divider


class ChartView(PlotView):
    longest_name = 300  # an arm's name is a phrase, where a class's is a word


class Findings(QSplitter):
    opened = Signal(object)  # the Experiment that repeats a run
    options_changed = Signal()

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.results: Results | None = None
        self.chart_options = ChartOptions("curves", "", False)
        self.views, self.chart = Segments(VIEWS), ChartView()
        self.measure = translatable(Combo(), accessibleName=Phrase("What is drawn"))
        self.measure.setSizeAdjustPolicy(Combo.SizeAdjustPolicy.AdjustToContents)
        self.log = ToolButton(Phrase("Log"), "tab", self._rescale, Phrase("Logarithmic or linear axis"))
        self.log_time = ToolButton(Phrase("Log epochs"), "tab", self._rescale, Phrase("Logarithmic or linear axis"))
        self.waiting = label(variant="muted", wrap=True)
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.drawn = container(vbox(hbox(self.views, None, self.log_time, self.log, self.measure, gap=10), self.chart))
        self.addWidget(container(vbox(self.waiting, self.drawn, margin=_MARGIN), "card"))

        self.tabs = Segments({"arms": Phrase("Summary"), "runs": Phrase("Every run")})
        self.arms, self.runs = translatable(StudyTable(), accessibleName=Phrase("Summary")), StudyTable()
        translatable(self.runs, accessibleName=Phrase("Every run"))
        self.advice, self.grids = label(variant="muted"), QStackedLayout()
        for grid in (self.arms, self.runs):
            self.grids.addWidget(grid)
        self.tables = container(vbox(hbox(self.tabs, None, self.advice), self.grids, margin=_MARGIN, gap=5), "card")
        self.addWidget(self.tables)
        self.setChildrenCollapsible(False)
        self.setHandleWidth(8)
        self._divided = False

        for button in (self.log, self.log_time):
            button.setCheckable(True)
        self.arms.setSelectionMode(StudyTable.SelectionMode.MultiSelection)
        self.runs.setSelectionMode(StudyTable.SelectionMode.SingleSelection)
        self.runs.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.views.chosen.connect(self._choose)
        self.measure.activated.connect(self._choose)
        self.tabs.chosen.connect(self._turn)
        self.chart.picked.connect(self._open_dot)
        self.runs.row_chosen.connect(self._open_row)
        self.arms.selectionModel().selectionChanged.connect(self._single_out)
        self.splitterMoved.connect(self._keep_division)

    def display(self, results: Results | None, waiting: str = "") -> None:
        """Show the results, or else `waiting`. More results of the same study keep the chart as it was set."""
        former, self.results = self.results, results
        self.waiting.setText(waiting)
        self.waiting.setVisible(results is None)
        for part in (self.drawn, self.tables):
            part.setVisible(results is not None)
        if results is None:
            return
        # Later runs may call for another view, unless the user has already chosen one.
        if former is None or former.study is not results.study or self.chart_options == ChartOptions.first(former):
            self.chart_options = ChartOptions.first(results)
        singled = self.chart_options.singled
        self.arms.display(summary_sheet(results))
        for row in singled:
            self.arms.selectRow(row)
        self._turn()
        self._draw()

    def magnify(self, zoom: float) -> None:
        self.chart.zoom = self.arms.zoom = self.runs.zoom = zoom
        self.arms.fit()
        self.runs.fit()
        self._draw()
        self._divide()

    def _draw(self) -> None:
        if results := self.results:
            chart_options = self.chart_options
            for view, button in self.views.buttons.items():
                button.setVisible(view in views(results.study))
            self.views.choose(chart_options.view)
            self.measure.set_options(measures(results, chart_options.view), chart_options.metric)
            plot = plot_of(results, chart_options)
            self.log.setChecked((plot.x if chart_options.view == "runs" else plot.y).log)  # never with negative values
            self.log_time.setChecked(chart_options.log_time)
            self.log_time.setVisible(chart_options.view == "curves")
            self.chart.setAccessibleName(f"{plot.y.name} / {plot.x.name}")
            self.chart.display(plot, 4)
            self._advise()
            self.options_changed.emit()

    def _advise(self) -> None:
        if self.tabs.current == "runs":
            self.advice.setText(tr("Click a run to open it in the main window"))
        else:
            shows_curves = self.chart_options.view == "curves"
            self.advice.setText(tr("Click variants to single out their curves") if shows_curves else "")

    def _choose(self) -> None:
        if self.results:
            chosen = ChartOptions.of(self.results, self.views.current, self.measure.value)
            log = self.chart_options.log if chosen.metric == self.chart_options.metric else chosen.log
            self.chart_options = replace(self.chart_options, view=chosen.view, metric=chosen.metric, log=log)
            self._draw()

    def _rescale(self) -> None:
        self.chart_options = replace(self.chart_options, log=self.log.isChecked(), log_time=self.log_time.isChecked())
        self._draw()

    def _single_out(self) -> None:
        singled = frozenset(index.row() for index in self.arms.selectionModel().selectedRows())
        self.chart_options = replace(self.chart_options, singled=singled)
        self._draw()

    def _turn(self) -> None:
        listing = self.tabs.current == "runs"
        self.runs.display(runs_sheet(self.results) if listing and self.results else Sheet([], []))
        self.grids.setCurrentWidget(self.runs if listing else self.arms)
        self._advise()
        self._divide()

    def _keep_division(self) -> None:
        self._divided = True

    def _divide(self) -> None:
        if not self._divided:
            grid = self.runs if self.tabs.current == "runs" else self.arms
            wanted = grid.whole_height + self.tabs.sizeHint().height() + 24
            lower = min(wanted, int(self.height() * _TABLE_SHARE))
            self.setSizes([self.height() - lower - self.handleWidth(), lower])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._divide()

    def _open_row(self, row: int) -> None:
        if self.results:
            self.opened.emit(self.results.outcomes[row].experiment)

    def _open_dot(self, pick: Pick) -> None:
        if self.results:
            self.opened.emit(dotted(self.results, self.chart_options.metric)[pick.at[0]].experiment)
