"""A run's figures, made for a page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nnviz.core.arrays import Array
from nnviz.core.errors import unknown
from nnviz.core.figures import Figure, Stack
from nnviz.core.formula import Line
from nnviz.core.page import Page
from nnviz.core.presenter import NETWORK, View
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.core.why import ALL, WHY
from nnviz.engine.record import Record
from nnviz.engine.run import Run
from nnviz.evaluation.evaluation import Evaluation
from nnviz.session.cursor import Cursor
from nnviz.session.curves import Pin, chart_page, charts_of
from nnviz.session.frame import Frame, frame_of
from nnviz.session.listing import Listing
from nnviz.session.player import Player
from nnviz.session.workspace import playhead_of


@dataclass(frozen=True)
class Formulas(Figure):
    """A phase's formulas, with the sentence under them."""

    lines: tuple[Line, ...]
    sentence: str


@dataclass(frozen=True)
class Pseudocode(Figure):
    """The rule as the Algorithm tab shows it."""

    listing: Listing
    settings: Settings
    notation: str


def frame_with(run: Run, panel: str = "", view: View | None = None, phase: int | None = None) -> Frame:
    """Return the frame of the run as it stands, with this state panel if it has one."""
    view = replace(view or View(), panels=(panel,) if panel else (), stage=NETWORK, code=panel == "algorithm")
    view = replace(view, options={**view.options, WHY: ALL})
    return frame_of(Cursor(run, phase), view)


def recorded_frame(record: Record, name: str, view: View) -> Frame:
    """Return the frame of a record that holds this figure. A pair's has both runs."""
    if record.pairing is None:
        return frame_with(Run(record), name, view, record.phase)
    return Player(playhead_of(record), replace(view, panels=(name,), code=name == "algorithm")).frame()


def curve_pages(frame: Frame, pinned: Sequence[Pin] = (), against: str = "epochs") -> dict[str, Page]:
    """Return a page for each chart of the curves. The first is "curves"; the others are named by a metric."""
    pages: dict[str, Page] = {}
    for chart in charts_of(frame).values():
        name = next(iter(chart.series)) if pages else "curves"
        pages[name] = chart_page(frame, chart, chart.log, pinned, against)
    return pages


def page_names(frame: Frame) -> list[str]:
    return list(dict.fromkeys(["network", "algorithm", "formula", *curve_pages(frame), *frame.offered]))


def page_of(frame: Frame, name: str, against: str = "epochs") -> Page:
    """Return the network, the algorithm, the formulas, a chart of the curves, or a state panel that the frame holds."""
    title, decimals, walkthrough = tr(frame.setup.experiment.kind.title), frame.view.decimals, frame.walkthrough
    if frame.pair and name == frame.staged:
        figures = (side.figure(side.staged) or side.network for side in frame.sides)
        both = Stack(tuple(zip(frame.pair.titles, figures, strict=True)), columns=2)
        return Page(both, frame.offered.get(name, ""), (18, 9), decimals=decimals, caption=frame.pair.difference)
    if name in frame.panels:
        return Page.of(frame.panels[name], frame.offered[name], decimals)
    if name == "network":
        return Page.of(frame.network, title, decimals)
    if name == "formula" and walkthrough:
        figure = Formulas(walkthrough.lines, walkthrough.sentence)
        return Page(figure, title, (16, 7), caption=frame.position.titles[walkthrough.phase])
    if name == "algorithm" and walkthrough and walkthrough.listing:
        return Page(Pseudocode(walkthrough.listing, frame.setup.settings, frame.view.notation), title, (25, 14))
    curves = curve_pages(frame, against=against)
    if name not in curves:
        raise unknown(tr("panel"), name, page_names(frame))
    return curves[name]


def curves_along(run: Run, against: str) -> dict[str, Array]:
    """Return rows of (epoch, update or second, value) for each metric."""
    return run.curves if against == "epochs" else Pin.of(frame_with(run)).along(against)


def evaluation_pages(evaluation: Evaluation) -> dict[str, Page]:
    return {name: Page.of(figure, title) for name, (title, figure) in evaluation.figures().items()}


def run_page(run: Run, name: str, against: str = "epochs", view: View | None = None, phase: int | None = None) -> Page:
    """Return any figure of the run by its name, those of its evaluation included."""
    frame = frame_with(run, name, view, phase)
    names = page_names(frame)
    if name in names:
        return replace(page_of(frame, name, against), phase=phase is not None)
    pages = evaluation_pages(run.evaluate()) if run.can_evaluate else {}
    if name not in pages:
        raise unknown(tr("panel"), name, dict.fromkeys([*names, *pages]))
    return pages[name]


def summary_pages(run: Run) -> list[Page]:
    """Return the figures that sum a run up: its network, its first curves and its first state panel."""
    frame = frame_with(run, next(iter(frame_with(run).offered)))
    return [page_of(frame, name) for name in ("network", "curves", *frame.panels)]
