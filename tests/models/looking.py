"""Looking at a run as the window does, and reaching the handles on its figures."""

import numpy as np

from nnviz.core.presenter import View
from nnviz.session.cursor import Cursor
from nnviz.session.frame import frame_of
from tests import internal


def look(run, phase=0, **view):
    """The presenter at this phase of the run's next step; None is its last."""
    return Cursor(run, 0).presenter(View(**view), phase)


def frame(run, *picks):
    """With every panel drawn."""
    cursor = Cursor(run)
    return frame_of(cursor, View(picks=picks, panels=tuple(frame_of(cursor, View()).offered)))


def draggable(figure):
    return next(mark for mark in figure.marks if getattr(mark, "on_drag", None))


def press(figure, label):
    return next(button.edit for button in figure.buttons if button.label == label)


def assert_survives_rewinding_and_saving(run, folder):
    end, state = run.step, run.model.state()
    run.save(folder / "run.nnviz")
    for each in (run, internal.load(folder / "run.nnviz")):
        each.seek(0)
        each.advance(end, rules=False)
        np.testing.assert_equal(each.model.state(), state)


def keyed(scene, key):
    return next(item for item in scene.items if item.key == key)
