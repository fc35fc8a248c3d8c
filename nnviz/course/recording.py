"""A lesson or a run as the frames that its pages show, for a player that computes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from nnviz.core.presenter import NETWORK, View
from nnviz.core.progress import Progress
from nnviz.core.text import tr
from nnviz.course.lessons import Lesson, Page
from nnviz.engine.record import Record
from nnviz.session.films import frames_of
from nnviz.session.frame import Frame
from nnviz.session.moments import Moment
from nnviz.session.recorder import Recorder
from nnviz.session.script import Beat, Cue, Script
from nnviz.session.workspace import Workspace

_MOST_PHASES = 24  # that are recorded of a step which no script chooses among
_MOST_MOMENTS = 25  # of a run's training, since more pictures of a network seldom fit in a page


@dataclass(frozen=True)
class RecordedFrame:
    """One moment of a recording."""

    frame: Frame
    passing: bool = False  # on the way through training, so it is played and not waited at
    cue: Cue | None = None


@dataclass(frozen=True)
class RecordedPage:
    """The moments of one page."""

    title: str
    moments: list[RecordedFrame]
    page: Page | None = None


def _default_script(page: Page, phases: int) -> Script:
    """Return beats for a page that has none: one step, the whole training, and then what happened."""
    opening = Beat(panel=page.panel, stage=page.stage, chart=page.chart, look=page.look)
    beats = [Beat(step=min(phases, _MOST_PHASES)), Beat(until=Moment.read("stop")), Beat(reveal=True)]
    return Script(page.experiment, (), opening, tuple(beats), page.versus)


def _moment(workspace: Workspace, passing: bool = False) -> RecordedFrame:
    cue = workspace.cue
    assert cue is not None
    workspace.set_view(panels=(cue.shown("panel"),), stage=cue.shown("stage"))
    return RecordedFrame(workspace.player.frame(), passing, cue)


def record_lesson(lesson: Lesson, view: View, progress: Progress) -> Iterator[RecordedPage]:
    """Play each page as Page Down does."""
    first = lesson.pages[0]
    workspace = Workspace(id(first.experiment), first.experiment, view, first.versus)
    recorder = Recorder(workspace)
    for number, page in enumerate(lesson.pages):
        workspace.visit(id(page.experiment), page.experiment, page.versus)
        script = page.script or _default_script(page, len(workspace.player.cursor.outline()))
        recorder.open(script)
        recorder.finish()
        moments = [_moment(workspace)]
        for beat in script.beats:
            for _ in recorder.next_beat():
                progress(number / len(lesson.pages))
                moments.append(_moment(workspace, passing=not beat.step or workspace.player.cursor.phase is None))
            moments.append(_moment(workspace))
        yield RecordedPage(str(page.title), moments, page)


def record_run(record: Record, view: View, progress: Progress) -> Iterator[RecordedPage]:
    """Record the step that a run stands at, and its whole training."""
    view = replace(view, panels=view.panels[:1] or (NETWORK,), quiz=False, code=False)
    yield RecordedPage(
        tr("One step"), [RecordedFrame(frame) for frame in frames_of(record, view, "step")[:_MOST_PHASES]]
    )
    frames = frames_of(record, view, "training", progress)
    if len(frames) > _MOST_MOMENTS:
        frames = [*frames[:-1:2], frames[-1]]
    yield RecordedPage(
        tr("Training"), [RecordedFrame(frame, 0 < place < len(frames) - 1) for place, frame in enumerate(frames)]
    )
