"""Everything the window shows of one moment, as a value that can cross threads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from nnviz.core.arrays import Array
from nnviz.core.figures import Figure, Group, Network, Prose, is_plotted
from nnviz.core.formula import Formula, Line
from nnviz.core.frozen import FROZEN, frozen_masks
from nnviz.core.model import State
from nnviz.core.presenter import NETWORK, Panel, Presenter, View
from nnviz.core.scene import Scene
from nnviz.core.settings import Settings
from nnviz.core.text import tr
from nnviz.core.why import WHY
from nnviz.data.preparation import Prepared
from nnviz.engine.experiment import Experiment
from nnviz.engine.history import Curves
from nnviz.engine.run import Run
from nnviz.engine.summary import DataSummary
from nnviz.session import why
from nnviz.session.cursor import Cursor
from nnviz.session.listing import Listing, listing_of

SIDES = ("A", "B")  # the names of two runs side by side
CURVES = "curves"  # names the curves where a stage could be named
T = TypeVar("T")
OnFault = Callable[[Exception], object] | None  # told of a part that fails, so that the rest can be shown


class Detail(IntEnum):
    """How much a frame holds. Each level adds to the one before."""

    NETWORK = 1
    STAGE = 2  # the panel in the centre
    PANELS = 3  # those beside it
    FULL = 4  # the walkthrough too


@dataclass(frozen=True)
class Setup:
    """What is being trained, and on which data."""

    experiment: Experiment
    prepared: Prepared
    summary: DataSummary
    settings: Settings  # as they are at this step
    edited: bool  # has parameters or patterns entered by hand
    companion: str = ""  # see `Run.companion`


@dataclass(frozen=True)
class Position:
    """Where the cursor stands in the run."""

    step: int  # whose phase is showing
    phase: int
    titles: tuple[str, ...]  # of the step's phases
    stage: str
    member: int  # the sample of the batch that is explained
    batch_size: int
    done: int  # steps
    reached: int
    per_epoch: int


@dataclass(frozen=True)
class Scores:
    """How well the network does now, and how well it did before."""

    measured: Mapping[str, float]  # on the rows that the curves use
    metrics: Mapping[str, float]  # on all rows, once the run has stopped
    rows: Mapping[str, int]  # how many the metrics were measured on, by "train" and "test"
    curve_rows: int | None  # how many the curves use, where that is not all
    curves: Curves  # against epochs
    former: Curves  # of the run that this one replaced
    clock: Array  # rows of (step, seconds of training), or no rows if the run was not timed


@dataclass(frozen=True)
class Walkthrough:
    """One phase in formulas, in words and in code."""

    phase: int  # the current one, unless another explains the user's pick
    formulas: tuple[Formula, ...]
    lines: tuple[Line, ...]
    sentence: str
    earlier: Figure | None  # for a quiz: the network one phase before
    earlier_stage: Figure | None  # and the panel that was then on the stage
    listing: Listing | None  # while the Algorithm tab is open


@dataclass(frozen=True)
class Ending:
    """Why training has stopped."""

    reason: str
    sentence: str


@dataclass(frozen=True)
class SideBySide:
    """The second run of a pair, and the words that tell the two apart."""

    other: "Frame"
    side: int  # of the followed run: 0 for A, and 1 for B
    titles: tuple[str, str]  # of A and B
    difference: str
    waiting: tuple[bool, bool]  # whether A, and B, has stopped while the clock went on


@dataclass(frozen=True)
class Frame:
    """One moment of a run."""

    setup: Setup
    position: Position
    scores: Scores
    walkthrough: Walkthrough | None
    ending: Ending | None
    view: View
    network: Figure
    offered: Mapping[str, str]  # panel → title
    panels: Mapping[str, Figure]
    panel_seconds: float  # that making the panels beside the stage took
    parameters: State  # between steps: what an edit would change
    playing: bool = False
    racing: bool = False  # too fast to animate
    staged: str = NETWORK  # what is in the centre of the window, unless the curves have taken its place
    pair: SideBySide | None = None
    detail: Detail = Detail.FULL

    @property
    def sides(self) -> tuple["Frame", ...]:
        """Return the frames of A and B, or this one alone."""
        if self.pair is None:
            return (self,)
        return (self.pair.other, self) if self.pair.side else (self, self.pair.other)

    @property
    def curves_staged(self) -> bool:
        """Return whether the curves and the wiring diagram have changed places."""
        return self.view.stage == CURVES and not (self.view.quiz or self.setup.companion)

    def of_followed(self, title: str) -> str:
        """Return a title with the followed run's letter, where there are two runs."""
        return f"{SIDES[self.pair.side]} · {title}" if self.pair else title

    def figure(self, key: str) -> Figure | None:
        """Return the wiring diagram or a panel, if the frame holds it."""
        return self.network if key == NETWORK else self.panels.get(key)

    @property
    def stage_only(self) -> bool:
        """Return whether the panels and the curves beside the stage must wait for a later frame."""
        return self.detail < Detail.PANELS

    @property
    def hurried(self) -> bool:
        """Return whether this is one of many frames a second, and so has less than full detail."""
        return self.walkthrough is None


def panel_key(wanted: str, offered: Mapping[str, object], staged: str = NETWORK) -> str:
    """Return what a card beside the stage shows: the wanted panel, or else the wiring diagram or the first panel."""
    if wanted in offered and wanted != staged:
        return wanted
    return next(iter(offered)) if staged == NETWORK else NETWORK


def _stage_key(wanted: str, own: str, offered: Mapping[str, object]) -> str:
    """Return the wanted stage, or else the kind's own, or else the wiring diagram."""
    if wanted == CURVES:  # the diagram takes their card, where a panel would be too small to read
        return NETWORK
    return next(key for key in (wanted, own, NETWORK) if key == NETWORK or key in offered)


def try_or_report(make: Callable[[], T], on_fault: OnFault) -> T | None:
    """Return what `make` returns. If it fails and there is someone to tell, tell them and return None."""
    try:
        return make()
    except Exception as error:
        if on_fault is None:
            raise
        on_fault(error)
        return None


def _drawn(offered: Mapping[str, Panel], keys: set[str], on_fault: OnFault) -> dict[str, Figure]:
    figures = {key: try_or_report(offered[key].draw, on_fault) for key in keys - {NETWORK}}
    return {key: figure or Prose((), note=tr("This panel could not be drawn.")) for key, figure in figures.items()}


def _with_frozen_notes(figure: Figure, parameters: State, frozen: Sequence[str]) -> Figure:
    if not (frozen and isinstance(figure, Network)):
        return figure
    masks = frozen_masks(parameters, frozen)

    def marked(group: Group) -> Group:
        own = {name: mask for name, mask in masks.items() if mask.shape == (group.size,)}
        return replace(group, notes=tuple(replace(note, frozen=own.get(note.parameter)) for note in group.notes))

    return replace(figure, groups=tuple(map(marked, figure.groups)))


def _earlier(cursor: Cursor, view: View, presents_rows: bool, staged: str) -> tuple[Figure | None, Figure | None]:
    """Return the network and the staged panel one phase before, unless this phase only presents what is given."""
    if cursor.index:
        presenter = cursor.presenter(view, cursor.index - 1)
    elif presents_rows or not cursor.step:
        return None, None
    else:
        presenter = Cursor(cursor.run).presenter(view, None)
    panel = presenter.panels().get(staged)
    return presenter.network(), panel.draw() if panel else None


def _focused_like(figure: Figure, other: Figure) -> Figure:
    """Return a network with the unit and the weight in focus that it has at another phase."""
    if not (isinstance(figure, Network) and isinstance(other, Network)):
        return figure
    units = {(group.part, group.size): group.focus for group in other.groups}
    weights = {(each.source, each.target, each.weights.values.shape): each.focus for each in other.links}
    groups = (replace(group, focus=units.get((group.part, group.size))) for group in figure.groups)
    links = (
        replace(each, focus=weights.get((each.source, each.target, each.weights.values.shape))) for each in figure.links
    )
    return replace(figure, groups=tuple(groups), links=tuple(links))


def _walkthrough(
    cursor: Cursor, presenter: Presenter[Any], network: Figure, presents_rows: bool, staged: str
) -> tuple[Walkthrough, Figure]:
    """Explain the current phase, and return the network too, focused on what is explained.

    This may replay the step, after which `presenter` is no longer valid.
    """
    view = presenter.view
    phase = cursor.index if view.quiz else cursor.answering(presenter)
    if phase != cursor.index:
        presenter = cursor.presenter(view, phase)
        network = _focused_like(network, presenter.network())
    explanation = presenter.explain()
    earlier, earlier_stage = _earlier(cursor, view, presents_rows, staged) if view.quiz else (None, None)
    walkthrough = Walkthrough(
        phase=phase,
        formulas=explanation.formulas,
        lines=tuple(formula.line(view.decimals) for formula in explanation.formulas),
        sentence=explanation.sentence,
        earlier=earlier,
        earlier_stage=earlier_stage,
        listing=listing_of(cursor) if view.code else None,
    )
    return walkthrough, network


def panels_of(cursor: Cursor, presenter: Presenter[Any]) -> dict[str, Panel]:
    """Return the network's own panels, and then its Why."""
    panels = cursor.run.kind.panels(presenter)
    if cursor.run.kind.why is None:
        return panels
    return panels | {WHY: Panel(tr(why.TITLE), partial(why.why_panel, cursor, presenter.view))}


def _scores(run: Run, measured: Mapping[str, float]) -> Scores:
    data = run.data if run.stopped else run.sample
    return Scores(
        measured=measured,
        metrics=run.metrics if run.stopped else measured,
        rows={"train": len(run.model.fitting(data.train)), "test": len(data.test)},
        curve_rows=len(run.sample.train) if len(run.sample.train) < len(run.data.train) else None,
        curves=run.curves_to(measured),
        former={key: curve / (run.model.steps_per_epoch, 1) for key, curve in run.timeline.former.items()},
        clock=run.timeline.clock.readings(),
    )


def frame_of(
    cursor: Cursor,
    view: View,
    detail: Detail = Detail.FULL,
    measured: Mapping[str, float] | None = None,
    on_fault: OnFault = None,
) -> Frame:
    """Return the frame at the cursor. Metrics that were `measured` lately save measuring them again."""
    run = cursor.run
    with np.errstate(all="ignore"):
        if cursor.phase is not None:
            cursor.outline()  # now, since making it would end the presenter
        presenter = cursor.presenter(view, cursor.phase)
        position = Position(
            step=cursor.step,
            phase=cursor.index,
            titles=tuple(presenter.title(phase) for phase in cursor.outline()),
            stage=presenter.stage(),
            member=presenter.member,
            batch_size=len(presenter.batch()),
            done=run.step,
            reached=run.timeline.reached,
            per_epoch=run.model.steps_per_epoch,
        )
        offered = panels_of(cursor, presenter)
        staged = _stage_key(view.stage, run.kind.stage, offered)
        panels = _drawn(offered, {staged}, on_fault) if detail >= Detail.STAGE else {}
        began = perf_counter()
        if detail >= Detail.PANELS:
            wanted = [*view.panels, run.companion] if run.companion else view.panels
            panels |= _drawn(offered, {panel_key(key, offered, staged) for key in wanted} - {staged}, on_fault)
        if view.quiz and staged in panels and not (isinstance(panels[staged], Scene) or is_plotted(panels[staged])):
            staged = NETWORK  # the quiz cannot tell what such a panel gives away
        panel_seconds = perf_counter() - began
        frozen = presenter.model.settings.get(FROZEN.key, ())
        network = _with_frozen_notes(presenter.network(), presenter.model.parameters, frozen)
        walkthrough = None
        if detail == Detail.FULL:
            walkthrough, network = _walkthrough(cursor, presenter, network, position.batch_size > 0, staged)
    scores = _scores(run, run.measured if measured is None else measured)
    edited = any(event.by_hand for event in run.timeline.events)
    state = run.timeline.checkpoints.before(run.step).state
    return Frame(
        setup=Setup(run.experiment, run.prepared, run.summary, run.settings, edited, run.companion),
        position=position,
        scores=scores,
        walkthrough=walkthrough,
        ending=Ending(run.stopped, run.why_stopped) if run.stopped else None,
        view=view,
        network=network,
        offered={key: panel.title for key, panel in offered.items()},
        panels=panels,
        panel_seconds=panel_seconds,
        parameters={name: state[name] for name in run.model.parameters},
        staged=staged,
        detail=detail,
    )
