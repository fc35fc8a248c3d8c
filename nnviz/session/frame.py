"""Everything the window shows of one moment, as a value that can cross threads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import TypeVar

import numpy as np

from nnviz.core.figures import Figure, Group, Network, Prose
from nnviz.core.formula import Formula, Line
from nnviz.core.frozen import FROZEN, frozen_masks
from nnviz.core.model import State
from nnviz.core.presenter import Explanation, View
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.data.preparation import Prepared
from nnviz.engine.experiment import Experiment
from nnviz.engine.history import Curves
from nnviz.engine.summary import DataSummary
from nnviz.session.cursor import Cursor
from nnviz.session.listing import Listing, listing_of

T = TypeVar("T")
OnFault = Callable[[Exception], object] | None  # told of a part that fails, so that the rest can be shown


@dataclass(frozen=True)
class Frame:
    experiment: Experiment
    prepared: Prepared
    summary: DataSummary
    view: View
    hurried: bool
    step: int  # whose phase is showing
    done: int
    reached: int
    per_epoch: int
    titles: tuple[str, ...]
    phase: int
    explained: int  # the phase that the lines belong to
    formulas: tuple[Formula, ...]
    lines: tuple[Line, ...]
    sentence: str
    stage: str
    batch: tuple[int, int]  # the sample explained, and how many there are
    network: Figure
    earlier: Figure | None  # for a quiz: the network one phase before
    listing: Listing | None  # while the Algorithm tab is open
    offered: Mapping[str, str]  # panel → title
    panels: Mapping[str, Figure]
    parameters: State  # between steps: what an edit would change
    settings: Settings
    edited: bool  # has parameters or patterns entered by hand
    measured: Mapping[str, float]  # as the curves are
    metrics: Mapping[str, float]  # on all rows, once the run has stopped
    rows: Mapping[str, int]  # how many the metrics were measured on, by "train" and "test"
    curve_rows: int | None  # how many the curves use, where that is not all
    curves: Curves  # against epochs
    former: Curves
    stopped: str | None
    why_stopped: str
    panel_seconds: float
    playing: bool = False
    racing: bool = False  # too fast to animate


def panel_key(wanted: str, offered: Mapping[str, object]) -> str:
    """A panel that this network lacks gives way to its first."""
    return wanted if wanted in offered else next(iter(offered))


def spared(make: Callable[[], T], on_fault: OnFault) -> T | None:
    try:
        return make()
    except Exception as error:
        if on_fault is None:
            raise
        on_fault(error)
        return None


def _with_frozen_notes(figure: Figure, parameters: State, frozen: Sequence[str]) -> Figure:
    if not (frozen and isinstance(figure, Network)):
        return figure
    masks = frozen_masks(parameters, frozen)

    def marked(group: Group) -> Group:
        own = {name: mask for name, mask in masks.items() if mask.shape == (group.size,)}
        return replace(group, notes=tuple(replace(note, frozen=own.get(note.parameter)) for note in group.notes))

    return replace(figure, groups=tuple(map(marked, figure.groups)))


def _earlier(cursor: Cursor, view: View, presents_rows: bool) -> Figure | None:
    """None where the phase only presents what is given."""
    if cursor.index:
        return cursor.presenter(view, cursor.index - 1).network()
    return None if presents_rows or not cursor.step else Cursor(cursor.run).presenter(view, None).network()


def frame_of(
    cursor: Cursor,
    view: View,
    hurried: bool = False,
    recent: Mapping[str, float] | None = None,
    on_fault: OnFault = None,
    with_panels: bool = True,
) -> Frame:
    """A `hurried` frame is one of many a second: it has no formulas, and may make do with `recent` metrics."""
    run = cursor.run
    with np.errstate(all="ignore"):
        if cursor.phase is not None:
            cursor.outline()
        presenter = cursor.presenter(view, cursor.phase)
        titles = tuple(presenter.title(phase) for phase in cursor.outline())
        offered = presenter.panels()
        wanted = (*view.panels, *filter(None, [run.kind.companion])) if with_panels else ()
        began = perf_counter()
        panels = {
            key: spared(offered[key].draw, on_fault) or Prose((), note=tr("This panel could not be drawn."))
            for key in {panel_key(key, offered) for key in wanted}
        }
        panel_seconds = perf_counter() - began
        frozen, stage = presenter.model.settings.get(FROZEN.key, ()), presenter.stage()
        network = _with_frozen_notes(presenter.network(), presenter.model.parameters, frozen)
        batch = presenter.member, len(presenter.batch())
        explained = cursor.index if view.quiz else cursor.answering(presenter)
        explanation, earlier = Explanation((), ""), None
        if not hurried:
            if explained != cursor.index:
                presenter = cursor.presenter(view, explained)
            explanation = presenter.explain()
            earlier = _earlier(cursor, view, batch[1] > 0) if view.quiz else None
        lines = tuple(formula.line(view.decimals) for formula in explanation.formulas)
    measured = run.data if run.stopped else run.sample
    now = run.measured if recent is None else recent
    per_epoch = run.model.steps_per_epoch
    return Frame(
        experiment=run.experiment,
        prepared=run.prepared,
        summary=run.summary,
        view=view,
        hurried=hurried,
        step=cursor.step,
        done=run.step,
        reached=run.reached,
        per_epoch=per_epoch,
        titles=titles,
        phase=cursor.index,
        explained=explained,
        formulas=explanation.formulas,
        lines=lines,
        sentence=explanation.sentence,
        stage=stage,
        batch=batch,
        network=network,
        earlier=earlier,
        listing=listing_of(cursor) if view.code and not hurried else None,
        offered={key: panel.title for key, panel in offered.items()},
        panels=panels,
        parameters={name: run.checkpoints.before(run.step).state[name] for name in run.model.parameters},
        settings=run.settings,
        edited=any(event.by_hand for event in run.events),
        measured=now,
        metrics=run.metrics if run.stopped else now,
        rows={"train": len(run.model.fitting(measured.train)), "test": len(measured.test)},
        curve_rows=len(run.sample.train) if len(run.sample.train) < len(run.data.train) else None,
        curves=run.curves_to(now),
        former={key: curve / (per_epoch, 1) for key, curve in run.former.items()},
        stopped=run.stopped,
        why_stopped=run.why_stopped,
        panel_seconds=panel_seconds,
    )
