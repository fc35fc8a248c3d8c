"""A run's figures, made for a page."""

from collections.abc import Sequence
from dataclasses import replace

from nnviz.core.errors import unknown
from nnviz.core.page import Page
from nnviz.core.presenter import View
from nnviz.core.text import tr
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.curves import Pin, charts_of, curves_plot
from nnviz.session.frame import Frame, frame_of


def frame_with(run: Run, panel: str = "", view: View | None = None, phase: int | None = None) -> Frame:
    """Return the frame of the run as it stands, with this state panel if it has one."""
    return frame_of(Cursor(run, phase), replace(view or View(), panels=(panel,) if panel else ()))


def curve_pages(frame: Frame, pinned: Sequence[Pin] = (), against: str = "epochs") -> dict[str, Page]:
    """Return a page for each chart of the curves. The first is "curves"; the others are named by a metric."""
    pages: dict[str, Page] = {}
    for chart in charts_of(frame).values():
        plot = curves_plot(frame, chart, chart.log, pinned, against=against, live=False)
        pages[next(iter(chart.series)) if pages else "curves"] = Page.of(plot, tr(chart.title))
    return pages


def page_of(frame: Frame, name: str, against: str = "epochs") -> Page:
    """Return the network, a chart of the curves, or a state panel that the frame holds."""
    if name == "network":
        return Page.of(frame.network, tr(frame.setup.experiment.kind.title), frame.view.decimals)
    if name in frame.panels:
        return Page.of(frame.panels[name], frame.offered[name], frame.view.decimals)
    curves = curve_pages(frame, against=against)
    if name not in curves:
        raise unknown(tr("panel"), name, ("network", *curves, *frame.offered))
    return curves[name]
