"""A study's chart over its table, laid out for a picture."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLabel

from nnviz.core.figures import Sheet
from nnviz.core.text import tr
from nnviz.studies import table
from nnviz.studies.results import Results
from nnviz.ui.pictures import save_picture
from nnviz.ui.studies.charts import Look, plot_of
from nnviz.ui.theme import metrics
from nnviz.ui.views.plot import PlotView
from nnviz.ui.views.words import SheetView
from nnviz.ui.widgets import down, holder, label

_CHART, _ROW, _MARGIN = QSize(960, 440), 26, 20


class Chart(PlotView):
    longest_name = 300  # an arm's name is a phrase, where a class's is a word


def summary_sheet(results: Results) -> Sheet:
    columns = table.columns(results)
    rows = [[arm.label, *(column.cells[k] for column in columns)] for k, arm in enumerate(results.arms)]
    best = tuple(k for k, arm in enumerate(results.arms) if arm is results.best)
    return Sheet([tr("Arm"), *(column.heading for column in columns)], rows, best)


def notes(results: Results, look: Look) -> str:
    if results.complete:
        return "\n".join(table.notes(results, look.view != "runs"))
    return tr("Only {done} of {count} runs have finished.", done=len(results.outcomes), count=results.study.count)


def _text(text: str, look: str) -> QLabel:
    made = label(look=look, wrap=True)
    made.setText(text)
    return made


def save_poster(results: Results, look: Look, path: Path, scale: float = 2.0) -> None:
    chart, sheet, figure = Chart(), SheetView(), summary_sheet(results)
    chart.zoom = 1.2
    chart.setFixedHeight(max(_CHART.height(), 20 * len(figure.rows) * (look.view == "runs")))
    sheet.setFixedHeight(_ROW * (len(figure.rows) + 1))
    texts = _text(str(results.study.title) or tr("Study"), "heading"), _text(notes(results, look), "muted")
    layout = down(texts[0], chart, sheet, texts[1], margin=_MARGIN, gap=10)
    poster = holder(layout)
    try:
        poster.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        poster.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        columns = zip(figure.header, *figure.rows, strict=True)
        wanted = sum(min(max(map(metrics(12).horizontalAdvance, column)), 400) + 12 for column in columns)
        width = max(_CHART.width(), int(wanted)) + 2 * _MARGIN
        poster.show()
        poster.setFixedSize(width, layout.totalHeightForWidth(width))
        layout.activate()
        chart.display(plot_of(results, look), 4)
        sheet.display(figure, 4)
        save_picture(poster, path, scale)
    finally:
        poster.close()
        poster.deleteLater()
