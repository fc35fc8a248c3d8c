"""The matrices in the real window."""

from PySide6.QtCore import QPointF

from nnviz.core.picks import WEIGHTS, Pick
from nnviz.core.scene import Label
from nnviz.ui.views.any import MatricesView


def test_x_stages_the_matrices_and_a_click_on_a_weight_explains_it(app):
    app.appearance.set_view("notation", "modern")
    app.press("X")
    app.press("Right")
    (view,) = app.window.network.findChildren(MatricesView)
    cell = next(i for i in view.figure.items if isinstance(i, Label) and i.pick == Pick(WEIGHTS.of(1), (0, 1)))
    point = view.transform.map(QPointF(cell.point[0] - 8, cell.point[1]))
    assert view.hit(point).tip.startswith("<i>W</i><sub>21</sub>")
    app.click(view, point)
    assert str(app.frame.walkthrough.formulas[0].result.symbol) == "z_2^(1)"
    app.press("X")
    assert app.frame.staged == "network"
