"""Finding misspelt names in a teacher's lesson: its panels, charts, menus and studies."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from nnviz.core.errors import UserError, unknown
from nnviz.core.presenter import View
from nnviz.core.text import tr
from nnviz.engine.data_files import files_of
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.frame import Frame, frame_of

_NEAR = 0.75  # how alike two names are when one is taken for a misspelling of the other


def check_names(
    experiment: Experiment, panel: str, chart: str, look: Mapping[str, Any], usual: Collection[str]
) -> None:
    """Refuse a name that the page's network does not know, unless it is a `usual` one that may apply later.

    A lesson's files are not read before the user agrees, so the network's own data stands in for them.
    """
    if not (panel or chart or look):
        return
    stand_in = bool(files_of(experiment))
    try:
        frame = _first_frame(Experiment(experiment.model) if stand_in else experiment, panel)
    except UserError:  # the page says what is wrong when it is opened
        return
    charts = experiment.kind.charts
    metrics = dict.fromkeys([*(key for each in charts for key in each.series), *frame.scores.metrics])
    if panel and panel not in usual:
        _check(tr("panel"), panel, frame.offered, complete=not stand_in)
    if chart and chart not in (*usual, *(each.title for each in charts)):
        _check(tr("metric"), chart, metrics, complete=not stand_in)
    menus = {menu.key: menu for figure in (frame.network, *frame.panels.values()) for menu in figure.choosers}
    for key, value in look.items():
        _check(tr("menu"), key, menus, complete=False)
        if key in menus and isinstance(value, str) and not menus[key].typed:
            _check(tr("choice"), value, list(map(str, menus[key].options)), complete=False)


def _first_frame(experiment: Experiment, panel: str) -> Frame:
    return frame_of(Cursor(Run(experiment)), View(panels=(panel,)))


def _check(what: str, name: str, known: Collection[str], complete: bool) -> None:
    """Refuse an unknown name. Where there may be more names than are `known`, refuse only one that is nearly right."""
    if name not in known and (complete or get_close_matches(name.lower(), known, cutoff=_NEAR)):
        raise unknown(what, name, known)
