"""The M-P neuron's truth table in the window."""

from itertools import product

import pytest
from PySide6.QtCore import QPointF

from nnviz.course.sources import source_named
from nnviz.engine.experiment import Experiment
from nnviz.engine.run import Run
from nnviz.ui.views.words import SheetView

ROWS = [list(bits) for bits in product((0, 1), repeat=8)]


@pytest.mark.parametrize(("step", "first"), [(0, 0), (130, 128)])
def test_a_click_on_any_page_of_the_truth_table_presents_that_row(start, tmp_path, step, first):
    run = Run(Experiment("mp-neuron", {"inputs": ROWS, "targets": [row[0] for row in ROWS]}))
    run.advance(step)
    run.save(tmp_path / "run.nnviz")
    app = start(source_named(str(tmp_path / "run.nnviz")))
    (sheet,) = (view for view in app.window.findChildren(SheetView) if view.isVisible())
    height = sheet._rows()[1]
    app.click(sheet, QPointF(20, 4.5 * height))  # the fourth row, under the header
    assert app.frame.network.groups[0].value.values.tolist() == ROWS[first + 3]
