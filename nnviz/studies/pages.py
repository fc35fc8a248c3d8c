"""A study's chart over its table, made for a page."""

from nnviz.core.page import SIDES, ChartAndTable, Page
from nnviz.core.text import text_width, tr
from nnviz.studies import table
from nnviz.studies.charts import ChartOptions, plot_of
from nnviz.studies.results import Results

_LETTER, _ROW, _LINE = 0.18, 0.55, 0.42  # in centimetres


def notes(results: Results, chart_options: ChartOptions) -> str:
    if results.complete:
        return "\n".join(table.notes(results, chart_options.view != "runs"))
    return tr("Only {done} of {count} runs have finished.", done=len(results.outcomes), count=results.study.count)


def study_page(results: Results, chart_options: ChartOptions | None = None) -> Page:
    """Return the chart, by default the one that the window shows first, on a page that its table fits."""
    options = chart_options or ChartOptions.first(results)
    sheet, caption = table.summary_sheet(results), notes(results, options)
    columns = zip(sheet.header, *sheet.rows, strict=True)
    letters = sum(max(map(text_width, column)) + 1 for column in columns)
    chart = max(8, _ROW * len(sheet.rows)) if options.view == "runs" else 8
    height = 1 + chart + _ROW * (len(sheet.rows) + 1) + _LINE * (caption.count("\n") + 1 + len(caption) // 100)
    size = min(max(round(_LETTER * letters), 16), 40), min(round(height), SIDES[1])
    figure = ChartAndTable(plot_of(results, options), sheet)
    return Page(figure, str(results.study.title) or tr("Study"), size, caption=caption)
