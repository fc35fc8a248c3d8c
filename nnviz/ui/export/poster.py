"""A study's chart over its table, laid out for a picture."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLabel

from nnviz.core.text import tr
from nnviz.studies import table
from nnviz.studies.charts import ChartOptions, plot_of
from nnviz.studies.results import Results
from nnviz.studies.table import summary_sheet
from nnviz.ui.export.pictures import save_picture
from nnviz.ui.kit.theme import metrics
from nnviz.ui.kit.widgets import container, label, vbox
from nnviz.ui.views.plot import PlotView
from nnviz.ui.views.words import SheetView

_CHART, _ROW, _MARGIN = QSize(960, 440), 26, 20


class ChartView(PlotView):
    longest_name = 300  # an arm's name is a phrase, where a class's is a word


def notes(results: Results, chart_options: ChartOptions) -> str:
    if results.complete:
        return "\n".join(table.notes(results, chart_options.view != "runs"))
    return tr("Only {done} of {count} runs have finished.", done=len(results.outcomes), count=results.study.count)


def _text(text: str, variant: str) -> QLabel:
    made = label(variant=variant, wrap=True)
    made.setText(text)
    return made


def save_poster(results: Results, chart_options: ChartOptions, path: Path, scale: float = 2.0) -> None:
    chart, sheet, figure = ChartView(), SheetView(), summary_sheet(results)
    chart.zoom = 1.2
    chart.setFixedHeight(max(_CHART.height(), 20 * len(figure.rows) * (chart_options.view == "runs")))
    sheet.setFixedHeight(_ROW * (len(figure.rows) + 1))
    texts = _text(str(results.study.title) or tr("Study"), "heading"), _text(notes(results, chart_options), "muted")
    layout = vbox(texts[0], chart, sheet, texts[1], margin=_MARGIN, gap=10)
    poster = container(layout)
    try:
        poster.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        poster.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        columns = zip(figure.header, *figure.rows, strict=True)
        wanted = sum(min(max(map(metrics(12).horizontalAdvance, column)), 400) + 12 for column in columns)
        width = max(_CHART.width(), int(wanted)) + 2 * _MARGIN
        poster.show()
        poster.setFixedSize(width, layout.totalHeightForWidth(width))
        layout.activate()
        chart.display(plot_of(results, chart_options), 4)
        sheet.display(figure, 4)
        save_picture(poster, path, scale)
    finally:
        poster.close()
        poster.deleteLater()
