"""A picture of a study's results, with no display."""

from os import PathLike
from pathlib import Path

from nnviz.studies.results import Results
from nnviz.ui.application import wear
from nnviz.ui.render import headless
from nnviz.ui.studies.charts import Look
from nnviz.ui.studies.poster import save_poster
from nnviz.ui.theme import THEMES


def render_study(results: Results, path: str | PathLike[str], theme: str = "light") -> None:
    """The chart that the window would show first, over the table: PNG, SVG or PDF."""
    headless()
    wear(THEMES[theme])
    save_poster(results, Look.first(results), Path(path))
