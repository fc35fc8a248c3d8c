"""A picture of a study's results, with no display."""

from os import PathLike
from pathlib import Path

from nnviz.studies.charts import ChartOptions
from nnviz.studies.results import Results
from nnviz.ui.export.poster import save_poster
from nnviz.ui.kit.application import apply_theme, headless
from nnviz.ui.kit.theme import THEMES


def render_study(results: Results, path: str | PathLike[str], theme: str = "light") -> None:
    """Save the chart that the window would show first, over the table, as PNG, SVG or PDF."""
    headless()
    apply_theme(THEMES[theme])
    save_poster(results, ChartOptions.first(results), Path(path))
