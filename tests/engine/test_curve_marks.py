import pytest

from nnviz.core.figures import Points
from nnviz.core.presenter import View
from nnviz.course.lessons import course
from nnviz.engine.run import Run
from nnviz.session.cursor import Cursor
from nnviz.session.curves import charts_of, curves_plot
from nnviz.session.frame import frame_of


def test_the_star_stays_at_the_epoch_that_early_stopping_goes_back_to():
    run = Run(course()["overfitting"].pages[1].experiment).train()
    frame = frame_of(Cursor(run), View())
    marks = curves_plot(frame, charts_of(frame)["Error"], log=True).marks
    (star,) = (mark for mark in marks if isinstance(mark, Points) and mark.style == "star")
    assert star.xy[0] == pytest.approx([run.model.best.epoch, run.model.best.error], rel=0.01)
