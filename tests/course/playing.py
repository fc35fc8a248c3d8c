"""Plays lessons as Page Down does, without a window."""

from nnviz.core.presenter import View
from nnviz.session.frame import SIDES
from nnviz.session.performer import Performer
from nnviz.session.workspace import Workspace
from tests.course.runs import check_beat


def check_played(page, claim, player):
    """A beat's claim is about the followed run, unless it names one of two."""
    claim = dict(claim)
    check_beat(page, claim, player.playhead.cursors[SIDES.index(claim.pop("run"))] if "run" in claim else player.cursor)


class Lecture:
    def __init__(self, lesson, number=0):
        self.lesson = lesson
        experiment = lesson.pages[number].experiment
        self.workspace = Workspace(id(experiment), experiment, View(), lesson.pages[number].versus)
        self.player, self.performer = self.workspace.player, Performer(self.workspace)
        self.open(number)

    @property
    def cue(self):
        return self.workspace.cue

    def open(self, number, at_end=False):
        page = self.lesson.pages[number]
        self.workspace.visit(id(page.experiment), page.experiment, page.versus)
        self.performer.open(page.script, at_end)
        self.performer.finish()

    def press(self, direction=1):
        moved = self.performer.click(direction)
        self.performer.finish()
        return moved

    def beats(self):
        """Yield the opening of the page, and each beat once it has been played."""
        yield self.cue.script.opening
        while self.press():
            yield self.cue.script.beats[self.cue.number - 1]

    def screen(self):
        """All that a beat decides."""
        run, view, cue = self.workspace.run, self.player.view, self.cue
        return (
            (run.step, self.player.cursor.phase, run.stopped, run.settings, run.experiment.seed),
            {name: values.tolist() for name, values in run.parameters.items()},
            {name: curve.tolist() for name, curve in run.curves.items()},
            (view.picks, view.inspecting, dict(view.options)),
            (cue.number, cue.revealed, cue.fault, *map(cue.shown, ("panel", "stage", "chart"))),
        )
